"""The commonest sequence patterns, and the thresholds to use when none is given.

A depth-first search from a low threshold can lose itself among rare patterns before it meets a
wanted one. So searches start high, and go down a ladder until one finds enough. Within each, the
floor rises above the last of the best: patterns come in dictionary order, so a later tie loses.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from basketry.engine.columns import Chunk, count_rows
from basketry.engine.sequences.state import ALL, CLOSED, MAXIMAL
from basketry.mining.best import Best
from basketry.mining.rules.default_support import trusted_count
from basketry.mining.sequences.plan import SequencePlan
from basketry.mining.sequences.request import SequenceRequest
from basketry.results.sequences import SequencePatterns, SequenceRules

# The first rungs are close, since dense data has a great many patterns just below the top.
_FIRST_DROP = 1 / 64
_LONGEST_DROP = 1 / 4
# Measuring a rule reads some share of the events. This many rules times events take about a second.
_RULE_WORK = 10**9
_MOST_RULES = 50_000


def commonest(request: SequenceRequest[SequencePatterns], top: int) -> Generator[Chunk]:
    """One chunk with the `top` patterns of the highest counts."""
    for rung in _ladder(request.plan, top):
        rows = _commonest_from(request, top, rung)
        if count_rows(rows) == top:
            break
    yield rows


def maximal_threshold(request: SequenceRequest[SequencePatterns], top: int) -> int:
    """A high count at which there are `top` maximal patterns, or else 1."""
    # Maximal patterns are closed, so each threshold that is tried has few enough of them.
    closed, n_closed = replace(request, plan=replace(request.plan, kind=CLOSED)), top
    while (threshold := _commonest_down_to(closed, n_closed)[0]) > 1:
        if request.at(threshold).has_rows(top):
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

    with closing(request.chunks(floor)) as chunks:
        for chunk in chunks:
            best.add(chunk)
    return best.rows()
