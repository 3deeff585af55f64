"""Work in a new process, whose peak memory then owes nothing to earlier work."""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

Outcome = TypeVar("Outcome")


def in_new_process(work: Callable[..., Outcome], *args: object, method: str = "spawn") -> Outcome:
    """On Linux a spawned process starts at its parent's peak. One from "forkserver" does not."""
    with ProcessPoolExecutor(1, get_context(method)) as pool:
        return pool.submit(work, *args).result()


def lifetime_peak() -> int:
    """The most bytes that this process has had resident."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
