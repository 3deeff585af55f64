"""What all results share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, Column, Ragged, count_rows, take_rows
from basketry.engine.spans import Ints
from basketry.query.conditions import SIDES, WHOLE, Condition
from basketry.query.evaluating import satisfied
from basketry.query.operands import Vocabulary
from basketry.query.reading import read_where
from basketry.query.thresholds import one_of, whole_number
from basketry.results.labelling import labelled
from basketry.results.measures import PATTERN_MEASURES, Counts, Measure


@dataclass(frozen=True, eq=False, repr=False)
class Patterns:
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

    standard_columns: ClassVar[tuple[str, ...]] = ("count", "support")
    """The columns that every result of this class shows, stored or derived."""

    working_columns: ClassVar[tuple[str, ...]] = ()
    """Stored columns that are shown only on request. Any other stored column is always shown."""

    measures: ClassVar[Mapping[str, Measure]] = PATTERN_MEASURES

    def __len__(self) -> int:
        return count_rows(self.chunk)

    def with_chunk(self, chunk: Chunk) -> Self:
        """A result from the same search, with other rows or columns."""
        return replace(self, chunk=chunk)

    def take(self, rows: slice | Ints) -> Self:
        """The rows in a slice without a step, or at an array of row numbers."""
        return self.with_chunk(take_rows(self.chunk, rows))

    @property
    def columns(self) -> list[str]:
        """The names of the columns that are shown and exported."""
        extra = (name for name in self.chunk if name not in self.working_columns)
        return list(dict.fromkeys([*self.standard_columns, *extra]))

    @property
    def counts(self) -> Counts:
        """The integers that measures are computed from."""
        stored = self.chunk
        return Counts(stored["count"], self.total, stored.get("lhs_count"), stored.get("rhs_count"))

    def values(self, name: str) -> Column:
        """A stored column or a measure, as an array or as lists of item codes."""
        one_of("column", name, dict.fromkeys([*self.chunk, *self.measures]))
        return self.chunk[name] if name in self.chunk else self.measures[name](self.counts)

    def __getitem__(self, name: str) -> pl.Series:
        values = self.values(name)
        if isinstance(values, Ragged):
            return labelled(name, values, self.labels)
        return pl.Series(name, values)

    @property
    def vocabulary(self) -> Vocabulary:
        """The names that a `where` may use on these patterns."""
        stored = [name for name, column in self.chunk.items() if not isinstance(column, Ragged)]
        measures = dict.fromkeys([*stored, *self.measures])
        sides = SIDES if "lhs" in self.chunk else (WHOLE,)
        return Vocabulary(self.labels, self.attributes, measures, sides)

    def filter(self, where: str) -> Self:
        """The rows that meet a condition, such as `"lift > 2 and 'milk' in rhs"`."""
        query = read_where(where, self.vocabulary)
        notes = tuple(dict.fromkeys([*self.notes, *query.notes]))
        return replace(self.meeting(query.condition), notes=notes)

    def meeting(self, condition: Condition) -> Self:
        """The rows that meet a condition that has already been read."""
        kept = satisfied(
            condition, self.chunk, lambda name, rows: self.with_chunk(rows).values(name)
        )
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def head(self, n: int = 10) -> Self:
        """The first `n` rows."""
        return self.take(slice(whole_number("n", n, least=0)))

    def sort(self, by: str = "count", *, descending: bool = True) -> Self:
        """The rows in the order of a column, largest first. Ties keep their order."""
        values = self.values(by)
        return self.take(np.argsort(-values if descending else values, kind="stable"))

    def to_polars(self) -> pl.DataFrame:
        """A Polars frame, with each pattern as a list of labels."""
        return pl.DataFrame([self[name] for name in self.columns])
