"""Lists of lists of small integers, read where they lie in CPython's memory.

Calls to the C API cost as much as all the rest, so the two hot reads (a list's items, a one-digit
int) go straight to the fields that the API's own macros read. `_layout_holds` tries them on known
objects first, and any other interpreter takes the general path.

An object is its address. Every reference is borrowed: the GIL is held throughout, and only exact
lists and exact ints are opened, so no Python code can run and change them meanwhile.
"""

import ctypes
import sys
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from llvmlite import ir
from numba.core import cgutils, types

from basketry.data.encoding import recode_in_place
from basketry.engine.addresses import half_word_at, word_at
from basketry.engine.bits import call_llvm, operation
from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel_with_gil
from basketry.engine.memory import aligned
from basketry.engine.spans import Ints

_WORD = ir.IntType(64)
_ADDRESS = ir.IntType(8).as_pointer()
_TYPE, _SIZE, _CONTENT = 8, 16, 24  # Where the fields of a list or an int start, in bytes.
_LARGEST = 2**31 - 1
_SMALL = 2**16  # A table of this many entries costs less than any other way to code integers.


def list_offsets(rows: list[Any]) -> Ints | None:
    """Where each row would begin if laid end to end, or None unless all are plain lists."""
    return _offsets([rows], len(rows))


def _offsets(groups: list[Any], n_rows: int) -> Ints | None:
    offsets = np.zeros(n_rows + 1, np.int64)
    return offsets if _layout_holds() and _measure(id(groups), id(list), offsets) else None


def walk_small_integers(
    groups: list[Any], n_rows: int, repeats: bool = False
) -> tuple[Ragged, pl.Series] | None:
    """Baskets and labels from the rows of all groups, such as the events of some sequences.

    None unless the groups are lists of `n_rows` lists in all, of ints from 0 to 2**31 - 1.
    """
    if (offsets := _offsets(groups, n_rows)) is None:
        return None
    values = aligned(offsets[-1], np.int32)
    seen = np.zeros(min(_SMALL + 4 * len(values), 2**31), np.bool_)
    highest = _copy(id(groups), id(list), id(1000), offsets, values, seen)
    if highest < 0:
        return None
    if highest >= len(seen):  # Product numbers are often too far apart for a table.
        labels = _rank_in_place(values)
        codes = np.arange(len(labels), dtype=np.int32)
    else:
        labels = np.flatnonzero(seen[: highest + 1])
        codes = np.zeros(highest + 1, np.int32)
        codes[labels] = np.arange(len(labels))
    return recode_in_place(Ragged(offsets, values), codes, repeats), pl.Series("item", labels)


def _rank_in_place(values: Ints) -> Ints:
    """Replace each value by its place among the distinct ones, and return those.

    Sorting the values with their positions in one word is quicker than hashing them.
    """
    words = np.left_shift(values, 32, dtype=np.int64)
    words |= np.arange(len(values))
    words.sort()
    ordered = words >> 32
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    words &= 2**32 - 1
    values[words] = np.cumsum(is_new, dtype=np.int32) - 1
    return np.asarray(ordered[is_new])


@cache
def _layout_holds() -> bool:
    # A header of two 64-bit words also rules out builds without the GIL.
    if sys.implementation.name != "cpython" or object.__basicsize__ != _SIZE:
        return False

    def word(address: int) -> int:
        return ctypes.c_int64.from_address(address).value

    number = 123_456_789
    items = [None, number]
    return (
        (word(id(items) + _TYPE), word(id(items) + _SIZE)) == (id(list), len(items))
        and word(word(id(items) + _CONTENT) + 8) == id(number)
        and ctypes.c_uint32.from_address(id(number) + _CONTENT).value == number
    )


@inline
def _type_of(value: int) -> int:
    return word_at(value + _TYPE)  # type: ignore[no-any-return]


@inline
def _size_of(value: int) -> int:
    """A list's length, or an int's sign and number of digits."""
    return word_at(value + _SIZE)  # type: ignore[no-any-return]


@inline
def _list_item(items: int, index: int) -> int:
    return word_at(word_at(items + _CONTENT) + 8 * index)  # type: ignore[no-any-return]


@operation
def _int_value(typing: Any, number: Any) -> Any:
    """The value of a Python int; -1 if it needs more than 64 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        overflow = cgutils.alloca_once(builder, ir.IntType(32))
        number = builder.inttoptr(args[0], _ADDRESS)
        return call_llvm(builder, "PyLong_AsLongLongAndOverflow", _WORD, number, overflow)

    return types.int64(types.int64), emit


@kernel_with_gil
def _measure(groups: int, list_type: int, offsets: Ints) -> bool:
    n_rows = 0
    for group in range(_size_of(groups)):
        rows = _list_item(groups, group)
        if _type_of(rows) != list_type or n_rows + _size_of(rows) >= len(offsets):
            return False
        for index in range(_size_of(rows)):
            row = _list_item(rows, index)
            if _type_of(row) != list_type:
                return False
            offsets[n_rows + 1] = offsets[n_rows] + _size_of(row)
            n_rows += 1
    return n_rows == len(offsets) - 1


@kernel_with_gil
def _copy(
    groups: int, list_type: int, one_digit: int, offsets: Ints, values: Ints, seen: Ints
) -> int:
    """The highest value copied, or -1 on meeting anything else than a small int."""
    # Sizes are checked again: another thread may have changed the lists since they were measured.
    highest = n_rows = 0
    int_type, one_digit_size = _type_of(one_digit), _size_of(one_digit)
    for group in range(_size_of(groups)):
        rows = _list_item(groups, group)
        if _type_of(rows) != list_type or n_rows + _size_of(rows) >= len(offsets):
            return -1
        for index in range(_size_of(rows)):
            row = _list_item(rows, index)
            copies = values[offsets[n_rows] : offsets[n_rows + 1]]
            if _type_of(row) != list_type or _size_of(row) != len(copies):
                return -1
            n_rows += 1
            for position in range(len(copies)):
                item = _list_item(row, position)
                if _type_of(item) != int_type:
                    return -1
                short = _size_of(item) == one_digit_size
                value = half_word_at(item + _CONTENT) if short else _int_value(item)
                if not 0 <= value <= _LARGEST:
                    return -1
                copies[position] = value
                seen[min(value, len(seen) - 1)] = True
                if value > highest:
                    highest = value
    return highest if n_rows == len(offsets) - 1 else -1
