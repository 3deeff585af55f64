"""Polars, pandas and Arrow data as tables. Only the columns that are used get converted."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from basketry.data.lists import is_missing
from basketry.data.tables import SAMPLE_ROWS, Rows, Table
from basketry.errors import BasketryError
from basketry.waiting import interruptibly

_NAME = "the data frame"
_KEPT_WHOLE = (str, bytes, list, Mapping)
LIST_CELL = "[...]"
"""What stands for a list in a table's sample."""


def is_on_spark(source: Any) -> bool:
    """Whether this is a Spark DataFrame, or baskets or patterns in one."""
    return type(source).__module__.startswith(("pyspark.sql.", "basketry.spark."))


def as_table(source: Any, *, records: bool) -> Table | None:
    """A frame or a series as a table; with `records`, also a dict of columns or list of dicts."""
    library = type(source).__module__.partition(".")[0]
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return frame_table(source)
    if hasattr(source, "iloc"):
        return _pandas_table(source.to_frame("items") if source.ndim == 1 else source)
    if isinstance(source, pl.Series) or (library == "pyarrow" and hasattr(source, "type")):
        return frame_table(pl.Series(source).alias("items").to_frame())
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        return frame_table(pl.DataFrame(source))
    if isinstance(source, np.ndarray) and source.dtype.names:
        return frame_table(pl.DataFrame(source))
    listed = isinstance(source, list) and bool(source) and isinstance(source[0], Mapping)
    if listed and not all(isinstance(record, Mapping) for record in source):
        raise BasketryError("The list mixes dicts with other things. Make each entry a dict.")
    if listed or (records and isinstance(source, Mapping)):
        return frame_table(pl.DataFrame(source, strict=False, infer_schema_length=None))
    return None


def frame_table(frame: pl.DataFrame | pl.LazyFrame, name: str = _NAME) -> Table:
    scan = frame.lazy()

    def load(positions: list[int]) -> pl.DataFrame:
        if isinstance(frame, pl.DataFrame):
            return pl.DataFrame([frame.to_series(position) for position in positions])
        return interruptibly(scan.select(pl.nth(positions)).collect)

    return Table(
        name,
        [title.strip() for title in scan.collect_schema().names()],
        load,
        lambda: _as_rows(scan.head(SAMPLE_ROWS).collect()),
    )


def _as_rows(head: pl.DataFrame) -> Rows:
    def text(cell: Any) -> str:
        if isinstance(cell, list):
            return LIST_CELL
        return "" if cell is None or cell != cell else str(cell).strip()

    return [list(map(text, row)) for row in head.head(max(20, 50_000 // (head.width + 1))).rows()]


def _pandas_table(frame: Any) -> Table:
    named_levels = [name for name in frame.index.names if name not in (None, *frame.columns)]
    width = frame.shape[1]

    def convert(part: Any, positions: list[int]) -> pl.DataFrame:
        def column(at: int) -> Any:
            if at < width:
                return part.iloc[:, at]
            return part.index.get_level_values(named_levels[at - width]).to_series()

        return pl.DataFrame({str(at): as_series(column(at)) for at in positions})

    return Table(
        _NAME,
        [str(title).strip() for title in (*frame.columns, *named_levels)],
        lambda positions: convert(frame, positions),
        lambda: _as_rows(convert(frame.head(SAMPLE_ROWS), list(range(width + len(named_levels))))),
        index_levels=len(named_levels),
    )


def _as_text(cell: Any) -> str | None:
    if cell is None or cell != cell:
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_list(cell: Any) -> list[Any]:
    if not hasattr(cell, "tolist"):
        return list(cell)
    return [None if is_missing(item) else item for item in cell.tolist()]


def as_series(values: Any) -> pl.Series:
    """One column from any sequence. Text mixed with numbers, as spreadsheets give, is text."""
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "iloc"):
        values = values.sparse.to_dense() if hasattr(values, "sparse") else values
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
            return pl.Series(values.to_numpy())
        with suppress(TypeError, ValueError, OverflowError):
            if (series := pl.Series("", values)).dtype != pl.Object:
                return series
        values = values.astype(object).where(values.notna(), None)
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return pl.Series(values)
    cells = values.tolist() if isinstance(values, np.ndarray) else list(values)
    kinds = set(map(type, cells)) - {type(None)}
    # Sets, tuples, and the arrays that pandas' `unique` gives.
    others = {k for k in kinds if issubclass(k, Collection) and not issubclass(k, _KEPT_WHOLE)}
    if others:
        cells = [_as_list(cell) if type(cell) in others else cell for cell in cells]
        kinds = kinds - others | {list}
    if str in kinds and len(kinds) > 1:
        if list in kinds:
            raise BasketryError("A column mixes lists with text. Make each of its cells a list.")
        cells = list(map(_as_text, cells))
    return pl.Series(cells, strict=False)
