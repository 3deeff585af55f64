"""Timing calls side by side in one process."""

import argparse
import gc
import time
from collections.abc import Callable, Sized
from statistics import median
from typing import NamedTuple

import numpy as np

Call = Callable[[], Sized | int]
"""Does the whole job, and returns its result or the number of patterns."""

Clock = Callable[[], float]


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


def alternate(
    *calls: Call, repeats: int = 3, clock: Clock = time.perf_counter, warm_bytes: int = 0
) -> list[Timing]:
    """The median of each call. They take turns, so that a noisy spell slows them all.

    Warm the calls up first: a first run may import modules and compile kernels.

    The host of a virtual machine may take back pages that have been free for a second or so, and
    whoever writes them next pays up to 50 times the usual price. Against that, `warm_bytes` of
    memory are written and freed before each call.
    """

    def turn(call: Call) -> Timing:
        np.empty(warm_bytes, np.uint8)[::4096] = 1
        return timed(call, clock)

    rounds = [[turn(call) for call in calls] for _ in range(repeats)]
    medians = []
    for runs in zip(*rounds, strict=True):
        if len(counts := {run.found for run in runs}) > 1:
            raise RuntimeError(f"one call found different numbers of patterns: {sorted(counts)}")
        medians.append(Timing(median(run.seconds for run in runs), runs[0].found))
    return medians
