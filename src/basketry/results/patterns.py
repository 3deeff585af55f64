"""What can be done with any result: choose rows, show them, and save them."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import polars as pl

from basketry.arguments import whole_number
from basketry.data.arrow import as_series
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.query.conditions import SIDES, WHOLE, Condition
from basketry.query.evaluating import satisfied
from basketry.query.operands import Vocabulary
from basketry.query.reading import read_where
from basketry.results.display import Listing
from basketry.results.labelling import arrow_lists, arrow_numbers
from basketry.results.replacing import FilePath
from basketry.results.table import PatternTable
from basketry.waiting import interruptibly

if TYPE_CHECKING:
    from basketry.report.page import Report

_ROWS_SHOWN = 10
_SHOWN_IN_FULL = 30
_QUICK_TO_SORT = 50_000


class Patterns(PatternTable):
    """The base of all results."""

    lowest_first: ClassVar[frozenset[str]] = frozenset()
    """The columns in which less is better."""

    default_order: ClassVar[tuple[str, ...]] = ("count",)
    """What `sort` and `best` go by, if no column is named."""

    @property
    def vocabulary(self) -> Vocabulary:
        """The names that a `where` may use on these patterns."""
        stored = [name for name, column in self.chunk.items() if not isinstance(column, Ragged)]
        measures = dict.fromkeys([*stored, *self.measures, *self.basket_measures, "length"])
        sides = SIDES if "lhs" in self.chunk else (WHOLE,)
        return Vocabulary(self.labels, self.attributes, measures, sides)

    @property
    def ranked_by(self) -> str | None:
        """What `top` went by, unless it kept the lowest values, as for most negative rules."""
        if self.settings.get("top") is None:
            return None
        by = str(self.settings.get("by") or self.default_order[0])
        return None if self.settings.get("negative") and by not in self.lowest_first else by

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
        """The rows in the order of one or more columns; for most results `count` unless given.

        Unless `descending` says otherwise, numbers fall, p-values rise, and patterns rise in the
        order of their items. Ties keep their order, and an undefined measure comes last.
        """
        if not isinstance(descending, bool | None):
            raise BasketryError(
                f"descending must be True or False, got {descending!r}. For mixed directions, "
                "sort by the last column first: ties keep their order."
            )
        return self.take(self._order(self._sort_names(by), descending))

    def best(self, n: int, *by: str) -> Self:
        """The rows of `sort(*by).head(n)`, without sorting the others."""
        n, names = whole_number("n", n, least=0), self._sort_names(by)
        first = self.values(names[0])
        measured, rows = self.with_chunk({**self.chunk, names[0]: first}), np.arange(len(self))
        if 0 < n < len(self) and not isinstance(first, Ragged) and first.dtype.kind in "iuf":
            keys = np.multiply(first, 1 if names[0] in self.lowest_first else -1, dtype=np.float64)
            # Written so that all rows stay if fewer than `n` have a defined value.
            rows = np.flatnonzero(~(keys > np.partition(keys, n - 1)[n - 1]))
            measured = measured.take(rows)
        return self.take(rows[measured._order(names, None)[:n]])

    def _sort_names(self, by: tuple[str, ...]) -> list[str]:
        if odd := [name for name in by if not isinstance(name, str)]:
            raise BasketryError(f"Name columns as in sort('lift', 'count'), got {odd[0]!r}.")
        return list(dict.fromkeys(by or self.default_order))

    def _order(self, names: list[str], descending: bool | None) -> Ints:
        keys = pl.DataFrame([self._sort_key(name) for name in names])
        rising = [key.dtype.is_nested() or key.name in self.lowest_first for key in keys]
        falling = [not rises if descending is None else descending for rises in rising]
        order = pl.arg_sort_by(names, descending=falling, nulls_last=True, maintain_order=True)
        select = partial(keys.select, order)
        rows = select() if len(self) < _QUICK_TO_SORT else interruptibly(select)
        return rows.to_series().to_numpy().astype(np.int64)

    def _sort_key(self, name: str) -> pl.Series:
        if isinstance(lists := self.chunk.get(name), Ragged):
            return as_series(name, arrow_lists(lists, arrow_numbers))
        key = self[name]
        return key.fill_nan(None) if key.dtype.is_float() else key

    def write(self, path: FilePath) -> None:
        """Save to a file, whole or not at all, in the format that its name ends in.

        That is .parquet, .csv, .csv.gz, .tsv, .jsonl, .xlsx, .graphml or .pmml. `basketry.load`
        restores a result from Parquet or PMML.
        """
        from basketry.results.files.writing import write_file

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
