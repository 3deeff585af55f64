"""What hierarchies ask of the walk: no item with its own ancestor, and a threshold for each item.

A node drops the candidates that are related to its item, so no candidate is related to the path.
Candidates may be related to each other: those are never optional, and a block skips the subsets
that hold both. That serves all frequent sets and generators.

A set's threshold is the lowest of its items', so a frequent set can have infrequent subsets. But
the root lets items join in the order of their thresholds (Liu, Hsu and Ma, 1999). No candidate
then has a lower one than the path, and each branch is an ordinary search at its own threshold.
That serves every kind but maximal.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import (
    MAX_BLOCK,
    Goal,
    Node,
    Scratch,
    Stack,
    column_items,
    narrowed_goal,
)
from basketry.engine.spans import Ints


class Lineage(NamedTuple):
    """The ancestors and the threshold of each item, and one thread's work space."""

    starts: Ints
    ancestors: Ints
    thresholds: Ints
    root_tiers: Ints
    clashes: Ints  # By a block's candidate: a bit for each earlier one that it is related to.


def new_lineage(ancestors: Ragged | None, thresholds: Ints | None, tiers: Ints) -> Lineage | None:
    """None if there are neither ancestors nor thresholds. `tiers` is the usual growth order."""
    if ancestors is None and thresholds is None:
        return None
    if ancestors is None:
        ancestors = Ragged(np.zeros(len(tiers) + 1, np.int64), np.empty(0, np.int32))
    if thresholds is None:
        thresholds = np.zeros(len(tiers), np.int64)
    else:
        tiers = np.searchsorted(np.unique(thresholds), thresholds).astype(np.int32)
    clashes = np.empty(MAX_BLOCK, np.int64)
    return Lineage(ancestors.offsets, ancestors.values, thresholds, tiers, clashes)


@inline
def goal_of_visit(lineage: Lineage, goal: Goal, stack: Stack, node: Node) -> Goal:
    """The goal for the next child. The root has no optional items: they would set thresholds."""
    if node.depth == 0:
        return narrowed_goal(goal, 0, 0, lineage.root_tiers)
    parent = stack.frames[node.depth]
    threshold = lineage.thresholds[column_items(stack.arena, parent)[parent.next_child]]
    for item in stack.path[: parent.length]:
        threshold = min(threshold, lineage.thresholds[item])
    return narrowed_goal(goal, threshold, goal.max_optional, goal.tiers)


@inline
def _are_related(lineage: Lineage, one: int, other: int) -> bool:
    related = False
    for ancestor in lineage.ancestors[lineage.starts[one] : lineage.starts[one + 1]]:
        related |= ancestor == other
    for ancestor in lineage.ancestors[lineage.starts[other] : lineage.starts[other + 1]]:
        related |= ancestor == one
    return related


@inline
def drop_relatives(lineage: Lineage, items: Ints, item: int, node: Node, scratch: Scratch) -> None:
    n_left = 0
    for column in scratch.chosen[: node.n_chosen]:
        scratch.chosen[n_left] = column
        n_left += not _are_related(lineage, item, items[column])
    node.effort += 8 * node.n_chosen
    node.n_chosen = n_left


@inline
def has_relative(lineage: Lineage, items: Ints, item: int, columns: Ints) -> bool:
    related = False
    for column in columns:
        related |= _are_related(lineage, item, items[column])
    return related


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
