"""`contrast`: the patterns that differ between segments, stores or periods."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from basketry.apply.differences import Customers, basket_p
from basketry.apply.segments import segmented
from basketry.data.encoding import MISSING, Coded, order_labels, positions_in
from basketry.data.model import Transactions
from basketry.data.options import listed
from basketry.engine.columns import Chunk, Ragged, code_type, concat_chunks, take_rows
from basketry.engine.counting import RowIndex, SetCounting, count_sets, index_rows
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.mining.itemsets import itemsets
from basketry.mining.resources import Resources
from basketry.query.thresholds import count_threshold, fraction, least_count, one_of
from basketry.results.contrasts import Contrasts
from basketry.results.corrections import CORRECTIONS, corrected
from basketry.results.measures import Floats, ratio

_USUAL_SUPPORT = 0.001
_FEWEST_BASKETS = 5
_MOST_SEGMENTS = 1000


def contrast(
    data: Any,
    *,
    by: Any,
    min_support: float | None = None,
    min_count: int | None = None,
    max_length: int | None = None,
    where: str | None = None,
    significance: float = 0.05,
    correction: str = "holm",
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Contrasts:
    """Find the itemsets that are commoner or rarer in one segment than in the others, surest first.

    Where the baskets have customers, a difference must hold across customers. A set of several
    items is reported only if each of them adds to the difference.

    Args:
        data: Transactions, or anything that `transactions` reads.
        by: A column of the source or one of the `dimensions`; "year", "quarter", "month", "weekday"
            or "hour" of the baskets' times; or a segment for each basket.
        min_support: The least share of all baskets that hold a set. With no threshold, items and
            pairs in 0.1% of the baskets are tested.
        min_count: The same threshold as a number of baskets.
        max_length: The most items in a set.
        where: A condition on the sets to test. Fewer tests need less correction.
        significance: The highest corrected p-value to report.
        correction: "holm", "bonferroni", "bh" (Benjamini-Hochberg) or "none".
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB".
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.
        reading: Options of `transactions`.

    >>> baskets = [["tea", "bread"]] * 20 + [["bread"]] * 20
    >>> found = contrast(baskets, by=["north"] * 20 + ["south"] * 20)
    >>> found.to_polars().select("items", "segment", "difference").rows()
    [(['tea'], ['north'], 1.0)]
    """
    running: dict[str, Any] = {
        "threads": threads,
        "memory_limit": memory_limit,
        "progress": progress,
    }
    resources = Resources.of(**running)
    significance, correction = (
        fraction("significance", significance),
        one_of("correction", correction, CORRECTIONS),
    )
    tx, segments, notes = _assigned(*segmented(data, by, reading))
    if (threshold := count_threshold(min_support, min_count, tx.total)) is None:
        threshold = max(least_count(_USUAL_SUPPORT, tx.total), _FEWEST_BASKETS)
        max_length = 2 if max_length is None else max_length
        notes.append("No support was given. To test other sets, give min_support or min_count.")
    sets = itemsets(tx, min_count=threshold, max_length=max_length, where=where, **running).chunk
    comparison = _Comparison(tx, segments, resources)
    n_tests = len(sets["count"]) * (1 if comparison.is_two_way else len(segments.values))

    def significant(tests: Chunk) -> Chunk:
        tests = {**tests, "p_corrected": corrected(tests["p_value"], correction, n_tests)}
        return take_rows(tests, np.flatnonzero(tests["p_corrected"] <= significance))

    # A later test can only raise a p-value, so what fails here needs no other.
    found = significant(comparison.by_basket(sets, significance))
    found = significant({**found, "p_value": comparison.by_customer(found)})
    level = (
        significance
        if correction == "none"
        else found["p_value"].max(initial=significance / max(n_tests, 1))
    )
    distinct = take_rows(found, np.flatnonzero(comparison.each_item_adds(found, level)))
    notes.append(_method_note(tx, n_tests, len(found["count"]) - len(distinct["count"])))
    settings = {
        "by": by if isinstance(by, str) else None,
        "min_count": threshold,
        "max_length": max_length,
        "significance": significance,
        "correction": correction,
    }
    return replace(comparison.result(distinct), settings=settings, notes=tuple(notes)).sort()


def _assigned(tx: Transactions, segments: Coded) -> tuple[Transactions, Coded, list[str]]:
    """Only the baskets that have a segment and count for something."""
    kept = (segments.codes != MISSING) & (tx.weights is None or tx.weights > 0)
    part, segments = tx.take(kept), segments.filter(kept)
    if not 2 <= len(names := segments.values.to_list()) <= _MOST_SEGMENTS:
        raise BasketryError(
            f"by must be something that gives 2 to {_MOST_SEGMENTS:,} segments, got "
            f"{len(names):,}: {listed(names, 3) or 'it is empty'}. Cut a number with bins=."
        )
    left_out = tx.total - part.total
    return (
        part,
        segments,
        [f"{left_out:,} baskets have no segment, and are left out."] * bool(left_out),
    )


def _method_note(tx: Transactions, n_tests: int, n_repeats: int) -> str:
    repeats = f" {n_repeats:,} sets that repeat a shorter set's difference are left out."
    unit = "customer."
    if tx.customers is None:
        unit = "basket, which overstates differences if people shop repeatedly: give customer=."
    return f"{n_tests:,} tests were made, by {unit}{repeats * bool(n_repeats)}"


@dataclass(frozen=True, eq=False)
class _Comparison:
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
            customers = Customers.of(self.tx, self.segments.codes == segment)
            everyone = np.arange(len(self.tx.baskets))
            p[own] = np.maximum(p[own], self._p_among(customers, tests["items"][own], everyone))
        return p

    def _p_among(self, customers: Customers, sets: Ragged, among: Ints) -> Floats:
        search = SetCounting.of(self._index, sets, list_rows=True)
        listings = self.resources.run(search, "Testing by customer")
        return np.concatenate([customers.p_values(one["rows"], among) for one in listings])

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
                customers = Customers.of(self.tx, self.segments.codes == segment)
                for at in np.flatnonzero(adds[owners]).tolist():
                    adds[owners[at]] &= self._p_given(customers, each["items"], others, at) <= level
        return adds

    def _p_given(self, customers: Customers, sets: Ragged, others: Ragged, at: int) -> float:
        rows, among = (
            SetCounting.of(self._index, one[at : at + 1], list_rows=True).advance()["rows"]
            for one in (sets, others)
        )
        return float(customers.p_values(rows, among.values)[0])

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
