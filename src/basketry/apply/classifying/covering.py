"""From labelled baskets to an ordered list of class rules, in the manner of CBA.

As in CBA (Liu, Hsu and Ma, 1998), the candidates are frequent itemsets with a class, each class has
its own support threshold, rules are taken best first, the rows that a rule covers are set aside,
and a default ends the list. Unlike in CBA, the candidates are ranked again on the rows that are
left, by a lower bound on confidence, and the list is cut where rules stop paying for themselves.
"""

import math
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, Ragged, concat_columns, count_rows, take_rows
from basketry.engine.counting import RowIndex, count_sets, index_rows, list_holders
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.merging import merge_if_repetitive
from basketry.engine.set_index import keep_generators
from basketry.engine.spans import Floats, Ints
from basketry.mining.finding import Finder
from basketry.mining.gathering import gather_sets
from basketry.mining.resources import Resources
from basketry.query.thresholds import least_count

# On Adult, rules of four conditions took ten times as long and were less accurate.
_LONGEST = 3
# Each step of the covering counts every candidate, so this many take a few seconds in all.
_USUAL_CANDIDATES = 600_000
# In standard errors. A cautious bound prefers broad rules, so that a short list covers the data.
_CAUTION = 3.0


@dataclass(frozen=True)
class Examples:
    """Baskets with a class each."""

    tx: Transactions
    classes: Ints
    n_classes: int

    def take(self, rows: Ints) -> "Examples":
        return replace(self, tx=self.tx.take(rows), classes=self.classes[rows])

    @property
    def class_counts(self) -> Ints:
        return np.bincount(self.classes, self.tx.weights, self.n_classes).astype(np.int64)

    def of_class(self, code: int) -> Transactions:
        return self.tx.take(self.classes == code)

    def merged(self) -> "Examples":
        """The same examples, as fewer rows with weights where a class repeats itself."""
        labels, rows, weights = self.tx.labels, [], []
        for part in map(self.of_class, range(self.n_classes)):
            own, counts = merge_if_repetitive(part.baskets, part.weights, len(labels))
            rows.append(own)
            weights.append(np.ones(len(own), np.int64) if counts is None else counts)
        tx = Transactions(concat_columns(rows), labels, concat_columns(weights))
        return Examples(tx, np.repeat(np.arange(len(rows)), list(map(len, rows))), self.n_classes)


class Covering(NamedTuple):
    """Rules in order. The last has no items."""

    conditions: list[list[int]]
    class_counts: Ints
    """For each rule, how many rows of each class it is the first to cover."""
    max_length: int


def cover(
    examples: Examples,
    supports: list[float],
    max_length: int | None,
    max_rules: int,
    resources: Resources,
) -> Covering:
    """At most `max_rules` rules, the default among them."""
    examples = examples.merged()
    finders = [Finder(examples.of_class(code), resources) for code in range(examples.n_classes)]
    queries = [
        (finder, ItemsetQuery(least_count(support, finder.tx.total)))
        for finder, support in zip(finders, supports, strict=True)
    ]
    max_length = max_length or _affordable_length(queries)
    index = _indexed(examples.tx)
    pools = [_candidates(index, finder, query, max_length) for finder, query in queries]
    conditions: list[list[int]] = []
    counts, left = [], examples.class_counts
    is_covered = np.zeros(len(examples.classes), np.bool_)
    while len(conditions) < max_rules - 1 and (items := _best(pools, left)):
        ((_, holders),) = list_holders(index, items)
        covered = examples.take(holders.values[~is_covered[holders.values]])
        is_covered[holders.values] = True
        conditions.append(items.values.tolist())
        counts.append(covered.class_counts)
        pools, left = _without(pools, covered), left - covered.class_counts
    class_counts = _pruned(np.array([*counts, left]))
    return Covering([*conditions[: len(class_counts) - 1], []], class_counts, max_length)


def _affordable_length(queries: list[tuple[Finder, ItemsetQuery]]) -> int:
    for length in range(2, _LONGEST + 1):
        counts = (
            finder.count(replace(query, max_length=length), _USUAL_CANDIDATES)
            for finder, query in queries
        )
        if sum(counts) > _USUAL_CANDIDATES:
            return length - 1
    return _LONGEST


def _candidates(index: RowIndex, finder: Finder, query: ItemsetQuery, max_length: int) -> Chunk:
    """One class's frequent sets, less those with an item that excludes no row of any class.

    `count` is in all rows and `right` in those of the class.
    """
    found = finder.sets(replace(query, max_length=max_length))
    sets = gather_sets(found, len(finder.tx.labels), finder.resources)
    everywhere = count_sets(index, sets["items"])
    total = int(index.weights.sum())
    return keep_generators({**sets, "count": everywhere, "right": sets["count"]}, total)


def _indexed(tx: Transactions) -> RowIndex:
    return index_rows(tx.baskets, tx.weights, len(tx.labels))


def _best(pools: list[Chunk], class_counts: Ints) -> Ragged | None:
    """The left side of the surest rule that beats its class's share; the shortest such."""
    leaders = []
    for pool, share in zip(pools, class_counts / max(class_counts.sum(), 1), strict=True):
        bounds = _lower_bounds(pool["right"], np.maximum(pool["count"], 1), share)
        if (highest := bounds.max(initial=0)) > 0:
            tied = pool["items"][np.flatnonzero(bounds == highest)]
            shortest = int(tied.lengths.argmin())
            side = tied[shortest : shortest + 1]
            leaders.append(((highest, -len(side.values), side.values.tolist()), side))
    return max(leaders, key=itemgetter(0))[1] if leaders else None


def _lower_bounds(right: Ints, covered: Ints, share: float) -> Floats:
    """Wilson's lower bound on confidence, or 0 where confidence is no more than `share`."""
    confidence = right / covered
    margin = _CAUTION * np.sqrt(right * (1 - confidence) + _CAUTION**2 / 4)
    return np.where(
        confidence > share, (right + _CAUTION**2 / 2 - margin) / (covered + _CAUTION**2), 0
    )


def _without(pools: list[Chunk], covered: Examples) -> list[Chunk]:
    """The candidates with their counts in the rows that are left."""
    left, index = [], _indexed(covered.tx)
    for code, pool in enumerate(pools):
        sets, own = pool["items"], covered.of_class(code)
        right = pool["right"] - count_sets(_indexed(own), sets) if len(own) else pool["right"]
        pool = {**pool, "right": right, "count": pool["count"] - count_sets(index, sets)}
        alive = np.flatnonzero(pool["right"])
        left.append(take_rows(pool, alive) if len(alive) < 0.9 * count_rows(pool) else pool)
    return left


def _pruned(class_counts: Ints) -> Ints:
    """The list cut where the Bayesian information criterion is least, with the rest as default."""
    rests = np.cumsum(class_counts[::-1], axis=0)[::-1]
    losses = _log_losses(class_counts)
    price = math.log(max(rests[0].sum(), 1)) / 2
    costs = np.cumsum(losses) - losses + _log_losses(rests) + price * np.arange(len(rests))
    kept = int(costs.argmin())
    return np.vstack([class_counts[:kept], rests[kept]])


def _log_losses(class_counts: Ints) -> Floats:
    shares = np.maximum(class_counts, 1) / np.maximum(class_counts.sum(axis=1, keepdims=True), 1)
    return np.asarray(-(class_counts * np.log(shares)).sum(axis=1))
