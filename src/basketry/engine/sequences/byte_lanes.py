"""Vector operations that sum up a lane of 64 bits in one byte, and compare 64 such bytes."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from basketry.engine.bits import WORD, call_llvm, operation
from basketry.engine.lanes import LANES

_BYTE, _WORD = ir.IntType(8), ir.IntType(WORD)


@operation
def leading_zeros(typing: Any, vector: Any) -> Any:
    """The number of bits above the highest set bit of each lane; 64 for zero."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        name = f"llvm.ctlz.{vector.suffix}"
        return call_llvm(builder, name, vector.llvm, args[0], cgutils.false_bit)

    return vector(vector), emit


@operation
def low_bytes(typing: Any, vector: Any) -> Any:
    """The low byte of each of the eight lanes, packed into one word."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.bitcast(builder.trunc(args[0], ir.VectorType(_BYTE, LANES)), _WORD)

    return types.int64(vector), emit


@operation
def bytes_below(typing: Any, left: Any, right: Any) -> Any:
    """A bit for each of the 64 bytes of `left`: whether it is less than that of `right`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        sides = (builder.bitcast(side, ir.VectorType(_BYTE, WORD)) for side in args)
        return builder.bitcast(builder.icmp_signed("<", *sides), _WORD)

    return types.int64(left, right), emit
