"""Sequences of events, encoded as integers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from basketry.data.encoding import encode, group, look_up, recode_in_place
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.sequences.database import MOST_ENTRIES, count_items
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

NEEDS_COLUMNS = (
    "Name its columns, as in transactions(source, item='sku', customer='id', time='day')."
)


@dataclass(frozen=True, eq=False, repr=False)
class Histories:
    """Sequences of events, ready to mine. Make them with `basketry.histories`."""

    sequences: Ragged
    """Each sequence's events, and each event's int32 item codes, distinct and ascending."""

    labels: pl.Series

    times: Ints | None = None
    """Each event's time as int64, rising within a sequence; None if there is only an order."""

    time_unit: Literal["us", "number"] | None = None

    attributes: pl.DataFrame | None = None

    notes: tuple[str, ...] = ()

    source: Transactions | None = None
    """The transactions that the events come from, if any."""

    members: Ragged | None = None
    """For each event, the positions of its baskets in `source`."""

    def __post_init__(self) -> None:
        events = self.sequences.values
        if (size := max(len(events), len(events.values))) > MOST_ENTRIES:
            raise BasketryError(
                f"Sequences may hold {MOST_ENTRIES:,} items in all, got {size:,}. "
                "Mine a shorter period or fewer customers."
            )

    def __len__(self) -> int:
        return len(self.sequences)

    @cached_property
    def counts(self) -> Ints:
        """The number of sequences that hold each item code."""
        return count_items(self.sequences, len(self.labels))

    def __repr__(self) -> str:
        sizes = f"{len(self):,} sequences, {len(self.sequences.values):,} events"
        return f"<Histories: {sizes}, {len(self.labels):,} items>"


def timed_histories(
    visits: Ragged,
    labels: pl.Series,
    times: Ints,
    time_unit: Literal["us", "number"] | None,
    members: Ragged | None = None,
) -> Histories:
    """Sequences of baskets in time order, with the baskets of one moment made into one event."""
    if len(times) and int(times.max()) - int(times.min()) >= 2**62:
        raise BasketryError("Times must lie within 2**62 of each other. Use a coarser unit.")
    begins_event = np.ones(len(times) + 1, np.bool_)
    begins_event[1:-1] = times[1:] != times[:-1]
    begins_event[visits.offsets] = True
    events = Ragged(visits.values.offsets[begins_event], visits.values.values)
    sequences = Ragged(offsets_of(begins_event)[visits.offsets], tidy_events(events, len(labels)))
    if members is not None:
        members = Ragged(members.offsets[begins_event], members.values)
    return Histories(sequences, labels, times[begins_event[:-1]], time_unit, members=members)


def tidy_events(events: Ragged, n_items: int) -> Ragged:
    """The events with their codes distinct and ascending, by two counting sorts."""
    if events.lengths.max(initial=0) <= 1:
        return events
    by_item = group(events.values, events.owners().astype(np.int32), n_items)
    ascending = group(by_item.values, by_item.owners().astype(np.int32), len(events))
    return recode_in_place(ascending, np.arange(n_items, dtype=np.int32))


def one_item_events(rows: Ragged, labels: pl.Series) -> Histories:
    """Sequences in which each item is an event of its own."""
    events = Ragged(np.arange(len(rows.values) + 1), rows.values)
    return Histories(Ragged(rows.offsets, events), labels)


def from_symbols(texts: list[str]) -> Histories:
    """A sequence from each string, with an event for each character."""
    try:
        points = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32)
    except UnicodeError as error:
        raise BasketryError(f"A sequence is not valid text: {error}.") from error
    used = np.bincount(points) > 0
    codes = look_up(offsets_of(used).astype(np.int32), points)
    rows = Ragged.from_lengths(np.fromiter(map(len, texts), np.int64, len(texts)), codes)
    labels = pl.Series(list(map(chr, np.flatnonzero(used))), dtype=pl.String)
    return one_item_events(*encode(rows, labels, repeats=True))
