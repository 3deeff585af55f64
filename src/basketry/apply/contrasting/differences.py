"""Tests of whether a pattern is as common inside a segment as outside it.

Baskets of one customer are not independent. The statistic is the pattern's count in the segment
less what the segment's size would give, and each customer adds one term to it, however many baskets
and segments they have. Its variance is estimated in two ways, and the larger counts:

- The sum of the squared terms. A few heavy buyers then never make a difference on their own.
- The variance if segments were dealt out at random. This guards a small segment that happens to
  have no heavy buyer, where the terms themselves would look far too steady.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.results.fourfold import Fourfold, fisher_p
from basketry.results.measures import Floats

_LEAST_VARIANCE = 1e-6


def basket_p(inside: Ints, count: Ints, size: Any, total: Any, rising: Ints) -> Floats:
    """Fisher's exact test in the direction of `rising`, doubled for the other direction.

    The pattern is in `count` of `total` baskets, and in `inside` of the segment's `size`.
    """
    favoured = np.where(rising, inside, count - inside), np.where(rising, size, total - size)
    return np.minimum(2 * fisher_p(Fourfold.of(favoured[0], count, favoured[1], total)), 1)


class Surplus(NamedTuple):
    """How many more of a segment's baskets hold each pattern than its share of all would give."""

    counts: Floats
    own_variance: Floats
    dealt_variance: Floats
    share: float

    def p_values(self) -> Floats:
        """Two-sided."""
        from scipy.special import chdtrc

        return np.asarray(
            chdtrc(1, self._squared(np.maximum(self.own_variance, self.dealt_variance)))
        )

    def joint_terms(self) -> Floats:
        """The segment's part of a chi-squared statistic, if no customer is in two segments.

        Dealing is then the right model, and by Bernstein's inequality a third of the excess of the
        own variance would make up for the skew of a few heavy buyers. Half is added.
        """
        excess = np.maximum(self.own_variance - self.dealt_variance, 0)
        return (1 - self.share) * self._squared(self.dealt_variance + excess / 2)

    def _squared(self, variance: Floats) -> Floats:
        # Where every customer is alike, rounding is all that is left of the variance.
        return self.counts**2 / np.maximum(variance, _LEAST_VARIANCE)


@dataclass(frozen=True, eq=False)
class Customers:
    """One segment against the others. An unknown customer is taken to have only that basket."""

    owners: Ints

    weights: Any
    """Each basket's weight, plus 1j times as much if it is in the segment: one sum gives both."""

    shared: Ints
    """For each customer, 1 unless they stand for several unknown ones with equal baskets."""

    @classmethod
    def of(cls, tx: Transactions, inside: Ints) -> Self:
        assert tx.customers is not None
        unknown, known = tx.customers < 0, tx.customers.max() + 1
        owners = np.where(unknown, known + np.cumsum(unknown) - 1, tx.customers)
        weights = np.ones(len(owners)) if tx.weights is None else tx.weights.astype(np.float64)
        shared = np.concatenate([np.ones(known), weights[unknown]])
        return cls(owners, np.where(unknown, 1, weights) * (1 + 1j * inside), shared)

    def _tallies(self, rows: Ragged) -> Any:
        """A sparse matrix of the lists of baskets by their customers."""
        from scipy.sparse import csr_array

        entries = (self.weights[rows.values], self.owners[rows.values], rows.offsets.copy())
        tallies = csr_array(entries, shape=(len(rows), len(self.shared)))
        tallies.sum_duplicates()
        return tallies

    def surplus(self, rows: Ragged, among: Ints) -> Surplus:
        """For the patterns in these lists of baskets, which are all in `among`."""
        base = self._tallies(Ragged(np.array([0, len(among)]), among))
        visits, copies = base.data.real, self.shared[base.indices]
        total = visits @ copies
        share = base.data.imag @ copies / total
        # How many more of a customer's baskets are in the segment than its share of all.
        leaning = base.data.imag - share * visits

        found = self._tallies(rows)
        pattern = Ragged(found.indptr, found.indices).owners()
        who, hits = np.searchsorted(base.indices, found.indices), found.data.real

        def by_pattern(terms: Floats) -> Floats:
            return np.asarray(np.bincount(pattern, terms * copies[who], len(rows)), np.float64)

        rate = by_pattern(hits) / total

        def squares(observed: Floats, exposure: Floats) -> Floats:
            """The sum over all customers of (observed - rate * exposure) squared."""
            cross = by_pattern(observed * (observed - 2 * rate[pattern] * exposure[who]))
            return np.asarray(cross + rate**2 * (exposure**2 @ copies))

        surplus = found.data.imag - share * hits
        between = squares(hits, visits) * (leaning**2 / visits @ copies) / total
        own_share, own_visits = base.data.imag[who] / visits[who], visits[who]
        spread = own_share * (1 - own_share) / np.maximum(own_visits - 1, 1)
        within = by_pattern(spread * hits * (own_visits - hits))
        return Surplus(by_pattern(surplus), squares(surplus, leaning), between + within, share)
