"""XML, written a column at a time."""

from functools import partial
from typing import BinaryIO

import polars as pl

from basketry.results.wording import rendered

NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
"""The characters that XML 1.0 cannot hold, even as references."""

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'

_ESCAPES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "\t": "&#9;",
    "\n": "&#10;",
    "\r": "&#13;",
}
_ROWS_AT_ONCE = 1 << 16


def escaped(values: pl.Series) -> pl.Series:
    """Values as the text of an element or attribute. What XML cannot hold becomes U+FFFD."""
    text = values.cast(pl.String)
    if values.dtype.is_float() and values.is_infinite().any():
        return text.str.replace("inf", "INF", literal=True)
    if values.dtype.is_numeric():
        return text
    return text.str.replace_all(NOT_IN_XML, "\ufffd").str.replace_many(_ESCAPES)


def escaped_text(text: str) -> str:
    return str(escaped(pl.Series([text]))[0])


def write_lines(file: BinaryIO, rows: pl.DataFrame, line: pl.Expr) -> None:
    """Write the text that an expression makes of each row."""
    for part in rows.iter_slices(_ROWS_AT_ONCE):
        lines = part.select(line)
        file.write(rendered(partial(lines.write_csv, include_header=False, quote_style="never")))
