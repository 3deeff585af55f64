"""Turns lists of item codes into lists of labels.

Looking up the labels is the only pass over the items. It writes Polars' own layout (integers, or
16-byte string views that point into the label table's text), and Polars adopts that memory and
the offsets through the Arrow C interface without a copy.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry.data.arrow import as_series
from basketry.engine.columns import Column, Ragged
from basketry.engine.looking_up import looked_up
from basketry.engine.spans import Ints

_INT32 = np.iinfo(np.int32)


def labelled(name: str, column: Column, labels: pl.Series, threads: int = 1) -> pl.Series:
    """Lists of codes, nested to any depth, with a label in the place of each code."""
    return as_series(name, arrow_lists(column, lambda codes: arrow_labels(codes, labels, threads)))


def arrow_lists(column: Column, convert: Callable[[Ints], Any]) -> Any:
    """A column as Arrow lists, around the Arrow array that `convert` makes of its flat values."""
    if not isinstance(column, Ragged):
        return convert(np.ascontiguousarray(column))
    return grouped(arrow_lists(column.values, convert), column.offsets)


def grouped(values: Any, offsets: Ints) -> Any:
    """An Arrow array cut into lists."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(offsets, np.int64))]
    list_type = pa.large_list(pa.field("item", values.type, nullable=False))
    return pa.Array.from_buffers(list_type, len(offsets) - 1, buffers, children=[values])


def arrow_numbers(numbers: Ints) -> Any:
    """The same memory as an Arrow array. `pa.array` would import pandas."""
    buffers = [None, pa.py_buffer(numbers)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def arrow_labels(codes: Ints, labels: pl.Series, threads: int = 1) -> Any:
    """The label of each code: text, or integers as Int32 where all labels fit."""
    labels = fit_for_arrow(labels)
    if labels.dtype.is_integer():
        return arrow_numbers(looked_up(_narrowed(labels.to_numpy()), codes, threads=threads))
    text = labels.cast(pl.String).rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    _, views, *characters = text.buffers()
    table = np.frombuffer(views or b"", np.complex128)[text.offset :]
    buffers = [None, pa.py_buffer(looked_up(table, codes, threads=threads)), *characters]
    return pa.Array.from_buffers(text.type, len(codes), buffers)


def fit_for_arrow(labels: pl.Series) -> pl.Series:
    """Arrow has no integers of over 64 bits, so labels that need more become text."""
    if labels.dtype != pl.Int128:
        return labels
    unsigned = labels.cast(pl.UInt64, strict=False)
    return labels.cast(pl.String) if unsigned.has_nulls() else unsigned


def _narrowed(numbers: Ints) -> Ints:
    fits = _INT32.min <= numbers.min(initial=0) and numbers.max(initial=0) <= _INT32.max
    return numbers.astype(np.int32) if fits else numbers
