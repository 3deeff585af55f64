"""The fixed order in which items stand."""

import numpy as np
import polars as pl

from basketry.data.texts import as_texts
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints

_ZERO, _NINE, _LAST_ASCII = b"09\x7f"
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
    places = _sort_keys(labels[numbers]).search_sorted(keys, side="left")
    return np.insert(numbers, places.to_numpy().astype(np.intp), texts)


def _sort_keys(labels: pl.Series) -> pl.Series:
    """The labels in lower case, with their numbers spelled so that text order is numeric order."""
    lowered = labels.alias("key").str.to_lowercase()
    if not lowered.str.contains("[0-9]").any():
        return lowered
    array = lowered.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, starts, content = array.buffers()
    offsets = np.frombuffer(starts, np.int64, len(array) + 1, 8 * array.offset)
    key_offsets, keys = np.zeros_like(offsets), np.empty(3 * len(content), np.uint8)
    _spell_numbers(offsets, np.frombuffer(content, np.uint8), key_offsets, keys)
    return as_texts("key", key_offsets, keys[: key_offsets[-1]])


@kernel
def _spell_numbers(offsets: Ints, text: Ints, key_offsets: Ints, keys: Ints) -> None:
    """A run of digits becomes a zero, its length and its digits, all without leading zeros."""
    size = 0
    for label in range(len(offsets) - 1):
        length_at = -1
        for byte in text[offsets[label] : offsets[label + 1]]:
            if not _ZERO <= byte <= _NINE:
                length_at = -1
            else:
                if length_at < 0:
                    keys[size], keys[size + 1] = _ZERO, 0
                    length_at, size = size + 1, size + 2
                if byte == _ZERO and keys[length_at] == 0:
                    continue
                keys[length_at] = min(keys[length_at] + 1, _LAST_ASCII)
            keys[size] = byte
            size += 1
        key_offsets[label + 1] = size
