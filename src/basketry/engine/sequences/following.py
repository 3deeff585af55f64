"""Finds given patterns in the data: how soon a rule's right side follows, and what comes next.

A pattern is matched one event at a time, by looking up the windows of its match ends in the list
of events that hold the next item. An end is an event, with the limit of its span in the high half,
as in scanning.py. The ends of every prefix stay on a stack, and patterns come in dictionary order,
so most of them cost one step.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.sequences.database import Database, holds
from basketry.engine.sequences.scanning import HALF, LOW_HALF
from basketry.engine.spans import Ints

_STEP_WORK = 2_000_000


class Index(NamedTuple):
    """For each item, the ascending events that hold it."""

    offsets: Ints
    events: Ints

    @classmethod
    def of(cls, database: Database) -> "Index":
        items = database.items[: database.offsets[-1]]
        narrow = items.astype(np.min_scalar_type(database.n_items))
        lengths = np.bincount(items, minlength=database.n_items)
        return cls(offsets_of(lengths), database.event_of[np.argsort(narrow, kind="stable")])


class Prefixes(NamedTuple):
    """Patterns, and the stack of ends for the one that was matched last."""

    offsets: Ints
    event_offsets: Ints
    items: Ints
    ends: Ints
    levels: Ints
    """The ends of the first `j + 1` events lie from `levels[j]` to `levels[j + 1]`."""

    counts: Ints
    """The number of rows that they lie in."""

    @classmethod
    def of(cls, patterns: Ragged, index: Index) -> "Prefixes":
        events = patterns.values
        most_ends = np.diff(index.offsets)[events.values[events.offsets[:-1]]]
        room = np.diff(offsets_of(most_ends)[patterns.offsets]).max(initial=0)
        levels = np.zeros(patterns.flattened().lengths.max(initial=0) + 1, np.int64)
        items, ends = events.values.astype(np.int32), np.empty(room, np.int64)
        return cls(patterns.offsets, events.offsets, items, ends, levels, levels.copy())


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
    """The first place from `cursor` on with `event` or a later one, in a list of events or ends."""
    step = 1
    while cursor + step <= len(events) and events[cursor + step - 1] & LOW_HALF < event:
        cursor += step
        step *= 2
    while step > 1:
        step >>= 1
        if cursor + step <= len(events) and events[cursor + step - 1] & LOW_HALF < event:
            cursor += step
    return cursor


@inline
def match_ends(database: Database, index: Index, prefixes: Prefixes, pattern: int) -> Ints:
    """The ends of a pattern. The one before it in the list must have been matched last."""
    first = prefixes.offsets[pattern]
    n_events = prefixes.offsets[pattern + 1] - first
    levels, ends = prefixes.levels, prefixes.ends
    for level in range(_shared_events(prefixes, pattern), n_events):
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
        count, last_row = 0, -1
        for end in found[:n]:
            count += database.row_of[end & LOW_HALF] != last_row
            last_row = database.row_of[end & LOW_HALF]
        prefixes.counts[level] = count
    return ends[levels[n_events - 1] : levels[n_events]]


@inline
def _shared_events(prefixes: Prefixes, pattern: int) -> int:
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
    n = cursor = 0
    for number, end in enumerate(ends):
        event, limit = end & LOW_HALF, end >> HALF
        stop = min(database.closes[event], limit)
        if number + 1 < len(ends):
            stop = min(stop, database.opens[ends[number + 1] & LOW_HALF])
        cursor = skip_to(events, cursor, database.opens[event])
        while cursor < len(events) and events[cursor] < stop:
            if len(wanted) == 1 or holds(database, events[cursor], wanted):
                found[n] = limit << HALF | events[cursor]
                n += 1
            cursor += 1
    return n


class Suggestions(NamedTuple):
    """The best items so far for each row: `k` places each, best first."""

    ranks: Ints
    items: Ints
    k: int


def next_items(
    database: Database, lhs: Ragged, rhs: Ragged, ranks: Ints, k: int, repeats: bool
) -> Ints:
    """For each row, `k` items (or -1) from the rules of lowest rank that are due.

    Every row, and every `lhs`, must end in an event of a marker item. A rule is due if its left
    side matches so late that the gaps let the marker follow.
    """
    index = Index.of(database)
    prefixes = Prefixes.of(lhs, index)
    size = (len(database.first_event) - 1) * k
    best = Suggestions(np.full(size, np.iinfo(np.int64).max), np.full(size, -1, np.int32), k)
    rule, items = 0, rhs.values.astype(np.int32)
    while rule < len(lhs):
        rule = _suggest(database, index, prefixes, (rhs.offsets, items, ranks), best, rule, repeats)
    return best.items.reshape(-1, k)


@kernel
def _suggest(
    database: Database,
    index: Index,
    prefixes: Prefixes,
    rules: tuple[Ints, Ints, Ints],
    best: Suggestions,
    rule: int,
    repeats: bool,
) -> int:
    offsets, items, ranks = rules
    work = 0
    while rule < len(ranks) and work < _STEP_WORK:
        ends = match_ends(database, index, prefixes, rule)
        for item in items[offsets[rule] : offsets[rule + 1]]:
            had, cursor = index.events[index.offsets[item] : index.offsets[item + 1]], 0
            for end in ends:
                row = database.row_of[end & LOW_HALF]
                cursor = len(had) if repeats else skip_to(had, cursor, database.first_event[row])
                if cursor == len(had) or database.row_of[had[cursor]] != row:
                    _offer(best, row, item, ranks[rule])
        work += 1 + prefixes.levels[prefixes.offsets[rule + 1] - prefixes.offsets[rule]]
        rule += 1
    return rule


@inline
def _offer(best: Suggestions, row: int, item: int, rank: int) -> None:
    ranks, items = best.ranks[row * best.k :], best.items[row * best.k :]
    if rank >= ranks[best.k - 1]:
        return
    place = 0
    while place < best.k - 1 and items[place] != item and items[place] >= 0:
        place += 1
    if rank < ranks[place]:
        while place and ranks[place - 1] > rank:
            ranks[place], items[place] = ranks[place - 1], items[place - 1]
            place -= 1
        ranks[place], items[place] = rank, item
