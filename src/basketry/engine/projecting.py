"""Cuts rows down to the projections of groups of items.

Each item has a *level*. Those of group `g` have the level `g`, and commoner groups come first. A
set belongs to the group of its highest item, so a group needs the rows that hold one of its items,
and of those rows only the items up to its level. So once a row is in order of level, every
projection takes a copy of its start.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.compiling import kernel
from basketry.engine.lanes import NARROW_LANES, PADDING, load, store
from basketry.engine.spans import Ints

COMPANION = -1
"""The level of an item that leads no group here, and goes wherever its row goes."""

LEFT_OUT = 2**31 - 1
"""The level of an item that no projection needs."""


def projected_rows(
    rows: Ragged, levels: Ints, n_levels: int, *, below: int, once: bool, whole: bool
) -> Iterator[tuple[int, Ints, Ragged]]:
    """Each group under `below` that has any rows, with their numbers and their items.

    With `once`, a row goes only to the last of its groups. With `whole`, it keeps its items of
    higher levels too.
    """
    bounds = np.zeros(n_levels + 4, np.int64)
    owners, items, members, lengths = np.empty((4, len(rows.values) + 1), np.int32)
    _sort_by_level(rows.offsets, rows.values, levels, bounds, owners, items)
    bounds = bounds[: n_levels + 2]
    ends, ordered = rows.offsets.copy(), np.empty(len(rows.values) + PADDING, np.int32)
    _refill_rows(bounds, owners, items, rows.offsets, ends, ordered, members, lengths)
    runs = [slice(*run) for run in pairwise(bounds[1 : below + 2].tolist())]
    last_groups = np.empty(len(rows), np.int32)
    for number, run in enumerate(runs if once else ()):
        last_groups[members[run]] = number
    for number, run in enumerate(runs):
        own, sizes = members[run], lengths[run]
        if once:
            is_last = np.flatnonzero(last_groups[own] == number)
            own, sizes = own[is_last], sizes[is_last]
        if len(own):
            offsets = offsets_of(ends[own] - rows.offsets[own] if whole else sizes)
            values = np.empty(offsets[-1] + PADDING, np.int32)
            _copy_starts(rows.offsets, ordered, own, offsets, values)
            yield number, own, Ragged(offsets, values[:-PADDING])


@kernel
def _sort_by_level(
    offsets: Ints, values: Ints, levels: Ints, bounds: Ints, owners: Ints, items: Ints
) -> None:
    """A counting sort of all items with their rows. Level `g` then starts at `bounds[g + 1]`."""
    left_out = len(bounds) - 4
    for item in values:
        bounds[min(levels[item], left_out) + 3] += 1
    for place in range(1, len(bounds)):
        bounds[place] += bounds[place - 1]
    for row in range(len(offsets) - 1):
        for item in values[offsets[row] : offsets[row + 1]]:
            cursor = min(levels[item], left_out) + 2
            owners[bounds[cursor]], items[bounds[cursor]] = row, item
            bounds[cursor] += 1


@kernel
def _refill_rows(
    bounds: Ints,
    owners: Ints,
    items: Ints,
    offsets: Ints,
    ends: Ints,
    ordered: Ints,
    members: Ints,
    lengths: Ints,
) -> None:
    """Put the items back level by level, and list each level's rows with their lengths by then.

    `bounds` changes from places among the items to places among the `members`.
    """
    start = size = 0
    for level in range(1, len(bounds)):
        previous = -1
        for place in range(start, bounds[level]):
            row = owners[place]
            ordered[ends[row]] = items[place]
            ends[row] += 1
            size += row != previous
            members[size - 1], lengths[size - 1], previous = row, ends[row] - offsets[row], row
        start, bounds[level] = bounds[level], size


@kernel
def _copy_starts(starts: Ints, ordered: Ints, rows: Ints, offsets: Ints, values: Ints) -> None:
    """One vector holds most rows. What it writes too much, the next row overwrites."""
    for place, row in enumerate(rows):
        for done in range(0, offsets[place + 1] - offsets[place], NARROW_LANES):
            store(values, offsets[place] + done, load(ordered, starts[row] + done))
