"""Reads by address, for memory that is no NumPy array. Nothing checks them."""

from typing import Any

from llvmlite import ir
from numba.core import types

from basketry.engine.bits import WORD, operation


def _load(bits: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(builder.inttoptr(args[0], ir.IntType(bits).as_pointer()), align=1)
        return builder.zext(value, ir.IntType(WORD))

    return types.int64(types.int64), emit


@operation
def word_at(typing: Any, address: Any) -> Any:
    return _load(WORD)


@operation
def half_word_at(typing: Any, address: Any) -> Any:
    return _load(WORD // 2)


@operation
def byte_at(typing: Any, address: Any) -> Any:
    return _load(8)
