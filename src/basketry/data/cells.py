"""Columns of lines as numbers, as times, or as whatever they turn out to hold."""

import numpy as np
import polars as pl

from basketry.data.dates import read_dates
from basketry.data.encoding import gather, look_up
from basketry.data.numbers import read_either_way, read_numbers, without_placeholders
from basketry.data.options import Options
from basketry.data.tables import Lines
from basketry.errors import BasketryError

_PROBES = 50  # So many values show whether a column is worth parsing.


def number_values(
    lines: Lines, name: str, decimal: str | None, *, signs_only: bool = False
) -> pl.Series:
    """A number for each distinct value of a column that must hold numbers."""
    values = lines.coded(name).values
    if values.dtype != pl.String:
        if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
            raise BasketryError(f"Column {name!r} must hold numbers, got {values.dtype}.")
        return _widened(values)
    if signs_only:
        numbers = read_either_way(values)
    else:
        separator = lines.grid.separator if lines.grid else ","
        numbers = read_numbers(values.alias(name), decimal, separator=separator)
    return _complete(lines, name, numbers, "a number")


def time_values(lines: Lines, name: str, options: Options) -> pl.Series:
    """A Datetime in microseconds, or else a number, for each distinct value of a column."""
    values = lines.coded(name).values
    if values.dtype in (pl.Date, pl.Datetime):
        return values.dt.epoch("us").cast(pl.Datetime("us"))
    if values.dtype != pl.String:
        return number_values(lines, name, options.decimal)
    dates = read_dates(values.alias(name), options.day_first)
    if values.str.contains("^[-+]?[0-9]*[.,]?[0-9]+$").all() and dates.has_nulls():
        return number_values(lines, name, options.decimal)
    return _complete(lines, name, dates, "a date, like 2024-03-31 or 2024-03-31 14:30")


def numeric_values(lines: Lines, name: str, decimal: str | None) -> pl.Series | None:
    """As `number_values`, but None for a column of anything else, such as codes like 007."""
    values = lines.coded(name).values
    if values.dtype != pl.String:
        return _widened(values) if values.dtype.is_numeric() else None
    known = without_placeholders(values.alias(name)).drop_nulls()
    if not len(known) or known.str.contains(r"^0[0-9]|^[^0-9]*$").any():
        return None
    return None if read_either_way(known).has_nulls() else number_values(lines, name, decimal)


def holds_dates(lines: Lines, name: str) -> bool:
    """Whether most of a text column's values are dates, other than bare digits."""
    values = lines.coded(name).values
    if values.dtype != pl.String or not values.head(_PROBES).str.contains("[-/., ]").any():
        return False
    probes = values.head(_PROBES)
    dates = read_dates(probes, True).fill_null(read_dates(probes, False))
    return 2 * dates.null_count() < len(probes)


def per_line(lines: Lines, name: str, values: pl.Series) -> pl.Series:
    """Spread something that was worked out for each distinct value over the lines."""
    return gather(values, lines.coded(name).codes).alias(name)


def refuse_values(lines: Lines, name: str, wrong: pl.Series, expected: str) -> None:
    """Raise for the first line whose value is flagged in `wrong`."""
    if wrong.any():
        column = lines.coded(name)
        flags = look_up(wrong.fill_null(False).to_numpy(), column.codes, missing=False)
        line = int(np.argmax(flags))
        value = column.values[int(column.codes[line])]
        raise BasketryError(
            f"Column {name!r} has {value!r:.60} in {lines.place(line)}, which is not {expected}."
        )


def _widened(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Float32:  # Through text, so that 0.1 stays 0.1.
        return values.cast(pl.String).cast(pl.Float64)
    exact = values.dtype.is_integer() or values.dtype == pl.Boolean
    return values.cast(pl.Int64 if exact else pl.Float64)


def _complete(lines: Lines, name: str, parsed: pl.Series, expected: str) -> pl.Series:
    known = without_placeholders(lines.coded(name).values).is_not_null()
    refuse_values(lines, name, known & parsed.is_null(), expected)
    return parsed
