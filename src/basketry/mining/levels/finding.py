"""Finds the itemsets of one search in which items have ancestors, or thresholds of their own."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Chunk, Ragged, slices_of, take_rows
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.engine.set_families import greatest_superset_counts, have_stored_image
from basketry.engine.set_index import SetIndex, index_sets
from basketry.engine.spans import Ints
from basketry.mining.finding import Finder, count_up_to
from basketry.mining.gathering import gather_sets
from basketry.mining.generators import judged_in_data


class ParentSets(NamedTuple):
    """A level above: the parent of each item there, and the sets that were reported."""

    parents: Ints
    reported: SetIndex


@dataclass(frozen=True, eq=False)
class LevelFinder(Finder):
    ancestors: Ragged | None = None
    """For each item, those that it never shares a set with."""

    thresholds: Ints | None = None
    """For each item; a set must reach the lowest of its items'. None if the query's is enough."""

    above: tuple[ParentSets, ...] = ()
    """A set is examined only if the set of its parents was reported on each of these levels."""

    def projection(self) -> Projection:
        return replace(super().projection(), ancestors=self.ancestors, thresholds=self.thresholds)

    def whole(self) -> Projection | None:
        return None if self.above else super().whole()

    def sets(self, query: ItemsetQuery, within: Projection | None = None) -> Generator[Chunk]:
        if self.above and query.kind in ("closed", "maximal"):
            return self._without_supersets(query)
        if query.kind == "generators" and self.thresholds is not None:
            # Subsets may be infrequent, so the candidates cannot judge each other.
            candidates = self._run(within or self.projection(), query)
            found = judged_in_data(candidates, query, self.tx, self.resources)
        else:
            found = super().sets(query, within)
        return self._examined(found) if self.above else found

    def count(self, query: ItemsetQuery, enough: int | None = None) -> int:
        return count_up_to(self.sets(query), enough) if self.above else super().count(query, enough)

    def _examined(self, chunks: Generator[Chunk]) -> Generator[Chunk]:
        with closing(chunks):
            for chunk in chunks:
                flags = [have_stored_image(chunk["items"], *level) for level in self.above]
                yield take_rows(chunk, np.flatnonzero(np.all(flags, axis=0)))

    def _without_supersets(self, query: ItemsetQuery) -> Generator[Chunk]:
        """The search would take sets that are not examined as evidence.

        A set with any frequent superset has one with one more item, and no lower count.
        """
        longer = query.max_length and query.max_length + 1
        every = ItemsetQuery(query.threshold, "all", query.min_length, longer)
        purpose = f"These {query.kind} sets are chosen from"
        sets = gather_sets(self.sets(every), len(self.tx.labels), self.resources, purpose)
        greatest = greatest_superset_counts(index_sets(sets))
        wanted = greatest < (sets["count"] if query.kind == "closed" else 1)
        wanted &= (sets["items"].lengths != longer) & (sets["count"] >= query.floor)
        for first, stop in slices_of(sets["items"]):
            yield take_rows(sets, first + np.flatnonzero(wanted[first:stop]))
