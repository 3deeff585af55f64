"""The best rules by a measure, with thresholds that rise as good rules turn up.

A rule that reaches the last of the best has some least confidence or count. The first goes into
the running search. The second cannot, as itemsets are split only when all are known. So the search
starts at a high count, and goes down only as far as a better rule could lie.
"""

import math
from collections.abc import Callable, Generator, Mapping
from dataclasses import replace

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.mining.ranking import Ranker, Ranking
from basketry.mining.rules.default_support import affordable_count
from basketry.mining.rules.plan import RulePlan
from basketry.results.rules import Rules

Rows = Callable[[RulePlan], Generator[Chunk]]

# Keeps a bound safe from rounding.
_MARGIN = 1 - 1e-9
# Making so many rules takes about as long as starting a search.
_FIRST_RULES = 50_000
_BYTES_PER_FIRST_RULE = 1024
_GROWTH = 4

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
    needed = 0
    for step in _falling_counts(plan, ranking):
        min_count = max(step, needed)
        ranker = Ranker(ranking, empty, plan.resources.memory_limit)
        best = ranker.best_of(rows(_rising(replace(plan, min_count=min_count), ranking, ranker)))
        needed = _least_count(ranking, ranker, empty)
        if min_count <= max(needed, plan.min_count):
            yield best
            return


def _least_count(ranking: Ranking, ranker: Ranker, empty: Rules) -> int:
    least = _LEAST_COUNT.get(ranking.by)
    return 0 if least is None else math.ceil(least(max(ranker.bar, 0), empty.total) * _MARGIN)


def _falling_counts(plan: RulePlan, ranking: Ranking) -> Generator[int]:
    """Each count has several times as many rules, so the last search is most of the work."""
    tx = plan.origin
    is_bounded = ranking.by in _LEAST_COUNT and not ranking.lowest_first
    if is_bounded and isinstance(tx, Transactions) and plan.is_plain:
        n_rules = min(_FIRST_RULES, plan.resources.memory_limit // _BYTES_PER_FIRST_RULE)
        count, n_rules = tx.total + 1, max(n_rules, _GROWTH * ranking.top)
        while (count := min(affordable_count(tx, plan, n_rules), count - 1)) > plan.min_count:
            yield count
            n_rules *= _GROWTH
    yield plan.min_count


def _rising(plan: RulePlan, ranking: Ranking, ranker: Ranker) -> RulePlan:
    least = _LEAST_CONFIDENCE.get(ranking.by)
    if least is None or ranking.lowest_first:
        return plan
    support = plan.min_count / max(plan.origin.total, 1)

    def floor() -> float:
        return least(ranker.bar * _MARGIN, support) * _MARGIN if ranker.bar > 0 else 0.0

    return replace(plan, query=replace(plan.query, rising_confidence=floor))
