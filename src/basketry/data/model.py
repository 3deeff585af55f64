"""Baskets of items, encoded as integers."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl

from basketry.data.encoding import order_labels, recoded
from basketry.data.tables import name_key
from basketry.data.taxonomy import Taxonomy
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.data.summary import Summary
    from basketry.results.replacing import FilePath

SOURCE_COLUMN = "column"
"""The attribute that names the column of an item like `region=north`."""
NO_COLUMN = "item"
"""Its value for the ordinary items beside those."""


@dataclass
class Origin:
    """What was read and how, and what was left out."""

    source: str = "lists"
    layout: str = "baskets"
    lines: int = 0
    settings: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, int] = field(default_factory=dict)
    """How many were left out, by reason."""

    def drop(self, count: int, reason: str) -> None:
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + count


@dataclass(frozen=True, eq=False, repr=False)
class Transactions:
    """Baskets ready to mine. Make them with `basketry.transactions`."""

    baskets: Ragged
    """Each basket's item codes as int32, each at most once, in any order."""

    labels: pl.Series
    """The label of each code: distinct text or integers, in the order that patterns show."""

    weights: Ints | None = None
    """How many times each basket counts, as int64; None for once each."""

    customers: Ints | None = None
    """Each basket's customer as an int32 code from 0, or -1 if unknown; None if not given."""

    times: Ints | None = None
    """Each basket's time as int64, in `time_unit`; None if not given."""

    time_unit: Literal["us", "number"] | None = None
    """Microseconds since 1970 for dates and times, or the source's own whole numbers."""

    attributes: pl.DataFrame | None = None
    """A row for each item code and a column for each attribute, with null where it is unknown.

    Numeric attributes are Int64 or Float64, and categorical ones String.
    """

    keys: pl.Series | None = None
    """Each item's value in the source's `item` column, when `label` gave it another name."""

    origin: Origin = field(default_factory=Origin)

    taxonomy: Taxonomy | None = None
    """The groups above the items. Its levels are among the attributes."""

    ids: pl.DataFrame | None = None
    """A row for each basket, with its values in the columns that tell baskets apart."""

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

    @cached_property
    def sizes(self) -> Ints:
        """How many baskets have no item, one item, and so on up to the largest."""
        return np.bincount(self.baskets.lengths, self.weights, minlength=1).astype(np.int64)

    @property
    def is_dimension(self) -> Ints:
        """A flag for each item that describes its basket, and stands beside the things bought."""
        if self.attributes is not None and SOURCE_COLUMN in self.attributes:
            is_bought = self.attributes[SOURCE_COLUMN].cast(pl.String).eq_missing(NO_COLUMN)
            if is_bought.any():
                return (~is_bought).to_numpy()
        return np.zeros(len(self.labels), np.bool_)

    def attribute(self, name: str) -> pl.Series | None:
        """The attribute of this name, in any letter case."""
        columns = [] if self.attributes is None else self.attributes.get_columns()
        return next((column for column in columns if name_key(column.name) == name_key(name)), None)

    @property
    def bytes_to_load(self) -> int:
        """The memory that it would take to read and mine baskets that are still in their files."""
        return 0

    def item_counts(self) -> dict[str | int, int]:
        """The number of baskets that hold each item, commonest first."""
        order = np.argsort(-self.counts, kind="stable")
        return dict(zip(self.labels.gather(order), self.counts[order].tolist(), strict=True))

    def count(self, items: Any) -> int:
        """The number of baskets that hold all of these items, given by label."""
        from basketry.results.lookup import count_in

        return count_in(self, items)

    def holding(self, items: Any) -> pl.DataFrame:
        """The baskets with all of these items: their positions, ids, items, weights and times."""
        from basketry.results.lookup import baskets_with

        return baskets_with(self, items)

    def summary(self) -> "Summary":
        """What was read and dropped, basket sizes, top items, and what each support would give."""
        from basketry.data.summary import summarize
        from basketry.mining.itemsets.ladder import support_ladder

        return summarize(self, support_ladder(self))

    def plot(
        self,
        kind: str = "items",
        path: "FilePath | None" = None,
        *,
        top: int | None = None,
        title: str | None = None,
    ) -> Any:
        """A Plotly figure of the `top` commonest "items", or of their "hierarchy"."""
        from basketry.report.plots.plotting import plot

        return plot(self, kind, path, top=top, by=None, title=title)

    def take(self, rows: Ints) -> Self:
        """The baskets at these positions, or where a mask is true. Item codes stay the same."""
        rows = _positions(rows, len(self.baskets))
        return replace(
            self,
            baskets=self.baskets[rows],
            weights=None if self.weights is None else self.weights[rows],
            customers=None if self.customers is None else self.customers[rows],
            times=None if self.times is None else self.times[rows],
            ids=None if self.ids is None else self.ids[rows],
        )

    def recode(self, labels: pl.Series) -> Self:
        """The same baskets with item `i` named `labels[i]`.

        Items with equal labels merge, and those with a null label are left out. Attributes and the
        taxonomy describe the old items, so they are not kept.
        """
        if not isinstance(labels, pl.Series) or len(labels) != len(self.labels):
            raise BasketryError(f"recode takes a Polars Series of {len(self.labels):,} labels.")
        new_codes, distinct = order_labels(labels)
        baskets = recoded(self.baskets, new_codes)
        return replace(
            self, baskets=baskets, labels=distinct, attributes=None, keys=None, taxonomy=None
        )

    def at_level(self, level: str | int) -> "Transactions":
        """The baskets with each item replaced by its group on a level: a name, or 1 for the top.

        An item with no group on that level is replaced by its next group down, or stays.
        """
        from basketry.data.levels import at_level

        return at_level(self, level)

    def with_ancestors(self) -> "Transactions":
        """The baskets with all groups of their items added. Item codes are the taxonomy's."""
        from basketry.data.levels import with_ancestors

        return with_ancestors(self)

    def __repr__(self) -> str:
        return f"<Transactions: {self.total:,} baskets, {len(self.labels):,} items>"


def _positions(given: Any, n_baskets: int) -> Ints:
    rows = np.asarray(given)
    if rows.dtype == np.bool_ and rows.shape == (n_baskets,):
        return np.flatnonzero(rows)
    are_whole = rows.dtype.kind in "iu" and rows.ndim == 1
    if rows.shape == (0,) or (are_whole and -n_baskets <= rows.min() and rows.max() < n_baskets):
        return rows.astype(np.int64)
    raise BasketryError(
        f"take needs a list of positions below {n_baskets:,}, or a mask of that length, "
        f"got {given!r:.60}."
    )
