"""A lone CR ends a line, wherever in a file it stands. Polars and our kernels know only LF."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

_CR, _LF = b"\r\n"
_LONE = re.compile(rb"\r(?!\n)\r*\n?")


def has_lone_returns(piece: bytes) -> bool:
    """Whether a CR stands before anything but LF."""
    if b"\r" not in piece:
        return False
    text = np.frombuffer(piece, np.uint8)
    return bool(((text[:-1] == _CR) & (text[1:] != _LF)).any())


def without_lone_returns(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same text with LF for each run of lone CRs, wherever the pieces are cut."""
    undecided = b""
    for piece in pieces:
        text = undecided + piece
        decided = text.rstrip(b"\r")
        undecided = text[len(decided) :][:2]
        yield _LONE.sub(b"\n", decided) if has_lone_returns(decided) else decided
    if undecided:
        yield b"\n"
