"""Frequent itemsets."""

from dataclasses import replace
from typing import Self

from basketry.results.patterns import Patterns


class Itemsets(Patterns):
    """Itemsets with their counts. Stores `items` and `count`."""

    noun = "itemsets"
    standard_columns = ("items", "count", "support")

    def as_part(self) -> Self:
        """Closed sets record this, since only all of them together tell the count of any set."""
        closed = self.settings.get("kind") == "closed"
        return replace(self, settings={**self.settings, "partial": True}) if closed else self
