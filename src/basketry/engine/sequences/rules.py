"""Turns each frequent sequence into the rule "all but its last event, then its last event"."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from basketry.engine.columns import Chunk, Ragged, take_rows
from basketry.engine.sequences.database import Database
from basketry.engine.sequences.matching import Prefixes
from basketry.engine.sequences.runs import Timeline
from basketry.engine.sequences.search import SequenceSearch
from basketry.engine.sequences.timing import FINDINGS, Rules, Scratch, measure


@dataclass(eq=False)
class RuleSearch:
    """Yields `lhs`, `rhs`, `count`, `lhs_count`, `rhs_count`, `own_lift` and `delay`, in ticks."""

    patterns: SequenceSearch
    database: Database
    timeline: Timeline
    min_confidence: float
    _batches: Generator[Chunk | None] | None = None

    @property
    def remaining(self) -> float:
        return self.patterns.remaining + (0 if self._batches is None else 1e-9)

    def advance(self) -> Chunk | None:
        if self._batches is None:
            if (found := self.patterns.advance()) is None:
                return None
            self._batches = self._measured(found)
        if (rules := next(self._batches)) is not None:
            self._batches = None
        return rules

    def split(self) -> Self | None:
        later = self.patterns.split()
        return None if later is None else replace(self, patterns=later, _batches=None)

    def _measured(self, found: Chunk) -> Generator[Chunk | None]:
        """Yields None between the steps, and then the rules."""
        found = take_rows(found, np.flatnonzero(found["sequence"].lengths > 1))
        lhs, rhs = _sides(found["sequence"])
        rules = Rules(
            Prefixes.of(lhs, self.timeline.postings),
            rhs.offsets,
            rhs.values.astype(np.int32),
            found["count"],
            self.min_confidence,
        )
        findings, scratch = np.zeros(len(lhs), FINDINGS), Scratch.of(self.database)
        done = 0
        while done < len(lhs):
            yield None
            done = measure(self.database, self.timeline, rules, findings, scratch, done)
        chunk = {"lhs": lhs, "rhs": rhs, "count": found["count"]}
        chunk |= {name: findings[name].copy() for name in FINDINGS.names or ()}
        confident = findings["rhs_count"] > 0
        yield chunk if confident.all() else take_rows(chunk, np.flatnonzero(confident))


def _sides(sequences: Ragged) -> tuple[Ragged, Ragged]:
    events, last_events = sequences.values, sequences.offsets[1:] - 1
    earlier_events = np.delete(np.arange(len(events)), last_events)
    return Ragged.from_lengths(sequences.lengths - 1, events[earlier_events]), events[last_events]
