"""What became of each part of a `where`, for people to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

from basketry.printable import printable
from basketry.query.planning import PartPlan


class ExplainedPart(NamedTuple):
    part: str
    nature: str
    pushed: str

    items: int
    """Frequent items that were left out, or kept from one side, before the search."""

    branches: int
    candidates: int
    rows: int
    """Summed over all projections, so a basket can count many times."""

    patterns: int
    """Patterns that were counted and then failed."""

    @classmethod
    def of(cls, plan: PartPlan) -> Self:
        tallies = [tally[clause] for bounds, clause in plan.clauses for tally in bounds.tallies]
        branches, candidates, rows, sets = (
            sum(int(tally[name]) for tally in tallies)
            for name in ("branches", "candidates", "rows", "sets")
        )
        steps = [
            *["selects items"] * bool(plan.barred_items),
            *["limits the length"] * plan.limits_length,
            *plan.steps,
            *["bounds each branch"] * bool(plan.clauses),
            *["drops rows"] * bool(rows),
            *["is tested at the end"] * (not plan.is_decided),
        ]
        pushed = ", ".join(steps) or "needs no work of its own"
        pruned = plan.barred_items, branches, candidates, rows, sets + sum(plan.rejected)
        return cls(plan.part.text, plan.nature, pushed, *pruned)

    def __str__(self) -> str:
        numbers = zip(self._fields[3:], self[3:], strict=True)
        pruned = [f"{n:,} {name.removesuffix('s') if n == 1 else name}" for name, n in numbers if n]
        return (
            f"{printable(self.part)}\n  class:  {self.nature}\n  pushed: {self.pushed}\n"
            f"  pruned: {', '.join(pruned) or 'nothing that is counted'}"
        )


@dataclass(frozen=True, repr=False)
class Explanation:
    """Each part's class, how it was pushed into the search, and what it pruned."""

    headline: str
    found: int
    parts: Sequence[ExplainedPart]
    notes: Sequence[str]

    def to_polars(self) -> pl.DataFrame:
        """A row for each part."""
        frame = pl.DataFrame(list(self.parts), schema=ExplainedPart._fields, orient="row")
        return frame.rename({"nature": "class"})

    def __repr__(self) -> str:
        blocks = [printable(self.headline), *map(str, self.parts), *map(printable, self.notes)]
        return "\n\n".join(blocks)
