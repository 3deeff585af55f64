"""A result's items with the groups above them, as the page and the hierarchy plot show them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING
from basketry.data.model import Transactions
from basketry.engine.spans import Ints
from basketry.results.patterns import Patterns


@dataclass(frozen=True)
class Tree:
    """Nodes are items and groups. Of several hierarchies, this is the first."""

    labels: pl.Series
    parents: Ints
    """Each node's group, or MISSING."""

    counts: Ints | None
    """The baskets that hold each node; None without the baskets."""

    nodes: Ints
    """The node of each item code of the result."""

    levels: dict[str, Ints]
    """For each level of groups from the top, the node that stands there for each item sold."""

    @classmethod
    def of(cls, source: Patterns | Transactions) -> Self:
        tx, labels = source.data if isinstance(source, Patterns) else source, source.labels
        if tx is None or tx.taxonomy is None:
            counts = tx.counts if tx is not None and tx.labels.equals(labels) else None
            return cls(labels, np.full(len(labels), MISSING), counts, np.arange(len(labels)), {})
        taxonomy = tx.taxonomy
        upper = taxonomy.hierarchies[0][:-1]
        parents = np.full(len(taxonomy), MISSING)
        for level in upper:
            above = taxonomy.lineages[level]
            parents = np.where((above != MISSING) & (taxonomy.node_levels > level), above, parents)
        has_groups = labels.equals(taxonomy.labels)
        return cls(
            taxonomy.labels,
            parents,
            tx.with_ancestors().counts,
            np.arange(len(taxonomy)) if has_groups else taxonomy.item_nodes,
            {taxonomy.levels[n]: taxonomy.standing_at(n)[taxonomy.item_nodes] for n in upper},
        )

    def with_groups(self, nodes: Ints) -> Ints:
        """These nodes and all groups above them, ascending."""
        kept = np.zeros(len(self.parents), np.bool_)
        while len(nodes):
            kept[nodes] = True
            nodes = self.parents[nodes]
            nodes = nodes[nodes != MISSING]
        return np.flatnonzero(kept)
