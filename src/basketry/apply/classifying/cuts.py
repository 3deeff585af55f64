"""Supervised bins: where to cut a numeric column so that the classes come apart.

The cut that lowers the entropy of the classes most is made first, and a cut must pay for its own
description (Fayyad and Irani, 1993).
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from basketry.data.encoding import MISSING, look_up
from basketry.engine.spans import Floats, Ints


class _Tally(NamedTuple):
    """The number of rows with each value and class that occur together, by rising value."""

    values: Floats
    classes: Ints
    counts: Ints


def supervised_cuts(values: Floats, codes: Ints, classes: Ints, most: int) -> list[float]:
    """Up to `most` rising cuts. The best one is always made: it may matter with other columns.

    Each row has a class, and a code: its place in `values`, or MISSING. NaN is a gap too.
    """
    distinct, places = np.unique(values, return_inverse=True)
    places = look_up(np.where(np.isnan(values), MISSING, places), codes)
    n_classes = int(classes.max()) + 1
    pairs, counts = np.unique((places * n_classes + classes)[places != MISSING], return_counts=True)
    own_classes = (pairs % n_classes).astype(np.min_scalar_type(n_classes))
    tally = _Tally(distinct[pairs // n_classes], own_classes, counts)
    waiting = _best_cut(tally, 0, len(pairs), must_pay=False)
    cuts: list[float] = []
    while waiting and len(cuts) < most:
        _, start, cut, stop = heapq.heappop(waiting)
        cuts.append(_plain_between(float(tally.values[cut - 1]), float(tally.values[cut])))
        for split in (*_best_cut(tally, start, cut), *_best_cut(tally, cut, stop)):
            heapq.heappush(waiting, split)
    return sorted(cuts)


def _best_cut(
    tally: _Tally, start: int, stop: int, *, must_pay: bool = True
) -> list[tuple[float, int, int, int]]:
    """The best cut of a part of the tally, if it has one: minus its gain, and the three places."""
    values, classes, counts = (column[start:stop] for column in tally)
    places = np.flatnonzero(values[1:] != values[:-1]) + 1
    if not len(places):
        return []
    left = _running_information(classes, counts)
    right = _running_information(classes[::-1], counts[::-1])[::-1]
    gains = left[-1] - left[places - 1] - right[places]
    gain, cut = gains.max(), int(places[gains.argmax()])
    whole: Floats = np.bincount(classes, counts).astype(np.float64)
    below = np.bincount(classes[:cut], counts[:cut], len(whole)).astype(np.float64)
    if must_pay and gain <= _price(whole, below):
        return []
    return [(-gain, start, start + cut, stop)]


def _price(whole: Floats, left: Floats) -> float:
    def spread(counts: Floats) -> float:
        return float(np.count_nonzero(counts) * _information(counts) / counts.sum())

    choices = math.log(whole.sum() - 1) + math.log(max(3 ** int(np.count_nonzero(whole)) - 2, 1))
    return choices - spread(whole) + spread(left) + spread(whole - left)


def _information(counts: Floats) -> float:
    """The number of rows times the entropy of their classes."""
    return float(_times_log(counts.sum()) - _times_log(counts).sum())


def _running_information(classes: Ints, counts: Ints) -> Floats:
    """`_information` up to each entry. An entry changes the term of only its own class."""
    order, totals = np.argsort(classes, kind="stable"), np.bincount(classes, counts)
    reached = np.empty(len(counts))
    reached[order] = np.cumsum(counts[order]) - (np.cumsum(totals) - totals)[classes[order]]
    changes = _times_log(reached) - _times_log(reached - counts)
    return _times_log(np.cumsum(counts)) - np.cumsum(changes)


def _times_log(counts: Floats) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


def _plain_between(low: float, high: float) -> float:
    """A number of few digits near the middle, above `low` and at most `high`."""
    if high - low == 1 and high.is_integer():
        return high
    middle = low / 2 + high / 2
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    near = (cut for cut in roundings if abs(cut - middle) <= (high - low) / 4)
    return next((cut for cut in near if low < cut <= high), high)
