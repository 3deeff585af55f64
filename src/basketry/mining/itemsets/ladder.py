"""How many itemsets each of a falling series of supports would give."""

from contextlib import closing

import numpy as np

from basketry.data.model import Transactions
from basketry.data.summary import Rung
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.errors import TooManyPatterns
from basketry.mining.finding import Finder
from basketry.mining.resources import Resources
from basketry.query.thresholds import least_count

_SUPPORTS = (
    *(0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1),
    *(float(f"{digit}e-{power}") for power in range(2, 7) for digit in (5, 2, 1)),
)
# Counting stops here, which bounds the time: each step of a search finds sets.
_MOST_ITEMSETS = 100_000


def support_ladder(tx: Transactions) -> list[Rung]:
    """From the first support that gives any itemsets, down to the first that gives too many."""
    commonest = int(tx.counts.max(initial=0))
    # Of the supports that come to the same count, the highest stands for all.
    supports = {least_count(support, tx.total): support for support in reversed(_SUPPORTS)}
    counts = sorted((count for count in supports if count <= commonest), reverse=True)
    rungs: list[Rung] = []
    for min_count, found in zip(counts, _sets_at(tx, counts), strict=False):
        exact = found <= _MOST_ITEMSETS
        rungs.append(Rung(supports[min_count], min_count, min(found, _MOST_ITEMSETS), exact))
        if not exact:
            break
    return rungs


def _sets_at(tx: Transactions, counts: list[int]) -> list[int]:
    """The number of sets at each of these falling counts, exact up to the first with too many.

    One search serves all: it starts at the lowest, and gives up each count that has too many.
    """
    if not counts:
        return []
    query, rising = ItemsetQuery(counts[-1], floor_rises=True), np.array(counts[::-1])
    found = np.zeros(len(counts), np.int64)
    try:
        with closing(Finder(tx, Resources.of(None, None, False)).sets(query)) as chunks:
            for chunk in chunks:
                highest = len(counts) - np.searchsorted(rising, chunk["count"], side="right")
                found += np.bincount(highest, minlength=len(counts)).cumsum()
                if not (n_exact := np.count_nonzero(found <= _MOST_ITEMSETS)):
                    break
                query.floor = counts[n_exact - 1]
    except TooManyPatterns:
        return _sets_at(tx, counts[:-1])
    return list(map(int, found))
