"""Thresholds that differ by level, group or item."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np
import polars as pl

from basketry.data.attributes import item_keys
from basketry.data.encoding import MISSING, positions_in
from basketry.data.model import Transactions
from basketry.data.options import listed
from basketry.data.taxonomy import Taxonomy
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.query.thresholds import count_threshold, varies
from basketry.results.itemsets import Itemsets

Value = TypeVar("Value")

OTHERS = "*"
"""The key of a dict that stands for whatever the other keys leave out."""

UNSET = 0
_NEVER = np.iinfo(np.int64).max
_MOST_DIFFERENT = 1 << 19  # Each is a tier of the search.


@dataclass(frozen=True, eq=False)
class Supports:
    """Least counts as int64, with UNSET where none was given."""

    by_level: Ints
    """One for each level, or just one if levels are not mined."""

    own: Ints
    """For each item code, one that comes before its level's."""

    @classmethod
    def of(cls, min_support: Any, min_count: Any, tx: Transactions, *, has_levels: bool) -> Self:
        """`tx` has the items that are mined: with `has_levels`, every node."""
        if min_support is not None and min_count is not None:
            count_threshold(min_support, min_count, tx.total)
        name = "min_count" if min_support is None else "min_support"
        given = _keyed(min_count if min_support is None else min_support)

        def as_count(value: Any) -> int:
            if not isinstance(value, Real | None):
                raise BasketryError(f"{name} must hold numbers, got {value!r:.60}.")
            support, count = (None, value) if min_support is None else (value, None)
            return min(count_threshold(support, count, tx.total) or UNSET, tx.total + 1)

        levels, own = tx.taxonomy if has_levels else None, np.zeros(len(tx.labels), np.int64)
        if isinstance(given, Mapping):
            own, given = _own_counts(name, given, as_count, tx)
        if levels is not None:
            return cls(np.array(per_level(name, given, as_count, levels, UNSET), np.int64), own)
        if isinstance(given, Mapping) and set(given) <= {OTHERS}:
            given = given.get(OTHERS)
        if not varies(given):
            return cls(np.array([as_count(given)], np.int64), own)
        raise BasketryError(
            f"{name} has a value for each level, which needs levels='each' or levels='cross'."
        )

    def for_items(self, levels: Ints | int) -> Ints:
        """The threshold of each item code, when the items are on these levels."""
        return np.where(self.own == UNSET, self.by_level[levels], self.own)

    def check_cover(self, levels: Ints | int, items: Ints, labels: pl.Series) -> None:
        """Refuse if any of these items has no threshold."""
        if len(bare := items[self.for_items(levels)[items] == UNSET]):
            raise BasketryError(
                f"No support is given for {listed(labels.gather(np.unique(bare)).to_list(), 3)}. "
                f"Add one for all others, under the key {OTHERS!r}."
            )

    @cached_property
    def values(self) -> Ints:
        """The different thresholds, ascending."""
        given = np.append(self.by_level, self.own)
        return np.unique(given[given != UNSET])


def per_level(
    name: str, given: Any, checked: Callable[[Any], Value], taxonomy: Taxonomy, default: Value
) -> list[Value]:
    """An argument's value for each level, from one value, a list, or a dict by level."""
    levels, given = taxonomy.levels, _keyed(given)
    if isinstance(given, Mapping):
        values = [checked(given[OTHERS]) if OTHERS in given else default] * len(levels)
        for level, value in given.items():
            if level != OTHERS:
                values[taxonomy.level_of(level)] = checked(value)
        return values
    if not varies(given):
        return [default if given is None else checked(given)] * len(levels)
    return [checked(value) for value in in_order(name, given, levels)]


def in_order(name: str, given: Any, levels: Sequence[str]) -> list[Any]:
    """A list with a value for each of these levels."""
    if isinstance(_keyed(given), Mapping | Set):
        raise BasketryError(f"{name} must be a list from the top level down, got {given!r:.60}.")
    if len(given) != len(levels):
        raise BasketryError(
            f"{name} has {len(given)} values, and needs {len(levels)}: one for each of "
            f"{listed(levels)}, in this order."
        )
    return list(given)


def _keyed(given: Any) -> Any:
    """A pandas Series with an index of its own is a dict, and no list."""
    is_series = hasattr(given, "iloc") and given.ndim == 1
    return given.to_dict() if is_series and type(given.index).__name__ != "RangeIndex" else given


def _own_counts(
    name: str, given: Mapping[Any, Any], as_count: Callable[[Any], int], tx: Transactions
) -> tuple[Ints, dict[Any, Any]]:
    """Each item's threshold by its label, else by a condition, else by its nearest named group.

    Among equals the lowest holds. Also returns the entries that are about levels.
    """
    keys = [
        (member, value)
        for key, value in given.items()
        if key != OTHERS
        for member in (key if isinstance(key, tuple | frozenset) else [key])
    ]
    names = pl.Series([str(key) for key, _ in keys], dtype=pl.String)
    counts = np.array([as_count(value) or _NEVER for _, value in keys], np.int64)
    items, taxonomy = positions_in(names, tx.labels), tx.taxonomy
    if tx.keys is not None:
        items = np.where(items == MISSING, positions_in(names, tx.keys), items)
    groups = np.full_like(items, MISSING)
    own, by_condition = _lowest(items, counts, len(tx.labels)), np.full(len(tx.labels), _NEVER)
    by_group, others = by_condition.copy(), {key: given[key] for key in given if key == OTHERS}
    if taxonomy is not None:
        groups = positions_in(names, taxonomy.labels)
        by_group = _inherited(_lowest(groups, counts, len(taxonomy)), taxonomy)[taxonomy.item_nodes]
    for place in np.flatnonzero((items == MISSING) & (groups == MISSING)).tolist():
        if _is_level(names[place], tx):
            others[names[place]] = keys[place][1]
        elif len(meeting := _items_meeting(name, names[place], tx)):
            by_condition[meeting] = np.minimum(by_condition[meeting], counts[place])
    for fallback in (by_condition, by_group):
        own = np.where(own == _NEVER, fallback, own)
    if len(np.unique(counts)) >= _MOST_DIFFERENT // 2:
        raise BasketryError(f"{name} takes up to {_MOST_DIFFERENT // 2:,} different values.")
    return np.where(own == _NEVER, UNSET, own), others


def _is_level(key: str, tx: Transactions) -> bool:
    """A number stands for a level only where it cannot be meant for an item that was not sold."""
    if tx.taxonomy is None:
        return False
    if key not in [str(level + 1) for level in range(len(tx.taxonomy.levels))]:
        return tx.taxonomy.find_level(key) is not None
    spellings = (tx.labels, item_keys(tx))
    return all(own.cast(pl.Int64, strict=False).is_null().all() for own in spellings)


def _lowest(codes: Ints, counts: Ints, size: int) -> Ints:
    lowest = np.full(size + 1, _NEVER)
    np.minimum.at(lowest, codes, counts)
    return lowest[:-1]


def _inherited(named: Ints, taxonomy: Taxonomy) -> Ints:
    """For each node, the value of the nearest node at or above it that has one."""
    named, lowest = np.append(named, _NEVER), np.full(len(taxonomy), _NEVER)
    for hierarchy in taxonomy.hierarchies:
        nearest = np.full(len(taxonomy), _NEVER)
        for level in hierarchy:
            there = named[taxonomy.lineages[level]]
            nearest = np.where(there == _NEVER, nearest, there)
        lowest = np.minimum(lowest, nearest)
    return lowest


def _items_meeting(name: str, condition: str, tx: Transactions) -> Ints:
    codes = np.arange(len(tx.labels) + 1)
    singles = {"items": Ragged(codes, codes[:-1].astype(np.int32)), "count": tx.counts}
    try:
        found = Itemsets(singles, tx.labels, tx.total, data=tx).filter(condition)
    except BasketryError as error:
        hint = f" {error}" if any(sign in condition for sign in ("<", ">", "==", " in ")) else ""
        raise BasketryError(
            f"{name} has the key {condition!r}, which is no item, group or level of these baskets, "
            f"and no condition on items such as 'price > 100'.{hint}"
        ) from None
    meeting: Ints = found.chunk["items"].values
    return meeting
