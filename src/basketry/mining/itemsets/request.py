"""A request for itemsets: its search, and advice when that gives too many or none."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Self

from basketry.algorithms.methods import Method
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, no_sets
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.mining.advice import as_thresholds, threshold_that_fits
from basketry.mining.constraining import Constraint
from basketry.mining.finding import Finder, count_up_to
from basketry.mining.itemsets.top import TopItemsets
from basketry.mining.resources import Resources
from basketry.query.floors import count_ceiling
from basketry.results.itemsets import Itemsets


@dataclass(frozen=True, eq=False)
class ItemsetRequest:
    """A query with its `where` pushed into it, ready to run at its own or a higher threshold."""

    finder: Finder
    query: ItemsetQuery
    constraint: Constraint | None
    empty: Itemsets

    @classmethod
    def of(
        cls,
        tx: Transactions,
        query: ItemsetQuery,
        where: str | None,
        resources: Resources,
        method: Method | None = None,
    ) -> Self:
        empty = Itemsets(
            no_sets(len(tx.labels)), tx.labels, tx.total, data=tx, threads=resources.threads
        )
        if where is None:
            return cls(Finder(tx, resources, method=method), query, None, empty)
        constraint = Constraint.of(where, empty, tx, query.min_count)
        query, plan = constraint.for_itemsets(query)
        query = replace(query, ceiling=count_ceiling(constraint.parts, tx.total))
        return cls(Finder(tx, resources, plan, method), query, constraint, empty)

    @property
    def is_decided(self) -> bool:
        return self.constraint is None or self.constraint.is_decided

    def chunks(
        self, query: ItemsetQuery | None = None, within: Projection | None = None
    ) -> Generator[Chunk]:
        found = self.finder.sets(query or self.query, within)
        return found if self.constraint is None else self.constraint.tested(found)

    def count(self, enough: int | None = None, query: ItemsetQuery | None = None) -> int:
        if self.is_decided:
            return self.finder.count(query or self.query, enough)
        return count_up_to(self.chunks(query), enough)

    def notes(self) -> tuple[str, ...]:
        return self.finder.notes(self.query)

    def top(self) -> TopItemsets:
        limit = self.finder.resources.memory_limit
        return TopItemsets(self.chunks, self.finder.whole(), self.empty, limit)

    def commonest(self, top: int) -> Generator[Chunk]:
        return self.top().chunks(self.query, top)

    def fitting(self) -> str:
        def chunks_at(min_count: int, resources: Resources) -> Generator[Chunk]:
            trial = replace(self, finder=replace(self.finder, resources=resources))
            return trial.chunks(replace(self.query, min_count=min_count))

        return threshold_that_fits(
            chunks_at, self.query.min_count, self.empty, self.finder.resources
        )

    def ways_out(self) -> str:
        query = self.query
        kinds = {"maximal": "", "closed": 'use kind="maximal", '}
        return (
            "To get fewer, raise min_support or min_count, "
            f"""{kinds.get(query.kind, 'use kind="closed" or kind="maximal", ')}"""
            "set max_length, or keep the commonest with top=1000. To get them all, write them to a "
            "file with itemsets.stream(...).write(path), or raise memory_limit."
        )

    def why_empty(self) -> str:
        query, tx = self.query, self.finder.tx
        if not tx.counts.any():
            return "The baskets hold no items."
        # At a lower threshold, a set that is not maximal does not become so.
        kind = "all" if query.kind == "maximal" else query.kind
        lowest = replace(query, min_count=1, kind=kind)
        by_default = replace(self, finder=replace(self.finder, method=None))
        counts = next(by_default.top().chunks(lowest, 1))["count"]
        if not len(counts):
            return f"There is no {_described(query)} at any threshold."
        if counts[0] >= query.min_count:
            return (
                f"There is no {_described(query)}: each frequent set of that length is part of a "
                "longer one."
            )
        return (
            f"No {_described(lowest)} is in {query.min_count:,} of the {tx.total:,} baskets. "
            f"They begin at {as_thresholds(int(counts[0]), tx.total)}."
        )


def _described(query: ItemsetQuery) -> str:
    """One of the sets that a query asks for, such as "closed itemset of 2 to 3 items"."""
    noun = {"all": "itemset", "generators": "generator"}.get(query.kind, f"{query.kind} itemset")
    least, most = query.min_length, query.max_length
    if most is None:
        return noun if least == 1 else f"{noun} of {least} or more items"
    lengths = f"{least} to {most}" if least < most else str(most)
    return f"{noun} of {lengths} item{'s' * (most > 1)}"
