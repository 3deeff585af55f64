"""Association rules."""

from basketry.results.basket_measures import RULE_BASKET_MEASURES
from basketry.results.basket_patterns import BasketPatterns
from basketry.results.measures import RULE_MEASURES


class Rules(BasketPatterns):
    """Rules `lhs -> rhs`. Stores `lhs`, `rhs`, `count`, `lhs_count` and `rhs_count`."""

    noun = "rules"
    standard_columns = ("lhs", "rhs", "count", "support", "confidence", "lift")
    working_columns = ("lhs_count", "rhs_count")
    measures = RULE_MEASURES
    basket_measures = RULE_BASKET_MEASURES
    lowest_first = frozenset({"fisher_p", "fisher_p_negative", "improvement_p", "corrected_p"})
