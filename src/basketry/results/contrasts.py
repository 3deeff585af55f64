"""Patterns that differ between segments."""

from types import MappingProxyType
from typing import Any, Self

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

    def __getitem__(self, key: Any) -> Any:
        """Items share their labels with the segments' names, so integers are stored as text."""
        found = super().__getitem__(key)
        is_numbered = key == "items" and self.settings.get("item_type") == "integer"
        return found.cast(pl.List(pl.Int64)) if is_numbered else found

    def values(self, name: str) -> Column:
        return self.chunk["items"].lengths if name == "length" else super().values(name)

    def sort(self, *by: str, descending: bool | None = None) -> Self:
        """The rows in the order of one or more columns; the surest first unless given."""
        if by:
            return super().sort(*by, descending=descending)
        return super().sort("p_value", descending=bool(descending))
