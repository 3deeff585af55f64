"""How a result is stored, and how its columns are read: by name, by row or as a frame."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
import polars as pl

from basketry.arguments import one_of
from basketry.data.arrow import as_series
from basketry.data.model import Transactions
from basketry.data.taxonomy import Taxonomy
from basketry.engine.columns import Chunk, Column, Ragged, count_rows, take_rows
from basketry.engine.running import on_threads
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.results.labelling import arrow_numbers, labelled
from basketry.results.measures import PATTERN_MEASURES, Counts, Measure
from basketry.results.objects import python_lists

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from basketry.algorithms.job import Effort

_ROWS_PER_THREAD = 200_000
_ROWS_PER_STEP = 1 << 12


@dataclass(frozen=True, eq=False, repr=False)
class PatternTable:
    """Mined patterns: columns of item codes and integer counts, and the labels of the codes."""

    chunk: Chunk
    """The stored columns. Within each list, codes ascend."""

    labels: pl.Series

    total: int
    """What `support` is a fraction of."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """The thresholds, limits and ranking that were used, as JSON values."""

    notes: tuple[str, ...] = ()
    """Sentences for the reader, such as why the result is empty."""

    data: Transactions | None = None
    """What was mined; None for a result that was loaded from a file."""

    attributes: pl.DataFrame | None = None
    """Facts about the items, one row for each item code."""

    effort: "Effort | None" = None
    """The scans, candidates and nodes of a classical method; None for the default search."""

    threads: int = 1
    """How many the search had. Turning a large result into a frame uses as many."""

    taxonomy: Taxonomy | None = None
    """The groups above the items. Item code `i` is its node `item_nodes[i]`."""

    revealed: tuple[str, ...] = ()
    """The working columns that `with_columns` was asked to show."""

    noun: ClassVar[str] = "patterns"
    """What the rows are called, in displays and in saved files."""

    counted: ClassVar[str] = "basket"
    """What `total` counts."""

    standard_columns: ClassVar[tuple[str, ...]] = ("count", "support")
    """The columns that every result of this class shows, stored or derived."""

    working_columns: ClassVar[tuple[str, ...]] = ()
    """Stored columns that are not shown, but can be asked for by name. All others are shown."""

    measures: ClassVar[Mapping[str, Measure]] = PATTERN_MEASURES

    basket_measures: ClassVar[Mapping[str, Callable[[Chunk, Transactions], Any]]] = {}
    """The measures that need `data`."""

    def __post_init__(self) -> None:
        if self.data is not None and self.data.labels is self.labels:
            for name in ("attributes", "taxonomy"):
                if getattr(self, name) is None:
                    object.__setattr__(self, name, getattr(self.data, name))

    def __len__(self) -> int:
        return count_rows(self.chunk)

    def with_chunk(self, chunk: Chunk) -> Self:
        """A result from the same search, with other rows or columns."""
        return replace(self, chunk=chunk)

    def take(self, rows: slice | Ints) -> Self:
        """The rows in a slice without a step, or at an array of row numbers."""
        chunk = take_rows(self.chunk, rows)
        return (self.as_part() if count_rows(chunk) < len(self) else self).with_chunk(chunk)

    def as_part(self) -> Self:
        """The same rows, as only some of what the search found."""
        return self

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are shown and exported."""
        extra = (name for name in self.chunk if name not in self.working_columns)
        return list(dict.fromkeys([*self.standard_columns, *self.revealed, *extra]))

    @property
    def pattern_columns(self) -> Chunk:
        """The columns that hold the patterns' own items."""
        lists = {name: column for name, column in self.chunk.items() if isinstance(column, Ragged)}
        return {name: column for name, column in lists.items() if not name.startswith("ancestor_")}

    @property
    def counts(self) -> Counts:
        """The integers that measures are computed from."""
        stored = self.chunk
        return Counts(stored["count"], self.total, stored.get("lhs_count"), stored.get("rhs_count"))

    def values(self, name: str) -> Column:
        """A stored column, a measure or `length`, as an array or as lists of item codes."""
        if name in self.chunk:
            column = self.chunk[name]
            is_count = not isinstance(column, Ragged) and column.dtype.kind in "iu"
            return column.astype(np.int64, copy=False) if is_count else column
        names = [*self.chunk, *self.measures, *self.basket_measures, "length"]
        if one_of("The column", name, names) == "length":
            return sum(c.flattened().lengths for c in self.pattern_columns.values())
        if name in self.basket_measures:
            return self.basket_measures[name](self.chunk, self.needed_data(f"The measure {name}"))
        return self.measures[name](self.counts)

    def needed_data(self, purpose: str) -> Transactions:
        """The baskets, or an error that says what they are needed for."""
        if self.data is None:
            raise BasketryError(
                f"{purpose} needs the baskets, which these {self.noun} do not have. "
                "In Python, result.evaluate(baskets) gives a result that has them."
            )
        return self.data

    def with_columns(self, *names: str) -> Self:
        """The same rows, also showing and exporting these measures, counts or `length`."""
        asked = {name: self.values(name) for name in names if name not in self.columns}
        revealed = (*self.revealed, *(name for name in asked if name in self.working_columns))
        return replace(self, chunk={**self.chunk, **asked}, revealed=revealed)

    @overload
    def __getitem__(self, key: str) -> pl.Series: ...

    @overload
    def __getitem__(self, key: slice) -> Self: ...

    def __getitem__(self, key: str | slice) -> pl.Series | Self:
        """A column by its name, or a slice of the rows."""
        if isinstance(key, slice):
            return self.take(key if key.step is None else np.arange(*key.indices(len(self))))
        if not isinstance(key, str):
            raise BasketryError(
                f"Expected the name of a column or a slice of rows, such as ['count'] or [:5], "
                f"got {key!r}. For single rows, iterate or use to_polars()."
            )
        values = self.values(key)
        if isinstance(values, Ragged):
            return labelled(key, values, self.labels_of(key), self._useful_threads)
        if values.dtype.kind in "if":
            return as_series(key, arrow_numbers(np.ascontiguousarray(values)))
        return pl.Series(key, values)

    def labels_of(self, name: str) -> pl.Series:
        """The label of each code in a column of patterns."""
        return self.labels

    def _as_objects(self, name: str) -> list[Any]:
        if isinstance(values := self.values(name), Ragged):
            return python_lists(values, self.labels_of(name))
        return self[name].to_list()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict. Columns are far faster for many rows."""
        names = self.columns
        for start in range(0, len(self), _ROWS_PER_STEP):
            part = self[start : start + _ROWS_PER_STEP]
            rows = zip(*map(part._as_objects, names), strict=True)
            yield from map(dict, map(zip, repeat(names), rows))

    def to_polars(self) -> pl.DataFrame:
        """A Polars frame, with each pattern as a list of labels."""
        return pl.DataFrame(on_threads(lambda name: self[name], self.columns, self._useful_threads))

    @property
    def _useful_threads(self) -> int:
        return min(self.threads, len(self) // _ROWS_PER_THREAD + 1)

    def to_arrow(self) -> "pa.Table":
        """An Arrow table, with each pattern as a list of labels."""
        return self.to_polars().to_arrow()

    def to_pandas(self) -> "pd.DataFrame":
        """A pandas frame, with each pattern as a Python list of labels."""
        try:
            import pandas as pd
        except ImportError as error:
            raise BasketryError(
                "to_pandas needs pandas. Run `pip install pandas`, or use to_polars()."
            ) from error

        def column(name: str) -> Any:
            if isinstance(self.chunk.get(name), Ragged):
                return np.fromiter(self._as_objects(name), object, len(self))
            return self[name].to_numpy()

        return pd.DataFrame({name: column(name) for name in self.columns})
