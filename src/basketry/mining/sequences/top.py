"""The commonest sequence patterns, and the thresholds to use when none is given.

A depth-first search from a low threshold can lose itself among rare patterns before it meets a
wanted one. So searches start high, and go down a ladder until one finds enough. Within each, the
floor rises above the last of the best: patterns come in dictionary order, so a later tie loses.
"""

from collections.abc import Generator, Iterator
from functools import partial

import numpy as np

from basketry.engine.columns import Chunk, count_rows
from basketry.engine.sequences.state import ALL, CLOSED, MAXIMAL
from basketry.mining.best import Best, best_of
from basketry.mining.sequences.allowance import Allowance
from basketry.mining.sequences.plan import SequencePlan
from basketry.mining.sequences.request import Result, SequenceRequest
from basketry.query.thresholds import trusted_count
from basketry.results.sequences import SequencePatterns, SequenceRules

# The first rungs are close, since dense data has a great many patterns just below the top.
_FIRST_DROP = 1 / 64
_LONGEST_DROP = 1 / 4
# Measuring a rule reads some share of the events. This many rules times events take about a second.
_RULE_WORK = 10**9
_MOST_RULES = 50_000


def with_allowance(request: SequenceRequest[Result], top: int) -> SequenceRequest[Result]:
    """The same request, which is refused once its searches have taken too much work in all."""
    data, threads = request.plan.data, request.plan.resources.threads
    n_entries = len(data.sequences.values.values)
    return request.with_plan(allowance=Allowance.for_top(top, n_entries, threads))


def commonest(request: SequenceRequest[SequencePatterns], top: int) -> Generator[Chunk]:
    """One chunk with the `top` patterns of the highest counts."""
    if request.plan.kind == MAXIMAL and _all_counts_tie(request.plan):
        request = request.with_plan(kind=CLOSED)
    for rung in _ladder(request.plan, top):
        rows = _commonest_from(request, top, rung)
        if count_rows(rows) == top:
            break
    yield rows


def maximal_threshold(request: SequenceRequest[SequencePatterns], top: int) -> int:
    """A high count at which there are `top` maximal patterns, or else 1."""
    # Maximal patterns are closed, so each threshold that is tried has few enough of them.
    closed, n_closed = request.with_plan(kind=CLOSED), top
    while (threshold := _commonest_down_to(closed, n_closed)[0]) > 1:
        trial = request.at(threshold)
        if _all_counts_tie(trial.plan) or trial.has_rows(top):
            break
        n_closed *= 3
    return threshold


def rule_threshold(request: SequenceRequest[SequenceRules], top: int) -> int:
    """A low count that leaves few rules to measure, and if possible `top` that are wanted."""
    n_events = max(len(request.plan.data.sequences.values), 1)
    n_patterns = max(min(_RULE_WORK // n_events, _MOST_RULES), 4 * top)
    lowest, retries = trusted_count(request.empty.total), 1
    while True:
        patterns = SequenceRequest.of(SequencePatterns, request.at(lowest).plan, {})
        threshold, rows = _commonest_down_to(patterns, n_patterns)
        n_rules = np.count_nonzero(rows["sequence"].lengths > 1)
        if threshold == lowest and not n_rules and lowest > 1:
            lowest //= 2
        elif threshold == lowest or not retries:
            return threshold
        elif n_rules < top or (request.selects and not request.at(threshold).has_rows(top)):
            n_patterns, retries = 8 * n_patterns, retries - 1
        else:
            return threshold


def _all_counts_tie(plan: SequencePlan) -> bool:
    """Then the maximal patterns are the closed ones, whose search can stop after the first few."""
    return plan.min_count >= int(plan.data.counts.max(initial=0))


def _commonest_down_to(request: SequenceRequest[SequencePatterns], top: int) -> tuple[int, Chunk]:
    """The commonest, after the count of the last; or after the threshold, if there are fewer."""
    rows = next(commonest(request, top))
    return int(rows["count"][-1]) if count_rows(rows) == top else request.plan.min_count, rows


def _ladder(plan: SequencePlan, top: int) -> Iterator[int]:
    """Falling floors, down to the threshold."""
    counts = np.sort(plan.data.counts[plan.limits.allowed])
    # A floor saves the search for maximal patterns little: rarer ones are its evidence.
    rung = 0 if plan.kind == MAXIMAL else int(counts.max(initial=0))
    if plan.kind == ALL and len(counts) >= top:
        rung = int(counts[-top])
    drop = _FIRST_DROP
    while rung > plan.min_count:
        yield rung
        rung, drop = int(rung * (1 - drop)), min(2 * drop, _LONGEST_DROP)
    yield plan.min_count


def _commonest_from(request: SequenceRequest[SequencePatterns], top: int, rung: int) -> Chunk:
    best = Best(request.empty, top, "count", request.plan.resources.memory_limit, in_order=True)

    def floor() -> int:
        return rung if best.bar is None else int(best.bar) + 1

    return next(best_of(partial(request.chunks, floor), lambda: best))
