"""The threads that run a search: order, memory, sharing of work and failure."""

import threading
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from basketry.engine.running import run_search

STEP_BYTES = 8


@dataclass
class Counting:
    """Finds the numbers from `first` to `stop`, one in each step."""

    first: int
    stop: int
    fails_at: int = -1
    steps: list = field(default_factory=list)

    @property
    def remaining(self):
        return (self.stop - self.first) / 10_000

    def advance(self):
        if self.first == self.fails_at:
            raise ValueError("broken step")
        self.first += 1
        self.steps.append(self.first)
        return {"number": np.array([self.first - 1])}

    def split(self):
        if self.stop - self.first < 2:
            return None
        later = replace(self, first=(self.first + self.stop) // 2)
        self.stop = later.first
        return later


def run(search, threads, backlog_bytes):
    return run_search(search, threads=threads, on_progress=bool, backlog_bytes=backlog_bytes)


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("backlog_steps", [0, 1, 100, 10_000])
def test_chunks_come_in_order_and_within_the_backlog(threads, backlog_steps):
    search, numbers = Counting(0, 1500), []
    for chunk in run(search, threads, backlog_steps * STEP_BYTES):
        numbers += chunk["number"].tolist()
        assert len(search.steps) - len(numbers) <= backlog_steps + threads + 1
    assert numbers == list(range(1500))


def test_a_failing_step_reaches_the_caller():
    with pytest.raises(ValueError, match="broken step"):
        list(run(Counting(0, 1000, fails_at=700), 2, 10**6))


def test_closing_stops_the_threads():
    before = set(threading.enumerate())
    chunks = run(Counting(0, 10**12), 3, 1000)
    for _ in range(20):
        next(chunks)
    assert set(threading.enumerate()) > before
    chunks.close()
    assert set(threading.enumerate()) <= before
