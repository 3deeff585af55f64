"""Finds the distinct sets in a column, so that each is counted once."""

import numpy as np

from basketry.engine.columns import Ragged, slices_of
from basketry.engine.compiling import kernel
from basketry.engine.set_index import SetIndex, find_stored, index_sets
from basketry.engine.spans import Ints


def distinct_sets(sets: Ragged) -> tuple[Ragged, Ints]:
    """Each set once, and for each row the place of its set among them. Codes ascend in a set."""
    firsts = np.empty(len(sets), np.int64)
    index = index_sets({"items": sets, "count": firsts})
    for first, stop in slices_of(sets):
        _first_rows(index, first, stop, firsts)
    is_first = firsts == np.arange(len(sets))
    return sets[np.flatnonzero(is_first)], (np.cumsum(is_first) - 1)[firsts]


@kernel
def _first_rows(index: SetIndex, first: int, stop: int, firsts: Ints) -> None:
    """An index finds a repeated set at its first row."""
    for row in range(first, stop):
        firsts[row] = find_stored(index, index.set_keys[row])
