"""Cuts rows down to the projections of groups of items.

Each item has a *level*. Those of group `g` have the level `g`, and commoner groups come first. A
set belongs to the group of its highest item, so a group needs the rows that hold one of its items,
and of those rows only the items up to its level.
"""

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints

COMPANION = -1
"""The level of an item that leads no group here, and goes wherever its row goes."""

LEFT_OUT = 2**31 - 1
"""The level of an item that no projection needs."""


def memberships(
    rows: Ragged, levels: Ints, n_groups: int, *, highest_only: bool
) -> tuple[Ints, Ints]:
    """Pairs of one of the first `n_groups` groups and a row that holds one of its items.

    With `highest_only`, a row is paired with just the last of them.
    """
    groups, members = np.empty((2, len(rows.values) + 1), np.int32)
    latest = np.full(n_groups, -1, np.int64)
    n_pairs = _list_pairs(rows.offsets, rows.values, levels, highest_only, latest, groups, members)
    return groups[:n_pairs], members[:n_pairs]


def cut_rows(rows: Ragged, numbers: Ints, levels: Ints, top: int) -> Ragged:
    """The rows with these numbers, without the items above the level `top`."""
    offsets, values = np.zeros(len(numbers) + 1, np.int64), np.empty(len(rows.values) + 1, np.int32)
    _cut(rows.offsets, rows.values, numbers, levels, top, offsets, values)
    return Ragged(offsets, values[: offsets[-1]])


@kernel
def _list_pairs(
    offsets: Ints,
    items: Ints,
    levels: Ints,
    highest_only: bool,
    latest: Ints,
    groups: Ints,
    members: Ints,
) -> int:
    """`latest` has the last row that was listed for each group, so that none is listed twice."""
    n_pairs = 0
    for row in range(len(offsets) - 1):
        highest = COMPANION
        for item in items[offsets[row] : offsets[row + 1]]:
            level = levels[item]
            if 0 <= level < len(latest):
                highest = max(highest, level)
                groups[n_pairs], members[n_pairs] = level, row
                n_pairs += (latest[level] != row) & (not highest_only)
                latest[level] = row
        if highest_only and highest != COMPANION:
            groups[n_pairs] = highest
            n_pairs += 1
    return n_pairs


@kernel
def _cut(
    offsets: Ints, items: Ints, numbers: Ints, levels: Ints, top: int, ends: Ints, kept: Ints
) -> None:
    size = 0
    for place, row in enumerate(numbers):
        for item in items[offsets[row] : offsets[row + 1]]:
            kept[size] = item
            size += levels[item] <= top
        ends[place + 1] = size
