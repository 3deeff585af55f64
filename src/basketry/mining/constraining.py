"""A `where` planned for one search, and the test of what the search leaves undecided."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.mining.streams import Stream
from basketry.query.conditions import WHOLE, Where
from basketry.query.floors import count_floor
from basketry.query.planning import (
    Demand,
    PartPlan,
    SetPlan,
    first_selection,
    plan_parts,
    plan_sets,
)
from basketry.query.reading import read_where
from basketry.query.selecting import Selection
from basketry.results.patterns import Patterns

Result = TypeVar("Result", bound=Patterns)


@dataclass(frozen=True, eq=False)
class Constraint:
    where: Where
    parts: list[PartPlan]
    selection: Selection
    demands: list[Demand]

    least_count: int
    """The support threshold, or more if a part such as `count > 9` raises it."""

    model: Patterns
    """A result without rows, which knows the columns and measures."""

    is_pushed: bool = True
    """Whether the search leaves out the items that lack an attribute of the `where`."""

    @classmethod
    def of(cls, text: str, model: Patterns, tx: Transactions | None, min_count: int) -> Self:
        """Read a `where` for patterns like `model`. `tx` is what they are mined from, if known."""
        where = read_where(text, model.vocabulary)
        frequent, longest = np.ones(len(model.labels), np.bool_), len(model.labels)
        if tx is not None:
            frequent, longest = tx.counts >= min_count, len(tx.sizes) - 1
        selection = first_selection(where, frequent, longest)
        parts, demands = plan_parts(where, selection)
        least_count = max(min_count, count_floor(parts, model.total))
        return cls(where, parts, selection, demands, least_count, model)

    def for_itemsets(self, query: ItemsetQuery) -> tuple[ItemsetQuery, SetPlan]:
        """What to tell the search in place of `query`."""
        self.limit_length(WHOLE, query.max_length)
        plan = plan_sets(self.selection, self.demands)
        shortest = max(query.min_length, plan.min_length)
        floor = max(query.floor, self.least_count)
        return replace(query, min_length=shortest, max_length=plan.max_length, floor=floor), plan

    def limit_length(self, side: str, most: int | None) -> None:
        """Let the plan rely on a limit that the search keeps anyway."""
        if most is not None:
            self.selection.longest[side] = min(self.selection.longest[side], most)

    @property
    def is_decided(self) -> bool:
        """Whether the search needs no test behind it."""
        return all(part.is_decided for part in self.parts)

    def unpushed(self) -> Self:
        """For a search that is told nothing of the `where`."""
        for part in self.parts:
            part.is_decided = False
        return replace(self, is_pushed=False)

    def test(self, chunk: Chunk) -> Chunk:
        """The rows that meet the undecided parts."""
        if not self.is_pushed and self.where.lacking.any():
            chunk = (
                self.model.with_chunk(chunk).meeting(replace(self.where, parts=()).condition).chunk
            )
        return self.meeting([part for part in self.parts if not part.is_decided], chunk)

    def meeting(self, parts: list[PartPlan], chunk: Chunk) -> Chunk:
        found = self.model.with_chunk(chunk)
        for part in parts:
            before, found = len(found), found.meeting(part.part.condition)
            part.rejected.append(before - len(found))
        return found.chunk

    def tested(self, chunks: Generator[Chunk]) -> Generator[Chunk]:
        with closing(chunks):
            yield from map(self.test, chunks)

    def shown_in(self, stream: Stream[Result]) -> Stream[Result]:
        """The stream with the `where` among its settings, notes and reasons for being empty."""
        for part in self.parts:
            for bounds, _ in part.clauses:
                bounds.tallies.clear()  # Choosing a default support has run searches of its own.
        empty = stream.empty
        settings = {**empty.settings, "where": self.where.text}
        empty = replace(empty, settings=settings, notes=(*empty.notes, *self.where.notes))
        reason = (
            f"No {empty.noun} within the thresholds meet the where. Lower the thresholds, or let "
            "`explain` show what each of its parts removes."
        )
        return replace(stream, empty=empty.as_part(), why_empty=lambda: reason, parts=self.parts)
