"""Apriori (Agrawal and Srikant, 1994), and DHP as Apriori with hashing and trimming.

Each scan counts the candidates of one length, and keeps only the rows and items that can still
matter. Constraints are pushed as in CAP (Ng et al., 1998): a candidate that breaks an
anti-monotone one is never counted, and the items that a succinct one requires are numbered first,
so that every set of interest starts with one of them.
"""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace

import numpy as np

from basketry.algorithms.constraints import anti_monotone, lone_survivors, required_group
from basketry.algorithms.counter import Counter
from basketry.algorithms.hashing import Buckets
from basketry.algorithms.job import Job, Mining, Work
from basketry.algorithms.joining import FRESH, PROMISING, UNPROMISING, admit, join
from basketry.algorithms.output import trie_chunks
from basketry.algorithms.rows import DROPPED, Rows, joined, numbering
from basketry.algorithms.trie import Trie
from basketry.engine.bounds import Bounds
from basketry.engine.merging import merge_if_repetitive
from basketry.engine.spans import Ints


def apriori(job: Job) -> Mining:
    return _mine(job, hashing=False)


def dhp(job: Job) -> Mining:
    return _mine(job, hashing=True)


def _mine(job: Job, *, hashing: bool) -> Mining:
    n_items, order = job.source.n_items, None
    group = required_group(job.bounds, n_items)
    items, starters, rows = job.items(), None, job.scan()
    if group is not None:
        order = np.argsort(~group, kind="stable")
        numbers, starters = numbering(order, n_items), int(np.count_nonzero(group))
        items, rows = np.sort(numbers[items]), (batch.renumbered(numbers) for batch in rows)
    bounds = anti_monotone(job.bounds, np.arange(n_items) if order is None else order)
    fits = lone_survivors(bounds, n_items)[items]
    if job.recorder:
        job.recorder.start_levels(order, starters, items[~fits])
    trie = Trie.of_items(items[fits], n_items)
    levels = Levels(job, trie, job.min_count, hashing=hashing, starters=starters, bounds=bounds)
    for frequent in levels.run(rows):
        if frequent is None:
            yield None
        else:
            yield from trie_chunks(job, trie, frequent, order)
    job.effort.scans += levels.n_counted - 1
    job.effort.candidates += levels.n_candidates


def mine_in_memory(job: Job, rows: Rows, min_count: int, *, keep_border: bool) -> Work[Trie]:
    """The trie of the sets that are frequent in some of the rows, with their counts there."""
    trie = Trie.of_items(job.items(), job.source.n_items)
    levels = Levels(replace(job, recorder=None), trie, min_count, keep_border=keep_border)
    for _ in levels.run(rows.batches()):
        yield
    return trie


@dataclass(eq=False)
class Levels:
    """The level-wise loop, on a trie that starts with single items."""

    job: Job
    trie: Trie
    min_count: int
    hashing: bool = False
    keep_border: bool = False
    """Whether the candidates that turn out infrequent stay in the trie."""

    starters: int | None = None
    bounds: Bounds | None = None
    n_counted: int = 0
    n_candidates: int = 0

    def run(self, batches: Iterable[Rows]) -> Generator[Ints | None]:
        """Yields the frequent nodes of each length, and None for pauses."""
        job, trie, length = self.job, self.trie, 1
        job.effort.nodes += len(trie) - 1
        while True:
            batches, buckets = yield from self._scan(batches, length)
            if not self.keep_border:
                trie.keep(trie.nodes.counts >= self.min_count)
            frequent = trie.nodes.counts >= self.min_count
            newest = frequent & (trie.nodes.lengths == length)
            yield np.flatnonzero(newest)
            # Shorter sets serve only as the way to the newest ones.
            standing = np.where(frequent, np.int8(PROMISING), np.int8(UNPROMISING))
            standing[newest] = FRESH
            candidates = yield from join(job, trie, standing, self.starters, self.bounds)
            if buckets is not None:
                candidates = yield from buckets.sift(job, trie, candidates, self.min_count)
            length += 1
            if job.recorder:
                job.recorder.joined(f"Join for C{length}")
            if not len(candidates):
                return
            admit(job, trie, candidates)
            # The prefix of a candidate is made of the items of frequent sets.
            numbers = np.full(trie.n_items, DROPPED, np.int32)
            for items in (candidates.items, trie.sets(np.flatnonzero(newest)).values):
                numbers[items] = items
            batches = _reduced(batches, numbers, length)
            if length == 2:
                batches = yield from _merged(batches, trie.n_items)
            job.effort.progress = max(job.effort.progress, 1 - 0.8**length)

    def _scan(
        self, batches: Iterable[Rows], length: int
    ) -> Work[tuple[list[Rows], Buckets | None]]:
        job, trie = self.job, self.trie
        wanted = trie.nodes.lengths == length
        # An item of a frequent set one longer is in `length` of the row's candidates, or in one
        # fewer if the subset without the first item is no candidate.
        least_hits = (length - (self.starters is not None)) * self.hashing
        counter = Counter(trie, wanted, None if length == 1 else least_hits)
        hashes = self.hashing and length < job.max_length
        buckets = Buckets(job, length + 1) if hashes else None
        scanned, left = [], []
        for rows in batches:
            scanned += [rows] if job.recorder else []
            left.append((yield from counter.count(rows)))
            if buckets is not None and not (yield from buckets.fill(left[-1])):
                buckets = None
        self.n_counted += 1
        self.n_candidates += int(np.count_nonzero(wanted))
        if job.recorder:
            job.recorder.level(length, trie.chunk(np.flatnonzero(wanted)), self.min_count, scanned)
            if buckets is not None:
                job.recorder.buckets(length + 1, buckets.counts)
        return left, buckets


def _reduced(batches: list[Rows], numbers: Ints, length: int) -> Generator[Rows]:
    while batches:
        yield batches.pop(0).renumbered(numbers, length)


def _merged(batches: Iterable[Rows], n_items: int) -> Work[list[Rows]]:
    """Without their rare items, the rows of dense data may be mostly repeats."""
    parts = []
    for rows in batches:
        parts.append(rows)
        yield
    whole = joined(parts)
    baskets, weights = merge_if_repetitive(whole.baskets, whole.weights, n_items)
    if weights is None or len(baskets) == len(whole):
        return parts
    return Rows(baskets, weights).batches()
