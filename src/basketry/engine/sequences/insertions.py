"""Tests whether one more item fits *inside* a pattern, in enough of the rows that hold it.

This is the backward check of BIDE (Wang and Han, 2004), widened to events of several items and to
a least gap. In one row, take the pattern's earliest match and its latest. An item fits between
two events of the pattern if it occurs after the earliest match of the first and before the latest
match of the second. If it fits in every row even when the latest match must end where the earliest
does, then it fits into every extension of the pattern as well, and none of them is closed.

Matches are worked out for a row only when the count gets that far: most tests end after a few rows.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.bits import bit_length, lowest_bit
from basketry.engine.compiling import inline
from basketry.engine.lanes import NARROW_LANES, load
from basketry.engine.sequences.database import Database, entries, holds
from basketry.engine.sequences.state import Workspace
from basketry.engine.spans import Ints


class Evidence(NamedTuple):
    rows: Ints
    """The rows that hold the pattern."""

    earliest: Ints
    """At a row's first event plus `j`: the event that matches the pattern's event `j`."""

    latest: Ints
    """Likewise, the first event that is too close before the latest match of event `j`."""

    seen: Ints
    """The stamp of the last row or event in which each item was met."""

    tallies: Ints

    @classmethod
    def for_database(cls, database: Database) -> "Evidence":
        per_event = (np.empty(len(database.row_of) + 1, np.int32) for _ in range(3))
        return cls(*per_event, *np.zeros((2, database.n_items), np.int64))


class Pattern(NamedTuple):
    items: Ints
    offsets: Ints
    n_events: int
    n_rows: int


@inline
def _event(pattern: Pattern, number: int) -> Ints:
    return pattern.items[pattern.offsets[number] : pattern.offsets[number + 1]]


@inline
def item_fits(
    database: Database,
    space: Workspace,
    evidence: Evidence,
    pattern: Pattern,
    needed: int,
    same_end: bool,
) -> bool:
    """Whether one item fits at one place in `needed` rows.

    Place `2j` is a new event before event `j`, and place `2j + 1` is within event `j`. With
    `same_end` the last event is left alone, because an extension may move it to a later match.
    """
    n_matched = 0
    for place in range(2 * pattern.n_events - 1 - same_end, -1, -1):
        if place & 1 and not database.has_joins:
            continue
        first_stamp = space.status[0].stamp + 1
        space.status[0].stamp += pattern.n_rows
        best = index = 0
        while best + pattern.n_rows - index >= needed:
            if best >= needed:
                return True
            row = evidence.rows[index]
            if index == n_matched:
                _match_row(database, evidence, pattern, row, same_end)
                n_matched += 1
                space.status[0].work += 4 * _row_length(database, row)
            stamps = (first_stamp, first_stamp + index)
            best = max(best, _tally_place(database, evidence, pattern, row, place, stamps))
            index += 1
    return False


@inline
def _row_length(database: Database, row: int) -> int:
    start, stop = database.first_event[row], database.first_event[row + 1]
    return database.offsets[stop] - database.offsets[start]  # type: ignore[no-any-return]


@inline
def _match_row(
    database: Database, evidence: Evidence, pattern: Pattern, row: int, same_end: bool
) -> None:
    base = event = database.first_event[row]
    following = database.first_event[row + 1]
    for number in range(pattern.n_events):
        event = _first_holder(database, event, following, _event(pattern, number))
        evidence.earliest[base + number] = event
        event = database.opens[event]
    stop = evidence.earliest[base + pattern.n_events - 1] + 1 if same_end else following
    for number in range(pattern.n_events - 1, -1, -1):
        event = _last_holder(database, stop, _event(pattern, number))
        stop = event
        while stop > base and database.opens[stop - 1] > event:
            stop -= 1
        evidence.latest[base + number] = stop


@inline
def _first_holder(database: Database, event: int, stop: int, wanted: Ints) -> int:
    """The first event from `event` on with the wanted items, or else `stop`."""
    entry, last_entry = database.offsets[event], database.offsets[stop]
    while entry < last_entry:
        hits = load(database.items, entry) == wanted[0]
        entry += lowest_bit(hits) if hits else NARROW_LANES
        if hits and entry < last_entry:
            holder: int = database.event_of[entry]
            if len(wanted) == 1 or holds(database, holder, wanted):
                return holder
            entry += 1
    return stop


@inline
def _last_holder(database: Database, stop: int, wanted: Ints) -> int:
    """The last event before `stop` with the wanted items. There must be one."""
    entry = database.offsets[stop]
    while True:
        start = max(entry - NARROW_LANES, 0)
        hits = (load(database.items, start) == wanted[0]) & ((1 << entry - start) - 1)
        entry = start + max(bit_length(hits) - 1, 0)
        event: int = database.event_of[entry]
        if hits and (len(wanted) == 1 or holds(database, event, wanted)):
            return event


@inline
def _tally_place(
    database: Database,
    evidence: Evidence,
    pattern: Pattern,
    row: int,
    place: int,
    stamps: tuple[int, int],
) -> int:
    """Count the items that fit at `place` in one more row. Returns the highest of their tallies."""
    base, number, within = database.first_event[row], place >> 1, place & 1
    own = _event(pattern, number)
    event = database.opens[evidence.earliest[base + number - 1]] if number else base
    stop = database.first_event[row + 1]
    if number + within < pattern.n_events:
        stop = evidence.latest[base + number + within]
    best = 0
    if not within:
        for item in database.items[database.offsets[min(event, stop)] : database.offsets[stop]]:
            best = max(best, _tally_item(evidence, item, stamps))
        return best
    for item in own:
        evidence.seen[item], evidence.tallies[item] = stamps[1], 0
    event = _first_holder(database, event, stop, own)
    while event < stop:
        for item in entries(database, event):
            best = max(best, _tally_item(evidence, item, stamps))
        event = _first_holder(database, event + 1, stop, own)
    return best


@inline
def _tally_item(evidence: Evidence, item: int, stamps: tuple[int, int]) -> int:
    first_stamp, stamp = stamps
    earlier: int = evidence.tallies[item] if evidence.seen[item] >= first_stamp else 0
    tally: int = earlier + (evidence.seen[item] != stamp)
    evidence.seen[item], evidence.tallies[item] = stamp, tally
    return tally


@inline
def inseparable_item(
    database: Database, space: Workspace, evidence: Evidence, pattern: Pattern
) -> int:
    """The least other item that comes with the pattern's last event everywhere in its rows.

    Such an item can join that event without changing any match, whatever the gaps. Returns
    `n_items` if there is none.
    """
    status = space.status[0]
    own = _event(pattern, pattern.n_events - 1)
    first_stamp = status.stamp + 1
    least: int = database.n_items
    for row in evidence.rows[: pattern.n_rows]:
        status.work += _row_length(database, row)
        stop = database.first_event[row + 1]
        event = _first_holder(database, database.first_event[row], stop, own)
        while event < stop:
            status.stamp += 1
            for item in own:
                evidence.seen[item], evidence.tallies[item] = status.stamp, 0
            least = database.n_items
            for item in entries(database, event):
                tally = _tally_item(evidence, item, (first_stamp, status.stamp))
                if tally > status.stamp - first_stamp:
                    least = min(least, item)
            if least == database.n_items:
                return least
            event = _first_holder(database, event + 1, stop, own)
    return least
