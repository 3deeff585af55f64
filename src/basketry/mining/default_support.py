"""Picks a support for rules when the user gives none."""

import math
from bisect import bisect_left
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.itemsets.search import ItemsetQuery
from basketry.mining.finding import Finder
from basketry.mining.resources import Resources
from basketry.mining.splitting import RuleQuery

# Ranking this many candidate rules takes a fraction of a second.
_MOST_CANDIDATES = 2_000_000
_BYTES_PER_CANDIDATE = 64
# Longer rules are mostly rearrangements of the same few items.
_USUAL_LENGTH = 3
# Rarer rules are mostly chance.
_TRUSTED_COUNT = 10
_TRUSTED_SUPPORT = 0.0005


def default_support(
    tx: Transactions, query: RuleQuery, top: int, resources: Resources
) -> tuple[int, RuleQuery]:
    """A low count that still leaves few candidate rules, and the query with a length limit."""
    affordable = resources.memory_limit // _BYTES_PER_CANDIDATE
    budget = min(max(_MOST_CANDIDATES, 4 * top), affordable)
    longest = query.max_length or max(_USUAL_LENGTH, query.min_length)
    while True:
        limited = replace(query, max_length=longest)
        min_count, fits = _lowest_count(tx, limited, budget, resources)
        if fits or query.max_length is not None or longest == query.min_length:
            return min_count, limited
        longest -= 1


def trusted_count(total: int) -> int:
    """The least count of a rule that is worth showing unasked."""
    return max(1, min(_TRUSTED_COUNT, math.isqrt(total)), int(total * _TRUSTED_SUPPORT))


def _lowest_count(
    tx: Transactions, query: RuleQuery, budget: int, resources: Resources
) -> tuple[int, bool]:
    """The count to use, and whether it keeps to the budget. Some rules matter more than that."""

    @cache
    def candidates(min_count: int) -> float:
        return _candidates(tx, min_count, query, budget, resources)

    lowest = trusted_count(tx.total)
    while lowest > 1 and not candidates(lowest):
        lowest //= 2
    if candidates(lowest) <= budget:
        return lowest, True
    ladder = [lowest]
    while ladder[-1] <= tx.total:
        ladder.append(ladder[-1] * 5 // 4 + 1)
    step = bisect_left(ladder, True, key=lambda min_count: candidates(min_count) <= budget)
    return (ladder[step], True) if candidates(ladder[step]) else (ladder[step - 1], False)


def _candidates(
    tx: Transactions, min_count: int, query: RuleQuery, budget: int, resources: Resources
) -> float:
    """The number of ways to split the frequent sets, counted only until it passes the budget."""
    found = 0.0
    itemsets = ItemsetQuery(min_count, "all", query.min_length, query.max_length)
    with closing(Finder(tx, resources, query.itemsets).sets(itemsets)) as chunks:
        for chunk in chunks:
            lengths = np.minimum(chunk["items"].lengths, 64)
            found += lengths.sum() if query.max_rhs == 1 else (np.exp2(lengths) - 2).sum()
            if found > budget:
                break
    return found
