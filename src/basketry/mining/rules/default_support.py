"""Supports at which there are few enough rules to rank them all."""

from contextlib import closing

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.spans import Floats, Ints
from basketry.mining.finding import Finder
from basketry.mining.rules.plan import RulePlan

# Negative rules count every pair of this many items.
_MOST_NEGATIVE_ITEMS = 300


def count_for_negative(tx: Transactions, least: int, length: int) -> int:
    """A count that leaves few enough items to pair them all."""
    n_items = round(_MOST_NEGATIVE_ITEMS ** (2 / length))
    return max(least, int(np.sort(tx.counts)[-n_items])) if len(tx.labels) > n_items else least


def affordable_count(tx: Transactions, plan: RulePlan, budget: int) -> int:
    """The least count, from the plan's up, at which there are at most `budget` rules to rank.

    If even the commonest sets have more, it is their count.
    """
    query = plan.query
    n_frequent = int(np.count_nonzero(tx.counts >= plan.min_count))
    if n_frequent ** min(query.max_length or n_frequent, 64) <= budget:
        return plan.min_count
    wanted = ItemsetQuery(plan.min_count, "all", query.min_length, query.max_length)
    wanted.floor_rises = True
    counts, n_rules, n_unsorted = [np.empty(0, np.int64)], [np.empty(0)], 0.0
    with closing(Finder(tx, plan.resources, query.itemsets).sets(wanted)) as chunks:
        for chunk in chunks:
            lengths = np.minimum(chunk["items"].lengths, 64)
            counts.append(chunk["count"])
            n_rules.append(lengths * 1.0 if query.max_rhs == 1 else np.exp2(lengths) - 2)
            if (n_unsorted := n_unsorted + n_rules[-1].sum()) > budget / 2:
                wanted.floor = max(wanted.floor, _cut(counts, n_rules, budget))
                n_unsorted = 0
    floor = max(wanted.floor, _cut(counts, n_rules, budget))
    return max(plan.min_count, min(floor, int(counts[0].max(initial=0))))


def _cut(counts: list[Ints], n_rules: list[Floats], budget: int) -> int:
    """The least count within the budget. Leaves one entry in each list: the totals by count."""
    values, places = np.unique(np.concatenate(counts), return_inverse=True)
    counts[:], n_rules[:] = [values], [np.bincount(places, np.concatenate(n_rules)).astype(float)]
    too_low = values[np.cumsum(n_rules[0][::-1])[::-1] > budget]
    return int(too_low.max(initial=-1)) + 1
