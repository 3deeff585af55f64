"""Rules on a cluster, from itemsets that stay with their groups.

A side of a rule either holds an item of its itemset's group, and so is in that group too, or is
made of commoner items only. Each group asks the others for the counts of just those sides. That
takes two shuffles, of at most three times the itemsets, and no join of rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from basketry.engine.columns import (
    Chunk,
    Ragged,
    concat_chunks,
    count_rows,
    no_sets,
    take_rows,
)
from basketry.engine.locating import stored_rows
from basketry.engine.set_index import index_sets
from basketry.mining.gathering import gather_sets
from basketry.mining.rules.splitting import Family, RuleQuery, find_rules
from basketry.spark.parcels import NOBODY, Parcel, received, sent
from basketry.spark.searching import ClusterSearch


@dataclass(frozen=True, eq=False)
class ClusterRules:
    """Every subset of a set that `search` finds must be found as well."""

    search: ClusterSearch
    query: RuleQuery
    total: int

    def shuffled_sets(self, rows: DataFrame) -> DataFrame:
        """A partition for each group, with its sets and the sides that it asked for."""
        n_groups = self.search.n_partitions
        return sent(sent(rows, self._asked, n_groups), self._answered, n_groups)

    def rules(self, batches: Iterator[Any]) -> Iterator[Chunk]:
        own, answers = self._sorted_out(batches)
        sets = concat_chunks([own, *(answer.chunk for answer in answers)])
        wanted = np.arange(count_rows(sets)) < count_rows(own)
        family = Family(sets, self._n_items, self.total, wanted=wanted)
        return find_rules(family, self.query, self.search.resources)

    @property
    def _n_items(self) -> int:
        return len(self.search.groups.levels)

    def _asked(self, batches: Iterator[Any]) -> Iterator[Parcel]:
        levels = self.search.groups.levels
        own = self._gathered(self.search.sets(batches))
        if not count_rows(own):
            return
        sets: Ragged = own["items"]
        group = int(levels[sets.values].max())
        yield Parcel(group, own)
        rest = sets.keep_values(levels[sets.values] != group)
        rest = rest[np.flatnonzero((rest.lengths == sets.lengths - 1) & (rest.lengths > 0))]
        wanted = {"items": rest, "count": np.zeros(len(rest), np.int64)}
        is_first = stored_rows(index_sets(wanted), rest) == np.arange(len(rest))
        owners = np.maximum.reduceat(levels[rest.values], rest.offsets[:-1])
        for owner in np.unique(owners).tolist():
            yield Parcel(
                owner, take_rows(wanted, np.flatnonzero(is_first & (owners == owner))), group
            )

    def _answered(self, batches: Iterator[Any]) -> Iterator[Parcel]:
        own, questions = self._sorted_out(batches)
        if not count_rows(own):
            return
        group, index = int(self.search.groups.levels[own["items"].values].max()), index_sets(own)
        yield Parcel(group, own)
        for _, wanted, sender in questions:
            yield Parcel(sender, take_rows(own, stored_rows(index, wanted["items"])), group)

    def _sorted_out(self, batches: Iterator[Any]) -> tuple[Chunk, list[Parcel]]:
        """A group's own sets, and the parcels from other groups."""
        others: list[Parcel] = []

        def own() -> Iterator[Chunk]:
            for parcel in received(batches, no_sets(self._n_items)):
                if parcel.sender == NOBODY:
                    yield parcel.chunk
                else:
                    others.append(parcel)

        return self._gathered(own()), others

    def _gathered(self, chunks: Iterator[Chunk]) -> Chunk:
        return gather_sets((chunk for chunk in chunks), self._n_items, self.search.resources)
