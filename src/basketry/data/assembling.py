"""From tables to Transactions: choose lines, find their items, and group them in baskets."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from basketry.data import layouts
from basketry.data.attributes import aggregate, aggregates, commonest, with_columns
from basketry.data.cells import number_values, per_line
from basketry.data.encoding import MISSING, encode, gather, group, look_up, positions_in
from basketry.data.grouping import Owners, find_owners, with_basket_facts
from basketry.data.layouts import Entries
from basketry.data.model import NO_COLUMN, SOURCE_COLUMN, Origin, Transactions
from basketry.data.options import Options, as_list, listed
from basketry.data.planning import Plan, plan_table
from basketry.data.predicates import matching, predicate_columns
from basketry.data.tables import Lines, Table, name_key
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_FOOTER = r"(?i)\b(totals?|sum|summe|gesamt|rows?|records?|exported|generated|printed|end of)\b"
_FOOTER_LINES = 5
_MIN_LIST_SHARE = 0.2  # With fewer cells that hold a list, a comma is taken for part of a name.


class Reading(NamedTuple):
    """What to take from some tables."""

    plan: Plan
    columns: list[str]
    keys: list[str]
    """The columns that tell baskets apart; none if each line is a basket."""
    options: Options
    """Without a `label` that names an attribute."""


def plan_reading(tables: list[Table], options: Options) -> Reading:
    label = options.label if isinstance(options.label, str) else None
    if label and options.attributes is not None and not tables[0].has(label):
        options = replace(options, label=None)
    plan = _common_plan(tables, options)
    names = [*plan.item_columns, *options.side_columns, *predicate_columns(options.rows)]
    if plan.layout == "baskets" and tables[0].grid is not None:
        names.append(tables[0].columns[0])  # An id there tells an empty basket from a blank row.
    names += [column for _, column in aggregates(options.attributes).values()]
    keys = as_list(options.basket)
    if plan.layout == "long" and not keys:
        keys = [str(options.customer), str(options.time)]
    return Reading(plan, names, keys, options)


def read_tables(
    tables: list[Table], options: Options, origin: Origin
) -> tuple[Transactions, pl.Series | None]:
    """The baskets, and each item's name if `label` is a column of the lines."""
    plan, wanted, keys, options = plan_reading(tables, options)
    label = options.label if isinstance(options.label, str) else None
    rules = aggregates(options.attributes)
    lines = Lines.load(tables, wanted)
    origin.lines = len(lines)
    lines = _chosen(lines, plan, keys, options, origin)
    owners = find_owners(lines, keys, options)
    entries = _entries(lines, plan, owners, options, origin)
    tx = _grouped(lines, entries, owners, options, origin)
    if plan.layout == "table" or options.dimensions:
        tx = with_columns(tx, [_source_columns(tx, tables[0], plan, options)])
    if not (label or rules):
        return tx, None
    if entries.lines is not None:
        raise BasketryError("`label` and aggregated attributes need a line for each item bought.")
    items = look_up(positions_in(entries.items.values, tx.labels), entries.items.codes)
    n_items = len(tx.labels)
    columns = [
        aggregate(lines, items, n_items, rule, options.decimal).alias(name)
        for name, rule in rules.items()
    ]
    shown = commonest(lines.coded(label).decoded(), items, n_items) if label else None
    return with_columns(tx, columns), shown


def _common_plan(tables: list[Table], options: Options) -> Plan:
    plan = plan_table(tables[0], options)
    for table in tables[1:]:
        own = plan_table(table, options).item_columns
        if set(map(name_key, own)) != set(map(name_key, plan.item_columns)):
            raise BasketryError(
                f"{table.name} has its items in {listed(own)}, but {tables[0].name} in "
                f"{listed(plan.item_columns)}. Files that are read together need the same columns."
            )
    if options.bins is not None and plan.layout != "table" and not options.dimensions:
        raise BasketryError("bins applies to layout='table' and to `dimensions`. Pass one of them.")
    return plan


def _chosen(lines: Lines, plan: Plan, keys: list[str], options: Options, origin: Origin) -> Lines:
    def without(unwanted: Ints, reason: str) -> Lines:
        origin.drop(int(np.count_nonzero(unwanted)), reason)
        return lines.filter(~unwanted)

    if lines.grid is not None:
        lines = without(lines.blank(), "blank rows")
        lines = without(lines.repeated_headers(), "repeats of the header")
        if plan.layout == "long":
            lines = without(_footer(lines, plan.item_columns[0], keys[0]), "totals below the table")
    if options.rows is not None:
        lines = without(~matching(lines, options), "lines that do not meet rows")
    if options.quantity is not None:
        # Only the sign matters, so 1,234 needs no decision.
        numbers = number_values(lines, options.quantity, options.decimal, signs_only=True)
        bought = per_line(lines, options.quantity, numbers > 0)
        origin.drop(bought.null_count(), "lines with no quantity")
        origin.drop(int((~bought).sum()), "lines with a quantity of zero or less")
        lines = lines.filter(bought.fill_null(False).to_numpy())
    if plan.layout == "long" and not layouts.is_list(lines.frame[plan.item_columns[0]]):
        nameless = lines.coded(plan.item_columns[0]).codes == MISSING
        if nameless.any():
            stray = nameless & np.any([lines.coded(key).codes == MISSING for key in keys], axis=0)
            origin.drop(int((nameless & ~stray).sum()), "lines with no item (their baskets count)")
            lines = without(stray, "lines with neither basket nor item")
    return lines


def _footer(lines: Lines, item: str, key: str) -> Ints:
    """Flags for the last lines, where they have a word like Total in place of a basket."""
    flags = np.zeros(len(lines), np.bool_)
    ids, items = (
        gather(column.values, column.codes[-_FOOTER_LINES:])
        for column in (lines.coded(key), lines.coded(item))
    )
    closing = (items.is_null() & ids.str.contains(_FOOTER)) | (
        ids.is_null() & items.str.contains(r"(?i)^(grand )?total:?$")
    )
    flags[-_FOOTER_LINES:] = closing.fill_null(False).to_numpy()
    return flags


def _entries(lines: Lines, plan: Plan, owners: Owners, options: Options, origin: Origin) -> Entries:
    names, origin.layout = plan.item_columns, plan.layout
    origin.settings["items"] = listed(names, 5)
    if plan.layout == "onehot":
        return layouts.flagged_items(lines, names)
    if plan.layout == "table":
        return layouts.joined(_properties(lines, [*names, *as_list(options.dimensions)], options))
    if len(names) > 1 or options.item_separator or layouts.is_list(lines.frame[names[0]]):
        return layouts.listed_items(lines, names, options.item_separator)
    one_line_each = owners.size == len(lines)
    if options.layout == "long" or (plan.layout == "long" and not one_line_each):
        return layouts.single_items(lines, names[0])
    entries = layouts.listed_items(lines, names, None)
    sizes = np.ones(len(lines)) if (homes := entries.lines) is None else np.bincount(homes)
    has_lists = np.count_nonzero(sizes > 1) >= _MIN_LIST_SHARE * len(lines)
    if plan.layout == "long":
        shared = len(entries.items.values) < np.count_nonzero(entries.items.codes != MISSING)
        if not (has_lists and shared):
            return layouts.single_items(lines, names[0])
        origin.layout = "baskets"
    elif not has_lists and options.layout is None:
        raise BasketryError(
            f"Most cells of {names[0]!r} hold a single item. If each line is one item of a basket, "
            f"pass item={names[0]!r} and name the basket's column with basket=. If each line is a "
            "basket, pass layout='baskets', and item_separator= unless it is , ; or |."
        )
    return entries


def _properties(lines: Lines, names: list[str], options: Options) -> list[Entries]:
    table = lines.parts[0][0]
    columns = table.columns
    titles = [columns[at] for at in table.find(names)]
    return layouts.property_items(lines, dict(zip(names, titles, strict=True)), options)


def _grouped(
    lines: Lines, entries: Entries, owners: Owners, options: Options, origin: Origin
) -> Transactions:
    if options.dimensions and options.layout != "table":
        names = as_list(options.dimensions)
        entries = layouts.joined([entries, *_properties(lines, names, options)])
    filled = int(np.count_nonzero(entries.items.codes != MISSING))
    baskets, labels = encode(_in_baskets(entries, owners), entries.items.values)
    if not options.dimensions:
        origin.drop(filled - len(baskets.values), "repeats of an item in a basket")
    return with_basket_facts(Transactions(baskets, labels, origin=origin), lines, owners, options)


def _in_baskets(entries: Entries, owners: Owners) -> Ragged:
    if entries.by_line is not None and owners.size == len(entries.by_line):
        return entries.by_line
    homes = owners.baskets if (lines := entries.lines) is None else owners.baskets[lines]
    return group(homes, entries.items.codes, owners.size)


def _source_columns(tx: Transactions, table: Table, plan: Plan, options: Options) -> pl.Series:
    """For each item like `colour=red` its column, and NO_COLUMN for the others."""
    names = as_list(options.dimensions) + (plan.item_columns if plan.layout == "table" else [])
    columns = table.columns
    found = pl.repeat(NO_COLUMN, len(tx.labels), eager=True)
    for title in sorted((columns[at] for at in table.find(names)), key=len):
        found = found.set(tx.labels.cast(pl.String).str.starts_with(f"{title}="), title)
    return found.alias(SOURCE_COLUMN)
