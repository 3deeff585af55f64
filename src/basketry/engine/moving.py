"""Vector operations that move lanes about: packing some of them, and sorting them."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from basketry.engine.bits import call_llvm, operation
from basketry.engine.lanes import flags_of, vector_address

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
# What one byte shuffle takes, on x86 and on Arm.
_SHUFFLE_BYTES = 16
_MOST_LANES_BY_TABLE = 8


@operation
def pack(typing: Any, span: Any, index: Any, vector: Any, mask: Any) -> Any:
    """Write the lanes whose bit is set in `mask` from `span[index]` on, and return their end.

    They are cut to the span's type. The rest of a whole vector is overwritten with anything.
    """

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        stored = ir.VectorType(ir.IntType(span.dtype.bitwidth), vector.count)
        target = vector_address(context, builder, span, args, stored)
        bits = builder.and_(args[3], _I64((1 << vector.count) - 1))
        if "+avx512f" in context.codegen().magic_tuple()[2]:
            name = f"llvm.experimental.vector.compress.{vector.suffix}"
            flags, rest = flags_of(builder, vector, bits), vector.llvm(ir.Undefined)
            packed = call_llvm(builder, name, vector.llvm, args[2], flags, rest)
            builder.store(builder.trunc(packed, stored), target, align=1)
        else:
            _pack_by_table(context, builder, target, builder.trunc(args[2], stored), bits)
        return builder.add(args[1], builder.ctpop(bits))

    return types.int64(span, types.int64, vector, types.int64), emit


def _pack_by_table(context: Any, builder: Any, target: Any, vector: Any, mask: Any) -> None:
    """Pack a few lanes at a time, by a byte shuffle that is looked up under their bits.

    Without an instruction for it, LLVM would move the lanes one by one.
    """
    lane_bytes = vector.type.element.width // 8
    n_lanes = min(_SHUFFLE_BYTES // lane_bytes, _MOST_LANES_BY_TABLE)
    n_bytes = n_lanes * lane_bytes
    table = _shuffle_table(context, builder, n_lanes, lane_bytes)
    source = builder.bitcast(vector, ir.VectorType(_I8, vector.type.count * lane_bytes))
    cursor = builder.bitcast(target, cgutils.voidptr_t)
    for first in range(0, vector.type.count, n_lanes):
        bits = builder.and_(builder.lshr(mask, _I64(first)), _I64((1 << n_lanes) - 1))
        places = [first * lane_bytes + byte % n_bytes for byte in range(_SHUFFLE_BYTES)]
        order = builder.load(builder.gep(table, [bits]), align=1)
        shuffled = _shuffled(builder, _lanes_at(builder, source, places), order)
        packed = _lanes_at(builder, shuffled, list(range(n_bytes)))
        builder.store(packed, builder.bitcast(cursor, packed.type.as_pointer()), align=1)
        cursor = builder.gep(cursor, [builder.mul(builder.ctpop(bits), _I64(lane_bytes))])


def _shuffle_table(context: Any, builder: Any, n_lanes: int, lane_bytes: int) -> Any:
    """For each mask, the places of the bytes of its lanes."""
    rows = (
        bytes(byte for byte in range(n_lanes * lane_bytes) if mask >> byte // lane_bytes & 1)
        for mask in range(1 << n_lanes)
    )
    content = cgutils.make_bytearray(b"".join(row.ljust(_SHUFFLE_BYTES, b"\0") for row in rows))
    table = context.insert_unique_const(builder.module, f"packing.{lane_bytes}", content)
    return builder.bitcast(table, ir.VectorType(_I8, _SHUFFLE_BYTES).as_pointer())


def _shuffled(builder: Any, vector: Any, order: Any) -> Any:
    """Written lane by lane, which is the form that LLVM knows as one shuffle."""
    shuffled = vector.type(ir.Undefined)
    for lane in map(_I32, range(vector.type.count)):
        value = builder.extract_element(vector, builder.extract_element(order, lane))
        shuffled = builder.insert_element(shuffled, value, lane)
    return shuffled


def _lanes_at(builder: Any, vector: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(places))(places))


@operation
def sorted_lanes(typing: Any, vector: Any) -> Any:
    """The lanes in ascending order, by Batcher's bitonic network."""

    def exchange(builder: Any, values: Any, distance: int) -> Any:
        lanes = range(vector.count)
        partners = _lanes_at(builder, values, [lane ^ distance for lane in lanes])
        low, high = (
            call_llvm(builder, f"llvm.{name}.{vector.suffix}", vector.llvm, values, partners)
            for name in ("smin", "smax")
        )
        picks = [lane + vector.count * (lane > lane ^ distance) for lane in lanes]
        return builder.shuffle_vector(low, high, ir.VectorType(_I32, vector.count)(picks))

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        values = args[0]
        for stage in range(1, vector.count.bit_length()):
            values = exchange(builder, values, (1 << stage) - 1)
            for step in reversed(range(stage - 1)):
                values = exchange(builder, values, 1 << step)
        return values

    return vector(vector), emit
