"""Frequent itemsets from a one-hot frame, as a frame of supports and frozensets."""

from typing import Any

import numpy as np
import pandas as pd

from basketry.data.reading import transactions
from basketry.engine.columns import Ragged
from basketry.engine.spans import Floats
from basketry.mining.itemsets.verbs import itemsets
from basketry.mlxtend.errors import BadValueError
from basketry.mlxtend.frozen import level_order, objects, to_frozensets
from basketry.mlxtend.onehot import Flags, read_flags
from basketry.mlxtend.unknowns import Unknowns


def mine(
    frame: Any,
    min_support: float,
    use_colnames: bool,
    max_len: int | None,
    *,
    kind: str = "all",
    null_values: bool = False,
    by_level: bool = False,
) -> Any:
    if not 0 < min_support <= 1:
        raise BadValueError(
            f"min_support must be above 0 and at most 1, got {min_support}. For 1%, use 0.01."
        )
    flags = read_flags(frame, null_values)
    options = {"min_support": min_support, "max_length": max_len or None, "kind": kind}
    if flags.unknown is None:
        sets, supports = _frequent(flags.present, options)
    else:
        sets, supports = _frequent_where_known(flags, options)
    if by_level:
        order = level_order(sets)
        sets, supports = sets[order], supports[order]
    names = objects(frame.columns if use_colnames else range(frame.shape[1]))
    return pd.DataFrame({"support": supports, "itemsets": to_frozensets(sets, names)}, copy=False)


def _frequent(cells: Any, options: dict[str, Any]) -> tuple[Ragged, Floats]:
    """The sets, as column numbers, and their supports."""
    if not cells.nnz:
        return Ragged(np.zeros(1, np.int64), np.empty(0, np.int32)), np.empty(0)
    found = itemsets(transactions(cells, layout="onehot"), progress=False, **options)
    sets, columns = found.chunk["items"], found.labels.to_numpy().astype(np.int32)
    return Ragged(sets.offsets, columns[sets.values]), found.values("support")


def _frequent_where_known(flags: Flags, options: dict[str, Any]) -> tuple[Ragged, Floats]:
    """As in mlxtend, the candidates are the sets that are frequent if unknown means present."""
    unknowns, width = Unknowns(flags), flags.present.shape[1]
    singles = Ragged(np.arange(width + 1), np.arange(width, dtype=np.int32))
    is_frequent = unknowns.support(singles) >= options["min_support"]
    possible = (flags.present + flags.unknown).multiply(is_frequent).tocsr()
    possible.eliminate_zeros()
    sets, _ = _frequent(possible, options)
    supports = unknowns.support(sets)
    kept = np.flatnonzero(supports >= options["min_support"])
    return sets[kept], supports[kept]
