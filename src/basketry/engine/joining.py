"""Pairs the rows of two tables, skipping those that a sort shows to fail an inequality."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from basketry.engine.columns import Chunk, offsets_of
from basketry.engine.spans import Ints

_STEP_PAIRS = 1 << 16


@dataclass(eq=False)
class PairSearch:
    """A `Search` over pairs. Left row `i` goes with a run of `order` that starts at `firsts[i]`."""

    order: Ints
    firsts: Ints
    offsets: Ints
    """The number of each left row's first pair."""

    chunk_of: Callable[[Ints, Ints], Chunk]
    next_pair: int
    end_pair: int

    @classmethod
    def of(
        cls,
        n_left: int,
        n_right: int,
        inequalities: Sequence[tuple[Ints, Ints]],
        chunk_of: Callable[[Ints, Ints], Chunk],
    ) -> Self:
        """Each inequality gives what a left row needs, and what a right row offers.

        `chunk_of` gets the row numbers of all pairs that meet them, and maybe of others.
        """
        orders = [np.argsort(offers, kind="stable") for _, offers in inequalities]
        choices = (_runs(order, n_left, inequalities) for order in orders or [np.arange(n_right)])
        order, firsts, offsets = min(choices, key=lambda runs: int(runs[2][-1]))
        return cls(order, firsts, offsets, chunk_of, 0, int(offsets[-1]))

    @property
    def remaining(self) -> float:
        return (self.end_pair - self.next_pair) / max(int(self.offsets[-1]), 1)

    def advance(self) -> Chunk:
        pairs = np.arange(self.next_pair, min(self.next_pair + _STEP_PAIRS, self.end_pair))
        self.next_pair += len(pairs)
        left = np.searchsorted(self.offsets, pairs, side="right") - 1
        return self.chunk_of(left, self.order[self.firsts[left] + pairs - self.offsets[left]])

    def split(self) -> Self | None:
        if self.end_pair - self.next_pair < 2 * _STEP_PAIRS:
            return None
        later = replace(self, next_pair=(self.next_pair + self.end_pair) // 2)
        self.end_pair = later.next_pair
        return later


def _runs(
    order: Ints, n_left: int, inequalities: Sequence[tuple[Ints, Ints]]
) -> tuple[Ints, Ints, Ints]:
    """A left row's run reaches from the first to the last right row that offers enough."""
    firsts, ends = np.zeros(n_left, np.int64), np.full(n_left, len(order))
    for needs, offers in inequalities:
        forwards, backwards = (np.maximum.accumulate(offers[order[::step]]) for step in (1, -1))
        firsts = np.maximum(firsts, np.searchsorted(forwards, needs))
        ends = np.minimum(ends, len(order) - np.searchsorted(backwards, needs))
    return order, firsts, offsets_of(np.maximum(ends - firsts, 0))
