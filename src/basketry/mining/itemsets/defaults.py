"""The thresholds and lengths for a user who gives no support."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from basketry.engine.itemsets.request import ItemsetQuery
from basketry.mining.itemsets.request import ItemsetRequest
from basketry.query.thresholds import trusted_count

if TYPE_CHECKING:
    from basketry.mining.levels.itemsets import LevelRequest

Request: TypeAlias = "ItemsetRequest | LevelRequest"

_CANDIDATES = 10_000


def count_for_commonest(request: Request, top: int, *, can_rise: bool) -> int:
    """A count that leaves `top` sets, if any does. Only the default search can raise its own."""
    query = request.query
    if query.kind != "maximal":
        return 1 if can_rise else request.top().last_count(query, top)
    # Maximal sets are closed, so each threshold that is tried has few enough of them.
    closed, n_closed = replace(query, kind="closed"), top
    while (threshold := request.top().last_count(closed, n_closed)) > 1:
        if request.count(top, replace(query, min_count=threshold)) >= top:
            break
        n_closed *= 3
    return threshold


def lengths_to_rank(query: ItemsetQuery, request: Request) -> ItemsetQuery:
    """Single items all score 1, and one long basket has countless subsets."""
    wanted = max(request.query.min_length, 2)
    shortest = min(wanted, query.max_length or wanted)
    is_condensed = query.kind in ("closed", "maximal")
    longest = query.max_length or (None if is_condensed else shortest)
    return replace(query, min_length=shortest, max_length=longest)


def count_to_rank(request: Request, total: int, top: int) -> int:
    """A count that is no accident, and leaves only the commonest sets. The rarest would win."""
    least, n_sets = trusted_count(total), max(_CANDIDATES, top)
    if request.query.kind == "maximal":
        return max(least, count_for_commonest(request, n_sets, can_rise=True))
    query = replace(request.query, min_count=max(least, request.query.min_count))
    return request.top().last_count(query, n_sets)
