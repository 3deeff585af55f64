"""Partition (Savasere, Omiecinski and Navathe, 1995): two scans, however long the sets are.

A set that is frequent overall reaches its share of the threshold in at least one part. The first
scan mines each part in memory, and the second counts all that was found in every row.
"""

from itertools import pairwise

import numpy as np

from basketry.algorithms.apriori import mine_in_memory
from basketry.algorithms.counter import Counter
from basketry.algorithms.job import Job, Mining
from basketry.algorithms.output import trie_chunks
from basketry.algorithms.trie import BYTES_PER_NODE, Trie
from basketry.engine.spans import Ints

# Low local thresholds are met by chance, so there are few parts unless memory demands more.
_PARTS = 2
_LEAST_LOCAL_COUNT = 5


def partition(job: Job) -> Mining:
    source = job.source
    trie = Trie.of_items(np.empty(0, np.int32), source.n_items)
    job.effort.scans += 1
    for number, part in enumerate(_parts(job)):
        rows = source.read(part)
        # The share is rounded up, in whole numbers. A part without weight has no frequent set.
        local_count = max(-(-job.min_count * rows.total // max(source.total, 1)), 1)
        local = yield from mine_in_memory(job, rows, local_count, keep_border=False)
        if job.recorder:
            job.recorder.part(
                number,
                np.arange(source.n_rows)[part],
                local_count,
                local.chunk(np.arange(1, len(local))),
            )
        size = len(trie) + len(local)
        job.require(size * BYTES_PER_NODE, f"Up to {size:,} candidates")
        trie.merge(local)
    counter = Counter(trie, trie.nodes.lengths > 0)
    for rows in job.scan():
        yield from counter.count(rows)
    job.effort.candidates += len(trie) - 1
    if job.recorder:
        job.recorder.counted("Scan 2", trie.chunk(np.arange(1, len(trie))), job.min_count)
    yield from trie_chunks(job, trie, np.flatnonzero(trie.nodes.counts >= job.min_count))


def _parts(job: Job) -> list[slice | Ints]:
    n_rows = job.source.n_rows
    to_fit = job.parts_to_fit
    if job.tuning.partitions is None and to_fit <= 1:
        # Runs of sorted rows are unlike each other, which multiplies the candidates.
        n_parts = _PARTS if job.min_count >= _PARTS * _LEAST_LOCAL_COUNT else 1
        return [np.arange(first, n_rows, n_parts) for first in range(n_parts)]
    n_parts = min(job.tuning.partitions or to_fit, max(n_rows, 1))
    return [slice(*ends) for ends in pairwise(i * n_rows // n_parts for i in range(n_parts + 1))]
