"""One workload: find the fastest peer, then time basketry against it."""

import multiprocessing
import os
import time
from collections.abc import Callable, Collection, Sized
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

from llvmlite.binding import get_host_cpu_features

import basketry as bk
from benchmarks.datasets import Workload, read_lists
from benchmarks.isolation import Trial, isolated
from benchmarks.peers import PEERS, Miner, Peer
from benchmarks.timing import Call, Clock, Timing, alternate, timed

_LONGEST_SECONDS = 60
# Only runs this long show the gain from a second thread rather than the cost of starting it.
_WORTH_THREADS_SECONDS = 0.3
# A peer that takes longer is timed once: noise is then a small share, and repeats take minutes.
_REPEATED_UNDER_SECONDS = 2
_WARM_HEADROOM = 1.25
_MANY_ITEMS = 400
_TINY_BASKETS = [[1, 2, 3], [1, 2], [2, 3], [1, 3], [1, 2, 3, 4], [4, 5]] * 4

_InTurns = Callable[..., list[Timing]]


@dataclass(frozen=True)
class Outcome:
    workload: Workload
    ours: Timing
    our_growth: int | None
    trials: dict[Peer, Trial]
    """One run of each peer, alone in a process."""

    rival: Peer | None
    theirs: Timing | None
    """The fastest peer's median, taking turns with basketry."""

    two_threads: float | None
    """The speed-up over one thread, from built transactions."""

    narrow: Timing | None
    """basketry without AVX-512."""

    @property
    def right(self) -> bool:
        return all(one.found == self.workload.expected for one in (self.ours, self.narrow) if one)

    @property
    def speed(self) -> float | None:
        return self.theirs.seconds / self.ours.seconds if self.theirs else None

    @property
    def narrow_speed(self) -> float | None:
        return self.theirs.seconds / self.narrow.seconds if self.theirs and self.narrow else None

    @property
    def pyfim_growth(self) -> int | None:
        """The leaner of the pyfim miners that finished."""
        growths = (trial.growth for peer, trial in self.trials.items() if peer.library == "pyfim")
        return min((growth for growth in growths if growth is not None), default=None)


def ours(source: Any, workload: Workload, threads: int = 1, **options: Any) -> Sized | int:
    """basketry's answer to a workload, as a labelled frame."""
    options |= {"min_count": workload.min_count, "threads": threads, "progress": False}
    match workload.task:
        case "count":
            return bk.count_itemsets(source, **options)
        case "sequences":
            result = bk.sequences(source, **options)
        case "rules":
            result = bk.rules(source, min_confidence=workload.min_confidence, **options)
        case "rules_one_rhs":
            result = bk.rules(source, min_confidence=workload.min_confidence, max_rhs=1, **options)
        case kind:
            result = bk.itemsets(source, kind=kind, **options)
    return result.to_polars()


def process_without_avx512() -> Executor | None:
    """A process whose kernels do without AVX-512; None if this CPU has none anyway."""
    features = get_host_cpu_features().flatten()
    if "+avx512" not in features:
        return None
    process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with patch.dict(os.environ, NUMBA_CPU_FEATURES=features.replace("+avx512", "-avx512")):
        process.submit(int).result()
    return process


def _ours_alone(workload: Workload, in_turns: _InTurns) -> Timing:
    call = _calls(ours, workload)[0]
    timed(call)
    return in_turns(call)[0]


def contest(
    workload: Workload,
    libraries: Collection[str],
    narrow_process: Executor | None,
    *,
    repeats: int = 3,
    patience: float = 1,
    warm_memory: bool = False,
    clock: Clock = time.perf_counter,
) -> Outcome:
    """Measure a workload. A peer is stopped once it is past both `patience` and the best time."""
    our_call, our_warm_up = _calls(ours, workload)
    timed(our_call)
    alone = isolated(our_call, our_warm_up, seconds=_LONGEST_SECONDS)
    trials = _try_peers(workload, libraries, patience)
    finishers = [peer for peer, trial in trials.items() if not trial.failure]
    rival = min(finishers, key=lambda peer: trials[peer].seconds, default=None)
    theirs = rival and Timing(trials[rival].seconds, trials[rival].found)
    needed = max(alone.growth or 0, (rival and trials[rival].growth) or 0)
    warm_bytes = int(_WARM_HEADROOM * needed) * warm_memory
    in_turns = partial(alternate, repeats=repeats, clock=clock, warm_bytes=warm_bytes)
    if theirs and (warm_memory or theirs.seconds < _REPEATED_UNDER_SECONDS):
        their_call, their_warm_up = _calls(rival.mine, workload, rival.prepare)
        timed(their_warm_up)
        mine, theirs = in_turns(our_call, their_call)
    else:
        (mine,) = in_turns(our_call)
    two_threads = _two_threads(workload, mine, partial(in_turns, clock=time.perf_counter))
    narrow = narrow_process and narrow_process.submit(_ours_alone, workload, in_turns).result()
    return Outcome(workload, mine, alone.growth, trials, rival, theirs, two_threads, narrow)


def _calls(
    mine: Miner, workload: Workload, prepare: Callable[[Any], Any] | None = None
) -> tuple[Call, Call]:
    """The real call, and one on a few rows that loads the same code and takes no memory."""
    rows = read_lists(workload.file)
    tiny: Any = _TINY_BASKETS
    if workload.task == "sequences":
        tiny = [[[item] for item in basket] for basket in tiny]
    if prepare:
        rows, tiny = prepare(rows), prepare(tiny)
    return partial(mine, rows, workload), partial(mine, tiny, workload._replace(min_count=2))


def _try_peers(
    workload: Workload, libraries: Collection[str], patience: float
) -> dict[Peer, Trial]:
    trials = {}
    cap: float = _LONGEST_SECONDS
    for peer in _likeliest_first(workload, libraries):
        trial = isolated(*_calls(peer.mine, workload, peer.prepare), seconds=cap)
        if trial.found is not None:
            if not trial.agrees_with(workload.expected):
                trial = trial._replace(failure="wrong")
            else:
                cap = min(cap, max(trial.seconds, patience))
        trials[peer] = trial
    return trials


def _likeliest_first(workload: Workload, libraries: Collection[str]) -> list[Peer]:
    """The best time so far caps the other peers. Eclat tends to win where there are many items."""
    peers = [peer for peer in PEERS.get(workload.task, ()) if peer.library in libraries]
    if workload.task != "sequences" and len(set().union(*read_lists(workload.file))) > _MANY_ITEMS:
        peers.sort(key=lambda peer: (peer.library, peer.algorithm) != ("pyfim", "eclat"))
    return peers


def _two_threads(workload: Workload, from_lists: Timing, in_turns: _InTurns) -> float | None:
    if from_lists.seconds < _WORTH_THREADS_SECONDS:
        return None
    rows = read_lists(workload.file)
    built = bk.histories(rows) if workload.task == "sequences" else bk.transactions(rows)
    one, two = in_turns(*(partial(ours, built, workload, n) for n in (1, 2)))
    if not one.found == two.found == from_lists.found:
        raise RuntimeError(f"{workload}: {one.found} patterns on one thread, {two.found} on two")
    return one.seconds / two.seconds if one.seconds >= _WORTH_THREADS_SECONDS else None
