"""`itemsets` and `count_itemsets`: the sets of items that many baskets hold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from basketry.algorithms.methods import Method, MethodOptions, choose_method
from basketry.arguments import length_range, one_of, whole_number
from basketry.data.model import Transactions
from basketry.data.options import refuse_reading_options
from basketry.data.reading import transactions
from basketry.engine.itemsets.request import KINDS, ItemsetQuery
from basketry.errors import BasketryError
from basketry.mining.itemsets.defaults import (
    Request,
    count_for_commonest,
    count_to_rank,
    lengths_to_rank,
)
from basketry.mining.itemsets.request import ItemsetRequest
from basketry.mining.levels.keywords import ScopeKeywords
from basketry.mining.ranking import itemset_ranking, ranked
from basketry.mining.resources import Resources
from basketry.mining.streams import Stream, Verb
from basketry.query.thresholds import DEFAULT_TOP, Varying, count_threshold
from basketry.results.itemsets import Itemsets
from basketry.results.replacing import FilePath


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
        threshold = count_for_commonest(planned(query, None), top, can_rise=method is None)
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
        request.chunks if top is None else partial(request.commonest, top),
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
) -> tuple[Transactions, int | None, Callable[[ItemsetQuery, Method | None], Request]]:
    """The baskets to mine, the least threshold if one is given, and what plans a search."""
    if not keywords.are_used:
        threshold = count_threshold(keywords.min_support, keywords.min_count, tx.total)
        return tx, threshold, lambda query, way: ItemsetRequest.of(tx, query, where, resources, way)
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
