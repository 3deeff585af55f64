"""Finds or counts the itemsets of baskets, by the default search or a named method."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, count_rows
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.engine.itemsets.search import ItemsetSearch, sets_in_tally
from basketry.mining.generators import extending_prefix, judged_by_each_other, judged_in_data
from basketry.mining.resources import Resources
from basketry.projection.tasks import no_rows
from basketry.query.planning import SetPlan

if TYPE_CHECKING:
    from basketry.algorithms.methods import Method


@dataclass(frozen=True, eq=False)
class Finder:
    """Where itemsets are looked for, and by what means."""

    tx: Transactions
    resources: Resources

    plan: SetPlan | None = None
    """The items, bounds and growth order that a `where` comes to."""

    method: "Method | None" = None
    """None for the default search."""

    @property
    def on_disk(self) -> bool:
        return self.tx in self.resources.disk.sources

    def projection(self) -> Projection:
        """All of the data, as one unit of work. Rows that are on disk are left out."""
        if self.on_disk:
            return self.planned(no_rows(len(self.tx.labels)))
        return self.planned(Projection(self.tx.baskets, len(self.tx.labels), self.tx.weights))

    def whole(self) -> Projection | None:
        """The same if `sets` can search any part of it, and otherwise None."""
        return None if self.method is not None or self.on_disk else self.projection()

    def planned(self, whole: Projection) -> Projection:
        if (plan := self.plan) is None:
            return whole
        return replace(whole, candidates=plan.candidates, tiers=plan.tiers, bounds=plan.bounds)

    def notes(self, query: ItemsetQuery) -> tuple[str, ...]:
        """How baskets on disk are going to be mined."""
        if not self.on_disk:
            return ()
        if self.method is not None:
            return ("The baskets were scanned from disk.",) * bool(self.tx.bytes_to_load)
        disk, limit = self.resources.disk, self.resources.memory_limit
        return (disk.note(self.tx, self.projection(), query, limit),)

    def sets(self, query: ItemsetQuery, within: Projection | None = None) -> Generator[Chunk]:
        """The chunks of `items` and `count`, in a part of the data if `within` is given."""
        if self.method is not None:
            from basketry.mining.classical import find_with

            return find_with(self.method, self.tx, self.resources, query, self.plan)
        projection = within or self.projection()
        if query.kind != "generators":
            return self._run(projection, query)
        projection = extending_prefix(projection, self.tx, self.resources)
        in_data = judged_in_data(self._run(projection, query), query, self.tx, self.resources)
        lacks_subsets = projection.bounds is not None and projection.bounds.has_gains
        if lacks_subsets or projection.prefix or query.floor_rises:
            return in_data
        every_length = self._run(projection, replace(query, min_length=1, ceiling=self.tx.total))
        return judged_by_each_other(
            every_length, query.min_length, self.tx, self.resources, in_data
        )

    def count(self, query: ItemsetQuery, enough: int | None = None) -> int:
        """The number of sets. Counting may stop at any number above `enough`."""
        if self.method is not None or query.kind == "generators":
            return count_up_to(self.sets(query), enough)
        tallies = self._run(self.projection(), query, tally=True)
        return count_up_to(tallies, enough, lambda tally: sets_in_tally(tally, query))

    def _run(
        self, projection: Projection, query: ItemsetQuery, tally: bool = False
    ) -> Generator[Chunk]:
        resources = self.resources
        if not self.on_disk:
            yield from search_in(projection, query, resources, tally)
            return
        with resources.watching("Mining from disk") as show:
            parts = resources.disk.projections(
                self.tx, projection, query, resources.memory_limit, show
            )
            yield from search_each(parts, query, resources, tally)


def count_up_to(
    chunks: Generator[Chunk], enough: int | None, size_of: Callable[[Chunk], int] = count_rows
) -> int:
    """The number of sets in the chunks, or any number above `enough`."""
    n_sets = 0
    with closing(chunks):
        for chunk in chunks:
            n_sets += size_of(chunk)
            if enough is not None and n_sets > enough:
                break
    return n_sets


def search_in(
    projection: Projection, query: ItemsetQuery, resources: Resources, tally: bool = False
) -> Generator[Chunk]:
    memory = resources.memory_limit // resources.threads
    search = ItemsetSearch(projection, query, memory, tally=tally)
    return resources.run(search, "Counting itemsets" if tally else "Mining itemsets")


def search_each(
    parts: Generator[Projection], query: ItemsetQuery, resources: Resources, tally: bool = False
) -> Generator[Chunk]:
    with closing(parts):
        for part in parts:
            yield from search_in(part, query, resources.quiet, tally)
            del part  # The next one needs its memory.
