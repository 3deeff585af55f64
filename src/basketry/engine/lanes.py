"""512-bit vectors of integers, for use inside kernels.

A vector has 8 lanes of int64 or 16 of a narrower type, after the span that it comes from. The
operators `& | ^ + - << >>` work lane by lane (`>>` fills with zeros), and a number on either side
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


def flags_of(builder: Any, lanes: Lanes, mask: Any) -> Any:
    """Emit the low bits of an integer as a vector of flags."""
    low_bits = builder.trunc(mask, ir.IntType(lanes.count))
    return builder.bitcast(low_bits, ir.VectorType(ir.IntType(1), lanes.count))


def _define_operator(python_operator: Any, instruction: str, *, compares: bool) -> None:
    @infer_global(python_operator)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            lanes = next((side for side in args if isinstance(side, Lanes)), None)
            if lanes is None:
                return None
            sides = (types.int64 if isinstance(side, types.Integer) else lanes for side in args)
            return signature(types.int64 if compares else lanes, *sides)

    @lower_builtin(python_operator, Lanes, Lanes)
    @lower_builtin(python_operator, Lanes, types.Integer)
    @lower_builtin(python_operator, types.Integer, Lanes)
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        lanes = next(side for side in sig.args if isinstance(side, Lanes))
        left, right = (_spread(builder, lanes, side) for side in args)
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


def vector_address(context: Any, builder: Any, span: Any, args: Any, vector_type: Any) -> Any:
    """Emit the pointer to a vector at `args[0][args[1]]`."""
    first = address(context, builder, span, args[0], args[1], vector_type.count)
    return builder.bitcast(first, vector_type.as_pointer())


@operation
def load(typing: Any, span: Any, index: Any) -> Any:
    """The vector that starts at `span[index]`."""
    lanes = Lanes(span.dtype)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(vector_address(context, builder, span, args, lanes.llvm), align=1)

    return lanes(span, types.int64), emit


@operation
def store(typing: Any, span: Any, index: Any, vector: Any) -> Any:
    """Write a whole vector from `span[index]` on."""
    lanes = Lanes(span.dtype)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], vector_address(context, builder, span, args, lanes.llvm), align=1)
        return context.get_dummy_value()

    return types.none(span, types.int64, lanes), emit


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
    """The lanes of `chosen` whose bit is set in `mask`. Elsewhere `other`: lanes or a number."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        flags = flags_of(builder, chosen, args[0])
        return builder.select(flags, args[1], _spread(builder, chosen, args[2]))

    return chosen(types.int64, chosen, other if other == chosen else types.int64), emit
