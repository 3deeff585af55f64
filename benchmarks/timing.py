"""Timing calls side by side in one process."""

import argparse
import gc
import os
import time
from collections.abc import Callable, Sized
from statistics import median
from typing import NamedTuple

import numpy as np

Call = Callable[[], Sized | int]
"""Does the whole job, and returns its result or the number of patterns."""

Clock = Callable[[], float]

WARM_MEMORY = "BASKETRY_WARM_MEMORY"
"""The environment variable that switches `warm_memory` on, here and in child processes."""

_WARM_BYTES = 3 << 30


class Timing(NamedTuple):
    seconds: float
    found: int


def add_clock(parser: argparse.ArgumentParser) -> None:
    """The flag --cpu-time, which chooses the option `clock`."""
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.process_time,
        default=time.perf_counter,
        help="for a busy machine",
    )


def warm_memory() -> None:
    """Write and free more memory than a call needs, if asked to.

    The host of a virtual machine may take back pages that have been free for a second or so.
    Whoever writes them next pays up to 50 times the usual price, which swamps a short call.
    """
    if os.environ.get(WARM_MEMORY):
        np.empty(_WARM_BYTES, np.uint8)[::4096] = 1


def timed(call: Call, clock: Clock = time.perf_counter) -> Timing:
    """One run with the garbage collector off. Freeing the result is not timed."""
    gc.disable()
    try:
        start = clock()
        result = call()
        return Timing(clock() - start, result if isinstance(result, int) else len(result))
    finally:
        result = None
        gc.enable()


def alternate(*calls: Call, repeats: int = 3, clock: Clock = time.perf_counter) -> list[Timing]:
    """The median of each call. They take turns, so that a noisy spell slows them all.

    Warm the calls up first: a first run may import modules and compile kernels.
    """

    def turn(call: Call) -> Timing:
        warm_memory()
        return timed(call, clock)

    rounds = [[turn(call) for call in calls] for _ in range(repeats)]
    medians = []
    for runs in zip(*rounds, strict=True):
        if len(counts := {run.found for run in runs}) > 1:
            raise RuntimeError(f"one call found different numbers of patterns: {sorted(counts)}")
        medians.append(Timing(median(run.seconds for run in runs), runs[0].found))
    return medians
