"""Keeps the best few of a stream of patterns."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, Generic, TypeVar

import numpy as np

from basketry.engine.columns import Chunk, Ragged, concat_chunks, count_bytes, count_rows, take_rows
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text
from basketry.results.patterns import Patterns

Result = TypeVar("Result", bound=Patterns)

# Sorting takes the rows, their keys and the sorted copy.
_COPIES = 4


class Best(Generic[Result]):
    """The `top` rows with the highest values of one column. Ties break by item order.

    `in_order` says that the rows come in that order, so that the first of a tie wins.
    """

    def __init__(
        self, empty: Result, top: int, by: str, memory_limit: int, *, in_order: bool = False
    ) -> None:
        self._empty, self._top, self._by, self._memory_limit = empty, top, by, memory_limit
        lists = [name for name, column in empty.chunk.items() if isinstance(column, Ragged)]
        self._tie_breakers = [] if in_order else lists
        self._parts = [empty.chunk]
        self._n_unsorted = self._nbytes = 0
        self.bar: Any = None
        """A value that `top` of the rows so far reach, once there are so many."""

    def add(self, chunk: Chunk) -> None:
        if self.bar is not None:
            too_low = self._empty.with_chunk(chunk).values(self._by) < self.bar
            chunk = take_rows(chunk, np.flatnonzero(~too_low))
        if not count_rows(chunk):
            return
        self._parts.append(chunk)
        self._n_unsorted += count_rows(chunk)
        self._nbytes += count_bytes(chunk)
        if self._n_unsorted >= self._top:
            self.rows()
        if _COPIES * self._nbytes > self._memory_limit:
            raise too_many_to_rank(self._empty.noun, self._memory_limit)

    def rows(self) -> Chunk:
        """The best so far, best first."""
        found = self._empty.with_chunk(concat_chunks(self._parts))
        best = found.best(self._top, self._by, *self._tie_breakers)
        self._parts, self._n_unsorted, self._nbytes = [best.chunk], 0, count_bytes(best.chunk)
        if len(best) == self._top:
            self.bar = best.values(self._by)[-1]
        return best.chunk


def too_many_to_rank(noun: str, memory_limit: int) -> TooManyPatterns:
    return TooManyPatterns(
        f"Ranking so many {noun} takes more than memory_limit ({size_text(memory_limit)}) allows. "
        "Lower `top`, or raise memory_limit."
    )


def best_of(
    chunks: Callable[[], Generator[Chunk]], best: Callable[[], Best[Any]]
) -> Generator[Chunk]:
    """Run a search to its end, and yield its best rows as one chunk."""
    kept = best()
    with closing(chunks()) as found:
        for chunk in found:
            kept.add(chunk)
    yield kept.rows()
