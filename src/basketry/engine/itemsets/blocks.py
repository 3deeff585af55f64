"""The whole subtree of a node with few candidates, without frames.

Most nodes lie near the leaves, where setting up frames would cost more than counting. So the
subsets of a node's candidates are counted directly, as bit masks. The eight subsets of the
first three candidates fill the lanes of a vector, and a *group* is that vector joined with one
subset of the other candidates. Each further candidate extends every frequent group so far.
"""

from typing import NamedTuple

from basketry.engine.bits import popcount
from basketry.engine.compiling import inline
from basketry.engine.itemsets.relatives import Lineage
from basketry.engine.itemsets.state import (
    ALL,
    CLOSED,
    GENERATORS,
    Frame,
    Goal,
    Node,
    Scratch,
    column_bases,
    needs_evidence,
    whole_vectors,
)
from basketry.engine.lanes import (
    LANES,
    Vector,
    blend,
    lane_numbers,
    load,
    popcounts,
    splat,
    store,
)
from basketry.engine.moving import pack
from basketry.engine.spans import Ints

_IN_LANES = 3


class Block(NamedTuple):
    """Work space at the end of the arena."""

    counts: Ints  # By subset.
    groups: Ints  # The first subset of each frequent group, ascending.
    lane_rows: Ints  # By live word: a vector with the rows of each subset of the first candidates.
    column_rows: Ints  # By live word: the rows of one column.
    group_rows: Ints  # By frequent group, `pitch` apart, and by live word.
    pitch: int


@inline
def block_size(node: Node) -> int:
    n_subsets = (1 << node.n_chosen) + 2 * LANES
    return int(2 * n_subsets + whole_vectors(node.n_live) * (LANES + 2 + n_subsets // LANES))


@inline
def search_block(
    goal: Goal, arena: Ints, parent: Frame, node: Node, scratch: Scratch, lineage: Lineage | None
) -> None:
    """List in `found` the subsets of the node's candidates that are to be reported."""
    n_subsets, pitch = max(1 << node.n_chosen, LANES), whole_vectors(node.n_live)
    counts = arena[parent.arena_end :]
    groups = counts[n_subsets + LANES :]
    lane_rows = groups[n_subsets:]
    column_rows = lane_rows[LANES * pitch :]
    block = Block(counts, groups, lane_rows, column_rows, column_rows[pitch:], pitch)

    required = node.length - node.n_optional
    n_groups = _count_groups(goal, arena, parent, node, scratch, block, lineage)
    n_found = 0
    for place in range(n_groups):
        subsets, group_counts = lane_numbers() + groups[place], load(counts, groups[place])
        sizes = popcounts(subsets)
        keep = (group_counts >= goal.floor) & (sizes < goal.max_length - required + 1)
        keep &= sizes >= goal.min_length - node.length
        if goal.kind != ALL:
            bar = splat(goal.min_count) if goal.kind > CLOSED else group_counts
            keep &= ~_beaten_by_candidates(goal, node, counts, groups[place], bar)
            for column in scratch.barred[: node.n_barred]:
                if keep == 0:
                    break
                keep &= _count_with(arena, parent, column, node, scratch, block, place) < bar
        pack(scratch.found_counts, n_found, group_counts, keep)
        n_found = pack(scratch.found, n_found, subsets, keep)
    node.n_found = n_found
    node.effort += n_groups * (2 + node.n_barred) * (node.n_live + 8)


@inline
def _count_groups(
    goal: Goal,
    arena: Ints,
    parent: Frame,
    node: Node,
    scratch: Scratch,
    block: Block,
    lineage: Lineage | None,
) -> int:
    """Count every subset that can be frequent, and return the number of frequent groups."""
    n_live, pitch, base = node.n_live, block.pitch, column_bases(arena, parent)[0]
    most_added = goal.max_length - node.length + node.n_optional + needs_evidence(goal)
    if needs_evidence(goal):
        for subset in range(0, (1 << node.n_chosen) + LANES, LANES):
            store(block.counts, subset, splat(0))
    store(block.counts, 0, _count_first_group(arena, node, scratch, block, base))
    block.groups[0], n_groups = 0, 1
    for candidate in range(_IN_LANES, node.n_chosen):
        column = arena[scratch.chosen[candidate] :]
        for word in range(n_live):
            block.column_rows[word] = column[scratch.live_starts[word]]
        for place in range(n_groups):
            if lineage is not None and block.groups[place] & lineage.clashes[candidate]:
                continue
            old_rows = block.group_rows[place * pitch :]
            new_rows = block.group_rows[n_groups * pitch :]
            counts = splat(base)
            for word in range(n_live):
                rows = new_rows[word] = old_rows[word] & block.column_rows[word]
                shared = load(block.lane_rows, word * LANES) & rows
                counts += popcounts(shared) << scratch.live_shifts[word]
            group = block.groups[n_groups] = block.groups[place] | 1 << candidate
            store(block.counts, group, counts)
            n_groups += (counts >= goal.min_count) & (popcount(group) <= most_added)
    return n_groups


@inline
def _count_first_group(
    arena: Ints, node: Node, scratch: Scratch, block: Block, base: int
) -> Vector:
    last = node.n_chosen - 1
    first, second, third = (
        scratch.chosen[0],
        scratch.chosen[min(1, last)],
        scratch.chosen[min(2, last)],
    )
    counts = splat(base)
    for word in range(node.n_live):
        columns, rows = arena[scratch.live_starts[word] :], splat(scratch.live_rows[word])
        rows = blend(0b10101010, rows & columns[first], rows)
        rows = blend(0b11001100, rows & columns[second], rows)
        rows = blend(0b11110000, rows & columns[third], rows)
        store(block.lane_rows, word * LANES, rows)
        block.group_rows[word] = -1
        counts += popcounts(rows) << scratch.live_shifts[word]
    # The table may have dropped rows that hold only the node's own item.
    counts = blend(1, splat(node.count), counts)
    return blend(lane_numbers() < 1 << node.n_chosen, counts, 0)


@inline
def _beaten_by_candidates(goal: Goal, node: Node, counts: Ints, group: int, bar: Vector) -> int:
    """The lanes of a group that one candidate more shows to be not closed or not maximal, or
    that one candidate less shows to be no generator."""
    beaten = 0
    for candidate in range(node.n_chosen):
        bit = 1 << candidate
        without = ((lane_numbers() + group) & bit) == 0
        if goal.kind != GENERATORS:
            beaten |= without & (load(counts, group + (bit & ~group)) >= bar)
        elif group & bit:
            beaten |= load(counts, group - bit) == bar
    return beaten


@inline
def _count_with(
    arena: Ints, parent: Frame, column: int, node: Node, scratch: Scratch, block: Block, place: int
) -> Vector:
    """The counts of a frequent group's subsets together with an excluded column."""
    counts = splat(column_bases(arena, parent)[column])
    group_rows = block.group_rows[place * block.pitch :]
    for word in range(node.n_live):
        rows = group_rows[word] & arena[scratch.live_starts[word] + column]
        shared = load(block.lane_rows, word * LANES) & rows
        counts += popcounts(shared) << scratch.live_shifts[word]
    return counts
