"""Pairs of frequent itemsets."""

from dataclasses import replace
from types import MappingProxyType
from typing import Self

from basketry.query.operands import Vocabulary
from basketry.results.measures import Counts, support
from basketry.results.patterns import Patterns


class Pairs(Patterns):
    """Two itemsets, each frequent by itself. Stores `lhs`, `rhs`, `lhs_count` and `rhs_count`."""

    noun = "pairs"
    standard_columns = ("lhs", "rhs", "lhs_count", "rhs_count")
    measures = MappingProxyType(
        {
            "lhs_support": lambda counts: support(Counts(counts.lhs, counts.total)),
            "rhs_support": lambda counts: support(Counts(counts.rhs, counts.total)),
        }
    )

    @property
    def counts(self) -> Counts:
        """The sides are not counted together, so `both` is empty."""
        left, right = self.chunk["lhs_count"], self.chunk["rhs_count"]
        return Counts(left[:0], self.total, left, right)

    @property
    def vocabulary(self) -> Vocabulary:
        return replace(super().vocabulary, has_whole=False)

    def sort(self, *by: str, descending: bool | None = None) -> Self:
        """The rows in the order of one or more columns; the two counts unless given."""
        return super().sort(*by or ("lhs_count", "rhs_count"), descending=descending)
