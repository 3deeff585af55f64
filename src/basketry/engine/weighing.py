"""Weighs the one-to-one rules that lead to an item against each other.

The weights are those of a ridge regression of the item on the rules' left sides, with none below
zero. Left sides that come together so share their credit. The regression needs only the counts of
pairs, and is solved by coordinate descent.

Invariant: `slopes[a]` is the count of left side `a` with the item, less what the weights so far
account for. At the optimum it is zero wherever the weight is above zero.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged, slices_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.set_index import ABSENT, SetIndex, find_checked
from basketry.engine.spans import Ints

_MOST_SWEEPS = 100
_SETTLED = 1e-5
_STEP_PAIRS = 1 << 21


class _Desk(NamedTuple):
    """Work space for one item."""

    gram: Ints
    """The counts of each left side with each, row by row."""
    slopes: Ints
    pair: Ints


def weigh_rules(pairs: SetIndex, diagonal: Ints, sources: Ragged) -> Ints:
    """A float64 weight for each of `sources`, which lists each item's left sides.

    `diagonal` is each item's own count plus the ridge. A pair that is not stored counts as zero.
    """
    weights, most = np.zeros(len(sources.values)), int(sources.lengths.max(initial=1))
    desk = _Desk(np.empty(most * most), np.empty(most), np.empty(2, pairs.items.dtype))
    for first, stop in slices_of(sources, _STEP_PAIRS // max(most, 1)):
        _weigh(pairs, diagonal, sources.offsets, sources.values, first, stop, desk, weights)
    return weights


@kernel
def _weigh(
    pairs: SetIndex,
    diagonal: Ints,
    offsets: Ints,
    sources: Ints,
    first: int,
    stop: int,
    desk: _Desk,
    weights: Ints,
) -> None:
    for target in range(first, stop):
        own = sources[offsets[target] : offsets[target + 1]]
        size = len(own)
        for a, item in enumerate(own):
            desk.slopes[a] = _together(pairs, item, target, desk.pair)
            desk.gram[a * size + a] = diagonal[item]
            for b in range(a):
                count = _together(pairs, item, own[b], desk.pair)
                desk.gram[a * size + b] = desk.gram[b * size + a] = count
        for _ in range(_MOST_SWEEPS):
            if _sweep(desk, weights[offsets[target] : offsets[target + 1]]) < _SETTLED:
                break


@inline
def _together(pairs: SetIndex, one: int, other: int, pair: Ints) -> float:
    pair[0], pair[1] = min(one, other), max(one, other)
    row = find_checked(pairs, pairs.keys[one] + pairs.keys[other], pair)
    return 0.0 if row == ABSENT else float(pairs.counts[row])


@inline
def _sweep(desk: _Desk, weights: Ints) -> float:
    """Move each weight to its best value, given the others. Returns the largest move."""
    size, largest = len(weights), 0.0
    for a in range(size):
        row = desk.gram[a * size : (a + 1) * size]
        move = max(desk.slopes[a] / row[a], -weights[a])
        if move != 0:
            weights[a] += move
            largest = max(largest, abs(move))
            for b in range(size):
                desk.slopes[b] -= move * row[b]
    return largest
