"""Recommended items, each with the rule that explains it."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from basketry.data.encoding import positions_in
from basketry.engine.columns import Ragged
from basketry.results.display import Listing
from basketry.results.measures import RULE_MEASURES
from basketry.results.patterns import Patterns


class Recommendations(Patterns):
    """Item `rhs` for the basket at position `basket`. An empty `lhs` means that it is popular."""

    noun = "recommendations"
    standard_columns = ("basket", "rank", "rhs", "lhs", "score", "count", "confidence", "lift")
    working_columns = ("lhs_count", "rhs_count")
    measures = RULE_MEASURES

    def with_ids(self, ids: pl.DataFrame) -> Self:
        """The same rows with each basket's `Transactions.ids` in place of its position, as text."""
        texts = [column.cast(pl.String) for column in ids]
        labels = pl.concat([self.labels.cast(pl.String), *texts]).unique(maintain_order=True)
        codes = np.column_stack([positions_in(column, labels) for column in texts])
        named = Ragged.from_lengths(
            np.full(len(self), ids.width), codes[self.chunk["basket"]].ravel()
        )
        return replace(self, chunk={**self.chunk, "basket": named}, labels=labels)

    def listing(self, rows: int) -> Listing:
        return super().listing(rows).with_empty_as("(popular)")
