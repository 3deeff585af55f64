"""`itemsets` and `count_itemsets`: the sets of items that many baskets hold."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from basketry.algorithms.methods import Method, MethodOptions, choose_method
from basketry.arguments import length_range, one_of, whole_number
from basketry.data.model import Transactions
from basketry.data.options import refuse_reading_options
from basketry.data.reading import transactions
from basketry.engine.columns import Chunk, no_sets
from basketry.engine.itemsets.search import KINDS, ItemsetQuery, Projection
from basketry.errors import BasketryError
from basketry.mining.advice import as_thresholds, threshold_that_fits
from basketry.mining.constraining import Constraint
from basketry.mining.default_itemsets import count_to_rank, lengths_to_rank
from basketry.mining.finding import Finder, count_up_to
from basketry.mining.levels.keywords import ScopeKeywords
from basketry.mining.ranking import itemset_ranking, ranked
from basketry.mining.resources import Resources
from basketry.mining.streams import Stream, Verb
from basketry.mining.top_itemsets import TopItemsets
from basketry.query.floors import count_ceiling
from basketry.query.thresholds import DEFAULT_TOP, Varying, count_threshold
from basketry.results.itemsets import Itemsets
from basketry.results.replacing import FilePath

if TYPE_CHECKING:
    from basketry.mining.levels.itemsets import LevelRequest


@Verb
def itemsets(
    data: Any,
    *,
    min_support: Varying | None = None,
    min_count: Varying | None = None,
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    where: str | None = None,
    levels: str | None = None,
    strategy: str | None = None,
    passage: Varying | None = None,
    top: int | None = None,
    by: str = "count",
    algorithm: str = "auto",
    threads: int | None = None,
    memory_limit: int | str | None = None,
    projection: str = "auto",
    scratch: FilePath | None = None,
    progress: bool | None = None,
    **tuning: Unpack[MethodOptions],
) -> Stream[Itemsets]:
    """Find the sets of items that many baskets hold.

    With a support threshold the answer is complete. With none it is the 100 commonest sets.

    Args:
        data: Transactions, or anything that `transactions` reads without options.
        min_support: The least share of baskets that hold a set.
        min_count: The same threshold as a number of baskets. Either can be a list by level, or a
            dict by item, group, level or condition, with "*" for the rest.
        kind: "all", "closed" (no superset has the same count), "maximal" (none is frequent) or
            "generators" (no subset has the same count).
        min_length: The fewest items in a set.
        max_length: The most items in a set.
        where: A condition on the sets, such as "'tea' in items and sum(price) < 20".
        levels: With a taxonomy, "each" mines every level by itself and "cross" lets levels mix.
        strategy: What "each" examines on the next level: "independent" (everything, the default),
            "single_item", "k_itemset" or "controlled".
        passage: For "controlled", the count or support at which a group passes its children on.
        top: Keep only this many sets, best first.
        by: What `top` ranks by: count, or a measure such as all_confidence or lift.
        algorithm: A classical method, such as "apriori", in place of the faster default search.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB". A file that needs more is mined from disk.
        projection: "parallel" or "partition" to mine from disk in that way, whatever the size.
        scratch: The folder for scratch files; the system's temporary folder unless given.
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.
        tuning: The options of the classical method.

    >>> import basketry as bk
    >>> found = bk.itemsets([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2, kind="closed")
    >>> found.sort().to_polars().select("items", "count").rows()
    [(['tea'], 3), (['jam', 'tea'], 2)]
    """
    refuse_reading_options("itemsets", tuning)
    resources = Resources.of(threads, memory_limit, progress).with_disk(scratch, projection)
    query = _checked_query(kind, min_length, max_length)
    top = None if top is None else whole_number("top", top)
    tx = resources.admitted(transactions(data))
    keywords = ScopeKeywords(min_support, min_count, levels, strategy, passage)
    tx, threshold, planned = _planner(tx, keywords, where, resources)
    method = choose_method(algorithm, tuning, tx.labels)
    ranking = itemset_ranking(by, top, threshold)
    notes: tuple[str, ...] = ()
    if threshold is None and ranking is not None:
        top, query = ranking.top, lengths_to_rank(query, planned(query, None))
        threshold = count_to_rank(planned(query, None), tx.total, top)
        notes = (
            f"No support was given, so these are the best by {by} among the sets with a count of "
            f"at least {threshold:,}. For every frequent one, give min_support or min_count.",
        )
    elif threshold is None:
        top = top or DEFAULT_TOP
        threshold = planned(query, None).threshold_for(top, method)
        above = f" with a count of at least {threshold:,}" * (threshold > 1)
        notes = (
            f"No support was given, so these are the commonest itemsets{above}. "
            "For every frequent one, give min_support or min_count.",
        )
    query = replace(query, min_count=threshold)
    request = planned(query, method)
    empty = replace(
        request.empty,
        settings={**settings_of(query, top, method), **request.empty.settings},
        notes=(*notes, *request.notes()),
        effort=None if method is None else method.effort,
    )
    stream = Stream(
        empty,
        request.chunks if top is None else partial(request.top().chunks, request.query, top),
        resources.memory_limit,
        request.ways_out,
        request.why_empty,
        count=request.count if top is None and method is None and request.is_decided else None,
        fitting=request.fitting,
    )
    if ranking is not None:
        stream = ranked(replace(stream, chunks=request.chunks), ranking)
    return stream if request.constraint is None else request.constraint.shown_in(stream)


def count_itemsets(
    data: Any,
    *,
    min_support: Varying | None = None,
    min_count: Varying | None = None,
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    where: str | None = None,
    levels: str | None = None,
    strategy: str | None = None,
    passage: Varying | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    projection: str = "auto",
    scratch: FilePath | None = None,
    progress: bool | None = None,
) -> int:
    """The exact number of rows that `itemsets` would give, without listing them.

    >>> import basketry as bk
    >>> bk.count_itemsets([list(range(100))], min_count=1) == 2**100 - 1
    True
    """
    resources = Resources.of(threads, memory_limit, progress).with_disk(scratch, projection)
    query = _checked_query(kind, min_length, max_length)
    tx = resources.admitted(transactions(data))
    keywords = ScopeKeywords(min_support, min_count, levels, strategy, passage)
    _, threshold, planned = _planner(tx, keywords, where, resources)
    if threshold is None:
        raise BasketryError(
            "Counting itemsets needs a threshold, such as min_support=0.01 or min_count=10."
        )
    return planned(replace(query, min_count=threshold), None).count()


def _planner(
    tx: Transactions, keywords: ScopeKeywords, where: str | None, resources: Resources
) -> tuple[
    Transactions, int | None, Callable[[ItemsetQuery, Method | None], "_Request | LevelRequest"]
]:
    """The baskets to mine, the least threshold if one is given, and what plans a search."""
    if not keywords.are_used:
        threshold = count_threshold(keywords.min_support, keywords.min_count, tx.total)
        return tx, threshold, lambda query, way: _Request.of(tx, query, where, resources, way)
    from basketry.mining.levels.itemsets import LevelRequest
    from basketry.mining.levels.scope import Scope

    scope = Scope.of(tx, keywords, resources)
    least = scope.least if keywords.has_support else None
    return scope.tx, least, partial(LevelRequest.of, scope, where, resources)


def _checked_query(kind: object, min_length: object, max_length: object) -> ItemsetQuery:
    return ItemsetQuery(1, one_of("kind", kind, KINDS), *length_range(min_length, max_length))


def settings_of(query: ItemsetQuery, top: int | None, method: Method | None) -> dict[str, Any]:
    settings = {
        "min_count": query.min_count,
        "kind": None if query.kind == "all" else query.kind,
        "min_length": query.min_length if query.min_length > 1 else None,
        "max_length": query.max_length,
        "top": top,
        "algorithm": method and method.name,
    }
    return {name: value for name, value in settings.items() if value is not None}


@dataclass(frozen=True, eq=False)
class _Request:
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

    def count(self, enough: int | None = None) -> int:
        if self.is_decided:
            return self.finder.count(self.query, enough)
        return count_up_to(self.chunks(), enough)

    def notes(self) -> tuple[str, ...]:
        return self.finder.notes(self.query)

    def top(self) -> TopItemsets:
        in_one_piece = self.finder.method is None and not self.finder.on_disk
        whole = self.finder.projection() if in_one_piece else None
        return TopItemsets(self.chunks, whole, self.empty, self.finder.resources.memory_limit)

    def threshold_for(self, top: int, method: Method | None) -> int:
        """The threshold to use when none is given. Only the default search can raise its own."""
        if self.query.kind != "maximal":
            return 1 if method is None else self.top().last_count(self.query, top)
        # Maximal sets are closed, so each threshold that is tried has few enough of them.
        closed, n_closed = replace(self.query, kind="closed"), top
        while (threshold := self.top().last_count(closed, n_closed)) > 1:
            if replace(self, query=replace(self.query, min_count=threshold)).count(top) >= top:
                break
            n_closed *= 3
        return threshold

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
