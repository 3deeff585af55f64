"""Counts the sides of rules when the index of itemsets may lack them.

A side is looked for in the index, then among the sides counted lately, and is only then counted
in the baskets. Both look-ups compare items, so a clash of keys cannot give a wrong count.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.compiling import inline
from basketry.engine.counting import RowIndex, count_set
from basketry.engine.set_index import ABSENT, SetIndex, find_checked, same_items
from basketry.engine.spans import Ints

# An entry is a length and up to 15 items. Longer sides are too many to meet again soon.
_ENTRY = 16
_ENTRIES = 1 << 16


class SideCounter(NamedTuple):
    """The baskets, and one thread's memory of sides, where each key has one place."""

    baskets: RowIndex
    found: Ints
    recent_sides: Ints
    recent_counts: Ints


def side_counter(baskets: RowIndex) -> SideCounter:
    return SideCounter(
        baskets,
        found=np.empty(len(baskets.weights), np.int32),
        recent_sides=np.zeros(_ENTRIES * _ENTRY, np.int32),
        recent_counts=np.empty(_ENTRIES, np.int64),
    )


@inline
def count_side(counter: SideCounter, index: SetIndex, key: int, side: Ints) -> tuple[int, int]:
    """The count of a side that is not empty, and roughly the steps it took."""
    row = find_checked(index, key, side)
    if row != ABSENT:
        return index.counts[row], len(side)
    place = key & (_ENTRIES - 1)
    entry = counter.recent_sides[place * _ENTRY :]
    if same_items(entry[1 : 1 + entry[0]], side):
        return counter.recent_counts[place], len(side)
    count, steps = count_set(counter.baskets, side, counter.found)
    if len(side) < _ENTRY:
        entry[0] = len(side)
        entry[1 : 1 + len(side)] = side
        counter.recent_counts[place] = count
    return count, steps
