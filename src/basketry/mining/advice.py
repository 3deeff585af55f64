"""Thresholds to suggest when a result is too large or empty."""

import math
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

from basketry.engine.columns import Chunk, count_bytes, count_rows
from basketry.errors import TooManyPatterns
from basketry.mining.resources import Resources
from basketry.results.patterns import Patterns

# A suggestion is found by trial runs, and has to come quickly.
_TRIAL_BYTES = 100 << 20
_TRIAL_SECONDS = 0.4
_ADVICE_SECONDS = 1.5
_CLOSE_ENOUGH = 1.03


def threshold_that_fits(
    chunks_at: Callable[[int, Resources], Generator[Chunk]],
    too_low: int,
    empty: Patterns,
    resources: Resources,
) -> str:
    """A sentence with a higher min_count whose result fits, or "" if none gives any rows."""
    fits, n_rows = empty.total + 1, 0
    hurried, spent = replace(resources, progress=False, patience=_TRIAL_SECONDS), 0.0
    while fits > too_low + 1 and (not n_rows or fits > too_low * _CLOSE_ENOUGH):
        middle = max(math.isqrt(too_low * fits), too_low + 1)
        started = time.monotonic()
        if (found := _trial(chunks_at, middle, hurried)) is None:
            too_low = middle
        else:
            fits, n_rows = middle, found
        spent += min(time.monotonic() - started, 2 * _TRIAL_SECONDS)  # The rest was compiling.
        if spent > _ADVICE_SECONDS * (1 if n_rows else 2):
            break
    return f"min_count={fits} fits, with {n_rows:,} {empty.noun}." if n_rows else ""


def _trial(
    chunks_at: Callable[[int, Resources], Generator[Chunk]], min_count: int, resources: Resources
) -> int | None:
    """The number of rows, or None if they take too much memory or time."""
    n_rows, room = 0, min(resources.memory_limit, _TRIAL_BYTES)
    try:
        with closing(chunks_at(min_count, resources)) as chunks:
            for chunk in chunks:
                n_rows, room = n_rows + count_rows(chunk), room - count_bytes(chunk)
                if room < 0:
                    return None
    except (TooManyPatterns, MemoryError):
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
