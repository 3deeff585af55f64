"""Predicts the next items of histories from sequence rules."""

from typing import Any

import numpy as np
import polars as pl

from basketry.arguments import whole_number
from basketry.data.distances import gaps_in
from basketry.data.encoding import MISSING, positions_in
from basketry.data.histories import Histories, tidy_events
from basketry.data.sequences import histories
from basketry.engine.columns import Ragged, concat_columns, offsets_of
from basketry.engine.sequences.database import Database, Gaps, build_database
from basketry.engine.sequences.predicting import next_items
from basketry.errors import BasketryError
from basketry.results.labelling import labelled
from basketry.results.sequences import SequenceRules


def predict(rules: SequenceRules, source: Any, k: int, repeats: bool) -> list[list[Any]]:
    """See `SequenceRules.predict`."""
    marker = len(rules.labels)
    k = min(whole_number("k", k), marker)
    _check_nesting(source, rules)
    data = histories(source)
    if not len(rules) or not len(data):
        return [[] for _ in range(len(data))]
    rules = rules.sort("lhs", "rhs")
    ranks = np.empty(len(rules), np.int64)
    ranks[_best_first(rules)] = np.arange(len(rules))
    lhs = _with_marker(rules.chunk["lhs"], marker)
    best = next_items(_database(rules, data), lhs, rules.chunk["rhs"], ranks, k, bool(repeats))
    found = Ragged.from_lengths((best >= 0).sum(axis=1), best[best >= 0])
    return labelled("", found, rules.labels).to_list()


def _check_nesting(source: Any, rules: SequenceRules) -> None:
    """A list of labels would be read as strings of symbols, which match nothing."""
    first = source[0] if isinstance(source, list | tuple) and source else None
    if isinstance(first, str) and len(first) > 1 and first in rules.labels.cast(pl.String):
        raise BasketryError(
            f"predict takes a list of histories, but {first!r} is an item. For one history, "
            f"write [[{first!r}, ...]]."
        )


def _best_first(rules: SequenceRules) -> Any:
    numbered = rules.with_chunk({**rules.chunk, "row": np.arange(len(rules))})
    return numbered.sort("confidence", "count", "rhs").chunk["row"]


def _with_marker(sequences: Ragged, marker: int) -> Ragged:
    """The sequences, each with one more event, which holds only `marker`."""
    events = sequences.values
    marker_event = Ragged(np.array([0, 1]), np.array([marker], np.int32))
    order = np.insert(np.arange(len(events)), sequences.offsets[1:], len(events))
    longer = concat_columns([events, marker_event])[order]
    return Ragged(offsets_of(sequences.lengths + 1), longer)


def _database(rules: SequenceRules, data: Histories) -> Database:
    """The histories in the rules' codes, with the marker at the earliest time for a next event."""
    marker, events = len(rules.labels), data.sequences.values
    codes = positions_in(data.labels, rules.labels).astype(np.int32)[events.values]
    known = tidy_events(Ragged(events.offsets, codes).keep_values(codes != MISSING), marker)
    sequences = _with_marker(Ragged(data.sequences.offsets, known), marker)

    own_unit = {"days": "us", "units": "number"}.get(rules.settings["delay"])
    gaps = gaps_in(rules.settings, data.time_unit or own_unit)
    clock = None
    if data.times is None:
        gaps = Gaps(*(None if limit and limit.timed else limit for limit in gaps))
    else:
        wait = gaps.min_gap.ticks if gaps.min_gap and gaps.min_gap.timed else 1
        ends = data.sequences.offsets[1:]
        clock = np.insert(data.times, ends, np.append(0, data.times)[ends] + wait)
    return build_database(sequences, clock, gaps, np.arange(marker + 1))
