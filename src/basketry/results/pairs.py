"""Pairs of frequent itemsets."""

from dataclasses import replace
from types import MappingProxyType
from typing import ClassVar

from basketry.query.operands import Vocabulary
from basketry.results.measures import Counts, support
from basketry.results.patterns import Patterns


class Pairs(Patterns):
    """Two itemsets, each frequent by itself. Stores `lhs`, `rhs`, `lhs_count` and `rhs_count`."""

    noun = "pairs"
    standard_columns: ClassVar[tuple[str, ...]] = ("lhs", "rhs", "lhs_count", "rhs_count")
    default_order: ClassVar[tuple[str, ...]] = ("lhs_count", "rhs_count")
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
