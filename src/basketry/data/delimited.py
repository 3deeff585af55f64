"""Text files of separated cells: their first rows, their columns, or their lines as baskets."""

import codecs
import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from basketry.data.line_ends import has_lone_returns, without_lone_returns
from basketry.data.options import Options, is_separator
from basketry.data.tables import SAMPLE_ROWS, Rows, name_key
from basketry.data.texts import TextCodes
from basketry.engine.columns import Ragged
from basketry.errors import BasketryError
from basketry.waiting import interruptibly

GZIP_MARK = b"\x1f\x8b"
_HEAD_BYTES = 2**18
_BLOCK_ROWS = 20_000  # Quoted text is parsed in blocks, which bounds the memory.
_SEPARATORS = "\t;|,"  # In order of preference: a comma often stands inside a number or a name.
_SPACES = " "
_WHOLE_LINES = "\x1f"  # A separator that no text has.
_QUOTED = re.compile(r'"[^"\n]*"')
_PREAMBLE = re.compile(r'(?:"?sep=(.)"?[,;]*\r?\n|# .*\n)*')
_FENCE = re.compile(r"\s*(```+|~~~+)[\w ]*\r?\n")  # As around text that is copied from a chat.
_REMARK = r"^(?:#[ \t]|%|@[A-Z]{4})"  # What FIMI and SPMF files put between baskets.


class TextFile:
    def __init__(self, name: str, content: Path | bytes, options: Options) -> None:
        self.name = name
        self._encoding = options.encoding
        self._content = content
        if self._bytes(len(GZIP_MARK)) == GZIP_MARK:
            with self._open() as file:
                self._content = gzip.GzipFile(fileobj=file).read()
        if options.encoding is not None:
            self._content = self._decode(self._bytes(), options.encoding).encode()
        if any(map(has_lone_returns, self._pieces())):
            self._content = b"".join(without_lone_returns(self._pieces()))
        head = self._head()
        if fence := _FENCE.match(head):
            self._content = self._unfenced(fence)
            head = self._head()
        preamble = _PREAMBLE.match(head)
        assert preamble is not None
        self.skipped = preamble[0].count("\n")
        self.start = head[preamble.end() :]
        self.separator = options.delimiter or preamble[1] or self._find_separator(options)
        if not is_separator(self.separator):
            raise BasketryError(
                f"{name} names {self.separator!r} as its separator, which must be an ASCII "
                "character, and no quote. Save the file with another, such as ';'."
            )
        self.rows = self._sample(self.separator)

    def _open(self) -> BinaryIO:
        content = self._content
        return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")

    def _bytes(self, limit: int = -1) -> bytes:
        with self._open() as file:
            return file.read(limit)

    def _pieces(self) -> Iterator[bytes]:
        """Runs of whole lines."""
        with self._open() as file:
            while piece := file.read(_HEAD_BYTES):
                yield piece + file.readline()

    def _decode(self, data: bytes, encoding: str = "utf-8", *, final: bool = True) -> str:
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(data, final)
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise self._wrong_encoding(f"line {line:,}") from None
        if "\0" in text:
            raise self._wrong_encoding("it has zero bytes")
        return text.removeprefix("\ufeff")

    def _wrong_encoding(self, where: str) -> BasketryError:
        return BasketryError(
            f"{self.name} is not {self._encoding or 'UTF-8'} text ({where}). Pass its encoding, "
            "such as encoding='cp1252' or encoding='utf-16' for files saved on Windows."
        )

    def _head(self) -> str:
        """Whole lines from the start of the file."""
        limit = _HEAD_BYTES
        while len(data := self._bytes(limit)) == limit and len(data.splitlines()) < 10:
            limit *= 4
        head = self._decode(data, final=len(data) < limit)
        return head if len(data) < limit else head[: head.rfind("\n")]

    def _unfenced(self, fence: re.Match[str]) -> bytes:
        """What stands within a Markdown fence, below a remark that keeps rows in place."""
        inside, _, after = self.text()[fence.end() :].partition(f"\n{fence[1]}")
        if after.strip():
            raise BasketryError(
                f"{self.name} goes on after its closing {fence[1]}. Keep only the data."
            )
        return ("# \n" * fence[0].count("\n") + f"{inside}\n").encode()

    def text(self) -> str:
        return self._decode(self._bytes())

    def _sample(self, separator: str) -> Rows:
        lines = io.StringIO(self.start, newline="")
        rows = []
        # A fault is reported when the whole file is read, with its place.
        with suppress(csv.Error):
            for row in islice(_cells(lines, separator, strict=False), SAMPLE_ROWS):
                rows.append(list(map(str.strip, row)))
        return rows

    def _find_separator(self, options: Options) -> str:
        lines = [line.strip(" \r") for line in self.start.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]]
        lines = [_QUOTED.sub("_", line) for line in lines if line and not re.match(_REMARK, line)]
        if lines and all(line[0] + line[-1] in ("[]", "{}") for line in lines):
            return _WHOLE_LINES
        present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
        if wanted := set(map(name_key, options.named_columns)):
            for mark in [*present, ",", _SPACES]:
                if any(wanted <= set(map(name_key, row)) for row in self._sample(mark)[:50]):
                    return mark
        if not present and (wanted or not lines):
            return ","
        spaced = sum(" " in line for line in lines)
        best = max(present, key=lambda mark: _fitness(mark, lines), default=",")
        separated = sum(best in line for line in lines)
        suffixes = Path(self.name.lower()).suffixes
        if all(re.fullmatch(r"[-0-9 \t]*", line) for line in lines) and (spaced or not present):
            return _SPACES
        if 10 * separated < spaced and ".csv" not in suffixes and ".tsv" not in suffixes:
            return _SPACES
        if not present and 2 * spaced > len(lines):
            raise BasketryError(
                f"The lines of {self.name} have spaces and no other separator. Pass separator=' ' "
                "if spaces part the items, or separator=',' if each line is one item."
            )
        return best

    @cached_property
    def _has_loose_quotes(self) -> bool:
        """Whether quotes are padded with spaces, which Polars would keep in the cell."""
        mark = re.escape(self.separator)
        return '"' in self.start and bool(re.search(f'(?m)(^|{mark}) +"', self.start))

    def load(self, first_row: int, width: int, positions: list[int]) -> pl.DataFrame:
        if self.separator != _SPACES and not self._has_loose_quotes:
            with suppress(pl.exceptions.ComputeError):
                return self._scan(self._content, self.separator, first_row, width, positions)
        # Polars wants strict quoting. The csv module also takes 12" pizza, and locates faults.
        tidy = io.StringIO("\n" * self.skipped)
        tidy.seek(self.skipped)
        for rows in self._parsed(self.text().split("\n", self.skipped)[-1]):
            csv.writer(tidy, lineterminator="\n").writerows(rows)
        return self._scan(tidy.getvalue().encode(), ",", first_row, width, positions)

    def _scan(
        self, content: Path | bytes, separator: str, first: int, width: int, positions: list[int]
    ) -> pl.DataFrame:
        # Unless it is asked for a column past the last, Polars stops reading each line early, and
        # then misses surplus cells and lines that a stray quote has swallowed.
        names = [str(position) for position in range(width + 1)]
        scan = pl.scan_csv(
            content,
            has_header=False,
            separator=separator,
            skip_lines=self.skipped,
            schema=dict.fromkeys(names, pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            glob=False,
        )
        surplus = pl.col(names[-1]).str.contains(r"\S").fill_null(False)
        columns = scan.select(*(names[position] for position in positions), surplus)
        frame = interruptibly(columns.collect)[first:]
        if frame[names[-1]].any():
            row = self.skipped + first + frame[names[-1]].arg_true()[0] + 1
            raise BasketryError(
                f"Row {row:,} of {self.name} has more than {width} cells, the number of columns. "
                f"Put quotes around a cell that holds {self.separator!r}."
            )
        return frame.drop(names[-1])

    def _parsed(self, text: str) -> Iterator[Rows]:
        """The rows, in blocks."""
        if self.separator != _SPACES:
            mark = re.escape(self.separator)
            text = re.sub(f'(?<!")" +(?={mark}|\r?\n|$)', '"', text)
        reader = _cells(io.StringIO(text, newline=""), self.separator, strict=True)
        for done in count(self.skipped, _BLOCK_ROWS):
            rows: Rows = []
            try:
                rows.extend(islice(reader, _BLOCK_ROWS))
            except csv.Error:
                raise BasketryError(
                    f"Row {done + len(rows) + 1:,} of {self.name} has a quote that is not closed "
                    'at the end of its cell. Close it, and write a quote in a cell as "".'
                ) from None
            if not rows:
                return
            yield rows

    def row_cells(self, first_row: int, coder: TextCodes) -> Iterator[Ragged]:
        text = self.text().split("\n", self.skipped)[-1]
        if self.separator == _SPACES:
            text = text.replace("\t", " ")
            if any(mark in text for mark in "#%@"):
                text = re.sub(f"(?m){_REMARK}.*", "", text)
        if '"' not in text:
            below = text.split("\n", first_row)[-1]
            yield coder.of_rows(below.removesuffix("\n"), self.separator)
            return
        for number, block in enumerate(self._parsed(text)):
            rows = block if number else block[first_row:]
            cells = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
            yield Ragged.from_lengths(np.fromiter(map(len, rows), int), coder.of_column(cells))


def _cells(lines: io.StringIO, separator: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fitness(mark: str, lines: list[str]) -> tuple[float, bool]:
    """In how many lines a separator stands, and whether it gives them equal widths."""
    counts = Counter(line.count(mark) for line in lines)
    regular = max(n for marks, n in counts.items() if marks) >= 0.9 * len(lines)
    return (len(lines) if regular else len(lines) - counts[0]), regular
