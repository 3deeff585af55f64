"""Patterns as Python lists of labels, for pandas and for loops."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from basketry.engine.columns import Column, Ragged
from basketry.garbage import collector_paused


def python_lists(column: Column, labels: pl.Series) -> list[Any]:
    """Lists of codes, nested to any depth. If there are many, equal labels share one object."""
    if isinstance(column, Ragged):
        values = python_lists(column.values, labels)
        with collector_paused():
            return [values[start:stop] for start, stop in pairwise(column.offsets.tolist())]
    if len(column) < len(labels):
        return labels.gather(column).to_list()
    shared: list[Any] = np.array(labels.to_list(), object).take(column).tolist()
    return shared
