"""How many itemsets each of a falling series of supports would give."""

from basketry.data.model import Transactions
from basketry.data.summary import Rung
from basketry.engine.itemsets.search import ItemsetQuery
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
    finder = Finder(tx, Resources.of(None, None, False))
    rungs: list[Rung] = []
    for min_count in sorted((count for count in supports if count <= commonest), reverse=True):
        try:
            found = finder.count(ItemsetQuery(min_count), _MOST_ITEMSETS)
        except TooManyPatterns:
            break
        exact = found <= _MOST_ITEMSETS
        rungs.append(Rung(supports[min_count], min_count, min(found, _MOST_ITEMSETS), exact))
        if not exact:
            break
    return rungs
