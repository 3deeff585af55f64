"""Supervised bins: where to cut a numeric column so that the classes come apart.

The cut that lowers the entropy of the classes most is made first, and a cut must pay for its own
description (Fayyad and Irani, 1993).
"""

import heapq
import math

import numpy as np

from basketry.engine.spans import Ints
from basketry.results.measures import Floats


def supervised_cuts(values: Floats, classes: Ints, most: int) -> list[float]:
    """Up to `most` rising cuts. The best one is always made: it may matter with other columns."""
    known = ~np.isnan(values)
    distinct, places = np.unique(values[known], return_inverse=True)
    n_classes = int(classes.max()) + 1
    counts = np.bincount(places * n_classes + classes[known], minlength=len(distinct) * n_classes)
    below = np.zeros((len(distinct) + 1, n_classes))
    np.cumsum(counts.reshape(-1, n_classes), axis=0, out=below[1:])
    waiting = _best_cut(below, 0, len(distinct), must_pay=False)
    cuts: list[float] = []
    while waiting and len(cuts) < most:
        _, start, cut, stop = heapq.heappop(waiting)
        cuts.append(_plain_between(float(distinct[cut - 1]), float(distinct[cut])))
        for split in (*_best_cut(below, start, cut), *_best_cut(below, cut, stop)):
            heapq.heappush(waiting, split)
    return sorted(cuts)


def _best_cut(
    below: Floats, start: int, stop: int, *, must_pay: bool = True
) -> list[tuple[float, int, int, int]]:
    """The best cut of a range of values, if there is one: minus its gain, and the three places."""
    if stop - start < 2:
        return []
    whole, left = below[stop] - below[start], below[start + 1 : stop] - below[start]
    gains = _information(whole) - _information(left) - _information(whole - left)
    best = int(gains.argmax())
    if must_pay and gains[best] <= _price(whole, left[best]):
        return []
    return [(-gains[best], start, start + 1 + best, stop)]


def _price(whole: Floats, left: Floats) -> float:
    def spread(counts: Floats) -> float:
        return float(np.count_nonzero(counts) * _information(counts) / counts.sum())

    choices = math.log(whole.sum() - 1) + math.log(max(3 ** int(np.count_nonzero(whole)) - 2, 1))
    return choices - spread(whole) + spread(left) + spread(whole - left)


def _information(counts: Floats) -> Floats:
    """The number of rows times the entropy of their classes, which run along the last axis."""
    totals = counts.sum(axis=-1)
    parts = (counts * np.log(np.maximum(counts, 1))).sum(axis=-1)
    return np.asarray(totals * np.log(np.maximum(totals, 1)) - parts)


def _plain_between(low: float, high: float) -> float:
    """A number of few digits near the middle, above `low` and at most `high`."""
    if high - low == 1 and high.is_integer():
        return high
    middle = low / 2 + high / 2
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    near = (cut for cut in roundings if abs(cut - middle) <= (high - low) / 4)
    return next((cut for cut in near if low < cut <= high), high)
