"""Finds where given patterns match.

A pattern is matched one event at a time, by looking up the windows of its match ends in the list
of events that hold the next item. An end is an event, with the limit of its span in the high half,
as in scanning.py. The ends of every prefix stay on a stack, and patterns come in dictionary order,
so most of them cost one step.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.bits import lowest_bit
from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import NARROW_LANES, PADDING, load
from basketry.engine.sequences.database import HALF, LOW_HALF, Database, holds
from basketry.engine.spans import Ints


class Index(NamedTuple):
    """For each item, the ascending events that hold it."""

    offsets: Ints
    events: Ints

    @classmethod
    def of(cls, database: Database) -> "Index":
        items = database.items[: database.offsets[-1]]
        narrow = items.astype(np.min_scalar_type(database.n_items))
        lengths = np.bincount(items, minlength=database.n_items)
        events = np.zeros(len(items) + PADDING, np.int32)
        database.event_of.take(np.argsort(narrow, kind="stable"), out=events[: len(items)])
        return cls(offsets_of(lengths), events)


class Prefixes(NamedTuple):
    """Patterns, and the stack of ends for the one that was matched last."""

    offsets: Ints
    event_offsets: Ints
    items: Ints
    ends: Ints
    levels: Ints
    """The ends of the first `j + 1` events lie from `levels[j]` to `levels[j + 1]`."""

    @classmethod
    def of(cls, patterns: Ragged, index: Index) -> "Prefixes":
        events = patterns.values
        most_ends = np.diff(index.offsets)[events.values[events.offsets[:-1]]]
        room = np.diff(offsets_of(most_ends)[patterns.offsets]).max(initial=0)
        levels = np.zeros(patterns.flattened().lengths.max(initial=0) + 1, np.int64)
        items, ends = events.values.astype(np.int32), np.empty(room, np.int64)
        return cls(patterns.offsets, events.offsets, items, ends, levels)


@inline
def event_items(prefixes: Prefixes, event: int) -> Ints:
    return prefixes.items[prefixes.event_offsets[event] : prefixes.event_offsets[event + 1]]


@inline
def candidates(index: Index, wanted: Ints) -> Ints:
    """The events with the rarest of the wanted items."""
    shortest = index.events
    for item in wanted:
        if index.offsets[item + 1] - index.offsets[item] < len(shortest):
            shortest = index.events[index.offsets[item] : index.offsets[item + 1]]
    return shortest


@inline
def skip_to(events: Ints, cursor: int, event: int) -> int:
    """The first place from `cursor` on with `event` or a later one, in a padded int32 list."""
    step = NARROW_LANES
    while cursor + step <= len(events) and events[cursor + step - 1] < event:
        cursor += step
        step *= 2
    while step > NARROW_LANES:
        step >>= 1
        if cursor + step <= len(events) and events[cursor + step - 1] < event:
            cursor += step
    # Beyond the list lies anything, so only the first place that is not below counts.
    n_below: int = lowest_bit(~(load(events, cursor) < event))
    return min(cursor + n_below, len(events))


@inline
def match_ends(database: Database, index: Index, prefixes: Prefixes, pattern: int) -> Ints:
    """The ends of a pattern. The one before it in the list must have been matched last."""
    first = prefixes.offsets[pattern]
    n_events = prefixes.offsets[pattern + 1] - first
    levels, ends = prefixes.levels, prefixes.ends
    for level in range(shared_events(prefixes, pattern), n_events):
        wanted = event_items(prefixes, first + level)
        events, found = candidates(index, wanted), ends[levels[level] :]
        if level:
            n = _extend(database, ends[levels[level - 1] : levels[level]], events, wanted, found)
        else:
            n = 0
            for event in events:
                if len(wanted) == 1 or holds(database, event, wanted):
                    found[n] = database.reach[event] << HALF | event
                    n += 1
        levels[level + 1] = levels[level] + n
    return ends[levels[n_events - 1] : levels[n_events]]


@inline
def shared_events(prefixes: Prefixes, pattern: int) -> int:
    """How many events a pattern begins with that the one before it begins with too."""
    previous, first = prefixes.offsets[max(pattern - 1, 0)], prefixes.offsets[pattern]
    most: int = min(first - previous, prefixes.offsets[pattern + 1] - first)
    for level in range(most):
        own, other = event_items(prefixes, first + level), event_items(prefixes, previous + level)
        if len(own) != len(other):
            return level
        for position, item in enumerate(own):
            if item != other[position]:
                return level
    return most


@inline
def _extend(database: Database, ends: Ints, events: Ints, wanted: Ints, found: Ints) -> int:
    n = cursor = read_to = 0
    for number, end in enumerate(ends):
        event, limit = end & LOW_HALF, end >> HALF
        stop = min(database.closes[event], limit)
        if database.has_span and number + 1 < len(ends):
            stop = min(stop, database.opens[ends[number + 1] & LOW_HALF])
        if stop <= read_to:
            continue
        cursor, read_to = skip_to(events, cursor, database.opens[event]), stop
        while cursor < len(events) and events[cursor] < stop:
            if len(wanted) == 1 or holds(database, events[cursor], wanted):
                found[n] = limit << HALF | events[cursor]
                n += 1
            cursor += 1
    return n


def first_matches(database: Database, pattern: Ragged) -> Ints:
    """For each row with the only pattern in the list, the events of a match that ends soonest.

    An end is reached from the last end of the level before that it may follow, so a match is traced
    back by one search on each level.
    """
    index = Index.of(database)
    prefixes = Prefixes.of(pattern, index)
    _match(database, index, prefixes)
    *earlier, last, _ = np.split(
        prefixes.ends & LOW_HALF, prefixes.levels[1:][: pattern.lengths[0]]
    )
    events = [last[np.unique(database.row_of[last], return_index=True)[1]]]
    for ends in reversed(earlier):
        events.insert(0, ends[np.searchsorted(database.opens[ends], events[0], "right") - 1])
    return np.column_stack(events)


@kernel
def _match(database: Database, index: Index, prefixes: Prefixes) -> None:
    match_ends(database, index, prefixes, 0)
