"""Constraints on a set of items, in a form that bounds them over a whole branch of a search.

A *term* is a whole factor times the sum, the maximum or the number of distinct groups of some
values, one for each item. An *atom* says that its terms add up to at least a limit, a *clause*
that one of its atoms holds, and all clauses must hold.

No value is negative, so each fold only grows with the set. A term is then a *gain* or a *loss* by
the sign of its factor. A set between a path P and P with all candidates C has at most
gains(P + C) - losses(P), and at least gains(P) - losses(P + C). That holds in any growth order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from basketry.engine.aggregates import Fold
from basketry.engine.bits import WORD
from basketry.engine.compiling import inline
from basketry.engine.spans import Ints, Records, record_type

MOST_TERMS = 60
"""Clauses are the bits of a word, and each term costs a pass over the candidates of a node."""

# `low` is the fold of the path, and `high` that of the path with all candidates.
_TERM = record_type("fold", "factor", "low", "high")
TALLY = record_type("branches", "candidates", "rows", "sets")
SUM, MAX, DISTINCT = int(Fold.SUM), int(Fold.MAX), int(Fold.DISTINCT)


class Term(NamedTuple):
    fold: Fold
    factor: int
    values: Ints
    """By item. For DISTINCT, group numbers below the number of items, and -1 for no group."""


class Atom(NamedTuple):
    terms: Sequence[Term]
    limit: int


class Gauges(NamedTuple):
    """The clauses as flat arrays, and one thread's work space."""

    clause_starts: Ints
    atom_starts: Ints
    limits: Ints
    terms: Records
    values: Ints  # By term, `pitch` apart, and by item.
    pitch: int
    concerns: Ints  # By item: a bit for each clause in which it has a value.
    tallies: Records  # By clause: what it has pruned.
    items: Ints  # The candidates being weighed. The next four go by place in this list.
    steps: Ints  # By term, `pitch` apart: what the candidate adds to the path's fold.
    costs: Ints
    verdicts: Ints
    cases: Ints  # A bit for each of up to 64 sets: whether it holds the candidate.
    group_cases: Ints
    leaders: Ints  # By group: 0 between uses.
    totals: Ints  # By case.
    places: Ints  # By column of a frame: 1 + its place among the candidates. 0 between uses.


@dataclass(frozen=True, eq=False)
class Bounds:
    clauses: Sequence[Sequence[Atom]]
    n_items: int
    tallies: list[Records] = field(default_factory=list)
    """One for each piece of a search that has used these bounds."""

    @property
    def every_clause(self) -> int:
        return (1 << len(self.clauses)) - 1

    @property
    def has_gains(self) -> bool:
        """If not, all subsets of a passing set pass."""
        atoms = (atom for clause in self.clauses for atom in clause)
        return any(term.factor > 0 for atom in atoms for term in atom.terms)

    def new_gauges(self) -> Gauges:
        atoms = [atom for clause in self.clauses for atom in clause]
        terms = [term for atom in atoms for term in atom.terms]
        pitch = self.n_items
        self.tallies.append(tallies := np.zeros(len(self.clauses), TALLY))
        by_place = ("items", "costs", "verdicts", "cases", "group_cases", "leaders", "places")
        concerns = np.zeros(pitch, np.int64)
        for bit, clause in enumerate(self.clauses):
            for fold, _, values in (term for atom in clause for term in atom.terms):
                concerns[values >= (fold is not Fold.DISTINCT)] |= 1 << bit
        return Gauges(
            clause_starts=np.cumsum([0, *map(len, self.clauses)]),
            atom_starts=np.cumsum([0, *(len(atom.terms) for atom in atoms)]),
            limits=np.array([atom.limit for atom in atoms], np.int64),
            terms=np.array([(term.fold, term.factor, 0, 0) for term in terms], _TERM),
            values=np.concatenate([term.values for term in terms], dtype=np.int64),
            pitch=pitch,
            concerns=concerns,
            tallies=tallies,
            steps=np.empty(len(terms) * pitch, np.int64),
            totals=np.empty(WORD, np.int64),
            **{name: np.zeros(pitch, np.int64) for name in by_place},
        )


@inline
def measure(gauges: Gauges, clause: int, path: Ints, n: int) -> None:
    """Fold the clause's terms over a path and the first `n` candidates."""
    first, end = gauges.clause_starts[clause], gauges.clause_starts[clause + 1]
    items = gauges.items[:n]
    for index in range(gauges.atom_starts[first], gauges.atom_starts[end]):
        term = gauges.terms[index]
        values, steps = gauges.values[index * gauges.pitch :], gauges.steps[index * gauges.pitch :]
        low = added = 0
        if term.fold == SUM:
            for item in path:
                low += values[item]
            for place, item in enumerate(items):
                steps[place] = values[item]
                added += values[item]
        elif term.fold == MAX:
            for item in path:
                low = max(low, values[item])
            for place, item in enumerate(items):
                steps[place] = max(values[item] - low, 0)
                added = max(added, steps[place])
        else:
            low, added = _measure_groups(gauges.leaders, values, path, items, steps)
        term.low, term.high = low, low + added


@inline
def _measure_groups(
    leaders: Ints, groups: Ints, path: Ints, items: Ints, steps: Ints
) -> tuple[int, int]:
    """A step is 1 + the place of the first candidate of the same new group, or 0 for none."""
    low = added = 0
    for item in path:
        group = groups[item]
        if group >= 0:
            low += leaders[group] == 0
            leaders[group] = -1
    for place, item in enumerate(items):
        steps[place] = 0
        group = groups[item]
        if group >= 0:
            if leaders[group] == 0:
                leaders[group] = place + 1
                added += 1
            steps[place] = max(leaders[group], 0)
    for item in path:
        leaders[max(groups[item], 0)] = 0
    for item in items:
        leaders[max(groups[item], 0)] = 0
    return low, added


@inline
def margins(gauges: Gauges, atom: int) -> tuple[int, int, int]:
    """By how much an atom passes its limit: at worst, on the path alone, and at best."""
    own = -gauges.limits[atom]
    gains = losses = 0
    for index in range(gauges.atom_starts[atom], gauges.atom_starts[atom + 1]):
        term = gauges.terms[index]
        own += term.factor * term.low
        gains += max(term.factor, 0) * (term.high - term.low)
        losses += min(term.factor, 0) * (term.high - term.low)
    return own + losses, own, own + gains


@inline
def prospects(gauges: Gauges, clause: int) -> tuple[bool, bool, bool]:
    """Whether a measured clause is sure to hold, holds on the path alone, and can hold."""
    sure = now = possible = False
    for atom in range(gauges.clause_starts[clause], gauges.clause_starts[clause + 1]):
        worst, own, best = margins(gauges, atom)
        sure, now, possible = sure | (worst >= 0), now | (own >= 0), possible | (best >= 0)
    return sure, now, possible


@inline
def weigh_candidates(gauges: Gauges, clause: int, n: int) -> None:
    """Set each candidate's verdict: whether the measured clause can hold on a set with it."""
    verdicts, costs = gauges.verdicts[:n], gauges.costs[:n]
    verdicts[:] = 0
    for atom in range(gauges.clause_starts[clause], gauges.clause_starts[clause + 1]):
        costs[:] = 0
        for index in range(gauges.atom_starts[atom], gauges.atom_starts[atom + 1]):
            term, steps = gauges.terms[index], gauges.steps[index * gauges.pitch :]
            factor, is_distinct = term.factor, term.fold == DISTINCT
            if factor < 0:
                for place in range(n):
                    costs[place] -= factor * (min(steps[place], 1) if is_distinct else steps[place])
        best = margins(gauges, atom)[2]
        for place in range(n):
            verdicts[place] |= costs[place] <= best
