"""Rows in a scratch file."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from basketry.algorithms.rows import Rows, joined
from basketry.data.encoding import look_up
from basketry.data.large.scratch import Extent, ScratchFile
from basketry.engine.columns import Ragged, code_type, slices_of
from basketry.engine.spans import Ints
from basketry.projection.tasks import BYTES_PER_ENTRY, BYTES_PER_ROW


class _Block(NamedTuple):
    lengths: Extent
    items: Extent
    weights: Extent | None


class Shelf:
    """A `Source` to which rows can be added. Several shelves may share a file."""

    def __init__(self, file: ScratchFile, n_items: int, batch_items: int) -> None:
        self.file, self.n_items, self._batch_items = file, n_items, batch_items
        self._blocks: list[_Block] = []
        self._starts = [0]
        self.total = 0

        self.nbytes = 0
        """The memory that a search in all of these rows takes."""

        self.codes: Ints | None = None
        """The item that each stored number stands for, if not itself."""

    @property
    def n_rows(self) -> int:
        return self._starts[-1]

    def add(self, baskets: Ragged, weights: Ints | None) -> None:
        for first, stop in slices_of(baskets, self._batch_items):
            self._add(baskets[first:stop], None if weights is None else weights[first:stop])

    def _add(self, baskets: Ragged, weights: Ints | None) -> None:
        lengths = baskets.lengths
        stored = [self.file.append(narrowed(numbers)) for numbers in (lengths, baskets.values)]
        size = BYTES_PER_ENTRY * len(baskets.values) + BYTES_PER_ROW * len(baskets)
        if weights is None or (weights == 1).all():
            self._blocks.append(_Block(stored[0], stored[1], None))
            self.total += len(baskets)
        else:
            self._blocks.append(_Block(stored[0], stored[1], self.file.append(narrowed(weights))))
            self.total += int(weights.sum())
            # The search copies a row for each set bit of its weight.
            size += int(np.bitwise_count(weights) @ (BYTES_PER_ENTRY * lengths + BYTES_PER_ROW))
        self.nbytes += size
        self._starts.append(self.n_rows + len(baskets))

    def batches(self) -> list[slice]:
        cuts, size = [0], 0
        for start, block in zip(self._starts, self._blocks, strict=False):
            if size and size + block.items.size > self._batch_items:
                cuts.append(start)
                size = 0
            size += block.items.size + block.lengths.size
        return [slice(*ends) for ends in pairwise([*cuts, self.n_rows])]

    def read(self, rows: slice | Ints) -> Rows:
        if isinstance(rows, slice):
            return self._run(*rows.indices(self.n_rows)[:2])
        return joined(list(self._picked(rows)))

    def _run(self, first: int, stop: int) -> Rows:
        """Whole blocks go straight to their place, so that a projection is in memory only once."""
        if first >= stop:
            return joined([])
        low = bisect_right(self._starts, first) - 1
        blocks = self._blocks[low : bisect_right(self._starts, stop - 1)]
        lengths = np.concatenate([self.file.read(block.lengths) for block in blocks])
        items = np.empty(sum(block.items.size for block in blocks), np.int32)
        weights = np.ones(len(lengths), np.int64)
        n_rows = n_items = 0
        for block in blocks:
            numbers = self.file.read(block.items)
            own = items[n_items : n_items + len(numbers)]
            own[:] = numbers if self.codes is None else look_up(self.codes, numbers)
            if block.weights is not None:
                weights[n_rows : n_rows + block.weights.size] = self.file.read(block.weights)
            n_rows, n_items = n_rows + block.lengths.size, n_items + len(numbers)
        start = self._starts[low]
        return Rows(Ragged.from_lengths(lengths, items), weights)[first - start : stop - start]

    def _picked(self, positions: Ints) -> Iterator[Rows]:
        ends = pairwise(np.searchsorted(positions, self._starts).tolist())
        for (start, stop), (first, last) in zip(pairwise(self._starts), ends, strict=True):
            if first < last:
                yield self._run(start, stop)[positions[first:last] - start]


def narrowed(numbers: Ints) -> Ints:
    """Numbers from 0, in the fewest bytes."""
    largest = int(numbers.max(initial=0))
    return numbers.astype(code_type(largest + 1) if largest < 2**31 else np.int64)
