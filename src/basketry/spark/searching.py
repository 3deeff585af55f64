"""An itemset search on a cluster, after PFP (Li et al., 2008).

Each partition cuts its baskets down for every group of items, one shuffle brings a group's rows
together, and a task mines them as if they were a projection on disk. No step keeps any state, so
Spark can repeat whatever a lost executor held.
"""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from pyspark.sql import DataFrame

from basketry.algorithms.rows import Rows
from basketry.data.large.scratch import ScratchFile
from basketry.engine.columns import Chunk
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.engine.projecting import LEFT_OUT
from basketry.mining.finding import search_each
from basketry.mining.resources import Resources
from basketry.projection.groups import Census, Groups
from basketry.projection.splitting import Splitter
from basketry.projection.tasks import Task, no_rows
from basketry.spark.baskets import SparkTransactions, encoded, in_runs
from basketry.spark.parcels import Parcel, in_fixed_order, received, sent

_MOST_GROUPS = 4096
_NO_ROWS = {"items": no_rows(0).rows, "weights": np.empty(0, np.int64)}


@dataclass(frozen=True, eq=False)
class ClusterSearch:
    """What executors need to know. It holds no DataFrame, so it can be sent to them."""

    groups: Groups

    resources: Resources
    """Those of one task."""

    @classmethod
    def of(
        cls,
        tx: SparkTransactions,
        scope: Projection,
        query: ItemsetQuery,
        resources: Resources,
        partitions: int | None,
    ) -> Self:
        least = partitions or tx.frame.sparkSession.sparkContext.defaultParallelism
        task, census = Task.of(scope, query, tx.counts), Census(tx.counts, tx.total, tx.total)
        return cls(plan_groups(task, census, resources.memory_limit, least), resources)

    @property
    def n_partitions(self) -> int:
        return max(len(self.groups), 1)

    def shuffled_rows(self, tx: SparkTransactions) -> DataFrame:
        """Parcels of rows, with a partition for each group."""
        codes = np.flatnonzero(self.groups.levels != LEFT_OUT).astype(np.int32)
        values = tx.values.gather(codes).to_arrow()

        def dealt(batches: Iterator[Any]) -> Iterator[Parcel]:
            for lists in in_runs(batches):
                rows = Rows(encoded(lists, values, codes), np.ones(len(lists), np.int64))
                for group, own in self.groups.deal(rows):
                    yield Parcel(group, {"items": own.baskets, "weights": own.weights})

        return sent(in_fixed_order(tx.frame), dealt, self.n_partitions)

    def mined(self, batches: Iterator[Any]) -> Iterator[Parcel]:
        """The sets of the group whose rows these are."""
        parcels = received(batches, _NO_ROWS)
        if (first := next(parcels, None)) is None:
            return
        task, scratch = self.groups[first.group], self.resources.disk.scratch or _spark_scratch()
        splitter = Splitter(self.resources.memory_limit, scratch, self.resources.disk.way)
        with closing(ScratchFile(scratch)) as file:
            shelf = splitter.new_shelf(file, task.scope.n_items)
            for parcel in chain([first], parcels):
                shelf.add(parcel.chunk["items"], parcel.chunk["weights"])
            for chunk in search_each(splitter.within(task, shelf), task.query, self.resources):
                yield Parcel(first.group, chunk)

    def sets(self, batches: Iterator[Any]) -> Iterator[Chunk]:
        return (parcel.chunk for parcel in self.mined(batches))


def plan_groups(task: Task, census: Census, memory_limit: int, n_cores: int) -> Groups:
    """A group for each core, or more if the rows of one would not fit in a task's memory."""
    room, most = Splitter(memory_limit).room, max(n_cores, _MOST_GROUPS)
    return Groups.of(task, census, room=room, least=n_cores, most=most)


def _spark_scratch() -> Path | None:
    folders = os.environ.get("SPARK_LOCAL_DIRS")
    return Path(folders.split(",")[0]) if folders else None
