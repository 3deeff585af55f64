"""What hierarchies ask of the walk: no item with its own ancestor, and a threshold for each item.

A node drops the candidates that are related to its item, so no candidate is related to the path.
Candidates may be related to each other: those are never optional, and a block skips the subsets
that hold both.

A set's threshold is the lowest of its items', so a frequent set can have infrequent subsets. But
the root lets items join in the order of their thresholds (Liu, Hsu and Ma, 1999). No candidate
then has a lower one than the path, and each branch is an ordinary search at its own threshold.

Closed and maximal sets then need other evidence. An excluded item is none against a set that holds
its relative, and one with a lower threshold can extend a set at a lower count. Such a search
*judges* its nodes here, one by one, and makes no blocks.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import (
    CLOSED,
    MAX_BLOCK,
    MAXIMAL,
    Goal,
    Node,
    Scratch,
    Stack,
    column_items,
    narrowed_goal,
    needs_evidence,
)
from basketry.engine.spans import Ints

_NEVER = 2**63 - 1


class Lineage(NamedTuple):
    """The ancestors and the threshold of each item, and one thread's work space."""

    starts: Ints
    ancestors: Ints
    thresholds: Ints
    root_tiers: Ints
    judges: bool
    clashes: Ints  # By a block's candidate: a bit for each earlier one that it is related to.


def new_lineage(ancestors: Ragged | None, thresholds: Ints | None, goal: Goal) -> Lineage | None:
    """None if there are neither ancestors nor thresholds."""
    if ancestors is None and thresholds is None:
        return None
    tiers, judges = (
        goal.tiers,
        goal.kind == MAXIMAL or (goal.kind == CLOSED and ancestors is not None),
    )
    if ancestors is None:
        ancestors = Ragged(np.zeros(len(tiers) + 1, np.int64), np.empty(0, np.int32))
    if thresholds is None:
        thresholds = np.zeros(len(tiers), np.int64)
    else:
        tiers = np.searchsorted(np.unique(thresholds), thresholds).astype(np.int32)
    clashes = np.empty(MAX_BLOCK, np.int64)
    return Lineage(ancestors.offsets, ancestors.values, thresholds, tiers, judges, clashes)


@inline
def goal_of_visit(lineage: Lineage, goal: Goal, stack: Stack, node: Node) -> Goal:
    """The goal for the next child. The root has no optional items: they would set thresholds."""
    max_block = 0 if lineage.judges else goal.max_block
    if node.depth == 0:
        return narrowed_goal(goal, 0, 0, 0, max_block, lineage.root_tiers)
    parent = stack.frames[node.depth]
    item = column_items(stack.arena, parent)[parent.next_child]
    threshold = min(lineage.thresholds[item], _threshold_of(lineage, stack.path[: parent.length]))
    min_count = 0 if goal.kind == MAXIMAL else threshold
    return narrowed_goal(goal, min_count, threshold, goal.max_optional, max_block, goal.tiers)


@inline
def _threshold_of(lineage: Lineage, items: Ints) -> int:
    threshold = _NEVER
    for item in items:
        threshold = min(threshold, lineage.thresholds[item])
    return threshold


@inline
def _are_related(lineage: Lineage, one: int, other: int) -> bool:
    related = False
    for ancestor in lineage.ancestors[lineage.starts[one] : lineage.starts[one + 1]]:
        related |= ancestor == other
    for ancestor in lineage.ancestors[lineage.starts[other] : lineage.starts[other + 1]]:
        related |= ancestor == one
    return related


@inline
def drop_relatives(lineage: Lineage, items: Ints, path: Ints, node: Node, scratch: Scratch) -> None:
    """Keep the candidates that can join the path, whose last item is new."""
    item, threshold, n_left = path[len(path) - 1], _threshold_of(lineage, path), 0
    for column in scratch.chosen[: node.n_chosen]:
        scratch.chosen[n_left] = column
        is_frequent = scratch.counts[column] >= threshold
        n_left += is_frequent & (not _are_related(lineage, item, items[column]))
    node.effort += 8 * node.n_chosen
    node.n_chosen = n_left


@inline
def has_relative(lineage: Lineage, items: Ints, item: int, columns: Ints) -> bool:
    related = False
    for column in columns:
        related |= _are_related(lineage, item, items[column])
    return related


@inline
def _is_related_to_newest(lineage: Lineage, item: int, stack: Stack, node: Node) -> bool:
    """To an item that joined the path at this node. Relatives of the others are gone already."""
    related = False
    for own in stack.path[stack.frames[node.depth].length : node.length]:
        related |= _are_related(lineage, item, own)
    return related


@inline
def sift_evidence(lineage: Lineage, stack: Stack, node: Node, scratch: Scratch) -> bool:
    """Keep the excluded items that can extend a set here. False if one extends them all."""
    items, n_left = column_items(stack.arena, stack.frames[node.depth]), 0
    threshold = _threshold_of(lineage, stack.path[: node.length]) if node.depth else 0
    for column in scratch.barred[: node.n_barred]:
        item, count = items[column], scratch.counts[column]
        is_frequent = count >= min(threshold, lineage.thresholds[item])
        if is_frequent and not _is_related_to_newest(lineage, item, stack, node):
            chosen = scratch.chosen[: node.n_chosen]
            if count == node.count and not has_relative(lineage, items, item, chosen):
                return False
            scratch.barred[n_left] = column
            n_left += 1
    node.effort += 8 * node.n_barred
    node.n_barred = n_left
    return True


@inline
def may_look_ahead(
    lineage: Lineage, goal: Goal, stack: Stack, node: Node, scratch: Scratch
) -> bool:
    """A maximal set can take all candidates at once only if that is allowed and frequent.

    The excluded items then get their counts in that set.
    """
    if goal.kind != MAXIMAL:
        return True
    if node.full_count < max(goal.min_count, _threshold_of(lineage, stack.path[: node.length])):
        return False
    items, chosen = column_items(stack.arena, stack.frames[node.depth]), scratch.chosen
    for place in range(1, node.n_chosen):
        if has_relative(lineage, items, items[chosen[place]], chosen[:place]):
            return False
    for column in scratch.barred[: node.n_barred]:
        scratch.counts[column] = scratch.full_counts[column]
    return True


@inline
def is_beaten(lineage: Lineage, goal: Goal, stack: Stack, node: Node, scratch: Scratch) -> bool:
    """Whether the path is not closed or not maximal. The root's may not even be frequent."""
    items = column_items(stack.arena, stack.frames[node.depth])
    threshold = _threshold_of(lineage, stack.path[: node.length])
    for place in range((node.n_chosen + node.n_barred) * needs_evidence(goal)):
        is_chosen = place < node.n_chosen
        column = scratch.chosen[place] if is_chosen else scratch.barred[place - node.n_chosen]
        item = items[column]
        bar = node.count if goal.kind == CLOSED else min(threshold, lineage.thresholds[item])
        if scratch.counts[column] >= bar and not _is_related_to_newest(lineage, item, stack, node):
            return True
    return bool(node.count < threshold)


@inline
def note_clashes(lineage: Lineage, items: Ints, chosen: Ints) -> None:
    for place, column in enumerate(chosen):
        clashes = 0
        for earlier in range(place):
            clashes |= _are_related(lineage, items[column], items[chosen[earlier]]) << earlier
        lineage.clashes[place] = clashes


@inline
def keep_unrelated(lineage: Lineage, node: Node, scratch: Scratch) -> None:
    """Filter the subsets that a block has found."""
    n_left = 0
    for place, subset in enumerate(scratch.found[: node.n_found]):
        clashes = 0
        for candidate in range(node.n_chosen):
            clashes |= lineage.clashes[candidate] * (subset >> candidate & 1)
        scratch.found[n_left], scratch.found_counts[n_left] = subset, scratch.found_counts[place]
        n_left += subset & clashes == 0
    node.n_found = n_left
