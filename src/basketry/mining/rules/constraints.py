"""A `where` on rules, as limits for the itemset search and for the splitting."""

from dataclasses import replace

import numpy as np

from basketry.engine.rule_kernel import LEFT, RIGHT
from basketry.mining.constraining import Constraint
from basketry.mining.rules.splitting import RuleQuery
from basketry.query.conditions import WHOLE
from basketry.query.floors import confidence_floor
from basketry.query.sides import plan_rules


def narrowed_query(query: RuleQuery, constraint: Constraint, *, mines: bool) -> RuleQuery:
    """`mines` is false if the itemsets are given, so that no search decides anything."""
    constraint.limit_length(WHOLE, query.max_length)
    constraint.limit_length("rhs", query.max_rhs)
    longest = constraint.selection.longest[WHOLE]
    confidence = max(query.min_confidence, confidence_floor(constraint.parts))
    plan = plan_rules(constraint.selection, constraint.parts, constraint.demands)
    for part in constraint.parts:
        part.is_decided &= mines
    sets, anywhere = plan.itemsets, (plan.on_left == plan.on_right).all() and mines
    return replace(
        query,
        min_confidence=confidence,
        min_length=max(query.min_length, sets.min_length),
        max_length=sets.max_length if sets.max_length < longest else query.max_length,
        max_rhs=plan.max_rhs if plan.max_rhs < longest else query.max_rhs,
        sides=None if anywhere else (LEFT * plan.on_left + RIGHT * plan.on_right).astype(np.uint8),
        itemsets=sets,
    )
