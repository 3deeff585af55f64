"""Baskets as the methods see them: batches of weighted rows, read from front to back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from basketry.engine.columns import Ragged, concat_columns, offsets_of, slices_of
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints

DROPPED = -1


@dataclass(frozen=True, eq=False)
class Rows:
    baskets: Ragged
    """Items as int32."""

    weights: Ints

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: slice | Ints) -> "Rows":
        return Rows(self.baskets[rows], self.weights[rows])

    @property
    def total(self) -> int:
        return int(self.weights.sum())

    def batches(self) -> list["Rows"]:
        """The rows in runs that take some milliseconds to go through."""
        return [self[first:stop] for first, stop in slices_of(self.baskets)]

    def add_item_counts(self, counts: Ints) -> None:
        _add_item_counts(self.baskets.offsets, self.baskets.values, self.weights, counts)

    def renumbered(self, numbers: Ints, shortest: int = 1) -> "Rows":
        """With each item replaced by its number or DROPPED, and without rows too short to count."""
        offsets, weights = np.zeros(len(self) + 1, np.int64), np.empty_like(self.weights)
        items = np.empty(len(self.baskets.values), np.int32)
        given = (self.baskets.offsets, self.baskets.values, self.weights)
        n = _renumber(given, numbers, shortest, (offsets, items, weights))
        return Rows(Ragged(offsets[: n + 1], items[: offsets[n]]), weights[:n])

    def ascending(self, n_items: int) -> "Rows":
        """With the items of each row in order."""
        return Rows(transposed(transposed(self.baskets, n_items), len(self)), self.weights)


class Source(Protocol):
    """Baskets that need not fit in memory. A scan reads adjacent slices in order."""

    @property
    def n_rows(self) -> int: ...

    @property
    def n_items(self) -> int: ...

    @property
    def total(self) -> int:
        """The sum of the weights."""

    def read(self, rows: slice | Ints) -> Rows:
        """A run of rows, or those at ascending positions."""

    def batches(self) -> list[slice]:
        """Runs that cover all rows, each small enough to hold."""


@dataclass(frozen=True, eq=False)
class InMemory:
    baskets: Ragged
    weights: Ints | None
    n_items: int

    @property
    def n_rows(self) -> int:
        return len(self.baskets)

    @cached_property
    def total(self) -> int:
        return self.n_rows if self.weights is None else int(self.weights.sum())

    def read(self, rows: slice | Ints) -> Rows:
        baskets, weights = self.baskets[rows], self.weights
        return Rows(baskets, np.ones(len(baskets), np.int64) if weights is None else weights[rows])

    def batches(self) -> list[slice]:
        return [slice(*ends) for ends in slices_of(self.baskets)]


def joined(parts: list[Rows]) -> Rows:
    nothing = Rows(Ragged(np.zeros(1, np.int64), np.empty(0, np.int32)), np.empty(0, np.int64))
    parts = parts or [nothing]
    return Rows(
        concat_columns([part.baskets for part in parts]),
        concat_columns([part.weights for part in parts]),
    )


def numbering(order: Ints, n_items: int) -> Ints:
    """For each item its place in `order`, or DROPPED."""
    numbers = np.full(n_items, DROPPED, np.int32)
    numbers[order] = np.arange(len(order))
    return numbers


def transposed(lists: Ragged, n_values: int) -> Ragged:
    """For each value, the ascending numbers of the lists that hold it."""
    lengths = np.zeros(n_values, np.int64)
    slices = slices_of(lists)
    for first, stop in slices:
        ones = np.ones(stop - first, np.int64)
        _add_item_counts(lists.offsets[first:], lists.values, ones, lengths)
    offsets, owners = offsets_of(lengths), np.empty(len(lists.values), np.int32)
    ends = offsets[:-1].copy()
    for first, stop in slices:
        _deal_out(lists.offsets, lists.values, first, stop, ends, owners)
    return Ragged(offsets, owners)


@kernel
def _add_item_counts(offsets: Ints, items: Ints, weights: Ints, counts: Ints) -> None:
    for row, weight in enumerate(weights):
        for item in items[offsets[row] : offsets[row + 1]]:
            counts[item] += weight


@kernel
def _deal_out(offsets: Ints, values: Ints, first: int, stop: int, ends: Ints, owners: Ints) -> None:
    for owner in range(first, stop):
        for value in values[offsets[owner] : offsets[owner + 1]]:
            owners[ends[value]] = owner
            ends[value] += 1


@kernel
def _renumber(
    given: tuple[Ints, Ints, Ints], numbers: Ints, shortest: int, kept: tuple[Ints, Ints, Ints]
) -> int:
    offsets, items, weights = given
    kept_offsets, kept_items, kept_weights = kept
    n_kept = 0
    for row, weight in enumerate(weights):
        end = kept_offsets[n_kept]
        for item in items[offsets[row] : offsets[row + 1]]:
            kept_items[end] = numbers[item]
            end += numbers[item] != DROPPED
        if weight and end - kept_offsets[n_kept] >= shortest:
            kept_weights[n_kept] = weight
            n_kept += 1
            kept_offsets[n_kept] = end
    return n_kept
