"""Baskets of items, encoded as integers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints


@dataclass(frozen=True, eq=False)
class Transactions:
    """Baskets ready to mine. Make them with `basketry.transactions`."""

    baskets: Ragged
    """Each basket's item codes as int32, each at most once, in any order."""

    labels: pl.Series
    """The label of each code: distinct text or integers, in the order that patterns show."""

    weights: Ints | None = None
    """How many times each basket counts, as int64; None for once each."""

    @cached_property
    def total(self) -> int:
        """The number of baskets with their weights: what `support` is a fraction of."""
        return len(self.baskets) if self.weights is None else int(self.weights.sum())

    def __len__(self) -> int:
        return self.total

    @cached_property
    def counts(self) -> Ints:
        """The count of each item code."""
        counts = np.zeros(len(self.labels), np.int64)
        weights = 1 if self.weights is None else np.repeat(self.weights, self.baskets.lengths)
        np.add.at(counts, self.baskets.values, weights)
        return counts

    def item_counts(self) -> dict[str | int, int]:
        """The number of baskets that hold each item, commonest first."""
        order = np.argsort(-self.counts, kind="stable")
        return dict(zip(self.labels.gather(order), self.counts[order].tolist(), strict=True))
