"""Gives the items of many batches one set of codes, and adds up what the batches say."""

from dataclasses import replace

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, look_up, order_labels, positions_in
from basketry.data.large.recipe import Batch
from basketry.data.model import Origin, Transactions
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_NAME = "\0name"


class Catalogue:
    """Items are numbered as they turn up, since their order is known only at the end."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.labels = pl.Series("item", [], pl.String)
        self.counts = np.zeros(0, np.int64)
        self.sizes = np.zeros(1, np.int64)
        self._facts: list[pl.DataFrame] = []

    def add(self, batch: Batch) -> Ragged:
        """The batch's baskets, as item numbers."""
        tx = batch.tx
        numbers = self._numbers(batch)
        self.counts = np.pad(self.counts, (0, len(self.labels) - len(self.counts)))
        self.counts[numbers] += tx.counts
        self.sizes = np.pad(self.sizes, (0, max(len(tx.sizes) - len(self.sizes), 0)))
        self.sizes[: len(tx.sizes)] += tx.sizes
        self.origin.layout, self.origin.lines = (
            tx.origin.layout,
            self.origin.lines + tx.origin.lines,
        )
        self.origin.settings = self.origin.settings | tx.origin.settings | self.origin.settings
        for reason, count in tx.origin.dropped.items():
            self.origin.drop(count, reason)
        return Ragged(tx.baskets.offsets, look_up(numbers, tx.baskets.values))

    def _numbers(self, batch: Batch) -> Ints:
        labels, known = batch.tx.labels, self.labels
        if len(known) and len(labels) and known.dtype.is_integer() != labels.dtype.is_integer():
            raise BasketryError(
                f"The items of {self.origin.source} are whole numbers in some lines only, such as "
                f"{known[0]!r} and {labels[0]!r}. Store them as text."
            )
        numbers = positions_in(labels, known)
        new = np.flatnonzero(numbers == MISSING)
        numbers[new] = len(known) + np.arange(len(new))
        if len(new):
            parts = [part.to_frame() for part in (known, labels.gather(new)) if len(part)]
            self.labels = pl.concat(parts, how="vertical_relaxed", rechunk=True).to_series()
            facts = [] if batch.tx.attributes is None else batch.tx.attributes.get_columns()
            facts += [] if batch.names is None else [batch.names.alias(_NAME)]
            self._facts += [pl.DataFrame(facts)[new]] if facts else []
        return numbers

    def items(self, described_by: "Catalogue | None" = None) -> Batch:
        """Transactions in which basket `n` holds just the item of number `n`."""
        codes, labels = order_labels(self.labels)
        alone = Ragged(np.arange(len(codes) + 1), codes)
        tx, source = Transactions(alone, labels, origin=self.origin), described_by or self
        if not source._facts:
            return Batch(tx)
        facts = _stacked(source._facts)[positions_in(labels, source.labels)]
        attributes = facts.drop(_NAME, strict=False)
        names = facts.get_column(_NAME, default=None)
        return Batch(replace(tx, attributes=attributes if attributes.width else None), names)


def _stacked(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """A part with no value in a column has no say in its type."""
    known = [
        part.with_columns(pl.lit(None).alias(c.name) for c in part if c.null_count() == len(c))
        for part in parts
    ]
    stacked = pl.concat(known, how="vertical_relaxed")
    return stacked.cast({c.name: parts[0][c.name].dtype for c in stacked if c.dtype == pl.Null})
