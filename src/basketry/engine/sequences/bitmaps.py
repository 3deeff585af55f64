"""Finds a pattern's children from bitmaps of match ends, where no gap is limited.

Each child of a frame has one bit for each event at which a match of it ends (Ayres et al., SPAM,
2002). A row takes as many 64-bit lanes as it needs. Without gaps, whatever extends a pattern also
extends its parent, so the siblings are the only candidates, and a step is an AND with a sibling's
bitmap. Lanes that hold no match any more are squeezed out at every level.

Most candidates fail, so follows are counted from one byte for each lane, 64 lanes at a time: the
*tail*, which is the number of events after the lane's last set bit.

Rows of several lanes are handled by addition. In the mask of a vector's lanes, let `inner` mark
those that are not the last of their row. Adding `inner` to the inner lanes that have a hit sends
a carry from each row's first hit up to its last lane, where it stops.
"""

from typing import Any

from basketry.engine.bits import WORD, popcount, shift_right
from basketry.engine.compiling import inline
from basketry.engine.lanes import LANES, blend, load, popcounts, splat, store
from basketry.engine.moving import pack
from basketry.engine.sequences.byte_lanes import bytes_below, leading_zeros, low_bytes
from basketry.engine.sequences.database import Database
from basketry.engine.sequences.state import CHILD, COUNT, KEY, START, Marks, Workspace
from basketry.engine.spans import Ints

_EVERY_LANE = (1 << LANES) - 1


@inline
def stride_of(lanes: int) -> int:
    """The room for one bitmap. At least one empty lane ends it."""
    return (lanes + LANES) & -LANES


@inline
def reserve_bitmaps(frame: Any, n_columns: int) -> None:
    """Set aside the arena from `lane_rows` on for so many bitmaps, and for the tails."""
    stride = stride_of(frame.lanes)
    frame.tails = frame.lane_rows + n_columns * stride
    frame.top = frame.tails + (frame.size - frame.joins) * (stride >> 3) + LANES


@inline
def note_tails(space: Workspace, frame: Any) -> None:
    stride = stride_of(frame.lanes)
    first_follow = frame.tails - (frame.size - frame.joins) * stride
    for vector in range((frame.tails - first_follow) >> 3):
        bits = load(space.arena, first_follow + vector * LANES)
        space.arena[frame.tails + vector] = low_bytes(leading_zeros(bits))


@inline
def intersect_children(
    database: Database, space: Workspace, parent: Any, min_count: int, frame: Any
) -> None:
    """Fill `frame` with the children of the next child, unless its `top` passes the arena."""
    arena, marks, lanes = space.arena, space.marks, parent.lanes
    frame.top = frame.children + CHILD * (2 * parent.size + 1)
    if frame.top > len(arena):
        return
    ends = _bitmap(arena, arena[parent.children + CHILD * parent.next + START], lanes)
    lane_rows = _bitmap(arena, parent.lane_rows, lanes)
    frame.lanes = _mark_later_events(marks, ends, lane_rows)
    if database.has_joins:
        _find_joins(space, parent, ends, database.n_items, min_count, frame)
    _find_follows(space, parent, min_count, frame)
    space.status[0].work += 2 * parent.size + (frame.size + 2 + (parent.size >> 3)) * (lanes >> 2)

    frame.lane_rows = frame.children + CHILD * frame.size
    reserve_bitmaps(frame, frame.size + 1)
    if frame.size and frame.top <= len(arena):
        place = frame.lane_rows
        _squeeze(lane_rows, lane_rows, marks, arena[place:], -1)
        for number in range(frame.size):
            place += stride_of(frame.lanes)
            start = frame.children + CHILD * number + START
            allowed = ends if number < frame.joins else marks.after
            _squeeze(_bitmap(arena, arena[start], lanes), allowed, marks, arena[place:], 0)
            arena[start] = place
        note_tails(space, frame)


@inline
def _bitmap(arena: Ints, start: int, lanes: int) -> Ints:
    return arena[start : start + lanes]


@inline
def _mark_later_events(marks: Marks, ends: Ints, lane_rows: Ints) -> int:
    """Fill the marks, and return how many lanes are live."""
    n_live = carry = 0
    n_vectors = (len(ends) + LANES - 1) >> 3
    marks.live_words[(n_vectors - 1) >> 3] = 0
    for vector in range(n_vectors):
        lane = vector * LANES
        bits = load(ends, lane)
        hits = bits != 0
        inner = load(lane_rows, lane) == load(lane_rows, lane + 1)
        total = (hits & inner) + inner + carry
        carry = total >> LANES
        past_first_hit = (total ^ (hits & inner) ^ inner) & _EVERY_LANE
        after = blend(past_first_hit, splat(-1), bits ^ (splat(0) - bits))
        store(marks.after, lane, after)
        marks.n_after[vector] = low_bytes(popcounts(after))
        marks.inner[vector], marks.live[vector] = inner, hits | past_first_hit
        n_live += popcount(hits | past_first_hit)
    return n_live


@inline
def _find_joins(
    space: Workspace, parent: Any, ends: Ints, n_items: int, min_count: int, frame: Any
) -> None:
    """Try the items of the later siblings of the same sort."""
    arena = space.arena
    is_join = parent.next < parent.joins
    for number in range(parent.next + 1, parent.joins if is_join else parent.size):
        sibling = parent.children + CHILD * number
        count = count_shared_rows(arena[arena[sibling + START] :], ends, space.marks.inner)
        if count >= min_count:
            _add_child(arena, frame, sibling, count, 0 if is_join else n_items)
        space.status[0].work += len(ends) >> 3
    frame.joins = frame.size


@inline
def count_shared_rows(bitmap: Ints, marks: Ints, inner_lanes: Ints) -> int:
    """The number of rows in which a marked event has its bit set."""
    count = carry = 0
    for vector in range((len(marks) + LANES - 1) >> 3):
        hits = load(bitmap, vector * LANES) & load(marks, vector * LANES) != 0
        inner = inner_lanes[vector]
        total = (hits & inner) + inner + carry
        carry = total >> LANES
        count += popcount((total | hits) & (inner ^ _EVERY_LANE))
    return count


@inline
def _find_follows(space: Workspace, parent: Any, min_count: int, frame: Any) -> None:
    """Try the items of the siblings that are follows."""
    marks, stride, n_words = space.marks, stride_of(parent.lanes), (parent.lanes + WORD - 1) >> 6
    tails = parent.tails
    for number in range(parent.joins, parent.size):
        count = carry = 0
        for word in range(n_words):
            hits = bytes_below(
                load(space.arena, tails + word * LANES), load(marks.n_after, word * LANES)
            )
            hits &= marks.live_words[word]
            inner = marks.inner_words[word]
            total = (hits & inner) + inner + carry
            carry = shift_right(inner & (hits | ~total), WORD - 1)
            count += popcount((total | hits) & ~inner)
        if count >= min_count:
            _add_child(space.arena, frame, parent.children + CHILD * number, count, 0)
        tails += stride >> 3


@inline
def _add_child(arena: Ints, frame: Any, sibling: int, count: int, key_drop: int) -> None:
    """Its START is the sibling's bitmap, until its own is written."""
    child = frame.children + CHILD * frame.size
    arena[child + KEY], arena[child + COUNT] = arena[sibling + KEY] - key_drop, count
    arena[child + START] = arena[sibling + START]
    frame.size += 1


@inline
def _squeeze(bitmap: Ints, allowed: Ints, marks: Marks, target: Ints, filler: int) -> None:
    """Write the live lanes of `bitmap & allowed`, and then a vector of `filler`."""
    n = 0
    for vector in range((len(bitmap) + LANES - 1) >> 3):
        kept = load(bitmap, vector * LANES) & load(allowed, vector * LANES)
        n = pack(target, n, kept, marks.live[vector])
    store(target, n, splat(filler))
