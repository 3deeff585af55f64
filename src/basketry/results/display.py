"""Tables for people to read, in a terminal or a notebook. Labels are shown, never interpreted."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import chain, zip_longest
from shutil import get_terminal_size
from typing import Any

import polars as pl
from rich.cells import cell_len, chop_cells

from basketry.printable import printable

_MOST_ITEMS = 20
_MOST_CHARACTERS = 100
_NARROWEST = 12
_GAP = "  "


@dataclass(frozen=True)
class Listing:
    """Some rows, with a line above them and remarks below."""

    title: str
    rows: pl.DataFrame
    remarks: Sequence[str] = ()

    def with_empty_as(self, word: str) -> "Listing":
        """The same rows, with a word in the place of each set that has no items."""
        sets = pl.selectors.list().cast(pl.List(pl.String))
        named = pl.when(sets.list.len() > 0).then(sets).otherwise(pl.lit([word]))
        return replace(self, rows=self.rows.with_columns(named))

    def lines(self, width: int, rule: str = "─") -> list[str]:
        """As plain text. Patterns and sentences are wrapped to `width`, but no number is cut."""
        table = _table_lines(self.rows, width, rule) if self.rows.height else []
        width = max([width, *map(cell_len, table[:2])])
        title, *remarks = (_wrapped(printable(text), width) for text in (self.title, *self.remarks))
        return [*title, *table, *chain(*remarks)]

    def __str__(self) -> str:
        return "\n".join(self.lines(get_terminal_size((100, 24)).columns))

    def html(self) -> str:
        sides = ["right" if dtype.is_numeric() else "left" for dtype in self.rows.dtypes]

        def line(tag: str, values: Iterable[Any]) -> str:
            cells = (
                f'<{tag} style="text-align:{side}">{escape(cell_text(value))}</{tag}>'
                for side, value in zip(sides, values, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = "".join(line("td", row) for row in self.rows.iter_rows())
        table = (
            f"<table><thead>{line('th', self.rows.columns)}</thead><tbody>{body}</tbody></table>"
        )
        remarks = "".join(f"<p>{escape(printable(remark))}</p>" for remark in self.remarks)
        # The classes keep notebooks from setting the text between two dollar signs as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{escape(printable(self.title))}</b></p>{table if body else ''}{remarks}</div>"
        )


def _table_lines(rows: pl.DataFrame, width: int, rule: str) -> list[str]:
    columns = [[printable(column.name), *map(cell_text, column.to_list())] for column in rows]
    numeric = [dtype.is_numeric() for dtype in rows.dtypes]
    widths = _fitted([max(map(cell_len, cells)) for cells in columns], numeric, width)

    def lines(row: Sequence[str]) -> Iterator[str]:
        for parts in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            yield _GAP.join(map(_padded, parts, widths, numeric)).rstrip()

    header, *body = map(lines, zip(*columns, strict=True))
    return [*header, rule * (sum(widths) + len(_GAP) * (len(widths) - 1)), *chain(*body)]


def _fitted(widths: list[int], numeric: list[bool], room: int) -> list[int]:
    """The widths, with the widest columns of text narrowed until the table fits."""
    for most in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        fitted = [n if fixed else min(n, most) for n, fixed in zip(widths, numeric, strict=True)]
        if sum(fitted) + len(_GAP) * (len(widths) - 1) <= room:
            break
    return fitted


def _wrapped(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text]
    # Some characters fill two cells, which `wrap` does not know.
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return [part for line in lines for part in chop_cells(line, width)]


def _padded(text: str, width: int, to_right: bool) -> str:
    space = " " * (width - cell_len(text))
    return space + text if to_right else text + space


def cell_text(value: Any) -> str:
    """A number, a label, a set of labels or a sequence of sets, as a table shows it."""
    if value is None:
        return ""
    if isinstance(value, list):
        return _pattern_text(value)
    if isinstance(value, float):
        return _fraction_text(value)
    return f"{value:,}" if type(value) is int else printable(str(value))


def _fraction_text(value: float) -> str:
    if abs(value) >= 10:
        return f"{value:,.2f}"
    return f"{value:.4f}" if abs(value) >= 0.001 or not value else f"{value:.2e}"


def _pattern_text(parts: list[Any]) -> str:
    shown = parts[:_MOST_ITEMS]
    rest = [f"... {len(parts) - len(shown):,} more"] if len(parts) > len(shown) else []
    if parts and isinstance(parts[0], list):
        return " -> ".join([*(f"{{{_pattern_text(event)}}}" for event in shown), *rest])
    return ", ".join([*(_label_text(str(label)) for label in shown), *rest])


def _label_text(label: str) -> str:
    """A label, in quotes if it could be taken for two or for none."""
    text = printable(label[:_MOST_CHARACTERS]) + "..." * (len(label) > _MOST_CHARACTERS)
    return f'"{text}"' if "," in text or text != text.strip() or not text else text
