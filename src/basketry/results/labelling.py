"""Turns lists of item codes into a Polars column of lists of labels."""

from typing import Any

import polars as pl
import pyarrow as pa

from basketry.engine.columns import Column, Ragged


def labelled(name: str, column: Ragged, labels: pl.Series) -> pl.Series:
    """The lists, nested to any depth, with a label in the place of each code."""
    return pl.Series(name, _arrow_lists(column, labels))


def _arrow_lists(column: Column, labels: pl.Series) -> Any:
    if not isinstance(column, Ragged):
        return labels.gather(column).to_arrow()
    values = _arrow_lists(column.values, labels)
    buffers = [None, pa.py_buffer(column.offsets)]
    return pa.Array.from_buffers(
        pa.large_list(values.type), len(column), buffers, children=[values]
    )
