"""Sources with named columns, and the lines that are loaded from them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from statistics import median_high
from typing import Protocol, Self
from unicodedata import normalize

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, Coded, factorize, look_up
from basketry.data.options import listed
from basketry.data.texts import TextCodes
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

Rows = list[list[str]]
SAMPLE_ROWS = 500
"""How many rows are looked at to find the header, the separator and the layout."""


class Grid(Protocol):
    """Cells of text in which the header, if any, has yet to be found."""

    name: str
    separator: str
    skipped: int
    """The number of lines above `rows`."""
    rows: Rows
    """The first rows, trimmed."""

    def load(self, first_row: int, width: int, positions: list[int]) -> pl.DataFrame:
        """Some columns from `first_row` on, with a row for each row of the source."""

    def row_cells(self, first_row: int, coder: TextCodes) -> Iterator[Ragged]:
        """The codes of the cells in each row from `first_row` on, in blocks."""


def name_key(name: str) -> str:
    """What is left of a column name without its letter case and stray spaces."""
    return " ".join(normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Table:
    name: str
    titles: list[str]
    """The header as it stands, with blanks and repeats."""
    load: Callable[[list[int]], pl.DataFrame]
    """The columns at some positions."""
    sample: Callable[[], Rows]
    """The first rows below the header, as trimmed text."""
    grid: Grid | None = None
    """Where the cells come from if they are text as people typed it, not typed values."""
    first_row: int = 1
    index_levels: int = 0
    """How many of the last columns are a pandas index, which holds no items."""
    units: bool = False
    """Whether a row of units between the header and `first_row` was left out."""

    @property
    def columns(self) -> list[str]:
        """A distinct name for each column."""
        seen: Counter[str] = Counter()
        names = []
        for position, title in enumerate(self.titles, 1):
            name = title or f"column_{position}"
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names

    def has(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.columns)

    def find(self, names: Sequence[str]) -> list[int]:
        """The position of each named column."""
        columns = self.columns
        alike: dict[str, list[int]] = {}
        for position, (column, title) in enumerate(zip(columns, self.titles, strict=True)):
            for key in {name_key(column), name_key(title)}:
                alike.setdefault(key, []).append(position)
        return [self._choose(name, alike.get(name_key(name), []), columns) for name in names]

    def _choose(self, name: str, positions: list[int], columns: list[str]) -> int:
        if len(positions) > 1:
            positions = [at for at in positions if self.titles[at] == name] or positions
        if len(positions) > 1:
            raise BasketryError(f"{self.name} has several columns named {name!r}. Rename one.")
        if not positions:
            near = get_close_matches(name, columns, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            if self.grid is not None and not near:
                hint = " If it has no header, pass header=False and names such as 'column_1'."
            raise BasketryError(
                f"{self.name} has no column {name!r}. Its columns are {listed(columns)}.{hint}"
            )
        return positions[0]


def extent(row: list[str]) -> int:
    """The width of a row without its padding."""
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return width


def find_header(rows: Rows, names: Sequence[str] = ()) -> int:
    """The first row with most of these names, or else the first that is as wide as the data."""
    wanted = set(map(name_key, names))
    matches = [len(wanted.intersection(map(name_key, row))) for row in rows[:100] if wanted]
    if any(matches):
        return matches.index(max(matches))
    widths = [extent(row) for row in rows if any(row)]
    width = median_high(widths[len(widths) // 2 :] or [0])
    full = (at for at, row in enumerate(rows) if 2 * sum(map(bool, row)) > width <= extent(row))
    return next(full, next((at for at, row in enumerate(rows) if any(row)), 0))


def table_below(grid: Grid, header: int | None, *, units: bool = False) -> Table:
    """The table under the header in this row of the grid, or all of a grid with no header."""
    first = 0 if header is None else header + 1 + units
    titles = [""] * max(map(len, grid.rows)) if header is None else grid.rows[header]
    return Table(
        grid.name,
        titles,
        lambda positions: grid.load(first, len(titles), positions),
        lambda: [row for row in grid.rows[first:] if any(row) and row != titles],
        grid,
        grid.skipped + first + 1,
        units=units,
    )


@dataclass(frozen=True)
class Lines:
    """Some columns of one or more tables, under the names by which they were asked for."""

    frame: pl.DataFrame
    parts: list[tuple[Table, int]] = field(default_factory=list)
    """Each table with its number of rows."""
    kept: Ints | None = None
    """Each line's position before any was dropped."""
    _coded: dict[str, Coded] = field(default_factory=dict)

    @classmethod
    def load(cls, tables: list[Table], names: Sequence[str]) -> Self:
        names = list(dict.fromkeys(names))
        frames = []
        for table in tables:
            positions = table.find(names)
            distinct = {position: at for at, position in enumerate(dict.fromkeys(positions))}
            loaded = table.load(list(distinct)).get_columns()
            pairs = zip(names, positions, strict=True)
            frames.append(pl.DataFrame({name: loaded[distinct[at]] for name, at in pairs}))
        parts = [(table, len(frame)) for table, frame in zip(tables, frames, strict=True)]
        return cls(pl.concat(frames, how="vertical_relaxed"), parts)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def grid(self) -> Grid | None:
        return self.parts[0][0].grid if self.parts else None

    def coded(self, name: str) -> Coded:
        """A column as codes. Text is trimmed, and blank text is missing."""
        if name not in self._coded:
            column = self.frame[name]
            if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
                raise BasketryError(f"Column {name!r} must hold plain values, got {column.dtype}.")
            self._coded[name] = trimmed(factorize(column))
        return self._coded[name]

    def filter(self, keep: Ints) -> Self:
        if keep.all():
            return self
        kept = np.flatnonzero(keep) if self.kept is None else self.kept[keep]
        coded = {name: column.filter(keep) for name, column in self._coded.items()}
        return replace(self, frame=self.frame.filter(keep), kept=kept, _coded=coded)

    def place(self, line: int) -> str:
        """Where a line stands in its source."""
        row = int(line if self.kept is None else self.kept[line])
        for table, height in self.parts:
            if row < height:
                return f"row {table.first_row + row:,} of {table.name}"
            row -= height
        return f"basket {row + 1:,}"

    def blank(self) -> Ints:
        """For each line, whether all its cells are empty."""
        return self._throughout(lambda name, column: column.codes == MISSING)

    def repeated_headers(self) -> Ints:
        """For each line, whether it is the header again, as in files that were joined."""

        def is_title(name: str, column: Coded) -> Ints:
            table = self.parts[0][0]
            same = column.values == table.titles[table.find([name])[0]]
            if not same.any():
                return np.zeros(len(self), np.bool_)
            return look_up(same.to_numpy(), column.codes, missing=False)

        return self._throughout(is_title)

    def _throughout(self, test: Callable[[str, Coded], Ints]) -> Ints:
        holds = np.ones(len(self), np.bool_)
        for name in self.frame.columns:
            holds &= test(name, self.coded(name))
            if not holds.any():
                break
        return holds


def tidied(texts: pl.Series) -> pl.Series:
    """Text without the differences that nobody can see."""
    if texts.str.len_bytes().sum() != texts.str.len_chars().sum():
        texts = texts.str.normalize("NFC").str.replace_all("\xa0", " ")
        texts = texts.str.replace_all("[\u200b\ufeff]", "")
    return texts.str.strip_chars()


def trimmed(column: Coded) -> Coded:
    if column.values.dtype != pl.String:
        return column
    values = tidied(column.values)
    blank = values == ""
    if not blank.any() and values.equals(column.values):
        return column
    return column.merged(values.set(blank, None))
