"""Finds the children of a common pattern under gaps, from one bitmap of events for each item.

Under a gap, a step that failed for a pattern may succeed for its child, so every item is a
candidate at every node, and bitmaps.py does not apply. But a pattern with very many ends can mark
the events in their windows, and try each item's bitmap against the marks in less time than
scanning.py would take to read them. The children get lists of ends, like any others.
"""

from typing import Any, NamedTuple

import numpy as np

from basketry.engine.bits import WORD, lowest_bit
from basketry.engine.columns import offsets_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import LANES, lane_sum, load, popcounts, splat
from basketry.engine.sequences.bitmaps import count_shared_rows
from basketry.engine.sequences.database import HALF, LOW_HALF, MOST_ENTRIES, Database
from basketry.engine.sequences.scanning import MOST_WORDS_PER_ENTRY
from basketry.engine.sequences.state import CHILD, COUNT, KEY, SIZE, START, Workspace
from basketry.engine.spans import Ints

# Reading an entry twice takes about as long as testing this many lanes against the marks.
_LANES_PER_ENTRY = 16
# Marking and listing ends costs about as much as trying this many more items.
_OVERHEAD_ITEMS = 8


class Grid(NamedTuple):
    bitmaps: Ints
    """`lanes` words for each item. Each row begins in a lane of its own."""

    lanes: int
    shifts: Ints
    """For each row, how far an event's bit is from its number."""

    lane_events: Ints
    """The event of each lane's lowest bit."""

    inner: Ints
    """A byte for each vector, with a bit for each lane that is not the last of its row."""

    least_ends: int
    """The grid pays for a pattern with this many ends, in at least `least_rows` rows."""

    least_rows: int

    @classmethod
    def of(cls, database: Database, most_words: int) -> "Grid":
        starts, n_entries = database.first_event, int(database.offsets[-1])
        widths = -(-np.diff(starts) // WORD)
        lanes = -(-int(widths.sum()) // LANES) * LANES
        most_words = min(most_words, MOST_WORDS_PER_ENTRY * n_entries)
        if not (database.has_gaps and 0 < database.n_items * lanes <= most_words):
            nothing = np.empty(0, np.int64)
            return cls(nothing, 0, nothing, nothing, nothing.view(np.uint8), MOST_ENTRIES, 0)
        shifts = offsets_of(widths)[:-1] * WORD - starts[:-1]
        rows = np.repeat(np.arange(len(widths)), widths)
        inner = np.zeros(lanes, np.bool_)
        inner[: len(rows) - 1] = rows[1:] == rows[:-1]
        bitmaps = np.zeros(database.n_items * lanes, np.int64)
        _set_bits(database, shifts, lanes, bitmaps)

        n_keys = database.n_items * (1 + database.has_joins)
        worth_entries = (n_keys + _OVERHEAD_ITEMS) * lanes / _LANES_PER_ENTRY
        stops = np.minimum(database.closes, database.reach)
        windows = np.maximum(database.offsets[stops] - database.offsets[database.opens], 0)
        return cls(
            bitmaps,
            lanes,
            shifts,
            lane_events=np.arange(len(rows)) * WORD - shifts[rows],
            inner=np.packbits(inner, bitorder="little"),
            least_ends=int(worth_entries / (windows.mean() + n_entries / len(windows))),
            least_rows=int(worth_entries / (n_entries / len(widths))),
        )


@kernel
def _set_bits(database: Database, shifts: Ints, lanes: int, bitmaps: Ints) -> None:
    for entry in range(database.offsets[len(database.row_of)]):
        event = database.event_of[entry]
        bit = event + shifts[database.row_of[event]]
        bitmaps[database.items[entry] * lanes + (bit >> 6)] |= 1 << (bit & 63)


@inline
def grid_children(
    database: Database,
    grid: Grid,
    space: Workspace,
    ends: Ints,
    min_count: int,
    counts_only: bool,
    frame: Any,
) -> None:
    """Fill `frame` with the frequent steps from these ends, unless its `top` passes the arena."""
    arena, n_items = space.arena, database.n_items
    frame.top = frame.children + 2 * n_items * CHILD
    if frame.top > len(arena):
        return
    same, later = space.marks.ends[: grid.lanes], space.marks.after[: grid.lanes]
    _mark_windows(database, grid, ends, same, later)
    first_key = space.path[space.status[0].depth - 1] + 1 if database.has_joins else n_items
    child, n_ends = frame.children, 0
    for key in range(first_key, 2 * n_items):
        bitmap = grid.bitmaps[(key if key < n_items else key - n_items) * grid.lanes :]
        marks = same if key < n_items else later
        count = count_shared_rows(bitmap, marks, grid.inner)
        if count >= min_count:
            arena[child + KEY], arena[child + COUNT] = key, count
            n_ends += 0 if counts_only else _count_shared_bits(bitmap, marks)
            frame.joins += key < n_items
            frame.size += 1
            child += CHILD
    space.status[0].work += 3 * (len(ends) + n_ends) + (2 * n_items - first_key) * (grid.lanes >> 3)

    frame.top = child + n_ends
    if counts_only or frame.top > len(arena):
        return
    place = child
    for child in range(frame.children, frame.children + CHILD * frame.size, CHILD):
        key = arena[child + KEY]
        bitmap = grid.bitmaps[(key if key < n_items else key - n_items) * grid.lanes :]
        size = _list_ends(database, grid, bitmap, same if key < n_items else later, arena[place:])
        if database.has_span:
            _inherit_limits(database, ends, arena[place : place + size], key < n_items)
        arena[child + START], arena[child + SIZE] = place, size
        place += size


@inline
def _mark_windows(database: Database, grid: Grid, ends: Ints, same: Ints, later: Ints) -> None:
    """Mark the events of the ends, and those that may come next."""
    same[:] = 0
    later[:] = 0
    marked_to = 0
    for end in ends:
        event = database.event_of[end & LOW_HALF]
        shift = grid.shifts[database.row_of[event]]
        same[(event + shift) >> 6] |= 1 << ((event + shift) & 63)
        # Windows never move back, so only the part beyond the last one is new.
        bit = max(database.opens[event] + shift, marked_to & -WORD)
        stop = min(database.closes[event], end >> HALF) + shift
        while bit < stop:
            later[bit >> 6] |= -1 << (bit & 63) & ~(-2 << min(stop - 1 - (bit & -WORD), 63))
            bit = (bit | 63) + 1
            marked_to = stop


@inline
def _count_shared_bits(bitmap: Ints, marks: Ints) -> int:
    counts = splat(0)
    for lane in range(0, len(marks), LANES):
        counts += popcounts(load(bitmap, lane) & load(marks, lane))
    return lane_sum(counts)  # type: ignore[no-any-return]


@inline
def _list_ends(database: Database, grid: Grid, bitmap: Ints, marks: Ints, found: Ints) -> int:
    """An end is given as its event's first entry, and with a limit that no event reaches."""
    n = 0
    every_end = database.has_joins or database.expires
    for first_lane in range(0, len(marks), LANES):
        hits = load(bitmap, first_lane) & load(marks, first_lane) != 0
        while hits:
            lane = first_lane + lowest_bit(hits)
            hits &= hits - 1
            bits = bitmap[lane] & marks[lane]
            while bits:
                entry = database.offsets[grid.lane_events[lane] + lowest_bit(bits)]
                found[n] = (MOST_ENTRIES - 1) << HALF | entry
                n += 1
                bits = bits & (bits - 1) if every_end else 0
    return n


@inline
def _inherit_limits(database: Database, ends: Ints, found: Ints, joins: bool) -> None:
    """Give each new end the limit of the last old end that leads to it."""
    source = 0
    for index, end in enumerate(found):
        event = database.event_of[end & LOW_HALF]
        while source + 1 < len(ends):
            rival = database.event_of[ends[source + 1] & LOW_HALF]
            if rival > event or (not joins and database.opens[rival] > event):
                break
            source += 1
        found[index] = ends[source] & ~LOW_HALF | end & LOW_HALF
