"""Sequences from text files: SPMF, FASTA, or a line of words or symbols for each."""

import re
from typing import Any

import numpy as np
import polars as pl

from basketry.arguments import one_of
from basketry.data.delimited import TextFile
from basketry.data.encoding import MISSING, Coded, encode, factorize
from basketry.data.files import explaining_faults, open_files
from basketry.data.histories import (
    NEEDS_COLUMNS,
    Histories,
    from_symbols,
    one_item_events,
    tidy_events,
    timed_histories,
)
from basketry.data.options import Options
from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_LAYOUTS = ("spmf", "fasta", "words", "symbols")
_SPMF_LINE = r"(?:^|\s)-[12](?:\s|$)"
_SPMF_REMARK = r"^[#%@]"
_ITEM_NAME = re.compile(r"@ITEM=(\S+?)=(.+)")
_TEXT = pl.col("text")


def read_sequence_file(source: Any, layout: str | None, encoding: str | None) -> Histories:
    """The sequences in a file, or in all files that match a pattern."""
    if layout is not None:
        one_of("layout", layout, _LAYOUTS)
    with explaining_faults(source):
        lines = pl.concat(
            map(_lines, open_files(source, Options(encoding=encoding, separator=" ")))
        )
    match layout or _detected(lines):
        case "spmf":
            return _spmf(lines)
        case "fasta":
            return _fasta(lines)
        case "symbols":
            return from_symbols(lines["text"].to_list())
        case _:
            offsets, words = _words(lines)
            rows = Ragged(offsets, words.codes.copy())
            return one_item_events(*encode(rows, words.values, repeats=True))


def _lines(file: Any) -> pl.DataFrame:
    """The lines that are not blank, each with its place for messages."""
    if not isinstance(file, TextFile):
        raise BasketryError(f"{file.name} is a table. {NEEDS_COLUMNS}")
    text = pl.Series("text", [file.text()]).str.split("\n")
    lines = text.explode().str.strip_chars().to_frame().with_row_index("line", offset=1)
    lines = lines.filter(_TEXT != "").with_columns(file=pl.lit(file.name))
    if lines.is_empty():
        raise BasketryError(f"{file.name} is empty.")
    return lines


def _detected(lines: pl.DataFrame) -> str:
    if lines["text"][0].startswith(">"):
        return "fasta"
    if (
        lines.filter(~_TEXT.str.contains(_SPMF_REMARK))["text"]
        .head(1)
        .str.contains(_SPMF_LINE)
        .any()
    ):
        return "spmf"
    raise BasketryError(
        f"{lines['file'][0]} is neither an SPMF nor a FASTA file. If each line is a sequence, give "
        f"layout='words' or layout='symbols'. Is it a table? {NEEDS_COLUMNS}"
    )


def _fault(lines: pl.DataFrame, row: Any, problem: str) -> BasketryError:
    return BasketryError(f"Line {lines['line'][int(row)]:,} of {lines['file'][int(row)]} {problem}")


def _words(lines: pl.DataFrame) -> tuple[Ints, Coded]:
    words = lines["text"].str.extract_all(r"\S+")
    return offsets_of(words.list.len().to_numpy()), factorize(words.explode())


def _fasta(lines: pl.DataFrame) -> Histories:
    """Letter case only marks repeats in this format, so it is ignored."""
    is_title = _TEXT.str.starts_with(">")
    if not lines["text"][0].startswith(">"):
        raise _fault(lines, 0, "must begin with '>', as every FASTA record does.")
    letters = _TEXT.filter(~is_title & ~_TEXT.str.starts_with(";")).str.join()
    records = lines.group_by(is_title.cum_sum().alias("record"), maintain_order=True).agg(letters)
    return from_symbols(records["text"].str.replace_all(r"\s", "").str.to_uppercase().to_list())


def _spmf(lines: pl.DataFrame) -> Histories:
    """-1 ends an event and -2 a sequence. An event may begin with its time, as in <7>."""
    titles = lines.filter(_TEXT.str.starts_with("@ITEM="))["text"]
    names = {found[1]: found[2] for found in map(_ITEM_NAME.fullmatch, titles) if found}
    lines = lines.filter(~_TEXT.str.contains(_SPMF_REMARK))
    offsets, (codes, words) = _words(lines)
    ends_event, ends_row = ((words == mark).to_numpy()[codes] for mark in ("-1", "-2"))
    well_ended = ends_row[offsets[1:] - 1] & (np.diff(offsets_of(ends_row)[offsets]) == 1)
    if not well_ended.all():
        raise _fault(lines, well_ended.argmin(), "must have one -2, at its end. Was it cut off?")

    # The -2 closes a last event too, if the -1 before it was left out.
    ends_event |= ends_row & ~np.roll(ends_event | ends_row, 1)
    event_offsets = np.append(0, np.flatnonzero(ends_event) + 1)
    rows = offsets_of(ends_event)[offsets]
    word_times = words.str.extract(r"^<(-?\d{1,18})>$").cast(pl.Int64)
    is_time = word_times.is_not_null().to_numpy()[codes]
    items = np.where(ends_event | ends_row | is_time, MISSING, codes).astype(np.int32)
    entries = Ragged(event_offsets, items[: event_offsets[-1]])
    events, labels = encode(entries, words.replace(names) if names else words)
    if not is_time.any():
        return Histories(Ragged(rows, tidy_events(events, len(labels))), labels)

    stamps = offsets_of(is_time)[np.append(0, np.flatnonzero(ends_event) + 1)]
    visits = Ragged(rows, events)
    if (faulty := np.diff(stamps) != 1).any():
        row = visits.owners()[faulty.argmax()]
        raise _fault(lines, row, "needs one time, such as <7>, in each event, as others have.")
    times = word_times.fill_null(0).to_numpy()[codes[is_time]]
    owners = visits.owners()
    if (faulty := (np.diff(times) < 0) & (np.diff(owners) == 0)).any():
        raise _fault(lines, owners[faulty.argmax()], "has times that fall. Sort its events.")
    return timed_histories(visits, labels, times, "number")
