"""Joins chunks as they come, so that a large result is written to memory about once.

Each column reserves far more than it holds. Pages cost nothing until they are written, and a
large block gets huge pages, which fill several times faster than many small chunks.
"""

import numpy as np

from basketry.engine.columns import Chunk, Column, Ragged, count_bytes, count_rows
from basketry.engine.memory import aligned, shortened
from basketry.engine.spans import Ints

_MOST_GROWTH = 32
# Columns do not grow in step: later patterns are often longer.
_HEADROOM = 1.5


class Gathered:
    """The rows of the chunks added so far. The caller stops when `nbytes` passes its limit."""

    def __init__(self, no_rows: Chunk, memory_limit: int) -> None:
        self._columns = {name: _growing(column) for name, column in no_rows.items()}
        self._memory_limit = memory_limit
        self.n_rows = self.nbytes = 0

    def add(self, chunk: Chunk) -> None:
        self.n_rows += count_rows(chunk)
        self.nbytes += count_bytes(chunk)
        # The steps of growth end at the limit, so the last copy is a small share of it.
        growth = _HEADROOM * max(self._memory_limit / max(self.nbytes, 1), 1)
        while growth > 2 * _MOST_GROWTH:
            growth /= _MOST_GROWTH
        for name, column in self._columns.items():
            column.extend(chunk[name], growth)

    def finish(self) -> Chunk:
        return {name: column.finish() for name, column in self._columns.items()}


class _Numbers:
    def __init__(self, first: Ints) -> None:
        self._store, self.size = aligned(len(first), first.dtype), len(first)
        self._store[:] = first

    def extend(self, values: Ints, growth: float, shift: int = 0) -> None:
        end, dtype = self.size + len(values), np.promote_types(self._store.dtype, values.dtype)
        if end > len(self._store) or dtype != self._store.dtype:
            try:
                grown = aligned(int(end * growth), dtype, used=end)
            except MemoryError:  # The limit is above what the system lets us reserve.
                grown = aligned(int(end * _HEADROOM), dtype)
            grown[: self.size] = self._store[: self.size]
            self._store = grown
        if shift:
            np.add(values, shift, out=self._store[self.size : end])
        else:
            self._store[self.size : end] = values
        self.size = end

    def finish(self) -> Ints:
        self._store = shortened(self._store, self.size)
        return self._store


class _Lists:
    def __init__(self, first: Ragged) -> None:
        self._offsets, self._values = _Numbers(first.offsets), _growing(first.values)

    @property
    def size(self) -> int:
        return self._offsets.size - 1

    def extend(self, lists: Ragged, growth: float) -> None:
        self._offsets.extend(lists.offsets[1:], growth, shift=self._values.size)
        self._values.extend(lists.values, growth)

    def finish(self) -> Ragged:
        return Ragged(self._offsets.finish(), self._values.finish())


def _growing(first: Column) -> _Numbers | _Lists:
    return _Lists(first) if isinstance(first, Ragged) else _Numbers(first)
