"""Frequent itemsets."""

from basketry.results.patterns import Patterns


class Itemsets(Patterns):
    """Itemsets with their counts. Stores `items` and `count`."""

    noun = "itemsets"
    standard_columns = ("items", "count", "support")
