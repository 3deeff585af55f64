"""What is known about items: their names, and attributes such as price or category."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.data.cells import number_values, numeric_values, per_line
from basketry.data.detection import headed_table
from basketry.data.encoding import MISSING, as_labels, gather, order_labels, positions_in
from basketry.data.files import explaining_faults, is_file, open_files
from basketry.data.frames import as_series, as_table
from basketry.data.levels import relabelled
from basketry.data.model import Transactions
from basketry.data.options import Options, as_list, listed
from basketry.data.tables import Lines, Table, name_key, tidied
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_AGGREGATES = ("median", "mean", "avg", "min", "max", "sum", "mode")
_AGGREGATE = re.compile(r'\s*(\w+)\s*\(\s*"?(.+?)"?\s*\)\s*')


def attribute_sources(attributes: Any) -> list[Any]:
    """`attributes` is one source, or a list of them."""
    if attributes is None:
        return []
    several = isinstance(attributes, list | tuple) and not all(
        isinstance(source, Mapping) and not _has_formulas(source) for source in attributes
    )
    return list(attributes) if several else [attributes]


def _has_formulas(source: Mapping[Any, Any]) -> bool:
    """Whether a dict is like {'price': 'median(Price)'}, and so no record of a table."""
    return all(isinstance(rule, str) and _AGGREGATE.fullmatch(rule) for rule in source.values())


def aggregates(attributes: Any) -> dict[str, tuple[str, str]]:
    """The function and column of each attribute that is written like 'median(UnitPrice)'."""
    found = {}
    for source in attribute_sources(attributes):
        for name, rule in source.items() if isinstance(source, Mapping) else ():
            if isinstance(rule, str):
                call = _AGGREGATE.fullmatch(rule)
                if not call or call[1].lower() not in _AGGREGATES:
                    raise BasketryError(
                        f"Attribute {name!r} must be a dict by item, or like 'median(UnitPrice)' "
                        f"with one of {listed(_AGGREGATES)}, got {rule!r:.60}."
                    )
                found[name] = (call[1].lower().replace("avg", "mean"), call[2])
    return found


def aggregate(
    lines: Lines, items: Ints, n_items: int, rule: tuple[str, str], decimal: str | None
) -> pl.Series:
    """One value for each item code, from the lines on which it stands."""
    function, column = rule
    if function == "mode":
        return commonest(_typed(lines, column, decimal), items, n_items)
    values = per_line(lines, column, number_values(lines, column, decimal))
    frame = pl.DataFrame({"item": items, "value": values}).drop_nulls()
    found = frame.group_by("item").agg(getattr(pl.col("value"), function)())
    if found["value"].dtype.is_float():  # The median of 0.1 and 0.2 is the decimal 0.15.
        found = found.with_columns(pl.col("value").round(9))
    return _by_code(found, n_items)


def commonest(values: pl.Series, items: Ints, n_items: int) -> pl.Series:
    """The value that most lines of each item have. Of several such, the lowest."""
    pairs = pl.DataFrame({"item": items, "value": values}).drop_nulls().group_by("item", "value")
    ranked = pairs.len().sort("len", "value", descending=[True, False])
    return _by_code(ranked.unique("item", keep="first"), n_items)


def _by_code(found: pl.DataFrame, n_items: int) -> pl.Series:
    rows = np.full(n_items + 1, MISSING, np.int32)
    rows[found["item"].to_numpy()] = np.arange(len(found))
    return gather(found["value"], rows[:-1])


def with_columns(tx: Transactions, columns: Iterable[pl.Series]) -> Transactions:
    known = {} if tx.attributes is None else tx.attributes.to_dict()
    known |= {column.name: column for column in columns}
    return replace(tx, attributes=pl.DataFrame(known)) if known else tx


def with_attributes(tx: Transactions, options: Options) -> Transactions:
    """Add the attributes that come from tables and dicts."""
    for source in attribute_sources(options.attributes):
        if isinstance(source, Mapping) and not any(isinstance(v, list) for v in source.values()):
            for name, values in source.items():
                if not isinstance(values, str):
                    lines = _pairs(values, str(name))
                    tx = with_columns(tx, _matched(tx, lines, options.decimal))
        else:
            with explaining_faults(source):
                lines = _keyed_for(tx, read_keyed_table(source, options))
                tx = with_columns(tx, _matched(tx, lines, options.decimal))
    return tx


def item_keys(tx: Transactions) -> pl.Series:
    """The items as their source spells them."""
    return tx.labels if tx.keys is None else tx.keys


def item_rows(tx: Transactions, keys: pl.Series) -> Ints:
    """Where each item stands among the keys, by its own key or by its label if more match so."""
    spellings = [tx.labels] if tx.keys is None else [tx.keys, tx.labels]
    tidy = (tidied(own) if own.dtype == pl.String else own for own in spellings)
    return max((positions_in(own, keys) for own in tidy), key=lambda at: (at != MISSING).sum())


def _keyed_for(tx: Transactions, lines: Lines) -> Lines:
    """If the first column names no item, as with row numbers, one that names most goes first."""
    for place, name in enumerate(lines.frame.columns):
        keys = as_labels(lines.coded(name).values)
        n_named = np.count_nonzero(item_rows(tx, keys) != MISSING)
        if place == 0 and n_named:
            break
        if 2 * n_named > len(tx.labels) and keys.dtype == pl.String:
            return replace(
                lines,
                frame=lines.frame.select(name, *(c for c in lines.frame.columns if c != name)),
            )
    return lines


def _pairs(values: Any, name: str) -> Lines:
    if not hasattr(values, "items"):
        raise BasketryError(f"{name!r} must be a dict of item to value, got {values!r:.60}.")
    values = dict(values.items())
    return Lines(pl.DataFrame({"\0": as_series(values), name: as_series(values.values())}))


def read_keyed_table(source: Any, options: Options) -> Lines:
    """A table of attributes, with its key as the first column."""
    item = as_list(options.item)[:1]
    if hasattr(source, "iloc") and source.index.names == [None] and source.index.dtype.kind == "O":
        source = source.rename_axis("\0")
    spelling = Options(encoding=options.encoding, header=True)
    found = open_files(source, spelling) if is_file(source) else [as_table(source, records=True)]
    tables = [
        part if part is None or isinstance(part, Table) else headed_table(part, spelling)
        for part in found
    ]
    if (first := tables[0]) is None:
        raise BasketryError(
            "attributes must be a file, a data frame or a dict like {'price': {'tea': 2.5}}, "
            f"got {source!r:.60}."
        )
    titled = [name for name, title in zip(first.columns, first.titles, strict=True) if title]
    named = [name for name in titled if name_key(name) in map(name_key, item)]
    key = (named or first.columns[-1 if first.index_levels else 0 :])[:1]
    return Lines.load([table for table in tables if table], [*key, *titled])


def _matched(tx: Transactions, lines: Lines, decimal: str | None) -> list[pl.Series]:
    """The columns after the first, with a row for each item of `tx`."""
    if lines.frame.width < 2:
        raise BasketryError("A table of attributes needs a column of items and at least one more.")
    key, *names = lines.frame.columns
    lines = lines.filter(lines.coded(key).codes != MISSING)
    keys = per_line(lines, key, as_labels(lines.coded(key).values))
    frame = pl.DataFrame([keys, *(_typed(lines, name, decimal) for name in names)])
    has_repeats = keys.n_unique() < len(keys)
    frame = frame.unique() if has_repeats else frame
    rows = item_rows(tx, frame[key])
    if len(tx.labels) and len(keys) and (rows == MISSING).all():
        raise BasketryError(
            f"No item has a value for {listed(names)}: items look like "
            f"{listed(item_keys(tx)[:3].to_list())}, but the keys like {listed(keys[:3].to_list())}"
            ". In a table, put the items first or name their column like `item`."
        )
    clashes = keys.clear()
    if has_repeats:
        clashes = gather(frame[key], rows).filter(gather(frame[key].is_duplicated(), rows))
    if len(clashes):
        raise BasketryError(
            f"The attributes have differing rows for item {clashes[0]!r}. Keep one, or aggregate "
            "the sales lines, as in attributes={'price': 'median(UnitPrice)'}."
        )
    return [gather(frame[name], rows) for name in names]


def _typed(lines: Lines, name: str, decimal: str | None) -> pl.Series:
    values = lines.coded(name).values
    # Text in a frame or dict was meant as text.
    guess = lines.grid is not None or values.dtype != pl.String
    numbers = numeric_values(lines, name, decimal) if guess else None
    return per_line(lines, name, values.cast(pl.String) if numbers is None else numbers)


def given_names(tx: Transactions, label: Any) -> pl.Series:
    """The name of each item, from a dict or from one of its attributes."""
    if not isinstance(label, str):
        return _matched(tx, _pairs(label, "label"), None)[0]
    if (column := tx.attribute(label)) is None:
        raise BasketryError(f"label={label!r} is no column of a long table or of the attributes.")
    return column


def renamed(tx: Transactions, names: pl.Series) -> Transactions:
    """Show items by name. One with no name keeps its key, and equal names get theirs added."""
    keys = item_keys(tx)
    shown = keys.cast(pl.String)
    labels = as_labels(names).cast(pl.String).fill_null(shown)
    while (clashes := labels.is_duplicated()).any():
        labels = (labels + " (" + shown + ")").zip_with(clashes, labels)
    order = np.argsort(order_labels(labels)[0])
    attributes = None if tx.attributes is None else tx.attributes[order]
    taxonomy = None if tx.taxonomy is None else relabelled(tx.taxonomy, order, labels.gather(order))
    named = tx.recode(labels)
    return replace(named, attributes=attributes, keys=keys.gather(order), taxonomy=taxonomy)
