"""Measures how often and how soon the right side of a rule follows its left side.

Rows with many events hold both sides of almost any rule, which raises its lift. So for `own_lift`
we take, in each row with the left side, the share of *all* its events that the right side follows
in time, and expect that share of the left side's ends to be followed as well.

The ends of a left side are entered in a table by row, once for all its rules. In a row of up to 64
events each side is then one word, and a rule takes a few operations on bits. Longer rows, and all
rows under a span, are read event by event.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.bits import WORD, bit_length, lowest_bit, popcount
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import PADDING
from basketry.engine.sequences.database import HALF, LOW_HALF, Database
from basketry.engine.sequences.matching import (
    Prefixes,
    candidates,
    match_ends,
    shared_events,
    skip_to,
)
from basketry.engine.sequences.runs import Runs, Timeline, bit, runs_of
from basketry.engine.spans import Ints, Records

FINDINGS = np.dtype([("lhs_count", "i8"), ("rhs_count", "i8"), ("own_lift", "f8"), ("delay", "f8")])
"""A rule below the least confidence gets only its `lhs_count`."""

_LHS_ROW = np.dtype(
    [
        ("bits", "i8"),  # One for each end, or 0 if the row is to be read event by event.
        ("share", "f8"),  # That of its events which are ends. Zero between two left sides.
        ("start", "i4"),  # Where its ends lie in the list.
        ("stop", "i4"),
    ]
)

_STEP_WORK = 1_000_000
# Skipping to a row in a list takes about as long as testing this many of its rows.
_ROWS_PER_SKIP = 12


class Rules(NamedTuple):
    lhs: Prefixes
    rhs_offsets: Ints
    rhs_items: Ints
    counts: Ints
    min_confidence: float


class Scratch(NamedTuple):
    lhs: Records
    """One for each row."""

    lhs_rows: Ints
    rhs: Runs
    """For a right side of several items."""

    shared: Ints
    """The runs of the right side whose rows hold the left side too."""

    delays: Ints
    spare: Ints

    @classmethod
    def of(cls, database: Database) -> "Scratch":
        n_rows = len(database.first_event)
        return cls(
            lhs=np.zeros(n_rows, _LHS_ROW),
            lhs_rows=np.empty(n_rows, np.int32),
            rhs=Runs.with_room(np.empty(len(database.row_of) + PADDING, np.int32), n_rows),
            shared=np.empty(n_rows, np.int32),
            delays=np.empty(n_rows, np.int64),
            spare=np.empty(n_rows, np.int64),
        )


@kernel
def measure(
    database: Database,
    timeline: Timeline,
    rules: Rules,
    findings: Records,
    scratch: Scratch,
    rule: int,
) -> int:
    """Fill the findings from `rule` on for one step, and return the first rule that is left."""
    work = 0
    while rule < len(findings) and work < _STEP_WORK:
        ends, first_rule = match_ends(database, timeline.postings, rules.lhs, rule), rule
        rows = _enter_lhs(database, ends, scratch)
        while rule == first_rule or (work < _STEP_WORK and _repeats_lhs(rules.lhs, rule)):
            found = findings[rule]
            found.lhs_count = len(rows)
            if rules.counts[rule] / len(rows) >= rules.min_confidence:
                wanted = rules.rhs_items[rules.rhs_offsets[rule] : rules.rhs_offsets[rule + 1]]
                rhs = runs_of(database, timeline, wanted, scratch.rhs)
                found.rhs_count = len(rhs.rows)
                shared = _shared_runs(rows, rhs, scratch)
                _follow(database, timeline, ends, rhs, shared, scratch, found)
                work += len(candidates(timeline.postings, wanted))
            rule += 1
        for row in rows:
            scratch.lhs[row].share = 0
        work += 2 * len(ends)
    return rule


@inline
def _repeats_lhs(lhs: Prefixes, rule: int) -> bool:
    """Whether there is such a rule, and it has the left side of the one before."""
    if rule + 1 == len(lhs.offsets):
        return False
    n_events: int = lhs.offsets[rule + 1] - lhs.offsets[rule - 1]
    return 2 * shared_events(lhs, rule) == n_events


@inline
def _enter_lhs(database: Database, ends: Ints, scratch: Scratch) -> Ints:
    """Fill the table for the rows of these ends, and return those rows."""
    n_rows = bits = start = 0
    last_row = -1
    for number, end in enumerate(ends):
        row = database.row_of[end & LOW_HALF]
        bits = bits * (row == last_row) | bit(end - database.first_event[row])
        scratch.lhs[row].bits, scratch.lhs[row].stop = bits, number + 1
        scratch.lhs_rows[n_rows] = row
        n_rows, last_row = n_rows + (row != last_row), row
    for row in scratch.lhs_rows[:n_rows]:
        lhs, n_events = scratch.lhs[row], database.first_event[row + 1] - database.first_event[row]
        lhs.bits *= n_events <= WORD and not database.has_span
        lhs.share, lhs.start = (lhs.stop - start) / n_events, start
        start = lhs.stop
    return scratch.lhs_rows[:n_rows]


@inline
def _shared_runs(lhs_rows: Ints, rhs: Runs, scratch: Scratch) -> Ints:
    n = run = 0
    if len(rhs.rows) < _ROWS_PER_SKIP * len(lhs_rows):
        for run, row in enumerate(rhs.rows):
            scratch.shared[n] = run
            n += scratch.lhs[row].share > 0
    else:
        for row in lhs_rows:
            scratch.shared[n] = run = skip_to(rhs.rows, run, row)
            n += run < len(rhs.rows) and rhs.rows[run] == row
    return scratch.shared[:n]


@inline
def _follow(
    database: Database,
    timeline: Timeline,
    ends: Ints,
    rhs: Runs,
    shared: Ints,
    scratch: Scratch,
    found: Any,
) -> None:
    """Find `own_lift` and `delay`."""
    followed = n_delays = 0
    expected = 0.0
    for run in shared:
        lhs, base = scratch.lhs[rhs.rows[run]], database.first_event[rhs.rows[run]]
        if lhs.bits:
            leading = rhs.leading[run]
            n_leading, n_followed = popcount(leading), popcount(leading & lhs.bits)
            delay = _delay(database, timeline, base, lhs.bits, rhs.bits[run], leading)
        else:
            events = rhs.events[rhs.starts[run] : rhs.starts[run + 1]]
            n_leading, n_followed, delay = _read_row(timeline, ends[lhs.start : lhs.stop], events)
        followed += n_followed
        expected += lhs.share * n_leading
        scratch.delays[n_delays] = delay
        n_delays += delay >= 0
    found.own_lift = followed / expected
    found.delay = _median(scratch.delays[:n_delays], scratch.spare)


@inline
def _delay(
    database: Database, timeline: Timeline, base: int, ends: int, rhs: int, leading: int
) -> int:
    """From the words of a row that begins at event `base`. Negative if the rule is not true."""
    # All bits are set if no end is followed. That makes every place 0, and spares a branch.
    never = -((ends & leading) == 0)
    first_end = lowest_bit(ends & leading | never)
    opens = database.opens[base + first_end] - base if database.has_gaps else first_end + 1
    outcome = lowest_bit(rhs & -bit(opens) | never)
    stop = timeline.led_to[base + outcome] - base if database.has_gaps else outcome
    nearest = bit_length(ends & (bit(stop) - 1) | 1) - 1
    return timeline.clock[base + outcome] - timeline.clock[base + nearest] | never  # type: ignore[no-any-return]


@inline
def _read_row(timeline: Timeline, ends: Ints, rhs: Ints) -> tuple[int, int, int]:
    """How many events lead to the right side, how many of them are ends, and the delay or -1."""
    n_leading = n_followed = counted_to = cursor = 0
    delay = -1
    for event in rhs:
        earliest, stop = timeline.led_from[event], timeline.led_to[event]
        n_leading += max(stop - max(earliest, counted_to), 0)
        counted_to = stop
        while cursor < len(ends) and ends[cursor] & LOW_HALF < stop:
            n_followed += ends[cursor] & LOW_HALF >= earliest
            cursor += 1
        if delay < 0 and cursor:
            # Of the ends that lead to an event, the nearest has the furthest limit.
            nearest, limit = ends[cursor - 1] & LOW_HALF, ends[cursor - 1] >> HALF
            if nearest >= earliest and event < limit:
                delay = timeline.clock[event] - timeline.clock[nearest]
    return n_leading, n_followed, delay


@inline
def _median(values: Ints, spare: Ints) -> float:
    """By selection around a pivot, which overwrites both arrays."""
    middle, is_even, before = len(values) // 2, len(values) % 2 == 0, 0
    while True:
        pivot, n_lower, n_higher = values[len(values) // 2], 0, 0
        for value in values:
            values[n_lower] = spare[n_higher] = value
            n_lower += value < pivot
            n_higher += value > pivot
        n_others = len(values) - n_higher
        if middle < n_lower:
            values = values[:n_lower]
        elif middle >= n_others:
            values, spare = spare[:n_higher], values
            middle, before = middle - n_others, pivot
        elif middle > n_lower or not is_even:
            return pivot  # type: ignore[no-any-return]
        else:
            for value in values[:n_lower]:
                before = max(before, value)
            return (before + pivot) / 2  # type: ignore[no-any-return]
