"""`histories`: from what users have to sequences of events that are ready to mine."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from basketry.data.distances import DAY, read_distance
from basketry.data.encoding import group
from basketry.data.files import is_file
from basketry.data.histories import (
    NEEDS_COLUMNS,
    Histories,
    from_symbols,
    one_item_events,
    tidy_events,
    timed_histories,
)
from basketry.data.lists import end_to_end, is_missing, read_lists
from basketry.data.model import Transactions
from basketry.data.reading import transactions
from basketry.data.sequence_files import read_sequence_file
from basketry.data.walking import list_offsets, walk_small_integers
from basketry.engine.columns import Ragged, offsets_of
from basketry.errors import BasketryError

_EVENT_TYPES = (list, tuple, set, frozenset, np.ndarray)


def histories(
    source: Any,
    *,
    layout: str | None = None,
    encoding: str | None = None,
    resolution: Any = None,
    attributes: Any = None,
) -> Histories:
    """Read sequences from Transactions with customers and times, lists, strings or a file.

    Args:
        source: Transactions; a list of sequences, each a string of symbols or a list of items or
            of lists of items; or the path of a text file.
        layout: What a file holds: "spmf", "fasta", or a sequence on each line as "words" or
            "symbols". The first two are recognised without it.
        encoding: That of a file; UTF-8 unless given.
        resolution: Times are rounded down to this duration, such as "1d", and the items that
            then share a time form one event.
        attributes: Facts about the items for `where`, as for `basketry.transactions`.

    >>> histories([["pc", ["printer", "ink"]], ["pc", "ink"]])
    <Histories: 2 sequences, 4 events, 3 items>
    """
    if is_file(source):
        data = read_sequence_file(source, layout, encoding)
    elif layout is not None or encoding is not None:
        raise BasketryError(f"layout= and encoding= describe a file, got {source!r:.60}.")
    elif isinstance(source, Histories):
        data = source
    elif isinstance(source, Transactions):
        data = _from_transactions(source)
    else:
        data = _from_lists(source)
    if resolution is not None:
        data = _coarsened(data, resolution)
    if attributes is not None:
        data = replace(data, attributes=_attributes_of(data.labels, attributes))
    return data


def _attributes_of(labels: pl.Series, attributes: Any) -> pl.DataFrame | None:
    every_item = Ragged(np.array([0, len(labels)]), np.arange(len(labels), dtype=np.int32))
    return transactions(Transactions(every_item, labels), attributes=attributes).attributes


def _from_transactions(tx: Transactions) -> Histories:
    if tx.customers is None or tx.times is None:
        lacking = "customers" if tx.customers is None else "times"
        raise BasketryError(
            f"Sequences need to know whose each basket is and when it was, but these transactions "
            f"have no {lacking}. {NEEDS_COLUMNS}"
        )
    if tx.weights is not None and (tx.weights != 1).any():
        raise BasketryError(
            "A sequence's support counts customers, so baskets cannot have weights. "
            "Read the data without `weight`."
        )
    known = np.flatnonzero(tx.customers >= 0)
    by_time = known[np.argsort(tx.times[known], kind="stable")].astype(np.int32)
    owned = group(tx.customers[by_time], by_time, int(tx.customers.max(initial=-1)) + 1)
    order, has_baskets = owned.values, np.append(True, owned.lengths > 0)
    visits = Ragged(owned.offsets[has_baskets], tx.baskets[order])
    members = Ragged(np.arange(len(order) + 1), order)
    data = timed_histories(visits, tx.labels, tx.times[order], tx.time_unit, members)
    unknown = len(tx.baskets) - len(known)
    notes = (f"Baskets left out for want of a customer: {unknown:,}.",) if unknown else ()
    return replace(data, attributes=tx.attributes, notes=notes, source=tx)


def _coarsened(data: Histories, resolution: Any) -> Histories:
    ticks, timed = read_distance("resolution", resolution, data.time_unit)
    if data.times is None or not timed or not 0 < ticks < 2**62:
        raise BasketryError(
            f"resolution must be a duration above zero, such as '1d' or '7 units', and needs data "
            f"with times; got {resolution!r}."
        )
    # 1970 began on a Thursday, and weeks begin on Monday.
    origin = 4 * DAY if data.time_unit == "us" and ticks % (7 * DAY) == 0 else 0
    times = data.times - (data.times - origin) % ticks
    merged = timed_histories(data.sequences, data.labels, times, data.time_unit, data.members)
    return replace(merged, attributes=data.attributes, notes=data.notes, source=data.source)


def _from_lists(source: Any) -> Histories:
    if hasattr(source, "columns") or hasattr(source, "schema"):
        raise BasketryError(f"A table does not say where its sequences are. {NEEDS_COLUMNS}")
    if isinstance(source, bytes | Mapping) or not isinstance(source, Iterable):
        raise BasketryError(
            "Sequences come from Transactions, a file, or a list such as "
            f"[['pc', ['printer', 'ink']], ['pc', 'ink']], got {source!r:.60}."
        )
    rows = source.to_list() if hasattr(source, "to_list") else source
    rows = rows if type(rows) is list else list(rows)
    if (offsets := list_offsets(rows)) is None:
        kinds = set(map(type, rows))
        has_texts = any(issubclass(kind, str) for kind in kinds)
        if has_texts and all(isinstance(row, str) or is_missing(row) for row in rows):
            return from_symbols([row if isinstance(row, str) else "" for row in rows])
        if not kinds <= {list, tuple}:
            rows = [_as_sequence(row, number) for number, row in enumerate(rows, 1)]
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    if not isinstance(next(chain.from_iterable(rows), None), _EVENT_TYPES):
        # Some later event may be a list. A real fault is met again below.
        with suppress(BasketryError):
            items, labels = read_lists(rows, repeats=True)
            if len(items.values) == offsets[-1]:  # A missing item is an empty event.
                return one_item_events(items, labels)
    if (walked := walk_small_integers(rows, int(offsets[-1]))) is None:
        offsets, events = end_to_end(rows)
        walked = _read_events(events)
    baskets, labels = walked
    return Histories(Ragged(offsets, tidy_events(baskets, len(labels))), labels)


def _read_events(events: list[Any]) -> tuple[Ragged, pl.Series]:
    try:
        return read_lists(events)
    except BasketryError:
        return read_lists([e if isinstance(e, _EVENT_TYPES) else [e] for e in events])


def _as_sequence(row: Any, number: int) -> list[Any]:
    if is_missing(row):
        return []
    if isinstance(row, str | bytes | Mapping | set | frozenset) or not isinstance(row, Iterable):
        raise BasketryError(
            f"Sequences must all be strings of symbols, or all be lists of events in their order, "
            f"but sequence {number} is {row!r:.60}."
        )
    return row.tolist() if isinstance(row, np.ndarray) else list(row)
