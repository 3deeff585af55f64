"""The search for itemsets on several levels, or with several thresholds."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from basketry.algorithms.methods import Method
from basketry.engine.columns import Chunk, no_sets
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.errors import BasketryError
from basketry.mining.advice import threshold_that_fits
from basketry.mining.best import Best
from basketry.mining.constraining import Constraint
from basketry.mining.finding import count_up_to
from basketry.mining.itemsets.top import TopItemsets
from basketry.mining.levels.scope import Scope, Stage
from basketry.mining.resources import Resources
from basketry.query.planning import SetPlan
from basketry.results.itemsets import Itemsets


@dataclass(frozen=True, eq=False)
class LevelRequest:
    """A query with its `where` pushed into it. Its `min_count` holds on top of the scope's."""

    scope: Scope
    query: ItemsetQuery
    resources: Resources
    method: Method | None
    empty: Itemsets
    constraint: Constraint | None = None
    plan: SetPlan | None = None

    @classmethod
    def of(
        cls,
        scope: Scope,
        where: str | None,
        resources: Resources,
        query: ItemsetQuery,
        method: Method | None,
    ) -> Self:
        scope.check_method(method)
        tx, query = scope.tx, replace(query, min_count=max(query.min_count, scope.least))
        if scope.judges_afterwards(query.kind) and scope.supports.own.any():
            raise BasketryError(
                f"kind={query.kind!r} with strategy='k_itemset' needs one threshold for each "
                "level. For supports by item or group, use another strategy."
            )
        no_rows = no_sets(len(tx.labels))
        empty = Itemsets(no_rows, tx.labels, tx.total, data=tx, threads=resources.threads)
        empty = scope.shown_in(empty)
        if where is None:
            return cls(scope, query, resources, method, empty)
        constraint, plan = Constraint.of(where, empty, tx, query.min_count), None
        if scope.judges_afterwards(query.kind):
            constraint = constraint.unpushed()
        else:
            query, plan = constraint.for_itemsets(query)
        return cls(scope, query, resources, method, empty, constraint, plan)

    @property
    def is_decided(self) -> bool:
        return self.constraint is None or self.constraint.is_decided

    def chunks(
        self, query: ItemsetQuery | None = None, _: Projection | None = None
    ) -> Generator[Chunk]:
        query = query or self.query
        for stage, own in self._searches(query):
            with closing(self._chunks_of(stage, own)) as chunks:
                for chunk in chunks:
                    yield chunk
                    own.floor = query.floor

    def commonest(self, top: int) -> Generator[Chunk]:
        """The best of each search's best."""
        limit = self.resources.memory_limit
        best = Best(self.empty, top, "count", limit)
        for stage, own in self._searches(self.query):
            own.floor = max(own.floor, int(best.bar or 0))
            search = TopItemsets(
                partial(self._chunks_of, stage), stage.finder.whole(), self.empty, limit
            )
            best.add(next(search.chunks(own, top)))
        yield best.rows()

    def _chunks_of(
        self, stage: Stage, query: ItemsetQuery, within: Projection | None = None
    ) -> Generator[Chunk]:
        with closing(stage.finder.sets(query, within)) as chunks:
            for chunk in chunks:
                found = self.scope.with_level(chunk, stage, [chunk["items"]])
                yield found if self.constraint is None else self.constraint.test(found)

    def count(self, enough: int | None = None, query: ItemsetQuery | None = None) -> int:
        if not self.is_decided:
            return count_up_to(self.chunks(query), enough)
        searches = self._searches(query or self.query)
        return sum(stage.finder.count(own, enough) for stage, own in searches)

    def top(self) -> TopItemsets:
        return TopItemsets(self.chunks, None, self.empty, self.resources.memory_limit)

    def notes(self) -> tuple[str, ...]:
        return self.empty.notes

    def fitting(self) -> str:
        def chunks_at(min_count: int, resources: Resources) -> Generator[Chunk]:
            trial = replace(self, resources=resources)
            return trial.chunks(replace(self.query, min_count=min_count))

        if not self.scope.is_uniform:
            return ""
        return threshold_that_fits(chunks_at, self.query.min_count, self.empty, self.resources)

    def ways_out(self) -> str:
        return (
            "To get fewer, raise the thresholds, set max_length, or keep the commonest with "
            "top=1000. To get them all, write them to a file with "
            "itemsets.stream(...).write(path), or raise memory_limit."
        )

    def why_empty(self) -> str:
        return self.scope.why_empty(self.empty.noun)

    def _searches(self, query: ItemsetQuery) -> Generator[tuple[Stage, ItemsetQuery]]:
        longest = query.max_length and query.max_length + 1  # Supersets judge closed sets.
        for stage in self.scope.stages(self.resources, self.method, longest):
            own = replace(query, min_count=max(query.min_count, stage.min_count))
            yield stage._replace(finder=replace(stage.finder, plan=self.plan)), own
