"""Counts the candidates of a trie in rows that stream past.

The textbook counter walks the trie once for each row. This one walks it once for a block of rows,
with a bit for each: a node's rows are its parent's AND its item's, and a subtree that no row of
the block reaches is skipped. Each binary digit of the weights has a bitset of its own.

Very many pairs would make that walk long, since a pair cannot be skipped before it is tried. They
are counted from the rows instead, in `pair_counts`.
"""

from typing import NamedTuple

import numpy as np

from basketry.algorithms.job import STEP_WORK, Work
from basketry.algorithms.pair_counts import Pairs, count_pairs
from basketry.algorithms.rows import Rows
from basketry.algorithms.trie import ROOT, Nodes, Trie
from basketry.engine.bits import WORD, bit_length
from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import LANES, lane_sum, load, popcounts, splat, store
from basketry.engine.spans import Ints

_WORDS = 4 * LANES
_BLOCK = _WORDS * WORD

# Walking this many pairs takes about as long as listing the pairs in a block of 12-item rows.
MOST_WALKED_PAIRS = 20_000

_STOP = np.dtype([(field, np.int32) for field in ("node", "slot", "length", "skip_to")])


class _Route(NamedTuple):
    """The nodes to visit, in preorder. Those that are only on the way have ROOT as their node."""

    stops: Ints
    slots: Ints  # By item: its place among the bitsets of a block. Slot 0 takes all others.


class _Block(NamedTuple):
    holders: Ints  # By slot.
    reached: Ints  # By length: the rows that hold the path so far.
    digits: Ints
    matched: Ints  # The rows that hold some candidate.
    hits: Ints  # By slot and i: the rows in which the item is in more than i candidates.
    path: Ints


class Counter:
    """Adds to the counts of a trie's wanted nodes.

    With `least_hits`, counting also trims the rows: an item stays only if it is in that many of
    the row's candidates. With 0, whole rows go if they hold no candidate.
    """

    def __init__(self, trie: Trie, wanted: Ints, least_hits: int | None = None) -> None:
        self._nodes, self._n_items, self._least_hits = trie.nodes, trie.n_items, least_hits
        lengths = trie.nodes.lengths
        self._singles = np.flatnonzero(wanted & (lengths == 1))
        many_pairs = np.count_nonzero(wanted & (lengths == 2)) > MOST_WALKED_PAIRS
        self._lists_pairs = bool(many_pairs and not least_hits)
        self._pairs = Pairs(np.zeros(trie.n_items, np.int32), np.empty(len(trie), np.int32))
        sizes, shortest = np.zeros(len(trie), np.int32), 2 + self._lists_pairs
        _measure_route(trie.nodes, wanted, shortest, sizes, self._pairs)
        self._route = _Route(np.empty(sizes[ROOT], _STOP), np.zeros(trie.n_items, np.int32))
        n_slots = _lay_route(trie.nodes, wanted, shortest, sizes, self._route)
        depth = int(lengths.max()) + 1
        bitsets = (n_slots, depth, WORD, 1, n_slots * (least_hits or 0), depth)
        self._block = _Block(*(np.zeros(n * _WORDS, np.int64) for n in bitsets))
        self._block.reached[:_WORDS] = -1

    def count(self, rows: Rows) -> Work[Rows]:
        """Count in a batch, and give what is left of it."""
        if len(self._singles):
            counts = np.zeros(self._n_items, np.int64)
            rows.add_item_counts(counts)
            self._nodes.counts[self._singles] += counts[self._nodes.items[self._singles]]
        if self._lists_pairs:
            yield from count_pairs(self._nodes, self._pairs, rows)
        trims = self._least_hits is not None and not self._lists_pairs
        given = (rows.baskets.offsets, rows.baskets.values, rows.weights)
        offsets = np.zeros((len(rows) + 1) * trims, np.int64)
        left = (offsets, np.empty(len(rows.baskets.values) * trims, np.int32))
        first, least_hits = 0, self._least_hits or 0
        while first < len(rows) and (trims or len(self._route.stops)):
            first = _walk(
                self._route, self._block, given, first, self._nodes.counts, least_hits, left
            )
            yield
        yield
        return Rows(Ragged(offsets, left[1][: offsets[-1]]), rows.weights) if trims else rows


@kernel
def _measure_route(nodes: Nodes, wanted: Ints, shortest: int, sizes: Ints, pairs: Pairs) -> None:
    """Find the number of stops in each subtree, and link up the pairs that are not walked."""
    for node in range(len(sizes) - 1, ROOT, -1):
        parent, length = nodes.parents[node], nodes.lengths[node]
        if sizes[node] or (wanted[node] and length >= shortest):
            sizes[node] += 1
            sizes[parent] += sizes[node]
        if wanted[node] and length == 2 and length < shortest:
            pairs.links[node] = pairs.heads[nodes.items[parent]]
            pairs.heads[nodes.items[parent]] = node


@kernel
def _lay_route(nodes: Nodes, wanted: Ints, shortest: int, sizes: Ints, route: _Route) -> int:
    """Fill in the route, and give the number of slots. A size turns into the next free place."""
    n_slots, sizes[ROOT] = 1, 0
    for node in range(1, len(sizes)):
        if sizes[node]:
            parent, item = nodes.parents[node], nodes.items[node]
            if not route.slots[item]:
                route.slots[item] = n_slots
                n_slots += 1
            place = sizes[parent]
            stop = route.stops[place]
            stop.node = node if wanted[node] and nodes.lengths[node] >= shortest else ROOT
            stop.slot, stop.length = route.slots[item], nodes.lengths[node]
            stop.skip_to = sizes[parent] = place + sizes[node]
            sizes[node] = place + 1
    return n_slots


@kernel
def _walk(
    route: _Route,
    block: _Block,
    rows: tuple[Ints, Ints, Ints],
    first: int,
    counts: Ints,
    least_hits: int,
    left: tuple[Ints, Ints],
) -> int:
    """Count in some blocks of rows from `first` on, and give the next row.

    The offsets and items of the trimmed rows go to `left`, if it has room.
    """
    offsets, items, weights = rows
    work = 0
    while first < len(weights) and work < STEP_WORK:
        end = min(first + _BLOCK, len(weights))
        n_digits = _load_weights(block, weights[first:end])
        block.holders[:] = 0
        block.matched[:] = 0
        block.hits[:] = 0
        for row in range(end - first):
            for item in items[offsets[first + row] : offsets[first + row + 1]]:
                block.holders[route.slots[item] * _WORDS + (row >> 6)] |= 1 << (row & 63)
        _walk_block(route, block, n_digits, counts, least_hits)
        if len(left[0]):
            _trim(
                route, block, least_hits, offsets[first : end + 1], items, left[0][first:], left[1]
            )
        work += len(route.stops) * (n_digits + least_hits**2) + offsets[end] - offsets[first]
        first = end
    return first


@inline
def _trim(
    route: _Route,
    block: _Block,
    least_hits: int,
    offsets: Ints,
    items: Ints,
    left_offsets: Ints,
    left_items: Ints,
) -> None:
    end = left_offsets[0]
    for row in range(len(offsets) - 1):
        own = items[offsets[row] : offsets[row + 1]]
        if least_hits:
            for item in own:
                enough = (route.slots[item] + 1) * least_hits - 1
                left_items[end] = item
                end += block.hits[enough * _WORDS + (row >> 6)] >> (row & 63) & 1
        elif block.matched[row >> 6] >> (row & 63) & 1:
            left_items[end : end + len(own)] = own
            end += len(own)
        left_offsets[row + 1] = end


@inline
def _load_weights(block: _Block, weights: Ints) -> int:
    every = 0
    for weight in weights:
        every |= weight
    n_digits: int = bit_length(every)
    block.digits[: n_digits * _WORDS] = 0
    for digit in range(n_digits):
        for row, weight in enumerate(weights):
            block.digits[digit * _WORDS + (row >> 6)] |= (weight >> digit & 1) << (row & 63)
    return n_digits


@inline
def _walk_block(route: _Route, block: _Block, n_digits: int, counts: Ints, least_hits: int) -> None:
    place = 0
    while place < len(route.stops):
        stop = route.stops[place]
        reached, holders = block.reached[(stop.length - 1) * _WORDS :], stop.slot * _WORDS
        some = splat(0)
        for word in range(0, _WORDS, LANES):
            both = load(reached, word) & load(block.holders, holders + word)
            store(reached, _WORDS + word, both)
            some |= both
        if not some != 0:  # noqa: SIM202 (a vector comparison has a bit for each lane)
            place = stop.skip_to
            continue
        place += 1
        block.path[stop.length - 1] = stop.slot
        if stop.node == ROOT:
            continue
        reached = reached[_WORDS:]
        for digit in range(n_digits):
            ones = splat(0)
            for word in range(0, _WORDS, LANES):
                ones += popcounts(load(reached, word) & load(block.digits, digit * _WORDS + word))
            counts[stop.node] += lane_sum(ones) << digit
        for word in range(0, _WORDS, LANES):
            store(block.matched, word, load(block.matched, word) | load(reached, word))
        for slot in block.path[: stop.length if least_hits else 0]:
            _add_hit(block.hits[slot * least_hits * _WORDS :], least_hits, reached)


@inline
def _add_hit(hits: Ints, least_hits: int, reached: Ints) -> None:
    for word in range(0, _WORDS, LANES):
        rising = load(reached, word)
        for place in range(word, least_hits * _WORDS, _WORDS):
            before = load(hits, place)
            store(hits, place, before | rising)
            rising &= before
