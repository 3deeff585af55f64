"""Which layout a table has, judged from its first rows.

A layout is chosen only on clear signs. Where two readings would give different counts, the error
names the options that tell them apart.
"""

import re
from dataclasses import dataclass

from basketry.data.frames import LIST_CELL
from basketry.data.options import Layout, Options, as_list, listed
from basketry.data.signs import (
    ABSENT,
    BASKET_NAME,
    ITEM_NAME,
    columns_of,
    holds_flags,
    is_known_name,
    is_numeric,
    looks_tabular,
    numbered_titles,
)
from basketry.data.tables import Rows, Table, name_key
from basketry.errors import BasketryError

MIN_ZERO_SHARE = 0.2
"""Numbers above 1 are taken for quantities, not item numbers, if this many cells are zero."""


@dataclass(frozen=True)
class Plan:
    layout: Layout
    item_columns: list[str]


def plan_table(table: Table, options: Options) -> Plan:
    """The layout of a table and the columns that hold its items."""
    columns, layout = table.columns, options.layout
    taken = set(table.find(options.side_columns))
    grouped = options.basket or (options.customer is not None and options.time is not None)
    items = as_list(options.item)
    table.find(items)
    if len(items) == 1 and layout in (None, "long") and grouped:
        return Plan("long", items)
    if layout == "long":
        raise _name_the_columns(table, "needs one item column and a basket column")
    if items and (layout or len(items) == 1):
        return Plan(layout or "baskets", items)

    free = table.find(items) or [
        at for at in range(len(columns) - table.index_levels) if at not in taken
    ]
    cells = dict(enumerate(columns_of(table.sample())))
    if not items and len(free) > 1 and free[0] == 0 and _is_index(table, cells.get(0, [])):
        free = free[1:]
    if not free:
        raise BasketryError(f"{table.name} has no column of items.")
    names = [columns[at] for at in free]
    if layout in ("onehot", "table"):
        return Plan(layout, names)
    lists = [columns[at] for at in free if LIST_CELL in cells.get(at, [])]
    if len(lists) == 1:
        return Plan("baskets", lists)
    body = [cells.get(at, []) for at in free]
    if layout is None and not lists and _is_onehot(names, body):
        return Plan("onehot", names)
    numbered = numbered_titles([table.titles[at] for at in free] if any(table.titles) else names)
    rows = [
        list(row) for row in zip(*(cells.get(at, []) for at in table.find(numbered)), strict=False)
    ]
    if (
        layout is None
        and len(rows) > 2
        and any(map(any, rows))
        and looks_tabular(rows)
        and not options.basket
    ):
        raise _name_the_columns(table, "could be read in several ways")
    if numbered or len(names) == 1 or layout or items:
        return Plan("baskets", numbered or names)
    raise _name_the_columns(table, "is a table, which could be read in several ways")


def _is_index(table: Table, cells: list[str]) -> bool:
    """Whether the first column only numbers or names the rows."""
    title = name_key(table.titles[0])
    unnamed = not title and any(table.titles)
    distinct = len(set(cells)) == len(cells) and LIST_CELL not in cells
    return distinct and (unnamed or bool(BASKET_NAME.fullmatch(title)))


def _is_onehot(names: list[str], columns: Rows) -> bool:
    if not any(columns):
        return not any(map(is_known_name, names))
    if holds_flags(columns):
        return True
    zeros = [sum(cell in ABSENT for cell in column) for column in columns]
    return (
        all(is_numeric(column) or holds_flags([column]) for column in columns)
        and not any(map(is_known_name, names))
        and not numbered_titles(names)
        and all(zeros)
        and sum(zeros) >= MIN_ZERO_SHARE * sum(map(len, columns))
    )


def _name_the_columns(table: Table, problem: str) -> BasketryError:
    columns = table.columns

    def guess(pattern: re.Pattern[str]) -> str:
        return next((repr(name) for name in columns if pattern.fullmatch(name_key(name))), "...")

    return BasketryError(
        f"{table.name} {problem}. Its columns are {listed(columns)}.\n"
        f"- A line for each item bought: pass basket={guess(BASKET_NAME)}, "
        f"item={guess(ITEM_NAME)}.\n"
        "- A list of items in one column: pass item= alone.\n"
        "- A column for each item: pass layout='onehot'.\n"
        "- Properties, to mine as column=value: pass layout='table'.\n"
        "- Every cell an item: pass layout='baskets'."
    )
