"""Finds a pattern's children by reading the entries that may come next.

This is prefix projection (Pei et al., PrefixSpan, 2001) on lists of match ends. An end is the
entry that matched the pattern's last item, with the first event that is beyond the match's span in
its high half. Of the matches that end at one entry, the one that began last reaches furthest, and
that reach never falls from one end to the next. So each later entry belongs to the last end whose
window it is in, and is read once however many matches there are.
"""

from typing import Any

from basketry.engine.bits import WORD, lowest_bit
from basketry.engine.compiling import inline
from basketry.engine.sequences.bitmaps import note_tails, reserve_bitmaps, stride_of
from basketry.engine.sequences.database import (
    HALF,
    LOW_HALF,
    MOST_ENTRIES,
    Database,
    event_at,
    first_entry,
)
from basketry.engine.sequences.state import CHILD, COUNT, KEY, SIZE, START, Workspace
from basketry.engine.spans import Ints, Records

# Reading an entry twice takes about as long as testing this many lanes of a bitmap. On click
# streams, anything from 32 to 128 was within a fifth of the best.
_LANES_PER_ENTRY = 64
# What it costs to start on a row, in entries.
_ROW_COST = 8
# Bitmaps may take this many words for each entry that they stand for.
MOST_WORDS_PER_ENTRY = 16


@inline
def whole_rows(database: Database, space: Workspace) -> int:
    """List the stretches of entries that may begin a pattern, and return their number."""
    n = 0
    for row in range(len(database.first_event) - 1):
        start = database.offsets[database.first_event[row]]
        stop = database.offsets[database.first_event[row + 1]]
        n = _add_stretch(space.stretches, n, start, stop, row, database.n_items, MOST_ENTRIES)
    return n


@inline
def stretches_after(database: Database, space: Workspace, ends: Ints) -> int:
    """List the stretches of entries that may extend these matches, and return their number."""
    stretches, last_item = space.stretches, space.path[space.status[0].depth - 1]
    n = 0
    for index in range(len(ends)):
        entry, limit = ends[index] & LOW_HALF, ends[index] >> HALF
        event = event_at(database, entry)
        row = database.row_of[event]
        if database.has_joins:
            while database.items[entry] < last_item:  # grid.py gives only the event's first entry.
                entry += 1
            n = _add_stretch(stretches, n, entry + 1, database.offsets[event + 1], row, 0, limit)
        if database.has_gaps:
            start, stop = database.opens[event], min(database.closes[event], limit)
        else:
            start, stop = event + 1, database.first_event[row + 1]
        if index + 1 < len(ends):
            rival = event_at(database, ends[index + 1] & LOW_HALF)
            stop = min(stop, database.opens[rival] if database.has_gaps else rival + 1)
        start, stop = first_entry(database, start), first_entry(database, stop)
        n = _add_stretch(stretches, n, start, stop, row, database.n_items, limit)
    return n


@inline
def _add_stretch(
    stretches: Records, n: int, start: int, stop: int, row: int, base_key: int, limit: int
) -> int:
    stretch = stretches[n]
    stretch.start, stretch.stop, stretch.row = start, stop, row
    stretch.base_key, stretch.limit = base_key, limit
    return n + (start < stop)


@inline
def scan_children(
    database: Database,
    space: Workspace,
    stretches: Records,
    min_count: int,
    counts_only: bool,
    frame: Any,
) -> None:
    """Fill `frame` with the frequent steps in the stretches, unless its `top` passes the arena."""
    n_touched = _tally(database, space, stretches)
    first_only = not (database.has_joins or database.expires)
    n_ends = total_count = 0
    for key in space.touched[:n_touched]:
        tally = space.tallies[key]
        tally.row = -1
        if tally.count >= min_count:
            tally.size = tally.count if first_only else tally.size
            frame.size += 1
            frame.joins += key < database.n_items
            n_ends += tally.size
            total_count += tally.count
    if frame.size:
        if not (database.has_gaps or counts_only):
            lanes = _lanes_if_faster(database, stretches, frame.size, total_count)
            frame.lanes = lanes if frame.size * lanes <= space.status[0].most_words else 0
        frame.lane_rows = frame.children + CHILD * frame.size
        frame.top = frame.lane_rows + (0 if counts_only else n_ends)
        if frame.lanes:
            # There are two extra columns: the lanes' rows, and one for the bits of rare steps.
            reserve_bitmaps(frame, frame.size + 2)
        if frame.top <= len(space.arena):
            _list_children(space, n_touched, min_count, frame)
            if frame.lanes:
                _deliver_bits(database, space, stretches, frame)
                note_tails(space, frame)
            elif not counts_only:
                _deliver_ends(database, space, stretches, first_only)
    for key in space.touched[:n_touched]:
        tally = space.tallies[key]
        tally.row, tally.count, tally.size = -1, 0, 0


@inline
def _tally(database: Database, space: Workspace, stretches: Records) -> int:
    n_touched = work = 0
    for stretch in stretches:
        row, tallies, base_key = stretch.row, space.tallies, stretch.base_key
        for item in database.items[stretch.start : stretch.stop]:
            tally = tallies[base_key + item]
            space.touched[n_touched] = base_key + item
            n_touched += tally.size == 0
            tally.size += 1
            tally.count += tally.row != row
            tally.row = row
        work += _ROW_COST + stretch.stop - stretch.start
    space.status[0].work += 3 * work
    return n_touched


@inline
def _lanes_if_faster(database: Database, stretches: Records, size: int, total_count: int) -> int:
    """Lay the stretches out in lanes. Returns their number, or 0 if lists would serve better."""
    lanes = n_entries = row_entries = shift = 0
    squares = 0.0
    row = -1
    for stretch in stretches:
        if stretch.row != row:
            row, row_entries = stretch.row, 0
            shift = lanes * WORD - event_at(database, stretch.start)
        stretch.shift = shift
        lanes = (event_at(database, stretch.stop - 1) + shift) // WORD + 1
        length = stretch.stop - stretch.start
        squares += length * (2.0 * row_entries + length)
        row_entries += length
        n_entries += length
    # A child is likelier to be in a long row, and reads half of it on average.
    reading = total_count * (_ROW_COST + squares / n_entries / 2)
    faster = 1.0 * size * size * lanes < _LANES_PER_ENTRY * reading
    return lanes if faster and size * lanes <= MOST_WORDS_PER_ENTRY * n_entries else 0


@inline
def _list_children(space: Workspace, n_touched: int, min_count: int, frame: Any) -> None:
    """Write the children in key order, and tell each key where its ends go."""
    stride = stride_of(frame.lanes) if frame.lanes else 0
    word = len(space.frequent)
    for key in space.touched[:n_touched]:
        space.places[key] = frame.lane_rows + stride if stride else -1
        if space.tallies[key].count >= min_count:
            space.frequent[key // WORD] |= 1 << key % WORD
            word = min(word, key // WORD)
    place = frame.lane_rows + 2 * stride
    for child in range(frame.children, frame.lane_rows, CHILD):
        while space.frequent[word] == 0:
            word += 1
        key = word * WORD + lowest_bit(space.frequent[word])
        space.frequent[word] &= space.frequent[word] - 1
        tally = space.tallies[key]
        space.arena[child + KEY], space.arena[child + COUNT] = key, tally.count
        space.arena[child + START], space.arena[child + SIZE] = place, tally.size
        space.places[key] = place
        place += stride if stride else tally.size


@inline
def _deliver_ends(
    database: Database, space: Workspace, stretches: Records, first_only: bool
) -> None:
    for stretch in stretches:
        row, base_key, limit = stretch.row, stretch.base_key, stretch.limit
        begins_match = database.expires and limit == MOST_ENTRIES
        for entry in range(stretch.start, stretch.stop):
            key = base_key + database.items[entry]
            tally, place = space.tallies[key], space.places[key]
            if begins_match:
                limit = database.reach[database.event_of[entry]]
            # A branch here would be hard to predict. Unwanted ends go to the root's unused key.
            wanted = (place >= 0) & (tally.row != row)
            space.arena[place * wanted] = limit << HALF | entry
            space.places[key] = place + wanted
            tally.row = row if first_only else -1


@inline
def _deliver_bits(database: Database, space: Workspace, stretches: Records, frame: Any) -> None:
    arena = space.arena
    lane_rows = arena[frame.lane_rows : frame.lane_rows + stride_of(frame.lanes)]
    arena[frame.lane_rows : frame.tails] = 0
    lane = bit = 0
    for stretch in stretches:
        base_key, shift = stretch.base_key, stretch.shift
        for entry in range(stretch.start, stretch.stop):
            bit = event_at(database, entry) + shift
            place = space.places[base_key + database.items[entry]]
            arena[place + (bit >> 6)] |= 1 << (bit & 63)
        lane_rows[lane : (bit >> 6) + 1] = stretch.row
        lane = (bit >> 6) + 1
    lane_rows[lane:] = -1
