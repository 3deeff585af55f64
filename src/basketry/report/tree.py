"""A result's items with the groups above them, as the page and the hierarchy plot show them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING
from basketry.data.large.model import LargeFile
from basketry.data.model import Transactions
from basketry.engine.spans import Ints
from basketry.results.patterns import Patterns


@dataclass(frozen=True)
class Tree:
    """Nodes are items and groups. Of several hierarchies, this is the first."""

    labels: pl.Series
    parents: Ints
    """Each node's group, or MISSING."""

    nodes: Ints
    """The node of each item code."""

    levels: dict[str, Ints]
    """For each level of groups from the top, the node that stands there for each item code."""

    @classmethod
    def of(cls, source: Patterns | Transactions) -> Self:
        taxonomy, n_items = source.taxonomy, len(source.labels)
        if taxonomy is None:
            return cls(source.labels, np.full(n_items, MISSING), np.arange(n_items), {})
        upper, labels = taxonomy.hierarchies[0][:-1], taxonomy.labels.cast(pl.String).clone()
        if not has_levels(source):  # Then a name need only be unique on its own level.
            for level in upper:
                own = np.flatnonzero(taxonomy.node_levels == level)
                labels = labels.scatter(own, taxonomy.short_names(own))
        levels = {taxonomy.levels[n]: taxonomy.standing_at(n)[taxonomy.item_nodes] for n in upper}
        return cls(labels, taxonomy.parents_in(upper), taxonomy.item_nodes, levels)

    def with_groups(self, nodes: Ints) -> Ints:
        """These nodes and all groups above them, ascending."""
        kept = np.zeros(len(self.parents), np.bool_)
        while len(nodes):
            kept[nodes] = True
            nodes = self.parents[nodes]
            nodes = nodes[nodes != MISSING]
        return np.flatnonzero(kept)


def has_levels(source: Patterns | Transactions) -> bool:
    """Whether groups stand in the patterns beside items."""
    return isinstance(source, Patterns) and source.settings.get("levels") is not None


def in_memory(result: Patterns) -> bool:
    """Whether the baskets are at hand. Those that were mined from disk stay there."""
    return result.data is not None and not isinstance(result.data, LargeFile)


def purchases(source: Patterns | Transactions) -> Transactions | None:
    """The baskets, without the groups that a search by level adds to them."""
    tx = source.data if isinstance(source, Patterns) else source
    if tx is None or tx.taxonomy is None or not has_levels(source):
        return tx
    is_item = np.ones(len(tx.labels), np.bool_)
    is_item[tx.taxonomy.ancestors.values] = False
    return replace(tx, baskets=tx.baskets.keep_values(is_item[tx.baskets.values]))
