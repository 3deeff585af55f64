"""Writes results to files, a batch at a time."""

import codecs
import gzip
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

import polars as pl

from basketry.engine.columns import (
    Chunk,
    Ragged,
    concat_chunks,
    count_bytes,
    count_rows,
    take_rows,
)
from basketry.errors import BasketryError
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath, checked_path, replacing
from basketry.results.wording import json_arrays, json_labels, rendered

# Sizes of a batch before it is labelled. A Parquet batch becomes one row group.
_TEXT_BATCH_BYTES = 1 << 19
_PARQUET_BATCH_BYTES = 8 << 20

Writer = Callable[[Patterns, Iterable[Chunk], BinaryIO], None]
"""Writes chunks to an open file. The result gives their columns, labels and settings."""


def write_file(model: Patterns, chunks: Iterable[Chunk], path: FilePath) -> int:
    """Replace a file with the chunks, in the format that its name ends in. Returns the rows."""
    writer = writer_for(path)
    with replacing(path) as file:
        return write_counted(writer, model, chunks, file)


def write_counted(writer: Writer, model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> int:
    """Write the chunks to an open file, and return their number of rows."""
    rows = 0

    def counted() -> Iterator[Chunk]:
        nonlocal rows
        for chunk in chunks:
            rows += count_rows(chunk)
            yield chunk

    writer(model, counted(), file)
    return rows


def writer_for(path: FilePath) -> Writer:
    """The writer for a file's name."""
    name = checked_path(path).name
    for ending, writer in _WRITERS.items():
        if name.lower().endswith(ending):
            return writer
    raise BasketryError(
        f"Cannot tell which format to write from the name {name!r}. "
        f"End it in one of {', '.join(_WRITERS)}."
    )


def write_csv(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO, sep: str = ",") -> None:
    """A header and a line for each pattern, with lists of items as JSON arrays."""
    # Quotes are doubled in the labels, which are far fewer than the cells.
    labels = _doubled(json_labels(model.labels))

    def cells(batch: Patterns, name: str) -> pl.Series:
        if isinstance(lists := batch.chunk.get(name), Ragged):
            return json_arrays(lists, labels, quote='"')
        column = batch[name]
        return '"' + _doubled(column) + '"' if column.dtype == pl.String else column

    for number, batch in enumerate(_batches(model, chunks, _TEXT_BATCH_BYTES)):
        frame = pl.DataFrame({name: cells(batch, name) for name in model.columns})
        write = partial(
            frame.write_csv, include_header=not number, separator=sep, quote_style="never"
        )
        file.write(rendered(write))


def _doubled(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all('"', '""', literal=True)


def write_json_lines(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    """A JSON object on a line for each pattern."""
    for batch in _batches(model, chunks, _TEXT_BATCH_BYTES):
        file.write(rendered(batch.to_polars().write_ndjson))


def _write_csv_file(
    model: Patterns, chunks: Iterable[Chunk], file: BinaryIO, sep: str = ","
) -> None:
    """Without a byte order mark, Excel garbles all labels beyond ASCII."""
    if model.labels.dtype == pl.String and model.labels.str.contains(r"[^\x00-\x7f]").any():
        file.write(codecs.BOM_UTF8)
    write_csv(model, chunks, file, sep)


def _write_gzipped_csv(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
        write_csv(model, chunks, packed)  # type: ignore[arg-type]


def _write_parquet(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    from basketry.results.files.parquet import write_parquet

    write_parquet(model, _batches(model, chunks, _PARQUET_BATCH_BYTES), file)


def _write_workbook(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    from basketry.results.files.workbook import write_workbook

    write_workbook(model, chunks, file)


def _write_graphml(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    from basketry.results.files.graphml import write_graphml

    write_graphml(model, _batches(model, chunks, _TEXT_BATCH_BYTES), file)


def _write_pmml(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    from basketry.results.files.pmml_writing import write_pmml

    write_pmml(model, chunks, file)


def _batches(model: Patterns, chunks: Iterable[Chunk], size: int) -> Iterator[Patterns]:
    """The rows in batches of roughly `size` bytes. There is always one, if only for a header."""
    waiting, waiting_bytes, started = [], 0, False
    for chunk in chunks:
        rows = count_rows(chunk)
        step = max(1, rows * size // max(1, count_bytes(chunk)))
        for start in range(0, rows, step):
            waiting.append(take_rows(chunk, slice(start, start + step)))
            waiting_bytes += count_bytes(waiting[-1])
            if 2 * waiting_bytes >= size:
                yield model.with_chunk(concat_chunks(waiting))
                waiting, waiting_bytes, started = [], 0, True
    if waiting:
        yield model.with_chunk(concat_chunks(waiting))
    elif not started:
        yield model.head(0)


_WRITERS: dict[str, Writer] = {
    ".parquet": _write_parquet,
    ".csv": _write_csv_file,
    ".csv.gz": _write_gzipped_csv,
    ".tsv": partial(_write_csv_file, sep="\t"),
    ".jsonl": write_json_lines,
    ".xlsx": _write_workbook,
    ".graphml": _write_graphml,
    ".pmml": _write_pmml,
}
