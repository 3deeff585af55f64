"""Whole columns of patterns as text: JSON arrays for programs, plain lists for people."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
import polars as pl
import pyarrow as pa

from basketry.data.arrow import as_series
from basketry.engine.columns import Ragged
from basketry.results.labelling import labelled


def json_labels(labels: pl.Series) -> pl.Series:
    """Each label as a JSON value.

    A spreadsheet that splits lines at semicolons would start a cell after one, so a semicolon
    in front of a formula's first character is escaped.
    """
    in_struct = labels.alias("").to_frame().to_struct().struct.json_encode()
    values = in_struct.str.strip_prefix('{"":').str.strip_suffix("}")
    return values.str.replace_all(r";(\s*[=+\-@])", r"\u003b${1}")


def json_arrays(column: Ragged, values: pl.Series, quote: str = "") -> pl.Series:
    """Lists of codes, nested to any depth, as JSON. `values` comes from `json_labels`."""
    if isinstance(column.values, Ragged):
        column, values = _numbered(column), json_arrays(column.values, values)
    parts = pl.lit(f"{quote}["), _joined(column, values, ","), pl.lit(f"]{quote}")
    return pl.select(pl.concat_str(parts)).to_series()


def plain_labels(labels: pl.Series) -> pl.Series:
    """Each label as text, in quotes if in a list it could be taken for two, or for none."""
    text = labels.cast(pl.String)
    quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    return quoted.zip_with(text.str.contains(r'^$|^[\s"]|\s$|[,→]'), text)


def plain_lists(column: Ragged, words: pl.Series) -> pl.Series:
    """Sets as `tea, jam` and sequences as `tea, jam → cups`. `words` has the text of each code."""
    if isinstance(column.values, Ragged):
        return _joined(_numbered(column), plain_lists(column.values, words), " → ")
    return _joined(column, words, ", ")


def _numbered(lists: Ragged) -> Ragged:
    """The same lists, with the position of each value in its place."""
    return Ragged(lists.offsets, np.arange(len(lists.values), dtype=np.int32))


def _joined(lists: Ragged, words: pl.Series, separator: str) -> pl.Series:
    """One text for each list of codes.

    Arrow lays texts end to end. If each starts with the separator, those of a list are already
    joined, and only the offsets change.
    """
    if len(words) < len(lists.values):
        parts = labelled("", lists.values, separator + words)
    else:
        parts = separator + labelled("", lists.values, words)
    flat = parts.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, text = flat.buffers()
    ends = np.frombuffer(offsets, np.int64).take(flat.offset + lists.offsets)
    texts = pa.Array.from_buffers(flat.type, len(lists), [None, pa.py_buffer(ends), text])
    return as_series("", texts).str.strip_prefix(separator)


def rendered(write: Callable[[BytesIO], object]) -> bytes:
    """Polars writes to memory, since it would hide the cause of a failure to write to a file."""
    page = BytesIO()
    write(page)
    return page.getvalue()
