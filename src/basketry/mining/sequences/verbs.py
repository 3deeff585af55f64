"""`sequences` and `sequence_rules`: what happens in which order."""

from functools import partial
from typing import Any

from basketry.arguments import fraction, length_range, one_of, whole_number
from basketry.data.distances import Gap, gap_text, read_gaps
from basketry.data.sequences import histories
from basketry.engine.sequences.database import Gaps
from basketry.errors import BasketryError
from basketry.mining.best import Best, best_of
from basketry.mining.resources import Resources
from basketry.mining.sequences.plan import KINDS, SequencePlan
from basketry.mining.sequences.request import SequenceRequest
from basketry.mining.sequences.top import (
    commonest,
    maximal_threshold,
    rule_threshold,
    with_allowance,
)
from basketry.mining.streams import Stream, Verb
from basketry.query.sequence_limits import SequenceLimits
from basketry.query.thresholds import DEFAULT_TOP, count_threshold
from basketry.results.sequences import SequencePatterns, SequenceRules

_RANKINGS = ("lift", "own_lift", "confidence", "support", "count")
_DELAY_UNITS = {"us": "days", "number": "units", None: "positions"}


@Verb
def sequences(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    min_gap: Gap | None = None,
    max_gap: Gap | None = None,
    max_span: Gap | None = None,
    where: str | None = None,
    top: int | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
) -> Stream[SequencePatterns]:
    """Find the series of events that many sequences hold, in that order.

    With a support threshold the answer is complete. With none it is the 100 commonest patterns.

    Args:
        data: Transactions with customers and times, or anything else that `histories` reads.
        min_support: The least share of the sequences that hold a pattern.
        min_count: The same threshold as a number of sequences.
        kind: "all", "closed" (no supersequence has the same count) or "maximal" (none is frequent).
        min_length: The fewest items in a pattern.
        max_length: The most items in a pattern.
        min_gap: The least distance from one event of a match to the next: a number of positions,
            or a duration such as "30d". All three limits are inclusive.
        max_gap: The greatest such distance. 1 means adjacent.
        max_span: The greatest distance from the first event of a match to the last.
        where: A condition on a pattern's items, such as "'pc' in items and sum(price) < 900".
        top: Keep only this many patterns, commonest first.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB".
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.

    >>> found = sequences(["xyz", "xyz", "xz"], min_count=2, kind="closed")
    >>> found.to_polars().select("sequence", "count").rows()
    [([['x'], ['y'], ['z']], 2), ([['x'], ['z']], 3)]
    """
    resources = Resources.of(threads, memory_limit, progress)
    one_of("kind", kind, KINDS)
    shortest, longest = length_range(min_length, max_length)
    top = None if top is None else whole_number("top", top)
    source = histories(data)
    gaps = read_gaps(min_gap, max_gap, max_span, source.time_unit)
    threshold = count_threshold(min_support, min_count, len(source))
    top = top or (DEFAULT_TOP if threshold is None else None)

    limits = SequenceLimits.none(len(source.labels))
    plan = SequencePlan(
        source, gaps, KINDS[kind], threshold or 1, shortest, longest, limits, resources
    )
    settings = {
        "kind": None if kind == "all" else kind,
        "min_length": shortest if shortest > 1 else None,
        "max_length": longest,
        **_gap_settings(min_gap, max_gap, max_span),
        "where": where,
        "top": top,
    }
    request = SequenceRequest.of(SequencePatterns, plan, settings)
    if top is None:
        return request.stream()
    if threshold is not None:
        return request.stream(partial(commonest, request, top))
    threshold = maximal_threshold(with_allowance(request, top), top) if kind == "maximal" else 1
    above = f" with a count of at least {threshold:,}" * (threshold > 1)
    request = request.at(threshold).noting(
        f"No support was given, so these are the commonest patterns{above}. "
        "For every frequent one, give min_support or min_count."
    )
    return request.stream(lambda: commonest(with_allowance(request, top), top))


@Verb
def sequence_rules(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float | None = None,
    min_length: int = 2,
    max_length: int | None = None,
    min_gap: Gap | None = None,
    max_gap: Gap | None = None,
    max_span: Gap | None = None,
    where: str | None = None,
    top: int | None = None,
    by: str | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
) -> Stream[SequenceRules]:
    """Find the rules "the events of `lhs`, then the event `rhs`", and how soon it follows.

    With no support threshold, these are the best 100 rules of one item on each side, above a
    support that suits the data. The other arguments are those of `sequences`.

    Args:
        min_confidence: The least share of the sequences with `lhs` in which `rhs` follows it.
        where: A condition on the sides and measures, such as "'ink' in rhs and delay < 30".
        top: Keep only this many rules, best first.
        by: The measure that `top` ranks by: lift (the default), own_lift, confidence or support.

    >>> found = sequence_rules([["pc", "tv", "ink"], ["pc", "ink"], ["pc"]], min_count=2)
    >>> found.to_polars().select("lhs", "rhs", "count", "delay").rows()
    [([['pc']], ['ink'], 2, 1.5)]
    """
    resources = Resources.of(threads, memory_limit, progress)
    shortest, longest = length_range(max(whole_number("min_length", min_length), 2), max_length)
    least = 0.0 if min_confidence is None else fraction("min_confidence", min_confidence)
    top = None if top is None else whole_number("top", top)
    ranking = one_of("by", "lift" if by is None else by, _RANKINGS)
    source = histories(data)
    gaps = read_gaps(min_gap, max_gap, max_span, source.time_unit)
    threshold = count_threshold(min_support, min_count, len(source))
    if threshold is None:
        top, longest = top or DEFAULT_TOP, longest or shortest
    if by is not None and top is None:
        raise BasketryError(
            f"by={by!r} ranks the rules for `top`. Add top=100, or use .sort({by!r}) on them all."
        )

    limits = SequenceLimits.none(len(source.labels))
    plan = SequencePlan(
        source, gaps, KINDS["all"], threshold or 1, shortest, longest, limits, resources
    )
    settings = {
        "min_confidence": least or None,
        "min_length": shortest if shortest > 2 else None,
        "max_length": longest,
        **_gap_settings(min_gap, max_gap, max_span),
        "where": where,
        "top": top,
        "by": top and ranking,
        "delay": _DELAY_UNITS[source.time_unit],
    }
    request = SequenceRequest.of(SequenceRules, plan, settings)
    if top is None:
        return request.stream()
    if threshold is None:
        threshold = rule_threshold(with_allowance(request, top), top)
        request = request.at(threshold).noting(
            f"No support was given, so these are the best by {ranking} among rules of up to "
            f"{longest} items that {threshold:,} or more sequences hold. "
            "For every rule, give min_support or min_count."
        )
    best = partial(Best, request.empty, top, ranking, resources.memory_limit, in_order=True)
    return request.stream(partial(best_of, request.chunks, best))


def _gap_settings(*limits: object) -> dict[str, int | str | None]:
    return dict(zip(Gaps._fields, map(gap_text, limits), strict=True))
