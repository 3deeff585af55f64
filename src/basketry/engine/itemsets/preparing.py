"""Turns a request into the flat arrays and numbers that the walk takes."""

import numpy as np

from basketry.engine.itemsets.arrays import with_end_marks
from basketry.engine.itemsets.frames import COLUMN_BITS
from basketry.engine.itemsets.request import KINDS, MAX_COUNT, ItemsetQuery, Projection
from basketry.engine.itemsets.state import Goal, Source
from basketry.engine.merging import merge_if_repetitive
from basketry.errors import BasketryError

# Measured on dense data: with more candidates, frames prune more than blocks save.
_MAX_BLOCK = {"all": 9, "generators": 7, "closed": 8, "maximal": 8}
_MAX_OPTIONAL = 5
_MAX_ENTRIES = 2**31 - 2**8


def goal_of(
    projection: Projection, query: ItemsetQuery, longest: int, n_runs: int, tally: bool
) -> Goal:
    n_items, candidates, tiers = projection.n_items, projection.candidates, projection.tiers
    max_length = min(query.max_length or longest, longest)
    min_length = min(query.min_length, longest + 1)
    # Beyond the last row, length must not matter: so a tally with a maximum has one to spare.
    tally_rows = (max_length + 1 if max_length < longest else min_length) + 1
    return Goal(
        kind=KINDS[query.kind],
        min_count=0,
        floor=0,
        ceiling=min(query.ceiling, MAX_COUNT),
        min_length=min_length,
        max_length=max_length,
        max_optional=longest if tally else _MAX_OPTIONAL,
        max_block=_MAX_BLOCK[query.kind],
        tally_rows=tally_rows if tally else 0,
        n_runs=n_runs,
        allowed=np.ones(n_items, np.uint8) if candidates is None else candidates.astype(np.uint8),
        tiers=np.zeros(n_items, np.int32) if tiers is None else tiers.astype(np.int32),
    )


def source_of(projection: Projection) -> tuple[Source, int]:
    """The input, and its total."""
    n_items = projection.n_items
    rows, weights = merge_if_repetitive(projection.rows, projection.weights, n_items)
    total, run_lengths = len(rows), [len(rows)]
    if weights is not None:
        n_bits = int(weights.max(initial=0)).bit_length()
        runs = [np.flatnonzero(weights >> bit & 1) for bit in range(max(n_bits, 1))]
        total, rows, run_lengths = int(weights.sum()), rows[np.concatenate(runs)], [*map(len, runs)]
    source = Source(rows.offsets, rows.values, np.cumsum(run_lengths))
    if with_end_marks(source) > _MAX_ENTRIES or n_items >= 1 << COLUMN_BITS:
        raise BasketryError(
            f"One search takes up to {_MAX_ENTRIES:,} baskets and purchases together, of "
            f"{(1 << COLUMN_BITS) - 1:,} different items. This data has "
            f"{with_end_marks(source):,}, of {n_items:,}."
        )
    return source, total
