"""Compares rules with the simpler ones: those with the same right side and less on the left.

The simpler rules are counted in the baskets, so it does not matter which of them were mined. Here
a rule is one list: the left side, then the right side with its codes raised by the number of items.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from basketry.data.evidence import evidence_in
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, Ragged, slices_of, take_rows
from basketry.engine.distinct import distinct_sets
from basketry.engine.spans import Floats, Ints
from basketry.errors import BasketryError
from basketry.results.fourfold import Fourfold, fisher_p
from basketry.results.measures import ratio

# Every subset of a left side is counted.
_LONGEST_LEFT = 16
_MOST_CODES = 1 << 21


class Baskets(NamedTuple):
    """The baskets, and what counts sets in them. That need not load them."""

    tx: Transactions
    counts: Callable[[Ragged], Ints]

    @classmethod
    def loaded(cls, tx: Transactions) -> "Baskets":
        return cls(tx, evidence_in(tx).counts)


def joined(first: Ragged, second: Ragged, shift: int = 0) -> Ragged:
    """Row by row, the first list and then the second plus `shift`, as int32."""
    values = np.empty(len(first.values) + len(second.values), np.int32)
    values[np.arange(len(first.values)) + second.offsets[first.owners()]] = first.values
    places = np.arange(len(second.values)) + first.offsets[1:][second.owners()]
    values[places] = second.values.astype(np.int32) + shift
    return Ragged(first.offsets + second.offsets, values)


def improvement(chunk: Chunk, baskets: Baskets) -> Floats:
    """Confidence less the best confidence of a simpler rule, the empty left side included."""
    if (longest := int(chunk["lhs"].lengths.max(initial=0))) > _LONGEST_LEFT:
        raise BasketryError(
            f"improvement compares a rule with every subset of its left side, which may have up to "
            f"{_LONGEST_LEFT} items, got {longest}. Set max_length, or use prune='redundant' first."
        )
    return _gain(chunk, baskets, every_subset=True)


def improves(chunk: Chunk, baskets: Baskets) -> Ints:
    """The rows whose improvement is positive. Most of the others fail by dropping one item."""
    rows = np.flatnonzero(_gain(chunk, baskets, every_subset=False) > 0)
    return rows[_gain(take_rows(chunk, rows), baskets, every_subset=True) > 0]


def improvement_p(chunk: Chunk, baskets: Baskets) -> Floats:
    """The largest p-value of Fisher's test against a rule with one item less (Webb, 2007)."""

    def largest(part: Chunk, rules: Ragged, n_left: int) -> Floats:
        parents, places = distinct_sets(_without_each(rules, n_left))
        right, total = (counts[places] for counts in _counts(parents, baskets))
        both, left = (np.repeat(part[name], n_left) for name in ("count", "lhs_count"))
        return _row_maxima(fisher_p(Fourfold.of(both, left, right, total)), n_left)

    against_none = Fourfold.of(
        chunk["count"], chunk["lhs_count"], chunk["rhs_count"], baskets.tx.total
    )
    return np.maximum(_by_left_length(largest, chunk, baskets), fisher_p(against_none))


def _gain(chunk: Chunk, baskets: Baskets, *, every_subset: bool) -> Floats:
    def best(_: Chunk, rules: Ragged, n_left: int) -> Floats:
        return _best_simpler(rules, n_left, baskets, n_left if every_subset else 1)

    return ratio(chunk["count"], chunk["lhs_count"]) - _by_left_length(best, chunk, baskets)


def _by_left_length(
    measure: Callable[[Chunk, Ragged, int], Floats], chunk: Chunk, baskets: Baskets
) -> Floats:
    """Apply a function to batches of rules whose left sides have one length."""
    lengths = chunk["lhs"].lengths
    values = np.empty(len(lengths))
    for n_left in np.flatnonzero(np.bincount(lengths)).tolist():
        rows = np.flatnonzero(lengths == n_left)
        batch = _MOST_CODES // (n_left * (n_left + 1)) + 1
        for start in range(0, len(rows), batch):
            part = take_rows(chunk, rows[start : start + batch])
            rules = joined(part["lhs"], part["rhs"], len(baskets.tx.labels))
            values[rows[start : start + batch]] = measure(part, rules, n_left)
    return values


def _best_simpler(rules: Ragged, n_left: int, baskets: Baskets, most_dropped: int) -> Floats:
    found = []
    for first, stop in slices_of(rules, 4 * _MOST_CODES // n_left):
        parents, places = distinct_sets(_without_each(rules[first:stop], n_left))
        best = ratio(*_counts(parents, baskets))
        if most_dropped > 1:
            best = np.fmax(best, _best_simpler(parents, n_left - 1, baskets, most_dropped - 1))
        found.append(_row_maxima(best[places], n_left))
    return np.concatenate(found)


def _without_each(rules: Ragged, n_left: int) -> Ragged:
    """For each item on the left of each rule, the rule without it."""
    copies = rules[np.repeat(np.arange(len(rules)), n_left)]
    dropped = copies.offsets[:-1] + np.tile(np.arange(n_left), len(rules))
    return Ragged(copies.offsets - np.arange(len(copies) + 1), np.delete(copies.values, dropped))


def _counts(rules: Ragged, baskets: Baskets) -> tuple[Ints, Ints]:
    """Of both sides together, and of the left."""
    n_items = len(baskets.tx.labels)
    whole = Ragged(rules.offsets, rules.values % n_items)
    lefts, places = distinct_sets(rules.keep_values(rules.values < n_items))
    return baskets.counts(whole), baskets.counts(lefts)[places]


def _row_maxima(values: Floats, width: int) -> Floats:
    return np.asarray(np.fmax.reduce(values.reshape(-1, width), axis=1))
