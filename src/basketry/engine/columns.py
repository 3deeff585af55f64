"""Lists as offsets and values, and the batches of columns that searches produce."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints

CODE_TYPES = (np.uint8, np.uint16, np.int32)


def code_type(n_items: int) -> np.dtype[Any]:
    """The narrowest type for item codes in a result, where memory traffic is the main cost."""
    return np.dtype(CODE_TYPES[(n_items > 2**8) + (n_items > 2**16)])


def side_count_type(total: int) -> np.dtype[Any]:
    """The type for the counts of a rule's sides. They are widened before any arithmetic."""
    return np.dtype(np.int32 if total < 2**31 else np.int64)


def offsets_of(lengths: Ints) -> Ints:
    """The int64 offsets of lists with these lengths, laid end to end."""
    offsets = np.empty(len(lengths) + 1, np.int64)
    offsets[0] = 0
    np.cumsum(lengths, out=offsets[1:])
    return offsets


@dataclass(frozen=True, eq=False)
class Ragged:
    """List `i` is `values[offsets[i]:offsets[i + 1]]`.

    Offsets are int64 and run from 0 to `len(values)`. The values are a flat array, or another
    Ragged for lists of lists.
    """

    offsets: Ints
    values: Any

    @classmethod
    def from_lengths(cls, lengths: Ints, values: "Column") -> Self:
        return cls(offsets_of(lengths), values)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def nbytes(self) -> int:
        return int(self.offsets.nbytes + self.values.nbytes)

    def owners(self) -> Ints:
        """For each value, the number of its list."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def __getitem__(self, rows: slice | Ints) -> "Ragged":
        """The lists in a slice without a step (as a view), or at an array of row numbers."""
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            return Ragged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])
        starts = self.offsets[:-1][rows]
        offsets = offsets_of(self.offsets[1:][rows] - starts)
        nested = isinstance(self.values, Ragged)
        source = np.arange(len(self.values)) if nested else self.values
        taken = np.empty(offsets[-1], source.dtype)
        _copy_lists(source, starts, offsets, taken)
        return Ragged(offsets, self.values[taken] if nested else taken)

    def flattened(self) -> "Ragged":
        """The same rows, each as one flat list however deep its values are nested."""
        if not isinstance(self.values, Ragged):
            return self
        return Ragged(self.values.offsets[self.offsets], self.values.values).flattened()

    def ascending(self, dtype: np.dtype[Any]) -> "Ragged":
        """The same lists of codes, each sorted, in this type."""
        bases = self.owners() << 32
        return Ragged(self.offsets, (np.sort(bases + self.values) - bases).astype(dtype))

    def keep_values(self, keep: npt.NDArray[np.bool_]) -> "Ragged":
        """The same lists, with only the values whose flag is set."""
        return Ragged(offsets_of(keep)[self.offsets], self.values[keep])


def slices_of(lists: Ragged, n_values: int = 1 << 20) -> list[tuple[int, int]]:
    """Ranges of rows with about `n_values` values each, so that Ctrl-C can act between them."""
    cuts = np.searchsorted(lists.offsets, np.arange(0, len(lists.values), n_values))
    return list(pairwise(sorted({0, *cuts.tolist(), len(lists)})))


@kernel
def _copy_lists(values: Ints, starts: Ints, offsets: Ints, taken: Ints) -> None:
    for row, start in enumerate(starts):
        taken[offsets[row] : offsets[row + 1]] = values[start:]


Column = Any
"""A flat array or a Ragged. Both have `len`, `nbytes`, slices and selection by row numbers."""

Chunk = dict[str, Column]
"""Some patterns, as named columns of equal length."""


def no_lists(n_items: int) -> Ragged:
    """A column of lists of item codes, with no rows."""
    return Ragged(np.zeros(1, np.int64), np.empty(0, code_type(n_items)))


def no_sets(n_items: int) -> Chunk:
    return {"items": no_lists(n_items), "count": np.empty(0, np.int64)}


def count_rows(chunk: Chunk) -> int:
    return len(next(iter(chunk.values())))


def count_bytes(chunk: Chunk) -> int:
    return sum(column.nbytes for column in chunk.values())


def take_rows(chunk: Chunk, rows: slice | Ints) -> Chunk:
    return {name: column[rows] for name, column in chunk.items()}


def concat_chunks(chunks: Sequence[Chunk]) -> Chunk:
    """One or more chunks, end to end."""
    return {name: concat_columns([chunk[name] for chunk in chunks]) for name in chunks[0]}


def concat_columns(parts: Sequence[Column]) -> Column:
    if len(parts) == 1:
        return parts[0]
    if not isinstance(parts[0], Ragged):
        return np.concatenate(parts)
    offsets = np.empty(sum(map(len, parts)) + 1, np.int64)
    offsets[0] = row = 0
    for part in parts:
        np.add(part.offsets[1:], offsets[row], out=offsets[row + 1 : row + 1 + len(part)])
        row += len(part)
    return Ragged(offsets, concat_columns([part.values for part in parts]))
