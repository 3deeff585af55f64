"""Sets up an itemset search, runs it step by step, and splits it between threads."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from basketry.engine.bounds import Bounds, Gauges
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
    with_end_marks,
)
from basketry.engine.itemsets.frames import COLUMN_BITS
from basketry.engine.itemsets.relatives import Lineage, new_lineage
from basketry.engine.itemsets.state import Goal, Output, Scratch, Source, Stack
from basketry.engine.itemsets.walk import walk
from basketry.engine.merging import merge_if_repetitive
from basketry.engine.spans import Ints
from basketry.errors import BasketryError, TooManyPatterns
from basketry.waiting import interruptibly

KINDS = {
    "all": state.ALL,
    "closed": state.CLOSED,
    "maximal": state.MAXIMAL,
    "generators": state.GENERATORS,
}

# Measured on dense data: with more candidates, frames prune more than blocks save.
_MAX_BLOCK = {"all": 9, "generators": 7, "closed": 8, "maximal": 8}
_MAX_OPTIONAL = 5
_STEP_CYCLES = 10_000_000
# Enough to outweigh the Python between two steps, and little enough to stay in the cache.
_STEP_PATTERNS = 1 << 16
_STEP_CODES = 1 << 19
# The root is visited in one step, which for more entries than this would keep Ctrl-C waiting.
_QUICK_ENTRIES = 10_000_000
_MAX_ENTRIES = 2**31 - 2**8
_MAX_COUNT = 2**63 - 1


@dataclass(frozen=True)
class Projection:
    """The unit of work: the rows that hold `prefix`, in which to look for its supersets."""

    rows: Ragged
    """Item codes as int32, each at most once in a row."""

    n_items: int

    weights: Ints | None = None

    candidates: Ints | None = None
    """For each item, whether it may join a set. The others still judge closed and maximal sets."""

    tiers: Ints | None = None
    """The growth order: items of a lower tier (0 to 2**19 - 1) join a set first."""

    prefix: tuple[int, ...] = ()
    """Items that every set holds, and that `rows` leave out."""

    bounds: Bounds | None = None
    """What every set must meet."""

    ancestors: Ragged | None = None
    """For each item, those that it never shares a set with."""

    thresholds: Ints | None = None
    """An int64 for each item: a set must reach the lowest of its items'."""


@dataclass
class ItemsetQuery:
    min_count: int
    kind: str = "all"
    min_length: int = 1
    max_length: int | None = None

    floor: int = 0
    """Sets below this count are not wanted."""

    floor_rises: bool = False
    """Whether the caller raises `floor` while the search runs."""

    ceiling: int = _MAX_COUNT
    """Sets above this count are not wanted, though some still come."""

    @property
    def threshold(self) -> int:
        """The count to search at. The floor prunes more, but would change which are maximal."""
        return self.min_count if self.kind == "maximal" else max(self.min_count, self.floor)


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
        self._source, total = _source_rows(projection)
        longest = int(np.diff(self._source.offsets).max(initial=0)) + len(projection.prefix)
        self._goal = _goal(projection, query, longest, len(self._source.run_ends), tally)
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
        min_count = min(self._query.threshold, _MAX_COUNT)
        floor = min(max(self._query.floor, min_count), _MAX_COUNT)
        floor = floor if floor <= self._query.ceiling else _MAX_COUNT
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


def _goal(
    projection: Projection, query: ItemsetQuery, longest: int, n_runs: int, tally: bool
) -> Goal:
    n_items, candidates, tiers = projection.n_items, projection.candidates, projection.tiers
    max_length = min(query.max_length or longest, longest)
    min_length = min(query.min_length, longest + 1)
    # Beyond the last row, length must not matter: so a tally with a maximum has one to spare.
    tally_rows = (max_length + 1 if max_length < longest else min_length) + 1
    return Goal(
        kind=KINDS[query.kind],
        min_count=0,
        floor=0,
        ceiling=min(query.ceiling, _MAX_COUNT),
        min_length=min_length,
        max_length=max_length,
        max_optional=longest if tally else _MAX_OPTIONAL,
        max_block=_MAX_BLOCK[query.kind],
        tally_rows=tally_rows if tally else 0,
        n_runs=n_runs,
        allowed=np.ones(n_items, np.uint8) if candidates is None else candidates.astype(np.uint8),
        tiers=np.zeros(n_items, np.int32) if tiers is None else tiers.astype(np.int32),
    )


def _source_rows(projection: Projection) -> tuple[Source, int]:
    """The input, and its total."""
    n_items = projection.n_items
    rows, weights = merge_if_repetitive(projection.rows, projection.weights, n_items)
    total, run_lengths = len(rows), [len(rows)]
    if weights is not None:
        n_bits = int(weights.max(initial=0)).bit_length()
        runs = [np.flatnonzero(weights >> bit & 1) for bit in range(max(n_bits, 1))]
        total, rows, run_lengths = int(weights.sum()), rows[np.concatenate(runs)], [*map(len, runs)]
    source = Source(rows.offsets, rows.values, np.cumsum(run_lengths))
    if with_end_marks(source) > _MAX_ENTRIES or n_items >= 1 << COLUMN_BITS:
        raise BasketryError(
            f"One search takes up to {_MAX_ENTRIES:,} baskets and purchases together, of "
            f"{(1 << COLUMN_BITS) - 1:,} different items. This data has "
            f"{with_end_marks(source):,}, of {n_items:,}."
        )
    return source, total
