"""Turns what a method finds into the kind of itemset that was asked for.

CHARM finds the closed sets and every other method all frequent ones. Closed and maximal sets are
judged against every frequent set one item longer, so constraints cannot prune for them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from basketry.algorithms.job import Effort, Job, Mining, Work
from basketry.algorithms.rows import InMemory, joined
from basketry.algorithms.vertical import charm, eclat
from basketry.engine.columns import (
    Chunk,
    Ragged,
    concat_chunks,
    count_bytes,
    count_rows,
    no_sets,
    slices_of,
    take_rows,
)
from basketry.engine.compiling import kernel
from basketry.engine.counting import RowIndex, SetCounting, index_rows
from basketry.engine.set_index import (
    BYTES_PER_SET,
    SetIndex,
    find_stored,
    index_sets,
    items_at,
    keep_generators,
    key_of,
)
from basketry.engine.spans import Ints

Miner = Callable[[Job], Mining]


def of_kind(miner: Miner, job: Job, kind: str) -> Mining:
    if kind == "all":
        yield from _subsets_of_closed(job) if miner is charm else miner(job)
        return
    unpruned = replace(job, min_length=1, bounds=None)
    if kind == "generators":
        found = yield from _gather(job, of_kind(miner, unpruned, "all"))
        yield _within_lengths(job, keep_generators(found, job.source.total))
    elif miner is charm and kind == "closed":
        yield from charm(replace(job, allowed=None))
    elif miner is charm:
        closed = yield from _all_closed(replace(job, allowed=None))
        sets = closed["items"]
        holders = yield from _count(index_rows(_as_rows(sets), None, job.source.n_items), sets)
        yield _within_lengths(job, take_rows(closed, np.flatnonzero(holders == 1)))
    else:
        found = yield from _gather(
            job, miner(replace(unpruned, allowed=None, max_length=job.max_length + 1))
        )
        index, largest = index_sets(found), np.zeros(count_rows(found), np.int64)
        for first, stop in slices_of(found["items"]):
            _raise_subsets(index, first, stop, largest)
            yield None
        kept = largest < found["count"] if kind == "closed" else largest == 0
        yield _within_lengths(job, take_rows(found, np.flatnonzero(kept)))


def _all_closed(job: Job) -> Work[Chunk]:
    return _gather(job, charm(replace(job, min_length=1, max_length=job.source.n_items)))


def _subsets_of_closed(job: Job) -> Mining:
    """The frequent sets are those that occur when the closed sets serve as baskets."""
    closed = yield from _all_closed(job)
    rows, n_items = joined(list(job.scan())), job.source.n_items
    index = index_rows(rows.baskets, rows.weights, n_items)
    source = InMemory(_as_rows(closed["items"]), None, n_items)
    for chunk in eclat(replace(job, source=source, min_count=1, effort=Effort(), recorder=None)):
        if chunk is not None:
            chunk["count"] = yield from _count(index, chunk["items"])
        yield chunk


def _as_rows(sets: Ragged) -> Ragged:
    return Ragged(sets.offsets, sets.values.astype(np.int32))


def _count(index: RowIndex, sets: Ragged) -> Work[Ints]:
    search, parts = SetCounting.of(index, sets), [np.empty(0, np.int64)]
    while search.remaining:
        parts.append(search.advance()["count"])
        yield
    return np.concatenate(parts)


def _gather(job: Job, mining: Mining) -> Work[Chunk]:
    parts, size, n_sets = [no_sets(job.source.n_items)], 0, 0
    for chunk in mining:
        if chunk is not None:
            parts.append(chunk)
            size, n_sets = size + count_bytes(chunk), n_sets + count_rows(chunk)
            what = f"This method finds that kind among other sets, and the first {n_sets:,}"
            job.require(2 * (size + n_sets * BYTES_PER_SET), what)
        yield
    return concat_chunks(parts)


def _within_lengths(job: Job, chunk: Chunk) -> Chunk:
    lengths = chunk["items"].lengths
    return take_rows(
        chunk, np.flatnonzero((lengths >= job.min_length) & (lengths <= job.max_length))
    )


@kernel
def _raise_subsets(index: SetIndex, first: int, stop: int, largest: Ints) -> None:
    """Give each set the largest count among its supersets of one more item."""
    for row in range(first, stop):
        items = items_at(index, row)
        if len(items) > 1:
            key = key_of(index, items)
            for item in items:
                subset = find_stored(index, key - index.keys[item])
                largest[subset] = max(largest[subset], index.counts[row])
