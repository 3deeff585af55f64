"""Divides products of counts in one vector pass. NumPy would take five, and convert one by one."""

import operator
from typing import Any

from numba.core import types

from basketry.engine.bits import operation
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints, Span


@kernel
def divide(counts: Ints, scale: int, first: Any, second: Any, quotients: Any) -> None:
    """`counts * scale / (first * second)`, where the last two are arrays or numbers.

    It is rounded only once while both products are at most 2**53.
    """
    for row, count in enumerate(counts):
        below = float(_value_at(first, row)) * float(_value_at(second, row))
        quotients[row] = float(count) * float(scale) / below


@operation
def _value_at(typing: Any, column: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        if not isinstance(column, Span):
            return args[0]
        return context.get_function(operator.getitem, sig)(builder, args)

    return types.int64(column, types.int64), emit
