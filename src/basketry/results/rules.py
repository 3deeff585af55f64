"""Association rules."""

from basketry.results.measures import RULE_MEASURES
from basketry.results.patterns import Patterns


class Rules(Patterns):
    """Rules `lhs -> rhs`. Stores `lhs`, `rhs`, `count`, `lhs_count` and `rhs_count`."""

    noun = "rules"
    standard_columns = ("lhs", "rhs", "count", "support", "confidence", "lift")
    working_columns = ("lhs_count", "rhs_count")
    measures = RULE_MEASURES
