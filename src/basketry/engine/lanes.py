"""512-bit vectors of integers, for use inside kernels.

A vector has 8 lanes of int64 or 16 of a narrower type, after the span that it comes from. The
operators `& | ^ + - << >>` work lane by lane (`>>` fills with zeros), and a number on the right
stands for itself in every lane. A comparison gives an integer with one bit for each lane.
LLVM lowers all this to whatever the CPU has, from AVX-512 down to scalar code.

Loads and stores touch a whole vector, so arrays need `PADDING` spare elements at the end.
"""

import operator
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from basketry.engine.bits import call_llvm, operation
from basketry.engine.spans import address

LANES = 8
"""Lanes in a vector of int64."""

NARROW_LANES = 16
"""Lanes in a vector of int32 or narrower."""

PADDING = NARROW_LANES

Vector = Any
"""The annotation for a vector in kernel code."""

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = min(512 // dtype.bitwidth, NARROW_LANES)
        self.llvm = ir.VectorType(ir.IntType(dtype.bitwidth), self.count)
        self.suffix = f"v{self.count}i{dtype.bitwidth}"
        super().__init__(f"lanes({dtype})")


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


def _spread(builder: Any, lanes: Lanes, value: Any) -> Any:
    """`value` itself if it is a vector, else a vector with that int64 in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(
        lanes.llvm(ir.Undefined), builder.trunc(value, lanes.llvm.element), _I32(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, lanes.count)(None))


def _flags(builder: Any, lanes: Lanes, mask: Any) -> Any:
    low_bits = builder.trunc(mask, ir.IntType(lanes.count))
    return builder.bitcast(low_bits, ir.VectorType(ir.IntType(1), lanes.count))


def _define_operator(python_operator: Any, instruction: str, *, compares: bool) -> None:
    @infer_global(python_operator)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            left, right = args
            if not isinstance(left, Lanes):
                return None
            right = types.int64 if isinstance(right, types.Integer) else left
            return signature(types.int64 if compares else left, left, right)

    @lower_builtin(python_operator, Lanes, Lanes)
    @lower_builtin(python_operator, Lanes, types.Integer)
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        lanes = sig.args[0]
        left, right = args[0], _spread(builder, lanes, args[1])
        if not compares:
            return getattr(builder, instruction)(left, right)
        flags = builder.icmp_signed(instruction, left, right)
        return builder.zext(builder.bitcast(flags, ir.IntType(lanes.count)), _I64)


_ARITHMETIC = {"and": "and_", "or": "or_", "xor": "xor", "add": "add", "sub": "sub"}
for _name, _instruction in {**_ARITHMETIC, "lshift": "shl", "rshift": "lshr"}.items():
    _define_operator(getattr(operator, f"__{_name}__"), _instruction, compares=False)
    _define_operator(getattr(operator, f"__i{_name}__"), _instruction, compares=False)
for _name, _test in {"eq": "==", "ne": "!=", "lt": "<", "gt": ">", "ge": ">="}.items():
    _define_operator(getattr(operator, _name), _test, compares=True)


def _vector_address(context: Any, builder: Any, span: Any, args: Any) -> Any:
    lanes = Lanes(span.dtype)
    first = address(context, builder, span, args[0], args[1], lanes.count)
    return builder.bitcast(first, lanes.llvm.as_pointer())


@operation
def load(typing: Any, span: Any, index: Any) -> Any:
    """The vector that starts at `span[index]`."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_vector_address(context, builder, span, args), align=1)

    return Lanes(span.dtype)(span, types.int64), emit


@operation
def store(typing: Any, span: Any, index: Any, vector: Any) -> Any:
    """Write a whole vector from `span[index]` on."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], _vector_address(context, builder, span, args), align=1)
        return context.get_dummy_value()

    return types.none(span, types.int64, Lanes(span.dtype)), emit


@operation
def splat(typing: Any, number: Any) -> Any:
    """A vector of int64 with `number` in every lane."""
    lanes = Lanes(types.int64)
    return lanes(types.int64), lambda context, builder, sig, args: _spread(builder, lanes, args[0])


@operation
def lane_numbers(typing: Any) -> Any:
    """The vector 0, 1, ... 7."""
    lanes = Lanes(types.int64)
    return lanes(), lambda context, builder, sig, args: lanes.llvm(list(range(LANES)))


@operation
def popcounts(typing: Any, vector: Any) -> Any:
    """The number of set bits in each lane."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return call_llvm(builder, f"llvm.ctpop.{vector.suffix}", vector.llvm, args[0])

    return vector(vector), emit


@operation
def lane_sum(typing: Any, vector: Any) -> Any:
    """The sum of the lanes of a vector of int64."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return call_llvm(builder, "llvm.vector.reduce.add.v8i64", _I64, args[0])

    return types.int64(Lanes(types.int64)), emit


@operation
def blend(typing: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """The lanes of `chosen` whose bit is set in `mask`, and those of `other` elsewhere."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.select(_flags(builder, chosen, args[0]), args[1], args[2])

    return chosen(types.int64, chosen, chosen), emit


@operation
def compress(typing: Any, vector: Any, mask: Any) -> Any:
    """The lanes whose bit is set in `mask`, moved to the front. The other lanes are arbitrary."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        name = f"llvm.experimental.vector.compress.{vector.suffix}"
        flags = _flags(builder, vector, args[1])
        return call_llvm(builder, name, vector.llvm, args[0], flags, vector.llvm(ir.Undefined))

    return vector(vector, types.int64), emit
