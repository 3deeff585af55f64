"""Patterns that differ between segments."""

from types import MappingProxyType

import polars as pl

from basketry.engine.columns import Column
from basketry.results.patterns import Patterns


class Contrasts(Patterns):
    """Itemsets whose `support` in a `segment` differs from `other_support`, in all the others."""

    noun = "contrasts"
    standard_columns = (
        "items",
        "segment",
        "count",
        "support",
        "other_support",
        "difference",
        "ratio",
        "p_corrected",
    )
    working_columns = ("other_count", "p_value")
    measures = MappingProxyType({})
    default_order = ("p_value",)
    lowest_first = frozenset({"p_value", "p_corrected"})

    def labels_of(self, name: str) -> pl.Series:
        """Items share their labels with the segments' names, so integers are stored as text."""
        if name == "items" and self.settings.get("item_type") == "integer":
            return self.labels.cast(pl.Int64, strict=False).fill_null(0)
        return self.labels

    def values(self, name: str) -> Column:
        return self.chunk["items"].lengths if name == "length" else super().values(name)
