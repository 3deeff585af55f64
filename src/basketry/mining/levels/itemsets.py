"""The search for itemsets on several levels, or with several thresholds."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from basketry.algorithms.methods import Method
from basketry.engine.columns import Chunk, count_rows, no_sets
from basketry.engine.itemsets.search import ItemsetQuery, Projection
from basketry.errors import BasketryError
from basketry.mining.constraining import Constraint
from basketry.mining.levels.scope import Scope, Stage
from basketry.mining.resources import Resources
from basketry.mining.streams import Stream
from basketry.mining.top_itemsets import TopItemsets
from basketry.query.planning import SetPlan
from basketry.results.itemsets import Itemsets

_WAYS_OUT = (
    "To get fewer, raise min_support or min_count, set max_length, or keep the commonest with "
    "top=1000. To get them all, write them to a file with itemsets.stream(...).write(path), or "
    "raise memory_limit."
)


@dataclass(frozen=True, eq=False)
class LevelRequest:
    """The query's `min_count` holds on top of the scope's thresholds."""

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
        query: ItemsetQuery,
        where: str | None,
        resources: Resources,
        method: Method | None = None,
    ) -> Self:
        scope.check_method(method)
        tx, query = scope.tx, replace(query, min_count=max(query.min_count, scope.least))
        is_condensed = query.kind in ("closed", "maximal")
        if is_condensed and scope.strategy == "k_itemset" and scope.supports.own.any():
            raise BasketryError(
                f"kind={query.kind!r} with strategy='k_itemset' needs one threshold for each "
                "level. For supports by item or group, use another strategy."
            )
        empty = scope.shown_in(Itemsets(no_sets(len(tx.labels)), tx.labels, tx.total, data=tx))
        if where is None:
            return cls(scope, query, resources, method, empty)
        constraint, plan = Constraint.of(where, empty, tx, query.min_count), None
        if scope.judges_afterwards(query.kind):
            constraint.leave_undecided()
        else:
            query, plan = constraint.for_itemsets(query)
        return cls(scope, query, resources, method, empty, constraint, plan)

    def stream(self, empty: Itemsets, top: int | None) -> Stream[Itemsets]:
        stream = Stream(
            empty,
            self.chunks if top is None else partial(self._top().chunks, self.query, top),
            self.resources.memory_limit,
            lambda: _WAYS_OUT,
            partial(self.scope.why_empty, empty.noun),
        )
        return stream if self.constraint is None else self.constraint.shown_in(stream)

    def chunks(
        self, query: ItemsetQuery | None = None, _: Projection | None = None
    ) -> Generator[Chunk]:
        query = query or self.query
        for stage, own in self._searches(query):
            with closing(stage.finder.sets(own)) as chunks:
                for chunk in chunks:
                    found = self.scope.with_level(chunk, stage, [chunk["items"]])
                    yield found if self.constraint is None else self.constraint.test(found)
                    own.floor = query.floor

    def count(self) -> int:
        if self.constraint is not None and not self.constraint.is_decided:
            return sum(map(count_rows, self.chunks()))
        return sum(stage.finder.count(own) for stage, own in self._searches(self.query))

    def threshold_for(self, top: int) -> int:
        """The threshold to use when none is given: one that leaves `top` sets, if any does."""
        if self.query.kind in ("all", "generators") and self.method is None:
            return 1
        every_set = replace(self, method=None, constraint=None, plan=None)._top()
        n_sets, every = top, replace(self.query, kind="all", min_length=1)
        while (threshold := every_set.last_count(every, n_sets)) > 1:
            if replace(self, query=replace(self.query, min_count=threshold)).count() >= top:
                break
            n_sets *= 4
        return threshold

    def _top(self) -> TopItemsets:
        return TopItemsets(self.chunks, None, self.empty, self.resources.memory_limit)

    def _searches(self, query: ItemsetQuery) -> Generator[tuple[Stage, ItemsetQuery]]:
        longest = query.max_length and query.max_length + 1  # Supersets judge closed sets.
        for stage in self.scope.stages(self.resources, self.method, longest):
            own = replace(query, min_count=max(query.min_count, stage.min_count))
            yield stage._replace(finder=replace(stage.finder, plan=self.plan)), own
