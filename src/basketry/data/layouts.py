"""The items on each line of a table, for each layout."""

import ast
import json
from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry.data.bins import bin_labels
from basketry.data.cells import number_values, numeric_values, refuse_values
from basketry.data.encoding import MISSING, Coded, as_labels, encode, factorize, look_up
from basketry.data.headings import title_rows
from basketry.data.model import Origin
from basketry.data.numbers import read_either_way
from basketry.data.options import Options, listed
from basketry.data.signs import ABSENT, PRESENT
from basketry.data.tables import Grid, Lines, name_key, trimmed
from basketry.data.texts import TextCodes
from basketry.engine.columns import Ragged, concat_columns
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_LIST_SEPARATORS = ",;|\n"
_LIST_TOKEN = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^,\s][^,]*"""


class Entries(NamedTuple):
    """Which item stands on which line."""

    given_lines: Ints | None
    items: Coded
    """The item of each entry. Its values are labels, which may repeat."""
    by_line: Ragged | None = None
    """The same codes as a list for each line, if they came so."""

    @property
    def lines(self) -> Ints | None:
        """The line of each entry; None if each line has exactly one."""
        return self.given_lines if self.by_line is None else self.by_line.owners()


def _labelled(column: Coded) -> Coded:
    return Coded(column.codes, as_labels(column.values))


def single_items(lines: Lines, name: str) -> Entries:
    return Entries(None, _labelled(lines.coded(name)))


def is_list(column: pl.Series) -> bool:
    return column.dtype in (pl.List, pl.Array)


def flatten(lists: pl.Series) -> tuple[Ragged, pl.Series]:
    """A column of lists as positions in a series of labels."""
    lists = lists.arr.to_list() if lists.dtype == pl.Array else lists
    flat = lists.explode(empty_as_null=False, keep_nulls=False)
    if flat.dtype.is_nested():
        raise BasketryError(f"The lists in {lists.name!r} must hold items, got {flat.dtype}.")
    items = _labelled(trimmed(factorize(flat)))
    lengths = lists.list.len().fill_null(0).to_numpy()
    return Ragged.from_lengths(lengths, np.require(items.codes, requirements="W")), items.values


def entries_of(baskets: Ragged, labels: pl.Series) -> Entries:
    return Entries(None, Coded(baskets.values, labels), baskets)


def split_cells(cells: Coded, separator: str | None) -> tuple[Ragged, pl.Series]:
    """The items in cells of text such as `tea, jam`, `{tea,jam}` or `["tea", "jam"]`."""
    texts = cells.values.cast(pl.String).extend_constant("", 1)
    if separator is None and texts.str.contains(r"(?s)^(\[.*\]|\{.*\}|)$").all():
        inner = texts.str.slice(1).str.head(-1)
        lists, tokens = flatten(inner.str.extract_all(_LIST_TOKEN))
        labels = pl.Series([_unquoted(token) or None for token in tokens], dtype=pl.String)
    else:
        separator = separator or max(
            _LIST_SEPARATORS, key=lambda mark: texts.str.contains(mark, literal=True).sum()
        )
        lists, labels = flatten(texts.str.split(separator))
    return lists[np.where(cells.codes == MISSING, len(texts) - 1, cells.codes)], labels


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    try:
        return str(json.loads(token) if token[0] == '"' else ast.literal_eval(token)).strip()
    except (ValueError, SyntaxError):
        return token[1:-1]


def bare_baskets(
    grids: list[Grid], separator: str | None, origin: Origin
) -> tuple[Ragged, pl.Series]:
    """Baskets and labels from files with no header, where every cell is an item."""
    titles = [title_rows(grid.rows) for grid in grids]
    origin.drop(sum(titles), "title rows")
    cells, labels = _filled_cells(grids, titles)
    origin.lines = len(cells)
    filled = cells.lengths > 0
    origin.drop(len(cells) - int(filled.sum()), "blank rows")
    offsets = cells.offsets[np.r_[True, filled]]
    values = cells.values
    # If each row has one cell, that cell holds a whole list, as in "tea,jam".
    if separator or len(values) == len(offsets) - 1:
        lists, labels = split_cells(Coded(values, labels), separator)
        offsets, values = lists.offsets[offsets], lists.values
    listed_count = int(np.count_nonzero(values != MISSING))
    baskets, labels = encode(Ragged(offsets, values), labels)
    origin.drop(listed_count - len(baskets.values), "repeats of an item in a basket")
    return baskets, labels


def _filled_cells(grids: list[Grid], first_rows: list[int]) -> tuple[Ragged, pl.Series]:
    """The cells of each row that are not blank, as positions in a series of labels."""
    coder = TextCodes()
    starts = zip(grids, first_rows, strict=True)
    rows = concat_columns([block for grid, at in starts for block in grid.row_cells(at, coder)])
    codes, labels = trimmed(Coded(rows.values, coder.texts("items")))
    rows, filled = Ragged(rows.offsets, codes), codes != MISSING
    return (rows if filled.all() else rows.keep_values(filled)), labels


def listed_items(lines: Lines, names: list[str], separator: str | None) -> Entries:
    """Items that are listed on each line: in one cell, or in a cell each."""
    parts = []
    for name in names:
        if is_list(lines.frame[name]):
            parts.append(entries_of(*flatten(lines.frame[name])))
        elif lines.coded(name).values.dtype == pl.String and (separator or len(names) == 1):
            parts.append(entries_of(*split_cells(lines.coded(name), separator)))
        else:
            parts.append(single_items(lines, name))
    return joined(parts)


def joined(parts: list[Entries]) -> Entries:
    if len(parts) == 1:
        return parts[0]
    lines, codes, start = [], [], 0
    for part in parts:
        filled = np.flatnonzero(part.items.codes != MISSING)
        lines.append((filled if (own := part.lines) is None else own[filled]).astype(np.int32))
        codes.append(part.items.codes[filled] + np.int32(start))
        start += len(part.items.values)
    labels = [part.items.values for part in parts]
    kinds = {values.dtype for values in labels if len(values)}
    kind = kinds.pop() if len(kinds) == 1 else pl.String
    items = Coded(np.concatenate(codes), pl.concat([values.cast(kind) for values in labels]))
    return Entries(np.concatenate(lines), items)


def flagged_items(lines: Lines, names: list[str]) -> Entries:
    """A column for each item, which says yes or holds a quantity above zero."""
    found = [_flagged_lines(lines, name) for name in names]
    codes = np.repeat(np.arange(len(names), dtype=np.int32), list(map(len, found)))
    return Entries(np.concatenate(found), Coded(codes, pl.Series(names)))


def _flagged_lines(lines: Lines, name: str) -> Ints:
    column = lines.frame[name]
    if column.dtype == pl.Boolean or column.dtype.is_numeric():
        return np.flatnonzero(column.cast(pl.Float32).to_numpy() > 0).astype(np.int32)
    cells = lines.coded(name)
    words = cells.values.cast(pl.String).str.to_lowercase()
    present = words.is_in(PRESENT)
    if not (plain := present | words.is_in(ABSENT)).all():
        numbers = read_either_way(words)
        expected = "a yes, a no or a quantity. Name a column of ids with basket="
        refuse_values(lines, name, ~plain & numbers.is_null(), expected)
        present |= (numbers > 0).fill_null(False)
    return np.flatnonzero(look_up(present.to_numpy(), cells.codes, missing=False)).astype(np.int32)


def property_items(lines: Lines, titles: Mapping[str, str], options: Options) -> list[Entries]:
    """For each column, items like `colour=red`. `titles` gives the name to show for each."""
    rules = _bin_rules(list(titles), options.bins)
    parts = []
    for name, title in titles.items():
        cells = lines.coded(name)
        values, numbers = as_labels(cells.values).cast(pl.String), None
        if name in rules:
            numbers = number_values(lines, name, options.decimal)
        elif isinstance(options.bins, Integral):
            numbers = numeric_values(lines, name, options.decimal)
        if numbers is not None:
            counts = np.bincount(cells.codes + 1, minlength=len(values) + 1)[1:]
            values = bin_labels(numbers, counts, rules.get(name, options.bins), name)
        parts.append(Entries(None, Coded(cells.codes, f"{title}=" + values)))
    return parts


def _bin_rules(names: list[str], bins: Any) -> dict[str, Any]:
    if bins is None or isinstance(bins, Integral):
        return {}
    if not isinstance(bins, Mapping):
        raise BasketryError(f"bins must be a number or a dict by column, got {bins!r:.60}.")
    known = {name_key(name): name for name in names}
    if unknown := [column for column in bins if name_key(str(column)) not in known]:
        raise BasketryError(f"bins names {unknown[0]!r}, but the columns are {listed(names)}.")
    return {known[name_key(str(column))]: rule for column, rule in bins.items()}
