"""Chunks as rows of a DataFrame. Spark moves a few large values far quicker than many lists."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, functions

from basketry import errors
from basketry.engine.columns import Chunk, Ragged, slices_of, take_rows
from basketry.projection.shelf import narrowed

NOBODY = -1

_SCHEMA = "group int, sender int, data binary"
_ARROW_SCHEMA = pa.schema({"group": pa.int32(), "sender": pa.int32(), "data": pa.binary()})
_OUR_ERROR = re.compile(
    r"basketry\.errors\.(BasketryError|TooManyPatterns): (.*?)(?: SQLSTATE.*)?$", re.M
)


class Parcel(NamedTuple):
    group: int
    """Where it goes."""

    chunk: Chunk
    sender: int = NOBODY


def sent(
    frame: DataFrame, step: Callable[[Iterator[Any]], Iterable[Parcel]], n_groups: int | None
) -> DataFrame:
    """What `step` makes of each partition's Arrow batches, with a partition for each group."""
    parcels = frame.mapInArrow(lambda batches: _as_batches(step(batches)), _SCHEMA)
    if n_groups is None:
        return parcels
    return in_fixed_order(parcels.repartitionById(n_groups, "group"))


def in_fixed_order(frame: DataFrame) -> DataFrame:
    """A repeated task must pack the same bytes, in whatever order its rows were fetched.

    Otherwise Spark takes the step for a random one, and gives up when an executor is lost.
    """
    return frame.sortWithinPartitions(functions.xxhash64(*frame.columns))


def received(batches: Iterable[Any], no_rows: Chunk) -> Iterator[Parcel]:
    """The parcels in Arrow batches, with the columns and types of `no_rows`."""
    for batch in batches:
        for group, sender, data in zip(*batch.columns, strict=True):
            yield Parcel(group.as_py(), _unpacked(data.as_py(), no_rows), sender.as_py())


def _as_batches(parcels: Iterable[Parcel]) -> Iterator[Any]:
    for group, chunk, sender in parcels:
        lists = next(column for column in chunk.values() if isinstance(column, Ragged))
        for first, stop in slices_of(lists):
            data = packed(take_rows(chunk, slice(first, stop)))
            yield pa.record_batch([[group], [sender], [data]], schema=_ARROW_SCHEMA)


def packed(chunk: Chunk) -> bytes:
    file = io.BytesIO()
    for column in chunk.values():
        for array in (column.lengths, column.values) if isinstance(column, Ragged) else (column,):
            np.save(file, narrowed(array) if array.dtype.kind in "iu" else array)
    return file.getvalue()


def _unpacked(data: bytes, no_rows: Chunk) -> Chunk:
    file = io.BytesIO(data)
    return {
        name: Ragged.from_lengths(np.load(file), np.load(file).astype(like.values.dtype))
        if isinstance(like, Ragged)
        else np.load(file).astype(like.dtype)
        for name, like in no_rows.items()
    }


def failure_text(message: str) -> str:
    """A message for Spark's `raise_error`, which `explaining_failures` recognises."""
    return f"basketry.errors.BasketryError: {message}"


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Raise our own errors as such when they come from an executor."""
    try:
        yield
    except PySparkException as error:
        if found := _OUR_ERROR.search(str(error)):
            raise getattr(errors, found[1])(found[2]) from None
        raise
