"""Keeps an item and its own ancestor out of one set, in a search for all frequent sets.

A node drops the candidates that are related to its item, so no candidate is related to the path.
Candidates may be related to each other: those are never optional, and a block skips the subsets
that hold both.
"""

from typing import NamedTuple

from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import Node, Scratch
from basketry.engine.spans import Ints


class Lineage(NamedTuple):
    """The ancestors of each item, and one thread's work space."""

    starts: Ints
    ancestors: Ints
    clashes: Ints  # By a block's candidate: a bit for each earlier one that it is related to.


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
