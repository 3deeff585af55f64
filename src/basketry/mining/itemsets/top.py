"""The commonest itemsets, found with a threshold that rises as they turn up.

Ties break by item order, and there can be 2**100 of them. So once many sets tie with the last of
the best, the search goes on for higher counts only. If that count is still the last one at the
end, the first ties are found by going down the tree of prefixes in item order.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from basketry.engine.columns import Chunk, concat_chunks, count_rows, offsets_of, take_rows
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns
from basketry.mining.best import Best, too_many_to_rank
from basketry.results.itemsets import Itemsets

# Sorting this many ties takes a few hundredths of a second.
_MOST_TIES = 50_000
# And so many take seconds.
_MOST_LISTED_TIES = 10_000_000
# A generator is judged in the baskets, which takes so many times as long.
_GENERATOR_COST = 50
# A branch may have countless candidates and few generators. Its own branches rule out more.
_MOST_GENERATOR_CHUNKS = 8


@dataclass(frozen=True)
class TopItemsets:
    sets: Callable[[ItemsetQuery, Projection | None], Generator[Chunk]]
    """Finds the sets that are wanted, anywhere or within a projection."""

    whole: Projection | None
    """The data; None if `sets` cannot search a part of it, so that every tie has to be listed."""

    empty: Itemsets
    memory_limit: int

    def chunks(self, query: ItemsetQuery, top: int) -> Generator[Chunk]:
        rows, flooded = self._rise(query, top)
        if flooded:
            last = int(rows["count"][-1])
            above = take_rows(rows, np.flatnonzero(rows["count"] > last))
            ties = self._first_ties(replace(query, floor=last), top - count_rows(above))
            rows = concat_chunks([above, ties])
        yield rows

    def last_count(self, query: ItemsetQuery, top: int) -> int:
        """The count of the last of the best, or the threshold if there are fewer sets."""
        for floor in [*self._trial_floors(query), query.floor]:
            counts = self._highest_counts(replace(query, floor=floor, floor_rises=True), top)
            if len(counts) == top:
                return int(counts.min())
        return query.min_count

    def _highest_counts(self, query: ItemsetQuery, top: int) -> Ints:
        """Which sets have these counts does not matter, so no tie is listed and no set is kept."""
        counts: Ints = np.empty(0, np.int64)
        with closing(self.sets(query, None)) as chunks:
            for chunk in chunks:
                counts = np.concatenate([counts, chunk["count"]])
                if len(counts) >= top:
                    counts = np.partition(counts, -top)[-top:]
                    query.floor = max(query.floor, int(counts[0]) + 1)
                if 3 * counts.nbytes > self.memory_limit:
                    raise too_many_to_rank(self.empty.noun, self.memory_limit)
        return counts

    def _rise(self, query: ItemsetQuery, top: int) -> tuple[Chunk, bool]:
        """The best rows, and whether some ties with the last of them were skipped."""
        for floor in self._trial_floors(query):
            rows, flooded = self._rise_from(replace(query, floor=floor), top)
            if count_rows(rows) == top:
                return rows, flooded
        return self._rise_from(query, top)

    def _trial_floors(self, query: ItemsetQuery) -> list[int]:
        """Sets that meet a `where` may turn up too seldom to raise a low threshold in time."""
        if self.whole is None or self.whole.candidates is None or query.kind == "maximal":
            return []
        floors = [*(4**power for power in range(31, 0, -1)), 2]
        return [floor for floor in floors if query.threshold < floor <= self.empty.total // 64]

    def _rise_from(self, query: ItemsetQuery, top: int) -> tuple[Chunk, bool]:
        query = replace(query, floor_rises=True)
        best = Best(self.empty, top, "count", self.memory_limit)
        level, n_ties = 0, 0
        with closing(self.sets(query, None)) as chunks:
            for chunk in chunks:
                best.add(chunk)
                if best.bar is not None:
                    n_ties = n_ties * (best.bar == level) + np.sum(chunk["count"] == best.bar)
                    level = int(best.bar)
                    skips_ties = bool(n_ties > top + _most_ties(query))
                    query.floor = max(query.floor, level + skips_ties)
        rows = best.rows()
        return rows, best.bar is not None and query.floor > best.bar

    def _first_ties(self, query: ItemsetQuery, n_wanted: int) -> Chunk:
        """The first sets, in item order, whose count is the query's floor."""
        query = replace(query, floor_rises=True)
        first = Best(self.empty, n_wanted, "count", self.memory_limit)
        if self.whole is None:
            return self._first_of_all_ties(query, first, n_wanted + _MOST_LISTED_TIES)
        branches = [iter([self.whole])]
        while branches and first.bar is None:
            if (branch := next(branches[-1], None)) is None:
                branches.pop()
                continue
            ties = self._ties_if_few(query, branch, n_wanted + _most_ties(query))
            if ties is None:
                prefix_alone = replace(branch, candidates=np.zeros(branch.n_items, np.bool_))
                ties = self._ties_if_few(query, prefix_alone, 1)
                branches.append(_branches(branch, query.floor))
            for chunk in ties or ():
                first.add(chunk)
        return first.rows()

    def _first_of_all_ties(self, query: ItemsetQuery, first: Best[Itemsets], most: int) -> Chunk:
        with closing(self.sets(query, None)) as chunks:
            for chunk in chunks:
                first.add(ties := _with_count(chunk, query.floor))
                if (most := most - count_rows(ties)) < 0:
                    raise TooManyPatterns(
                        f"More than {_MOST_LISTED_TIES:,} itemsets tie for the last places, with a "
                        f"count of {query.floor:,}. Only the default search in memory can order so "
                        'many. Set max_length, or use kind="closed".'
                    )
        return first.rows()

    def _ties_if_few(
        self, query: ItemsetQuery, branch: Projection, most: int
    ) -> list[Chunk] | None:
        ties = []
        with closing(self.sets(query, branch)) as chunks:
            for chunk in chunks:
                ties.append(_with_count(chunk, query.floor))
                most -= count_rows(ties[-1])
                if most < 0 or (query.kind == "generators" and len(ties) > _MOST_GENERATOR_CHUNKS):
                    return None
        return ties


def _most_ties(query: ItemsetQuery) -> int:
    return _MOST_TIES // (_GENERATOR_COST if query.kind == "generators" else 1)


def _with_count(chunk: Chunk, count: int) -> Chunk:
    return take_rows(chunk, np.flatnonzero(chunk["count"] == count))


def _branches(parent: Projection, min_count: int) -> Iterator[Projection]:
    """For each frequent candidate in turn, the sets that hold it and no earlier one."""
    rows, weights, items = parent.rows, parent.weights, np.arange(parent.n_items)
    holders = rows.owners()[np.argsort(rows.values, kind="stable")]
    starts = offsets_of(np.bincount(rows.values, minlength=parent.n_items))
    counts = starts if weights is None else offsets_of(weights[holders])[starts]
    candidates = np.diff(counts) >= min_count
    if parent.candidates is not None:
        candidates &= parent.candidates
    for item in np.flatnonzero(candidates).tolist():
        own = holders[starts[item] : starts[item + 1]]
        taken, others = rows[own], items != item
        if (ancestors := parent.ancestors) is not None:
            others[ancestors[item : item + 1].values] = False
            others[ancestors.owners()[ancestors.values == item]] = False
        yield replace(
            parent,
            rows=taken.keep_values(others[taken.values]),
            weights=None if weights is None else weights[own],
            candidates=candidates & (items > item),
            prefix=(*parent.prefix, item),
        )
