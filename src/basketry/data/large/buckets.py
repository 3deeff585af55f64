"""Brings together the lines that share a key, by dealing them to buckets on disk by its hash."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from basketry.data.dates import read_dates
from basketry.data.encoding import factorize, look_up
from basketry.data.large.scratch import Extent, ScratchFile
from basketry.data.tables import trimmed
from basketry.engine.spans import Ints

_HASH = "hash"
# With more, the pieces are too small to write quickly. Large buckets are dealt out again.
_MOST_BUCKETS = 64
_LIKE_A_DATE = r"^\w+[-/., ]+\w+[-/., ]+\w|^(19|20)[0-9]{6}($|[Tt ])"


def by_key(
    frames: Iterable[pl.DataFrame], keys: list[str], n_frames: int, folder: Path | None
) -> Iterator[pl.DataFrame]:
    """The lines of about `n_frames` frames, in frames of about the same size with whole keys."""
    hashed = (frame.with_columns(_hashes(frame, keys)) for frame in frames)
    return (frame.drop(_HASH) for frame in _dealt(hashed, n_frames, folder, depth=0))


def _dealt(
    frames: Iterable[pl.DataFrame], n_frames: int, folder: Path | None, depth: int
) -> Iterator[pl.DataFrame]:
    n_buckets, most_lines = min(max(n_frames, 2), _MOST_BUCKETS), 1
    buckets: list[list[tuple[Extent, int]]] = [[] for _ in range(n_buckets)]
    with closing(ScratchFile(folder)) as file:
        for frame in frames:
            most_lines = max(most_lines, len(frame))
            homes = frame.with_columns(home=pl.col(_HASH).hash(depth) % n_buckets)
            for (home,), lines in homes.partition_by("home", as_dict=True).items():
                packed = lines.drop("home").write_ipc_stream(None, compression="lz4").getbuffer()
                buckets[home].append((file.append(np.frombuffer(packed, np.uint8)), len(lines)))
        filled = list(filter(None, buckets))
        for bucket in filled:
            parts = _joined(bucket, file, most_lines)
            n_parts = sum(n_lines for _, n_lines in bucket) // most_lines
            # A bucket that got every line twice over holds a single key.
            if n_parts > 1 and (len(filled) > 1 or not depth):
                yield from _dealt(parts, max(n_parts + 1, 8), folder, depth + 1)
            else:
                yield pl.concat(parts, how="vertical_relaxed")


def _joined(
    bucket: list[tuple[Extent, int]], file: ScratchFile, most_lines: int
) -> Iterator[pl.DataFrame]:
    parts: list[pl.DataFrame] = []
    size = 0
    for extent, n_lines in bucket:
        if size + n_lines > most_lines:
            yield pl.concat(parts, how="vertical_relaxed", rechunk=True)
            parts, size = [], 0
        parts.append(pl.read_ipc_stream(file.read(extent).tobytes()))
        size += n_lines
    yield pl.concat(parts, how="vertical_relaxed", rechunk=True)


def _hashes(frame: pl.DataFrame, keys: list[str]) -> pl.Series:
    """Equal for the lines that a reader may take for one key. Lines without one are scattered."""
    hashes, blank = np.zeros(len(frame), np.uint64), np.zeros(len(frame), np.bool_)
    for key in keys:
        codes, values = trimmed(factorize(frame[key]))
        hashes = hashes * np.uint64(31) + look_up(_value_hashes(values, len(keys) > 1), codes, 0)
        blank |= codes < 0
    hashes[blank] = np.flatnonzero(blank)
    return pl.Series(_HASH, hashes)


def _value_hashes(values: pl.Series, may_be_dates: bool) -> Ints:
    if values.dtype.is_numeric():
        return values.cast(pl.Float64).hash().to_numpy()
    hashes = values.hash()
    if may_be_dates and values.dtype == pl.String and values.str.contains(_LIKE_A_DATE).any():
        # A day may be spelled in several ways, and which part is its month is not yet known.
        dates = read_dates(values, True).fill_null(read_dates(values, False)).dt
        month, day = (part.cast(pl.Int64) for part in (dates.month(), dates.day()))
        either_way = (dates.year().cast(pl.Int64) * 400 + month * day) * 50 + month + day
        hashes = hashes.zip_with(either_way.is_null(), either_way.hash())
    return hashes.to_numpy()
