"""Baskets from Python collections of items."""

import sys
from collections.abc import Iterable, Mapping
from itertools import accumulate, count
from operator import iadd
from typing import Any

import numpy as np
import polars as pl

from basketry.data.encoding import encode
from basketry.data.texts import TextCodes
from basketry.data.walking import walk_small_integers
from basketry.engine.columns import Ragged, concat_columns
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_PLAIN_BASKETS = {list, tuple, set, frozenset}
_PLAIN_ITEMS = {int, str}
_PIECE_ROWS = 2000


def read_lists(source: Iterable[Any], repeats: bool = False) -> tuple[Ragged, pl.Series]:
    """Baskets and labels from an iterable of iterables of text or integers."""
    rows = source if type(source) is list else list(source)
    if walked := walk_small_integers([rows], len(rows), repeats):
        return walked
    if texts := _read_texts(rows):
        return encode(*texts, repeats)
    kinds = set(map(type, rows))
    if kinds - _PLAIN_BASKETS:
        return read_lists(map(_as_basket, rows, count(1)), repeats)
    if kinds - {list}:
        return read_lists(map(list, rows), repeats)
    offsets, items = end_to_end(rows)
    _check_kinds(items)
    positions = {item: position for position, item in enumerate(dict.fromkeys(items))}
    values = np.fromiter(map(positions.__getitem__, items), np.int32, len(items))
    labels = _as_labels([_as_label(item) for item in positions])
    return encode(Ragged(offsets, values), labels, repeats)


def _read_texts(rows: list[Any]) -> tuple[Ragged, pl.Series] | None:
    """Baskets and labels, or None unless all rows are plain and hold nothing but text or None.

    Rows lie all over the memory, so each piece goes through all steps while it is in the cache.
    """
    coder, parts = TextCodes(), []
    for start in range(0, max(len(rows), 1), _PIECE_ROWS):
        piece = rows[start : start + _PIECE_ROWS]
        if not set(map(type, piece)) <= _PLAIN_BASKETS:
            return None
        offsets, items = end_to_end(piece)
        if (codes := coder.of_objects(items)) is None:
            return None
        parts.append(Ragged(offsets, codes))
    labels = coder.texts("item")
    return concat_columns(parts), labels.set(labels == "", None)


def end_to_end(rows: list[Any]) -> tuple[Ints, list[Any]]:
    """Offsets and entries. They come from one pass, so they agree even if a row is changing."""
    entries: list[Any] = []
    return np.fromiter(map(len, accumulate(rows, iadd, initial=entries)), np.int64), entries


def _as_basket(row: Any, number: int) -> list[Any]:
    if is_missing(row):
        return []
    if isinstance(row, str | bytes | Mapping) or not isinstance(row, Iterable):
        raise BasketryError(
            f"Each basket must be a list of items, but basket {number} is {row!r:.60}. "
            "Write baskets like [['bread', 'milk'], ['tea']]; split text first, and turn "
            "records into a data frame."
        )
    return row.tolist() if isinstance(row, np.ndarray) else list(row)


def _check_kinds(items: list[Any]) -> None:
    """Refuse by type, before a dict can take True for 1 or fail on a list."""
    for kind in set(map(type, items)) - _PLAIN_ITEMS:
        if kind is bool or not issubclass(kind, str | int | float | np.integer | np.floating):
            example = next(item for item in items if type(item) is kind)
            if not is_missing(example):
                raise _not_an_item(example)


def is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)


def _as_label(item: Any) -> str | int | None:
    if isinstance(item, str):
        return str.__str__(item) or None
    if is_missing(item):
        return None
    # Padding with NaN turns integers into floats.
    if isinstance(item, float | np.floating) and not float(item).is_integer():
        raise _not_an_item(item)
    return int(item)


def _as_labels(labels: list[str | int | None]) -> pl.Series:
    numbers = [label for label in labels if isinstance(label, int)]
    texts = [label for label in labels if isinstance(label, str)]
    if numbers and texts:
        raise BasketryError(
            f"Items must be all text or all integers, got both {texts[0]!r} and {numbers[0]!r}. "
            "Convert them with str()."
        )
    if not numbers:
        return _as_texts(labels)
    widest = max(max(numbers), -1 - min(numbers))
    if widest >= 2**127:
        raise BasketryError("Integer items must fit in 128 bits. Convert them with str().")
    return pl.Series("item", labels, pl.Int64 if widest < 2**63 else pl.Int128)


def _as_texts(items: list[Any]) -> pl.Series:
    try:
        return pl.Series("item", items, pl.String)
    except UnicodeError as error:
        raise BasketryError(f"An item is not valid text: {error}") from None


def _not_an_item(item: Any) -> BasketryError:
    hint = "Convert it with str()."
    if isinstance(item, bool | np.bool_):
        hint = "For rows of true and false, pass a NumPy array or a data frame."
    elif isinstance(item, list | set):
        hint = "For lists of events, use basketry.sequences."
    return BasketryError(f"An item must be text or an integer, got {item!r:.60}. {hint}")
