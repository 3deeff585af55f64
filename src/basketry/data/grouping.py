"""Which basket each line belongs to, and what its lines say about the basket."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.data.cells import holds_dates, number_values, refuse_values, time_values
from basketry.data.encoding import MISSING, Coded, by_first_appearance, factorize, look_up
from basketry.data.model import Transactions
from basketry.data.options import Options
from basketry.data.tables import Lines
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_MAX_TOTAL = 2**53  # Counts up to here are exact in a float, as supports need.
_NEVER = np.iinfo(np.int64).max


class Owners(NamedTuple):
    baskets: Ints
    """The basket of each line as int32, numbered in order of first appearance."""
    size: int
    ids: pl.DataFrame | None = None


def find_owners(lines: Lines, names: list[str], options: Options) -> Owners:
    """Group lines by the values in these columns. With no column, each line is a basket."""
    if not names:
        return Owners(np.arange(len(lines), dtype=np.int32), len(lines))
    for name in names:
        _refuse_blank_ids(lines, name)
    ids, *others = (
        _by_date(lines, name, options) if names[1:] else lines.coded(name) for name in names
    )
    for more in others:
        ids = factorize(pl.Series(ids.codes.astype(np.int64) * len(more.values) + more.codes))
    baskets, size = by_first_appearance(ids)
    return Owners(
        baskets, size, pl.DataFrame({n: _of_baskets(lines, n, baskets, size) for n in names})
    )


def _of_baskets(lines: Lines, name: str, baskets: Ints, size: int) -> pl.Series:
    """Each basket's value in a column in which its lines agree."""
    column, codes = lines.coded(name), np.empty(size, np.int32)
    codes[baskets] = column.codes
    return column.values.gather(codes)


def _refuse_blank_ids(lines: Lines, name: str) -> None:
    ids = lines.coded(name)
    if len(lines) and ids.codes.min() == MISSING:
        blank = np.flatnonzero(ids.codes == MISSING)
        raise BasketryError(
            f"Column {name!r} is empty in {lines.place(blank[0])} ({len(blank):,} such in all), so "
            "the basket is unknown. Fill it in, or leave such lines out with "
            f"""rows='"{name}" IS NOT NULL'."""
        )


def _by_date(lines: Lines, name: str, options: Options) -> Coded:
    """One column of a key like (member, date), in which a day may be spelled in two ways."""
    ids = lines.coded(name)
    if holds_dates(lines, name):
        try:
            times = time_values(lines, name, options)
        except BasketryError:
            return ids
        return ids if times.has_nulls() else ids.merged(times)
    return ids


def with_basket_facts(
    tx: Transactions, lines: Lines, owners: Owners, options: Options
) -> Transactions:
    """Add each basket's id, weight, customer and time."""
    tx = replace(tx, ids=owners.ids)
    if isinstance(options.weight, str):
        tx = replace(tx, weights=_weights(lines, options.weight, owners, options.decimal))
    if isinstance(options.customer, str):
        codes, _ = by_first_appearance(lines.coded(options.customer))
        tx = replace(tx, customers=_agreed(lines, options.customer, codes, owners))
    if isinstance(options.time, str):
        values = time_values(lines, options.time, options)
        dated = values.dtype == pl.Datetime
        times = _earliest(lines, options.time, values.to_physical(), owners)
        tx = replace(tx, times=times, time_unit="us" if dated else "number")
    return tx


def _whole(lines: Lines, name: str, values: pl.Series, expected: str, blank: int) -> Ints:
    """The int64 value on each line."""
    whole = values.cast(pl.Int64, strict=False)
    refuse_values(lines, name, whole.ne_missing(values), expected)
    return look_up(whole.fill_null(blank).to_numpy(), lines.coded(name).codes, blank)


def _weights(lines: Lines, name: str, owners: Owners, decimal: str | None) -> Ints:
    values = number_values(lines, name, decimal)
    expected = "a whole number from 0: a weight says how many times a basket counts"
    refuse_values(lines, name, values < 0, expected)
    weights = _agreed(lines, name, _whole(lines, name, values, expected, MISSING), owners)
    _refuse_unknown(lines, name, weights == MISSING, owners)
    if weights.sum(dtype=np.float64) >= _MAX_TOTAL:
        raise BasketryError(f"The weights in {name!r} must add up to less than 2**53.")
    return weights


def _earliest(lines: Lines, name: str, values: pl.Series, owners: Owners) -> Ints:
    """A till stamps each line as it is scanned, so a basket's time is that of its first."""
    times = np.full(owners.size, _NEVER)
    stamps = _whole(lines, name, values, "a date or a whole number", _NEVER)
    np.minimum.at(times, owners.baskets, stamps)
    _refuse_unknown(lines, name, times == _NEVER, owners)
    return times


def _agreed(lines: Lines, name: str, values: Ints, owners: Owners) -> Ints:
    """The value that each basket's lines share, apart from those where it is MISSING."""
    shared = np.full(owners.size, MISSING, values.dtype)
    np.maximum.at(shared, owners.baskets, values)
    differs = (values != shared[owners.baskets]) & (values != MISSING)
    if differs.any():
        raise BasketryError(
            f"Column {name!r} differs between the lines of one basket, as in "
            f"{lines.place(int(differs.argmax()))}. If those are separate baskets, add "
            f"{name!r} to the columns in basket=."
        )
    return shared


def _refuse_unknown(lines: Lines, name: str, unknown: Ints, owners: Owners) -> None:
    if unknown.any():
        raise BasketryError(
            f"Column {name!r} has no value in {lines.place(int(unknown[owners.baskets].argmax()))}."
            f""" Fill it in, or leave such lines out with rows='"{name}" IS NOT NULL'."""
        )
