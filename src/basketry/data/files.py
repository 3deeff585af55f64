"""Finding files, and opening each as what it is."""

import glob
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from basketry.data.delimited import TextFile
from basketry.data.frames import frame_table
from basketry.data.model import Origin
from basketry.data.options import Options, listed
from basketry.data.tables import SAMPLE_ROWS, Grid, Table, find_header, name_key
from basketry.data.texts import TextCodes
from basketry.engine.columns import Ragged
from basketry.errors import BasketryError

Opened = Grid | Table
PARQUET_MARK = b"PAR1\x15"
ARROW_MARK = b"ARROW1"
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])')


def is_file(source: Any) -> bool:
    """Whether `source` is a path, a pattern of paths, an open file or a list of Path objects."""
    if isinstance(source, list | tuple):
        starts_as_paths = bool(source) and isinstance(source[0], os.PathLike)
        return starts_as_paths and all(isinstance(path, str | os.PathLike) for path in source)
    return isinstance(source, str | os.PathLike | io.IOBase)


@contextmanager
def explaining_faults(source: Any) -> Iterator[None]:
    """Turn the errors of damaged or unreadable input into ours."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, zlib.error, pl.exceptions.PolarsError) as error:
        name = source if isinstance(source, str | os.PathLike) else "the data"
        raise BasketryError(f"Cannot read {name}: {first_line(error)}") from error


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def open_files(source: Any, options: Options) -> list[Opened]:
    if isinstance(source, list | tuple):
        return [opened for path in source for opened in open_files(path, options)]
    if isinstance(source, io.IOBase):
        return [_open_stream(source, options)]
    if source == "-":
        return [_open("standard input", sys.stdin.buffer.read(), options)]
    # A pipe can be read only once.
    return [
        _open(str(path), path if path.is_file() else path.read_bytes(), options)
        for path in paths_of(source)
    ]


def _open_stream(stream: io.IOBase, options: Options) -> Opened:
    name = str(getattr(stream, "name", "the stream"))
    if stream.closed:
        raise BasketryError(f"Cannot read {name}: it is closed. Pass its path, or keep it open.")
    content = stream.read()
    if isinstance(content, str):  # It is decoded already.
        return _open(name, content.encode(), replace(options, encoding=None))
    return _open(name, content, options)


def joint_origin(names: list[str], separator: str | None) -> Origin:
    """The origin of files that are read as one. `separator` is the first one's, if it is text."""
    source = names[0] + f" and {len(names) - 1} more" * (len(names) > 1)
    return Origin(source, settings={} if separator is None else {"separator": repr(separator)})


def paths_of(source: str | os.PathLike[str]) -> list[Path]:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    if path.is_dir():
        raise BasketryError(f"{path} is a folder. Name a file, or several as in '{path}/*.csv'.")
    if path.exists():
        return [path]
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if paths := [match for match in matches if match.is_file()]:
        return paths
    raise BasketryError(f"There is no file {os.fspath(source)!r:.200}. Check the path.")


def first_bytes(content: Path | bytes) -> bytes:
    """Enough of a file to tell its format by."""
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        return file.read(len(ARROW_MARK))


def _open(name: str, content: Path | bytes, options: Options) -> Opened:
    mark = first_bytes(content)
    if mark.startswith(PARQUET_MARK):
        return frame_table(pl.scan_parquet(content, glob=False), name)
    if mark == ARROW_MARK:
        return frame_table(pl.scan_ipc(content, glob=False), name)
    if mark.startswith(WORKBOOK_MARKS):
        return _open_workbook(name, content, options)
    file_text = TextFile(name, content, options)
    named_json = {".json", ".jsonl", ".ndjson"} & set(Path(name.lower()).suffixes)
    if named_json or _JSON_START.match(file_text.start):
        return frame_table(_read_json(name, file_text.text()), name)
    return file_text


def _read_json(name: str, text: str) -> pl.DataFrame:
    """Records or arrays of items, either one on each line or all in one array."""
    text = text.strip()
    try:
        if text.startswith("{"):
            return pl.read_ndjson(text.encode(), infer_schema_length=None)
        if re.match(r"\[\s*\{", text):
            return pl.read_json(text.encode(), infer_schema_length=None)
        if not re.match(r"\[\s*\[", text):
            text = "[" + re.sub(r"\]\s*\n", "],", text) + "]"
        return pl.Series("items", json.loads(text), strict=False).to_frame()
    except (pl.exceptions.PolarsError, ValueError, TypeError, RecursionError) as error:
        raise BasketryError(f"{name} is not valid JSON Lines: {first_line(error)}") from None


class Sheet:
    """A worksheet as text: the number 10023 is '10023', and a date is in ISO form."""

    separator = ""
    skipped = 0

    def __init__(self, name: str, cells: pl.DataFrame) -> None:
        self.name = name
        self._cells = cells
        head = cells.head(SAMPLE_ROWS).rows()
        self.rows = [[(cell or "").strip() for cell in row] for row in head]

    def load(self, first_row: int, width: int, positions: list[int]) -> pl.DataFrame:
        return self._cells[first_row:, positions]

    def row_cells(self, first_row: int, coder: TextCodes) -> Iterator[Ragged]:
        cells = self._cells[first_row:]
        by_row = np.stack(list(map(coder.of_column, cells)), axis=1)
        yield Ragged.from_lengths(np.full(cells.height, cells.width), by_row.ravel())

    def has(self, names: list[str]) -> bool:
        header = self.rows[find_header(self.rows, names)]
        return set(map(name_key, names)) <= set(map(name_key, header))


def _open_workbook(name: str, content: Path | bytes, options: Options) -> Sheet:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        sheets = {}
        for title in _sheet_titles(name, book.sheet_names, options.sheet):
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and (sheet.visible == "visible" or options.sheet is not None):
                sheets[title] = Sheet(f"{name} (sheet {title})", pl.DataFrame(sheet))
    except fastexcel.FastExcelError as error:
        raise BasketryError(
            f"Cannot read {name} as a workbook: {first_line(error)}. If it is a zip, unpack it."
        ) from None
    if not sheets:
        raise BasketryError(f"{name} is empty.")
    fitting = [title for title, sheet in sheets.items() if sheet.has(options.named_columns)]
    if len(fitting) > 1:
        raise BasketryError(f"{name} has the sheets {listed(fitting)}. Choose one with sheet=.")
    return sheets[(fitting or list(sheets))[0]]


def _sheet_titles(name: str, titles: list[str], sheet: str | int | None) -> list[str]:
    if sheet is None:
        return titles
    if named := [title for title in titles if name_key(title) == name_key(str(sheet))]:
        return named
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(titles):
        return [titles[int(sheet) - 1]]
    raise BasketryError(f"{name} has no sheet {sheet!r}. Its sheets are {listed(titles)}.")
