"""From patterns back to the data: their baskets, their counts, and their counts in other data."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import polars as pl

from basketry.arguments import whole_number
from basketry.data.evidence import evidence_in
from basketry.data.model import Transactions
from basketry.data.reading import transactions
from basketry.engine.columns import Chunk, Ragged, take_rows
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.query.conditions import WHOLE
from basketry.query.operands import ItemValues, MistakeError
from basketry.results.basket_measures import all_items
from basketry.results.labelling import labelled
from basketry.results.patterns import Patterns

Result = TypeVar("Result", bound=Patterns)


def count_in(tx: Transactions, items: Any) -> int:
    searched, codes = _codes_with_groups(tx, items)
    return 0 if codes is None else int(evidence_in(searched).counts(_one_set(codes))[0])


def count_from_closed(closed: Patterns, items: Any) -> int | None:
    """The largest count among the supersets, or None if there is none."""
    if (codes := codes_of(items, closed.labels)) is None or not len(codes):
        return 0 if codes is None else closed.total
    sets: Ragged = closed.chunk["items"]
    held = sets.keep_values(np.isin(sets.values, codes)).lengths
    return int(closed.chunk["count"][held == len(codes)].max(initial=0)) or None


def baskets_with(tx: Transactions, items: Any) -> pl.DataFrame:
    searched, codes = _codes_with_groups(tx, items)
    return listed(tx, np.empty(0, np.int64) if codes is None else _rows(searched, _one_set(codes)))


def _codes_with_groups(tx: Transactions, items: Any) -> tuple[Transactions, Ints | None]:
    """The baskets to look in, which have their groups if one is named, and the codes there."""
    given = _as_list(items)
    texts = list(map(str, given))
    if tx.taxonomy is not None and _group_labels(tx).is_in(texts).any():
        tx = tx.with_ancestors()
        given = texts if tx.labels.dtype == pl.String else given
    return tx, codes_of(given, tx.labels)


def _as_list(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def baskets_behind(result: Patterns, row: int) -> pl.DataFrame:
    tx = result.needed_data("Listing baskets")
    return listed(tx, _rows(tx, all_items(one_row(result, row))))


def one_row(result: Patterns, row: int) -> Chunk:
    if (row := whole_number("row", row, least=0)) >= len(result):
        raise BasketryError(f"row must be below {len(result):,}, the number of rows, got {row}.")
    return take_rows(result.chunk, np.array([row]))


def codes_of(items: Any, labels: pl.Series) -> Ints | None:
    """The codes of one label or several, or None if one is not in the data."""
    given = _as_list(items)
    if odd := [item for item in given if not isinstance(item, str | Integral)]:
        raise BasketryError(f"Expected labels such as ['tea', 'jam'], got {odd[0]!r} among them.")
    wanted = frozenset(item if isinstance(item, str) else Fraction(int(item)) for item in given)
    known = ItemValues(labels.alias(WHOLE), WHOLE)
    try:
        return None if known.absent(wanted) else np.flatnonzero(known.among(wanted))
    except MistakeError as mistake:
        raise BasketryError(f"Cannot look up {given!r}: {mistake}") from None


def _one_set(codes: Ints) -> Ragged:
    return Ragged(np.array([0, len(codes)], np.int64), codes.astype(np.int32))


def _rows(tx: Transactions, one_set: Ragged) -> Ints:
    return np.asarray(next(evidence_in(tx).rows(one_set)).values, np.int64)


def listed(tx: Transactions, rows: Ints) -> pl.DataFrame:
    found = tx.take(rows)
    columns = [pl.Series("position", rows), labelled("items", found.baskets, tx.labels)]
    if found.weights is not None:
        columns.append(pl.Series("weight", found.weights))
    if found.times is not None:
        times = pl.Series("time", found.times)
        columns.append(times.cast(pl.Datetime("us")) if tx.time_unit == "us" else times)
    taken = {column.name for column in columns}
    ids = [
        c.alias(f"{c.name}_id") if c.name in taken else c
        for c in (() if found.ids is None else found.ids)
    ]
    return pl.DataFrame([columns[0], *ids, *columns[1:]])


def evaluate(result: Result, data: Any) -> Result:
    """The same rows with their counts in other baskets, and the measures that they showed."""
    tx = transactions(data)
    if tx.taxonomy is not None and not result.labels.equals(tx.labels):
        has_groups = result.labels.cast(pl.String).is_in(_group_labels(tx).implode()).any()
        tx = tx.with_ancestors() if has_groups else tx
    tx = _in_codes_of(result, tx)
    evidence = evidence_in(tx)
    chunk = result.pattern_columns
    items = all_items(chunk)
    chunk["count"] = evidence.counts(items)
    chunk |= {
        f"{side}_count": evidence.counts(chunk[side]) for side in ("lhs", "rhs") if side in chunk
    }
    used = np.flatnonzero(np.bincount(items.values))
    missing = used[tx.counts[used] == 0].tolist()
    notes = [f"Mined from {result.total:,} baskets, and measured here in {tx.total:,}."]
    if missing:
        notes.append(
            f"These baskets lack {len(missing):,} of the {len(used):,} items, "
            f"such as {tx.labels[missing[0]]!r}."
        )
    fresh = type(result)(chunk, tx.labels, tx.total, notes=tuple(notes), data=tx)
    known = set(fresh.vocabulary.measures) - ({"customers"} if tx.customers is None else set())
    return fresh.with_columns(*(name for name in result.columns if name in known))


def _group_labels(tx: Transactions) -> pl.Series:
    assert tx.taxonomy is not None
    nodes = tx.taxonomy.labels.cast(pl.String)
    return nodes.filter(~nodes.is_in(tx.labels.cast(pl.String).implode()))


def _in_codes_of(result: Patterns, tx: Transactions) -> Transactions:
    """Items that the result does not know get codes after its own, so baskets keep their sizes."""
    labels, attributes = result.labels, result.attributes
    if labels.equals(tx.labels):
        return tx if attributes is None else replace(tx, attributes=attributes)
    if len(labels) and len(tx.labels) and labels.dtype.is_integer() != tx.labels.dtype.is_integer():
        raise BasketryError(
            f"The {result.noun} have labels such as {labels[0]!r}, and the baskets such as "
            f"{tx.labels[0]!r}. Both must be text, or both integers."
        )
    labels = labels if len(labels) else tx.labels
    theirs = tx.labels.cast(labels.dtype)
    labels = pl.concat([labels, theirs.filter(~theirs.is_in(labels.implode()))])
    codes = theirs.replace_strict(labels, np.arange(len(labels)), return_dtype=pl.Int32).to_numpy()
    if attributes is not None:
        attributes = pl.concat([attributes, attributes.clear(len(labels) - len(attributes))])
    baskets = Ragged(tx.baskets.offsets, codes[tx.baskets.values])
    return replace(
        tx, baskets=baskets, labels=labels, attributes=attributes, keys=None, taxonomy=None
    )
