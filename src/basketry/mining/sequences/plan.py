"""How a request for sequences becomes a search."""

from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

import numpy as np

from basketry.data.histories import Histories
from basketry.engine.aggregates import Fold, fold_lists
from basketry.engine.columns import Chunk, Ragged, code_type, take_rows
from basketry.engine.sequences.absorbing import Absorption
from basketry.engine.sequences.database import (
    MOST_ENTRIES,
    Gaps,
    build_database,
    renumber,
)
from basketry.engine.sequences.search import SequenceSearch
from basketry.engine.sequences.state import ALL, CHILDLESS, CLOSED, MAXIMAL, Goal
from basketry.errors import TooManyPatterns
from basketry.mining.gathering import gather
from basketry.mining.resources import Resources, size_text
from basketry.mining.sequences.allowance import Allowance
from basketry.query.sequence_limits import SequenceLimits

KINDS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL}
_ACTIVITY = "Mining sequences"
# Comparing patterns takes about this many times the memory of collecting them.
_TRIE_FACTOR = 2


@dataclass(frozen=True)
class SequencePlan:
    data: Histories
    gaps: Gaps
    kind: int
    min_count: int
    min_length: int
    max_length: int | None
    limits: SequenceLimits
    resources: Resources
    allowance: Allowance = field(default_factory=Allowance)

    def no_patterns(self) -> Chunk:
        nothing = np.zeros(1, np.int64)
        events = Ragged(nothing, np.empty(0, code_type(len(self.data.labels))))
        return {"sequence": Ragged(nothing, events), "count": np.empty(0, np.int64)}

    def chunks(self, floor: Callable[[], int] = int) -> Generator[Chunk]:
        """The patterns in dictionary order. Those with a count below `floor()` may be left out."""
        candidates = None
        if self.kind != ALL and self.gaps.expire:
            candidates = self._candidates(floor)
        elif self.kind == MAXIMAL and not self._cuts_branches:
            # Comparing candidates is far quicker than testing each in the data, if they fit.
            with suppress(TooManyPatterns):
                candidates = self._candidates(floor)
        if candidates is None:
            yield from self.resources.run(self.search(floor), _ACTIVITY)
        else:
            yield from self._compared(candidates)

    def search(self, floor: Callable[[], int] = int) -> SequenceSearch:
        data, limits = self.data, self.limits
        # One more than any count is as good as any higher number, and fits a kernel's integers.
        min_count = min(self.min_count, len(data) + 1)
        least = max(min_count, floor())
        kept = data.counts >= (least if self.kind in (ALL, CLOSED) else min_count)
        if self.kind == ALL:
            kept &= limits.allowed
        costs, budget = limits.budget or (np.zeros(len(kept), np.int64), 0)
        goal = Goal(
            kind=self.kind,
            min_count=min_count,
            floor=least,
            min_length=min(self.min_length, MOST_ENTRIES + 1),
            max_length=self._longest,
            codes=np.where(limits.allowed, np.arange(len(kept)), -1)[kept],
            costs=costs[kept],
            budget=budget,
        )
        rows = np.arange(len(data))
        if self.kind != ALL:
            # Short sequences are the quickest to show that no item fits into a pattern.
            rows = np.argsort(data.sequences.flattened().lengths, kind="stable")
        for group in limits.required:
            held = fold_lists(Fold.SUM, group.astype(np.int64), [data.sequences.flattened()])
            rows = rows[held[rows] > 0]
        database = build_database(data.sequences, data.times, self.gaps, renumber(kept), rows)
        spend, memory = self.allowance.spend, self.resources.memory_limit
        return SequenceSearch(database, goal, floor, spend, code_type(len(kept)), memory)

    @property
    def _longest(self) -> int:
        limits = (self.max_length, self.limits.max_length, MOST_ENTRIES)
        return min(limit for limit in limits if limit is not None)

    @property
    def _cuts_branches(self) -> bool:
        limits = self.limits
        return self._longest < MOST_ENTRIES or bool(limits.budget) or not limits.allowed.all()

    def _candidates(self, floor: Callable[[], int]) -> Chunk:
        """The closed or maximal patterns, and some others that they contain.

        Long patterns and those with barred items are evidence, so no such limit is pushed.
        """
        every_item = SequenceLimits(np.ones_like(self.limits.allowed), None, self.limits.required)
        unlimited = replace(self, max_length=None, limits=every_item)
        if self.kind == MAXIMAL:
            unlimited, floor = replace(unlimited, kind=CHILDLESS), int
        found = self.resources.run(unlimited.search(floor), _ACTIVITY)
        room = self.resources.memory_limit // _TRIE_FACTOR
        return gather(found, self.no_patterns(), room, self._too_many_candidates)

    def _too_many_candidates(self, n_candidates: int) -> TooManyPatterns:
        return TooManyPatterns(
            "With max_gap or max_span, closed and maximal patterns are found by comparing "
            f"candidates. There are at least {n_candidates:,}, which is more than memory_limit "
            f"({size_text(self.resources.memory_limit)}) allows. Raise the threshold or "
            "memory_limit, or narrow the gaps."
        )

    def _compared(self, candidates: Chunk) -> Generator[Chunk]:
        comparison = Absorption(
            candidates, self.allowance.spend, equal_counts_only=self.kind == CLOSED
        )
        with closing(self.resources.run(comparison, "Comparing sequences")) as survivors:
            for chunk in survivors:
                lengths = chunk["sequence"].flattened().lengths
                yield take_rows(chunk, np.flatnonzero(lengths <= self._longest))
