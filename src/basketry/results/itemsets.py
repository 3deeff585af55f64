"""Frequent itemsets."""

from dataclasses import replace
from typing import Any, Self

from basketry.errors import BasketryError
from basketry.results.basket_measures import ITEMSET_BASKET_MEASURES
from basketry.results.basket_patterns import BasketPatterns

# With any other setting, a closed superset of some frequent set may be missing.
_COMPLETE = {"kind", "min_count", "min_support", "algorithm"}


class Itemsets(BasketPatterns):
    """Itemsets with their counts. Stores `items` and `count`."""

    noun = "itemsets"
    standard_columns = ("items", "count", "support")
    basket_measures = ITEMSET_BASKET_MEASURES

    def as_part(self) -> Self:
        """Closed sets record this, since only all of them together tell the count of any set."""
        closed = self.settings.get("kind") == "closed"
        return replace(self, settings={**self.settings, "partial": True}) if closed else self

    def count_of(self, items: Any) -> int | None:
        """The count of any itemset, given by its labels.

        A loaded result has no baskets, and can answer only if it has all closed sets. The answer
        is then None for a set below the support threshold.

        >>> import basketry as bk
        >>> bk.itemsets([["tea", "jam"], ["tea"]], min_count=1, kind="closed").count_of(["jam"])
        1
        """
        from basketry.results.lookup import count_from_closed, count_in

        if self.data is not None:
            return count_in(self.data, items)
        used = {name for name, value in self.settings.items() if value is not None}
        if self.settings.get("kind") != "closed" or used - _COMPLETE:
            raise BasketryError(
                "Without the baskets, counts can be looked up only in a whole result of "
                "kind='closed' that has no other limit than its support. "
                "Count in the baskets instead: transactions(...).count(items)."
            )
        return count_from_closed(self, items)
