"""Puts a table's rows into a workbook, a column at a time.

XlsxWriter takes a Python call for each cell. So it writes everything but the rows, and in their
place one row of blank cells, which tells the style of each column.
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from basketry.results.files.markup import NOT_IN_XML, escaped, write_lines

_FIRST_SHEET = "xl/worksheets/sheet1.xml"
_LAST_ROW = re.compile(r'(<dimension ref="A1:[A-Z]+)\d+')
_BLANK_CELL = re.compile(r'<c r="([A-Z]+)\d+" s="(\d+)"/>')


def fill_first_sheet(outline: BinaryIO, cells: pl.DataFrame, file: BinaryIO) -> None:
    """Copy the workbook `outline` to `file`, with the cells under its header."""
    with ZipFile(outline) as parts, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in parts.namelist():
            if name == _FIRST_SHEET and cells.height:
                # A part whose size is known gets ZIP64 only if it must, which suits Excel.
                with TemporaryDirectory() as scratch:
                    with (path := Path(scratch, "sheet.xml")).open("wb") as sheet:
                        _write_sheet(parts.read(name).decode(), cells, sheet)
                    book.write(path, name)
            else:
                book.writestr(name, parts.read(name))


def _write_sheet(sheet: str, cells: pl.DataFrame, file: BinaryIO) -> None:
    start, stop = sheet.rindex("<row "), sheet.index("</sheetData>")
    blanks = _BLANK_CELL.findall(sheet[start:stop])
    columns = {letter: column for (letter, _), column in zip(blanks, cells, strict=True)}
    rows = pl.DataFrame(
        {letter: c if c.dtype.is_numeric() else _as_text(c) for letter, c in columns.items()}
    ).with_columns(row=pl.int_range(2, cells.height + 2).cast(pl.String))
    elements = (_cell(letter, style, rows[letter]) for letter, style in blanks)
    row = pl.format('<row r="{row}">'), *elements, pl.lit("</row>")
    file.write(_LAST_ROW.sub(rf"\g<1>{cells.height + 1}", sheet[:start]).encode())
    write_lines(file, rows, pl.concat_str(row, ignore_nulls=True))
    file.write(sheet[stop:].encode())


def _cell(letter: str, style: str, values: pl.Series) -> pl.Expr:
    """A missing or undefined value gets no cell. Excel has no infinity, so that is a word."""
    value, opening = pl.col(letter), f'<c r="{letter}{{row}}" s="{style}"'
    text = pl.format(
        f'{opening} t="inlineStr"><is><t xml:space="preserve">{{}}</t></is></c>', value
    )
    number = pl.format(f"{opening}><v>{{}}</v></c>", value)
    if values.dtype.is_float() and not values.is_finite().all():
        return pl.when(value.is_finite()).then(number).when(value.is_infinite()).then(text)
    return number if values.dtype.is_numeric() else text


def _as_text(texts: pl.Series) -> pl.Series:
    """Excel spells a control character `_x001B_`, so text that looks like that is spelled too."""
    texts = texts.str.replace_all(r"_(x[0-9A-Fa-f]{4})", "_x005F_${1}")
    odd = texts.filter(texts.str.contains(NOT_IN_XML))
    for unfit in odd.str.extract_all(NOT_IN_XML).explode().drop_nulls().unique():
        texts = texts.str.replace_all(unfit, f"_x{ord(unfit):04X}_", literal=True)
    return escaped(texts)
