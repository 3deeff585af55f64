"""How to read some files batch by batch, with the answer that reading them whole would give."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from basketry.data.assembling import plan_reading
from basketry.data.files import explaining_faults, joint_origin
from basketry.data.hierarchies import with_levels_from_lines
from basketry.data.large.buckets import by_key
from basketry.data.large.files import (
    BatchedFile,
    TextBlocks,
    open_batched,
    rows_moved_by,
    rows_renamed,
)
from basketry.data.model import Origin, Transactions
from basketry.data.options import BASKET_FACTS, Options, is_count
from basketry.data.predicates import needs_all_lines
from basketry.data.reading import from_tables, note_headings, read_source
from basketry.data.tables import Table
from basketry.errors import BasketryError

_PLACE = "place"
_ROW_BITS = 40


class Batch(NamedTuple):
    tx: Transactions
    """Whole baskets, with item codes of their own."""

    names: pl.Series | None = None


@dataclass(frozen=True, eq=False)
class Recipe:
    files: list[BatchedFile]
    options: Options

    tables: list[Table]
    """None of them for files with a basket on each line."""

    stamps: list[tuple[int, int]]

    @classmethod
    def of(cls, paths: list[Path], options: Options) -> Self | None:
        """None if these files, or these options, need everything at once."""
        if options.basket_values or _bins_need_all(options) or needs_all_lines(options.rows):
            return None
        files = [file for path in paths if (file := open_batched(path, options))]
        tables = [file.table for file in files if file.table is not None]
        alike = len(set(map(type, files))) == 1 and len(tables) in (0, len(files))
        if len(files) < len(paths) or not alike:
            return None
        options = with_levels_from_lines(options, tables[0]) if tables else options
        recipe = cls(files, options, tables, list(map(_stamp, paths)))
        if not tables:
            next(recipe.batches(1, None))  # Options that do not apply are refused now.
        return recipe

    @cached_property
    def size(self) -> int:
        """About how many bytes of text there are to read."""
        columns = plan_reading(self.tables, self.options).columns if self.tables else []
        return sum(file.size(file.table.find(columns) if file.table else []) for file in self.files)

    @property
    def origin(self) -> Origin:
        separator = first.separator if isinstance(first := self.files[0], TextBlocks) else None
        origin = joint_origin([str(file.path) for file in self.files], separator)
        if self.tables:
            note_headings(self.tables, origin)
        return origin

    @property
    def has_ids(self) -> bool:
        return bool(self.tables and plan_reading(self.tables, self.options).keys)

    def check_unchanged(self) -> None:
        for file, stamp in zip(self.files, self.stamps, strict=True):
            if not file.path.exists() or _stamp(file.path) != stamp:
                raise BasketryError(
                    f"{file.path} has changed or gone since `transactions` opened it. A large "
                    "file is read when it is mined, so keep it until then, or open it again."
                )

    def batches(self, size: int, scratch: Path | None, *, by_item: bool = False) -> Iterator[Batch]:
        """Batches from about `size` bytes each. With `by_item`, of whole items, not baskets."""
        self.check_unchanged()
        with explaining_faults(self.files[0].path):
            if self.tables:
                yield from self._table_batches(size, scratch, by_item)
            else:
                for file in self.files:
                    assert isinstance(file, TextBlocks)
                    yield from self._line_batches(file, size)
        self.check_unchanged()

    def _line_batches(self, file: TextBlocks, size: int) -> Iterator[Batch]:
        # What the start of the file has shown need not be found again in each block.
        known: dict[str, Any] = {"separator": file.separator, "header": False, "layout": "baskets"}
        options = replace(self.options, encoding=None, **known)
        head, _ = read_source(file.stream(file.head), options)
        yield Batch(head)
        n_lines = 0
        for block in file.blocks(size):
            with rows_moved_by(n_lines):
                tx, _ = read_source(file.stream(block), options)
            tx.origin.lines -= head.origin.lines
            n_lines += tx.origin.lines
            for reason, count in head.origin.dropped.items():
                tx.origin.drop(-count, reason)
            yield Batch(replace(tx, baskets=tx.baskets[len(head.baskets) :]))

    def _table_batches(self, size: int, scratch: Path | None, by_item: bool) -> Iterator[Batch]:
        first, options = self.tables[0], self.options
        reading = plan_reading(self.tables, options)
        frames = self._frames(reading.columns, size)
        if keys := reading.plan.item_columns if by_item else reading.keys:
            frames = by_key(frames, list(map(str, first.find(keys))), self.size // size, scratch)
        if by_item and reading.plan.layout == "long":
            # A basket's weight or time may stand on the line of another item.
            alone: dict[str, Any] = dict.fromkeys(BASKET_FACTS)
            options = replace(options, layout="long", basket=reading.keys, **alone)
        for frame in frames:
            batch = self._read(frame, options)
            # The first batch settles what a small one could take in another way.
            options = replace(options, layout=batch.tx.origin.layout)  # type: ignore[arg-type]
            yield batch

    def _frames(self, columns: list[str], size: int) -> Iterator[pl.DataFrame]:
        """Columns, named by their position in the first table, and the place of each line."""
        wanted = dict(zip(map(str, self.tables[0].find(columns)), columns, strict=True))
        found = [table.find(list(wanted.values())) for table in self.tables]
        # An id that is a number in one file and text in another must have one hash.
        empty = [
            pl.DataFrame(schema=dict(zip(wanted, file.types(positions), strict=True)))
            for file, positions in zip(self.files, found, strict=True)
        ]
        common = pl.concat(empty, how="vertical_relaxed").schema
        for number, (file, table) in enumerate(zip(self.files, self.tables, strict=True)):
            place = (number << _ROW_BITS) + table.first_row
            for frame in file.frames(found[number], size):
                frame.columns = list(wanted)
                places = pl.Series(_PLACE, np.arange(place, place + len(frame)))
                yield frame.cast(common).with_columns(places)
                place += len(frame)

    def _read(self, frame: pl.DataFrame, options: Options) -> Batch:
        def place(row: int) -> tuple[int, str]:
            number, row = divmod(frame[_PLACE][row - 1], 1 << _ROW_BITS)
            return row, self.tables[number].name

        def load(positions: list[int]) -> pl.DataFrame:
            return frame.select(map(str, positions))

        table = replace(self.tables[0], load=load, first_row=1)
        with rows_renamed(place, table.name):
            return Batch(*from_tables([table], options, Origin()))


def _bins_need_all(options: Options) -> bool:
    """Only edges and widths make the same bins in every batch."""
    if not isinstance(options.bins, Mapping):
        return options.bins is not None
    rules = options.bins.values()
    return any(is_count(r) or (isinstance(r, Mapping) and "quantiles" in r) for r in rules)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
