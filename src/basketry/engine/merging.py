"""Merges equal rows into one weighted row.

A row's key is the sum of its items' random keys, so their order does not matter. Rows with equal
keys are compared item by item. A trial stops as soon as too many rows have proved distinct, so on
data with few repeats it costs a fraction of one pass.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.bits import shift_right
from basketry.engine.columns import Ragged, slices_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.set_index import random_keys
from basketry.engine.spans import Ints

_FEWEST_ROWS = 1 << 15
# A merged row stands once for each binary digit of its weight, so a few repeats gain nothing.
_LEAST_REPEATS = 16


class _Distinct(NamedTuple):
    """The distinct rows so far."""

    rows: Ints
    keys: Ints
    weights: Ints
    slots: Ints  # A hash table of their places plus one. Its size is a power of two.
    item_keys: Ints
    holders: Ints  # By item: the last row that was compared and holds it.


def merge_if_repetitive(
    rows: Ragged, weights: Ints | None, n_items: int
) -> tuple[Ragged, Ints | None]:
    """The same baskets, as fewer rows if that pays for a search."""
    if len(rows) < _FEWEST_ROWS:
        return rows, weights
    return _merged(rows, weights, n_items, len(rows) // _LEAST_REPEATS) or (rows, weights)


def merge_equal_rows(rows: Ragged, weights: Ints | None, n_items: int) -> tuple[Ragged, Ints]:
    """Each distinct row once, with the sum of its weights."""
    merged = _merged(rows, weights, n_items, len(rows))
    assert merged is not None
    return merged


def _merged(
    rows: Ragged, weights: Ints | None, n_items: int, most: int
) -> tuple[Ragged, Ints] | None:
    distinct = _Distinct(
        rows=np.empty(most, np.int64),
        keys=np.empty(most, np.int64),
        weights=np.zeros(most, np.int64),
        slots=np.zeros(2 << most.bit_length(), np.int32),
        item_keys=random_keys(n_items, 0),
        holders=np.full(n_items, -1),
    )
    n_distinct = 0
    for first, stop in slices_of(rows):
        n_distinct = _merge(distinct, n_distinct, rows.offsets, rows.values, weights, first, stop)
        if n_distinct > most:
            return None
    return rows[distinct.rows[:n_distinct]], distinct.weights[:n_distinct].copy()


@kernel
def _merge(
    distinct: _Distinct,
    n_distinct: int,
    offsets: Ints,
    items: Ints,
    weights: Ints | None,
    first: int,
    stop: int,
) -> int:
    """Add some rows, and return the number of distinct ones, or one more than there is room for."""
    mask = len(distinct.slots) - 1
    for row in range(first, stop):
        key = 0
        for item in items[offsets[row] : offsets[row + 1]]:
            key += distinct.item_keys[item]
            distinct.holders[item] = row
        slot = shift_right(key, 32) & mask
        while distinct.slots[slot] and not _is_equal(
            distinct, distinct.slots[slot] - 1, key, row, offsets, items
        ):
            slot = (slot + 1) & mask
        if not distinct.slots[slot]:
            if n_distinct == len(distinct.rows):
                return n_distinct + 1
            distinct.rows[n_distinct], distinct.keys[n_distinct] = row, key
            n_distinct += 1
            distinct.slots[slot] = n_distinct
        distinct.weights[distinct.slots[slot] - 1] += 1 if weights is None else weights[row]
    return n_distinct


@inline
def _is_equal(
    distinct: _Distinct, place: int, key: int, row: int, offsets: Ints, items: Ints
) -> bool:
    if distinct.keys[place] != key:
        return False
    other = items[offsets[distinct.rows[place]] : offsets[distinct.rows[place] + 1]]
    equal = len(other) == offsets[row + 1] - offsets[row]
    for item in other:
        equal &= distinct.holders[item] == row
    return bool(equal)
