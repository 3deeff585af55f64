"""Picks the generators from the candidates that the search gives.

A set is a generator if it has a lower count than itself without any one item. The search cannot
see all of those subsets, as they lie in other branches.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, Ragged, no_sets, take_rows
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.engine.set_index import BYTES_PER_SET, keep_generators
from basketry.engine.spans import Ints
from basketry.mining.gathering import gather
from basketry.mining.recounting import SetCounter, set_counter
from basketry.mining.resources import Resources

# Beyond this, candidates are judged as they come, so that a stream runs in constant memory.
_MOST_BYTES = 512 << 20
_MOST_CODES = 1 << 20
_FIRST_SETS = 256


class _NoRoomError(Exception):
    """The candidates are too many to hold."""


def judged_by_each_other(
    candidates: Generator[Chunk],
    min_length: int,
    tx: Transactions,
    resources: Resources,
    otherwise: Generator[Chunk],
) -> Generator[Chunk]:
    """The quick way, for candidates that include all shorter generators and fit in memory."""
    limit = min(resources.memory_limit // 2, _MOST_BYTES)
    try:
        found = gather(candidates, no_sets(len(tx.labels)), limit, _NoRoomError, BYTES_PER_SET)
    except _NoRoomError:
        pass
    else:
        found = keep_generators(found, tx.total)
        yield take_rows(found, np.flatnonzero(found["items"].lengths >= min_length))
        return
    # Only here, with the error gone, is the memory of the gathered sets free.
    yield from otherwise


def judged_in_data(
    candidates: Generator[Chunk], query: ItemsetQuery, tx: Transactions, resources: Resources
) -> Generator[Chunk]:
    """The way that needs no other set: count each candidate's subsets in the baskets."""
    count = set_counter(tx, resources.quiet)
    with closing(candidates):
        for chunk in candidates:
            for part in _wanted_parts(chunk, query):
                least = _least_subset_counts(part["items"], count)
                yield take_rows(part, np.flatnonzero(least > part["count"]))


def extending_prefix(branch: Projection, tx: Transactions, resources: Resources) -> Projection:
    """Only the candidates that make a generator with the prefix, as all subsets of one are."""
    if not branch.prefix or branch.candidates is None or not branch.candidates.any():
        return branch
    items, count = np.flatnonzero(branch.candidates), set_counter(tx, resources.quiet)
    codes = np.column_stack([np.tile(branch.prefix, (len(items), 1)), items]).astype(np.int32)
    sets = Ragged(np.arange(len(items) + 1) * codes.shape[1], codes.ravel())
    candidates = np.zeros_like(branch.candidates)
    candidates[items] = _least_subset_counts(sets, count) > count(sets)
    return replace(branch, candidates=candidates)


def _least_subset_counts(sets: Ragged, count: SetCounter) -> Ints:
    return np.minimum.reduceat(count(_without_each_item(sets)), sets.offsets[:-1])


def _wanted_parts(chunk: Chunk, query: ItemsetQuery) -> Iterator[Chunk]:
    """Under a rising floor a few of the commonest go first, since they rule out most others."""
    counts = chunk["count"]
    size = most = _MOST_CODES // int(chunk["items"].lengths.max(initial=1)) ** 2 + 1
    rows = np.flatnonzero((counts >= query.floor) & (counts <= query.ceiling))
    if query.floor_rises:
        rows, size = rows[np.argsort(-counts[rows], kind="stable")], min(_FIRST_SETS, most)
    while len(rows):
        yield take_rows(chunk, rows[:size])
        rows, size = rows[size:][counts[rows[size:]] >= query.floor], min(4 * size, most)


def _without_each_item(sets: Ragged) -> Ragged:
    """For each item of each set, the rest of that set."""
    owners = sets.owners()
    copies = sets[owners]
    return copies.keep_values(copies.values != np.repeat(sets.values, copies.lengths))
