"""Picks the generators from the candidates that the search gives.

A set is a generator if it has a lower count than itself without any one item. The search cannot
see all of those subsets, as they lie in other branches.
"""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, Ragged, no_sets, slices_of, take_rows
from basketry.engine.gathering import Gathered
from basketry.engine.itemsets.search import ItemsetQuery
from basketry.engine.set_index import BYTES_PER_SET, keep_generators
from basketry.mining.recounting import set_counter
from basketry.mining.resources import Resources

# Beyond this, candidates are judged as they come, so that a stream runs in constant memory.
_MOST_BYTES = 512 << 20


def judged_by_each_other(
    candidates: Generator[Chunk],
    min_length: int,
    tx: Transactions,
    resources: Resources,
    otherwise: Generator[Chunk],
) -> Generator[Chunk]:
    """The quick way, for candidates that include all shorter generators and fit in memory."""
    limit = min(resources.memory_limit // 2, _MOST_BYTES)
    gathered = Gathered(no_sets(len(tx.labels)), limit)
    with closing(candidates):
        for chunk in candidates:
            gathered.add(chunk)
            if gathered.nbytes + gathered.n_rows * BYTES_PER_SET > limit:
                break
        else:
            found = keep_generators(gathered.finish(), tx.total)
            yield take_rows(found, np.flatnonzero(found["items"].lengths >= min_length))
            return
    del gathered
    yield from otherwise


def judged_in_data(
    candidates: Generator[Chunk], query: ItemsetQuery, tx: Transactions, resources: Resources
) -> Generator[Chunk]:
    """The way that needs no other set: count each candidate's subsets in the baskets."""
    count = set_counter(tx, replace(resources, progress=False))
    with closing(candidates):
        for found in candidates:
            # The search runs ahead, so a rising floor may have passed much of what it found.
            chunk = take_rows(found, np.flatnonzero(found["count"] >= query.floor))
            longest = int(chunk["items"].lengths.max(initial=1))
            for first, stop in slices_of(chunk["items"], (1 << 20) // longest + 1):
                part = take_rows(chunk, slice(first, stop))
                counts = count(_without_each_item(part["items"]))
                least = np.minimum.reduceat(counts, part["items"].offsets[:-1])
                yield take_rows(part, np.flatnonzero(least > part["count"]))


def _without_each_item(sets: Ragged) -> Ragged:
    """For each item of each set, the rest of that set."""
    owners = sets.owners()
    copies = sets[owners]
    return copies.keep_values(copies.values != np.repeat(sets.values, copies.lengths))
