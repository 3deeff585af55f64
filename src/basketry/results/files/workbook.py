"""A result as an Excel workbook: a formatted table, and a sheet that says where it came from."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any, BinaryIO

import polars as pl
import xlsxwriter

from basketry.engine.columns import Chunk, Ragged
from basketry.errors import BasketryError
from basketry.results.files.sheet_rows import fill_first_sheet
from basketry.results.files.whole import whole_result
from basketry.results.patterns import Patterns
from basketry.results.wording import plain_labels, plain_lists

_MOST_ROWS = 2**20 - 1
_MOST_CHARACTERS = 2**15 - 1
_WIDEST_COLUMN = 60
_SHARES = {"support": "0.00%", "confidence": "0.0%"}
_HEADER = {"bold": True, "font_color": "white", "bg_color": "#17494D"}
_MEANINGS = {
    "lhs": "If a {unit} holds these items ...",
    "rhs": "... it tends to hold these too.",
    "count": "The number of {unit}s that hold the whole pattern.",
    "support": "That number as a share of all {unit}s.",
    "confidence": "The share of the {unit}s with lhs that also hold rhs.",
    "lift": "Confidence divided by the share of all {unit}s that hold rhs. 1 means no link.",
}


def write_workbook(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    result = whole_result(model, chunks, _MOST_ROWS, "An Excel sheet")
    cells = _cells(result)
    outline = BytesIO()
    with xlsxwriter.Workbook(outline, {"in_memory": True}) as book:
        _lay_out_table(book, result.noun.capitalize(), cells)
        _write_about(book, result)
    fill_first_sheet(outline, cells, file)


def _cells(result: Patterns) -> pl.DataFrame:
    words = plain_labels(result.labels)
    columns = []
    for name in result.columns:
        values = result.values(name)
        column = plain_lists(values, words) if isinstance(values, Ragged) else result[name]
        if not column.dtype.is_numeric():
            column = column.cast(pl.String)
            if (longest := _longest(column)) > _MOST_CHARACTERS:
                raise BasketryError(
                    f"An Excel cell takes up to {_MOST_CHARACTERS:,} characters, and one in "
                    f"{name!r} has {longest:,}. Write a .csv or .parquet file."
                )
        columns.append(column.alias(name))
    return pl.DataFrame(columns)


def _lay_out_table(book: Any, title: str, cells: pl.DataFrame) -> None:
    """The header and formats, and a blank row for `fill_first_sheet`."""
    sheet = book.add_worksheet(title)
    for place, column in enumerate(cells):
        is_number = column.dtype.is_numeric()
        style = {"num_format": _number_format(column)} if is_number else {"text_wrap": True}
        width = max(len(column.name) + 5, 11 if is_number else _longest(column) + 4)
        look = book.add_format({"num_format": "@", "valign": "top", **style})
        sheet.set_column(place, place, min(width, _WIDEST_COLUMN), look)
        sheet.write_string(0, place, column.name, book.add_format(_HEADER))
        if cells.height:
            sheet.write_blank(1, place, None, look)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, cells.height, cells.width - 1)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)


def _write_about(book: Any, result: Patterns) -> None:
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 14, book.add_format({"bold": True, "valign": "top"}))
    sheet.set_column(1, 1, 100, book.add_format({"text_wrap": True, "valign": "top"}))
    lines = [("Result", result.headline(len(result))), *(("Note", note) for note in result.notes)]
    explained = result.columns if "count" in result.chunk else []
    lines += [(n, _MEANINGS[n].format(unit=result.counted)) for n in explained if n in _MEANINGS]
    for row, line in enumerate(lines):
        for place, text in enumerate(line):
            sheet.write_string(row, place, text)


def _number_format(column: pl.Series) -> str:
    if column.dtype.is_integer():
        return "#,##0"
    usual, least = (_SHARES[column.name], 0.0005) if column.name in _SHARES else ("0.000", 0.001)
    sizes = column.abs()
    if not ((sizes > 0) & (sizes < least)).any():
        return usual
    return "0.0000%" if column.name in _SHARES else "General"


def _longest(texts: pl.Series) -> int:
    return int(texts.str.len_chars().fill_null(0).to_numpy().max(initial=0))
