"""The kernel of FP-growth (Han, Pei and Yin, 2000): a machine that can stop between any two paths.

All trees lie on one stack of records. A tree is its header table (an item's code, count and first
node-link), then its root, then its nodes, whose `item` is a place in that table. For each item
from the last up, the machine gathers the conditional pattern base along the node-links, selects
the base's frequent items and inserts its paths into a new tree. The baskets are the first base.

The unbranched top of a tree is its *trunk*: the single path, or the single prefix path. No base is
gathered for a trunk item. It makes a set with every subset of the trunk above it, at its own
count, and the whole trunk is optional for all sets from the branching part.
"""

from typing import NamedTuple

import numpy as np

from basketry.algorithms.output import Families, add_family, is_full
from basketry.algorithms.rows import DROPPED
from basketry.engine.bits import bit_length, prefetch, shift_right
from basketry.engine.bounds import Gauges, measure, prospects, weigh_candidates
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints, Records, record_type

# Only a node's first child is linked from it. The others are in a hash table, so that a wide tree
# costs no search through siblings, and the new tail of a path no hashing.
NODE = np.dtype([*((name, "i4") for name in ("item", "parent", "link", "child")), ("count", "i8")])
TREE = record_type("header", "root", "fork", "end", "items_left", "n_members")
STATE = record_type(
    *("phase", "depth", "n_paths", "n_items", "n_kept", "path", "dropped_paths", "slot_bits"),
    *("nodes_needed", "n_nodes", "n_candidates"),
)
GATHER, SELECT, SIFT, OPEN, INSERT, BUILT = range(6)
NO_NODE = 0
BARRED = -2
"""The number of a frequent item that a constraint has ruled out."""

_SCRAMBLE = 0x2545F4914F6CDD1D


class Base(NamedTuple):
    """Paths from the leaf up, with items as places in the header of the tree that they are from."""

    offsets: Ints
    items: Ints
    weights: Ints  # Negative once a constraint has dropped the path.
    counts: Ints  # By item.
    numbers: Ints  # By item: its place in the new header, DROPPED or BARRED.


class Forest(NamedTuple):
    state: Records
    trees: Records  # By depth. Tree 0 is only a header: the f-list.
    nodes: Records
    slots: Ints
    base: Base
    kept: Ints  # What is left of the path that is being inserted.
    members: Ints  # The current family.
    pattern: Ints  # Its required items.
    min_count: int
    max_length: int
    uses_trunks: bool


@kernel
def grow(forest: Forest, gauges: Gauges | None, out: Families, budget: int, shows: bool) -> None:
    """Work until the budget or the room is spent, or with `shows` until a tree has been built."""
    state = forest.state[0]
    while budget > 0 and state.depth >= 0 and not is_full(out):
        if state.phase == INSERT:
            budget -= _insert_paths(forest, budget)
            if shows and state.phase == BUILT:
                return
        elif state.phase == SELECT:
            budget -= _select_items(forest) + 8
            state.phase = OPEN if state.n_kept or shows else GATHER
            if gauges is not None and _bar_items(forest, gauges):
                state.phase, state.path, state.dropped_paths = SIFT, 0, 0
        elif state.phase == SIFT:
            if gauges is not None:
                budget -= _sift_paths(forest, gauges, budget)
        elif state.phase == OPEN:
            if not _open_tree(forest):
                return
        else:
            budget -= _next_item(forest, out) + 8


@inline
def _next_item(forest: Forest, out: Families) -> int:
    """Report the next item of the top tree and gather its base. Gives the work done."""
    state, nodes, base = forest.state[0], forest.nodes, forest.base
    tree = forest.trees[state.depth]
    state.phase = GATHER
    if not tree.items_left:
        state.depth -= 1
        return 0
    tree.items_left -= 1
    item, trunk = tree.items_left, tree.fork - tree.root
    entry, place = nodes[tree.header + item], tree.n_members + min(item, trunk)
    forest.members[place] = 2 * entry.item
    forest.pattern[state.depth - 1] = entry.item
    add_family(out, forest.members[: place + 1], entry.count)
    if item < trunk or state.depth >= forest.max_length:
        return 0
    forest.trees[state.depth + 1].n_members = place + 1
    base.counts[:item] = 0
    n_paths = end = 0
    leaf, fork = entry.link, tree.fork
    ahead = nodes[leaf].link
    while leaf != NO_NODE:
        weight, node = nodes[leaf].count, nodes[leaf].parent
        leaf, ahead = ahead, nodes[ahead].link
        # Linked nodes lie far apart, so the next two paths start to load while this one is read.
        prefetch(nodes, nodes[leaf].parent)
        prefetch(nodes, ahead)
        while node > fork:
            base.items[end] = nodes[node].item
            base.counts[nodes[node].item] += weight
            end += 1
            node = nodes[node].parent
        base.weights[n_paths] = weight
        n_paths += 1
        base.offsets[n_paths] = end
    base.numbers[:item] = 0
    state.phase, state.n_paths, state.n_items = SELECT, n_paths, item
    for count in base.counts[:item]:
        state.n_candidates += count > 0
    return end + n_paths


@inline
def _select_items(forest: Forest) -> int:
    state, base = forest.state[0], forest.base
    n_kept = 0
    for item in range(state.n_items):
        if base.numbers[item] != BARRED:
            frequent = base.counts[item] >= forest.min_count
            base.numbers[item] = n_kept if frequent else DROPPED
            n_kept += frequent
    state.n_kept = n_kept
    return int(state.n_items)


@inline
def _bar_items(forest: Forest, gauges: Gauges) -> bool:
    """Bar the items that are in no set that can meet the bounds. True if paths need sifting."""
    state, base = forest.state[0], forest.base
    header, pattern = (
        forest.nodes[forest.trees[state.depth].header :],
        forest.pattern[: state.depth],
    )
    for item in range(state.n_items):
        if base.numbers[item] >= 0:
            gauges.items[base.numbers[item]] = header[item].item
    in_doubt = False
    for clause in range(len(gauges.tallies) if state.n_kept else 0):
        measure(gauges, clause, pattern, state.n_kept)
        sure, holds_now, _ = prospects(gauges, clause)
        if sure:
            continue
        in_doubt |= not holds_now
        weigh_candidates(gauges, clause, state.n_kept)
        for item in range(state.n_items):
            if base.numbers[item] >= 0 and not gauges.verdicts[base.numbers[item]]:
                gauges.tallies[clause].candidates += 1
                base.numbers[item], state.phase = BARRED, SELECT
    return in_doubt and state.phase != SELECT


@inline
def _sift_paths(forest: Forest, gauges: Gauges, budget: int) -> int:
    """Drop the paths that, with the pattern, hold no set that can meet the bounds."""
    state, base = forest.state[0], forest.base
    header, pattern = (
        forest.nodes[forest.trees[state.depth].header :],
        forest.pattern[: state.depth],
    )
    work = 0
    while state.path < state.n_paths and work < budget:
        path, n_kept = state.path, 0
        items, weight = base.items[base.offsets[path] : base.offsets[path + 1]], base.weights[path]
        state.path += 1
        work += 4 * (len(items) + len(pattern) + 1) * len(gauges.terms)
        for item in items:
            if base.numbers[item] >= 0:
                gauges.items[n_kept] = header[item].item
                n_kept += 1
        for clause in range(len(gauges.tallies) if weight > 0 else 0):
            measure(gauges, clause, pattern, n_kept)
            if not prospects(gauges, clause)[2]:
                gauges.tallies[clause].rows += 1
                state.dropped_paths += 1
                base.weights[path] = -weight
                for item in items:
                    base.counts[item] -= weight
                break
    if state.path == state.n_paths:
        # Fewer paths make fewer items frequent, and fewer items make more paths hopeless.
        state.phase = SELECT if state.dropped_paths else OPEN
    return work


@inline
def _open_tree(forest: Forest) -> bool:
    """Write the header and root of the base's tree. False if the stack needs more room."""
    state, nodes, base = forest.state[0], forest.nodes, forest.base
    above, tree = forest.trees[state.depth], forest.trees[state.depth + 1]
    state.nodes_needed = above.end + state.n_kept + 1 + base.offsets[state.n_paths]
    if state.nodes_needed > len(nodes):
        return False
    tree.header, tree.root, tree.items_left = above.end, above.end + state.n_kept, state.n_kept
    tree.end, tree.fork = tree.root + 1, state.nodes_needed
    for item in range(state.n_items):
        if base.numbers[item] >= 0:
            entry = nodes[tree.header + base.numbers[item]]
            entry.item, entry.count = nodes[above.header + item].item, base.counts[item]
            entry.link = NO_NODE
    nodes[tree.root].child = NO_NODE
    state.slot_bits = bit_length(2 * state.n_paths + 1)
    forest.slots[: 1 << state.slot_bits] = NO_NODE
    state.phase, state.path = INSERT, 0
    return True


@inline
def _insert_paths(forest: Forest, budget: int) -> int:
    state, nodes, base = forest.state[0], forest.nodes, forest.base
    tree = forest.trees[state.depth + 1]
    path, work = state.path, 1
    while path < state.n_paths and work < budget:
        start, end, weight = base.offsets[path], base.offsets[path + 1], base.weights[path]
        node, n_kept = tree.root, 0
        for place in range(end - 1 if weight > 0 else -1, start - 1, -1):
            item = forest.kept[n_kept] = base.numbers[base.items[place]]
            n_kept += item >= 0
        for item in forest.kept[:n_kept]:
            node = _child(forest, state.depth + 1, node, item)
            nodes[node].count += weight
        path += 1
        work += 2 * (end - start) + 1
    state.path = path
    if path == state.n_paths:
        # Until the first branch the tree is a chain, so the trunk's nodes follow the root.
        tree.fork = min(tree.fork, tree.end - 1) if forest.uses_trunks else tree.root
        for item in range(tree.fork - tree.root):
            forest.members[tree.n_members + item] = 2 * nodes[tree.header + item].item + 1
        state.n_nodes += tree.end - tree.root - 1
        state.phase, state.depth = BUILT, state.depth + 1
    return work


@inline
def _child(forest: Forest, depth: int, parent: int, item: int) -> int:
    """The child of a node for an item, which is made if it is new."""
    nodes, tree = forest.nodes, forest.trees[depth]
    node = nodes[parent].child
    if node == NO_NODE:
        nodes[parent].child = tree.end
    elif nodes[node].item == item:
        return int(node)
    else:
        bits = forest.state[0].slot_bits
        slot = shift_right((parent << 32 | item) * _SCRAMBLE, 64 - bits)
        while forest.slots[slot] != NO_NODE:
            node = forest.slots[slot]
            if nodes[node].parent == parent and nodes[node].item == item:
                return int(node)
            slot = (slot + 1) & ((1 << bits) - 1)
        forest.slots[slot], tree.fork = tree.end, min(tree.fork, parent)
    node = tree.end
    new, entry = nodes[node], nodes[tree.header + item]
    new.item, new.parent, new.link, new.child, new.count = item, parent, entry.link, NO_NODE, 0
    entry.link, tree.end = node, node + 1
    return int(node)
