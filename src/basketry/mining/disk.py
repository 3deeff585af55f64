"""Decides whether a call's baskets are mined from disk, and keeps them there while it lasts."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from basketry.algorithms.rows import InMemory, Source
from basketry.arguments import one_of
from basketry.data.model import Transactions
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.errors import BasketryError
from basketry.projection.tasks import BYTES_PER_ENTRY, Task
from basketry.results.replacing import checked_path

if TYPE_CHECKING:
    from basketry.projection.groups import Census
    from basketry.projection.splitting import Splitter

_WAYS = ("auto", "parallel", "partition")
# A batch, the frames that are made of it and what their allocator keeps take a third of the limit.
_BATCHES_PER_LIMIT = 64
_LEAST_BATCH_BYTES = 1 << 18
# Baskets that are in memory anyway are projected only to spare a copy of at least this size.
_SMALL_SEARCH = 128 << 20


@dataclass(frozen=True, eq=False)
class Disk:
    """The scratch files go when this does, so no result may refer to it."""

    scratch: Path | None = None

    way: str | None = None
    """The projection that the user asks for."""

    sources: dict[Transactions, Source] = field(default_factory=dict)
    """The rows of those Transactions that are not searched in one piece."""

    @classmethod
    def of(cls, scratch: object, projection: object) -> Self:
        way = one_of("projection", "auto" if projection is None else projection, _WAYS)
        folder = None if scratch is None else checked_path(scratch)
        if folder is not None and not folder.is_dir():
            raise BasketryError(f"scratch must be a folder that exists, got {str(folder)!r}.")
        return cls(folder, None if way == "auto" else way)

    def admit(self, tx: Transactions, memory_limit: int, show: Callable[[float], None]) -> None:
        """Copy a file that is too large to load to a scratch file, as item codes."""
        if tx.bytes_to_load > memory_limit:
            self.sources[tx] = self._shelved(tx, memory_limit, show)
        elif self.way is not None or _search_bytes(tx) > max(memory_limit, _SMALL_SEARCH):
            self.sources[tx] = InMemory(tx.baskets, tx.weights, len(tx.labels))

    def _shelved(self, tx: Transactions, limit: int, show: Callable[[float], None]) -> Source:
        from basketry.data.large.model import BATCH_BYTES, LargeFile
        from basketry.data.large.scratch import ScratchFile

        assert isinstance(tx, LargeFile)
        shelf = self._splitter(limit).new_shelf(ScratchFile(self.scratch), 0)
        batch_bytes = min(max(limit // _BATCHES_PER_LIMIT, _LEAST_BATCH_BYTES), BATCH_BYTES)
        shelf.codes = tx.scan(shelf.add, batch_bytes, self.scratch, show)
        shelf.n_items = len(tx.labels)
        return shelf

    def projections(
        self,
        tx: Transactions,
        scope: Projection,
        query: ItemsetQuery,
        memory_limit: int,
        show: Callable[[float], None],
    ) -> Generator[Projection]:
        task, census = self._task(tx, scope, query)
        return self._splitter(memory_limit, show).projections(task, self.sources[tx], census)

    def note(self, tx: Transactions, scope: Projection, query: ItemsetQuery, limit: int) -> str:
        """A sentence on how a search is going to be split."""
        way, groups = self._splitter(limit).plan(*self._task(tx, scope, query))
        parts = f"{len(groups):,} group{'s' * (len(groups) != 1)} of items"
        if self.way is not None:
            return f"Mined from disk by {way} projection, in {parts}."
        cause = "The baskets need more than memory_limit, so they were mined from disk"
        if way == "partition":
            return f"{cause}, in {parts}, by partition projection since disk space is short."
        return f"{cause}, in {parts}, by parallel projection."

    def _task(
        self, tx: Transactions, scope: Projection, query: ItemsetQuery
    ) -> "tuple[Task, Census]":
        from basketry.projection.groups import Census

        census = Census(tx.counts, tx.total, self.sources[tx].n_rows)
        return Task.of(scope, query, tx.counts), census

    def _splitter(self, limit: int, show: Callable[[float], None] = lambda _: None) -> "Splitter":
        from basketry.projection.splitting import Splitter

        return Splitter(limit, self.scratch, self.way, show)


def _search_bytes(tx: Transactions) -> int:
    """The most that a search in all baskets adds to them."""
    return BYTES_PER_ENTRY * len(tx.baskets.values) - int(tx.baskets.values.nbytes)
