"""Timing calls side by side in one process."""

import gc
import time
from collections.abc import Callable, Sized
from statistics import median
from typing import NamedTuple

Call = Callable[[], Sized | int]
"""Does the whole job, and returns its result or the number of patterns."""


class Timing(NamedTuple):
    seconds: float
    found: int


def timed(call: Call, clock: Callable[[], float] = time.perf_counter) -> Timing:
    """One run with the garbage collector off. Freeing the result is not timed."""
    gc.disable()
    try:
        start = clock()
        result = call()
        return Timing(clock() - start, result if isinstance(result, int) else len(result))
    finally:
        result = None
        gc.enable()


def alternate(
    *calls: Call, repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> list[Timing]:
    """The median of each call. They take turns, so that a noisy spell slows them all.

    Warm the calls up first: a first run may import modules and compile kernels.
    """
    rounds = [[timed(call, clock) for call in calls] for _ in range(repeats)]
    medians = []
    for runs in zip(*rounds, strict=True):
        if len(counts := {run.found for run in runs}) > 1:
            raise RuntimeError(f"one call found different numbers of patterns: {sorted(counts)}")
        medians.append(Timing(median(run.seconds for run in runs), runs[0].found))
    return medians
