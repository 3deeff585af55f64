"""Tables whose rows are records: reading their columns, and turning cells into items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, Coded, encode
from basketry.data.files import explaining_faults, is_file, open_files
from basketry.data.frames import as_table
from basketry.data.model import Transactions
from basketry.data.options import Options, listed
from basketry.data.predicates import matching, predicate_columns
from basketry.data.tables import Lines, Table, find_header, table_below
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_TOTAL = r"(?i)(grand )?(totals?|sum|summe|gesamt):?"
_FILE_OPTIONS = ("separator", "encoding", "sheet", "header", "decimal", "day_first")


def checked_reading(reading: Mapping[str, Any]) -> Mapping[str, Any]:
    """The keywords that a verb passes on to the readers."""
    if unknown := sorted(reading.keys() - vars(Options()).keys()):
        raise BasketryError(f"There is no option {unknown[0]!r}.")
    return reading


def open_records(source: Any, options: Options, names: Sequence[str] = ()) -> list[Table]:
    """The tables of a file, several files or a frame. `names` help to find a file's header."""
    options.allow_only((*_FILE_OPTIONS, "rows", "bins"), "a table of records")
    with explaining_faults(source):
        if is_file(source):
            opened = open_files(source, replace(options, layout="table", dimensions=list(names)))
            return [_headed(part, options, names) for part in opened]
        if table := as_table(source, records=True):
            return [table]
    raise BasketryError(f"Expected a table, as a path or a data frame, got {source!r:.60}.")


def _headed(part: Any, options: Options, names: Sequence[str]) -> Table:
    if isinstance(part, Table):
        return part
    if not any(map(any, part.rows)):
        raise BasketryError(f"{part.name} is empty.")
    return table_below(part, None if options.header is False else find_header(part.rows, names))


def own_names(table: Table, names: Sequence[str]) -> list[str]:
    """The names as the table spells them."""
    return [table.columns[position] for position in table.find(names)]


def other_columns(table: Table, names: Sequence[str]) -> list[str]:
    """All columns but these, a pandas index, and those that have neither title nor values."""
    width, sample = len(table.titles) - table.index_levels, table.sample()
    return [
        name
        for at, name in enumerate(table.columns[:width])
        if name not in names and (table.titles[at] or any(any(row[at : at + 1]) for row in sample))
    ]


def load_records(tables: list[Table], names: Sequence[str], options: Options) -> Lines:
    """These columns of the rows that meet `options.rows`."""
    first = tables[0].columns[:1] if tables[0].grid is not None else []
    first = [name for name in first if all(table.has(name) for table in tables)]
    names = [*names, *predicate_columns(options.rows), *first]
    with explaining_faults(tables[0].name):
        lines = Lines.load(tables, names)
        if lines.grid is not None and _fillers(lines).any():
            # A row with gaps in just these columns is still a record.
            whole = Lines.load(tables, [*names, *other_columns(tables[0], names)])
            lines = lines.filter(~_fillers(whole))
        lines = lines if options.rows is None else lines.filter(matching(lines, options))
    if first and len(lines):
        _refuse_totals(lines, first[0])
    return lines


def _refuse_totals(lines: Lines, name: str) -> None:
    """A spreadsheet's closing row would count as a record, and double every sum."""
    cells = lines.frame[name]
    if re.fullmatch(_TOTAL, word := str(cells[-1]).strip()) and (cells == cells[-1]).sum() == 1:
        without = f"""\"{name}" IS DISTINCT FROM '{word}'"""
        raise BasketryError(
            f"{word!r} in {lines.place(len(lines) - 1)} looks like a row of totals. Leave it out "
            f"with rows={without!r}, or move it up if it is a record."
        )


def _fillers(lines: Lines) -> Ints:
    return np.asarray(lines.blank() | lines.repeated_headers())


def with_gaps(name: str, cells: Coded) -> Coded:
    """A column of labels in which a gap, or a value whose label is null, is an item too."""
    gap = f"{name} is missing"
    labels = cells.values.extend_constant(None, 1).fill_null(gap)
    return Coded(np.where(cells.codes == MISSING, np.int32(len(labels) - 1), cells.codes), labels)


def as_baskets(columns: Sequence[Coded]) -> Transactions:
    """A basket for each row, with the label that each column has there."""
    labels = pl.concat([column.values.unique().drop_nulls() for column in columns])
    if len(clashes := labels.filter(labels.is_duplicated()).unique().sort()):
        raise BasketryError(f"Two columns both give {listed(clashes.to_list())}. Rename one.")
    n_rows = len(columns[0].codes)
    cells, start = np.empty((len(columns), n_rows), np.int32), 0
    for row, (codes, values) in zip(cells, columns, strict=True):
        np.add(codes, np.int32(start) * (codes != MISSING), out=row)
        start += len(values)
    baskets = Ragged(np.arange(n_rows + 1) * len(columns), cells.T.ravel())
    return Transactions(*encode(baskets, pl.concat([column.values for column in columns])))
