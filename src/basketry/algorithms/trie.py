"""The candidate trie of the level-wise methods.

A node stands for the set of the items on its path, which ascend. Node 0 is the empty set. A node
comes after its parent, and otherwise the order is free, so candidates of any length can be added
at any time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Chunk, Ragged, code_type, offsets_of
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints

ROOT = 0

BYTES_PER_NODE = 64
"""A node with its share of what joining and counting need."""


class Nodes(NamedTuple):
    parents: Ints
    items: Ints
    lengths: Ints
    counts: Ints


@dataclass(eq=False)
class Trie:
    n_items: int
    nodes: Nodes

    @classmethod
    def of_items(cls, items: Ints, n_items: int) -> "Trie":
        """The trie whose candidates are these ascending items, each by itself."""
        root = Nodes._make([*np.zeros((3, 1), np.int32), np.zeros(1, np.int64)])
        trie = cls(n_items, root)
        trie.add(np.full(len(items), ROOT, np.int32), items)
        return trie

    def __len__(self) -> int:
        return len(self.nodes.counts)

    def add(self, parents: Ints, items: Ints) -> None:
        """Append candidates with a count of zero."""
        new = (parents, items, self.nodes.lengths[parents] + 1, np.zeros(len(items), np.int64))
        pairs = zip(self.nodes, new, strict=True)
        self.nodes = Nodes(*(np.concatenate(pair, dtype=pair[0].dtype) for pair in pairs))

    def keep(self, flags: Ints) -> Ints:
        """Keep the root and the flagged nodes, parents included. Gives their old places."""
        kept = np.concatenate([[ROOT], np.flatnonzero(flags[1:]) + 1])
        places = np.empty(len(self), np.int32)
        places[kept] = np.arange(len(kept))
        nodes = Nodes(*(column[kept] for column in self.nodes))
        self.nodes = nodes._replace(parents=places[nodes.parents])
        return kept

    def merge(self, other: "Trie") -> None:
        """Add the sets of another trie that this one lacks."""
        places = np.zeros(len(other), np.int64)
        for length in range(1, other.nodes.lengths.max() + 1):
            ours = np.flatnonzero(self.nodes.lengths == length)
            theirs = np.flatnonzero(other.nodes.lengths == length)
            parents, items = places[other.nodes.parents[theirs]], other.nodes.items[theirs]
            our_keys = self._keys(self.nodes.parents[ours], self.nodes.items[ours])
            _, here, there = np.intersect1d(
                our_keys, self._keys(parents, items), assume_unique=True, return_indices=True
            )
            new = np.delete(np.arange(len(theirs)), there)
            places[theirs[there]] = ours[here]
            places[theirs[new]] = len(self) + np.arange(len(new))
            self.add(parents[new], items[new])

    def children(self, flags: Ints) -> Ragged:
        """For each node its flagged children, by ascending item."""
        chosen = np.flatnonzero(flags[1:]) + 1
        parents = self.nodes.parents[chosen]
        order = np.argsort(self._keys(parents, self.nodes.items[chosen]), kind="stable")
        return Ragged.from_lengths(np.bincount(parents, minlength=len(self)), chosen[order])

    def sets(self, chosen: Ints) -> Ragged:
        offsets = offsets_of(self.nodes.lengths[chosen])
        items = np.empty(offsets[-1], np.int32)
        _spell(self.nodes, chosen, offsets, items)
        return Ragged(offsets, items)

    def chunk(self, chosen: Ints) -> Chunk:
        sets = self.sets(chosen)
        items = Ragged(sets.offsets, sets.values.astype(code_type(self.n_items)))
        return {"items": items, "count": self.nodes.counts[chosen]}

    def _keys(self, parents: Ints, items: Ints) -> Ints:
        keys: Ints = parents.astype(np.int64) * self.n_items + items
        return keys


@kernel
def _spell(nodes: Nodes, chosen: Ints, offsets: Ints, items: Ints) -> None:
    for number, node in enumerate(chosen):
        for place in range(offsets[number + 1] - 1, offsets[number] - 1, -1):
            items[place] = nodes.items[node]
            node = nodes.parents[node]
