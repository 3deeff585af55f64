"""From a sequence pattern back to the events and baskets that make it."""

import numpy as np
import polars as pl

from basketry.data.distances import gaps_in
from basketry.data.histories import Histories
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged, concat_columns
from basketry.engine.sequences.database import build_database
from basketry.engine.sequences.matching import first_matches
from basketry.results.lookup import listed, one_row
from basketry.results.patterns import Patterns


def matches_behind(result: Patterns, data: Histories, row: int) -> pl.DataFrame:
    """The baskets of one match in each sequence that holds the pattern of a row."""
    chunk = one_row(result, row)
    if "sequence" in chunk:
        pattern = chunk["sequence"]
    else:
        wanted = concat_columns([chunk["lhs"].values, chunk["rhs"]])
        pattern = Ragged(np.array([0, len(wanted)]), wanted)
    gaps = gaps_in(result.settings, data.time_unit)
    database = build_database(data.sequences, data.times, gaps, np.arange(len(data.labels)))
    events = database.positions[first_matches(database, pattern).ravel()]
    if data.source is None or data.members is None:
        tx = Transactions(
            data.sequences.values, data.labels, None, None, data.times, data.time_unit
        )
        baskets = listed(tx, events).drop("position")
    else:
        members = data.members[events]
        baskets, events = listed(data.source, members.values), events[members.owners()]
    owners = np.searchsorted(data.sequences.offsets, events, "right") - 1
    places = pl.DataFrame({"sequence": owners, "event": events - data.sequences.offsets[owners]})
    return places.hstack(baskets.rename({n: f"{n}_id" for n in places.columns}, strict=False))
