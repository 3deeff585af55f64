"""Splits itemsets into confident rules, depth first over the right-hand side.

Moving an item from left to right can only lower confidence (Agrawal and Srikant, 1994). So a
right-hand side grows only from a confident rule, and only by an item that its parent could take.

The stack holds rules that are written but not grown yet, each as the position of the item that it
moved. Siblings lie together, so the items that a rule may take are those of the entries just below
it. The bottom of the stack has one entry for each item that is free to move, and is never taken
off. The rest of a rule is known from the *path*, which has a rule for each size of the right side.

A rule's children are first all tested, with no branch, so that their look-ups overlap. Only then
are the confident ones written. The left sides that lack just one item, which are most of them, are
found ahead for a *batch* of itemsets.
"""

from typing import NamedTuple

from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import LANES, NARROW_LANES, lane_numbers, load, store
from basketry.engine.moving import pack
from basketry.engine.set_index import SetIndex, find_stored, find_subsets, items_at
from basketry.engine.side_counts import SideCounter, count_side
from basketry.engine.spans import Ints, Records, record_type

LEFT, RIGHT = 1, 2
"""Flags for the sides on which an item may stand."""

BLOCK = NARROW_LANES
"""A right-hand side is a mask over the itemset's positions, in blocks of one vector."""

_WHOLE_BLOCK = (1 << BLOCK) - 1
_STEP_WORK = 1 << 22
BATCH = 32

# Rows `next` to `stop` are untouched, and the entries from `floor` to `top` are still to be taken
# off. The batch ends at row `batch_stop`, and starts at `batch_offset` of the sets' items. The
# other fields describe the itemset that is being split.
CURSOR = record_type(
    "next", "stop", "floor", "top", "batch_stop", "batch_offset", "offset", "length", "count", "key"
)


class RuleTask(NamedTuple):
    """What all threads share."""

    sets: SetIndex
    item_counts: Ints
    """In the type that the counts of sides are to have."""
    wanted: Ints
    """For each of the sets, whether to split it."""
    min_confidence: float
    max_rhs: int


class Workspace(NamedTuple):
    cursor: Records
    subsets: Ints  # By item of the batch: the row of its set without it.
    items: Ints  # By position in the itemset.
    item_keys: Ints
    positions: Ints  # By entry of the stack.
    sizes: Ints
    masks: Ints  # By size, for the rule on the path: its right side,
    lhs_keys: Ints  # the key of its left side,
    siblings: Ints  # and the entry at which its siblings start.
    side: Ints  # A left side that is being counted.


class RuleColumns(NamedTuple):
    lhs_offsets: Ints
    lhs: Ints
    rhs_offsets: Ints
    rhs: Ints
    counts: Ints
    lhs_counts: Ints
    rhs_counts: Ints


class _Parent(NamedTuple):
    """A rule whose children each move one more item to the right."""

    size: int
    mask: Ints
    lhs_key: int


@kernel
def write_rules(
    task: RuleTask,
    space: Workspace,
    out: RuleColumns,
    sides: Ints | None,
    counter: SideCounter | None,
    blocks: int | None,
) -> int:
    """Go on until `out` is nearly full or a step's work is done. Returns the number of rules.

    None picks the faster code for the usual case: every item may stand on both sides, every side
    is among the sets, and no set is longer than one block.
    """
    cursor, width = space.cursor[0], 1 if blocks is None else blocks
    rows = work = 0
    top = cursor.top
    while work < _STEP_WORK and _has_room(out, rows, width * BLOCK):
        if top > cursor.floor:
            top -= 1
            size = _step_down(space, top, width)
        elif cursor.next < cursor.stop:
            top = cursor.floor = _start_itemset(task, space, width)
            size, work = 0, work + 1 + top
            if sides is not None and top:
                top, n_rules = _hold_to_sides(task, space, out, rows, sides, counter, width)
                rows += n_rules
            if top == 0 or top > cursor.floor:
                continue
        else:
            break
        n_rules, steps = _grow(task, space, out, rows, counter, _parent(space, size, width), top)
        rows, work = rows + n_rules, work + steps
        if n_rules > 1 and size + 1 < min(task.max_rhs, cursor.length - 1):
            space.siblings[size + 1] = top
            space.sizes[top : top + n_rules] = size + 1
            top += n_rules
    cursor.top = top
    return rows


@inline
def _has_room(out: RuleColumns, rows: int, longest: int) -> bool:
    """Whether all children of one rule fit, with a vector to spare."""
    items: int = max(out.lhs_offsets[rows], out.rhs_offsets[rows]) + longest * (longest + 1)
    return rows + longest <= len(out.counts) and items <= len(out.lhs)


@inline
def _bit(position: int, block: int, width: int) -> int:
    """A position as a part of one block of a mask."""
    return (width == 1 or position >> 4 == block) << (position & (BLOCK - 1))


@inline
def _parent(space: Workspace, size: int, width: int) -> _Parent:
    return _Parent(size, space.masks[size * width :][:width], space.lhs_keys[size])


@inline
def _step_down(space: Workspace, entry: int, width: int) -> int:
    """Put an entry's rule on the path, and return its size."""
    position, size = space.positions[entry], space.sizes[entry]
    above = _parent(space, size - 1, width)
    for block, bits in enumerate(above.mask):
        space.masks[size * width + block] = bits | _bit(position, block, width)
    space.lhs_keys[size] = above.lhs_key - space.item_keys[position]
    return int(size)


@inline
def _start_itemset(task: RuleTask, space: Workspace, width: int) -> int:
    """Lay out the next itemset with every item free, and return the top of the stack."""
    sets, cursor = task.sets, space.cursor[0]
    row = cursor.next
    cursor.next += 1
    items = items_at(sets, row)
    if len(items) < 2 or not task.wanted[row]:
        return 0
    cursor.offset = sets.offsets[row]
    if row >= cursor.batch_stop:
        cursor.batch_stop, cursor.batch_offset = min(row + BATCH, cursor.stop), cursor.offset
        find_subsets(sets, row, cursor.batch_stop, space.subsets)
    for position, item in enumerate(items):
        space.items[position], space.item_keys[position] = item, sets.keys[item]
    for first in range(0, width * BLOCK, LANES):
        store(space.positions, first, lane_numbers() + first)
    space.masks[:width] = space.siblings[0] = 0
    cursor.key = space.lhs_keys[0] = sets.set_keys[row]
    cursor.length, cursor.count = len(items), sets.counts[row]
    return len(items)


@inline
def _hold_to_sides(
    task: RuleTask,
    space: Workspace,
    out: RuleColumns,
    row: int,
    sides: Ints,
    counter: SideCounter | None,
    width: int,
) -> tuple[int, int]:
    """Lay the itemset out again. Returns the top of the stack, and the number of rules written.

    The items that must stand on the right move there one by one. That gives the first rule.
    """
    cursor, items = space.cursor[0], space.items[: space.cursor[0].length]
    free = size = cursor.floor = 0
    for position, item in enumerate(items):
        space.positions[free] = position
        free += sides[item] == LEFT | RIGHT
        size += sides[item] == RIGHT
        if not sides[item]:
            return 0, 0
    largest = min(task.max_rhs, len(items) - 1)
    if size > largest:
        return 0, 0
    if size == 0:
        cursor.floor = free
        return free, 0
    space.sizes[free] = 0
    for position, item in enumerate(items):
        if sides[item] == RIGHT:
            space.positions[free] = position
            space.sizes[free] += 1
            _step_down(space, free, width)
    space.siblings[size - 1], space.siblings[size] = free, 0
    n_rules, _ = _grow(task, space, out, row, counter, _parent(space, size - 1, width), free + 1)
    if not n_rules or size == largest:
        return 0, n_rules
    cursor.floor = free
    return free + 1, n_rules


@inline
def _grow(
    task: RuleTask,
    space: Workspace,
    out: RuleColumns,
    row: int,
    counter: SideCounter | None,
    parent: _Parent,
    top: int,
) -> tuple[int, int]:
    """Write the confident children from `row` on, and their positions from `top` on.

    Returns how many there are, and the steps taken.
    """
    cursor = space.cursor[0]
    count, lhs = cursor.count, space.side[: cursor.length - parent.size - 1]
    subsets = space.subsets[cursor.offset - cursor.batch_offset :]
    n_rules = work = 0
    for position in space.positions[space.siblings[parent.size] : top]:
        if counter is not None:
            _copy_side(space.items, parent, position, _WHOLE_BLOCK, lhs)
        if counter is None and parent.size == 0:
            lhs_count, steps = task.sets.counts[subsets[position]], 1
        else:
            key = parent.lhs_key - space.item_keys[position]
            lhs_count, steps = _count(task.sets, counter, key, lhs)
        space.positions[top + n_rules], out.lhs_counts[row + n_rules] = position, lhs_count
        n_rules += count / lhs_count >= task.min_confidence
        work += steps
    children = space.positions[top : top + n_rules]
    return n_rules, work + _write(task, space, out, row, counter, parent, children)


@inline
def _write(
    task: RuleTask,
    space: Workspace,
    out: RuleColumns,
    first_row: int,
    counter: SideCounter | None,
    parent: _Parent,
    children: Ints,
) -> int:
    """Write all but the counts of the left sides, and return the steps taken."""
    cursor, work = space.cursor[0], 0
    count, rhs_size, lhs_size = cursor.count, parent.size + 1, cursor.length - parent.size - 1
    lhs_end, rhs_end = out.lhs_offsets[first_row], out.rhs_offsets[first_row]
    for row, position in enumerate(children, first_row):
        _copy_side(space.items, parent, position, _WHOLE_BLOCK, out.lhs[lhs_end:])
        rhs = out.rhs[rhs_end:][:rhs_size]
        if rhs_size == 1:
            item = rhs[0] = space.items[position]
            out.rhs_counts[row] = task.item_counts[item]
        else:
            _copy_side(space.items, parent, position, 0, rhs)
            key = cursor.key - parent.lhs_key + space.item_keys[position]
            out.rhs_counts[row], steps = _count(task.sets, counter, key, rhs)
            work += steps
        lhs_end, rhs_end = lhs_end + lhs_size, rhs_end + rhs_size
        out.counts[row], out.lhs_offsets[row + 1], out.rhs_offsets[row + 1] = (
            count,
            lhs_end,
            rhs_end,
        )
    return work


@inline
def _copy_side(items: Ints, parent: _Parent, position: int, flip: int, side: Ints) -> None:
    """Write a child's right side, or with `flip` its left. What follows that is overwritten."""
    size = 0
    for block, bits in enumerate(parent.mask):
        chosen = (bits | _bit(position, block, len(parent.mask))) ^ flip
        size = pack(side, size, load(items, block * BLOCK), chosen)


@inline
def _count(sets: SetIndex, counter: SideCounter | None, key: int, side: Ints) -> tuple[int, int]:
    if counter is not None:
        return count_side(counter, sets, key, side)
    return sets.counts[find_stored(sets, key)], 1
