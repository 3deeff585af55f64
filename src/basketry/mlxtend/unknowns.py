"""`null_values=True`: NaN means unknown, and a basket is left out of a set with an unknown item."""

from typing import Any

import numpy as np
from scipy import sparse

from basketry.engine.columns import Ragged
from basketry.engine.counting import count_sets, index_rows
from basketry.engine.spans import Floats, Ints
from basketry.mlxtend.onehot import Flags
from basketry.results.measures import ratio


class Unknowns:
    """Counts in baskets that have two items for each column: "is present" and "is known"."""

    def __init__(self, flags: Flags) -> None:
        self.total, self._width = flags.present.shape
        known = sparse.csr_array(~flags.unknown.toarray())
        cells: Any = sparse.hstack([flags.present, known], format="csr")
        baskets = Ragged(cells.indptr.astype(np.int64), cells.indices.astype(np.int32))
        self._index = index_rows(baskets, None, 2 * self._width)

    def count(self, *, present: tuple[Ragged, ...] = (), known: tuple[Ragged, ...] = ()) -> Ints:
        """Row by row, the baskets with all of some sets present, and all of others known."""
        parts = [*present, *(Ragged(s.offsets, s.values + np.int32(self._width)) for s in known)]
        order = np.argsort(np.concatenate([part.owners() for part in parts]), kind="stable")
        codes = np.concatenate([part.values for part in parts])[order].astype(np.int32)
        lengths = np.sum([part.lengths for part in parts], axis=0)
        return count_sets(self._index, Ragged.from_lengths(lengths, codes))

    def support(self, sets: Ragged) -> Floats:
        return np.nan_to_num(ratio(self.count(present=(sets,)), self.count(known=(sets,))))

    def confidence(self, lhs: Ragged, rhs: Ragged) -> Floats:
        return ratio(self.count(present=(lhs, rhs)), self.count(present=(lhs,), known=(rhs,)))
