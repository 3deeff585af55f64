"""Finds the addresses and lengths of strings where they lie, for an `Interner`.

The addresses hold for as long as what they were found in is kept.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from basketry.engine.bits import WORD, call_llvm, operation
from basketry.engine.compiling import kernel, kernel_with_gil
from basketry.engine.interning import PADDING
from basketry.engine.spans import Ints

_INLINE_BYTES = 12
_NEWLINE = ord("\n")
_WORD = ir.IntType(WORD)


def strings_in_views(views: Ints, buffers: Ints) -> tuple[Ints, Ints]:
    """From Arrow's string views as int32, and the addresses of at least one buffer."""
    addresses, lengths = np.empty((2, len(views) // 4), np.int64)
    _open_views(views, views.ctypes.data, buffers, addresses, lengths)
    return addresses, lengths


@kernel
def _open_views(views: Ints, base: int, buffers: Ints, addresses: Ints, lengths: Ints) -> None:
    """A view is a length and a short string, or a length, a prefix, a buffer and a place in it."""
    for cell in range(len(lengths)):
        lengths[cell] = length = views[4 * cell]
        is_long = length > _INLINE_BYTES
        outside = buffers[views[4 * cell + 2] * is_long] + views[4 * cell + 3]
        addresses[cell] = outside if is_long else base + 16 * cell + 4


def strings_in_rows(text: Ints, separator: int) -> tuple[Ints, Ints, Ints]:
    """From lines of separated cells and then `PADDING` bytes. Empty cells are left out.

    The third array holds the offsets of the lines among the cells.
    """
    addresses, lengths, offsets = np.empty((3, len(text)), np.int64)
    n_rows = _split(text[:-PADDING], text.ctypes.data, separator, addresses, lengths, offsets)
    return addresses[: offsets[n_rows]], lengths[: offsets[n_rows]], offsets[: n_rows + 1].copy()


@kernel
def _split(
    text: Ints, base: int, separator: int, addresses: Ints, lengths: Ints, offsets: Ints
) -> int:
    """No branch: each step writes, and moves on only if that counts. `lengths` first holds ends."""
    n_ends = 0
    for place, byte in enumerate(text):
        lengths[n_ends] = place
        n_ends += (byte == separator) | (byte == _NEWLINE)
    offsets[0] = start = n_cells = n_rows = 0
    for end in lengths[:n_ends]:
        addresses[n_cells], lengths[n_cells] = base + start, end - start
        n_cells += end > start
        offsets[n_rows + 1] = n_cells
        n_rows += text[end] == _NEWLINE
        start = end + 1
    return n_rows


def strings_in_list(items: list[Any]) -> tuple[Ints, Ints] | None:
    """From Python's strings, with None as the empty one. None if there is anything else.

    CPython starts the bytes of a string at a multiple of eight, so a whole word is readable there.
    """
    addresses, lengths = np.empty((2, len(items)), np.int64)
    are_texts = _open_objects(id(items), id(None), id(""), addresses, lengths)
    return (addresses, lengths) if are_texts else None


@kernel_with_gil
def _open_objects(items: int, none: int, empty: int, addresses: Ints, lengths: Ints) -> bool:
    for cell in range(len(lengths)):
        item = _list_item(items, cell)
        addresses[cell], lengths[cell] = _utf8(empty if item == none else item)
        if not addresses[cell]:
            return False
    return True


@operation
def _list_item(typing: Any, items: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = builder.inttoptr(args[0], cgutils.voidptr_t)
        item = call_llvm(builder, "PyList_GetItem", cgutils.voidptr_t, items, args[1])
        return builder.ptrtoint(item, _WORD)

    return types.int64(types.int64, types.int64), emit


@operation
def _utf8(typing: Any, item: Any) -> Any:
    """The address and length of a string's UTF-8. The address is 0 if the object has none."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        python, item = context.get_python_api(builder), builder.inttoptr(args[0], cgutils.voidptr_t)
        is_text, address, length = python.string_as_string_and_size(item)
        with builder.if_then(builder.not_(is_text), likely=False):
            python.err_clear()
        found = (builder.ptrtoint(address, _WORD), length)
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(types.int64, 2)(types.int64), emit
