"""Sequences as the kernels see them: one run of events, with every time limit as an event number.

Events are numbered through all sequences (rows). Gaps and spans become three ascending tables of
event numbers, so that no search looks at a clock or knows whether it counts days or positions.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import NARROW_LANES, PADDING, load
from basketry.engine.spans import Ints

MOST_ENTRIES = 2**31 - 2
"""Entries and events are numbered in 32 bits."""

HALF = 32
LOW_HALF = (1 << HALF) - 1
"""So one word holds both the end of a match and the limit of its span."""


class Distance(NamedTuple):
    ticks: int
    timed: bool
    """Whether the ticks are those of the clock. If not, they are positions."""


class Gaps(NamedTuple):
    """Inclusive limits between consecutive events of a match, and from its first to its last."""

    min_gap: Distance | None = None
    max_gap: Distance | None = None
    max_span: Distance | None = None

    @property
    def expire(self) -> bool:
        """Whether a match can be too old to extend, so that a row's first match is not enough."""
        return self.max_gap is not None or self.max_span is not None


class Database(NamedTuple):
    items: Ints
    """The entries of all events, ascending within each, and some padding."""

    offsets: Ints
    """Each event's first entry."""

    event_of: Ints
    """Each entry's event."""

    first_event: Ints
    """Of each row."""

    row_of: Ints
    """Of each event."""

    opens: Ints
    """For each event, the first that may come next in a match."""

    closes: Ints
    """For each event, the first that is too late to come next."""

    reach: Ints
    """For each event, the first that is too late for a match that begins here."""

    positions: Ints
    """Each event's number in the source, before any was left out."""

    n_items: int

    has_joins: bool
    """Whether any event holds several items."""

    expires: bool

    has_gaps: bool

    has_span: bool


def build_database(
    sequences: Ragged, clock: Ints | None, gaps: Gaps, renumbering: Ints, rows: Ints | None = None
) -> Database:
    """Lay out sequences of events of ascending codes. `clock` has each event's time.

    `renumbering` gives each code its item number, in the same order, or -1 to leave it out.
    Events that become empty go too, but the others keep their times. `rows` are the sequences
    to take, if not all.
    """
    events = sequences.values
    rows = np.arange(len(sequences)) if rows is None else rows
    n_events, n_entries = len(events), len(events.values)
    database = Database(
        items=np.zeros(n_entries + PADDING, np.int32),
        offsets=np.zeros(n_events + 1, np.int32),
        event_of=np.empty(n_entries + 1, np.int32),
        first_event=np.zeros(len(rows) + 1, np.int32),
        row_of=np.empty(n_events, np.int32),
        opens=np.empty(n_events, np.int32),
        closes=np.empty(n_events, np.int32),
        reach=np.empty(n_events, np.int32),
        positions=np.empty(n_events, np.int64),
        n_items=int(renumbering.max(initial=-1)) + 1,
        has_joins=False,
        expires=gaps.expire,
        has_gaps=gaps != Gaps(),
        has_span=gaps.max_span is not None,
    )
    codes = events.values.astype(np.int32, copy=False)
    n_events = _keep_items(rows, sequences.offsets, events.offsets, codes, renumbering, database)
    n_entries = int(database.offsets[n_events])
    positions = database.positions[:n_events]
    times = positions if clock is None else clock[positions]
    never = Distance(2**63 - 1, timed=False)
    too_soon = gaps.min_gap or Distance(1, timed=False)
    for table, (ticks, timed) in (
        (database.opens, too_soon._replace(ticks=too_soon.ticks - 1)),
        (database.closes, gaps.max_gap or never),
        (database.reach, gaps.max_span or never),
    ):
        _first_beyond(database, times if timed else positions, min(ticks, never.ticks), table)
    per_event = ("row_of", "opens", "closes", "reach", "positions")
    return database._replace(
        offsets=database.offsets[: n_events + 1],
        has_joins=n_entries > n_events,
        **{name: getattr(database, name)[:n_events] for name in per_event},
    )


@kernel
def _keep_items(
    rows: Ints, first_event: Ints, events: Ints, codes: Ints, renumbering: Ints, out: Database
) -> int:
    n_events = n_entries = 0
    for row, source in enumerate(rows):
        for event in range(first_event[source], first_event[source + 1]):
            for code in codes[events[event] : events[event + 1]]:
                out.items[n_entries] = renumbering[code]
                out.event_of[n_entries] = n_events
                n_entries += renumbering[code] >= 0
            out.row_of[n_events] = row
            out.positions[n_events] = event
            out.offsets[n_events + 1] = n_entries
            n_events += n_entries > out.offsets[n_events]
        out.first_event[row + 1] = n_events
    return n_events


@kernel
def _first_beyond(database: Database, clock: Ints, ticks: int, table: Ints) -> None:
    """For each event, the first of its row that is more than `ticks` later, else the row's end."""
    beyond = 0
    for event in range(len(clock)):
        stop = database.first_event[database.row_of[event] + 1]
        if clock[stop - 1] - clock[event] <= ticks:
            beyond = stop
        while beyond < stop and clock[beyond] - clock[event] <= ticks:
            beyond += 1
        table[event] = beyond


def count_items(sequences: Ragged, n_items: int) -> Ints:
    """The number of sequences that hold each code."""
    counts = np.zeros(n_items, np.int64)
    rows = sequences.flattened()
    _count_items(rows.offsets, rows.values, np.full(n_items, -1), counts)
    return counts


@kernel
def _count_items(offsets: Ints, codes: Ints, last_row: Ints, counts: Ints) -> None:
    for row in range(len(offsets) - 1):
        for code in codes[offsets[row] : offsets[row + 1]]:
            counts[code] += last_row[code] != row
            last_row[code] = row


def renumber(kept: Ints) -> Ints:
    """Consecutive numbers for the codes whose flag is set, and -1 for the others."""
    return np.where(kept, offsets_of(kept)[:-1], -1)


@inline
def event_at(database: Database, entry: int) -> int:
    """Without joins the two numbers are equal, which spares a cache miss."""
    return database.event_of[entry] if database.has_joins else entry


@inline
def first_entry(database: Database, event: int) -> int:
    return database.offsets[event] if database.has_joins else event


@inline
def entries(database: Database, event: int) -> Ints:
    return database.items[database.offsets[event] : database.offsets[event + 1]]


@inline
def holds(database: Database, event: int, wanted: Ints) -> bool:
    """Whether an event has all of some ascending items."""
    items, found = entries(database, event), 0
    if len(items) <= NARROW_LANES:
        for item in wanted:
            found += (load(items, 0) == item) & ((1 << len(items)) - 1) != 0
        return found == len(wanted)
    for item in items:
        if item >= wanted[found]:
            if item > wanted[found]:
                return False
            found += 1
            if found == len(wanted):
                return True
    return False
