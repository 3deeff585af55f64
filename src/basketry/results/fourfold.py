"""Statistics of two-by-two tables: correlation, information and Fisher's exact test."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from basketry.engine.spans import Floats
from basketry.engine.tails import tail_ratios
from basketry.query.ratios import times

# From here on, five terms of Stirling's series are exact to the last digit.
_STIRLING_FROM = 16
_SMALL_REMAINDERS = np.array(
    [math.lgamma(n + 1) - n * math.log(max(n, 1)) + n for n in range(_STIRLING_FROM)]
)


class Fourfold(NamedTuple):
    """Tables whose rows are "left or not" and whose columns are "right or not", as floats."""

    both: Floats
    left_only: Floats
    right_only: Floats
    neither: Floats

    excess: Floats
    """`both * neither - left_only * right_only`, worked out in integers."""

    @classmethod
    def of(cls, both: Any, left: Any, right: Any, total: Any) -> Self:
        """From integer arrays. `total` may be one number for all."""
        cells = (both, left - both, right - both, total - left - right + both)
        excess = times(both, total) - times(left, right)
        return cls(*(np.asarray(column, np.float64) for column in (*cells, excess)))

    def negated(self) -> "Fourfold":
        """The tables of the left against the absence of the right."""
        return Fourfold(self.left_only, self.both, self.neither, self.right_only, -self.excess)

    @property
    def margins(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The counts of left, not left, right and not right."""
        a, b, c, d, _ = self
        return a + b, c + d, a + c, b + d

    @property
    def total(self) -> Floats:
        return self.both + self.left_only + self.right_only + self.neither


def phi(table: Fourfold) -> Floats:
    """The correlation of the two sides; NaN if one is in no basket or in all."""
    left, not_left, right, not_right = table.margins
    with np.errstate(invalid="ignore"):
        return np.asarray(table.excess / np.sqrt((left * not_left) * (right * not_right)))


def chi_squared(table: Fourfold) -> Floats:
    """Pearson's statistic, without a continuity correction."""
    return table.total * phi(table) ** 2


def j_measure(table: Fourfold) -> Floats:
    """The part of the mutual information that comes from the baskets with the left side."""
    left, _, right, not_right = table.margins
    with np.errstate(all="ignore"):
        surprise = _surprise(table.both, table.excess, left * right)
        surprise += _surprise(table.left_only, -table.excess, left * not_right)
        return np.asarray(surprise / table.total)


def mutual_information(table: Fourfold) -> Floats:
    """In nats."""
    with np.errstate(invalid="ignore"):
        return _deviance(table) / table.total


def fisher_p(table: Fourfold) -> Floats:
    """The chance of at least `both`, given the margins: Fisher's one-sided exact test.

    The chance of the table itself comes from Stirling's formula in a form without large terms
    that cancel (Loader, 2000). The tail is summed away from the mean, where its terms fall.
    """
    remainders = sum(map(_remainder, table.margins)) - sum(map(_remainder, table[:4]))
    chance = np.exp(remainders - _remainder(table.total) - _deviance(table))
    above = table.excess > 0
    away = (
        np.where(above, one, other) for one, other in zip(table[:4], table.negated(), strict=False)
    )
    beyond = chance * tail_ratios(*away, wanted=chance > 0)
    return np.asarray(np.clip(np.where(above, chance + beyond, 1 - beyond), 0, 1))


def _deviance(table: Fourfold) -> Floats:
    """The sum over the cells of observed * log(observed / expected)."""
    left, not_left, right, not_right = table.margins
    a, b, c, d, excess = table
    with np.errstate(all="ignore"):
        # Paired so that a table and its transpose give the same float.
        agreeing = _surprise(a, excess, left * right) + _surprise(d, excess, not_left * not_right)
        others = _surprise(b, -excess, left * not_right) + _surprise(c, -excess, not_left * right)
    return np.maximum(agreeing + others, 0)


def _surprise(cell: Floats, excess: Floats, margins: Floats) -> Floats:
    return np.where(cell > 0, cell * np.log1p(excess / margins), 0)


def _remainder(n: Floats) -> Floats:
    """log(n!) - n log(n) + n."""
    large = np.maximum(n, _STIRLING_FROM)
    x = 1 / large**2
    series = (1 / 12 - (1 / 360 - (1 / 1260 - (1 / 1680 - x / 1188) * x) * x) * x) / large
    remainders: Floats = np.log(2 * np.pi * large) / 2 + series
    small = np.flatnonzero(n < _STIRLING_FROM)
    remainders[small] = _SMALL_REMAINDERS[n[small].astype(np.intp)]
    return remainders
