"""Lists of lists of small integers, read through CPython's stable C API without a copy.

An object is its address. Every reference is borrowed: the GIL is held throughout, and only exact
lists and exact ints are opened, so no Python code can run and change them meanwhile.
"""

import sys
from typing import Any

import numpy as np
import polars as pl
from llvmlite import ir
from numba.core import cgutils, types

from basketry.data.encoding import recode_in_place
from basketry.engine.bits import call_llvm, operation
from basketry.engine.columns import Ragged
from basketry.engine.compiling import kernel_with_gil
from basketry.engine.spans import Ints

_WORD = ir.IntType(64)
_ADDRESS = ir.IntType(8).as_pointer()
_TYPE_OFFSET = object.__basicsize__ - 8  # Every object's header ends with its type.
_ADDRESSES_ARE_WORDS = sys.implementation.name == "cpython" and sys.maxsize > 2**32
_SMALL = 2**16  # A table of this many entries costs less than any other way to code integers.


def walk_small_integers(rows: list[Any], repeats: bool = False) -> tuple[Ragged, pl.Series] | None:
    """Baskets and labels, or None unless `rows` holds only lists of ints that index a table."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    if not _ADDRESSES_ARE_WORDS or not _measure(id(rows), id(list), offsets):
        return None
    values = np.empty(offsets[-1], np.int32)
    seen = np.zeros(min(_SMALL + 4 * len(values), 2**31), np.bool_)
    highest = _copy(id(rows), id(list), id(int), offsets, values, seen)
    if highest < 0:
        return None
    labels = np.flatnonzero(seen[: highest + 1])
    codes = np.zeros(highest + 1, np.int32)
    codes[labels] = np.arange(len(labels))
    return recode_in_place(Ragged(offsets, values), codes, repeats), pl.Series("item", labels)


@operation
def _type_of(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        field = builder.add(args[0], _WORD(_TYPE_OFFSET))
        return builder.load(builder.inttoptr(field, _WORD.as_pointer()))

    return types.int64(types.int64), emit


@operation
def _list_size(typing: Any, items: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "PyList_Size", _WORD, builder.inttoptr(args[0], _ADDRESS))

    return types.int64(types.int64), emit


@operation
def _list_item(typing: Any, items: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = builder.inttoptr(args[0], _ADDRESS)
        item = call_llvm(builder, "PyList_GetItem", _ADDRESS, items, args[1])
        return builder.ptrtoint(item, _WORD)

    return types.int64(types.int64, types.int64), emit


@operation
def _int_value(typing: Any, number: Any) -> Any:
    """The value of a Python int; -1 if it needs more than 64 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        overflow = cgutils.alloca_once(builder, ir.IntType(32))
        number = builder.inttoptr(args[0], _ADDRESS)
        return call_llvm(builder, "PyLong_AsLongLongAndOverflow", _WORD, number, overflow)

    return types.int64(types.int64), emit


@kernel_with_gil
def _measure(rows: int, list_type: int, offsets: Ints) -> bool:
    if _list_size(rows) != len(offsets) - 1:
        return False
    for index in range(len(offsets) - 1):
        row = _list_item(rows, index)
        if _type_of(row) != list_type:
            return False
        offsets[index + 1] = offsets[index] + _list_size(row)
    return True


@kernel_with_gil
def _copy(rows: int, list_type: int, int_type: int, offsets: Ints, values: Ints, seen: Ints) -> int:
    """The highest value copied, or -1 on meeting anything else than a small int."""
    # Sizes are checked again: another thread may have changed the lists since they were measured.
    if _list_size(rows) != len(offsets) - 1:
        return -1
    highest = 0
    for index in range(len(offsets) - 1):
        row = _list_item(rows, index)
        copies = values[offsets[index] : offsets[index + 1]]
        if _type_of(row) != list_type or _list_size(row) != len(copies):
            return -1
        for position in range(len(copies)):
            item = _list_item(row, position)
            value = _int_value(item) if _type_of(item) == int_type else -1
            if not 0 <= value < len(seen):
                return -1
            copies[position] = value
            seen[value] = True
            if value > highest:
                highest = value
    return highest
