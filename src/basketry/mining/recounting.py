"""Counts given sets in baskets, whether these are in memory or on disk."""

from collections.abc import Callable

import numpy as np

from basketry.data.evidence import evidence_in
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged
from basketry.engine.counting import RowIndex, SetCounting, index_rows
from basketry.engine.spans import Ints
from basketry.mining.progress import progress_bar
from basketry.mining.resources import Resources

SetCounter = Callable[[Ragged], Ints]


def set_counter(tx: Transactions, resources: Resources) -> SetCounter:
    """A function that gives the count of each set. On disk, each call is one scan."""
    source = resources.disk.sources.get(tx)
    if source is None:
        return lambda sets: _counts(evidence_in(tx).index, sets, resources)

    def scanned(sets: Ragged) -> Ints:
        counts = np.zeros(len(sets), np.int64)
        with progress_bar("Counting itemsets", resources.progress) as show:
            for batch in source.batches():
                rows = source.read(batch)
                index = index_rows(rows.baskets, rows.weights, source.n_items)
                counts += _counts(index, sets, resources.quiet)
                show(batch.stop / max(source.n_rows, 1))
        return counts

    return scanned


def _counts(index: RowIndex, sets: Ragged, resources: Resources) -> Ints:
    chunks = resources.run(SetCounting.of(index, sets), "Counting itemsets")
    return np.concatenate([np.empty(0, np.int64), *(chunk["count"] for chunk in chunks)])
