"""What `by=` means: a segment for each basket."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, Coded, as_labels, factorize, order_labels
from basketry.data.files import is_file
from basketry.data.frames import as_series, as_table
from basketry.data.model import Transactions
from basketry.data.options import Options, as_list, listed
from basketry.data.reading import transactions
from basketry.data.tables import name_key, trimmed
from basketry.engine.columns import Ragged
from basketry.errors import BasketryError

_PERIODS = {"year": "%Y", "quarter": "%Y Q%q", "month": "%Y-%m", "weekday": "%A", "hour": "%H"}


def segmented(data: Any, by: Any, reading: Mapping[str, Any]) -> tuple[Transactions, Coded]:
    """The baskets, and the segment of each. Items that only name a segment are taken out."""
    if not isinstance(by, str):
        tx = transactions(data, **reading)
        return tx, _given(by, len(tx.baskets))
    period = by.lower()
    has_columns = is_file(data) or as_table(data, records=True) is not None
    if has_columns and not (period in _PERIODS and reading.get("time")):
        reading = _with_dimension(reading, by)
    tx = transactions(data, **reading)
    columns = _columns(tx)
    if column := next((name for name in columns if name_key(name) == name_key(by)), None):
        return _split_off(tx, column)
    if period in _PERIODS and tx.time_unit == "us":
        times = pl.Series(tx.times).cast(pl.Datetime("us"))
        return tx, _coded(times.dt.to_string(_PERIODS[period]))
    choices = [*columns, *(_PERIODS if tx.time_unit == "us" else ())]
    only = f", only {listed(choices)}" if choices else ""
    option = "time= a column of dates" if period in _PERIODS else f"dimensions={by!r}"
    raise BasketryError(
        f"The baskets have nothing called {by!r} to compare by{only}. Read them with {option}, or "
        "pass a segment for each basket."
    )


def _with_dimension(reading: Mapping[str, Any], column: str) -> Mapping[str, Any]:
    named = as_list(Options(dimensions=reading.get("dimensions")).dimensions)
    in_table = reading.get("layout") == "table" and not reading.get("item")
    if in_table or name_key(column) in map(name_key, named):
        return reading
    return {**reading, "dimensions": [*named, column]}


def _columns(tx: Transactions) -> list[str]:
    if tx.attributes is None or "column" not in tx.attributes:
        return []
    return sorted(set(tx.attributes["column"].drop_nulls().cast(pl.String)) - {"item"})


def _given(values: Any, n_baskets: int) -> Coded:
    if isinstance(values, Mapping | Set | bytes) or not isinstance(values, Iterable):
        raise BasketryError(
            f"by must be a column, a period or a segment for each basket, got {values!r:.60}."
        )
    segments = as_series(values)
    if len(segments) != n_baskets or segments.dtype.is_nested():
        raise BasketryError(
            f"by must be one value for each of the {n_baskets:,} baskets, got {len(segments):,} of "
            f"type {segments.dtype}. For a column with a value on each line, pass its name."
        )
    return _coded(trimmed(factorize(segments)).decoded())


def _coded(segments: pl.Series) -> Coded:
    codes, names = order_labels(as_labels(segments))
    return Coded(codes, names.cast(pl.String))


def _split_off(tx: Transactions, column: str) -> tuple[Transactions, Coded]:
    assert tx.attributes is not None
    is_segment = (tx.attributes["column"] == column).fill_null(False).to_numpy()
    marks = is_segment[tx.baskets.values]
    named: Ragged = tx.baskets.keep_values(marks)
    if mixed := np.count_nonzero(named.lengths > 1):
        raise BasketryError(
            f"{column!r} has several values within {mixed:,} baskets, so it does not divide them. "
            "Add it to the columns in basket=, or compare by another."
        )
    codes = np.full(len(named), MISSING, np.int32)
    codes[named.owners()] = (np.cumsum(is_segment) - 1)[named.values]
    rest = replace(tx, baskets=tx.baskets.keep_values(~marks))
    return rest, Coded(codes, tx.labels.filter(is_segment))
