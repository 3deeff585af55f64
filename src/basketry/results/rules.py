"""Association rules."""

from basketry.results.patterns import Patterns


class Rules(Patterns):
    """Rules `lhs -> rhs`. Stores `lhs`, `rhs`, `count`, `lhs_count` and `rhs_count`."""
