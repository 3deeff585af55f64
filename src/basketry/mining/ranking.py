"""The best patterns by any measure, and what the search may skip once enough are found."""

import math
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from basketry.arguments import one_of
from basketry.engine.columns import Chunk, Ragged, concat_chunks, count_rows, take_rows
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.mining.best import Best
from basketry.mining.streams import Stream
from basketry.query.thresholds import DEFAULT_TOP
from basketry.results.basket_measures import most_reliable_lift
from basketry.results.itemsets import Itemsets
from basketry.results.patterns import Patterns

# While rows are ranked they carry their value, signed so that more is better.
_KEY = "rank key"
_FIRST_BATCH = 512

# Quick upper bounds on the measures that list baskets.
_CEILINGS: Mapping[str, Callable[[Any], Any]] = {
    "customers": lambda found: found.chunk["count"],
    "reliable_lift": lambda found: most_reliable_lift(found.chunk, found.data),
}


@dataclass(frozen=True)
class Ranking:
    top: int
    by: str
    lowest_first: bool = False

    diverse: bool = False
    """Whether to skip a rule all of whose items are in better rules."""


def needs_top(by: str) -> BasketryError:
    return BasketryError(
        f"by={by!r} is the ranking for `top`, which is not given. "
        f"Add top=100, or order all rows with .sort({by!r})."
    )


def itemset_ranking(by: object, top: int | None, threshold: int | None) -> Ranking | None:
    """None stands for the commonest sets, which have a search of their own."""
    by = one_of("by", by, ["count", *Itemsets.measures, *Itemsets.basket_measures])
    if by in ("count", "support"):
        return None
    if top is None and threshold is not None:
        raise needs_top(by)
    return Ranking(top or DEFAULT_TOP, by)


def ranked(stream: Stream[Itemsets], ranking: Ranking) -> Stream[Itemsets]:
    """The best of all that a stream finds."""
    empty = replace(stream.empty, settings={**stream.empty.settings, "by": ranking.by})

    def chunks() -> Generator[Chunk]:
        yield Ranker(ranking, empty, stream.memory_limit).best_of(stream.chunks())

    return replace(stream, empty=empty, chunks=chunks)


class Ranker:
    """Ranks the chunks of one search."""

    def __init__(self, ranking: Ranking, empty: Patterns, memory_limit: int) -> None:
        self._ranking, self._empty = ranking, empty
        keyed = empty.with_chunk(self._keyed(empty.chunk))
        self._kept: Best[Patterns] | _Diverse = (
            _Diverse(keyed, ranking.top)
            if ranking.diverse
            else Best(keyed, ranking.top, _KEY, memory_limit)
        )

    @property
    def bar(self) -> float:
        """A value below which no row is wanted any more. It rises as the search goes on."""
        return -math.inf if self._kept.bar is None else float(self._kept.bar)

    def best_of(self, chunks: Generator[Chunk]) -> Chunk:
        with closing(chunks):
            for chunk in chunks:
                self._add(chunk)
        return {name: column for name, column in self._kept.rows().items() if name != _KEY}

    def _add(self, chunk: Chunk) -> None:
        ceiling = _CEILINGS.get(self._ranking.by)
        if ceiling is None or self._ranking.lowest_first:
            self._kept.add(self._keyed(chunk))
            return
        # The most promising rows go first, and raise the bar for the others.
        ceilings, batch = ceiling(self._empty.with_chunk(chunk)), _FIRST_BATCH
        is_open = np.ones(len(ceilings), np.bool_)
        while len(rows := np.flatnonzero(is_open & (ceilings >= self._bars(chunk)))):
            if len(rows) > batch:
                rows = rows[np.argpartition(-ceilings[rows], batch)[:batch]]
            self._kept.add(self._keyed(take_rows(chunk, rows)))
            is_open[rows], batch = False, 4 * batch

    def _bars(self, chunk: Chunk) -> Any:
        return self._kept.bars(chunk) if isinstance(self._kept, _Diverse) else self.bar

    def _keyed(self, chunk: Chunk) -> Chunk:
        values: Any = self._empty.with_chunk(chunk).values(self._ranking.by)
        keys = -values if self._ranking.lowest_first else values
        return {**chunk, _KEY: np.fmax(keys, -np.inf) if keys.dtype.kind == "f" else keys}


class _Diverse:
    """Keeps the best rule of each item: just those rules bring an item that no better one has.

    Ties break by `lift_lower`, which puts the surer direction of a pair first.
    """

    def __init__(self, empty: Patterns, top: int) -> None:
        self._best, self._top = empty, top
        self._longest = empty.settings.get("max_length") or len(empty.labels)
        self._item_bars = np.full(len(empty.labels), -np.inf)
        self.bar: float | None = None

    def bars(self, chunk: Chunk) -> Any:
        """For each rule, the key that it must reach."""
        left, right = (_least(self._item_bars, chunk[side]) for side in ("lhs", "rhs"))
        return np.maximum(np.minimum(left, right), -np.inf if self.bar is None else self.bar)

    def add(self, chunk: Chunk) -> None:
        chunk = take_rows(chunk, np.flatnonzero(chunk[_KEY] >= self.bars(chunk)))
        if not count_rows(chunk):
            return
        found = self._best.with_chunk(concat_chunks([self._best.chunk, chunk]))
        found = found.sort(_KEY, "lift_lower", "lhs", "rhs")
        firsts = np.full(len(self._item_bars), len(found))
        for side in (found.chunk["lhs"], found.chunk["rhs"]):
            np.minimum.at(firsts, side.values, side.owners())
        shown = np.flatnonzero(firsts < len(found))
        rows, keys = np.sort(firsts[shown]), found.chunk[_KEY]
        self._item_bars[shown] = keys[firsts[shown]]
        # One later rule can displace several, but so many items always need `top` rules.
        if len(rows) >= (enough := self._top * self._longest):
            self.bar = float(keys[rows[enough - 1]])
        self._best = found.take(np.unique(rows[:enough]))

    def rows(self) -> Chunk:
        return self._best.head(self._top).chunk


def _least(values: Ints, lists: Ragged) -> Any:
    if len(lists.values) == len(lists):
        return values[lists.values]
    return np.minimum.reduceat(values[lists.values], lists.offsets[:-1])
