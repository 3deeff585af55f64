"""`contrast`: the patterns that differ between segments, stores or periods."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.apply.candidates import affordable
from basketry.apply.contrasting.comparison import Comparison
from basketry.apply.contrasting.segments import segmented
from basketry.apply.records import checked_reading
from basketry.arguments import fraction, one_of
from basketry.data.encoding import MISSING, Coded
from basketry.data.model import Transactions
from basketry.data.options import listed
from basketry.engine.columns import Chunk, concat_chunks, count_rows, take_rows
from basketry.errors import BasketryError
from basketry.mining.itemsets.verbs import itemsets
from basketry.mining.resources import Resources
from basketry.query.thresholds import count_threshold, least_count
from basketry.results.contrasts import Contrasts
from basketry.results.corrections import CORRECTIONS, corrected

_USUAL_SUPPORT = 0.001
_FEWEST_BASKETS = 5
_MOST_SEGMENTS = 1000
_BYTES_PER_SET = 240
_ADVICE = "Raise min_support or min_count, set max_length, or narrow the sets with `where`."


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
    significance = fraction("significance", significance)
    correction = one_of("correction", correction, CORRECTIONS)
    tx, segments, notes = _assigned(*segmented(data, by, checked_reading(reading)))
    if (threshold := count_threshold(min_support, min_count, tx.total)) is None:
        threshold = max(least_count(_USUAL_SUPPORT, tx.total), _FEWEST_BASKETS)
        max_length = 2 if max_length is None else max_length
        notes.append("No support was given. To test other sets, give min_support or min_count.")
    frequent = itemsets.stream(
        tx, min_count=threshold, max_length=max_length, where=where, **running
    )
    sets = affordable(
        frequent.chunks(), frequent.empty.chunk, _BYTES_PER_SET, resources.memory_limit, _ADVICE
    )
    notes += frequent.empty.notes
    comparison = Comparison(tx, segments, resources)
    found = _findings(comparison, sets, significance, correction, notes)
    settings = {
        "segments": by if isinstance(by, str) else None,
        "item_type": "integer" if tx.labels.dtype == pl.Int64 else None,
        "min_count": threshold,
        "max_length": max_length,
        "significance": significance,
        "correction": correction,
    }
    return replace(comparison.result(found), settings=settings, notes=tuple(notes)).sort()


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
    notes = [f"{left_out:,} baskets have no segment, and are left out."] if left_out else []
    return part, segments, notes


def _findings(
    comparison: Comparison, sets: Chunk, significance: float, correction: str, notes: list[str]
) -> Chunk:
    """The tests that stand. `notes` gets an account of them."""
    is_joint = comparison.divides_customers
    n_tests = count_rows(sets) * (1 if comparison.is_two_way else len(comparison.segments.values))

    def significant(tests: Chunk, among: int) -> Chunk:
        p = corrected(tests["p_value"], correction, among)
        # The joint tests are a second family, so each has half of the level.
        p = np.minimum(2 * p, 1) if is_joint and correction != "none" else p
        return take_rows({**tests, "p_corrected": p}, np.flatnonzero(p <= significance))

    # A later test can only raise a p-value, so what fails here needs no other.
    found = significant(comparison.by_basket(sets, significance), n_tests)
    found = significant({**found, "p_value": comparison.by_customer(found)}, n_tests)
    n_longer = 1 if correction == "none" else max(int((found["items"].lengths > 1).sum()), 1)
    adds = comparison.each_item_adds(found, significance / n_longer)
    found = take_rows(found, np.flatnonzero(adds))
    if repeats := np.count_nonzero(~adds):
        notes.append(f"Left out, as repeats of a shorter set's difference: {repeats:,}.")
    if is_joint:
        singles = take_rows(sets, np.flatnonzero(sets["items"].lengths == 1))
        joint = significant(comparison.jointly(singles), count_rows(singles))
        named = found["items"][np.flatnonzero(found["items"].lengths == 1)].values
        joint = take_rows(joint, np.flatnonzero(~np.isin(joint["items"].values, named)))
        found, n_tests = concat_chunks([found, joint]), n_tests + count_rows(singles)
        if count_rows(joint):
            notes.append(
                "Items that differ only over all segments together, and are shown with the one "
                f"that stands out most: {count_rows(joint):,}."
            )
    notes.append(_method_note(comparison.tx, n_tests, count_rows(found)))
    return found


def _method_note(tx: Transactions, n_tests: int, n_found: int) -> str:
    made = (
        f"{n_tests:,} tests were made" if n_found else f"None of {n_tests:,} tests is significant"
    )
    if tx.customers is not None:
        return f"{made}, by customer."
    return f"{made}, by basket, which overstates differences if people return: give customer=."
