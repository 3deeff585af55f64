"""Groups the rows of a table of codes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from basketry.data.encoding import by_first_appearance, factorize, group
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints


def equal_rows(columns: Sequence[Ints]) -> Ragged:
    """The numbers of the rows in each group, by first appearance. No code is below -1."""
    # A row's codes are the digits of one number, which is renumbered before it can overflow.
    keys, n_keys = np.zeros(len(columns[0]), np.int64), 1
    for codes in columns:
        base = int(codes.max(initial=0)) + 2
        if n_keys * base > 2**62:
            numbers, n_keys = _numbered(keys)
            keys = numbers.astype(np.int64)
        keys *= base
        keys += codes + 1
        n_keys *= base
    numbers, n_groups = _numbered(keys)
    return group(numbers, np.arange(len(keys), dtype=np.int32), n_groups)


def _numbered(keys: Ints) -> tuple[Ints, int]:
    return by_first_appearance(factorize(pl.Series(keys)))
