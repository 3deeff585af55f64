"""Whether the cells of a file are a table below a header, or baskets from the first row on.

Where both readings are likely, the error names the options that tell them apart.
"""

import re
from collections import Counter
from itertools import chain

from basketry.data.headings import NUMBER_LIKE, refuse_heading, units_row
from basketry.data.options import Options, listed
from basketry.data.signs import (
    columns_of,
    holds_flags,
    is_full,
    is_known_name,
    is_numeric,
    is_rectangular,
    looks_tabular,
    mixes,
    numbered_titles,
)
from basketry.data.tables import Grid, Rows, Table, extent, find_header, table_below
from basketry.errors import BasketryError

_ARFF_COLUMN = re.compile(r"@attribute\s+\S+.*\s(?:\{|numeric|real|integer)", re.IGNORECASE)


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
    known = [title for title in fresh if is_known_name(title)]
    if len(known) >= min(2, len(titles)):
        return True
    if not body:
        return bool(known and numbered_titles(titles))
    if max(map(extent, body)) > len(table.titles):
        return False
    numeric = all(map(NUMBER_LIKE.fullmatch, cells))
    marks = [row[1:] for row in body]
    flags = any(map(any, marks)) and holds_flags(marks)
    if flags and not baskets and not holds_flags([titles]) and is_rectangular(body):
        return True
    if not table.titles[0] and numbered_titles(titles):
        return True
    if len(fresh) < len(titles):
        return False
    if numbered_titles(titles):
        return not (numeric and all(map(str.isdigit, titles)))
    if baskets or any(map(NUMBER_LIKE.fullmatch, titles)):
        return False
    repetitive = len(titles) > 1 and len(body) > 2 and len(cells) < cells.total()
    if repetitive and (is_full(body) or not mixes(body)):
        return True
    return any(map(is_numeric, columns_of(body)[:2])) or (
        is_rectangular(body) and (bool(known) or any(map(is_numeric, columns_of(body))))
    )


def _refuse_other_shapes(grid: Grid) -> None:
    """Raise if rows without a header could well be something else than baskets."""
    rows = [row[: extent(row)] for row in grid.rows if any(row)]
    if all(row[-1] == "-2" and "-1" in row for row in rows[-3:]):
        raise BasketryError(f"{grid.name} holds sequences in SPMF form. Mine it with `sequences`.")
    if len(rows) < 3 or max(map(len, rows)) < 2:
        return
    names = "header=False, basket='column_1'"
    if holds_flags(rows) and is_full(rows) and any(len(set(row)) < len(row) for row in rows):
        shape, fix = "a one-hot matrix", "layout='onehot', header=False"
    elif grid.separator == " " and all(map(NUMBER_LIKE.fullmatch, rows[-1])):
        return
    elif _starts_with_ids(rows):
        shape, fix = "baskets that start with an id", f"layout='baskets', {names}"
    elif looks_tabular(rows):
        shape, fix = "a table", f"{names}, item='column_2' (or header=False, layout='table')"
    else:
        return
    raise BasketryError(
        f"{grid.name} looks like {shape} with no header: it starts with {listed(rows[0], 6)}. "
        f"If so, pass {fix}. If every cell is an item, pass layout='baskets'."
    )


def _starts_with_ids(rows: Rows) -> bool:
    firsts = {row[0] for row in rows}
    others = [cell for row in rows for cell in row[1:]]
    distinct = len(firsts) == len(rows) > 3 and firsts.isdisjoint(others)
    numbered = all(re.search("[0-9]", first) for first in firsts)
    return distinct and numbered and len(set(others)) < len(others)
