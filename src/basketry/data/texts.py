"""Gives texts integer codes, whether they come as a column, as lines of cells or as objects."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from basketry.data.arrow import as_series
from basketry.engine.columns import Ragged, concat_columns
from basketry.engine.interning import PADDING, Interner
from basketry.engine.spans import Ints
from basketry.engine.strings import strings_in_list, strings_in_rows, strings_in_views

MISSING = -1
"""The code of an empty cell."""

# Work goes in pieces that stay in the cache, between which Ctrl-C acts.
_PIECE_CELLS = 2**15
_PIECE_CHARACTERS = 2**18
_LEAST_CHUNK = 1000


class TextCodes:
    """The codes of all texts that it is given, from 0 in the order in which they appear."""

    def __init__(self) -> None:
        self._interner = Interner()

    def of_column(self, texts: pl.Series) -> Ints:
        """The int32 code of each text, and MISSING for null."""
        if texts.has_nulls():
            codes = np.full(len(texts), MISSING, np.int32)
            codes[texts.is_not_null().to_numpy()] = self.of_column(texts.drop_nulls())
            return codes
        codes, done = np.empty(len(texts), np.int32), 0
        is_splintered = texts.n_chunks() > 1 + len(texts) // _LEAST_CHUNK
        for chunk in filter(len, (texts.rechunk() if is_splintered else texts).get_chunks()):
            # Arrow takes no name with a zero byte.
            array = chunk.alias("").to_arrow(compat_level=pl.CompatLevel.newest())
            assert array.type == pa.string_view()
            _, stored, *buffers = array.buffers()
            views = np.frombuffer(stored, np.int32, 4 * len(array), 16 * array.offset)
            addresses = np.array([buffer.address if buffer else 0 for buffer in (*buffers, None)])
            for start in range(0, len(views), 4 * _PIECE_CELLS):
                piece = views[start : start + 4 * _PIECE_CELLS]
                found = self._interner.number(*strings_in_views(piece, addresses))
                codes[done : done + len(found)] = found
                done += len(found)
        return codes

    def of_objects(self, items: list[Any]) -> Ints | None:
        """None unless all are text or None, which counts as "". Nobody else may have the list."""
        strings = strings_in_list(items)
        return None if strings is None else self._interner.number(*strings)

    def of_rows(self, text: str, separator: str) -> Ragged:
        """The codes of each line's cells, apart from the empty ones. The separator is ASCII."""
        parts, start = [], 0
        while start <= len(text):
            if (stop := text.find("\n", start + _PIECE_CHARACTERS)) < 0:
                stop = len(text)
            piece = np.frombuffer(f"{text[start:stop]}\n{' ' * PADDING}".encode(), np.uint8)
            addresses, lengths, offsets = strings_in_rows(piece, ord(separator))
            parts.append(Ragged(offsets, self._interner.number(addresses, lengths)))
            start = stop + 1
        rows: Ragged = concat_columns(parts)
        return rows

    def texts(self, name: str) -> pl.Series:
        """The text of each code."""
        return as_texts(name, *self._interner.strings())


def as_texts(name: str, offsets: Ints, content: Ints) -> pl.Series:
    """A column from its bytes of UTF-8 and their int64 offsets."""
    buffers = map(pa.py_buffer, (offsets, content))
    return as_series(name, pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers))
