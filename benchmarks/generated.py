"""Synthetic baskets in any number, made quickly enough for files of gigabytes.

In the manner of IBM's Quest generator, a basket is a few of 5,000 fixed patterns, each with some
items missing, and it holds about ten of 20,000 items. Both patterns and items are unevenly popular.
"""

from collections.abc import Iterator

import numpy as np

from basketry.data.encoding import recode_in_place
from basketry.engine.columns import Ragged

N_ITEMS = 20_000
_N_PATTERNS = 5_000
_KEPT_OF_256 = 200
_BATCH = 200_000


def generated_baskets(n_baskets: int) -> Iterator[Ragged]:
    """Batches of baskets that are not empty."""
    random = np.random.default_rng(0)
    lengths = 1 + random.poisson(3, _N_PATTERNS)
    patterns = Ragged.from_lengths(lengths, _skewed(random, N_ITEMS, 0.8, lengths.sum()))
    popular = _skewed(random, _N_PATTERNS, 0.6, 1 << 18)
    random = np.random.default_rng(1)
    for start in range(0, n_baskets, _BATCH):
        n_drawn = random.integers(1, 6, min(_BATCH, n_baskets - start))
        drawn = patterns[popular[random.integers(0, len(popular), n_drawn.sum())]]
        rows = Ragged.from_lengths(n_drawn, drawn).flattened()
        kept = random.integers(0, 256, len(rows.values), np.uint8) < _KEPT_OF_256
        kept[rows.offsets[:-1]] = True
        yield recode_in_place(rows.keep_values(kept), np.arange(N_ITEMS, dtype=np.int32))


def _skewed(random: np.random.Generator, n_values: int, power: float, size: int) -> np.ndarray:
    weights = np.arange(10, n_values + 10) ** -power
    return random.choice(n_values, size, p=weights / weights.sum()).astype(np.int32)
