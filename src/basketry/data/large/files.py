"""Text and Parquet files as runs of batches.

Each block of text is read behind the first rows of its file. The ordinary readers then find the
same separator, header and layout in it as in the whole file.
"""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from basketry.data.delimited import TextFile
from basketry.data.detection import headed_table
from basketry.data.files import ARROW_MARK, PARQUET_MARK, WORKBOOK_MARKS, first_bytes, open_files
from basketry.data.frames import frame_table
from basketry.data.large.blocks import end_of_rows, pieces_of, text_size, whole_rows
from basketry.data.options import Options
from basketry.data.tables import SAMPLE_ROWS, Table
from basketry.errors import BasketryError

_HEAD_BYTES = 1 << 18
_HEAD_LINES = SAMPLE_ROWS + 20
# A value in Parquet takes about as much memory to read as this much text does.
_TEXT_PER_VALUE = 6
_ROW = re.compile(r"\b([Rr]ow) ([\d,]+) of ")
_LINE = re.compile(r"(?<= text \(line )[\d,]+")


class TextBlocks:
    """A delimited file. `table` is None if every row is a basket."""

    def __init__(self, path: Path, options: Options, start: bytes) -> None:
        self.path, self._encoding = path, options.encoding
        lines = start.split(b"\n", _HEAD_LINES)
        start = start[: len(start) - len(lines[-1])]
        self.separator = TextFile(str(path), start, replace(options, encoding=None)).separator
        self._options = replace(options, encoding=None, separator=self.separator)
        self.head = start[: end_of_rows(start, self.separator)]
        self.table = self._table_in(self.head)

    def size(self, positions: list[int]) -> int:
        return text_size(self.path)

    def types(self, positions: list[int]) -> list[pl.DataType]:
        return [pl.String()] * len(positions)

    def stream(self, text: bytes) -> io.BytesIO:
        file = io.BytesIO(text)
        file.name = str(self.path)
        return file

    def blocks(self, size: int) -> Iterator[bytes]:
        """Runs of rows, each of which starts with `head`."""
        pieces = pieces_of(self.path, self._encoding, size)
        start = b""
        for piece in pieces:
            if len(start := start + piece) > len(self.head):
                break
        rest = chain([start[len(self.head) :]], pieces)
        blocks = whole_rows(rest, self.separator, str(self.path))
        yield self.head + next(blocks, b"")
        yield from (self.head + block for block in blocks)

    def frames(self, positions: list[int], size: int) -> Iterator[pl.DataFrame]:
        """Some columns of the table."""
        assert self.table is not None
        n_head, n_read = len(self.table.load(positions)), 0
        for block in self.blocks(size):
            with rows_moved_by(max(n_read - n_head, 0)):
                table = self._table_in(block)
                assert table is not None
                frame = table.load(positions)[n_head if n_read else 0 :]
            n_read += len(frame)
            yield frame

    def _table_in(self, text: bytes) -> Table | None:
        (opened,) = open_files(self.stream(text), self._options)
        return opened if isinstance(opened, Table) else headed_table(opened, self._options)


class ParquetBatches:
    def __init__(self, path: Path) -> None:
        import pyarrow.parquet as pq

        self.path = path
        self.table = frame_table(pl.scan_parquet(path, glob=False), str(path))
        self._metadata = pq.read_metadata(path)

    def size(self, positions: list[int]) -> int:
        """The bytes of text that these columns are like."""
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        # Lists make a column longer than the table.
        longest = (max(g.column(at).num_values for at in range(g.num_columns)) for g in groups)
        return int(sum(longest)) * len(positions) * _TEXT_PER_VALUE

    def types(self, positions: list[int]) -> list[pl.DataType]:
        types = pl.scan_parquet(self.path, glob=False).collect_schema().dtypes()
        return [pl.String() if types[at] == pl.Categorical else types[at] for at in positions]

    def frames(self, positions: list[int], size: int) -> Iterator[pl.DataFrame]:
        import pyarrow.parquet as pq

        n_rows = size * self._metadata.num_rows // max(self.size(positions), 1) + 1
        with pq.ParquetFile(self.path, buffer_size=1 << 16, pre_buffer=False) as file:
            names = [file.schema_arrow.names[at] for at in positions]
            for batch in file.iter_batches(n_rows, columns=names, use_threads=False):
                yield pl.DataFrame(batch).select(names)


BatchedFile = TextBlocks | ParquetBatches


def open_batched(path: Path, options: Options) -> BatchedFile | None:
    """None for a file that can only be read whole, such as a workbook or one JSON array."""
    mark = first_bytes(path)
    if mark.startswith(PARQUET_MARK):
        return ParquetBatches(path)
    if mark.startswith((ARROW_MARK, *WORKBOOK_MARKS)):
        return None
    start = b""
    with closing(pieces_of(path, options.encoding, _HEAD_BYTES)) as pieces:
        for piece in pieces:
            start += piece
            if re.match(rb"\s*(\[\s*[\[{]|\{\s*\")", start):
                return None  # JSON
            if start.count(b"\n") >= 10:
                return TextBlocks(path, options, start)
    # A short file must not keep the others of its pattern from being read in batches.
    return TextBlocks(path, options, start.removesuffix(b"\n") + b"\n")


@contextmanager
def rows_renamed(place: Callable[[int], tuple[int, str]], name: str) -> Iterator[None]:
    """Make errors name a row's true number and file, in place of its number in a batch."""

    def renamed(found: re.Match[str]) -> str:
        row, file = place(int(found[2].replace(",", "")))
        return f"{found[1]} {row:,} of {file}"

    try:
        yield
    except BasketryError as error:
        text = re.sub(_ROW.pattern + re.escape(name), renamed, str(error), count=1)
        text = _LINE.sub(lambda found: f"{place(int(found[0].replace(',', '')))[0]:,}", text)
        # A batch cannot tell how many such rows the whole file has.
        raise BasketryError(re.sub(r" \([\d,]+ such in all\)", "", text)) from None


def rows_moved_by(n_rows: int) -> AbstractContextManager[None]:
    return rows_renamed(lambda row: (row + n_rows, ""), "")
