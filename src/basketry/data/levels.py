"""Baskets seen through their taxonomy: on one level, or with all groups added."""

from dataclasses import replace

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, factorize, gather, order_labels, recoded
from basketry.data.model import SOURCE_COLUMN, Transactions
from basketry.data.taxonomy import Taxonomy, integers_if_all
from basketry.engine.columns import Ragged, slices_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints
from basketry.errors import BasketryError


def taxonomy_of(tx: Transactions, purpose: str) -> Taxonomy:
    if tx.taxonomy is None:
        raise BasketryError(
            f"{purpose} needs a taxonomy. Read the baskets with one, as in transactions(..., "
            "attributes='products.csv', taxonomy=['department', 'category'])."
        )
    return tx.taxonomy


def at_level(tx: Transactions, name: object) -> Transactions:
    """The baskets with the groups of one level as their items, and the levels above it."""
    taxonomy = taxonomy_of(tx, "at_level")
    level = taxonomy.level_of(name)
    if level == len(taxonomy.levels) - 1:
        return tx
    nodes, places = np.unique(taxonomy.standing_at(level)[taxonomy.item_nodes], return_inverse=True)
    names = taxonomy.short_names(nodes)
    codes, labels = order_labels(
        integers_if_all(names) if taxonomy.labels.dtype.is_integer() else names
    )
    nodes = nodes[np.argsort(codes)]
    kept = [own for own in taxonomy.hierarchy_of(level) if own <= level]
    paths = [taxonomy.paths(nodes)[own] for own in kept]
    if labels.dtype.is_integer():
        paths = [column.cast(labels.dtype) for column in paths]
    reaches_level = np.where(taxonomy.node_levels[nodes] >= level, np.arange(len(nodes)), MISSING)
    paths[-1] = gather(labels, reaches_level).alias(taxonomy.levels[level])
    attributes = node_attributes(tx, taxonomy)
    inherited = dict.fromkeys([*(taxonomy.levels[own] for own in kept), SOURCE_COLUMN])
    return replace(
        tx,
        baskets=recoded(tx.baskets, codes[places]),
        labels=labels,
        keys=None,
        attributes=attributes.select(name for name in inherited if name in attributes)[nodes],
        taxonomy=Taxonomy.from_paths(paths, [range(len(paths))], labels),
    )


def relabelled(taxonomy: Taxonomy, order: Ints, labels: pl.Series) -> Taxonomy:
    """The taxonomy after item `order[i]` has become item `i`, named `labels[i]`."""
    paths = taxonomy.paths(taxonomy.item_nodes[order])
    return Taxonomy.from_paths(paths, taxonomy.hierarchies, labels)


def node_attributes(tx: Transactions, taxonomy: Taxonomy) -> pl.DataFrame:
    """A row for each node.

    A group has a value for its own level and those above, and the source column of its items.
    """
    assert tx.attributes is not None, "levels are attributes"
    own_item = np.full(len(taxonomy), MISSING, np.int32)
    own_item[taxonomy.item_nodes] = np.arange(len(tx.labels))
    columns = []
    for column in tx.attributes:
        items = own_item
        if column.name in taxonomy.levels:
            lineage = taxonomy.lineages[taxonomy.levels.index(column.name)]
            item_below = np.full(len(taxonomy) + 1, MISSING, np.int32)
            item_below[lineage[taxonomy.item_nodes]] = np.arange(len(tx.labels))
            items = np.where(lineage == MISSING, own_item, item_below[lineage])
        elif column.name == SOURCE_COLUMN:
            items = _speaking_for_all(column, taxonomy)
        columns.append(gather(column, items))
    return pl.DataFrame(columns)


def _speaking_for_all(column: pl.Series, taxonomy: Taxonomy) -> Ints:
    """For each node, one of its items if they all have the same value, or else MISSING."""
    codes, lineages = factorize(column).codes, taxonomy.lineages[:, taxonomy.item_nodes]
    items = np.full(len(taxonomy) + 1, MISSING, np.int32)
    items[lineages] = np.arange(len(codes))
    items[lineages[codes[items[lineages]] != codes]] = MISSING
    return items[:-1]


def with_ancestors(tx: Transactions) -> Transactions:
    """The baskets with every node as an item: each holds its own items and all their groups."""
    taxonomy = taxonomy_of(tx, "with_ancestors")
    ancestors, baskets = taxonomy.ancestors[taxonomy.item_nodes], tx.baskets
    purchases = np.bincount(baskets.values, minlength=len(tx.labels))
    values = np.empty(int(purchases @ (ancestors.lengths + 1)), np.int32)
    offsets, last_basket = np.zeros_like(baskets.offsets), np.full(len(taxonomy), -1, np.int64)
    lists = (baskets.offsets, baskets.values, ancestors.offsets, ancestors.values, offsets, values)
    for first, stop in slices_of(baskets):
        _extend(*lists, taxonomy.item_nodes, last_basket, first, stop)
    values.resize(offsets[-1], refcheck=False)
    return replace(
        tx,
        baskets=Ragged(offsets, values),
        labels=taxonomy.labels,
        keys=None,
        attributes=node_attributes(tx, taxonomy),
        taxonomy=replace(taxonomy, item_nodes=np.arange(len(taxonomy), dtype=np.int32)),
    )


@kernel
def _extend(
    starts: Ints,
    items: Ints,
    group_starts: Ints,
    groups: Ints,
    offsets: Ints,
    nodes: Ints,
    item_nodes: Ints,
    last_basket: Ints,
    first: int,
    stop: int,
) -> None:
    """Write each item's node and groups. A node that the basket already has is overwritten."""
    size = offsets[first]
    for basket in range(first, stop):
        for item in items[starts[basket] : starts[basket + 1]]:
            size = _add_node(nodes, size, item_nodes[item], last_basket, basket)
            for group in groups[group_starts[item] : group_starts[item + 1]]:
                size = _add_node(nodes, size, group, last_basket, basket)
        offsets[basket + 1] = size


@inline
def _add_node(nodes: Ints, size: int, node: int, last_basket: Ints, basket: int) -> int:
    is_new: int = last_basket[node] != basket
    nodes[size], last_basket[node] = node, basket
    return size + is_new
