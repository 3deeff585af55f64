"""Finds a stored itemset by the sum of its items' random keys.

Because keys add up, the key of a subset is one subtraction away. The low half of a key picks a
bucket of eight slots (one cache line) and the high half is its tag. A slot holds a tag and a row
number plus one, or zero. Buckets fill from the front, and a full one overflows into the next.

Invariant: the first slot with a stored set's tag, from its bucket on, is its own. Keys are drawn
again until that holds. So `find_stored` is exact for a set that is known to be stored, and
`find_checked`, which compares the items too, for any set.
"""

from itertools import count
from typing import NamedTuple

import numpy as np

from basketry.engine.bits import lowest_bit, prefetch, shift_right
from basketry.engine.columns import Chunk, Ragged, slices_of, take_rows
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import LANES, load
from basketry.engine.memory import aligned
from basketry.engine.spans import Ints

ABSENT = -1

BYTES_PER_SET = 24
"""What an index adds to its sets: a key and two slots."""

# Buckets are then half full, and 2% of them overflow.
_SETS_PER_BUCKET = 4
_HALF = 32
_LOW_HALF = (1 << _HALF) - 1
_PREFETCH_DISTANCE = 16


class SetIndex(NamedTuple):
    """Itemsets with ascending codes, their counts, and the table that finds them."""

    offsets: Ints
    items: Ints
    counts: Ints
    keys: Ints
    """The key of each item."""
    set_keys: Ints
    slots: Ints


def index_sets(chunk: Chunk) -> SetIndex:
    """Index the `items` and `count` of a chunk. A repeated set is found at its first row."""
    sets: Ragged = chunk["items"]
    n_items = int(sets.values.max(initial=0)) + 1
    size = (len(sets) // _SETS_PER_BUCKET + 1) * LANES
    for seed in count():
        slots, set_keys = aligned(size, np.int64), aligned(len(sets), np.int64)
        slots[:] = 0
        keys = random_keys(n_items, seed)
        index = SetIndex(sets.offsets, sets.values, chunk["count"], keys, set_keys, slots)
        if all(_insert(index, first, stop) for first, stop in slices_of(sets)):
            break
    return index


def random_keys(n_items: int, seed: int) -> Ints:
    """The SplitMix64 sequence. Importing numpy.random would take longer than many a search."""
    keys = (np.arange(1, n_items + 1, dtype=np.uint64) + seed * n_items) * 0x9E3779B97F4A7C15
    keys = (keys ^ (keys >> 30)) * 0xBF58476D1CE4E5B9
    keys = (keys ^ (keys >> 27)) * 0x94D049BB133111EB
    return (keys ^ (keys >> 31)).view(np.int64)


def least_subset_counts(index: SetIndex, total: int) -> Ints:
    """For each set, the least count of itself without one item; ABSENT if one is not stored."""
    sets = Ragged(index.offsets, index.items)
    least = np.empty(len(sets), np.int64)
    subset = np.empty(sets.lengths.max(initial=0), sets.values.dtype)
    for first, stop in slices_of(sets):
        _least_subset_counts(index, total, first, stop, subset, least)
    return least


def keep_generators(chunk: Chunk, total: int) -> Chunk:
    """The generators among candidates that include every generator up to their length.

    Every subset of a generator is one. So a candidate with a subset that is missing is none.
    """
    least = least_subset_counts(index_sets(chunk), total)
    return take_rows(chunk, np.flatnonzero(least > chunk["count"]))


def counts_from_closed(subsets: Ragged, closed: Chunk) -> Ints:
    """The count of every subset of the closed sets: the largest among its closed supersets.

    `subsets` has them all, each after its own subsets.
    """
    index = index_sets({"items": subsets, "count": np.zeros(len(subsets), np.int64)})
    sets: Ragged = closed["items"]
    for first, stop in slices_of(sets):
        _set_counts(index, sets.offsets[first : stop + 1], sets.values, closed["count"][first:])
    for first, stop in reversed(slices_of(subsets)):
        _pass_counts_down(index, first, stop)
    return index.counts


@inline
def items_at(index: SetIndex, row: int) -> Ints:
    return index.items[index.offsets[row] : index.offsets[row + 1]]


@inline
def key_of(index: SetIndex, items: Ints) -> int:
    key = 0
    for item in items:
        key += index.keys[item]
    return key


@inline
def same_items(left: Ints, right: Ints) -> bool:
    if len(left) != len(right):
        return False
    difference = 0
    for position, item in enumerate(left):
        difference |= item ^ right[position]
    return difference == 0


@inline
def _bucket(index: SetIndex, key: int) -> int:
    bucket: int = shift_right((key & _LOW_HALF) * (len(index.slots) >> 3), _HALF)
    return bucket * LANES


@inline
def _slot_for(index: SetIndex, key: int) -> int:
    """The first slot that has the key's tag or is free."""
    bucket = _bucket(index, key)
    while True:
        slots = load(index.slots, bucket)
        candidates = (((slots ^ key) >> _HALF) == 0) | (slots == 0)
        if candidates:
            lane: int = lowest_bit(candidates)
            return bucket + lane
        bucket = bucket + LANES if bucket + LANES < len(index.slots) else 0


@inline
def find_stored(index: SetIndex, key: int) -> int:
    """The row of a stored set. For any other key: ABSENT, or rarely the row of another set."""
    slot: int = index.slots[_slot_for(index, key)]
    return (slot & _LOW_HALF) - 1


@inline
def find_checked(index: SetIndex, key: int, items: Ints) -> int:
    """The row of any set, or ABSENT."""
    row = find_stored(index, key)
    return row if row != ABSENT and same_items(items_at(index, row), items) else ABSENT


@inline
def prefetch_subsets(index: SetIndex, row: int) -> None:
    """Start loading the buckets of the sets that lack one item of a stored set."""
    for item in items_at(index, row):
        prefetch(index.slots, _bucket(index, index.set_keys[row] - index.keys[item]))


@inline
def find_subsets(index: SetIndex, first: int, stop: int, rows: Ints) -> None:
    """For each item of some sets, `find_stored` of its set without it.

    Each pass starts loading what the next will read, so that no look-up waits for another.
    """
    size = 0
    for row in range(first, stop):
        set_key = index.set_keys[row]
        for item in items_at(index, row):
            key = rows[size] = set_key - index.keys[item]
            prefetch(index.slots, _bucket(index, key))
            size += 1
    for place in range(size):
        row = rows[place] = find_stored(index, rows[place])
        prefetch(index.counts, row)


@kernel
def _insert(index: SetIndex, first: int, stop: int) -> bool:
    """False if the tags of two sets clash."""
    for row in range(first, stop):
        index.set_keys[row] = key_of(index, items_at(index, row))
    for row in range(first, stop):
        ahead = min(row + _PREFETCH_DISTANCE, stop - 1)
        prefetch(index.slots, _bucket(index, index.set_keys[ahead]))
        key = index.set_keys[row]
        slot = _slot_for(index, key)
        if index.slots[slot] == 0:
            index.slots[slot] = (key & ~_LOW_HALF) | (row + 1)
        elif find_checked(index, key, items_at(index, row)) == ABSENT:
            return False
    return True


@kernel
def _least_subset_counts(
    index: SetIndex, total: int, first: int, stop: int, subset: Ints, least: Ints
) -> None:
    for row in range(first, stop):
        prefetch_subsets(index, min(row + 2, stop - 1))
        items = items_at(index, row)
        key, size = index.set_keys[row], len(items) - 1
        least[row] = total
        if size == 0:
            continue
        subset[:size] = items[1:]
        for position, item in enumerate(items):
            found = find_checked(index, key - index.keys[item], subset[:size])
            if found == ABSENT:
                least[row] = ABSENT
                break
            least[row] = min(least[row], index.counts[found])
            subset[position] = item


@kernel
def _set_counts(index: SetIndex, offsets: Ints, items: Ints, counts: Ints) -> None:
    for number in range(len(offsets) - 1):
        key = key_of(index, items[offsets[number] : offsets[number + 1]])
        index.counts[find_stored(index, key)] = counts[number]


@kernel
def _pass_counts_down(index: SetIndex, first: int, stop: int) -> None:
    for row in range(stop - 1, first - 1, -1):
        items = items_at(index, row)
        if len(items) > 1:
            for item in items:
                subset = find_stored(index, index.set_keys[row] - index.keys[item])
                index.counts[subset] = max(index.counts[subset], index.counts[row])
