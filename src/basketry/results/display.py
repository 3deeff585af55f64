"""Tables for people to read, in a terminal or a notebook. Labels are shown, never interpreted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from io import StringIO
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

import polars as pl

from basketry.printable import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

_MOST_ITEMS = 20
_MOST_CHARACTERS = 100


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

    def __rich__(self) -> "RenderableType":
        from rich import box
        from rich.console import Group
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name, dtype in self.rows.schema.items():
            number = dtype.is_numeric()
            table.add_column(
                Text(printable(name)),
                justify="right" if number else "left",
                no_wrap=number,
                overflow="fold",
            )
        for row in self.rows.iter_rows():
            table.add_row(*(Text(cell_text(value)) for value in row))
        body = [table] if self.rows.height else []
        remarks = (Text(printable(remark)) for remark in self.remarks)
        return Group(Text(printable(self.title), "bold"), *body, *remarks)

    def __str__(self) -> str:
        from rich.console import Console

        page = StringIO()
        width = max(get_terminal_size((100, 24)).columns, self.least_width)
        Console(file=page, width=width, color_system=None, force_jupyter=False).print(self)
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines())

    @property
    def least_width(self) -> int:
        """A width at which no number is cut and no pattern is squeezed out."""
        return sum(
            2 + max(map(len, [column.name, *map(cell_text, column)]))
            if column.dtype.is_numeric()
            else 14
            for column in self.rows
        )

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
