"""Counts given sets in the original baskets, or lists the rows that hold them.

Every item has the ascending list of its rows, and a common item has a bitset as well. A set of
common items is an AND of bitsets. Any other set starts from the list of its rarest item, which the
other items thin out. Popcount cannot add weights, so each binary digit of the weights has a bitset
of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from basketry.engine.bits import WORD, lowest_bit, popcount, shift_right
from basketry.engine.columns import Chunk, Ragged, offsets_of, slices_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.lanes import LANES, lane_sum, load, popcounts, splat
from basketry.engine.spans import Ints

_STRIDE = 4 * LANES
_NO_BITSET = -1
# An item gets a bitset when that is at most this many times the size of its list.
_BITSET_OVERHEAD = 8
_ROWS_AT_ONCE = 4
_STEP_WORK = 1 << 22
_STEP_SETS = 1 << 16
_STEP_ROWS = 1 << 20


class RowIndex(NamedTuple):
    """The rows of each item. Its size is linear in that of the baskets."""

    offsets: Ints
    rows: Ints
    bitset_starts: Ints
    """Where each item's bitset starts in `bitsets`, or _NO_BITSET."""
    bitsets: Ints
    words: int
    """The length of one bitset, a multiple of _STRIDE."""
    weights: Ints
    weight_digits: Ints
    """One bitset for each binary digit of the weights, lowest first."""


def index_rows(baskets: Ragged, weights: Ints | None, n_items: int) -> RowIndex:
    """Prepare baskets, whose codes are below `n_items`, for any number of searches."""
    weights = np.ones(len(baskets), np.int64) if weights is None else weights
    words = (len(baskets) // (WORD * _STRIDE) + 1) * _STRIDE
    lengths = np.bincount(baskets.values, minlength=n_items)
    common = 4 * lengths * _BITSET_OVERHEAD >= 8 * words
    digits = np.zeros((int(weights.max(initial=0)).bit_length(), 8 * words), np.uint8)
    for place, digit in enumerate(digits):
        packed = np.packbits((weights & (1 << place)) != 0, bitorder="little")
        digit[: len(packed)] = packed
    index = RowIndex(
        offsets=offsets_of(lengths),
        rows=np.empty(len(baskets.values), np.int32),
        bitset_starts=np.where(common, (np.cumsum(common) - 1) * words, _NO_BITSET),
        bitsets=np.zeros(np.count_nonzero(common) * words, np.int64),
        words=words,
        weights=weights,
        weight_digits=digits.ravel().view(np.int64),
    )
    ends = index.offsets[:-1].copy()
    for first, stop in slices_of(baskets):
        _add_rows(index, ends, baskets.offsets, baskets.values, first, stop)
    return index


@dataclass(eq=False)
class SetCounting:
    """A search whose chunks have one row for each of `sets[first:stop]`, in order.

    The column is `count`, or with `list_rows` it is `rows`: the ascending numbers of the baskets
    that hold the set, whatever their weights. Items may come in any order. Every basket holds the
    empty set.
    """

    index: RowIndex
    sets: Ragged
    list_rows: bool
    first: int
    stop: int

    @classmethod
    def of(cls, index: RowIndex, sets: Ragged, *, list_rows: bool = False) -> Self:
        return cls(index, sets, list_rows, 0, len(sets))

    @property
    def remaining(self) -> float:
        return (self.stop - self.first) / max(len(self.sets), 1)

    def advance(self) -> Chunk:
        offsets = self.sets.offsets[self.first : min(self.stop, self.first + _STEP_SETS) + 1]
        answers = np.empty(len(offsets) - 1, np.int64)
        room = len(self.index.weights) + (_STEP_ROWS + _ROWS_AT_ONCE) * self.list_rows
        found = np.empty(room, np.int32)
        answer = _list_sets if self.list_rows else _count_sets
        done = answer(self.index, offsets, self.sets.values, found, answers)
        self.first += done
        answers = answers[:done].copy()
        if self.list_rows:
            return {"rows": Ragged.from_lengths(answers, found[: answers.sum()].copy())}
        return {"count": answers}

    def split(self) -> Self | None:
        if self.stop - self.first < 2:
            return None
        later = replace(self, first=(self.first + self.stop) // 2)
        self.stop = later.first
        return later


def count_sets(index: RowIndex, sets: Ragged) -> Ints:
    """The count of each set, on this thread. `SetCounting` can use several, and show progress."""
    search = SetCounting.of(index, sets)
    parts = [np.empty(0, np.int64)]
    while search.remaining:
        parts.append(search.advance()["count"])
    return np.concatenate(parts)


def list_holders(index: RowIndex, sets: Ragged) -> Iterator[tuple[int, Ragged]]:
    """The rows of some sets at a time, on this thread, with the number of the first such set."""
    search = SetCounting.of(index, sets, list_rows=True)
    while search.remaining:
        yield search.first, search.advance()["rows"]


@kernel
def _add_rows(
    index: RowIndex, ends: Ints, offsets: Ints, items: Ints, first: int, stop: int
) -> None:
    for row in range(first, stop):
        for item in items[offsets[row] : offsets[row + 1]]:
            index.rows[ends[item]] = row
            ends[item] += 1
            if index.bitset_starts[item] != _NO_BITSET:
                index.bitsets[index.bitset_starts[item] + (row >> 6)] |= 1 << (row & 63)


@kernel
def _count_sets(index: RowIndex, offsets: Ints, items: Ints, found: Ints, counts: Ints) -> int:
    done = work = 0
    while done < len(counts) and work < _STEP_WORK:
        counts[done], spent = count_set(index, items[offsets[done] : offsets[done + 1]], found)
        work += spent
        done += 1
    return done


@kernel
def _list_sets(index: RowIndex, offsets: Ints, items: Ints, found: Ints, lengths: Ints) -> int:
    done = work = used = 0
    while done < len(lengths) and work < _STEP_WORK and used <= _STEP_ROWS:
        members = items[offsets[done] : offsets[done + 1]]
        rarest = _rarest_without_bitset(index, members)
        if rarest < 0:
            lengths[done] = _rows_by_bitsets(index, members, found[used:])
            work += index.words * len(members)
        else:
            lengths[done] = _rows_by_lists(index, members, rarest, found[used:])
            work += len(_rows_of(index, rarest)) * len(members)
        used += lengths[done]
        done += 1
    return done


@inline
def count_set(index: RowIndex, items: Ints, found: Ints) -> tuple[int, int]:
    """The count of one set, and roughly the steps it took. `found` has room for every row."""
    rarest = _rarest_without_bitset(index, items)
    if rarest < 0:
        steps = (index.words * len(items) + len(index.weight_digits)) // LANES
        return _count_by_bitsets(index, items), steps
    count = 0
    for row in found[: _rows_by_lists(index, items, rarest, found)]:
        count += index.weights[row]
    return count, (len(_rows_of(index, rarest)) + 1) * len(items)


@inline
def _rows_of(index: RowIndex, item: int) -> Ints:
    return index.rows[index.offsets[item] : index.offsets[item + 1]]


@inline
def _rarest_without_bitset(index: RowIndex, items: Ints) -> int:
    rarest, fewest = -1, len(index.weights) + 1
    for item in items:
        if index.bitset_starts[item] == _NO_BITSET and len(_rows_of(index, item)) < fewest:
            rarest, fewest = item, len(_rows_of(index, item))
    return rarest


@inline
def _count_by_bitsets(index: RowIndex, items: Ints) -> int:
    """Four vectors at a time, which share the cost of finding each item's bitset."""
    bits, digits = index.bitsets, index.weight_digits
    sums = splat(0)
    for word in range(0, index.words, _STRIDE):
        first = second = third = fourth = splat(-1)
        for item in items:
            at = index.bitset_starts[item] + word
            first &= load(bits, at)
            second &= load(bits, at + LANES)
            third &= load(bits, at + 2 * LANES)
            fourth &= load(bits, at + 3 * LANES)
        at, place = word, 0
        while at < len(digits):
            ones = popcounts(first & load(digits, at))
            ones += popcounts(second & load(digits, at + LANES))
            ones += popcounts(third & load(digits, at + 2 * LANES))
            ones += popcounts(fourth & load(digits, at + 3 * LANES))
            sums += ones << place
            at, place = at + index.words, place + 1
    count: int = lane_sum(sums)
    return count


@inline
def _rows_by_bitsets(index: RowIndex, items: Ints, found: Ints) -> int:
    """Each word writes a few rows whether it has them or not, which spares most wrong guesses."""
    size = 0
    for first_row in range(0, len(index.weights), WORD):
        shared = shift_right(-1, max(0, first_row + WORD - len(index.weights)))
        for item in items:
            shared &= index.bitsets[index.bitset_starts[item] + (first_row >> 6)]
        end = size + popcount(shared)
        while True:
            for place in range(_ROWS_AT_ONCE):
                found[size + place] = first_row + lowest_bit(shared)
                shared &= shared - 1
            size += _ROWS_AT_ONCE
            if not shared:
                break
        size = end
    return size


@inline
def _rows_by_lists(index: RowIndex, items: Ints, rarest: int, found: Ints) -> int:
    size = len(_rows_of(index, rarest))
    found[:size] = _rows_of(index, rarest)
    # Bitsets go first: their test is far cheaper than a search in a list.
    for item in items:
        if index.bitset_starts[item] != _NO_BITSET:
            size = _keep_in_bitset(found[:size], index.bitsets[index.bitset_starts[item] :])
    for item in items:
        if index.bitset_starts[item] == _NO_BITSET and item != rarest:
            size = _keep_in_list(found[:size], _rows_of(index, item))
    return size


@inline
def _keep_in_bitset(rows: Ints, bitset: Ints) -> int:
    kept = 0
    for row in rows:
        rows[kept] = row
        kept += (bitset[row >> 6] >> (row & 63)) & 1
    return kept


@inline
def _keep_in_list(rows: Ints, others: Ints) -> int:
    """Binary searches without branches, which the CPU overlaps. `others` is not the shorter."""
    kept = 0
    for row in rows:
        low, size = 0, len(others)
        while size > 1:
            half = size >> 1
            low += half * (others[low + half] <= row)
            size -= half
        rows[kept] = row
        kept += others[low] == row
    return kept
