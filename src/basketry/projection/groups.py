"""Divides the leaders of a task into groups, and deals rows out to them.

Sizes and work are estimated from item counts alone, as if items were independent. That takes no
pass over the rows. A group that turns out too large is divided again.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from basketry.algorithms.rows import Rows
from basketry.engine.projecting import COMPANION, LEFT_OUT, projected_rows
from basketry.engine.spans import Floats, Ints
from basketry.projection.tasks import BYTES_PER_ENTRY, BYTES_PER_ROW, Task

# Long rows hold more items than independence predicts, and are in more projections.
_HEADROOM = 1.3
# Finding and writing a set costs about as much as reading this many items of rows.
_SET_COST = 50
_COMMON_ITEMS = 256
_STEPS_PER_HALVING = 8


class Census(NamedTuple):
    """What is known of some rows."""

    counts: Ints
    total: int
    n_rows: int


@dataclass(frozen=True, eq=False)
class Groups:
    task: Task

    cuts: list[int]
    """Group `g` is `task.ranked[cuts[g]:cuts[g + 1]]`."""

    levels: Ints

    nbytes: float
    """About the memory that all projections together would take."""

    @classmethod
    def of(cls, task: Task, census: Census, *, room: float, least: int, most: int) -> Self:
        """Groups that each fit in `room` bytes, and are at most a `least`-th of the work."""
        estimates = _Estimates(task, census)
        while len(cuts := estimates.cuts(room / _HEADROOM, least, most)) > most + 1:
            room, least = room * 1.5, max(least * 2 // 3, 1)
        levels = np.full(len(census.counts), LEFT_OUT, np.int32)
        if task.needs_evidence:
            levels[census.counts >= task.query.threshold] = COMPANION
        levels[task.ranked] = COMPANION
        levels[task.leaders] = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
        nbytes = sum(estimates.sizes(first, stop)[-1] for first, stop in pairwise(cuts))
        return cls(task, cuts, levels, float(nbytes))

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def __getitem__(self, number: int) -> Task:
        return self.task.part(self.cuts[number], self.cuts[number + 1])

    def deal(
        self, rows: Rows, *, below: int | None = None, once: bool = False
    ) -> Iterator[tuple[int, Rows]]:
        """Each group's share of some rows. With `once`, a row goes to its last group only."""
        below, whole = len(self) if below is None else below, self.task.needs_evidence
        shares = projected_rows(
            rows.baskets, self.levels, len(self), below=below, once=once, whole=whole
        )
        return ((number, Rows(baskets, rows.weights[own])) for number, own, baskets in shares)


class _Estimates:
    def __init__(self, task: Task, census: Census) -> None:
        self._task, self._census = task, census
        total = max(census.total, 1)
        self._shares: Floats = census.counts[task.ranked] / total
        self._before = np.append(0, np.cumsum(self._shares))
        self._absent = np.append(0, np.cumsum(np.log1p(-np.minimum(self._shares, 1 - 1e-12))))
        self._evidence = census.counts[census.counts >= task.query.threshold].sum() / total

    def sizes(self, first: int, stop: int) -> Floats:
        """The bytes for a group that starts at `first`, for each end up to `stop`."""
        ends = slice(first + 1, stop + 1)
        own = self._before[ends] - self._before[first]
        holding = -np.expm1(self._absent[ends] - self._absent[first])
        others = self._evidence - own if self._task.needs_evidence else self._before[first]
        per_row = BYTES_PER_ENTRY * (own + holding * others) + BYTES_PER_ROW * holding
        sizes: Floats = np.maximum.accumulate(per_row) * self._census.n_rows
        return sizes

    def cuts(self, room: float, least: int, most: int) -> list[int]:
        """Where groups start and end. It gives up after one more than `most` of them."""
        cuts, end = [self._task.n_companions], len(self._shares)
        done = np.append(0, np.cumsum(self._work())) if least > 1 else None
        while (first := cuts[-1]) < end and len(cuts) <= most + 1:
            stop = first + int(np.searchsorted(self.sizes(first, end), room, side="right"))
            if done is not None and (n_left := least - len(cuts) + 1) > 1:
                fair = done[first] + (done[end] - done[first]) / n_left
                stop = min(stop, int(np.abs(done - fair).argmin()), end - 1)
            cuts.append(max(stop, first + 1))
        return cuts

    def _work(self) -> Floats:
        """For each item, reading its rows and finding the sets in which it is the rarest."""
        read = self._evidence if self._task.needs_evidence else self._before[:-1]
        work: Floats = self._shares * self._census.n_rows * (1 + read) + _SET_COST * self._sets()
        return work

    def _sets(self) -> Floats:
        """A set is frequent while the halvings of its items' shares add up to less than a limit."""
        steps = np.rint(-np.log2(np.maximum(self._shares, 1e-18)) * _STEPS_PER_HALVING).astype(int)
        headroom = max(self._census.total / self._task.query.threshold, 1)
        limit = round(math.log2(headroom) * _STEPS_PER_HALVING)
        within = np.ones(limit + 1)  # How many sets of the items so far take up to so many steps.
        sets = np.empty(len(steps))
        for place, step in enumerate(np.minimum(steps[:_COMMON_ITEMS], limit).tolist()):
            sets[place] = within[limit - step]
            within[step:] = within[step:] + within[: limit + 1 - step]
        sets[_COMMON_ITEMS:] = within[np.maximum(limit - steps[_COMMON_ITEMS:], 0)]
        return sets
