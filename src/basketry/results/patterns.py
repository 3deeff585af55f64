"""What all results share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
import polars as pl

from basketry.arguments import one_of, whole_number
from basketry.data.model import Transactions
from basketry.data.taxonomy import Taxonomy
from basketry.engine.columns import Chunk, Column, Ragged, count_rows, take_rows
from basketry.engine.running import on_threads
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.query.conditions import SIDES, WHOLE, Condition
from basketry.query.evaluating import satisfied
from basketry.query.operands import Vocabulary
from basketry.query.reading import read_where
from basketry.results.display import Listing
from basketry.results.labelling import arrow_lists, arrow_numbers, as_series, labelled
from basketry.results.measures import PATTERN_MEASURES, Counts, Measure
from basketry.results.replacing import FilePath
from basketry.waiting import interruptibly

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from basketry.algorithms.job import Effort
    from basketry.report.page import Report

_ROWS_SHOWN = 10
_SHOWN_IN_FULL = 30

_QUICK_TO_SORT = 50_000
_ROWS_PER_THREAD = 200_000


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

    effort: "Effort | None" = None
    """The scans, candidates and nodes of a classical method; None for the default search."""

    threads: int = 1
    """How many the search had. Turning a large result into a frame uses as many."""

    taxonomy: Taxonomy | None = None
    """The groups above the items. Item code `i` is its node `item_nodes[i]`."""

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

    lowest_first: ClassVar[frozenset[str]] = frozenset()
    """The columns in which less is better."""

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
        return list(dict.fromkeys([*self.standard_columns, *extra]))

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
            return self.chunk[name]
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
        """The same rows, also showing and exporting these measures or `length`."""
        asked = {name: self.values(name) for name in names if name not in self.columns}
        return self.with_chunk({**self.chunk, **asked})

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
            return labelled(key, values, self.labels, self._useful_threads)
        if values.dtype.kind in "iu":
            values = values.astype(np.int64, copy=False)
        if values.dtype.kind in "if":
            return as_series(key, arrow_numbers(np.ascontiguousarray(values)))
        return pl.Series(key, values)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict. Columns are far faster for many rows."""
        return self.to_polars().iter_rows(named=True)

    @property
    def vocabulary(self) -> Vocabulary:
        """The names that a `where` may use on these patterns."""
        stored = [name for name, column in self.chunk.items() if not isinstance(column, Ragged)]
        measures = dict.fromkeys([*stored, *self.measures, *self.basket_measures, "length"])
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

    def sort(self, *by: str, descending: bool | None = None) -> Self:
        """The rows in the order of one or more columns, `count` unless given.

        Unless `descending` says otherwise, numbers fall, p-values rise, and patterns rise in the
        order of their items. Ties keep their order, and an undefined measure comes last.
        """
        if not all(isinstance(name, str) for name in by):
            raise BasketryError(f"Name columns as in sort('lift', 'count'), got {by[0]!r}.")
        if not isinstance(descending, bool | None):
            raise BasketryError(
                f"descending must be True or False, got {descending!r}. For mixed directions, "
                "sort by the last column first: ties keep their order."
            )
        names = list(dict.fromkeys(by or ["count"]))
        keys = pl.DataFrame([self._sort_key(name) for name in names])
        rising = [key.dtype.is_nested() or key.name in self.lowest_first for key in keys]
        falling = [not rises if descending is None else descending for rises in rising]
        order = pl.arg_sort_by(names, descending=falling, nulls_last=True, maintain_order=True)
        select = partial(keys.select, order)
        rows = select() if len(self) < _QUICK_TO_SORT else interruptibly(select)
        return self.take(rows.to_series().to_numpy())

    def best(self, n: int, *by: str) -> Self:
        """The rows of `sort(*by).head(n)`, without sorting the others."""
        first = self.values(by[0] if by else "count")
        if isinstance(first, Ragged) or not 0 < whole_number("n", n, least=0) < len(self):
            return self.sort(*by).head(n)
        sign = 1 if by and by[0] in self.lowest_first else -1
        keys = np.multiply(first, sign, dtype=np.float64)
        # Written so that all rows stay if fewer than `n` have a defined value.
        contenders = ~(keys > np.partition(keys, n - 1)[n - 1])
        return self.take(np.flatnonzero(contenders)).sort(*by).head(n)

    def _sort_key(self, name: str) -> pl.Series:
        values = self.values(name)
        if isinstance(values, Ragged):
            return as_series(name, arrow_lists(values, arrow_numbers))
        return pl.Series(name, values, nan_to_null=True)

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
        return pd.DataFrame(
            {
                column.name: pd.Series(column.to_list(), dtype=object)
                if column.dtype.is_nested()
                else column.to_numpy()
                for column in self.to_polars()
            }
        )

    def write(self, path: FilePath) -> None:
        """Save to a file, whole or not at all, in the format that its name ends in.

        That is .parquet, .csv, .csv.gz, .tsv, .jsonl, .xlsx, .graphml or .pmml. `basketry.load`
        restores a result from Parquet or PMML.
        """
        from basketry.results.writing import write_file

        write_file(self, [self.chunk], path)

    def plot(
        self,
        kind: str | None = None,
        path: FilePath | None = None,
        *,
        top: int | None = None,
        by: str | None = None,
        title: str | None = None,
    ) -> Any:
        """A Plotly figure, whose subtitle says how much of the result it shows.

        Args:
            kind: "scatter", "graph", "matrix", "items" or "hierarchy"; for sequences, "flow".
            path: An .html, .png, .svg or .pdf file to write it to.
            top: How many patterns, items or rows to show.
            by: The measure that chooses the patterns.
            title: The plot's heading.
        """
        from basketry.report.plots.plotting import plot

        return plot(self, kind, path, top=top, by=by, title=title)

    def report(
        self,
        path: FilePath | None = None,
        *,
        title: str | None = None,
        by: str | None = None,
        max_rules: int | None = None,
    ) -> "Report":
        """A web page for exploring the rules, which works offline and shows in a notebook.

        Args:
            path: An .html file to write it to.
            title: The page's heading.
            by: The measure that ranks the rules.
            max_rules: The most rules in the page, best first; 100,000 unless given.
        """
        from basketry.report.page import report

        return report(self, path, title=title, by=by, max_rules=max_rules)

    def headline(self, rows: int) -> str:
        """One line on a search that found so many rows: their number, the total, the settings."""
        noun = self.noun.removesuffix("s") if rows == 1 else self.noun
        # A saved model keeps its own state among the settings.
        shown = {**self.settings, "model": None}
        used = (f"{name}={value!r}" for name, value in shown.items() if value is not None)
        settings = ", ".join(used)
        found = f"{rows:,} {noun} from {self.total:,} {self.counted}{'s' * (self.total != 1)}"
        return f"{found} ({settings})" if settings else found

    def listing(self, rows: int) -> Listing:
        """The first rows as a table for people to read, with the settings and notes."""
        hidden = [f"... and {len(self) - rows:,} more"] if len(self) > rows else []
        shown = self.head(rows).to_polars()
        return Listing(self.headline(len(self)), shown, [*hidden, *self.notes])

    def show(self, n: int = 50) -> None:
        """Print the first `n` rows."""
        print(self.listing(whole_number("n", n, least=0)))

    def __repr__(self) -> str:
        return str(self.listing(self._rows_to_show()))

    def _repr_html_(self) -> str:
        return self.listing(self._rows_to_show()).html()

    def _rows_to_show(self) -> int:
        """A short result shows in full, so that `head(20)` shows 20 rows."""
        return len(self) if len(self) <= _SHOWN_IN_FULL else _ROWS_SHOWN
