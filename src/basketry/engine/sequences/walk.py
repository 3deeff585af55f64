"""The depth-first walk over sequential patterns. See state.py for its layout."""

from typing import Any

from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import LANES, NARROW_LANES, load, store
from basketry.engine.sequences.bitmaps import intersect_children
from basketry.engine.sequences.database import LOW_HALF, Database, event_at
from basketry.engine.sequences.grid import Grid, grid_children
from basketry.engine.sequences.insertions import Evidence, Pattern, inseparable_item, item_fits
from basketry.engine.sequences.scanning import scan_children, stretches_after, whole_rows
from basketry.engine.sequences.state import (
    ALL,
    CHILD,
    CHILDLESS,
    CLOSED,
    COUNT,
    KEY,
    SIZE,
    START,
    Goal,
    Output,
    Workspace,
)

_VISIT_WORK = 20


@kernel
def walk(
    database: Database,
    grid: Grid,
    goal: Goal,
    space: Workspace,
    evidence: Evidence | None,
    output: Output,
    most_work: int,
) -> None:
    """Visit patterns until `most_work` is done, the output is full or the arena is too small.

    `evidence` is None when all patterns are wanted. A visit that finds the arena too small has
    no effect, and is made again by the next call.
    """
    status = space.status[0]
    status.work = status.patterns = status.events = status.items = 0
    while status.depth >= 0 and status.work < most_work:
        length = status.depth
        parent, frame = space.frames[length], space.frames[length + 1]
        if parent.next >= parent.stop:
            status.depth -= 1
            continue
        if status.items + length + NARROW_LANES > len(output.codes):
            return
        status.work += _VISIT_WORK
        count = space.arena[parent.children + CHILD * parent.next + COUNT]
        last_key, has_room = 2 * database.n_items, False
        wanted = length == 0 or (count >= goal.floor and _step(database, goal, space, frame))
        if evidence is not None and wanted and length > 0:
            has_room = _has_room_inside(database, space, evidence)
            last_key = _last_useful_key(database, space, evidence, has_room)
        if not wanted or last_key < 0:
            parent.next += 1
            continue

        frame.children = frame.top = parent.top
        frame.size = frame.joins = frame.lanes = frame.next = 0
        if length < goal.max_length or evidence is not None:
            _find_children(database, grid, goal, space, parent, frame)
            if frame.top > len(space.arena):
                status.arena_needed = frame.top
                return
        reported = length >= goal.min_length
        if evidence is not None:
            reported = reported and not (has_room or _is_absorbed(database, goal, space, evidence))
        if reported:
            _report(database, space, output, frame.events, count)

        parent.next += 1
        frame.stop = frame.size if length < goal.max_length else 0
        while frame.stop and space.arena[frame.children + CHILD * (frame.stop - 1)] > last_key:
            frame.stop -= 1
        status.depth += frame.stop > 0


@inline
def _step(database: Database, goal: Goal, space: Workspace, frame: Any) -> bool:
    """Make the next child the current pattern. Returns whether it may be part of a result."""
    length = space.status[0].depth
    parent = space.frames[length]
    key = space.arena[parent.children + CHILD * parent.next + KEY]
    follows = key >= database.n_items
    item = key - database.n_items if follows else key
    frame.events = parent.events + follows
    space.path[length - 1], space.path_codes[length - 1] = item, goal.codes[item]
    space.path_offsets[parent.events] = length - 1
    space.path_offsets[frame.events] = length
    frame.cost = parent.cost + goal.costs[item]
    return goal.codes[item] >= 0 and frame.cost <= goal.budget  # type: ignore[no-any-return]


@inline
def _find_children(
    database: Database, grid: Grid, goal: Goal, space: Workspace, parent: Any, frame: Any
) -> None:
    # Only a maximal pattern depends on children that are too rare to visit.
    min_count = goal.floor if goal.kind <= CLOSED else goal.min_count
    if parent.lanes:
        intersect_children(database, space, parent, min_count, frame)
        return
    counts_only = goal.kind == ALL and space.status[0].depth + 1 == goal.max_length
    if space.status[0].depth:
        child = space.arena[parent.children + CHILD * parent.next :]
        ends = space.arena[child[START] : child[START] + child[SIZE]]
        if len(ends) >= grid.least_ends and child[COUNT] >= grid.least_rows:
            grid_children(database, grid, space, ends, min_count, counts_only, frame)
            return
        n = stretches_after(database, space, ends)
    else:
        n = whole_rows(database, space)
    scan_children(database, space, space.stretches[:n], min_count, counts_only, frame)


@inline
def _current_pattern(space: Workspace) -> Pattern:
    length = space.status[0].depth
    parent = space.frames[length]
    count = space.arena[parent.children + CHILD * parent.next + COUNT]
    return Pattern(space.path, space.path_offsets, space.frames[length + 1].events, count)


@inline
def _has_room_inside(database: Database, space: Workspace, evidence: Evidence) -> bool:
    """Whether an item can be put into the pattern without losing a row."""
    _list_rows(database, space, evidence)
    pattern = _current_pattern(space)
    return not database.expires and item_fits(
        database, space, evidence, pattern, pattern.n_rows, False
    )


@inline
def _last_useful_key(
    database: Database, space: Workspace, evidence: Evidence, has_room: bool
) -> int:
    """The last step that can lead to a closed pattern, or -1 to give up this pattern too."""
    pattern = _current_pattern(space)
    if has_room and item_fits(database, space, evidence, pattern, pattern.n_rows, True):
        return -1
    if database.has_joins:
        item = inseparable_item(database, space, evidence, pattern)
        if item < database.n_items:
            return item if item > space.path[space.status[0].depth - 1] else -1
    return 2 * database.n_items


@inline
def _list_rows(database: Database, space: Workspace, evidence: Evidence) -> None:
    arena, parent = space.arena, space.frames[space.status[0].depth]
    child = parent.children + CHILD * parent.next
    start = arena[child + START]
    n, last = 0, -1
    for index in range(parent.lanes if parent.lanes else arena[child + SIZE]):
        if parent.lanes:
            row = arena[parent.lane_rows + index] if arena[start + index] else last
        else:
            row = database.row_of[event_at(database, arena[start + index] & LOW_HALF)]
        evidence.rows[n] = row
        n += row != last
        last = row


@inline
def _is_absorbed(database: Database, goal: Goal, space: Workspace, evidence: Evidence) -> bool:
    """Whether a pattern of one more item is as frequent (closed) or frequent at all (maximal).

    Where matches expire, only children are tried, and absorbing.py does the rest.
    """
    pattern, frame = _current_pattern(space), space.frames[space.status[0].depth + 1]
    needed = pattern.n_rows if goal.kind == CLOSED else goal.min_count
    for child in range(frame.size):
        if space.arena[frame.children + CHILD * child + COUNT] >= needed:
            return True
    if database.expires or needed == pattern.n_rows or goal.kind == CHILDLESS:
        return False
    return item_fits(database, space, evidence, pattern, needed, False)


@inline
def _report(
    database: Database, space: Workspace, output: Output, n_events: int, count: int
) -> None:
    status = space.status[0]
    for index in range(0, status.depth, NARROW_LANES):
        store(output.codes, status.items + index, load(space.path_codes, index))
    for index in range(0, n_events if database.has_joins else 0, LANES):
        starts = load(space.path_offsets, index) + status.items
        store(output.event_offsets, status.events + index, starts)
    output.pattern_offsets[status.patterns] = status.events
    output.counts[status.patterns] = count
    status.patterns += 1
    status.events += n_events
    status.items += status.depth
