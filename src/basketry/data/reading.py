"""`transactions`: from what users have to baskets that are ready to mine."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.data.assembling import read_tables
from basketry.data.attributes import aggregates, given_names, renamed, with_attributes
from basketry.data.delimited import TextFile
from basketry.data.detection import headed_table
from basketry.data.encoding import encode
from basketry.data.files import explaining_faults, is_file, joint_origin, open_files
from basketry.data.frames import as_series, as_table, is_on_spark
from basketry.data.grouping import find_owners, with_basket_facts
from basketry.data.hierarchies import with_levels_from_lines, with_taxonomy
from basketry.data.large.opening import open_large
from basketry.data.layouts import bare_baskets
from basketry.data.lists import read_lists
from basketry.data.matrices import read_matrix
from basketry.data.model import Origin, Transactions
from basketry.data.options import BASKET_FACTS, Columns, Layout, Options, PerBasket
from basketry.data.tables import Grid, Lines, Table
from basketry.errors import BasketryError

_FOR_ANY_SOURCE = ("attributes", "taxonomy", "label", "max_basket_size", "decimal", "encoding")
_WITHOUT_COLUMNS = (*_FOR_ANY_SOURCE, *BASKET_FACTS, "day_first")
_SPELLING = ("separator", "item_separator", "sheet", "header", "layout")


def transactions(
    source: Any,
    *,
    basket: Columns | None = None,
    item: Columns | None = None,
    layout: Layout | None = None,
    separator: str | None = None,
    item_separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    label: str | Mapping[Any, str] | Iterable[str] | None = None,
    quantity: str | None = None,
    weight: PerBasket | None = None,
    customer: PerBasket | None = None,
    time: PerBasket | None = None,
    rows: str | pl.Expr | None = None,
    dimensions: Columns | None = None,
    bins: int | Mapping[str, Any] | None = None,
    max_basket_size: int | None = None,
    attributes: Any = None,
    taxonomy: Any = None,
) -> Transactions:
    """Read baskets of items.

    >>> transactions([["bread", "milk"], ["bread"]]).item_counts()
    {'bread': 2, 'milk': 1}

    Args:
        source: A path, a pattern of paths, "-" for standard input, an open file, a data frame,
            lists of items, or a sparse or dense matrix.
        basket: The column, or columns, that say which basket a line belongs to.
        item: The column of items, or of lists of items. Several for the other layouts.
        layout: "baskets", "long", "onehot" or "table". Detected where the data makes it clear.
        separator: What parts the cells of a text file. Detected by default.
        item_separator: What parts the items within one cell. Detected by default.
        encoding: The encoding of a text file that is not UTF-8.
        sheet: The name or number (from 1) of a worksheet.
        header: Whether a file has a header. With False, columns are column_1, column_2, ...
        decimal: The decimal mark, "." or ",", where the numbers leave it open.
        day_first: Whether 01/02/2024 is in February, where the dates leave it open.
        label: Names to show for items: a column, a dict, or a name for each column of a matrix.
        quantity: A column of quantities. A line at or below zero is no purchase.
        weight: How many times each basket counts: a column, or a value for each basket.
        customer: Who bought each basket: a column, or a value for each basket.
        time: When each basket was bought: a column, or a value for each basket.
        rows: Which lines to read: an SQL predicate or a Polars expression.
        dimensions: Columns that join their basket as column=value items.
        bins: Ranges for numeric columns: a number of quantiles, or a dict of column to edges,
            a number of quantiles or {"width": 10}.
        max_basket_size: Leave out the baskets with more items than this.
        attributes: Facts about items: a table, {attribute: {item: value}},
            {attribute: "median(column)"}, or a list of these.
        taxonomy: The groups above the items: columns of the attributes (else of the lines) from
            the top down, {child: parent} or such a table, "digits", or a list of hierarchies.
    """
    options = Options(**{name: value for name, value in locals().items() if name != "source"})
    if isinstance(source, Transactions) and not options.given:
        return source
    if is_on_spark(source):
        from basketry.spark.baskets import read_frame

        return read_frame(source, options)
    with explaining_faults(source):
        if (large := open_large(source, options)) is not None:
            return large
        tx, names = read_source(source, options)
    return capped(described(tx, names, options), max_basket_size)


def described(tx: Transactions, names: pl.Series | None, options: Options) -> Transactions:
    """The baskets with the attributes, names and taxonomy of their items."""
    with explaining_faults(options.attributes):
        tx = with_attributes(tx, options)
        if names is None and options.label is not None:
            names = given_names(tx, options.label)
    if names is not None:
        tx = renamed(tx, names)
    with explaining_faults(options.taxonomy):
        return tx if options.taxonomy is None else with_taxonomy(tx, options)


def read_source(source: Any, options: Options) -> tuple[Transactions, pl.Series | None]:
    """The baskets, and the names of their items if the source itself has them."""
    if isinstance(source, Transactions):
        options.allow_only(_WITHOUT_COLUMNS, "Transactions that are already built")
        return _with_values(source, options), None
    if is_file(source):
        return _read_files(source, options)
    if not options.named_columns and (matrix := read_matrix(source, options.layout)):
        return _from_matrix(*matrix, options)
    if table := as_table(source, records=bool(options.named_columns or options.layout)):
        return from_tables([table], options, Origin(table.name))
    if isinstance(source, Mapping | bytes) or not np.iterable(source):
        raise BasketryError(
            f"Cannot read baskets from {source!r:.60}. Pass a path, a data frame, a matrix or "
            "lists of items. For a dict of baskets, pass its .values()."
        )
    plain = replace(options, layout=None) if options.layout == "baskets" else options
    plain.allow_only(_WITHOUT_COLUMNS, "lists of items, which have no columns")
    return _with_values(Transactions(*read_lists(source)), options), None


def _from_matrix(
    baskets: Any, columns: pl.Series, options: Options
) -> tuple[Transactions, pl.Series | None]:
    plain = replace(options, layout=None) if options.layout == "onehot" else options
    plain.allow_only(_WITHOUT_COLUMNS, "a matrix")
    tx = Transactions(*encode(baskets, columns), origin=Origin("a matrix", "onehot"))
    names = None
    if not isinstance(options.label, Mapping | str | None) and tx.labels.dtype.is_integer():
        names = _counted("label", options.label, len(columns), "columns").gather(tx.labels)
    return _with_values(tx, options), names


def _read_files(source: Any, options: Options) -> tuple[Transactions, pl.Series | None]:
    opened = open_files(source, options)
    separator = first.separator if isinstance(first := opened[0], TextFile) else None
    origin = joint_origin([part.name for part in opened], separator)
    found = [part if isinstance(part, Table) else headed_table(part, options) for part in opened]
    tables = [table for table in found if table is not None]
    if len(tables) == len(found):
        note_headings(tables, origin)
        return from_tables(tables, options, origin)
    if tables:
        raise BasketryError(
            f"{tables[0].name} has a header, but {opened[found.index(None)].name} has none. "
            "Files that are read together need the same layout."
        )
    options.allow_only((*_WITHOUT_COLUMNS, *_SPELLING), "a file with a basket on each line")
    grids: list[Grid] = [part for part in opened if not isinstance(part, Table)]
    baskets, labels = bare_baskets(grids, options.item_separator, origin)
    return _with_values(Transactions(baskets, labels, origin=origin), options), None


def note_headings(tables: list[Table], origin: Origin) -> None:
    if (header_row := tables[0].first_row - 1 - tables[0].units) > 1:
        origin.settings["header"] = f"row {header_row}"
    origin.drop(sum(table.units for table in tables), "rows of units below the header")


def from_tables(
    tables: list[Table], options: Options, origin: Origin
) -> tuple[Transactions, pl.Series | None]:
    for name in ("basket", *BASKET_FACTS, "quantity", "rows", "dimensions"):
        value = getattr(options, name)
        if isinstance(value, str) or (value is not None and name not in BASKET_FACTS):
            origin.settings[name] = str(value)
    tx, names = read_tables(tables, with_levels_from_lines(options, tables[0]), origin)
    return _with_facts(tx, options), names


def _with_values(tx: Transactions, options: Options) -> Transactions:
    """Apply the options to a source that has no columns."""
    columns = [getattr(options, name) for name in BASKET_FACTS]
    columns += [column for _, column in aggregates(options.attributes).values()]
    if named := [column for column in columns if isinstance(column, str)]:
        raise BasketryError(f"{named[0]!r} cannot be a column: the source has none. Pass values.")
    return _with_facts(tx, options)


def _with_facts(tx: Transactions, options: Options) -> Transactions:
    """Add the weights, customers and times that were given as a value for each basket."""
    given = options.basket_values.items()
    facts = {name: _counted(name, values, len(tx.baskets), "baskets") for name, values in given}
    if not facts:
        return tx
    lines = Lines(pl.DataFrame(facts))
    as_columns: dict[str, Any] = {name: name if name in facts else None for name in BASKET_FACTS}
    options = replace(options, **as_columns)
    return with_basket_facts(tx, lines, find_owners(lines, [], options), options)


def _counted(option: str, values: Any, expected: int, things: str) -> pl.Series:
    series = as_series(values)
    if len(series) != expected:
        raise BasketryError(f"{option} has {len(series):,} values for {expected:,} {things}.")
    return series


def capped(tx: Transactions, limit: int | None) -> Transactions:
    if limit is None:
        return tx
    fits = tx.baskets.lengths <= limit
    origin = deepcopy(tx.origin)
    origin.drop(int(np.count_nonzero(~fits)), f"baskets of over {limit:,} items")
    return replace(tx.take(fits), origin=origin)
