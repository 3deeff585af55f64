"""Spares the ranking of rules that differ only in which of some twins they hold.

Twins are items that are in just the same baskets. No measure tells them apart and ties break by
item order, so only the first few twins of a family can be in the best rules.
"""

from dataclasses import replace

import numpy as np

from basketry.data.evidence import evidence_in
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged
from basketry.engine.distinct import distinct_sets
from basketry.mining.rules.plan import RulePlan
from basketry.query.planning import SetPlan


def without_spare_twins(tx: Transactions, plan: RulePlan, top: int, length: int) -> RulePlan:
    """A plan with the same `top` rules of up to `length` items, if nothing else selects them."""
    # Each earlier twin that a rule lacks is in a better rule, and those hold `length` at most.
    n_needed = (top + 1) * length
    if len(tx.sizes) <= n_needed:
        return plan
    index = evidence_in(tx).index
    families = distinct_sets(Ragged(index.offsets, index.rows))[1]
    order = np.argsort(families, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(families[order], families[order])
    if ranks.max() < n_needed:
        return plan
    needed = np.zeros(len(order), np.bool_)
    needed[order] = ranks < n_needed
    return replace(plan, query=replace(plan.query, itemsets=SetPlan(needed, 1, length, None, None)))
