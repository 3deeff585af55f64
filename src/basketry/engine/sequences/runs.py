"""Cuts the events that hold a rule's right side into *runs*, one for each row."""

from typing import NamedTuple

import numpy as np

from basketry.engine.bits import WORD
from basketry.engine.columns import offsets_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import PADDING
from basketry.engine.sequences.database import Database, holds
from basketry.engine.sequences.matching import Index, candidates
from basketry.engine.spans import Ints


class Runs(NamedTuple):
    """Ascending events. Those of `rows[i]` lie from `starts[i]` to `starts[i + 1]`."""

    events: Ints
    rows: Ints
    starts: Ints
    bits: Ints
    """In a row of up to 64 events, a bit for each event of the run."""

    leading: Ints
    """Likewise for the events after which one of the run may come next."""

    @classmethod
    def with_room(cls, events: Ints, n_runs: int) -> "Runs":
        rows, starts = np.empty((2, n_runs + PADDING), np.int32)
        return cls(events, rows, starts, *np.empty((2, n_runs), np.int64))


class Timeline(NamedTuple):
    """What is needed to measure rules, besides the database."""

    postings: Index
    item_runs: Runs
    first_runs: Ints
    """Of each item. A spare run follows its last."""

    clock: Ints
    led_from: Ints
    """Each event may come next after the events from `led_from` up to `led_to`."""

    led_to: Ints

    @classmethod
    def of(cls, database: Database, clock: Ints | None, item_counts: Ints) -> "Timeline":
        """`item_counts` has each item's number of rows, or 0 if it is no rule's right side."""
        postings, first_runs = Index.of(database), offsets_of(item_counts + 1)
        events = np.arange(len(database.row_of), dtype=np.int32)
        too_late = np.minimum(database.closes, database.reach)
        timeline = cls(
            postings,
            Runs.with_room(postings.events, first_runs[-1]),
            first_runs,
            database.positions if clock is None else clock[database.positions],
            np.searchsorted(too_late, events, "right").astype(np.int32),
            np.searchsorted(database.opens, events, "right").astype(np.int32),
        )
        _cut_items(database, timeline, np.flatnonzero(item_counts))
        return timeline


@kernel
def _cut_items(database: Database, timeline: Timeline, items: Ints) -> None:
    offsets = timeline.postings.offsets
    for item in items:
        _cut(database, timeline, _item_runs(timeline, item), offsets[item + 1] - offsets[item])


@inline
def runs_of(database: Database, timeline: Timeline, wanted: Ints, room: Runs) -> Runs:
    """The runs of the events that hold the wanted items."""
    if len(wanted) == 1:
        return _item_runs(timeline, wanted[0])
    n = 0
    for event in candidates(timeline.postings, wanted):
        room.events[n] = event
        n += holds(database, event, wanted)
    n_runs = _cut(database, timeline, room, n)
    return Runs(room.events, room.rows[:n_runs], room.starts, room.bits, room.leading)


@inline
def _item_runs(timeline: Timeline, item: int) -> Runs:
    events, rows, starts, bits, leading = timeline.item_runs
    first, stop = timeline.first_runs[item], timeline.first_runs[item + 1] - 1
    own_events = events[timeline.postings.offsets[item] :]
    return Runs(own_events, rows[first:stop], starts[first:], bits[first:], leading[first:])


@inline
def _cut(database: Database, timeline: Timeline, runs: Runs, n_events: int) -> int:
    """Fill the runs from their first events, and return their number."""
    run = last_row = -1
    bits = leading = runs.starts[0] = 0
    for number, event in enumerate(runs.events[:n_events]):
        row = database.row_of[event]
        base, goes_on = database.first_event[row], row == last_row
        first_leader, stop = timeline.led_from[event] - base, timeline.led_to[event] - base
        bits = bits * goes_on | bit(event - base)
        leading = leading * goes_on | (bit(stop) - 1) & -bit(first_leader)
        run, last_row = run + 1 - goes_on, row
        runs.rows[run], runs.starts[run + 1] = row, number + 1
        runs.bits[run], runs.leading[run] = bits, leading
    return run + 1


@inline
def bit(place: int) -> int:
    """Any place is safe, though those of a long row mean nothing."""
    return 1 << (place & (WORD - 1))
