"""Splits itemsets into confident rules, depth first over the right-hand side.

Moving an item from left to right can only lower confidence (Agrawal and Srikant, 1994). So a
right-hand side grows only from a confident rule, and only by an item that its parent could take.

The stack holds rules that are written but not grown yet. Siblings lie together, so the items that
a rule may take are those of the entries just below it. An itemset starts as one entry for each item
that is free to move, which is never taken off, and above them the root: the split with only those
items on the right that may not stand on the left. A right-hand side is a mask over the itemset's
positions, in blocks of one vector, and `masks` has that of each size on the current path.

A rule's children are first all tested, with no branch, so that their look-ups overlap. Only then
are the confident ones written.
"""

from typing import Any, NamedTuple

from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import NARROW_LANES, load
from basketry.engine.moving import pack
from basketry.engine.set_index import SetIndex, find_stored, prefetch_subsets
from basketry.engine.side_counts import SideCounter, count_side
from basketry.engine.spans import Ints, Records, record_type

LEFT, RIGHT = 1, 2
"""Flags for the sides on which an item may stand."""

BLOCK = NARROW_LANES
_WHOLE_BLOCK = (1 << BLOCK) - 1
_NO_POSITION = -1
_STEP_WORK = 1 << 22
_PREFETCH_DISTANCE = 2

# `position` is the item that the entry moved right, and `siblings` where its siblings start.
ENTRY = record_type("position", "rhs_size", "lhs_key", "siblings")

# Rows `next` to `stop` are untouched, and the entries from `floor` to `top` are still to be taken
# off. The other fields describe the itemset that is being split.
CURSOR = record_type("next", "stop", "floor", "top", "length", "count", "key")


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


class _Split(NamedTuple):
    """A rule. On its right are the items under `mask` and the one at `position`."""

    mask: Ints
    position: int
    size: int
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
    stack, cursor = space.stack, space.cursor[0]
    width = 1 if blocks is None else blocks
    rows = work = 0
    top = cursor.top
    while work < _STEP_WORK and _has_room(out, rows, width * BLOCK):
        if top == cursor.floor:
            if cursor.next == cursor.stop:
                break
            top = _start_itemset(task, space, width)
            work += cursor.length
            if sides is not None and top:
                top, rows = _hold_to_sides(task, space, out, rows, sides, counter, width)
            continue
        top -= 1
        position, size = stack[top].position, stack[top].rhs_size
        lhs_key, siblings, children = stack[top].lhs_key, stack[top].siblings, top
        mask = space.masks[size * width :][:width]
        if position != _NO_POSITION:
            for block in range(width):
                mask[block] = space.masks[(size - 1) * width + block] | _bit(position, block)
        for sibling in range(siblings, children):
            position = stack[sibling].position
            key = lhs_key - task.sets.keys[space.items[position]]
            split = _Split(mask, position, size + 1, key)
            confident, steps = _test(task, space, counter, split, out, rows + top - children)
            _set_entry(stack[top], position, size + 1, key, children)
            top += confident
            work += steps
        for child in range(children, top):
            split = _Split(mask, stack[child].position, size + 1, stack[child].lhs_key)
            work += _write(task, space, counter, split, out, rows)
            rows += 1
        if top == children + 1 or size + 1 >= min(task.max_rhs, cursor.length - 1):
            top = children
    cursor.top = top
    return rows


@inline
def _has_room(out: RuleColumns, rows: int, longest: int) -> bool:
    """Whether all children of one rule fit, with a vector to spare."""
    items: int = max(out.lhs_offsets[rows], out.rhs_offsets[rows]) + longest * (longest + 1)
    return rows + longest <= len(out.counts) and items <= len(out.lhs)


@inline
def _bit(position: int, block: int) -> int:
    return (position >> 4 == block) << (position & (BLOCK - 1))


@inline
def _set_entry(entry: Any, position: int, rhs_size: int, lhs_key: int, siblings: int) -> None:
    entry.position = position
    entry.rhs_size = rhs_size
    entry.lhs_key = lhs_key
    entry.siblings = siblings


@inline
def _start_itemset(task: RuleTask, space: Workspace, width: int) -> int:
    """Lay out the next itemset with every item free, and return the top of the stack."""
    sets, cursor = task.sets, space.cursor[0]
    row = cursor.next
    cursor.next += 1
    cursor.floor = 0
    start, length = sets.offsets[row], sets.offsets[row + 1] - sets.offsets[row]
    if length < 2 or not task.wanted[row]:
        return 0
    prefetch_subsets(sets, min(row + _PREFETCH_DISTANCE, cursor.stop - 1))
    for position in range(length):
        space.items[position] = sets.items[start + position]
        space.stack[position].position = position
    space.masks[:width] = 0
    _set_entry(space.stack[length], _NO_POSITION, 0, sets.set_keys[row], 0)
    cursor.floor = cursor.length = length
    cursor.count, cursor.key = sets.counts[row], sets.set_keys[row]
    return int(length) + 1


@inline
def _hold_to_sides(
    task: RuleTask,
    space: Workspace,
    out: RuleColumns,
    rows: int,
    sides: Ints,
    counter: SideCounter | None,
    width: int,
) -> tuple[int, int]:
    """Lay the itemset out again, and write its root if that is a rule. Returns `top` and `rows`."""
    cursor, mask = space.cursor[0], space.masks[:width]
    free = size = cursor.floor = 0
    lhs_key = cursor.key
    for position, item in enumerate(space.items[: cursor.length]):
        if sides[item] == LEFT | RIGHT:
            space.stack[free].position = position
            free += 1
        elif sides[item] == RIGHT:
            mask[position >> 4] |= _bit(position, position >> 4)
            lhs_key -= task.sets.keys[item]
            size += 1
        elif sides[item] != LEFT:
            return 0, rows
    largest = min(task.max_rhs, cursor.length - 1)
    root = _Split(mask, _NO_POSITION, size, lhs_key)
    if size > largest or (size and not _test(task, space, counter, root, out, rows)[0]):
        return 0, rows
    if size:
        _write(task, space, counter, root, out, rows)
    space.masks[size * width : (size + 1) * width] = mask
    _set_entry(space.stack[free], _NO_POSITION, size, lhs_key, 0)
    cursor.floor = free
    return free + (size < largest), rows + (size > 0)


@inline
def _test(
    task: RuleTask,
    space: Workspace,
    counter: SideCounter | None,
    split: _Split,
    out: RuleColumns,
    row: int,
) -> tuple[bool, int]:
    """Note the count of a rule's left side at `row`. Returns if it is confident, and the steps."""
    cursor = space.cursor[0]
    lhs = space.side[: cursor.length - split.size]
    if counter is not None:
        _copy_side(space.items, split, _WHOLE_BLOCK, lhs)
    lhs_count, steps = _count(task.sets, counter, split.lhs_key, lhs)
    out.lhs_counts[row] = lhs_count
    return cursor.count / lhs_count >= task.min_confidence, steps


@inline
def _write(
    task: RuleTask,
    space: Workspace,
    counter: SideCounter | None,
    split: _Split,
    out: RuleColumns,
    row: int,
) -> int:
    """Write the rest of a rule that has passed its test, and return the steps taken."""
    cursor, lhs_start, rhs_start = space.cursor[0], out.lhs_offsets[row], out.rhs_offsets[row]
    out.counts[row] = cursor.count
    out.lhs_offsets[row + 1] = lhs_start + cursor.length - split.size
    out.rhs_offsets[row + 1] = rhs_start + split.size
    _copy_side(space.items, split, _WHOLE_BLOCK, out.lhs[lhs_start:])
    rhs, steps = out.rhs[rhs_start:][: split.size], 0
    if split.size == 1 and split.position != _NO_POSITION:
        item = rhs[0] = space.items[split.position]
        out.rhs_counts[row] = task.item_counts[item]
    else:
        _copy_side(space.items, split, 0, rhs)
        out.rhs_counts[row], steps = _count(task.sets, counter, cursor.key - split.lhs_key, rhs)
    return steps


@inline
def _copy_side(items: Ints, split: _Split, flip: int, side: Ints) -> None:
    """Write the right-hand side, or with `flip` the left. What follows it is overwritten."""
    size = 0
    for block, bits in enumerate(split.mask):
        chosen = (bits | _bit(split.position, block)) ^ flip
        size = pack(side, size, load(items, block * BLOCK), chosen)


@inline
def _count(sets: SetIndex, counter: SideCounter | None, key: int, side: Ints) -> tuple[int, int]:
    if counter is not None:
        return count_side(counter, sets, key, side)
    return sets.counts[find_stored(sets, key)], 1
