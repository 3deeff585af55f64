"""What the baskets say about given sets of item codes: counts, rows and counts by basket size."""

from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Ragged
from basketry.engine.counting import RowIndex, count_sets, index_rows, list_holders
from basketry.engine.distinct import distinct_sets
from basketry.engine.spans import Ints

# Within a stratum, baskets differ in size by less than this factor.
_STRATUM_WIDTH = 1.25


class Evidence:
    """Indexes of some baskets, each built when it is first needed."""

    def __init__(self, tx: Transactions) -> None:
        # Another object on the same arrays, so that the cache below does not keep `tx` alive.
        self._tx = Transactions(tx.baskets, tx.labels, tx.weights)

    @cached_property
    def index(self) -> RowIndex:
        return index_rows(self._tx.baskets, self._tx.weights, len(self._tx.labels))

    def counts(self, sets: Ragged) -> Ints:
        """The count of each set. Every basket holds the empty one."""
        if _are_single(sets):
            return np.asarray(self._tx.counts.take(sets.values))
        return count_sets(self.index, sets)

    def rows(self, sets: Ragged) -> Iterator[Ragged]:
        """The positions of the baskets that hold each set, for some sets at a time."""
        return (rows for _, rows in list_holders(self.index, sets))

    @cached_property
    def _strata(self) -> list["Evidence"]:
        """Empty baskets are in none."""
        sizes = np.maximum(self._tx.baskets.lengths, 0.5)
        numbers = np.floor(np.log(sizes) / np.log(_STRATUM_WIDTH))
        parts = (self._tx.take(numbers == n) for n in range(int(numbers.max(initial=-1)) + 1))
        return [Evidence(part) for part in parts if part.total]

    def expected(self, left: Ragged, right: Ragged) -> Ints:
        """How often two sets would meet if they were independent among baskets of one size."""
        sides = [
            (side, slice(None)) if _are_single(side) else distinct_sets(side)
            for side in (left, right)
        ]
        expected = np.zeros(len(left))
        for stratum in self._strata:
            first, second = (stratum.counts(sets)[places] for sets, places in sides)
            expected += np.multiply(first, second, dtype=np.float64) / stratum._tx.total
        return expected


def _are_single(sets: Ragged) -> bool:
    return len(sets.values) == len(sets) and bool(sets.lengths.all())


_known: WeakKeyDictionary[Transactions, Evidence] = WeakKeyDictionary()


def evidence_in(tx: Transactions) -> Evidence:
    """The indexes last as long as the baskets do."""
    if tx not in _known:
        _known[tx] = Evidence(tx)
    return _known[tx]
