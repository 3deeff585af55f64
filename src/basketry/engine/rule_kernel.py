"""Splits itemsets into confident rules, depth first over the right-hand side.

Moving an item from left to right can only lower confidence (Agrawal and Srikant, 1994). So a
right-hand side grows only from a confident rule, and only by an item that its parent could take.

The stack holds confident rules that are not written yet. Siblings lie together, so the items that
a rule may take are those of the entries just below it. An itemset starts as one entry for each item
that is free to move, which is never taken off, and above them the root: the split with only those
items on the right that may not stand on the left. A right-hand side is a mask over the itemset's
positions, in blocks of one vector, and `masks` has that of each size on the current path.
"""

from typing import Any, NamedTuple

from basketry.engine.bits import popcount
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import NARROW_LANES, compress, load, store
from basketry.engine.set_index import SetIndex, find_stored, items_at, prefetch_subsets
from basketry.engine.side_counts import SideCounter, count_side
from basketry.engine.spans import Ints, Records, record_type

LEFT, RIGHT = 1, 2
"""Flags for the sides on which an item may stand."""

BLOCK = NARROW_LANES
_WHOLE_BLOCK = (1 << BLOCK) - 1
_STEP_WORK = 1 << 22
_PREFETCH_DISTANCE = 2

# `position` is the item that the entry moved right, and `siblings` where its siblings start.
ENTRY = record_type("position", "rhs_size", "rhs_key", "lhs_count", "siblings")

# Rows `next` to `stop` are untouched, and the entries from `floor` to `top` are still to be taken
# off. The other fields describe the itemset that is being split.
CURSOR = record_type("next", "stop", "floor", "top", "length", "count", "key", "root_size")


class RuleTask(NamedTuple):
    """What all threads share."""

    sets: SetIndex
    item_counts: Ints
    sides: Ints
    """LEFT, RIGHT, both or neither for each item."""
    wanted: Ints
    """For each row of the index, whether to split it."""
    min_confidence: float
    max_rhs: int


class Workspace(NamedTuple):
    cursor: Records
    stack: Records
    masks: Ints
    items: Ints
    side: Ints


class RuleColumns(NamedTuple):
    lhs_offsets: Ints
    lhs: Ints
    rhs_offsets: Ints
    rhs: Ints
    counts: Ints
    lhs_counts: Ints
    rhs_counts: Ints


@kernel
def write_rules(
    task: RuleTask, space: Workspace, counter: SideCounter | None, out: RuleColumns
) -> int:
    """Go on until `out` is full or a step's work is done, and return the number of rules.

    Without a counter, every side must be in the index.
    """
    index, stack, cursor = task.sets, space.stack, space.cursor[0]
    rows = work = lhs_end = rhs_end = 0
    top = cursor.top
    spare = len(space.items)
    while rows < len(out.counts) and work < _STEP_WORK:
        if top == cursor.floor:
            if cursor.next == cursor.stop:
                break
            top = _start_itemset(task, space)
            work += cursor.length
            continue
        if lhs_end + spare > len(out.lhs) or rhs_end + spare > len(out.rhs):
            break
        top -= 1
        entry = stack[top]
        size, rhs_key, siblings = entry.rhs_size, entry.rhs_key, entry.siblings
        length, count, lhs_key = cursor.length, cursor.count, cursor.key - rhs_key
        blocks = (length + BLOCK - 1) >> 4
        mask = space.masks[size * blocks : (size + 1) * blocks]
        lhs_count = entry.lhs_count
        if size > cursor.root_size:
            for block in range(blocks):
                moved = (block == entry.position >> 4) << (entry.position & (BLOCK - 1))
                mask[block] = space.masks[(size - 1) * blocks + block] | moved
        elif size > 0:
            lhs_count, steps = _count_lhs(task, space, counter, lhs_key, mask, length, -1)
            work += steps
            if count / lhs_count < task.min_confidence:
                continue
        if size > 0:
            _copy_side(space.items, mask, _WHOLE_BLOCK, out.lhs[lhs_end:])
            _copy_side(space.items, mask, 0, out.rhs[rhs_end:])
            if size == 1 and cursor.root_size == 0:
                rhs_count = task.item_counts[space.items[entry.position]]
            else:
                rhs_count, steps = _count(index, counter, rhs_key, out.rhs[rhs_end:][:size])
                work += steps
            lhs_end += length - size
            rhs_end += size
            out.counts[rows] = count
            out.lhs_counts[rows] = lhs_count
            out.rhs_counts[rows] = rhs_count
            rows += 1
            out.lhs_offsets[rows] = lhs_end
            out.rhs_offsets[rows] = rhs_end
        if size < min(task.max_rhs, length - 1):
            first_child = top
            for sibling in range(siblings, first_child):
                position = stack[sibling].position
                item_key = index.keys[space.items[position]]
                key = lhs_key - item_key
                lhs_count, steps = _count_lhs(task, space, counter, key, mask, length, position)
                _set_entry(stack[top], position, size + 1, rhs_key + item_key, first_child)
                stack[top].lhs_count = lhs_count
                top += count / lhs_count >= task.min_confidence
                work += steps
    cursor.top = top
    return rows


@inline
def _set_entry(entry: Any, position: int, rhs_size: int, rhs_key: int, siblings: int) -> None:
    entry.position = position
    entry.rhs_size = rhs_size
    entry.rhs_key = rhs_key
    entry.siblings = siblings


@inline
def _start_itemset(task: RuleTask, space: Workspace) -> int:
    """Lay out the next itemset, and return the top of the stack."""
    index, cursor = task.sets, space.cursor[0]
    row = cursor.next
    cursor.next += 1
    cursor.floor = cursor.length = 0
    if not task.wanted[row]:
        return 0
    prefetch_subsets(index, items_at(index, min(row + _PREFETCH_DISTANCE, cursor.stop - 1)))
    items = items_at(index, row)
    key = free = forced = forced_key = 0
    for position in range(len(items) - 1, -1, -1):
        item = items[position]
        if task.sides[item] == 0:
            return 0
        space.items[position] = item
        key += index.keys[item]
        space.stack[free].position = position
        free += task.sides[item] == LEFT | RIGHT
        forced += task.sides[item] == RIGHT
    if forced > min(task.max_rhs, len(items) - 1):
        return 0
    blocks = (len(items) + BLOCK - 1) >> 4
    mask = space.masks[forced * blocks : (forced + 1) * blocks]
    mask[:] = 0
    if forced:
        for position, item in enumerate(items):
            if task.sides[item] == RIGHT:
                mask[position >> 4] |= 1 << (position & (BLOCK - 1))
                forced_key += index.keys[item]
    _set_entry(space.stack[free], 0, forced, forced_key, 0)
    cursor.floor, cursor.root_size = free, forced
    cursor.length, cursor.count, cursor.key = len(items), index.counts[row], key
    return free + 1


@inline
def _copy_side(items: Ints, mask: Ints, flip: int, side: Ints) -> None:
    """Write the items under `mask ^ flip`. What follows them in `side` is arbitrary."""
    size = 0
    for block, chosen in enumerate(mask):
        store(side, size, compress(load(items, block * BLOCK), chosen ^ flip))
        size += popcount(chosen ^ flip)


@inline
def _count(index: SetIndex, counter: SideCounter | None, key: int, side: Ints) -> tuple[int, int]:
    if counter is not None:
        return count_side(counter, index, key, side)
    return index.counts[find_stored(index, key)], 1


@inline
def _count_lhs(
    task: RuleTask,
    space: Workspace,
    counter: SideCounter | None,
    key: int,
    rhs_mask: Ints,
    length: int,
    leaving: int,
) -> tuple[int, int]:
    """The count of the items outside `rhs_mask`, without the one at position `leaving`."""
    size = 0
    if counter is not None:
        for position in range(length):
            space.side[size] = space.items[position]
            on_right = (rhs_mask[position >> 4] >> (position & (BLOCK - 1))) & 1
            size += (on_right == 0) & (position != leaving)
    return _count(task.sets, counter, key, space.side[:size])
