"""Whole columns of patterns as text: JSON arrays for programs, plain lists for people."""

from collections.abc import Callable
from io import BytesIO

import polars as pl

from basketry.engine.columns import Column, Ragged
from basketry.results.labelling import as_series, grouped, labelled


def json_labels(labels: pl.Series) -> pl.Series:
    """Each label as a JSON value.

    A spreadsheet that splits lines at semicolons would start a cell after one, so a semicolon
    in front of a formula's first character is escaped.
    """
    in_struct = labels.alias("").to_frame().to_struct().struct.json_encode()
    values = in_struct.str.strip_prefix('{"":').str.strip_suffix("}")
    return values.str.replace_all(r";(\s*[=+\-@])", r"\u003b${1}")


def json_arrays(column: Column, values: pl.Series) -> pl.Series:
    """Lists of codes, nested to any depth, as JSON. `values` comes from `json_labels`."""
    if not isinstance(column, Ragged):
        return labelled("", column, values)
    return "[" + joined(json_arrays(column.values, values), column, ",") + "]"


def plain_labels(labels: pl.Series) -> pl.Series:
    """Each label as text, in quotes if in a list it could be taken for two, or for none."""
    text = labels.cast(pl.String)
    quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    return quoted.zip_with(text.str.contains(r'^$|^[\s"]|\s$|[,→]'), text)


def plain_lists(column: Ragged, words: pl.Series) -> pl.Series:
    """Sets as `tea, jam` and sequences as `tea, jam → cups`. `words` has the text of each code."""
    if isinstance(column.values, Ragged):
        return joined(plain_lists(column.values, words), column, " → ")
    return joined(labelled("", column.values, words), column, ", ")


def joined(parts: pl.Series, lists: Ragged, separator: str) -> pl.Series:
    """One text for each list, from a text for each of its values."""
    flat = parts.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    return as_series("", grouped(flat, lists.offsets)).list.join(separator)


def rendered(write: Callable[[BytesIO], object]) -> bytes:
    """Polars writes to memory, since it would hide the cause of a failure to write to a file."""
    page = BytesIO()
    write(page)
    return page.getvalue()
