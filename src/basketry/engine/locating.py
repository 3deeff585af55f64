"""Finds many sets in an index at once."""

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import kernel
from basketry.engine.set_index import SetIndex, find_stored, key_of
from basketry.engine.spans import Ints


def stored_rows(index: SetIndex, sets: Ragged) -> Ints:
    """The first row of each set. All of them must be stored."""
    rows = np.empty(len(sets), np.int64)
    _find_each(index, sets.offsets, sets.values, rows)
    return rows


@kernel
def _find_each(index: SetIndex, offsets: Ints, items: Ints, rows: Ints) -> None:
    for place in range(len(rows)):
        rows[place] = find_stored(index, key_of(index, items[offsets[place] : offsets[place + 1]]))
