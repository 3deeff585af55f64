"""`cube`: the group-by cells of a table that hold enough rows.

A cell is an itemset of `column=value` items, so the iceberg cube is the frequent itemsets and the
closed cube the closed ones. The search never reports the empty set, which is the grand total.
"""

from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from basketry.apply.cubes.grouping import equal_rows
from basketry.apply.records import (
    as_baskets,
    checked_reading,
    load_records,
    open_records,
    other_columns,
    own_names,
    with_gaps,
)
from basketry.arguments import one_of
from basketry.data.cells import number_values, per_line
from basketry.data.encoding import Coded, positions_in
from basketry.data.layouts import property_items
from basketry.data.model import Transactions
from basketry.data.options import Columns, Options, as_list, listed
from basketry.data.tables import Lines
from basketry.engine.columns import Chunk, Ragged, count_rows, no_lists, take_rows
from basketry.engine.counting import RowIndex, SetCounting, count_sets, index_rows
from basketry.engine.spans import Ints
from basketry.engine.summing import sums_at
from basketry.errors import BasketryError
from basketry.mining.itemsets.verbs import itemsets
from basketry.mining.resources import Resources
from basketry.mining.streams import Stream, Verb
from basketry.query.reading import read_where
from basketry.query.thresholds import DEFAULT_TOP, count_threshold
from basketry.results.cubes import Cube
from basketry.results.measures import ratio

_MOST_TESTED = 100_000
_CELLS_AT_ONCE = 1 << 13
_ADVICE = (
    "To get fewer, raise min_count, name fewer dimensions, set max_length, or use kind='closed'. "
    "To get them all, write them to a file with cube.stream(...).write(path)."
)


@Verb
def cube(
    table: Any,
    dimensions: Columns | None = None,
    *,
    measure: str | None = None,
    min_count: int | None = None,
    min_support: float | None = None,
    kind: str = "all",
    max_length: int | None = None,
    where: str | None = None,
    bins: int | Mapping[str, Any] | None = None,
    rows: str | pl.Expr | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Stream[Cube]:
    """Find every group-by cell with at least `min_count` rows, as GROUP BY CUBE ... HAVING does.

    With no threshold, the answer is the grand total and the 100 largest other cells.

    Args:
        table: A path, a pattern of paths, or a data frame.
        dimensions: The columns to group by; all but `measure` unless given. A gap is a value.
        measure: A column of numbers to sum and average in each cell. Its gaps are skipped.
        min_count: The fewest rows in a cell.
        min_support: The same threshold as a share of the rows.
        kind: "all", or "closed" to leave out each cell that has the same rows as a narrower one.
        max_length: The most dimensions that a cell fixes.
        where: A condition on the cells, such as "avg > 40 and 'sex=F' in items".
        bins: Ranges for numeric dimensions, as in `transactions`.
        rows: Which rows to use: an SQL predicate or a Polars expression.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB".
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.
        reading: `separator`, `encoding`, `sheet`, `header`, `decimal` and `day_first`.

    >>> sales = {"city": ["Oslo", "Oslo", "Rome"], "amount": [1, 2, 4]}
    >>> cube(sales, measure="amount", min_count=2).to_table().select("city", "sum").rows()
    [('*', 7), ('Oslo', 3)]
    """
    one_of("kind", kind, ("all", "closed"))
    options = Options(rows=rows, bins=bins, **checked_reading(reading))
    lines, names, measure = _read(table, dimensions, measure, options)
    tx, members = _distinct_rows(lines, names, options)
    threshold = count_threshold(min_support, min_count, tx.total)
    # A condition on sums is not known to the search, so the largest that meet it are picked here.
    picks = threshold is None and where is not None
    found = itemsets.stream(
        tx,
        min_count=threshold,
        top=_MOST_TESTED if picks else None,
        kind=kind,
        max_length=max_length,
        threads=threads,
        memory_limit=memory_limit,
        progress=progress,
    )
    totals = None if measure is None else _Totals.of(tx, members, lines, measure, options)
    resources = Resources.of(threads, memory_limit, progress=False)

    def measured(cells: Chunk) -> Chunk:
        return cells if totals is None else cells | totals.within(cells["items"], resources)

    def chunks() -> Generator[Chunk]:
        if tx.total >= (threshold or 1) and not (kind == "closed" and tx.total in tx.counts):
            everything = replace(no_lists(len(tx.labels)), offsets=np.zeros(2, np.int64))
            yield measured({"items": everything, "count": np.array([tx.total])})
        with closing(found.chunks()) as frequent:
            for cells in frequent:
                for start in range(0, count_rows(cells), _CELLS_AT_ONCE):
                    yield measured(take_rows(cells, slice(start, start + _CELLS_AT_ONCE)))

    settings = {**found.empty.settings, "dimensions": names, "measure": measure}
    largest = f"that meet `where`, among the {_MOST_TESTED:,} largest" if picks else "cells"
    notes = (
        f"No threshold was given, so these are the largest {largest}. For all, give min_count.",
    )
    no_cells = measured(found.empty.chunk)
    empty = Cube(no_cells, tx.labels, tx.total, settings, () if threshold else notes, tx)
    stream = Stream(
        empty,
        chunks,
        found.memory_limit,
        ways_out=lambda: _ADVICE,
        why_empty=lambda: f"The table has {tx.total:,} rows, and no cell meets the limits.",
    )
    return stream if where is None else _having(stream, where, DEFAULT_TOP if picks else None)


def _having(stream: Stream[Cube], where: str, top: int | None) -> Stream[Cube]:
    """The cells that meet a condition; with `top`, so many besides the grand total."""
    empty = stream.empty
    condition = read_where(where, empty.vocabulary).condition

    def chunks() -> Generator[Chunk]:
        wanted = top
        with closing(stream.chunks()) as found:
            for cells in found:
                kept = empty.with_chunk(cells).meeting(condition).chunk
                yield take_rows(kept, slice(wanted))
                if wanted is not None:
                    wanted -= int(np.count_nonzero(kept["items"].lengths))
                    if wanted <= 0:
                        return

    settings = {**empty.settings, "top": top, "where": where}
    return replace(stream, empty=replace(empty, settings=settings), chunks=chunks)


def _read(
    source: Any, dimensions: Columns | None, measure: str | None, options: Options
) -> tuple[Lines, list[str], str | None]:
    """The rows, with the dimensions and the measure as the table spells them."""
    asked = as_list(Options(dimensions=dimensions).dimensions)
    if not isinstance(measure, str | None):
        raise BasketryError(f"measure must be the name of one column, got {measure!r:.60}.")
    tables = open_records(source, options, [*asked, *as_list(measure)])
    measures = own_names(tables[0], as_list(measure))
    names = (
        other_columns(tables[0], measures) if dimensions is None else own_names(tables[0], asked)
    )
    if not names or len(set(names)) < len(names):
        raise BasketryError(f"dimensions must name one or more different columns, got {names}.")
    lines = load_records(tables, [*names, *measures], options)
    if not len(lines):
        meeting = "" if options.rows is None else " that meet `rows`"
        raise BasketryError(f"There are no rows{meeting} in {tables[0].name}, so no cells.")
    return lines, names, measures[0] if measures else None


def _distinct_rows(lines: Lines, names: list[str], options: Options) -> tuple[Transactions, Ragged]:
    """A weighted basket for each distinct row, and the lines that it stands for."""
    parts = property_items(lines, dict(zip(names, names, strict=True)), options)
    columns = [with_gaps(name, part.items) for name, part in zip(names, parts, strict=True)]
    members = equal_rows([column.codes for column in columns])
    first = members.values[members.offsets[:-1]]
    tx = as_baskets([Coded(column.codes[first], column.values) for column in columns])
    facts = pl.concat(map(_label_facts, names, columns))
    attributes = facts[positions_in(tx.labels, facts["label"])].drop("label")
    return replace(tx, weights=members.lengths, attributes=attributes), members


def _label_facts(name: str, column: Coded) -> pl.DataFrame:
    label, prefix = pl.col("label"), f"{name}="
    value = pl.when(label.str.starts_with(prefix)).then(label.str.strip_prefix(prefix))
    return column.values.to_frame("label").with_columns(column=pl.lit(name), value=value)


@dataclass(frozen=True, eq=False)
class _Totals:
    """For each distinct row, the sum of the measure and how many values it has."""

    tx: Transactions
    sums: Ints
    known: Ints

    @classmethod
    def of(
        cls, tx: Transactions, members: Ragged, lines: Lines, name: str, options: Options
    ) -> "_Totals":
        values = lines.frame[name]
        if values.dtype == pl.Float64:
            values = values.fill_nan(None)
        elif values.dtype != pl.Int64:
            values = per_line(lines, name, number_values(lines, name, options.decimal))
        floats = values.cast(pl.Float64).fill_null(0)
        if floats.is_infinite().any():
            infinite = floats.filter(floats.is_infinite()).unique().to_list()
            raise BasketryError(f"Column {name!r} holds {listed(infinite)}, which has no sum.")
        is_exact = values.dtype.is_integer() and floats.abs().sum() < 2**62
        numbers = (values.fill_null(0) if is_exact else floats).to_numpy()
        known = values.is_not_null().cast(pl.Int64).to_numpy()
        return cls(tx, sums_at(members, numbers), sums_at(members, known))

    @cached_property
    def _index(self) -> RowIndex:
        """Its weights are the numbers of values, so counting a cell gives its average's divisor."""
        return index_rows(self.tx.baskets, self.known, len(self.tx.labels))

    def within(self, cells: Ragged, resources: Resources) -> Chunk:
        """The columns `sum` and `avg`, and `known`, which is what the average divides by."""
        listing = resources.run(SetCounting.of(self._index, cells, list_rows=True), "Summing")
        sums = np.concatenate(
            [self.sums[:0], *(sums_at(one["rows"], self.sums) for one in listing)]
        )
        known = count_sets(self._index, cells)
        return {"sum": sums, "avg": ratio(sums, known), "known": known}
