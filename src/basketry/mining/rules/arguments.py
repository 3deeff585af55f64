"""Checks on the arguments of `rules`."""

from typing import Any

from basketry.arguments import fraction, length_range, whole_number
from basketry.data.model import Transactions
from basketry.data.reading import transactions as read_transactions
from basketry.errors import BasketryError
from basketry.mining.resources import Resources
from basketry.mining.rules.given_itemsets import with_baskets
from basketry.mining.rules.splitting import RuleQuery
from basketry.results.itemsets import Itemsets
from basketry.results.patterns import Patterns


def checked_query(
    min_confidence: object, min_length: object, max_length: object, max_rhs: object
) -> RuleQuery:
    if max_length is not None and whole_number("max_length", max_length) == 1:
        raise BasketryError(
            "max_length counts both sides of a rule, so it must be at least 2, got 1. "
            "For one item on the right, use max_rhs=1."
        )
    shortest, longest = length_range(min_length, max_length)
    return RuleQuery(
        min_confidence=0.0
        if min_confidence is None
        else fraction("min_confidence", min_confidence),
        min_length=max(shortest, 2),
        max_length=longest,
        max_rhs=None if max_rhs is None else whole_number("max_rhs", max_rhs),
    )


def origin_of(data: Any, baskets: Any, resources: Resources) -> Transactions | Itemsets:
    if isinstance(data, Itemsets):
        if baskets is not None:
            return with_baskets(data, resources.admitted(read_transactions(baskets)), resources)
        if data.data is not None and data.data.bytes_to_load:
            resources.admitted(data.data)
        return data
    if isinstance(data, Patterns):
        raise BasketryError(
            f"Rules are made from baskets or itemsets, got {type(data).__name__}. "
            "To narrow a result, use its filter method."
        )
    if baskets is not None:
        raise BasketryError(
            "transactions= goes with itemsets only. Pass baskets to mine as the first argument."
        )
    return resources.admitted(read_transactions(data))


def threshold_within(given: Itemsets, asked: int | None) -> int:
    mined_at: int = given.settings.get("min_count") or 1
    if asked is not None and asked < mined_at:
        raise BasketryError(
            f"The itemsets were mined at min_count={mined_at}, so the rules down to a count of "
            f"{asked} are not in them. Mine again from the baskets, or leave the threshold out."
        )
    return asked or mined_at
