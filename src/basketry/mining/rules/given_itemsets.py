"""The family of itemsets that an `Itemsets` result stands for, with true counts."""

from dataclasses import replace

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Ragged, code_type
from basketry.engine.set_index import ABSENT, counts_from_closed, index_sets, least_subset_counts
from basketry.errors import BasketryError
from basketry.mining.recounting import set_counter
from basketry.mining.resources import Resources
from basketry.mining.rules.splitting import Family, RuleQuery, subsets_of
from basketry.results.itemsets import Itemsets

# A subset's closure is no longer and no rarer than the closed set that holds it, and so these
# settings never drop it.
_KEEP_CLOSURES = {"kind", "min_count", "min_support", "max_length", "top", "algorithm"}


def with_baskets(itemsets: Itemsets, tx: Transactions, resources: Resources) -> Itemsets:
    """The itemsets with `tx` as their data, if that is what they were mined from."""
    if itemsets.settings.get("levels") and tx.taxonomy is not None:
        tx = tx.with_ancestors()
    if tx.total != itemsets.total:
        problem = f"has {tx.total:,} baskets, and the itemsets come from {itemsets.total:,}"
    elif not tx.labels.equals(itemsets.labels):
        problem = "has other items than the data that the itemsets come from"
    elif not np.array_equal(
        set_counter(tx, resources)(itemsets.chunk["items"]), itemsets.chunk["count"]
    ):
        problem = "gives the itemsets other counts than they have"
    else:
        return replace(itemsets, data=tx)
    raise BasketryError(
        f"transactions= {problem}. Pass the baskets that were mined, read with the same options."
    )


def given_family(
    itemsets: Itemsets, min_count: int, query: RuleQuery, resources: Resources
) -> Family:
    """Closed and maximal sets stand for all their subsets, and any others for themselves."""
    kind = itemsets.settings.get("kind")
    if kind in ("closed", "maximal"):
        family = _family_of_subsets(itemsets, query, resources)
    else:
        family = _family_as_given(itemsets)
    return replace(family, wanted=family.sets["count"] >= min_count)


def _family_as_given(itemsets: Itemsets) -> Family:
    given, n_items = itemsets.chunk["items"], len(itemsets.labels)
    items = Ragged(given.offsets, given.values.astype(code_type(n_items), copy=False))
    sets = {"items": items, "count": itemsets.chunk["count"].astype(np.int64, copy=False)}
    if ABSENT not in least_subset_counts(index_sets(sets), itemsets.total):
        return Family(sets, n_items, itemsets.total)
    if itemsets.data is None:
        raise _needs_baskets("Some subsets of these itemsets are not among them")
    return Family(sets, n_items, itemsets.total, itemsets.data)


def _family_of_subsets(itemsets: Itemsets, query: RuleQuery, resources: Resources) -> Family:
    n_items, tx = len(itemsets.labels), itemsets.data
    if tx is not None:
        shortest = query.shortest_needed
        subsets = subsets_of(
            itemsets.chunk["items"], itemsets.labels, shortest, query.max_length, resources
        )
        sets = {"items": subsets, "count": set_counter(tx, resources)(subsets)}
        return Family(sets, n_items, itemsets.total, None if shortest == 1 else tx)
    if itemsets.settings["kind"] == "maximal":
        raise _needs_baskets("Maximal itemsets do not tell the counts of their subsets")
    used = {name for name, value in itemsets.settings.items() if value is not None}
    if used - _KEEP_CLOSURES - {"min_length"} or itemsets.settings.get("min_length", 1) > 1:
        raise _needs_baskets("A selection of the closed itemsets does not tell every count")
    # Counts pass down from the closed sets, so even those past `max_length` are needed.
    subsets = subsets_of(itemsets.chunk["items"], itemsets.labels, 1, None, resources)
    sets = {"items": subsets, "count": counts_from_closed(subsets, itemsets.chunk)}
    return Family(sets, n_items, itemsets.total)


def _needs_baskets(reason: str) -> BasketryError:
    return BasketryError(
        f"{reason}, and a loaded result has no baskets to count them in. "
        "Pass the baskets that were mined: rules(itemsets, transactions=...)."
    )
