"""Which itemsets a measure ranks when the user gives no support. The rarest would always win."""

from dataclasses import replace
from typing import Protocol

from basketry.engine.itemsets.search import ItemsetQuery
from basketry.mining.itemsets.top import TopItemsets
from basketry.mining.rules.default_support import trusted_count

_CANDIDATES = 10_000


class _Request(Protocol):
    @property
    def query(self) -> ItemsetQuery: ...

    def top(self) -> TopItemsets: ...

    def threshold_for(self, top: int, method: None) -> int: ...


def lengths_to_rank(query: ItemsetQuery, request: _Request) -> ItemsetQuery:
    """Single items all score 1, and one long basket has countless subsets."""
    wanted = max(request.query.min_length, 2)
    shortest = min(wanted, query.max_length or wanted)
    is_condensed = query.kind in ("closed", "maximal")
    longest = query.max_length or (None if is_condensed else shortest)
    return replace(query, min_length=shortest, max_length=longest)


def count_to_rank(request: _Request, total: int, top: int) -> int:
    """A count that is no accident, and that leaves only the commonest candidates."""
    least, n_sets = trusted_count(total), max(_CANDIDATES, top)
    if request.query.kind == "maximal":
        return max(least, request.threshold_for(n_sets, None))
    query = replace(request.query, min_count=max(least, request.query.min_count))
    return request.top().last_count(query, n_sets)
