"""Drops the patterns that another pattern of a list contains.

Under a greatest gap, a pattern can have a frequent supersequence although no single insertion
is frequent, so closed and maximal patterns are settled by comparing results. The patterns go into
a trie, kept as a hash table from (node, step) to node. Reading a pattern from left to right then
reaches the nodes of all its subsequences. Long patterns go first, and one that is already absorbed
is not read: whatever absorbed it has reached its subsequences too.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.engine.bits import shift_right
from basketry.engine.columns import Chunk, Ragged, slices_of, take_rows
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints

_STEP_INSERTIONS = 500_000
_STEP_LOOKUPS = 1_000_000
_LOOKUP_NANOSECONDS = 10
_SCATTER = 0x2545F4914F6CDD1D


class _Patterns(NamedTuple):
    offsets: Ints
    event_offsets: Ints
    items: Ints
    roots: Ints
    """Each pattern's first node. Only patterns with the same root are compared."""


class _Trie(NamedTuple):
    keys: Ints
    nodes: Ints
    """The node that each slot's key leads to; 0 in an empty slot."""

    node_of: Ints
    """Of each pattern."""

    reader: Ints
    """The last pattern that reached each node."""

    absorbed: Ints
    reached: Ints
    in_event: Ints


class Absorption:
    """A search whose one chunk holds the patterns that no other contains, in their given order."""

    def __init__(
        self, chunk: Chunk, spend: Callable[[int], None], *, equal_counts_only: bool
    ) -> None:
        sequences: Ragged = chunk["sequence"]
        events = sequences.values
        roots = chunk["count"] if equal_counts_only else np.zeros(len(sequences), np.int64)
        self._chunk, self._spend = chunk, spend
        self._patterns = _Patterns(
            sequences.offsets, events.offsets, events.values.astype(np.int32), roots
        )
        first_node = int(roots.max(initial=0)) + 1
        n_nodes = first_node + len(events.values)
        n_slots = 1 << (3 * len(events.values) // 2).bit_length()
        self._trie = _Trie(
            keys=np.empty(n_slots, np.int64),
            nodes=np.zeros(n_slots, np.int32),
            node_of=np.empty(len(sequences), np.int32),
            reader=np.full(n_nodes, -1, np.int32),
            absorbed=np.zeros(n_nodes, np.uint8),
            reached=np.empty(n_nodes, np.int32),
            in_event=np.empty(n_nodes, np.int32),
        )
        self._n_nodes = first_node
        self._uninserted = slices_of(sequences.flattened(), _STEP_INSERTIONS)[::-1]
        self._unread = np.argsort(-sequences.flattened().lengths, kind="stable")

    @property
    def remaining(self) -> float:
        return len(self._unread) / max(len(self._trie.node_of), 1)

    def advance(self) -> Chunk | None:
        trie = self._trie
        if self._uninserted:
            self._n_nodes = _insert(self._patterns, trie, *self._uninserted.pop(), self._n_nodes)
            return None
        n_read, lookups = _read_some(self._patterns, trie, self._unread)
        self._spend(lookups * _LOOKUP_NANOSECONDS)
        self._unread = self._unread[n_read:]
        if len(self._unread):
            return None
        return take_rows(self._chunk, np.flatnonzero(trie.absorbed[trie.node_of] == 0))

    def split(self) -> None:
        """Each pattern depends on the longer ones, so the work is not shared."""


@inline
def _slot(trie: _Trie, node: int, item: int, follows: bool) -> int:
    """The slot of a step from `node`. If there is no such step, an empty slot with its key."""
    key = node << 32 | item << 1 | follows
    slot: int = shift_right(key * _SCATTER, 32) & (len(trie.keys) - 1)
    while trie.nodes[slot] and trie.keys[slot] != key:
        slot = (slot + 1) & (len(trie.keys) - 1)
    trie.keys[slot] = key
    return slot


@kernel
def _insert(patterns: _Patterns, trie: _Trie, first: int, stop: int, n_nodes: int) -> int:
    """Add a range of the patterns, and return the new number of nodes."""
    for pattern in range(first, stop):
        node = patterns.roots[pattern]
        for event in range(patterns.offsets[pattern], patterns.offsets[pattern + 1]):
            start = patterns.event_offsets[event]
            for entry in range(start, patterns.event_offsets[event + 1]):
                slot = _slot(trie, node, patterns.items[entry], entry == start)
                if not trie.nodes[slot]:
                    trie.nodes[slot] = n_nodes
                    n_nodes += 1
                node = trie.nodes[slot]
        trie.node_of[pattern] = node
    return n_nodes


@kernel
def _read_some(patterns: _Patterns, trie: _Trie, unread: Ints) -> tuple[int, int]:
    n_read = lookups = 0
    while n_read < len(unread) and lookups < _STEP_LOOKUPS:
        own = trie.node_of[unread[n_read]]
        if not trie.absorbed[own]:
            lookups += _absorb_subsequences(patterns, trie, unread[n_read])
            trie.absorbed[own] = 0
        n_read += 1
    return n_read, lookups


@inline
def _absorb_subsequences(patterns: _Patterns, trie: _Trie, pattern: int) -> int:
    trie.reached[0] = patterns.roots[pattern]
    n_reached, lookups = 1, 0
    for event in range(patterns.offsets[pattern], patterns.offsets[pattern + 1]):
        n_in_event = 0
        for entry in range(patterns.event_offsets[event], patterns.event_offsets[event + 1]):
            # An item follows any node that earlier events reached, or joins one from this event.
            n_sources = n_reached + n_in_event
            for index in range(n_sources):
                follows = index < n_reached
                source = trie.reached[index] if follows else trie.in_event[index - n_reached]
                node = trie.nodes[_slot(trie, source, patterns.items[entry], follows)]
                trie.in_event[n_in_event] = node
                n_in_event += node != 0
            lookups += n_sources
        for node in trie.in_event[:n_in_event]:
            if trie.reader[node] != pattern:
                trie.reader[node], trie.absorbed[node] = pattern, 1
                trie.reached[n_reached] = node
                n_reached += 1
    return lookups
