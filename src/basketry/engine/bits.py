"""Single instructions on 64-bit words, for use inside kernels.

A word of bits is an int64, so `>>` copies its top bit down: use `shift_right` on bitsets.
"""

import re
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

WORD = 64
_I64 = ir.IntType(WORD)
_I32 = ir.IntType(32)


def operation(typer: Callable[..., Any]) -> Any:
    """Define a kernel operation by a function from argument types to (signature, emitter)."""
    return intrinsic(typer)


def call_llvm(builder: Any, name: str, result_type: Any, *args: Any) -> Any:
    """Emit a call to an LLVM intrinsic, or to a C function of this process."""
    function_type = ir.FunctionType(result_type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), args)


def _on_words(arity: int, emit: Callable[..., Any]) -> Any:
    signature = types.int64(*[types.int64] * arity)
    return signature, lambda context, builder, sig, args: emit(builder, *args)


@operation
def popcount(typing: Any, word: Any) -> Any:
    """The number of set bits."""
    return _on_words(1, lambda builder, word: builder.ctpop(word))


@operation
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit; 64 for zero."""
    return _on_words(1, lambda builder, word: builder.cttz(word, cgutils.false_bit))


@operation
def bit_length(typing: Any, word: Any) -> Any:
    """One more than the position of the highest set bit; 0 for zero."""
    return _on_words(
        1, lambda builder, word: builder.sub(_I64(WORD), builder.ctlz(word, cgutils.false_bit))
    )


@operation
def shift_right(typing: Any, word: Any, places: Any) -> Any:
    """Shift by 0 to 63 places, filling with zeros."""
    return _on_words(2, lambda builder, word, places: builder.lshr(word, places))


@operation
def extract_bits(typing: Any, word: Any, mask: Any) -> Any:
    """The bits of `word` that stand under `mask`, packed at the low end."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        _, cpu, features = context.codegen().magic_tuple()
        microcoded = re.fullmatch(r"bdver\d|znver[12]", cpu)
        if "+bmi2" in features and not microcoded:
            return call_llvm(builder, "llvm.x86.bmi.pext.64", _I64, *args)
        return _portable_extract(builder, *args)

    return types.int64(types.int64, types.int64), emit


def _portable_extract(builder: Any, word: Any, mask: Any) -> Any:
    """Each bit moves right by the number of gaps below it, one binary digit of that at a time.

    Most of the work depends on the mask alone, so LLVM lifts it out of loops over words.
    """
    word = builder.and_(word, mask)
    gaps = builder.shl(builder.not_(mask), _I64(1))
    distances = [_I64(1 << digit) for digit in range(6)]
    for distance in distances:
        odd_gaps_below = gaps
        for reach in distances:
            odd_gaps_below = builder.xor(odd_gaps_below, builder.shl(odd_gaps_below, reach))
        movers = builder.and_(odd_gaps_below, mask)
        mask = builder.or_(builder.xor(mask, movers), builder.lshr(movers, distance))
        moving = builder.and_(word, movers)
        word = builder.or_(builder.xor(word, moving), builder.lshr(moving, distance))
        gaps = builder.and_(gaps, builder.not_(odd_gaps_below))
    return word


@operation
def prefetch(typing: Any, span: Any, index: Any) -> Any:
    """Start loading `span[index]` into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        element = builder.gep(context.make_helper(builder, span, args[0]).data, [args[1]])
        pointer = builder.bitcast(element, cgutils.voidptr_t)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _I32(0), _I32(3), _I32(1))
        return context.get_dummy_value()

    return types.none(span, types.int64), emit
