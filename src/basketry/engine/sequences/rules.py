"""Turns each frequent sequence into the rule "all but its last event, then its last event".

Beside the counts of both sides, a rule gets its median delay and a baseline from the same rows.
Rows with many events hold both sides of almost any rule, which raises its lift. So for each row
with the left side, we take the share of *all* its events that the right side follows in time, and
expect that share of the left side's ends to be followed as well.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from basketry.engine.columns import Chunk, Ragged, take_rows
from basketry.engine.compiling import inline, kernel
from basketry.engine.sequences.database import Database, holds
from basketry.engine.sequences.following import Index, Prefixes, candidates, match_ends, skip_to
from basketry.engine.sequences.scanning import HALF, LOW_HALF
from basketry.engine.sequences.search import SequenceSearch
from basketry.engine.spans import Ints, Records

_STEP_WORK = 2_000_000
_FINDINGS = np.dtype(
    [
        ("lhs_count", "i8"),
        ("rhs_count", "i8"),
        ("followed", "i8"),
        ("expected", "f8"),
        ("delay", "f8"),
    ]
)


class Timeline(NamedTuple):
    """What is needed to measure rules, besides the database."""

    postings: Index
    clock: Ints
    item_counts: Ints
    led_from: Ints
    """Each event may come next after the events from `led_from` up to `led_to`."""

    led_to: Ints

    @classmethod
    def of(cls, database: Database, clock: Ints | None, item_counts: Ints) -> "Timeline":
        events = np.arange(len(database.row_of), dtype=np.int32)
        return cls(
            Index.of(database),
            database.positions if clock is None else clock[database.positions],
            item_counts,
            np.searchsorted(np.minimum(database.closes, database.reach), events, "right"),
            np.searchsorted(database.opens, events, "right"),
        )


@dataclass(eq=False)
class RuleSearch:
    """Yields `lhs`, `rhs`, `count`, `lhs_count`, `rhs_count`, `own_lift` and `delay`, in ticks."""

    patterns: SequenceSearch
    database: Database
    timeline: Timeline
    _batches: Generator[Chunk | None] | None = None

    @property
    def remaining(self) -> float:
        return self.patterns.remaining + (0 if self._batches is None else 1e-9)

    def advance(self) -> Chunk | None:
        if self._batches is None:
            if (found := self.patterns.advance()) is None:
                return None
            self._batches = self._measured(found)
        if (rules := next(self._batches)) is not None:
            self._batches = None
        return rules

    def split(self) -> Self | None:
        later = self.patterns.split()
        return None if later is None else replace(self, patterns=later, _batches=None)

    def _measured(self, found: Chunk) -> Generator[Chunk | None]:
        """Yields None after each step but the last."""
        found = take_rows(found, np.flatnonzero(found["sequence"].lengths > 1))
        sequences: Ragged = found["sequence"]
        last_events = sequences.offsets[1:] - 1
        earlier_events = np.delete(np.arange(len(sequences.values)), last_events)
        lhs = Ragged.from_lengths(sequences.lengths - 1, sequences.values[earlier_events])
        rhs = sequences.values[last_events]
        sides = (Prefixes.of(lhs, self.timeline.postings), rhs.offsets, rhs.values.astype(np.int32))
        findings = np.zeros(len(lhs), _FINDINGS)
        in_row, delays = np.empty((2, len(self.database.row_of)), np.int64)
        done = 0
        while (
            done := _measure(self.database, self.timeline, sides, findings, in_row, delays, done)
        ) < len(lhs):
            yield None
        yield {
            "lhs": lhs,
            "rhs": rhs,
            "count": found["count"],
            "lhs_count": findings["lhs_count"].copy(),
            "rhs_count": findings["rhs_count"].copy(),
            "own_lift": findings["followed"] / findings["expected"],
            "delay": findings["delay"].copy(),
        }


@kernel
def _measure(
    database: Database,
    timeline: Timeline,
    sides: tuple[Prefixes, Ints, Ints],
    findings: Records,
    in_row: Ints,
    delays: Ints,
    rule: int,
) -> int:
    prefixes, rhs_offsets, rhs_items = sides
    work = 0
    while rule < len(findings) and work < _STEP_WORK:
        ends = match_ends(database, timeline.postings, prefixes, rule)
        wanted = rhs_items[rhs_offsets[rule] : rhs_offsets[rule + 1]]
        events, found = candidates(timeline.postings, wanted), findings[rule]
        start = cursor = n_delays = 0
        found.lhs_count = prefixes.counts[prefixes.offsets[rule + 1] - prefixes.offsets[rule] - 1]
        # Only rows with both sides add anything more, so the two lists leapfrog.
        while start < len(ends) and cursor < len(events):
            row = database.row_of[max(ends[start] & LOW_HALF, events[cursor])]
            row_start, row_stop = database.first_event[row], database.first_event[row + 1]
            start = skip_to(ends, start, row_start)
            stop = skip_to(ends, start, row_stop)
            cursor, n = skip_to(events, cursor, row_start), 0
            while cursor < len(events) and events[cursor] < row_stop:
                in_row[n] = events[cursor]
                n += len(wanted) == 1 or holds(database, events[cursor], wanted)
                cursor += 1
            delay = _measure_row(database, timeline, ends[start:stop], in_row[:n], found)
            delays[n_delays] = delay
            n_delays += delay >= 0
            start = stop
        found.delay = _median(delays[:n_delays])
        if len(wanted) == 1:
            found.rhs_count = timeline.item_counts[wanted[0]]
        else:
            found.rhs_count = _count_rows(database, events, wanted)
        work += len(ends) + len(events)
        rule += 1
    return rule


@inline
def _measure_row(database: Database, timeline: Timeline, ends: Ints, rhs: Ints, found: Any) -> int:
    """Add one row to the findings. Returns its delay, or -1 if the rule does not come true."""
    if not (len(ends) and len(rhs)):
        return -1
    n_leading = counted_to = 0
    for event in rhs:
        n_leading += max(0, timeline.led_to[event] - max(counted_to, timeline.led_from[event]))
        counted_to = timeline.led_to[event]
    row = database.row_of[rhs[0]]
    n_events = database.first_event[row + 1] - database.first_event[row]
    found.expected += len(ends) * n_leading / n_events

    delay = first_outcome = -1
    cursor = 0
    for end in ends:
        event = end & LOW_HALF
        while cursor < len(rhs) and rhs[cursor] < database.opens[event]:
            cursor += 1
        if cursor < len(rhs) and event >= timeline.led_from[rhs[cursor]]:
            found.followed += 1
            if rhs[cursor] < end >> HALF and (first_outcome < 0 or first_outcome == cursor):
                first_outcome = cursor
                delay = timeline.clock[rhs[cursor]] - timeline.clock[event]
    return delay


@inline
def _count_rows(database: Database, events: Ints, wanted: Ints) -> int:
    count, last = 0, -1
    for event in events:
        if database.row_of[event] != last and holds(database, event, wanted):
            count, last = count + 1, database.row_of[event]
    return count


@inline
def _median(values: Ints) -> float:
    """By Hoare's selection, which reorders the values."""
    middle = len(values) // 2
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[middle], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = left if right < middle else low, right if left > middle else high
    below = values[middle] if len(values) % 2 else 0
    for value in values[:middle]:
        below = max(below, value)
    return (below + values[middle]) / 2  # type: ignore[no-any-return]
