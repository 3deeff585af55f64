"""Which layout a source has, judged from its first rows.

A layout is chosen only on clear signs. Where two readings would give different counts, the error
names the options that tell them apart.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest

from basketry.data.frames import LIST_CELL
from basketry.data.headings import NUMBER_LIKE, refuse_heading, units_row
from basketry.data.options import Layout, Options, as_list, listed
from basketry.data.tables import Grid, Rows, Table, extent, find_header, name_key, table_below
from basketry.errors import BasketryError

PRESENT = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "wahr", "vrai"}
ABSENT = {"0", "0.0", "0,0", "false", "f", "no", "n", "?", "", "-", "na", "nan", "falsch", "faux"}
MIN_ZERO_SHARE = 0.2
"""Numbers above 1 are taken for quantities, not item numbers, if this many cells are zero."""

_FLAGS = PRESENT | ABSENT
_ID = r"[ _.-]?(?:id|no|nr|num|number|code|key|#)\.?"
_BASKET_NAME = re.compile(
    rf"(?:order|invoice|transaction|trans|txn|tx|basket|receipt|ticket|bill|cart|session|bon)"
    rf"s?(?:{_ID})?|t?id|index|unnamed: 0"
)
_ITEM_NAME = re.compile(
    rf"(?:item|product|article|artikel|sku|stock)(?:s|\(s\))?(?:{_ID}|[ _]?name|[ _]?description)?"
)
_OTHER_NAME = re.compile(rf"\w+[ _]id|(?:customer|user|member)(?:{_ID})?|quantity|qty|price|date")
_ARFF_COLUMN = re.compile(r"@attribute\s+\S+.*\s(?:\{|numeric|real|integer)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:item|product|article|sku|column|col|field|v|x|)[ _.]?([0-9]+)")


@dataclass(frozen=True)
class Plan:
    layout: Layout
    item_columns: list[str]


def headed_table(grid: Grid, options: Options) -> Table | None:
    """The table in a grid, or None if every row is a basket of items."""
    if not any(map(any, grid.rows)):
        raise BasketryError(f"{grid.name} is empty.")
    if any(_ARFF_COLUMN.match(" ".join(row[:3])) for row in grid.rows):
        raise BasketryError(f"{grid.name} is in Weka's ARFF format. Save it as CSV first.")
    needs_columns = options.named_columns or options.rows is not None
    tabular = needs_columns or options.layout not in (None, "baskets")
    if options.header is False and tabular:
        return table_below(grid, None)
    if options.header is not False:
        header = find_header(grid.rows, options.named_columns)
        units = units_row(grid.rows[header + 1 :])
        table = table_below(grid, header, units=bool(units))
        if tabular or options.header or _is_header(table, baskets=options.layout == "baskets"):
            if units is None and not options.header:
                raise BasketryError(
                    f"Row {table.first_row:,} of {grid.name} looks like units or a second header: "
                    f"{listed(grid.rows[header + 1], 6)}. If so, delete that row. If it is data, "
                    "pass header=True."
                )
            return table
        refuse_heading(grid.name, grid.rows)
    if options.layout is None:
        _refuse_other_shapes(grid)
    return None


def _is_header(table: Table, *, baskets: bool) -> bool:
    """Whether the titles name columns, and are not just the first basket."""
    titles, body = [title for title in table.titles if title], table.sample()
    cells = Counter(chain.from_iterable(body))
    del cells[""]
    fresh = [title for title in titles if title not in cells]
    known = [title for title in fresh if _is_known_name(title)]
    if len(known) >= min(2, len(titles)):
        return True
    if not body:
        return bool(known and _numbered(titles))
    if max(map(extent, body)) > len(table.titles):
        return False
    numeric = all(map(NUMBER_LIKE.fullmatch, cells))
    marks = [row[1:] for row in body]
    flags = any(map(any, marks)) and _holds_flags(marks)
    if flags and not baskets and not _holds_flags([titles]) and _is_rectangular(body):
        return True
    if not table.titles[0] and _numbered(titles):
        return True
    if len(fresh) < len(titles):
        return False
    if _numbered(titles):
        return not (numeric and all(map(str.isdigit, titles)))
    if baskets or any(map(NUMBER_LIKE.fullmatch, titles)):
        return False
    repetitive = len(titles) > 1 and len(body) > 2 and len(cells) < cells.total()
    if repetitive and (_is_full(body) or not _mixes(body)):
        return True
    return any(map(_is_numeric, _columns(body)[:2])) or (
        _is_rectangular(body) and (bool(known) or any(map(_is_numeric, _columns(body))))
    )


def _refuse_other_shapes(grid: Grid) -> None:
    """Raise if rows without a header could well be something else than baskets."""
    rows = [row[: extent(row)] for row in grid.rows if any(row)]
    if all(row[-1] == "-2" and "-1" in row for row in rows[-3:]):
        raise BasketryError(f"{grid.name} holds sequences in SPMF form. Mine it with `sequences`.")
    if len(rows) < 3 or max(map(len, rows)) < 2:
        return
    names = "header=False, basket='column_1'"
    if _holds_flags(rows) and _is_full(rows) and any(len(set(row)) < len(row) for row in rows):
        shape, fix = "a one-hot matrix", "layout='onehot', header=False"
    elif grid.separator == " " and all(map(NUMBER_LIKE.fullmatch, rows[-1])):
        return
    elif _starts_with_ids(rows):
        shape, fix = "baskets that start with an id", f"layout='baskets', {names}"
    elif _looks_tabular(rows):
        shape, fix = "a table", f"{names}, item='column_2' (or header=False, layout='table')"
    else:
        return
    raise BasketryError(
        f"{grid.name} looks like {shape} with no header: it starts with {listed(rows[0], 6)}. "
        f"If so, pass {fix}. If every cell is an item, pass layout='baskets'."
    )


def _looks_tabular(rows: Rows) -> bool:
    columns = [column for column in _columns(rows) if any(column)]
    numeric = list(map(_is_numeric, columns))
    if not _is_full(rows):
        return numeric[:2] == [True, False]
    if 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows):
        return True
    if all(numeric):
        return len(columns) <= 3 and (len(rows) >= 20 or any(map(_runs_like_ids, columns)))
    return any(numeric) or not _mixes(rows)


def _runs_like_ids(column: list[str]) -> bool:
    runs = 1 + sum(before != after for before, after in pairwise(column))
    return runs == len(set(column)) < len(column)


def _starts_with_ids(rows: Rows) -> bool:
    firsts = {row[0] for row in rows}
    others = [cell for row in rows for cell in row[1:]]
    distinct = len(firsts) == len(rows) > 3 and firsts.isdisjoint(others)
    numbered = all(re.search("[0-9]", first) for first in firsts)
    return distinct and numbered and len(set(others)) < len(others)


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
    cells = dict(enumerate(_columns(table.sample())))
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
    numbered = _numbered([table.titles[at] for at in free] if any(table.titles) else names)
    rows = [
        list(row) for row in zip(*(cells.get(at, []) for at in table.find(numbered)), strict=False)
    ]
    if (
        layout is None
        and len(rows) > 2
        and any(map(any, rows))
        and _looks_tabular(rows)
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
    return distinct and (unnamed or bool(_BASKET_NAME.fullmatch(title)))


def _is_onehot(names: list[str], columns: Rows) -> bool:
    if not any(columns):
        return not any(map(_is_known_name, names))
    if _holds_flags(columns):
        return True
    zeros = [sum(cell in ABSENT for cell in column) for column in columns]
    return (
        all(_is_numeric(column) or _holds_flags([column]) for column in columns)
        and not any(map(_is_known_name, names))
        and not _numbered(names)
        and all(zeros)
        and sum(zeros) >= MIN_ZERO_SHARE * sum(map(len, columns))
    )


def _name_the_columns(table: Table, problem: str) -> BasketryError:
    columns = table.columns

    def guess(pattern: re.Pattern[str]) -> str:
        return next((repr(name) for name in columns if pattern.fullmatch(name_key(name))), "...")

    return BasketryError(
        f"{table.name} {problem}. Its columns are {listed(columns)}.\n"
        f"- A line for each item bought: pass basket={guess(_BASKET_NAME)}, "
        f"item={guess(_ITEM_NAME)}.\n"
        "- A list of items in one column: pass item= alone.\n"
        "- A column for each item: pass layout='onehot'.\n"
        "- Properties, to mine as column=value: pass layout='table'.\n"
        "- Every cell an item: pass layout='baskets'."
    )


def _is_known_name(title: str) -> bool:
    key = name_key(title)
    return any(pattern.fullmatch(key) for pattern in (_BASKET_NAME, _ITEM_NAME, _OTHER_NAME))


def _numbered(titles: list[str]) -> list[str]:
    """The titles that count up like Item 1, Item 2, if there are such."""
    found = {title: int(m[1]) for title in titles if (m := _NUMBERED.fullmatch(name_key(title)))}
    numbers = sorted(found.values())
    counts_up = len(numbers) > 1 and numbers[0] <= 2
    return list(found) if counts_up and all(b == a + 1 for a, b in pairwise(numbers)) else []


def _columns(rows: Rows) -> Rows:
    return list(map(list, zip_longest(*rows, fillvalue="")))


def _holds_flags(rows: Rows) -> bool:
    return all(cell.lower() in _FLAGS for cell in set(chain.from_iterable(rows)))


def _is_numeric(column: list[str]) -> bool:
    return any(column) and all(NUMBER_LIKE.fullmatch(cell) for cell in set(column) if cell)


def _is_rectangular(rows: Rows) -> bool:
    return max(Counter(map(len, rows)).values(), default=0) >= 0.9 * len(rows)


def _is_full(rows: Rows) -> bool:
    """Whether the rows end at the same column, unlike baskets that were padded to one width."""
    return _is_rectangular([row[: extent(row)] for row in rows])


def _mixes(rows: Rows) -> bool:
    """Whether some word stands in more than one column, as items do."""
    places = Counter(cell for column in _columns(rows) for cell in set(column) if cell)
    return any(n > 1 and not NUMBER_LIKE.fullmatch(cell) for cell, n in places.items())
