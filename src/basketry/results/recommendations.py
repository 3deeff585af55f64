"""Recommended items, each with the rule that explains it."""

from basketry.results.display import Listing
from basketry.results.measures import RULE_MEASURES
from basketry.results.patterns import Patterns


class Recommendations(Patterns):
    """Item `rhs` for the basket at position `basket`. An empty `lhs` means that it is popular."""

    noun = "recommendations"
    standard_columns = ("basket", "rank", "rhs", "lhs", "score", "count", "confidence", "lift")
    working_columns = ("lhs_count", "rhs_count")
    measures = RULE_MEASURES

    def listing(self, rows: int) -> Listing:
        return super().listing(rows).with_empty_as("(popular)")
