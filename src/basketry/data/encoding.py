"""From columns of values to baskets of integer codes.

A column is turned into codes first. Everything costly (trimming, parsing, sorting) is then done
once for each distinct value, not once for each line.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.data.ordering import label_order
from basketry.data.texts import MISSING as MISSING
from basketry.data.texts import TextCodes
from basketry.engine.columns import Ragged
from basketry.engine.compiling import kernel
from basketry.engine.looking_up import looked_up
from basketry.engine.memory import aligned
from basketry.engine.spans import Ints

_TABLE_TYPES = (pl.Int32, pl.Int64, pl.UInt32)  # Close values of these index a table, unhashed.


class Coded(NamedTuple):
    """A column as int32 positions in `values`, which are distinct. An empty cell is MISSING."""

    codes: Ints
    values: pl.Series

    def merged(self, replacements: pl.Series) -> "Coded":
        """The column with each of `values` replaced. Equal replacements get one code."""
        new = factorize(replacements)
        return Coded(look_up(new.codes, self.codes), new.values)

    def filter(self, keep: Ints) -> "Coded":
        """The flagged cells, without the values that no longer occur."""
        codes = self.codes[keep]
        used = occurring(codes, len(self.values))
        return Coded(look_up(np.cumsum(used, dtype=np.int32) - 1, codes), self.values.filter(used))

    def decoded(self) -> pl.Series:
        return gather(self.values, self.codes)


def look_up(table: Ints, codes: Ints, missing: int = MISSING) -> Ints:
    """`table[codes]`, with `missing` where the code is MISSING."""
    return looked_up(np.append(table.dtype.type(missing), table), codes, lowest=MISSING)


def gather(values: pl.Series, codes: Ints) -> pl.Series:
    """`values[codes]`, with null where the code is MISSING."""
    if values.is_empty():
        return values.clear(len(codes))
    positions = pl.Series(np.maximum(codes, 0).astype(np.uint32))
    return values[positions.scatter(np.flatnonzero(codes == MISSING), None)]


def factorize(column: pl.Series) -> Coded:
    """Code a column of any flat type. The order of the values is arbitrary."""
    if column.dtype == pl.String:
        coder = TextCodes()
        return Coded(coder.of_column(column), coder.texts(column.name))
    if column.dtype in _TABLE_TYPES and len(column) and not column.has_nulls():
        cells = column.to_numpy()
        lowest = cells.min()
        if (span := int(cells.max()) - int(lowest) + 1) <= 2 * len(cells):
            steps = np.subtract(cells, lowest, out=aligned(len(cells), np.int32), casting="unsafe")
            used = occurring(steps, span)
            values = pl.Series(column.name, np.flatnonzero(used) + lowest, column.dtype)
            return Coded(look_up(np.cumsum(used, dtype=np.int32) - 1, steps), values)
    if column.dtype in (pl.Categorical, pl.Enum):
        inner = factorize(column.to_physical())
        values = inner.values.cat.to(column.dtype).cast(pl.String)
        return Coded(inner.codes, values.alias(column.name))
    if column.dtype == pl.Null:
        return factorize(column.cast(pl.String))
    if column.dtype.is_float():
        column = column.fill_nan(None)
    values = column.unique().drop_nulls()
    positions = pl.int_range(len(values), dtype=pl.Int32, eager=True)
    found = column.replace_strict(values, positions, default=None, return_dtype=pl.Int32)
    return Coded(found.fill_null(MISSING).to_numpy(), values)


def order_labels(labels: pl.Series) -> tuple[Ints, pl.Series]:
    """The int32 code of each label (MISSING for null), and the distinct labels in item order."""
    coded = factorize(labels)
    order = label_order(coded.values)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return look_up(ranks, coded.codes), coded.values.gather(order).alias("item")


def as_labels(values: pl.Series) -> pl.Series:
    """Values as items: integers (also those that a blank cell made floats), or else text."""
    if values.dtype.is_float() or values.dtype.is_decimal():
        whole = values.cast(pl.Int64, strict=False)
        if whole.null_count() == values.null_count() and (whole == values).all():
            return whole
    if values.dtype.is_integer():
        narrow = values.cast(pl.Int64, strict=False)
        return narrow if narrow.null_count() == values.null_count() else values.cast(pl.Int128)
    return values.cast(pl.String)


def positions_in(wanted: pl.Series, keys: pl.Series) -> Ints:
    """Where each wanted value stands among the keys, or MISSING. 7 matches '7'."""
    has_nulls = wanted.has_nulls() or keys.has_nulls()
    if wanted.dtype == keys.dtype == pl.Int64 and len(keys) and not has_nulls:
        order, numbers = keys.arg_sort().to_numpy().astype(np.int32), keys.to_numpy()
        found = order[np.searchsorted(numbers[order], wanted.to_numpy(), side="right") - 1]
        return np.where(numbers[found] == wanted.to_numpy(), found, np.int32(MISSING))
    both = factorize(pl.concat([keys.cast(pl.String), wanted.cast(pl.String)]))
    rows = np.full(len(both.values) + 1, MISSING, np.int32)  # The last is for null keys.
    rows[both.codes[: len(keys)]] = np.arange(len(keys))
    return look_up(rows[:-1], both.codes[len(keys) :])


def occurring(codes: Ints, n_codes: int) -> Ints:
    """A flag for each code: whether it occurs."""
    flags = np.zeros(n_codes + 1, np.bool_)
    _flag(np.ascontiguousarray(codes), flags)
    return flags[1:]


@kernel
def _flag(codes: Ints, flags: Ints) -> None:
    for code in codes:
        flags[code - MISSING] = True


def recoded(baskets: Ragged, new_codes: Ints) -> Ragged:
    """A copy with each code replaced, or left out if its new one is MISSING."""
    copy = Ragged(baskets.offsets.copy(), baskets.values.copy())
    return recode_in_place(copy, new_codes.astype(np.int32, copy=False))


def recode_in_place(baskets: Ragged, new_codes: Ints, repeats: bool = False) -> Ragged:
    """Replace each int32 code by its new code, dropping MISSING ones and unwanted `repeats`."""
    last_basket = np.full(new_codes.max(initial=0) + 1, -1, np.int64)
    size = _recode(baskets.offsets, baskets.values, new_codes, last_basket, repeats)
    return Ragged(baskets.offsets, baskets.values[:size])


@kernel
def _recode(offsets: Ints, values: Ints, new_codes: Ints, last_basket: Ints, repeats: bool) -> int:
    start = size = 0
    for basket in range(len(offsets) - 1):
        stop = offsets[basket + 1]
        for old in values[start:stop]:
            code = MISSING if old == MISSING else new_codes[old]
            if code != MISSING and (repeats or last_basket[code] != basket):
                last_basket[code] = basket
                values[size] = code
                size += 1
        offsets[basket + 1] = size
        start = stop
    return size


def group(owners: Ints, codes: Ints, n_baskets: int) -> Ragged:
    """The int32 codes of each basket, given the int32 basket of each code. A counting sort."""
    offsets = np.zeros(n_baskets + 2, np.int64)
    values = np.empty(len(codes), np.int32)
    _scatter(owners, codes, offsets, values)
    return Ragged(offsets[:-1], values)


@kernel
def _scatter(owners: Ints, codes: Ints, offsets: Ints, values: Ints) -> None:
    for line in range(len(owners)):
        offsets[owners[line] + 2] += 1
    for basket in range(2, len(offsets)):
        offsets[basket] += offsets[basket - 1]
    # Entry b + 1 now holds the start of basket b, and moves on to its end.
    for line in range(len(owners)):
        values[offsets[owners[line] + 1]] = codes[line]
        offsets[owners[line] + 1] += 1


def by_first_appearance(column: Coded) -> tuple[Ints, int]:
    """Codes renumbered from 0 in the order in which they appear, and how many there are."""
    numbers = np.empty(len(column.codes), np.int32)
    return numbers, _renumber(column.codes, np.full(len(column.values), MISSING, np.int32), numbers)


@kernel
def _renumber(codes: Ints, known: Ints, numbers: Ints) -> int:
    size = 0
    for line in range(len(codes)):
        code = codes[line]
        if code != MISSING and known[code] == MISSING:
            known[code] = size
            size += 1
        numbers[line] = MISSING if code == MISSING else known[code]
    return size


def encode(baskets: Ragged, labels: pl.Series, repeats: bool = False) -> tuple[Ragged, pl.Series]:
    """Baskets of positions in `labels`, recoded in place to item order without unused labels."""
    used = np.flatnonzero(occurring(baskets.values, len(labels)))
    new_codes = np.full(len(labels), MISSING, np.int32)
    new_codes[used], ordered = order_labels(labels.gather(used))
    return recode_in_place(baskets, new_codes, repeats), ordered
