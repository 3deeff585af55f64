"""Replaces codes by the values of a table. NumPy would first widen every code."""

import numpy as np

from basketry.engine.columns import CODE_TYPES
from basketry.engine.compiling import kernel
from basketry.engine.memory import aligned
from basketry.engine.running import on_threads
from basketry.engine.spans import Ints

TABLE_TYPES = (np.bool_, np.int32, np.int64, np.complex128)
"""The types that have a kernel. A complex number serves as any value of 16 bytes."""

# NumPy looks up this many codes in less time than a kernel takes to load from disk.
_FEW_CODES = 1 << 15


def looked_up(table: Ints, codes: Ints, lowest: int = 0, threads: int = 1) -> Ints:
    """`table[codes - lowest]`. No code may lie outside the table."""
    has_kernel = table.dtype in TABLE_TYPES and codes.dtype in CODE_TYPES
    if len(codes) <= _FEW_CODES or not has_kernel:
        return table.take(codes.astype(np.intp) - lowest)
    found = aligned(len(codes), table.dtype)
    counts_up = table.dtype.kind == "i" and bool((np.diff(table) == 1).all())
    codes = np.ascontiguousarray(codes)
    parts = zip(np.array_split(codes, threads), np.array_split(found, threads), strict=True)
    on_threads(lambda part: _look_up(table, lowest, counts_up, *part), parts, threads)
    return found


@kernel
def _look_up(table: Ints, lowest: int, counts_up: bool, codes: Ints, found: Ints) -> None:
    """Values that count up need no table, so that loop runs on vectors."""
    if counts_up:
        start = table[0] - lowest
        for index, code in enumerate(codes):
            found[index] = start + code
    else:
        for index, code in enumerate(codes):
            found[index] = table[code - lowest]
