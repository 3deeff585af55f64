"""Counts very many candidate pairs from the rows, one first item at a time."""

from typing import NamedTuple

import numpy as np

from basketry.algorithms.job import STEP_WORK, Work
from basketry.algorithms.rows import Rows, transposed
from basketry.algorithms.trie import ROOT, Nodes
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints


class Pairs(NamedTuple):
    """The wanted pairs as a linked list for each first item, ending at ROOT."""

    heads: Ints
    links: Ints


def count_pairs(nodes: Nodes, pairs: Pairs, rows: Rows) -> Work[None]:
    """Add to the counts of the pairs' nodes."""
    n_items, starts = len(pairs.heads), rows.baskets.offsets
    holders = transposed(rows.baskets, n_items)
    given = (holders.offsets, holders.values, rows.weights)
    later = (starts, starts[:-1].copy(), np.empty_like(holders.values))
    together, item = np.zeros(n_items, np.int64), n_items
    while item:
        item = _count_pairs(nodes, pairs, given, later, together, item)
        yield


@kernel
def _count_pairs(
    nodes: Nodes,
    pairs: Pairs,
    holders: tuple[Ints, Ints, Ints],
    later: tuple[Ints, Ints, Ints],
    together: Ints,
    item: int,
) -> int:
    """Count the pairs of some items below `item`, and give the last of those.

    Items are taken from the highest down, and `later` lists in each row those already taken.
    """
    offsets, rows, weights = holders
    starts, ends, partners = later
    work = 0
    while item and work < STEP_WORK:
        item -= 1
        node = pairs.heads[item]
        # A row also counts items that make no wanted pair. Those totals are never read.
        while node != ROOT:
            together[nodes.items[node]] = 0
            node = pairs.links[node]
            work += 2
        for row in rows[offsets[item] : offsets[item + 1]]:
            weight = weights[row]
            for partner in partners[starts[row] : ends[row]]:
                together[partner] += weight
            partners[ends[row]] = item
            ends[row] += 1
            work += ends[row] - starts[row]
        node = pairs.heads[item]
        while node != ROOT:
            nodes.counts[node] += together[nodes.items[node]]
            node = pairs.links[node]
    return item
