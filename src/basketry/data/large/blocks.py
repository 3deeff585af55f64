"""Cuts a text file into blocks of whole rows, as UTF-8."""

import codecs
import gzip
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from basketry.data.delimited import GZIP_MARK
from basketry.data.line_ends import without_lone_returns
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_PROBE_BYTES = 1 << 18
_LONGEST_ROW = 1 << 26
_QUOTE, _SPACE, _NEWLINE = b'" \n'


def text_size(path: Path) -> int:
    """The bytes of text in a file. For gzip, an estimate from how its start unpacks."""
    with path.open("rb") as file:
        start = file.read(_PROBE_BYTES)
    if not start.startswith(GZIP_MARK):
        return path.stat().st_size
    unpacker = zlib.decompressobj(wbits=31)
    unpacked = len(unpacker.decompress(start, 16 * _PROBE_BYTES))
    packed = len(start) - len(unpacker.unused_data or unpacker.unconsumed_tail)
    return path.stat().st_size * unpacked // max(packed, 1)


def pieces_of(path: Path, encoding: str | None, size: int) -> Generator[bytes]:
    """The text in pieces of about `size` bytes, cut anywhere."""
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(GZIP_MARK) else raw
        pieces: Iterator[bytes] = iter(lambda: file.read(size), b"")
        if encoding is not None:
            pieces = map(str.encode, codecs.iterdecode(pieces, encoding))
        try:
            yield from without_lone_returns(pieces)
        except UnicodeError:
            raise BasketryError(f"{path} is not {encoding} text. Pass its encoding.") from None


def whole_rows(pieces: Iterator[bytes], separator: str, name: str) -> Iterator[bytes]:
    """The same text, cut only where a row ends."""
    rest = b""
    for piece in pieces:
        text = rest + piece
        if end := end_of_rows(text, separator):
            yield text[:end]
        rest = text[end:]
        if len(rest) > _LONGEST_ROW:
            raise BasketryError(
                f"A row of {name} is longer than 64 MB. It starts with {rest[:60]!r}. "
                "Check it for a quote that is not closed."
            )
    if rest:
        yield rest


def end_of_rows(text: bytes, separator: str) -> int:
    """The length of the whole rows at the start of a text."""
    if b'"' not in text:
        return text.rfind(b"\n") + 1
    return _end_outside_quotes(np.frombuffer(text, np.uint8), ord(separator))


@kernel
def _end_outside_quotes(text: Ints, separator: int) -> int:
    """A quote opens a cell only at its start, or right after it closed: 12" pizza opens none."""
    end, quoted, may_open = 0, False, True
    for place, byte in enumerate(text):
        if quoted:
            quoted = byte != _QUOTE
        elif byte == _QUOTE:
            quoted = may_open
        elif byte == _NEWLINE:
            end, may_open = place + 1, True
        else:
            may_open = byte == separator or (may_open and byte == _SPACE)
    return end
