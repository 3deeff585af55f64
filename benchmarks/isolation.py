"""Running a call in a process of its own: to measure its memory, and to stop it if need be."""

import multiprocessing
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.timing import Call, timed

# pyfim omits sets of items that are in every basket, and loses some rules on the threshold.
# A peer that close to the right count has done the work, and stays in the race.
_PEER_TOLERANCE = 0.01
_POLL_SECONDS = 0.02
# Caps are on CPU time, which a busy machine does not inflate. This one ends a call that sleeps.
_WALL_SECONDS = 600
_STATUS = Path("/proc/self/status")

# Children fork from a server that has done the slow imports and has run nothing.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(
    ["__main__", "basketry.mining.streams", "mlxtend.frequent_patterns", "rusket", "scipy.sparse"]
)


class Trial(NamedTuple):
    seconds: float
    """CPU time. For a call that was stopped, the time that it was given."""

    found: int | None = None

    growth: int | None = None
    """Peak resident bytes above the warmed-up process. Only Linux can reset the peak."""

    failure: str | None = None
    """'slow', 'memory' or 'crash'; a contest adds 'wrong'."""

    def agrees_with(self, expected: int) -> bool:
        """Whether a peer found about so many patterns, if it finished."""
        return self.found is None or abs(self.found - expected) <= _PEER_TOLERANCE * expected


def isolated(call: Call, warm_up: Call, *, seconds: float = 60, memory: float = 4e9) -> Trial:
    """Run `warm_up`, then measure `call` within the caps. Both must be picklable."""
    receiver, sender = _processes.Pipe(duplex=False)
    child = _processes.Process(target=_measure, args=(call, warm_up, sender), daemon=True)
    child.start()
    sender.close()
    try:
        receiver.recv()
        return _watch(psutil.Process(child.pid), receiver, seconds, memory)
    except (EOFError, psutil.NoSuchProcess):
        return Trial(0, failure="crash")
    finally:
        child.kill()
        child.join()
        receiver.close()


def _watch(child: psutil.Process, receiver: Connection, seconds: float, memory: float) -> Trial:
    start = sum(child.cpu_times()[:2])
    give_up = time.monotonic() + seconds + _WALL_SECONDS
    while not receiver.poll(_POLL_SECONDS):
        spent = sum(child.cpu_times()[:2]) - start
        if child.memory_info().rss > memory:
            return Trial(spent, failure="memory")
        if spent > seconds or time.monotonic() > give_up:
            return Trial(seconds, failure="slow")
    return receiver.recv()


def _measure(call: Call, warm_up: Call, sender: Connection) -> None:
    timed(warm_up)
    before = reset_peak()
    sender.send("warm")
    seconds, found = timed(call, time.process_time)
    sender.send(Trial(seconds, found, peak_bytes() - before if before else None))
    time.sleep(_WALL_SECONDS)  # The parent reads this process's size until it has the message.


def reset_peak() -> int:
    """Set the peak resident size to the present one, and return it."""
    if _STATUS.exists():
        _STATUS.with_name("clear_refs").write_text("5")
    return peak_bytes()


def peak_bytes() -> int:
    if not _STATUS.exists():
        return 0
    return int(_STATUS.read_text().partition("VmHWM:")[2].split()[0]) * 1024
