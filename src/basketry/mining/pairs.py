"""`pairs`: two frequent itemsets that meet a condition together (Ng et al., 1998)."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from basketry.arguments import length_range
from basketry.data.model import Transactions
from basketry.data.reading import transactions
from basketry.engine.aggregates import fold_lists
from basketry.engine.columns import Chunk, no_lists
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.joining import PairSearch
from basketry.engine.spans import Ints
from basketry.errors import BasketryError, TooManyPatterns
from basketry.mining.constraining import Constraint
from basketry.mining.finding import Finder
from basketry.mining.gathering import gather
from basketry.mining.resources import Resources, size_text
from basketry.mining.streams import Stream, Verb
from basketry.query.conditions import SIDES
from basketry.query.planning import Demand, SetPlan, select_items
from basketry.query.sides import plan_side
from basketry.query.thresholds import count_threshold
from basketry.results.pairs import Pairs
from basketry.results.replacing import FilePath

# Each side's sets are joined into one array, and sorted by keys about as large.
_SIDES_PER_LIMIT = 8


@Verb
def pairs(
    data: Any,
    *,
    where: str,
    min_support: float | None = None,
    min_count: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    projection: str = "auto",
    scratch: FilePath | None = None,
    progress: bool | None = None,
) -> Stream[Pairs]:
    """Find all pairs of itemsets `lhs` and `rhs` that are each frequent and meet a condition.

    The two need not occur together, and may share items.

    Args:
        data: Transactions, or anything that `transactions` reads without options.
        where: A condition on the sides, such as "sum(lhs.price) < min(rhs.price)".
        min_support: The least share of baskets that hold each side.
        min_count: The same threshold as a number of baskets.
        min_length: The fewest items on each side.
        max_length: The most items on each side.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB". A file that needs more is mined from disk.
        projection: "parallel" or "partition" to mine from disk in that way, whatever the size.
        scratch: The folder for scratch files; the system's temporary folder unless given.
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.

    >>> import basketry as bk
    >>> tx = bk.transactions([["tea"], ["pot"]], attributes={"price": {"tea": 2, "pot": 9}})
    >>> bk.pairs(tx, min_count=1, where="lhs.price < rhs.price").to_polars().rows()
    [(['tea'], ['pot'], 1, 1)]
    """
    resources = Resources.of(threads, memory_limit, progress).with_disk(scratch, projection)
    shortest, longest = length_range(min_length, max_length)
    tx = resources.admitted(transactions(data))
    threshold = count_threshold(min_support, min_count, tx.total)
    if threshold is None:
        raise BasketryError("pairs needs min_support or min_count, which each side must reach.")
    settings = {"min_count": threshold, "min_length": shortest if shortest > 1 else None}
    settings |= {"max_length": longest}
    no_rows = _no_sets("lhs", tx) | _no_sets("rhs", tx)
    notes = Finder(tx, resources).notes(ItemsetQuery(threshold))
    empty = Pairs(no_rows, tx.labels, tx.total, settings, notes, data=tx)
    constraint = Constraint.of(where, empty, tx, threshold)
    for side in SIDES:
        constraint.limit_length(side, longest)
    demands = select_items(constraint.selection, constraint.demands)
    plans = {side: plan_side(side, constraint.selection, demands) for side in SIDES}
    for part in constraint.parts:
        # A part on one side is tested on that side's sets, and any other on the pairs.
        part.is_decided = any(part.part.sides == {side} for side in SIDES)
    join = _Join(tx, constraint, demands, plans, shortest, resources)
    return constraint.shown_in(Stream(empty, join.chunks, resources.memory_limit, _ways_out, str))


def _ways_out() -> str:
    return "Raise min_support or min_count, set max_length, or narrow the where."


def _no_sets(side: str, tx: Transactions) -> Chunk:
    lists = no_lists(len(tx.labels))
    return {side: lists, f"{side}_count": np.empty(0, np.int64)}


@dataclass(frozen=True)
class _Join:
    tx: Transactions
    constraint: Constraint
    demands: list[Demand]
    plans: dict[str, SetPlan]
    min_length: int
    resources: Resources

    def chunks(self) -> Generator[Chunk]:
        if self.constraint.selection.is_empty:
            return
        sets = self._sets_for("lhs") | self._sets_for("rhs")

        def chunk_of(left: Ints, right: Ints) -> Chunk:
            rows = {name: sets[name][left if name.startswith("lhs") else right] for name in sets}
            return self.constraint.test(rows)

        inequalities = list(self._inequalities(sets))
        search = PairSearch.of(len(sets["lhs"]), len(sets["rhs"]), inequalities, chunk_of)
        yield from self.resources.run(search, "Pairing itemsets")

    def _sets_for(self, side: str) -> Chunk:
        limit = self.resources.memory_limit

        def refusal(n_sets: int) -> TooManyPatterns:
            return TooManyPatterns(
                f"There are at least {n_sets:,} itemsets for {side}, which is more than "
                f"memory_limit ({size_text(limit)}) allows. Raise min_support or min_count, set "
                f"max_length, or limit {side} in the where."
            )

        return gather(self._side(side), _no_sets(side, self.tx), limit // _SIDES_PER_LIMIT, refusal)

    def _side(self, side: str) -> Generator[Chunk]:
        plan, constraint = self.plans[side], self.constraint
        shortest = max(self.min_length, plan.min_length)
        query = ItemsetQuery(constraint.least_count, "all", shortest, plan.max_length)
        own = [part for part in constraint.parts if part.part.sides == {side}]
        with closing(Finder(self.tx, self.resources, plan).sets(query)) as found:
            for sets in found:
                yield constraint.meeting(own, {side: sets["items"], f"{side}_count": sets["count"]})

    def _inequalities(self, sets: Chunk) -> Iterator[tuple[Ints, Ints]]:
        """For each inequality that all pairs must meet: what lhs needs, and what rhs offers."""
        for _, clause in self.demands:
            if len(clause) == 1 and {one.side for one in clause[0].summands} == set(SIDES):
                totals = {side: np.zeros(len(sets[side]), np.int64) for side in SIDES}
                for fold, factor, values, side in clause[0].summands:
                    totals[side] += factor * fold_lists(fold, values, [sets[side]])
                yield clause[0].limit - totals["lhs"], totals["rhs"]
