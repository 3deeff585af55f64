"""The hash buckets of DHP (Park, Chen and Yu, 1995).

While one length is counted, every subset of the next length in each trimmed row adds the row's
weight to a bucket. A bucket's total bounds the count of each set in it from above, so a candidate
in a light bucket needs no counting. A set's bucket is its item numbers, from 1 and written side by
side as one decimal number, modulo the number of buckets.
"""

from typing import NamedTuple

import numpy as np

from basketry.algorithms.job import STEP_WORK, Job, Work
from basketry.algorithms.joining import Candidates
from basketry.algorithms.rows import Rows
from basketry.algorithms.trie import Trie
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints

_PRIMES = (1021, 16_381, 262_139, 1_048_573, 4_194_301)
_SIFTED_AT_ONCE = 1 << 19

# Past pairs, hashing stops once it would cost more than counting does: it takes no more subsets
# than this for each item of a batch.
_SUBSETS_PER_ITEM = 4


class _Table(NamedTuple):
    counts: Ints
    residues: Ints  # By item: its number modulo the number of buckets.
    base: int
    places: Ints  # Work space, for each but the last item of a subset: its place in the row,
    hashes: Ints  # and the hash of the items before it.


class Buckets:
    def __init__(self, job: Job, length: int) -> None:
        n_items = job.source.n_items
        most = min(
            n_items**length, (64 if length == 2 else 2) * job.source.n_rows, job.memory_limit // 64
        )
        size = job.tuning.buckets or next((p for p in _PRIMES if p >= most), _PRIMES[-1])
        job.require(8 * size, f"{size:,} buckets")
        self.counts = np.zeros(size, np.int64)
        self._length = length
        self._table = _Table(
            self.counts,
            np.arange(1, n_items + 1) % size,
            10 ** len(str(n_items)) % size,
            *np.zeros((2, length), np.int64),
        )

    def fill(self, rows: Rows) -> Work[bool]:
        """Hash the subsets of a batch. False if they are too many, which spoils the buckets."""
        if self._length > 2 and self._n_subsets(rows) > _SUBSETS_PER_ITEM * len(
            rows.baskets.values
        ):
            return False
        baskets = rows.ascending(len(self._table.residues)).baskets
        row = place = 0
        while row < len(rows):
            given = (baskets.offsets, baskets.values, rows.weights)
            row, place = _hash_subsets(self._table, given, row, place)
            yield
        return True

    def sift(
        self, job: Job, trie: Trie, candidates: Candidates, min_count: int
    ) -> Work[Candidates]:
        """The candidates whose bucket is heavy enough."""
        heavy = np.empty(len(candidates), np.bool_)
        for first in range(0, len(candidates), _SIFTED_AT_ONCE):
            some = slice(first, first + _SIFTED_AT_ONCE)
            nodes, columns = candidates.parents[some], [candidates.items[some]]
            for _ in range(self._length - 1):
                columns.append(trie.nodes.items[nodes])
                nodes = trie.nodes.parents[nodes]
            buckets = np.zeros(len(nodes), np.int64)
            for items in reversed(columns):
                buckets = (buckets * self._table.base + items + 1) % len(self.counts)
            heavy[some] = self.counts[buckets] >= min_count
            if job.recorder:
                job.recorder.note_hashed(candidates.sets(trie), buckets, self.counts, min_count)
            yield
        return candidates[heavy]

    def _n_subsets(self, rows: Rows) -> float:
        lengths = rows.baskets.lengths
        n_subsets = np.ones(len(lengths))
        for taken in range(self._length):
            n_subsets *= np.maximum(lengths - taken, 0) / (taken + 1)
        return float(n_subsets.sum())


@kernel
def _hash_subsets(
    table: _Table, rows: tuple[Ints, Ints, Ints], row: int, first: int
) -> tuple[int, int]:
    """Hash the subsets that start at `items[first]`, and on. Gives the next row and start."""
    offsets, items, weights = rows
    size, last, places, hashes = (
        len(table.counts),
        len(table.places) - 1,
        table.places,
        table.hashes,
    )
    work = 0
    while row < len(weights) and work < STEP_WORK:
        end, weight = offsets[row + 1], weights[row]
        work += 1
        if first + last >= end:
            row, first = row + 1, end
            continue
        depth, places[0] = 0, first
        while True:
            item = items[places[depth]]
            hashes[depth + 1] = (hashes[depth] + table.residues[item]) * table.base % size
            if depth + 1 < last:
                depth += 1
                places[depth] = places[depth - 1] + 1
                continue
            before = hashes[last]
            for item in items[places[depth] + 1 : end]:
                bucket = before + table.residues[item]
                table.counts[bucket - size * (bucket >= size)] += weight
            work += end - places[depth]
            while depth and places[depth] + last - depth + 1 >= end:
                depth -= 1
            if not depth:
                break
            places[depth] += 1
        first += 1
    return row, first
