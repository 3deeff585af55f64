"""The measures that need the baskets themselves, and not only the counts of a pattern."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from basketry.data.evidence import evidence_in
from basketry.data.model import Transactions
from basketry.engine.aggregates import Fold, fold_lists
from basketry.engine.columns import Chunk, Ragged, code_type
from basketry.engine.distinct import distinct_sets
from basketry.engine.spans import Floats, Ints
from basketry.errors import BasketryError
from basketry.query.ratios import times
from basketry.results.measures import ratio
from basketry.results.simpler_rules import Baskets, improvement, improvement_p, joined

BasketMeasure = Callable[[Chunk, Transactions], Any]


def all_items(chunk: Chunk) -> Ragged:
    """The items of each itemset, or of both sides of each rule, in any order."""
    return chunk["items"] if "items" in chunk else joined(chunk["lhs"], chunk["rhs"])


def adjusted_lift(chunk: Chunk, tx: Transactions) -> Floats:
    """Lift among baskets of about the same size. Large baskets make any two items meet."""
    return ratio(chunk["count"], evidence_in(tx).expected(chunk["lhs"], chunk["rhs"]))


def customers(chunk: Chunk, tx: Transactions) -> Ints:
    """How many known customers have a basket with the whole pattern."""
    return _buyers(chunk, tx, anonymous=False)


def witnesses_needed(total: int) -> float:
    """The number of independent witnesses up to which `reliable_lift` is zero.

    Its root is the bound's number of standard errors. It grows with the data, as the number of
    rules that get a chance to look good does.
    """
    return 2 * math.log(max(total, 1))


def reliable_lift(chunk: Chunk, tx: Transactions) -> Floats:
    """A lower bound on `adjusted_lift`, with each known customer as one witness."""
    witnesses = chunk["count"] if tx.customers is None else _buyers(chunk, tx, anonymous=True)
    return _discounted(chunk, tx, witnesses)


def most_reliable_lift(chunk: Chunk, tx: Transactions) -> Floats:
    """What `reliable_lift` would be if no customer came twice. It is far quicker."""
    return _discounted(chunk, tx, chunk["count"])


def _discounted(chunk: Chunk, tx: Transactions, witnesses: Ints) -> Floats:
    needed, k = witnesses_needed(tx.total), np.maximum(witnesses, 1)
    # Wilson and Hilferty's lower bound on the mean of a Poisson count k, as a share of k.
    share = (1 - 1 / 9 / k - np.sqrt(needed / k) / 3) ** 3
    return np.where(witnesses > needed, adjusted_lift(chunk, tx) * share, 0)


def _buyers(chunk: Chunk, tx: Transactions, *, anonymous: bool) -> Ints:
    """`anonymous` counts each basket without a customer as a customer of its own."""
    if tx.customers is None:
        raise BasketryError(
            "The measure customers needs to know whose each basket is. "
            "Name that column with customer= when you read the data."
        )
    weights = 1 if tx.weights is None else tx.weights
    known = np.where(weights, tx.customers, -1).astype(np.int64)
    unknown = np.where(tx.customers < 0, weights, 0)
    found, adds_unknown = [np.empty(0, np.int64)], anonymous and unknown.any()
    # The rules of one itemset have the same buyers.
    sets, places = distinct_sets(all_items(chunk).ascending(code_type(len(tx.labels))))
    for rows in evidence_in(tx).rows(Ragged(sets.offsets, sets.values.astype(np.int32))):
        found.append(fold_lists(Fold.DISTINCT, known, [rows]))
        if adds_unknown:
            found[-1] += fold_lists(Fold.SUM, unknown, [rows])
    return np.concatenate(found).take(places)


def _item_counts(pick: np.ufunc, chunk: Chunk, tx: Transactions) -> Ints:
    sets: Ragged = chunk["items"]
    return np.asarray(pick.reduceat(tx.counts[sets.values], sets.offsets[:-1]))


_commonest, _rarest = partial(_item_counts, np.maximum), partial(_item_counts, np.minimum)


def _itemset_lift(chunk: Chunk, tx: Transactions) -> Floats:
    """A pair's is rounded once, and so equals the lift of its rules."""
    sets: Ragged = chunk["items"]
    with np.errstate(all="ignore"):
        independent = np.multiply.reduceat(tx.counts[sets.values] / tx.total, sets.offsets[:-1])
        lift = chunk["count"] / tx.total / independent
    pairs = np.flatnonzero(sets.lengths == 2)
    first, second = (tx.counts[sets.values[sets.offsets[pairs] + place]] for place in (0, 1))
    lift[pairs] = ratio(times(chunk["count"][pairs], tx.total), times(first, second))
    return np.asarray(lift)


ITEMSET_BASKET_MEASURES: Mapping[str, BasketMeasure] = {
    "all_confidence": lambda chunk, tx: ratio(chunk["count"], _commonest(chunk, tx)),
    "cross_support_ratio": lambda chunk, tx: ratio(_rarest(chunk, tx), _commonest(chunk, tx)),
    "lift": _itemset_lift,
    "customers": customers,
}

RULE_BASKET_MEASURES: Mapping[str, BasketMeasure] = {
    "adjusted_lift": adjusted_lift,
    "reliable_lift": reliable_lift,
    "customers": customers,
    "improvement": lambda chunk, tx: improvement(chunk, Baskets.loaded(tx)),
    "improvement_p": lambda chunk, tx: improvement_p(chunk, Baskets.loaded(tx)),
}
