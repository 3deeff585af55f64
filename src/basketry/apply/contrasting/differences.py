"""Tests of whether a pattern is as common inside a segment as outside it.

Baskets of one customer are not independent. The statistic is the pattern's count in the segment
less what the segment's size would give, and each customer adds one term to it, however many baskets
and segments they have. Its variance is estimated in two ways, and the larger counts:

- The sum of the squared terms. A few heavy buyers then never make a difference on their own.
- The variance if segments were dealt out at random. This guards a small segment that happens to
  have no heavy buyer, where the terms themselves would look far too steady.
"""

from typing import Any

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.spans import Floats, Ints
from basketry.engine.surpluses import Customers, Surplus
from basketry.results.fourfold import Fourfold, fisher_p

_LEAST_VARIANCE = 1e-6


def basket_p(inside: Ints, count: Ints, size: Any, total: Any, rising: Ints) -> Floats:
    """Fisher's exact test in the direction of `rising`, doubled for the other direction.

    The pattern is in `count` of `total` baskets, and in `inside` of the segment's `size`.
    """
    favoured = np.where(rising, inside, count - inside), np.where(rising, size, total - size)
    return np.minimum(2 * fisher_p(Fourfold.of(favoured[0], count, favoured[1], total)), 1)


def customers_of(tx: Transactions, inside: Ints) -> Customers:
    """With a flag for each basket of the segment. An unknown customer has only that basket."""
    assert tx.customers is not None
    unknown, n_known = tx.customers < 0, tx.customers.max() + 1
    owners = np.where(unknown, n_known + np.cumsum(unknown) - 1, tx.customers)
    weights = np.ones(len(owners)) if tx.weights is None else tx.weights.astype(np.float64)
    copies = np.concatenate([np.ones(n_known), weights[unknown]])
    weights[unknown] = 1
    return Customers(owners, weights, weights * inside, copies)


def customer_p(surplus: Surplus) -> Floats:
    """Two-sided."""
    from scipy.special import chdtrc

    variance = np.maximum(surplus.own_variance, surplus.dealt_variance)
    return np.asarray(chdtrc(1, _squared(surplus, variance)))


def joint_terms(surplus: Surplus) -> Floats:
    """The segment's part of a chi-squared statistic, if no customer is in two segments.

    Dealing is then the right model, and by Bernstein's inequality a third of the excess of the own
    variance would make up for the skew of a few heavy buyers. Half is added.
    """
    excess = np.maximum(surplus.own_variance - surplus.dealt_variance, 0)
    return (1 - surplus.share) * _squared(surplus, surplus.dealt_variance + excess / 2)


def _squared(surplus: Surplus, variance: Floats) -> Floats:
    # Where every customer is alike, rounding is all that is left of the variance.
    return surplus.counts**2 / np.maximum(variance, _LEAST_VARIANCE)
