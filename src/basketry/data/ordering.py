"""The fixed order in which items stand."""

import numpy as np
import polars as pl

from basketry.data.texts import TextCodes
from basketry.engine.spans import Ints

_DIGITS = 20  # Runs of digits are padded to this width, which holds any 64-bit number.
_MANY_NUMBERS = 2000


def label_order(labels: pl.Series) -> Ints:
    """The fixed order of items: integers by value, and text as people sort it (a2, A3, a10)."""
    if labels.dtype != pl.String:
        return labels.arg_sort().to_numpy()
    is_number = labels.str.contains("^(0|[1-9][0-9]{0,17})$")
    if is_number.all():
        return labels.cast(pl.Int64).arg_sort().to_numpy()
    if is_number.sum() < max(_MANY_NUMBERS, len(labels) * 0.8):
        frame = pl.DataFrame({"key": _sort_keys(labels), "label": labels})
        return frame.select(pl.arg_sort_by("key", "label")).to_series().to_numpy()
    # Product numbers beside a few names: the numbers sort much faster by themselves. Of labels with
    # one key, like 007 and 7, the plain number is the last, unless it is 0.
    is_plain = (is_number & (labels != "0")).to_numpy()
    numbers, texts = np.flatnonzero(is_plain), np.flatnonzero(~is_plain)
    numbers, texts = numbers[label_order(labels[numbers])], texts[label_order(labels[texts])]
    keys = _sort_keys(labels[texts])
    places = labels[numbers].str.zfill(_DIGITS).search_sorted(keys, side="left")
    return np.insert(numbers, places.to_numpy().astype(np.intp), texts)


def _sort_keys(labels: pl.Series) -> pl.Series:
    """The labels in lower case, with their runs of digits padded."""
    # Most codes share a few stems, and digits at the end need no slow regular expression.
    label, coder = pl.col("label"), TextCodes()
    stem = label.str.strip_chars_end("0123456789")
    digits = label.str.strip_prefix(stem)
    end = pl.when(digits != "").then(digits.str.strip_chars_start("0").str.zfill(_DIGITS))
    stems, ends = labels.to_frame("label").select(stem=stem, end=end.fill_null(""))
    codes = coder.of_column(stems)
    padded = pl.col("stem").str.to_lowercase().str.replace_all("[0-9]+", "0" * _DIGITS + "$0")
    padded = padded.str.replace_all(f"0*([0-9]{{{_DIGITS}}})", "$1")
    return coder.texts("stem").to_frame().select(padded).to_series().gather(codes) + ends
