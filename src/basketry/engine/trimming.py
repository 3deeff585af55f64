"""Drops the rows in which no set can meet some bounds, before a search reads them."""

from collections.abc import Sequence

import numpy as np

from basketry.engine.aggregates import Fold, fold_lists
from basketry.engine.bounds import TALLY, Atom, Bounds
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints

# A round that would drop less than this share of the rows is not worth copying them.
_LEAST_DROPPED = 0.2
_SAMPLE_ROWS = 512


def trim_rows(
    rows: Ragged, weights: Ints | None, bounds: Bounds, min_count: int
) -> tuple[Ragged, Ints | None]:
    """Rows and the items that their loss leaves infrequent are dropped in turn."""
    needy = [n for n, atoms in enumerate(bounds.clauses) if all(a.limit > 0 for a in atoms)]
    bounds.tallies.append(tallies := np.zeros(len(bounds.clauses), TALLY))
    frequent = np.ones(bounds.n_items, np.bool_)
    while needy and len(rows):
        sample = rows[np.arange(0, len(rows), len(rows) // _SAMPLE_ROWS + 1)]
        shares = {n: _hopeful(sample, bounds.clauses[n], frequent).mean() for n in needy}
        clause = min(needy, key=shares.__getitem__)
        if shares[clause] > 1 - _LEAST_DROPPED:
            break
        kept = np.flatnonzero(_hopeful(rows, bounds.clauses[clause], frequent))
        tallies["rows"][clause] += len(rows) - len(kept)
        rows, weights = rows[kept], None if weights is None else weights[kept]
        counts = np.zeros(len(frequent), np.int64)
        np.add.at(counts, rows.values, 1 if weights is None else np.repeat(weights, rows.lengths))
        frequent = counts >= min_count
    return rows, weights


def _hopeful(rows: Ragged, atoms: Sequence[Atom], frequent: Ints) -> Ints:
    """The rows whose frequent items gain enough for one of the atoms."""
    hopeful = np.zeros(len(rows), np.bool_)
    for terms, limit in atoms:
        gains = np.zeros(len(rows), np.int64)
        for fold, factor, values in terms:
            if factor > 0:
                values = np.where(frequent, values, -1 if fold is Fold.DISTINCT else 0)
                gains += factor * fold_lists(fold, values, [rows])
        hopeful |= gains >= limit
    return hopeful & (rows.lengths > 0)
