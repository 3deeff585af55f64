"""A plan for sequences with its `where`, ready to run at its own or another threshold."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from basketry.data.distances import DAY
from basketry.engine.columns import Chunk, count_rows
from basketry.engine.sequences.database import Gaps, build_database
from basketry.engine.sequences.rules import RuleSearch
from basketry.engine.sequences.runs import Timeline
from basketry.mining.advice import threshold_that_fits
from basketry.mining.resources import Resources
from basketry.mining.sequences.plan import SequencePlan
from basketry.mining.streams import Stream
from basketry.query.conditions import Where
from basketry.query.reading import read_where
from basketry.query.sequence_limits import sequence_limits
from basketry.results.sequences import OrderedPatterns, SequenceRules

Result = TypeVar("Result", bound=OrderedPatterns)


@dataclass(frozen=True)
class SequenceRequest(Generic[Result]):
    plan: SequencePlan
    empty: Result
    """The result without rows: patterns, or rules."""

    where: Where | None = None

    @classmethod
    def of(cls, result: type[Result], plan: SequencePlan, settings: dict[str, Any]) -> Self:
        """Check the `where` in the settings against the result's names, and push it."""
        data = plan.data
        chunk = _no_rules(plan) if result is SequenceRules else plan.no_patterns()
        used = {name: value for name, value in settings.items() if value is not None}
        used = {"min_count": plan.min_count, **used}
        empty = result(
            chunk,
            data.labels,
            len(data),
            used,
            data.notes,
            None,
            data.attributes,
            threads=plan.resources.threads,
            histories=data,
        )
        if "where" not in used:
            return cls(plan, empty)
        where = read_where(used["where"], empty.vocabulary)
        plan = replace(plan, limits=sequence_limits(where, len(data.labels)))
        return cls(plan, replace(empty, notes=(*empty.notes, *where.notes)), where)

    def at(self, min_count: int) -> Self:
        """The same request at another threshold."""
        empty = replace(self.empty, settings={**self.empty.settings, "min_count": min_count})
        return replace(self.with_plan(min_count=min_count), empty=empty)

    def with_plan(self, **changes: Any) -> Self:
        return replace(self, plan=replace(self.plan, **changes))

    def noting(self, note: str) -> Self:
        return replace(self, empty=replace(self.empty, notes=(*self.empty.notes, note)))

    def stream(self, chunks: Callable[[], Generator[Chunk]] | None = None) -> Stream[Result]:
        """All rows, or those that `chunks` picks out of them."""
        limit = self.plan.resources.memory_limit
        return Stream(
            self.empty,
            chunks or self.chunks,
            limit,
            self._ways_out,
            self._why_empty,
            fitting=self._fitting,
        )

    def chunks(self, floor: Callable[[], int] = int) -> Generator[Chunk]:
        """The rows in dictionary order. Those with a count below `floor()` may be left out."""
        with closing(self._rules() if self._is_for_rules else self.plan.chunks(floor)) as chunks:
            for found in map(self.empty.with_chunk, chunks):
                yield (found if self.where is None else found.meeting(self.where.condition)).chunk

    def has_rows(self, n_wanted: int) -> bool:
        """Whether there are at least so many."""
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                if (n_wanted := n_wanted - count_rows(chunk)) <= 0:
                    return True
        return False

    @property
    def selects(self) -> bool:
        """Whether rows are tested after the search has found them."""
        return self.where is not None or "min_confidence" in self.empty.settings

    @property
    def _is_for_rules(self) -> bool:
        return isinstance(self.empty, SequenceRules)

    def _rules(self) -> Generator[Chunk]:
        plan, data = self.plan, self.plan.data
        # Rules are measured in all of the data: every sequence and event is part of a baseline.
        every_item = np.arange(len(data.labels))
        database = build_database(data.sequences, data.times, plan.gaps, every_item)
        frequent_counts = np.where(data.counts >= plan.min_count, data.counts, 0)
        timeline = Timeline.of(database, data.times, frequent_counts)
        least = float(self.empty.settings.get("min_confidence", 0))
        search = RuleSearch(plan.search(), database, timeline, least)
        ticks = DAY if data.time_unit == "us" else 1
        with closing(plan.resources.run(search, "Mining sequence rules")) as chunks:
            for chunk in chunks:
                yield {**chunk, "delay": chunk["delay"] / ticks}

    def _fitting(self) -> str:
        def chunks_at(min_count: int, resources: Resources) -> Generator[Chunk]:
            return self.with_plan(resources=resources).at(min_count).chunks()

        return threshold_that_fits(chunks_at, self.plan.min_count, self.empty, self.plan.resources)

    def _ways_out(self) -> str:
        verb, best = (
            ("sequence_rules", "best") if self._is_for_rules else ("sequences", "commonest")
        )
        return (
            "To get fewer, raise min_support or min_count, set max_length or max_gap, or "
            f"keep the {best} with top=1000. To get them all, write them to a file with "
            f"{verb}.stream(...).write(path), or raise memory_limit."
        )

    def _why_empty(self) -> str:
        plan, settings = self.plan, self.empty.settings
        most, total = int(plan.data.counts.max(initial=0)), len(plan.data)
        if not most:
            return "The sequences hold no items."
        if most < plan.min_count:
            return (
                f"No item is in {plan.min_count:,} of the {total:,} sequences. "
                f"Patterns begin at min_count={most}."
            )
        names = ("min_length", "max_length", *Gaps._fields, "min_confidence", "where", "kind")
        limits = [f"{name}={settings[name]!r}" for name in names if name in settings]
        meets = f" and meets {', '.join(limits)}" if limits else ""
        what = "rule" if self._is_for_rules else "pattern"
        return f"No {what} is in at least {plan.min_count:,} of the {total:,} sequences{meets}."


def _no_rules(plan: SequencePlan) -> Chunk:
    lhs, counts = plan.no_patterns().values()
    numbers = dict.fromkeys(("count", "lhs_count", "rhs_count"), counts)
    return {"lhs": lhs, "rhs": lhs.values, **numbers, "own_lift": np.empty(0), "delay": np.empty(0)}
