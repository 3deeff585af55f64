"""Testing a recommender: hide one item of each later basket, and see whether it comes back."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basketry.arguments import fraction, whole_number
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.spans import Ints
from basketry.errors import BasketryError


class Trial(NamedTuple):
    earlier: Transactions
    """The baskets to learn from."""
    shown: Ragged
    """The later baskets of two or more items, each without one of them."""
    hidden: Ints
    weights: Ints | None

    def hit_rate(self, best: Ints) -> float:
        """The share of hidden items among `best`, which has a row of item codes for each basket."""
        hits = (best.reshape(len(self.hidden), -1) == self.hidden[:, None]).any(axis=1)
        return float(np.average(hits, weights=self.weights))


@dataclass(frozen=True)
class Evaluation:
    """How often a hidden item was among the first `k` recommendations."""

    hit_rate: float
    popular_hit_rate: float
    """The same for the commonest items that the basket lacks."""
    k: int
    trained_on: int
    tested_on: int
    by_time: bool
    """False if the baskets have no times, so that their order stood in."""

    @property
    def standard_error(self) -> float:
        """Of `hit_rate`, taking the baskets as independent."""
        return math.sqrt(self.hit_rate * (1 - self.hit_rate) / self.tested_on)

    def __str__(self) -> str:
        later = "later ones" if self.by_time else "from the end of the data"
        return (
            f"Hit rate at {self.k}: {self.hit_rate:.1%} (standard error {self.standard_error:.1%})"
            f"\nMost popular items: {self.popular_hit_rate:.1%}\nTrained on {self.trained_on:,} "
            f"baskets; tested on {self.tested_on:,} {later}, each with one item hidden."
        )


def hold_out(tx: Transactions, holdout: float, seed: int) -> Trial:
    """Set the last `holdout` of the baskets aside, and hide a random item of each."""
    random = np.random.default_rng(whole_number("seed", seed, least=0))
    size = len(tx.baskets)
    order = np.arange(size) if tx.times is None else np.argsort(tx.times, kind="stable")
    cut = size - round(fraction("holdout", holdout) * size)
    later, offered = tx.take(order[cut:]), ~tx.is_dimension
    lengths = later.baskets.keep_values(offered[later.baskets.values]).lengths
    is_tested = (lengths > 1) & (later.weights is None or later.weights > 0)
    later, lengths = later.take(is_tested), lengths[is_tested]
    if not cut or not len(later):
        raise BasketryError(
            f"holdout={holdout} leaves {cut:,} baskets to learn from and {len(later):,} of two or "
            "more items to test on. Both are needed: change holdout, or give more baskets."
        )
    baskets = later.baskets
    choices = np.flatnonzero(offered[baskets.values])
    places = choices[offsets_of(lengths)[:-1] + random.integers(lengths)]
    visible = np.ones(len(baskets.values), np.bool_)
    visible[places] = False
    shown = baskets.keep_values(visible)
    return Trial(tx.take(order[:cut]), shown, baskets.values[places], later.weights)
