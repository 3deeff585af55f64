"""A part of an itemset search, and what the engine is told for it."""

from dataclasses import dataclass, replace

import numpy as np

from basketry.algorithms.rows import Rows
from basketry.engine.aggregates import Fold
from basketry.engine.bounds import Atom, Bounds, Term
from basketry.engine.columns import Ragged
from basketry.engine.itemsets.request import ItemsetQuery, Projection
from basketry.engine.spans import Ints

# Measured: the rows, and the search's lists of them by row and by item.
BYTES_PER_ENTRY = 16
BYTES_PER_ROW = 44


@dataclass(frozen=True, eq=False)
class Task:
    """The sets of `scope` that hold one of the `leaders`, in rows that are kept elsewhere."""

    scope: Projection
    """The prefix, candidates, growth order and bounds. Its own rows are not used."""

    query: ItemsetQuery

    ranked: Ints
    """The candidates that were frequent when the task was made, commonest first."""

    n_companions: int = 0
    """So many of the first of `ranked` only join sets. The others are the leaders."""

    @classmethod
    def of(cls, scope: Projection, query: ItemsetQuery, counts: Ints) -> "Task":
        """All sets that extend the scope's prefix, given the count of each item."""
        wanted = counts >= query.threshold
        items = np.flatnonzero(wanted if scope.candidates is None else wanted & scope.candidates)
        return cls(scope, query, items[np.argsort(-counts[items], kind="stable")])

    @property
    def leaders(self) -> Ints:
        return self.ranked[self.n_companions :]

    @property
    def needs_evidence(self) -> bool:
        """Whether items that cannot join a set still decide if it is of the wanted kind."""
        return self.query.kind in ("closed", "maximal")

    def part(self, first: int, stop: int) -> "Task":
        """The sets whose rarest item is among `ranked[first:stop]`."""
        return replace(self, ranked=self.ranked[:stop], n_companions=first)

    def flags(self, items: Ints) -> Ints:
        flags = np.zeros(self.scope.n_items, np.bool_)
        flags[items] = True
        return flags

    def projection(self, rows: Rows) -> Projection:
        """The search in some rows, which include all that hold a leader."""
        weights = None if (rows.weights == 1).all() else rows.weights
        candidates = self.flags(self.ranked)
        whole = replace(self.scope, rows=rows.baskets, weights=weights, candidates=candidates)
        if not self.n_companions and not whole.prefix:
            return whole
        # Sets grow from the leaders, and a bound ends every branch that starts elsewhere.
        leads = self.flags(self.leaders)
        has_leader = [Atom([Term(Fold.SUM, 1, leads.astype(np.int64))], 1)]
        bounds = whole.bounds or Bounds([], whole.n_items)
        tiers = np.zeros(whole.n_items, np.int32) if whole.tiers is None else whole.tiers
        return replace(
            whole,
            bounds=replace(bounds, clauses=[*bounds.clauses, has_leader]),
            tiers=np.where(leads, tiers, tiers + tiers.max() + 1),
        )

    def prefix_alone(self, counts: Ints, total: int) -> Projection:
        """A search for just the prefix. The commonest other item is all the evidence it needs."""
        commonest = int(counts.argmax())
        return replace(
            self.scope,
            rows=Ragged(np.array([0, 1, 1]), np.array([commonest], np.int32)),
            weights=np.array([counts[commonest], total - counts[commonest]]),
            candidates=np.zeros(self.scope.n_items, np.bool_),
        )


def no_rows(n_items: int) -> Projection:
    """The scope of a search without constraints."""
    return Projection(Ragged(np.zeros(1, np.int64), np.empty(0, np.int32)), n_items)
