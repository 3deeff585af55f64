"""Runs an itemset search step by step, and splits it between threads."""

import copy
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from basketry.engine.bounds import Gauges
from basketry.engine.columns import Chunk, Ragged
from basketry.engine.itemsets import state
from basketry.engine.itemsets.arrays import (
    codes_in,
    copy_stack,
    first_stack,
    grown,
    new_output,
    new_root_store,
    new_scratch,
)
from basketry.engine.itemsets.preparing import goal_of, source_of
from basketry.engine.itemsets.relatives import Lineage, new_lineage
from basketry.engine.itemsets.request import MAX_COUNT, ItemsetQuery, Projection
from basketry.engine.itemsets.state import Output, Scratch, Stack
from basketry.engine.itemsets.walk import walk
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns
from basketry.waiting import interruptibly

_STEP_CYCLES = 10_000_000
# Enough to outweigh the Python between two steps, and little enough to stay in the cache.
_STEP_PATTERNS = 1 << 16
_STEP_CODES = 1 << 19
# The root is visited in one step, which for more entries than this would keep Ctrl-C waiting.
_QUICK_ENTRIES = 10_000_000


class _WorkSpace(NamedTuple):
    """What each thread has for itself."""

    scratch: Scratch
    output: Output
    gauges: Gauges | None
    lineage: Lineage | None


class ItemsetSearch:
    """A `Search` whose chunks hold `items` and `count`.

    With `tally`, they hold how many `sets` were found of each `length` with each number of
    `optional` items instead; `sets_in_tally` multiplies that out.
    """

    def __init__(
        self, projection: Projection, query: ItemsetQuery, memory_limit: int, *, tally: bool = False
    ) -> None:
        self._projection, self._query, self._memory_limit = projection, query, memory_limit
        self._n_items = n_items = projection.n_items
        self._source, total = source_of(projection)
        longest = int(np.diff(self._source.offsets).max(initial=0)) + len(projection.prefix)
        self._goal = goal_of(projection, query, longest, len(self._source.run_ends), tally)
        self._stack = first_stack(self._source, total, n_items, projection.prefix, longest)
        if projection.bounds is not None:
            self._stack.frames[0]["unsettled"] = projection.bounds.every_clause
        self._root_store = new_root_store(self._source, n_items)
        self._nodes = np.zeros(1, state.NODE)
        self._longest = longest
        self._work_space: _WorkSpace | None = None
        # Finished pieces leave their memory, with the root frame in it, to later ones.
        self._spares: list[tuple[Stack, _WorkSpace]] = []
        self.remaining = 1.0

    def advance(self) -> Chunk | None:
        space = self._work_space = self._work_space or self._new_work_space()
        node = self._nodes[0]
        node["effort"] = node["n_patterns"] = 0
        min_count = min(self._query.threshold, MAX_COUNT)
        floor = min(max(self._query.floor, min_count), MAX_COUNT)
        floor = floor if floor <= self._query.ceiling else MAX_COUNT
        goal = self._goal._replace(min_count=min_count, floor=floor)
        source, root_store, stack = self._source, self._root_store, self._stack
        step = partial(walk, goal, source, root_store, stack, self._nodes, *space, _STEP_CYCLES)
        is_long = len(source.entries) > _QUICK_ENTRIES and node["depth"] == 0
        if not (interruptibly(step) if is_long else step()):
            self._make_room(space)
        output = space.output
        self.remaining = self._remaining_share()
        chunk = self._take_tally(output.tally) if goal.tally_rows else self._take_sets(output)
        if not self.remaining:
            self._spares.append((self._stack, space))
        return chunk

    def split(self) -> Self | None:
        """Hand over the later children of the shallowest frame that has any to spare."""
        top = int(self._nodes[0]["depth"])
        for depth, (first, end, _) in enumerate(self._child_ranges()):
            if end - first > (depth == top):
                later = copy.copy(self)
                spare, later._work_space = self._spares.pop() if self._spares else (None, None)
                later._stack = copy_stack(self._stack, depth, spare)
                later._nodes = np.zeros(1, state.NODE)
                later._nodes[0]["depth"] = depth
                middle = (first + end) // 2
                self._stack.frames[depth]["end_child"] = middle
                later._stack.frames[depth]["next_child"] = middle
                self.remaining, later.remaining = self._remaining_share(), later._remaining_share()
                return later
        return None

    def _child_ranges(self) -> Iterator[tuple[int, int, int]]:
        frames = self._stack.frames[: self._nodes[0]["depth"] + 1]
        fields = (frames[name].tolist() for name in ("next_child", "end_child", "n_candidates"))
        return zip(*fields, strict=True)

    def _remaining_share(self) -> float:
        """A child's share of its frame is taken to grow with its number of candidates."""
        ranges = list(self._child_ranges())
        if len(ranges) <= 1:
            return float(any(first < end for first, end, _ in ranges))
        share, remaining = 1.0, math.ulp(0)
        for first, end, n_children in ranges[1:]:
            remaining += share * (end**2 - first**2) / n_children**2
            share *= max(2 * first - 1, 0) / n_children**2
        return remaining

    def _new_work_space(self) -> _WorkSpace:
        tally = np.zeros(self._goal.tally_rows * (self._longest + 1), np.int64)
        projection, bounds = self._projection, self._projection.bounds
        return _WorkSpace(
            new_scratch(self._source, self._n_items, self._longest),
            new_output(_STEP_PATTERNS, _STEP_CODES, self._n_items, tally),
            None if bounds is None else bounds.new_gauges(),
            new_lineage(projection.ancestors, projection.thresholds, self._goal),
        )

    def _make_room(self, space: _WorkSpace) -> None:
        node, stack, output = self._nodes[0], self._stack, space.output
        needed = 8 * node["arena_needed"] + 4 * node["store_needed"] * (node["depth"] > 0)
        if needed > max(self._memory_limit, stack.arena.nbytes + stack.store.nbytes):
            raise TooManyPatterns(
                "The search itself needs more than memory_limit allows. Raise min_support or "
                "min_count, set max_length, or raise memory_limit."
            )
        if node["arena_needed"] > len(stack.arena):
            self._stack = stack._replace(arena=grown(stack.arena, 2 * node["arena_needed"]))
        elif node["depth"] > 0 and node["store_needed"] > len(stack.store):
            self._stack = stack._replace(store=grown(stack.store, 2 * node["store_needed"]))
        room = len(output.counts), len(codes_in(output))
        sizes = max(node["patterns_needed"], room[0]), max(node["codes_needed"], room[1])
        if sizes != room:
            larger = new_output(*sizes, self._n_items, output.tally)
            self._work_space = space._replace(output=larger)

    def _take_sets(self, output: Output) -> Chunk | None:
        if not (n_patterns := self._nodes[0]["n_patterns"]):
            return None
        offsets = output.offsets[: n_patterns + 1].copy()
        codes = codes_in(output)[: offsets[-1]].copy()
        return {"items": Ragged(offsets, codes), "count": output.counts[:n_patterns].copy()}

    def _take_tally(self, tally: Ints) -> Chunk:
        cells = np.flatnonzero(tally)
        lengths, optional = np.divmod(cells, self._longest + 1)
        chunk = {"length": lengths, "optional": optional, "sets": tally[cells]}
        tally[cells] = 0
        return chunk


def sets_in_tally(tally: Chunk, query: ItemsetQuery) -> int:
    """The number of itemsets that a tally stands for, within the query's length limits."""
    total = 0
    columns = (tally[name].tolist() for name in ("length", "optional", "sets"))
    for length, n_optional, n_sets in zip(*columns, strict=True):
        too_few = range(min(query.min_length - length, n_optional + 1))
        ways = 2**n_optional
        if query.max_length is not None and query.max_length - length < n_optional:
            ways = sum(math.comb(n_optional, k) for k in range(query.max_length - length + 1))
        total += n_sets * (ways - sum(math.comb(n_optional, k) for k in too_few))
    return total
