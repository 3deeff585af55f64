"""Thresholds to suggest when a result is too large or empty."""

import math
import time
from collections.abc import Callable, Generator
from contextlib import closing

from basketry.engine.columns import Chunk, count_bytes, count_rows
from basketry.errors import TooManyPatterns

# A suggestion is found by trial runs, and has to come quickly.
_TRIAL_BYTES = 100 << 20
_TRIAL_SECONDS = 0.4
_ADVICE_SECONDS = 2.0
_CLOSE_ENOUGH = 1.03


def threshold_that_fits(
    chunks_at: Callable[[int], Generator[Chunk]],
    too_low: int,
    total: int,
    memory_limit: int,
    noun: str,
) -> str:
    """A sentence with a higher min_count whose result fits, or "" if none gives any rows."""
    fits, n_rows = total + 1, 0
    give_up = time.monotonic() + _ADVICE_SECONDS
    while fits > too_low * _CLOSE_ENOUGH + (not n_rows) and fits > too_low + 1:
        middle = max(math.isqrt(too_low * fits), too_low + 1)
        if (found := _trial(chunks_at(middle), min(memory_limit, _TRIAL_BYTES))) is None:
            too_low = middle
        else:
            fits, n_rows = middle, found
        if time.monotonic() > give_up + _ADVICE_SECONDS * (not n_rows):
            break
    return f"min_count={fits} fits, with {n_rows:,} {noun}. " if n_rows else ""


def _trial(chunks: Generator[Chunk], most_bytes: int) -> int | None:
    """The number of rows, or None if they take too much memory or time."""
    n_rows, give_up = 0, time.monotonic() + _TRIAL_SECONDS
    try:
        with closing(chunks):
            for chunk in chunks:
                n_rows, most_bytes = n_rows + count_rows(chunk), most_bytes - count_bytes(chunk)
                if most_bytes < 0 or time.monotonic() > give_up:
                    return None
    except TooManyPatterns:
        return None
    return n_rows


def as_thresholds(count: int, total: int) -> str:
    """A count in both spellings of a threshold."""
    return f"min_count={count} (min_support={rounded_down(count / total)})"


def rounded_down(share: float) -> float:
    """Two significant digits, as a threshold that `share` meets."""
    scale: int = 10 ** (1 - math.floor(math.log10(share)))
    digits = round(share * scale)
    return (digits - (digits / scale > share)) / scale
