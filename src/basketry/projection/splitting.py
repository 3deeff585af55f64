"""Database projection to disk (Han, Pei and Yin, 2000): from many rows to searches that fit.

*Parallel* projection writes the rows of every group in one scan. *Partition* projection stores
each row once, with its last group, and passes it on to its next when that group is done.
"""

import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from basketry.algorithms.rows import Rows, Source, numbering
from basketry.data.large.scratch import ScratchFile
from basketry.engine.itemsets.request import Projection
from basketry.engine.merging import merge_equal_rows
from basketry.projection.groups import Census, Groups
from basketry.projection.shelf import Shelf
from basketry.projection.tasks import BYTES_PER_ENTRY, Task

# Partition projection keeps a file open for each group.
_MOST_GROUPS = {"parallel": 256, "partition": 32}
_FIRST_LEADERS = 64
_STORED_BYTES_PER_ENTRY = 4
_SHARE_OF_FREE_SPACE = 0.5
_MOST_BATCH_ITEMS = 1 << 20
_LEAST_BATCH_ITEMS = 1 << 12
# Less than this is not worth a file, whatever the limit.
_LEAST_ROOM = 1 << 16


@dataclass(frozen=True)
class Splitter:
    memory_limit: int
    scratch: Path | None = None

    way: str | None = None
    """Either "parallel" or "partition". None is to choose by the free space."""

    on_progress: Callable[[float], None] = lambda share: None

    @property
    def room(self) -> int:
        """The bytes for one projection. The rest is for batches, the search and its result."""
        return max(self.memory_limit // 2, _LEAST_ROOM)

    def new_shelf(self, file: ScratchFile, n_items: int) -> Shelf:
        batch_items = min(max(self.memory_limit // 256, _LEAST_BATCH_ITEMS), _MOST_BATCH_ITEMS)
        return Shelf(file, n_items, batch_items)

    def plan(self, task: Task, census: Census, least: int = 1) -> tuple[str, Groups]:
        """Parallel projection is quicker, and is chosen if the disk has room for it."""
        least = max(least, 2 if self.way else 1)

        def groups_for(way: str) -> Groups:
            return Groups.of(task, census, room=self.room, least=least, most=_MOST_GROUPS[way])

        if self.way != "partition":
            groups = groups_for("parallel")
            needed = groups.nbytes / BYTES_PER_ENTRY * _STORED_BYTES_PER_ENTRY
            free = shutil.disk_usage(self.scratch or tempfile.gettempdir()).free
            if self.way or needed <= _SHARE_OF_FREE_SPACE * free:
                return "parallel", groups
        return "partition", groups_for("partition")

    def projections(self, task: Task, source: Source, census: Census) -> Generator[Projection]:
        """Searches that each fit in memory, and together give the task's sets once each."""
        # The commonest items raise such a threshold, which spares most others from being written.
        while task.query.floor_rises and len(task.leaders):
            stop = _FIRST_LEADERS + 4 * task.n_companions
            yield from self._split(task.part(task.n_companions, stop), source, census)
            n_frequent = int(np.count_nonzero(census.counts[task.ranked] >= task.query.threshold))
            task = task.part(stop, n_frequent)
        yield from self._split(task, source, census)

    def within(self, task: Task, shelf: Shelf) -> Generator[Projection]:
        """The same for one group, whose rows are on a shelf."""
        if shelf.total < task.query.threshold:
            return
        # Beside a bound, the search would judge generators by subsets that have lost rows.
        if shelf.nbytes <= self.room and task.query.kind != "generators":
            yield task.projection(shelf.read(slice(None)))
        elif len(task.leaders) > 1:
            yield from self._split(task, shelf, _census(shelf), least=2)
        else:
            yield from self._under_prefix(task, shelf)

    def _split(
        self, task: Task, source: Source, census: Census, least: int = 1
    ) -> Generator[Projection]:
        if not len(task.leaders):
            return
        if task.query.kind == "generators":
            least = len(task.leaders)
        way, groups = self.plan(task, census, least)
        inner, once = replace(self, on_progress=lambda share: None), way == "partition"
        with ExitStack() as stack:
            n_files = len(groups) if once else 1
            files = [
                stack.enter_context(closing(ScratchFile(self.scratch))) for _ in range(n_files)
            ]
            shelves = [
                self.new_shelf(files[number % n_files], source.n_items)
                for number in range(len(groups))
            ]
            for done, rows in enumerate(_scan(source)):
                _put(groups.deal(rows, once=once), shelves)
                self.on_progress(min(done * len(rows) / max(source.n_rows, 1), 1) / 3)
            order = range(len(groups))
            for done, number in enumerate(reversed(order) if once else order, 1):
                yield from inner.within(groups[number], shelves[number])
                if once:
                    for rows in _scan(shelves[number]):
                        _put(groups.deal(rows, below=number, once=True), shelves)
                    files[number].close()
                self.on_progress((1 + 2 * done / len(groups)) / 3)

    def _under_prefix(self, task: Task, shelf: Shelf) -> Generator[Projection]:
        """A single leader is in every row, so it moves to the prefix. Equal rows are merged."""
        (leader,), query = task.leaders.tolist(), task.query
        counts = _census(shelf).counts
        counts[leader] = 0
        candidates = task.flags(task.ranked[:-1])
        scope = replace(task.scope, prefix=(*task.scope.prefix, leader), candidates=candidates)
        below = Task.of(scope, query, counts)
        if task.needs_evidence and (counts[~candidates] == shelf.total).any():
            return  # No set here is closed.
        if len(scope.prefix) == query.max_length or not len(below.leaders):
            yield below.prefix_alone(counts, shelf.total)
            return
        kept = np.flatnonzero(counts >= query.threshold) if task.needs_evidence else below.ranked
        numbers = np.where(numbering(kept, len(counts)) < 0, -1, np.arange(len(counts)))
        with closing(ScratchFile(self.scratch)) as file:
            merged = self.new_shelf(file, shelf.n_items)
            for rows in _scan(shelf):
                rows = rows.renumbered(numbers.astype(np.int32), shortest=0)
                merged.add(*merge_equal_rows(rows.baskets, rows.weights, shelf.n_items))
            if merged.nbytes <= self.room:
                rows = merged.read(slice(None))
                yield replace(scope, rows=rows.baskets, weights=rows.weights)
            else:
                yield below.prefix_alone(counts, shelf.total)
                census = Census(counts, merged.total, merged.n_rows)
                yield from self._split(below, merged, census, least=2)


def _scan(source: Source) -> Iterator[Rows]:
    return map(source.read, source.batches())


def _put(shares: Iterator[tuple[int, Rows]], shelves: list[Shelf]) -> None:
    for number, rows in shares:
        shelves[number].add(rows.baskets, rows.weights)


def _census(source: Source) -> Census:
    counts = np.zeros(source.n_items, np.int64)
    for rows in _scan(source):
        rows.add_item_counts(counts)
    return Census(counts, source.total, source.n_rows)
