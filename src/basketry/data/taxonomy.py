"""Items and the groups above them: departments, categories, brands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, factorize, gather
from basketry.data.options import listed
from basketry.data.ordering import label_order
from basketry.data.tables import name_key
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

ITEM_LEVEL = "item"
"""A name that the last level always answers to."""


@dataclass(frozen=True, eq=False, repr=False)
class Taxonomy:
    """One or more hierarchies over the same items. A *node* is an item or a group.

    Nodes are coded in the order of their labels, and levels from 0. Users number levels from 1.
    """

    levels: tuple[str, ...]
    """The names of the levels: each hierarchy's from the top down, and last that of the items."""

    hierarchies: tuple[tuple[int, ...], ...]
    """The levels of each hierarchy, from the top down to the last."""

    labels: pl.Series
    """For each node, its shortest unambiguous name."""

    names: pl.Series
    """For each node, its own name as text, which others may share."""

    node_levels: Ints

    lineages: Ints
    """By level and node: the node itself or its ancestor on that level, or MISSING."""

    item_nodes: Ints
    """The node of each item code."""

    @classmethod
    def from_paths(
        cls,
        paths: Sequence[pl.Series],
        hierarchies: Sequence[Sequence[int]],
        item_labels: pl.Series,
    ) -> Self:
        """`paths` has a column of names for each level, and a row for each item.

        Null skips a level. The lowest name in a row stands for the item itself.
        """
        by_item, firsts, names = _number_nodes(paths, hierarchies)
        item_nodes = by_item.max(axis=0)
        node_levels = np.repeat(np.arange(len(paths), dtype=np.int32), list(map(len, firsts)))
        lineages = np.where(
            _at_or_above(hierarchies)[:, node_levels], by_item[:, np.concatenate(firsts)], MISSING
        )
        levels = tuple(column.name for column in paths)
        names = names.scatter(item_nodes, item_labels.cast(pl.String))
        draft = cls(
            levels, tuple(map(tuple, hierarchies)), names, names, node_levels, lineages, item_nodes
        )
        labels = draft.short_names(np.arange(len(names)))
        if all(column.dtype.is_integer() for column in (item_labels, *paths)):
            labels = integers_if_all(labels)
        return draft._in_order_of(labels)

    def _in_order_of(self, labels: pl.Series) -> Self:
        order, codes = label_order(labels), np.full(len(labels) + 1, MISSING, np.int32)
        codes[order] = np.arange(len(order))
        return type(self)(
            self.levels,
            self.hierarchies,
            labels[order].alias("item"),
            self.names[order],
            self.node_levels[order],
            np.ascontiguousarray(codes[self.lineages[:, order]]),
            codes[self.item_nodes],
        )

    def __len__(self) -> int:
        return len(self.labels)

    def level_of(self, level: object) -> int:
        """The code of a level that is given by its name, or by its number from 1 at the top."""
        if isinstance(level, str) and (code := self.find_level(level)) is not None:
            return code
        if str(level) in (numbers := [str(code + 1) for code in range(len(self.levels))]):
            return numbers.index(str(level))
        raise BasketryError(
            f"There is no level {level!r}. Use one of {listed(self.levels)}, or a number from 1 "
            f"(the top) to {len(self.levels)}."
        )

    def find_level(self, name: str) -> int | None:
        keys = [*map(name_key, self.levels), ITEM_LEVEL]
        if name_key(name) not in keys:
            return None
        return min(keys.index(name_key(name)), len(self.levels) - 1)

    def hierarchy_of(self, level: int) -> tuple[int, ...]:
        return next(levels for levels in self.hierarchies if level in levels)

    def levels_over(self, level: int) -> list[int]:
        """The levels directly above one. Only the last can have several."""
        return [own[own.index(level) - 1] for own in self.hierarchies if level in own[1:]]

    def standing_at(self, level: int) -> Ints:
        """For each node, its ancestor on a level; failing that the next one down, or itself."""
        standing = np.arange(len(self), dtype=np.int32)
        for lower in reversed([own for own in self.hierarchy_of(level) if own >= level]):
            standing = np.where(self.lineages[lower] == MISSING, standing, self.lineages[lower])
        return standing

    @cached_property
    def ancestors(self) -> Ragged:
        """For each node, all groups above it."""
        table = self.lineages.T
        return _present(table, table != np.arange(len(self))[:, None])

    @cached_property
    def parents(self) -> Ragged:
        """For each node, the nearest group above it in each hierarchy."""
        return _present(np.stack([self.parents_in(own) for own in self.hierarchies], 1), True)

    def parents_in(self, hierarchy: Sequence[int]) -> Ints:
        """For each node, the nearest group above it on these levels, or MISSING."""
        parents = np.full(len(self), MISSING, np.int32)
        for level in hierarchy:
            is_above = (self.lineages[level] != MISSING) & (self.node_levels > level)
            parents[is_above] = self.lineages[level][is_above]
        return parents

    @cached_property
    def is_item(self) -> Ints:
        flags = np.zeros(len(self), np.bool_)
        flags[self.item_nodes] = True
        return flags

    def paths(self, nodes: Ints) -> list[pl.Series]:
        """For each level, the name of each of these nodes or of its ancestor there."""
        rows = zip(self.levels, self.lineages, strict=True)
        return [gather(self.names, row[nodes]).alias(level) for level, row in rows]

    def short_names(self, nodes: Ints) -> pl.Series:
        """Names that tell these nodes apart.

        Items keep theirs. A group whose name is not its alone gets as much of its path as it needs,
        like `Fresh > Other`, or else its level, like `Other (brand)`.
        """
        every_name, places = self.names[nodes], np.flatnonzero(~self.is_item[nodes])
        items = every_name.filter(self.is_item[nodes])
        names, nodes = every_name[places], nodes[places]
        parents = np.max([self.parents_in(own) for own in self.hierarchies], axis=0)
        above = parents[nodes]
        while (clashes := _clashes(names, items)).any():
            growing = np.flatnonzero(clashes & (above != MISSING))
            if len(growing):
                longer = self.names[above[growing]] + " > " + names[growing]
                above[growing] = parents[above[growing]]
            else:
                growing = np.flatnonzero(clashes)
                levels = pl.Series(self.levels)[self.node_levels[nodes[growing]]]
                longer = names[growing] + " (" + levels + ")"
                if longer.is_duplicated().any():  # Names that themselves look like paths.
                    longer += " " + pl.Series(growing).cast(pl.String)
            names = names.scatter(growing, longer)
        return every_name.scatter(places, names)

    def gaps(self) -> dict[str, int]:
        """How many items have no group at all, and how many others have none on each level."""
        lineages = self.lineages[:-1, self.item_nodes]
        alone = self.ancestors.lengths[self.item_nodes] == 0
        alone &= ~np.isin(self.item_nodes, self.ancestors.values)
        deep = ~alone & (self.node_levels[self.item_nodes] == len(self.levels) - 1)
        gaps = {"group": int(alone.sum())}
        for level, row in zip(self.levels, lineages, strict=False):
            gaps[level] = gaps.get(level, 0) + int((deep & (row == MISSING)).sum())
        return {name: number for name, number in gaps.items() if number}

    def describe(self) -> list[str]:
        """A line for each hierarchy with the sizes of its levels, and one for each kind of gap."""
        sizes = np.bincount(self.node_levels, minlength=len(self.levels))
        lines = [
            " > ".join(f"{self.levels[level]} ({sizes[level]:,})" for level in hierarchy)
            for hierarchy in self.hierarchies
        ]
        return lines + [f"items with no {name}: {n:,} (kept)" for name, n in self.gaps().items()]

    def to_polars(self) -> pl.DataFrame:
        """A row for each node: its `label`, `level`, and the labels of its `parents`."""
        parents = pl.DataFrame(
            {"node": self.parents.owners(), "parents": self.labels.gather(self.parents.values)}
        )
        nodes = {
            "node": np.arange(len(self)),
            "label": self.labels,
            "level": pl.Series(self.levels).gather(self.node_levels),
        }
        lists = parents.group_by("node").agg("parents")
        joined = pl.DataFrame(nodes).join(lists, "node", "left", maintain_order="left")
        return joined.drop("node").with_columns(pl.col("parents").fill_null([]))

    def __repr__(self) -> str:
        return f"<Taxonomy: {'; '.join(self.describe())}>"


def integers_if_all(labels: pl.Series) -> pl.Series:
    numbers = labels.cast(pl.Int64, strict=False)
    return labels if numbers.has_nulls() else numbers


def _clashes(groups: pl.Series, items: pl.Series) -> Ints:
    """Which names of groups are not theirs alone. Only the groups are hashed: items are many."""
    taken = items.filter(items.is_in(groups.implode()))
    return pl.concat([groups, taken]).is_duplicated().to_numpy()[: len(groups)]


def _number_nodes(
    paths: Sequence[pl.Series], hierarchies: Sequence[Sequence[int]]
) -> tuple[Ints, list[Ints], pl.Series]:
    """Each item's node on each level, an item under each node by level, and the nodes' names.

    A node is a name under one parent. Nodes are numbered level by level.
    """
    by_item = np.full((len(paths), len(paths[0])), MISSING, np.int32)
    firsts: list[Ints] = []
    names = []
    for level, column in enumerate(paths):
        own = next(levels for levels in hierarchies if level in levels)
        parents = by_item[list(own)].max(axis=0).astype(np.int64)
        if level == len(paths) - 1:  # Each item is a node.
            named = np.flatnonzero(column.is_not_null().to_numpy())
            first = nodes = np.arange(len(named))
        else:
            codes, values = factorize(column)
            named = np.flatnonzero(codes != MISSING)
            keys = parents[named] * len(values) + codes[named]
            distinct, nodes = np.unique(keys, return_inverse=True)
            first = np.empty(len(distinct), np.intp)
            first[nodes] = np.arange(len(nodes))
        by_item[level, named] = nodes + sum(map(len, firsts))
        firsts.append(named[first])
        names.append(column[named[first]].cast(pl.String))
    return by_item, firsts, pl.concat(names, rechunk=True)


def _at_or_above(hierarchies: Sequence[Sequence[int]]) -> Ints:
    """For two levels, whether the first is the second or lies above it."""
    n_levels = hierarchies[0][-1] + 1
    table = np.zeros((n_levels, n_levels), np.bool_)
    for levels in hierarchies:
        table[np.ix_(levels, levels)] = True
    return np.triu(table)


def _present(table: Ints, wanted: Ints | bool) -> Ragged:
    """Each row's wanted cells that are not MISSING."""
    kept = (table != MISSING) & wanted
    return Ragged.from_lengths(kept.sum(axis=1), table[kept].astype(np.int32, copy=False))
