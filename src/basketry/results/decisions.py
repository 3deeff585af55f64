"""The rules of a classifier."""

from typing import ClassVar

from basketry.results.display import Listing
from basketry.results.measures import RULE_MEASURES
from basketry.results.patterns import Patterns


class DecisionRules(Patterns):
    """Rules `lhs -> rhs` in order: a row gets the class of the first whose `lhs` it meets.

    `lhs_count` is the training rows that a rule was the first to cover, and `count` how many of
    them have its class. The last rule has an empty `lhs`.
    """

    noun = "decision rules"
    counted = "row"
    standard_columns: ClassVar[tuple[str, ...]] = (
        "rule",
        "lhs",
        "rhs",
        "lhs_count",
        "count",
        "confidence",
    )
    working_columns: ClassVar[tuple[str, ...]] = ("rhs_count",)
    measures = {name: RULE_MEASURES[name] for name in ("support", "confidence", "lift")}  # noqa: RUF012

    def listing(self, rows: int) -> Listing:
        return super().listing(rows).with_empty_as("(otherwise)")


class Predictions(DecisionRules):
    """For each `row` that was classified, the rule that decided."""

    noun = "predictions"
    standard_columns = ("row", "rhs", "rule", "lhs", "confidence")
    working_columns = ("lhs_count", "count", "rhs_count")

    def headline(self, rows: int) -> str:
        return f"{rows:,} prediction{'s' * (rows != 1)}, by rules learnt from {self.total:,} rows"
