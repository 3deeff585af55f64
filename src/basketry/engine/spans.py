"""The type that a flat NumPy array has inside a kernel.

A span is a pointer and a length. Numba's own arrays cost a reference count on every call and a
wrap-around test on every index; spans cost neither, and compile faster. They support `len`,
iteration, indexing and slicing (no negative index, no step), and assignment of a number or of
another span to a slice. Every integer reads as int64, so arithmetic never mixes signedness.
An element of a structured array reads as a reference whose fields can be assigned.

With NUMBA_BOUNDSCHECK=1 every access is checked.
"""

import operator
from typing import Any

import numpy as np
import numpy.typing as npt
from numba.core import cgutils, types
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

Ints = npt.NDArray[Any]
"""A flat array of integers of any width."""

Floats = npt.NDArray[np.float64]

Records = npt.NDArray[Any]
"""A flat structured array."""


def record_type(*fields: str) -> np.dtype[Any]:
    """The dtype of a record of int64 fields, for state that a kernel changes."""
    return np.dtype([(field, np.int64) for field in fields])


class Span(types.IterableType):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.element = types.int64 if isinstance(dtype, types.Integer) else dtype
        super().__init__(f"span({dtype})")

    @property
    def iterator_type(self) -> "SpanIterator":
        return SpanIterator(self)


class SpanIterator(types.SimpleIteratorType):
    def __init__(self, span: Span) -> None:
        self.span = span
        super().__init__(f"iter({span})", span.element)


@register_model(Span)
class SpanModel(models.StructModel):
    def __init__(self, manager: Any, span: Span) -> None:
        # `room` reaches to the end of the whole array: vector access may pass the end of a slice.
        members = [("data", types.CPointer(span.dtype)), ("size", types.intp), ("room", types.intp)]
        super().__init__(manager, span, members)


@register_model(SpanIterator)
class SpanIteratorModel(models.StructModel):
    def __init__(self, manager: Any, iterator: SpanIterator) -> None:
        members = [("span", iterator.span), ("index", types.EphemeralPointer(types.intp))]
        super().__init__(manager, iterator, members)


@unbox(Span)
def _unbox_span(span_type: Span, obj: Any, c: Any) -> Any:
    array_type = types.Array(span_type.dtype, 1, "C")
    native = c.unbox(array_type, obj)
    array = c.context.make_array(array_type)(c.context, c.builder, native.value)
    span = c.context.make_helper(c.builder, span_type)
    span.data, span.size, span.room = array.data, array.nitems, array.nitems
    return NativeValue(span._getvalue(), is_error=native.is_error)


def address(
    context: Any, builder: Any, span_type: Span, value: Any, index: Any, lanes: int = 0
) -> Any:
    """Emit the pointer to one element, or to the first of a vector of `lanes` elements."""
    span = context.make_helper(builder, span_type, value)
    if context.enable_boundscheck:
        limit = span.room if lanes else span.size
        for offset in {0, max(lanes - 1, 0)}:
            cgutils.do_boundscheck(context, builder, builder.add(index, index.type(offset)), limit)
    return builder.gep(span.data, [index], inbounds=True)


def _read(context: Any, builder: Any, span_type: Span, value: Any, index: Any) -> Any:
    pointer = address(context, builder, span_type, value, index)
    element = context.unpack_value(builder, span_type.dtype, pointer)
    return context.cast(builder, element, span_type.dtype, span_type.element)


def _write(context: Any, builder: Any, span_type: Span, value: Any, index: Any, new: Any) -> None:
    new = context.cast(builder, new, span_type.element, span_type.dtype)
    pointer = address(context, builder, span_type, value, index)
    context.pack_value(builder, span_type.dtype, new, pointer)


@infer_global(len)
class _Length(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        return signature(types.intp, *args) if isinstance(args[0], Span) else None


@infer_global(operator.getitem)
class _GetItem(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        span, index = args
        if isinstance(span, Span) and isinstance(index, types.Integer):
            return signature(span.element, span, types.intp)
        if isinstance(span, Span) and isinstance(index, types.SliceType) and not index.has_step:
            return signature(span, span, types.slice2_type)
        return None


@infer_global(operator.setitem)
class _SetItem(AbstractTemplate):
    def generic(self, args: Any, keywords: Any) -> Any:
        span, index, new = args
        if isinstance(span, Span) and isinstance(index, types.Integer):
            return signature(types.none, span, types.intp, span.element)
        if isinstance(span, Span) and isinstance(index, types.SliceType) and not index.has_step:
            source = new if isinstance(new, Span) else span.element
            return signature(types.none, span, types.slice2_type, source)
        return None


@lower_builtin(len, Span)
def _length(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return context.make_helper(builder, sig.args[0], args[0]).size


@lower_builtin(operator.getitem, Span, types.Integer)
def _get_element(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return _read(context, builder, sig.args[0], *args)


@lower_builtin(operator.setitem, Span, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    _write(context, builder, sig.args[0], *args)
    return context.get_dummy_value()


@lower_builtin(operator.getitem, Span, types.SliceType)
def _get_slice(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    whole = context.make_helper(builder, sig.args[0], args[0])
    bounds = context.make_helper(builder, sig.args[1], args[1])
    open_ended = builder.icmp_signed("==", bounds.stop, bounds.stop.type(types.intp.maxval))
    stop = builder.select(open_ended, whole.size, bounds.stop)
    if context.enable_boundscheck:
        one = stop.type(1)
        cgutils.do_boundscheck(context, builder, bounds.start, builder.add(stop, one))
        cgutils.do_boundscheck(context, builder, stop, builder.add(whole.size, one))
    part = context.make_helper(builder, sig.args[0])
    part.data = builder.gep(whole.data, [bounds.start], inbounds=True)
    part.size = builder.sub(stop, bounds.start)
    part.room = builder.sub(whole.room, bounds.start)
    return part._getvalue()


@lower_builtin(operator.setitem, Span, types.SliceType, types.Any)
def _set_slice(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    """Fill a slice, or copy into it from front to back."""
    span_type, _, source_type = sig.args
    part = _get_slice(context, builder, sig, args)
    with cgutils.for_range(builder, context.make_helper(builder, span_type, part).size) as loop:
        new = args[2]
        if isinstance(source_type, Span):
            new = _read(context, builder, source_type, new, loop.index)
        _write(context, builder, span_type, part, loop.index, new)
    return context.get_dummy_value()


@lower_builtin("getiter", Span)
def _iterate(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, sig.return_type)
    iterator.span = args[0]
    iterator.index = cgutils.alloca_once_value(builder, context.get_constant(types.intp, 0))
    return iterator._getvalue()


@lower_builtin("iternext", SpanIterator)
@iternext_impl(RefType.UNTRACKED)
def _next(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    span_type = sig.args[0].span
    iterator = context.make_helper(builder, sig.args[0], args[0])
    index = builder.load(iterator.index)
    size = context.make_helper(builder, span_type, iterator.span).size
    more = builder.icmp_signed("<", index, size)
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_read(context, builder, span_type, iterator.span, index))
        builder.store(cgutils.increment_index(builder, index), iterator.index)
