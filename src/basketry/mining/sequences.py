"""`sequences` and `sequence_rules`: what happens in which order."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from basketry.data.histories import Histories
from basketry.data.sequences import histories
from basketry.engine.columns import Chunk
from basketry.engine.sequences.database import Gaps, build_database
from basketry.engine.sequences.rules import RuleSearch, Timeline
from basketry.errors import BasketryError
from basketry.mining.resources import Resources
from basketry.mining.sequence_plan import KINDS, SequencePlan
from basketry.mining.streams import Stream, Verb
from basketry.query.conditions import Where
from basketry.query.gaps import DAY, Gap, gap_text, read_gaps
from basketry.query.reading import read_where
from basketry.query.sequence_limits import sequence_limits
from basketry.query.thresholds import (
    count_threshold,
    fraction,
    length_range,
    one_of,
    whole_number,
)
from basketry.results.patterns import Patterns
from basketry.results.sequences import SequencePatterns, SequenceRules

Result = TypeVar("Result", bound=Patterns)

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
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
) -> Stream[SequencePatterns]:
    """Find the series of events that many sequences hold, in that order.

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
    source = histories(data)
    gaps = read_gaps(min_gap, max_gap, max_span, source.time_unit)
    threshold = _threshold(min_support, min_count, source)

    limits = sequence_limits(None, len(source.labels))
    plan = SequencePlan(source, gaps, KINDS[kind], threshold, shortest, longest, limits, resources)
    settings = {
        "min_count": threshold,
        "kind": None if kind == "all" else kind,
        "min_length": shortest if shortest > 1 else None,
        "max_length": longest,
        **_gap_settings(min_gap, max_gap, max_span),
        "where": where,
    }
    empty, query = _model(SequencePatterns, plan.no_patterns(), source, settings)
    plan = replace(plan, limits=sequence_limits(query, len(source.labels)))

    def found() -> Generator[Chunk]:
        return _meeting(query, empty, plan.chunks())

    return Stream(empty, found, resources.memory_limit, _ways_out, partial(_why_empty, plan, empty))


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
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
) -> Stream[SequenceRules]:
    """Find the rules "the events of `lhs`, then the event `rhs`", and how soon it follows.

    The other arguments are those of `sequences`.

    Args:
        min_confidence: The least share of the sequences with `lhs` in which `rhs` follows it.
        where: A condition on the sides and measures, such as "'ink' in rhs and delay < 30".

    >>> found = sequence_rules([["pc", "tv", "ink"], ["pc", "ink"], ["pc"]], min_count=2)
    >>> found.to_polars().select("lhs", "rhs", "count", "delay").rows()
    [([['pc']], ['ink'], 2, 1.5)]
    """
    resources = Resources.of(threads, memory_limit, progress)
    shortest, longest = length_range(max(whole_number("min_length", min_length), 2), max_length)
    least = 0.0 if min_confidence is None else fraction("min_confidence", min_confidence)
    source = histories(data)
    gaps = read_gaps(min_gap, max_gap, max_span, source.time_unit)
    threshold = _threshold(min_support, min_count, source)

    limits = sequence_limits(None, len(source.labels))
    plan = SequencePlan(source, gaps, KINDS["all"], threshold, shortest, longest, limits, resources)
    settings = {
        "min_count": threshold,
        "min_confidence": least or None,
        "min_length": shortest if shortest > 2 else None,
        "max_length": longest,
        **_gap_settings(min_gap, max_gap, max_span),
        "where": where,
        "delay": _DELAY_UNITS[source.time_unit],
    }
    empty, query = _model(SequenceRules, _no_rules(plan), source, settings)
    plan = replace(plan, limits=sequence_limits(query, len(source.labels)))

    def found() -> Generator[Chunk]:
        return _meeting(query, empty, _rules(plan, empty, least))

    return Stream(empty, found, resources.memory_limit, _ways_out, partial(_why_empty, plan, empty))


def _threshold(min_support: object, min_count: object, source: Histories) -> int:
    if (threshold := count_threshold(min_support, min_count, len(source))) is None:
        raise BasketryError("Give min_support or min_count.")
    return threshold


def _gap_settings(*limits: object) -> dict[str, int | str | None]:
    return dict(zip(Gaps._fields, map(gap_text, limits), strict=True))


def _model(
    result: type[Result], chunk: Chunk, source: Histories, settings: dict[str, Any]
) -> tuple[Result, Where | None]:
    """The result without rows, and its `where`, checked against the names that it knows."""
    used = {name: value for name, value in settings.items() if value is not None}
    empty = result(chunk, source.labels, len(source), used, source.notes, None, source.attributes)
    if "where" not in used:
        return empty, None
    query = read_where(used["where"], empty.vocabulary)
    return replace(empty, notes=(*empty.notes, *query.notes)), query


def _meeting(query: Where | None, model: Patterns, chunks: Generator[Chunk]) -> Generator[Chunk]:
    with closing(chunks):
        for chunk in chunks:
            yield chunk if query is None else model.with_chunk(chunk).meeting(query.condition).chunk


def _no_rules(plan: SequencePlan) -> Chunk:
    lhs, counts = plan.no_patterns().values()
    numbers = dict.fromkeys(("count", "lhs_count", "rhs_count"), counts)
    return {"lhs": lhs, "rhs": lhs.values, **numbers, "own_lift": np.empty(0), "delay": np.empty(0)}


def _rules(plan: SequencePlan, model: SequenceRules, min_confidence: float) -> Generator[Chunk]:
    data = plan.data
    # Rules are measured in all of the data: each sequence, and each event, is part of a baseline.
    database = build_database(data.sequences, data.times, plan.gaps, np.arange(len(data.labels)))
    search = RuleSearch(plan.search(), database, Timeline.of(database, data.times, data.counts))
    ticks = DAY if data.time_unit == "us" else 1
    with closing(plan.resources.run(search, "Mining sequence rules")) as chunks:
        for chunk in chunks:
            rules = model.with_chunk({**chunk, "delay": chunk["delay"] / ticks})
            if min_confidence:
                rules = rules.take(np.flatnonzero(rules.values("confidence") >= min_confidence))
            yield rules.chunk


def _ways_out() -> str:
    return (
        "To get fewer, raise min_support or min_count, or set max_length or max_gap. To get them "
        "all, write them with sequences.stream(...).write(path), or raise memory_limit."
    )


def _why_empty(plan: SequencePlan, model: Patterns) -> str:
    most, total = int(plan.data.counts.max(initial=0)), len(plan.data)
    if not most:
        return "The sequences hold no items."
    if most < plan.min_count:
        return (
            f"No item is in {plan.min_count:,} of the {total:,} sequences. "
            f"Patterns begin at min_count={most}."
        )
    names = ("min_length", "max_length", *Gaps._fields, "min_confidence", "where", "kind")
    limits = [f"{name}={model.settings[name]!r}" for name in names if name in model.settings]
    meets = f" and meets {', '.join(limits)}" if limits else ""
    what = "rule" if isinstance(model, SequenceRules) else "pattern"
    return f"No {what} is in at least {plan.min_count:,} of the {total:,} sequences{meets}."
