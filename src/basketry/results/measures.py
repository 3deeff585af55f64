"""The derived columns of results, each defined once in terms of integer counts."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from basketry.engine.spans import Ints

Floats = npt.NDArray[np.float64]

# Up to here a float holds every integer, so that one division of floats rounds only once.
_EXACT_BELOW = 2**53


class Counts(NamedTuple):
    """The integer counts behind some patterns. Only rules have counts of sides."""

    both: Ints
    total: int
    lhs: Any = None
    rhs: Any = None


Measure = Callable[[Counts], Floats]


def ratio(above: Any, below: Any) -> Floats:
    """The correctly rounded quotient of integers, which may be held as Python objects."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if object not in (np.asarray(above).dtype, np.asarray(below).dtype):
            return np.asarray(np.true_divide(above, below, dtype=np.float64))
        nothing = np.asarray(below == 0)
        quotient = np.asarray(above / np.where(nothing, 1, below).astype(object), np.float64)
        return np.where(nothing, quotient / 0.0, quotient)


def exact(counts: Counts, factors: int = 1) -> Counts:
    """The counts, in a type in which a product of so many `factors` is exact and fit for `ratio`.

    That is int64 for all but huge totals, and Python's own integers beyond.
    """
    wide = np.int64 if int(counts.total) ** factors <= _EXACT_BELOW else object
    both, lhs, rhs = (
        None if column is None else column.astype(wide, copy=False)
        for column in (counts.both, counts.lhs, counts.rhs)
    )
    assert both is not None
    return Counts(both, int(counts.total), lhs, rhs)


def support(counts: Counts) -> Floats:
    """The share of all baskets that hold the pattern."""
    return ratio(exact(counts).both, counts.total)


def confidence(counts: Counts) -> Floats:
    """The share of the baskets with `lhs` that also hold `rhs`."""
    n = exact(counts)
    return ratio(n.both, n.lhs)


def lift(counts: Counts) -> Floats:
    """How many times more often the sides meet than they would if they were independent."""
    n = exact(counts, factors=2)
    return ratio(n.both * n.total, n.lhs * n.rhs)


PATTERN_MEASURES: Mapping[str, Measure] = {"support": support}

RULE_MEASURES: Mapping[str, Measure] = {
    **PATTERN_MEASURES,
    "confidence": confidence,
    "lift": lift,
}
