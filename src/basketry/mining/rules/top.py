"""The best rules by a measure, with thresholds that rise as good rules turn up.

A rule that reaches the last of the best has some least confidence or count. The first goes into
the running search. The second cannot, as itemsets are split only when all are known. So the search
starts at a high count, and goes down only as far as a better rule could lie.
"""

import math
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.mining.ranking import Ranker, Ranking
from basketry.mining.rules.default_support import affordable_count
from basketry.mining.rules.plan import RulePlan
from basketry.results.rules import Rules

Rows = Callable[[RulePlan], Generator[Chunk]]

# Keeps a bound safe from rounding.
_MARGIN = 1 - 1e-9
# The first search makes so few rules that this takes about as long as reading the baskets.
_ENTRIES_PER_FIRST_RULE = 16
_MOST_FIRST_RULES = 100_000
_BYTES_PER_FIRST_RULE = 1024
_GROWTH = 8

_AT_MOST_CONFIDENCE = "confidence confidence_lower added_value certainty all_confidence jaccard"
_AT_MOST_LIFT = "lift lift_lower"

# From a positive value of the measure and the least support.
_LEAST_CONFIDENCE: Mapping[str, Callable[[float, float], float]] = {
    **dict.fromkeys([*_AT_MOST_CONFIDENCE.split(), "improvement"], lambda value, _: value),
    **dict.fromkeys(_AT_MOST_LIFT.split(), lambda value, support: value * support),
    **dict.fromkeys(["cosine", "phi"], lambda value, _: value**2),
    "kulczynski": lambda value, _: 2 * value - 1,
    "conviction": lambda value, _: 1 - 1 / value,
    "laplace": lambda value, _: value * (value > 0.5),
}

# From a positive value of the measure and the total.
_LEAST_COUNT: Mapping[str, Callable[[float, int], float]] = {
    **dict.fromkeys(["count", "customers"], lambda value, _: value),
    **dict.fromkeys(["support", "leverage"], lambda value, total: value * total),
}


def top_rules(plan: RulePlan, rows: Rows, ranking: Ranking, empty: Rules) -> Generator[Chunk]:
    """`rows` gives the rules of a plan that are wanted."""
    min_count, needed = plan.origin.total + 1, plan.min_count
    for n_rules in _budgets(plan, ranking):
        min_count = _next_count(replace(plan, min_count=needed), min_count, n_rules)
        ranker = Ranker(ranking, empty, plan.resources.memory_limit)
        best = ranker.best_of(rows(_rising(replace(plan, min_count=min_count), ranking, ranker)))
        needed = max(needed, _least_count(ranking, ranker, empty))
        if min_count <= needed:
            yield best
            return


def _least_count(ranking: Ranking, ranker: Ranker, empty: Rules) -> int:
    least = _LEAST_COUNT.get(ranking.by)
    return 0 if least is None else math.ceil(least(max(ranker.bar, 0), empty.total) * _MARGIN)


def _budgets(plan: RulePlan, ranking: Ranking) -> Iterator[int | None]:
    """How many rules each search may make. None is for a single search, if no count is bounded."""
    tx = plan.origin
    is_bounded = ranking.by in _LEAST_COUNT and not ranking.lowest_first
    if not (is_bounded and isinstance(tx, Transactions) and plan.is_plain):
        return iter([None])
    n_entries = int(tx.counts.sum(dtype=np.float64))
    affordable = min(_MOST_FIRST_RULES, plan.resources.memory_limit // _BYTES_PER_FIRST_RULE)
    first = max(min(n_entries // _ENTRIES_PER_FIRST_RULE, affordable), 2 * ranking.top)
    return (first * _GROWTH**power for power in count())


def _next_count(plan: RulePlan, last: int, n_rules: int | None) -> int:
    """A count from the plan's up, and below the last one, that gives at most about `n_rules`."""
    tx = plan.origin
    if n_rules is None or not isinstance(tx, Transactions):
        return plan.min_count
    # Fewer items make the trial quicker, and the pairs of so many could already be enough.
    others = np.sort(tx.counts)[::-1][2 * math.isqrt(n_rules) :]
    trial = replace(plan, min_count=max(plan.min_count, int(others.max(initial=0))))
    return max(min(affordable_count(tx, trial, n_rules), last - 1), plan.min_count)


def _rising(plan: RulePlan, ranking: Ranking, ranker: Ranker) -> RulePlan:
    least = _LEAST_CONFIDENCE.get(ranking.by)
    if least is None or ranking.lowest_first:
        return plan
    support = plan.min_count / max(plan.origin.total, 1)

    def floor() -> float:
        return least(ranker.bar * _MARGIN, support) * _MARGIN if ranker.bar > 0 else 0.0

    return replace(plan, query=replace(plan.query, rising_confidence=floor))
