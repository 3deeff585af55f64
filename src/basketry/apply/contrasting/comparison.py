"""Each segment against the others: the stages by which `contrast` tests its sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from basketry.apply.contrasting.differences import basket_p, customer_p, customers_of, joint_terms
from basketry.data.encoding import Coded, order_labels, positions_in
from basketry.data.model import Transactions
from basketry.engine.columns import (
    Chunk,
    Ragged,
    code_type,
    concat_chunks,
    concat_columns,
    take_rows,
)
from basketry.engine.counting import RowIndex, SetCounting, count_sets, index_rows, list_holders
from basketry.engine.spans import Floats, Ints
from basketry.engine.surpluses import Surplus, surpluses
from basketry.mining.resources import Resources
from basketry.results.contrasts import Contrasts
from basketry.results.measures import ratio


@dataclass(frozen=True, eq=False)
class Comparison:
    """Tests have the columns `items`, `segment`, `count` (in it), `everywhere` and `rising`."""

    tx: Transactions
    segments: Coded
    resources: Resources

    @property
    def is_two_way(self) -> bool:
        """With two segments, a set is reported once: for the one in which it is commoner."""
        return len(self.segments.values) == 2

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.segments.codes, self.tx.weights).astype(np.int64)

    @cached_property
    def _index(self) -> RowIndex:
        return index_rows(self.tx.baskets, self.tx.weights, len(self.tx.labels))

    def _inside(self, segment: int, sets: Ragged) -> Ints:
        part = self.tx.take(self.segments.codes == segment)
        return count_sets(index_rows(part.baskets, part.weights, len(part.labels)), sets)

    def by_basket(self, sets: Chunk, significance: float) -> Chunk:
        """The tests whose uncorrected p-value is at most `significance`."""
        parts, total = [], self.tx.total
        for segment, size in enumerate(self._sizes):
            inside, count = self._inside(segment, sets["items"]), sets["count"]
            rising = inside / size > count / total
            p = basket_p(inside, count, size, total, rising)
            tests = {"items": sets["items"], "segment": np.full(len(p), segment), "count": inside}
            tests |= {"everywhere": count, "rising": rising, "p_value": p}
            kept = (p <= significance) & (rising | (not self.is_two_way))
            parts.append(take_rows(tests, np.flatnonzero(kept)))
        return concat_chunks(parts)

    def by_customer(self, tests: Chunk) -> Floats:
        """The larger of each test's p-value and that by customer."""
        p = np.array(tests["p_value"])
        for segment in np.unique(tests["segment"]) if self.tx.customers is not None else ():
            own = np.flatnonzero(tests["segment"] == segment)
            by_customer = map(customer_p, self._surpluses(segment, tests["items"][own]))
            p[own] = np.maximum(p[own], np.concatenate(list(by_customer)))
        return p

    def _surpluses(self, segment: int, sets: Ragged) -> Iterator[Surplus]:
        customers = customers_of(self.tx, self.segments.codes == segment)
        size = len(self.tx.baskets)
        everyone = Ragged(np.array([0, size]), np.arange(size, dtype=np.int32))
        search = SetCounting.of(self._index, sets, list_rows=True)
        for listing in self.resources.run(search, "Testing by customer"):
            yield surpluses(customers, listing["rows"], everyone)

    @property
    def divides_customers(self) -> bool:
        """Whether there are over two segments, and no customer is in several."""
        if self.tx.customers is None or self.is_two_way:
            return False
        known = self.tx.customers >= 0
        customers, codes = self.tx.customers[known], self.segments.codes[known]
        homes = np.empty(customers.max(initial=0) + 1, codes.dtype)
        homes[customers] = codes
        return bool((homes[customers] == codes).all())

    def jointly(self, sets: Chunk) -> Chunk:
        """One test of each set over all segments, under the segment that adds most to it."""
        from scipy.special import chdtrc

        items, segments = sets["items"], range(len(self._sizes))
        terms = np.array(
            [
                np.concatenate([np.empty(0), *map(joint_terms, self._surpluses(at, items))])
                for at in segments
            ]
        )
        leading = terms.argmax(axis=0)
        inside = np.array([self._inside(at, items) for at in segments])[leading, range(len(items))]
        return {
            "items": items,
            "segment": leading,
            "count": inside,
            "everywhere": sets["count"],
            "rising": inside / self._sizes[leading] > sets["count"] / self.tx.total,
            "p_value": chdtrc(len(segments) - 1, terms.sum(axis=0)),
        }

    def each_item_adds(self, tests: Chunk, level: float) -> Ints:
        """Whether each item of a set differs at `level` among the baskets with the others."""
        adds = np.ones(len(tests["count"]), np.bool_)
        is_long = tests["items"].lengths > 1
        for segment in np.unique(tests["segment"][is_long]):
            own = np.flatnonzero(is_long & (tests["segment"] == segment))
            owners = own[tests["items"][own].owners()]
            others = _without_each(tests["items"][own])
            each = take_rows(tests, owners)
            size, total = self._inside(segment, others), count_sets(self._index, others)
            p = basket_p(each["count"], each["everywhere"], size, total, each["rising"])
            adds[owners[p > level]] = False
            if self.tx.customers is not None:
                left = np.flatnonzero(adds[owners])
                p = self._p_given(segment, each["items"][left], others[left])
                adds[owners[left][p > level]] = False
        return adds

    def _p_given(self, segment: int, sets: Ragged, subsets: Ragged) -> Floats:
        """The p-value by customer of each set, among the baskets of its subset."""
        customers = customers_of(self.tx, self.segments.codes == segment)
        p = np.empty(len(sets))
        for first, among in list_holders(self._index, subsets):
            some = slice(first, first + len(among))
            rows = concat_columns([part for _, part in list_holders(self._index, sets[some])])
            p[some] = customer_p(surpluses(customers, rows, among))
        return p

    def result(self, tests: Chunk) -> Contrasts:
        """Segments are shown like items, so their names join the labels."""
        tx, names = self.tx, self.segments.values
        codes, labels = order_labels(pl.concat([tx.labels.cast(pl.String), names]))
        codes, sets = codes.astype(code_type(len(labels))), tests["items"]
        items = codes[sets.values]
        inside, outside = tests["count"], tests["everywhere"] - tests["count"]
        size = self._sizes[tests["segment"]]
        support, other_support = ratio(inside, size), ratio(outside, tx.total - size)
        chunk = {
            "items": Ragged(sets.offsets, items[np.lexsort((items, sets.owners()))]),
            "segment": Ragged(np.arange(len(sets) + 1), codes[len(tx.labels) + tests["segment"]]),
            "count": inside,
            "other_count": outside,
            "support": support,
            "other_support": other_support,
            "difference": support - other_support,
            "ratio": ratio(inside * (tx.total - size * 1.0), outside * (size * 1.0)),
            "p_value": tests["p_value"],
            "p_corrected": tests["p_corrected"],
        }
        attributes = tx.attributes
        if attributes is not None:
            attributes = attributes.select(pl.all().extend_constant(None, 1))
            attributes = attributes[positions_in(labels, tx.labels) % len(attributes)]
        return Contrasts(chunk, labels, tx.total, attributes=attributes)


def _without_each(sets: Ragged) -> Ragged:
    """For each item of each set, the set without it."""
    copies = sets[sets.owners()]
    return copies.keep_values(copies.values != np.repeat(sets.values, copies.lengths))
