"""Decides how each part of a `where` reaches the search for sets of items.

A part is dealt with at the first of these stages that can decide it: selecting items, limiting
the length, bounding the search, and testing what the search found.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from basketry.engine.aggregates import Fold
from basketry.engine.bounds import MOST_TERMS, Atom, Bounds, Term
from basketry.engine.spans import Ints
from basketry.query.classes import class_of
from basketry.query.conditions import WHOLE, Part, Where
from basketry.query.inequalities import Clause, Inequality, formula_of, touching
from basketry.query.ratios import Flags
from basketry.query.selecting import Selection

# Barring items can tighten other clauses. Later rounds seldom add anything that the search,
# which repeats this at every node, would not find at once.
_ROUNDS = 3
# Growing from the required items upsets the order by count, which pays only if they are few.
_MOST_REQUIRED = 0.5


@dataclass(eq=False)
class PartPlan:
    """What becomes of one part."""

    part: Part
    nature: str

    is_decided: bool
    """Whether every pattern that the search gives meets the part."""

    steps: dict[str, None] = field(default_factory=dict)
    """How it is pushed, in words."""

    barred_items: int = 0
    limits_length: bool = False

    clauses: list[tuple[Bounds, int]] = field(default_factory=list)
    """Its clauses among the bounds."""

    rejected: list[int] = field(default_factory=list)
    """How many patterns of each chunk have failed it at the end."""


class Demand(NamedTuple):
    """A clause that is still to be dealt with, and the part that it comes from."""

    origin: PartPlan
    clause: Clause


@dataclass(frozen=True, eq=False)
class SetPlan:
    """What an itemset search is told."""

    candidates: Flags
    min_length: int
    max_length: int
    bounds: Bounds | None
    tiers: Ints | None


def first_selection(where: Where, frequent: Flags, longest: int) -> Selection:
    sides = dict.fromkeys([WHOLE, *where.sides])
    return Selection(dict.fromkeys(sides, frequent & ~where.lacking), dict.fromkeys(sides, longest))


def plan_parts(where: Where, selection: Selection) -> tuple[list[PartPlan], list[Demand]]:
    plans, demands = [], []
    for part in where.parts:
        formula = formula_of(part.condition, selection.allowed)
        nature = class_of(part.condition, formula, selection.allowed)
        plans.append(plan := PartPlan(part, nature, formula.exact))
        demands += [Demand(plan, clause) for clause in formula.clauses]
    return plans, demands


def select_items(selection: Selection, demands: Sequence[Demand]) -> list[Demand]:
    """Narrow the selection, and return the clauses that this does not decide."""
    for _ in range(_ROUNDS):
        changed = False
        for origin, clause in demands:
            if n_barred := selection.narrow(clause):
                origin.barred_items += n_barred
                changed = True
            if lengths := selection.length_range(clause):
                side, _, longest = lengths
                if longest < selection.longest[side]:
                    selection.longest[side], changed = longest, True
                    origin.limits_length = True
        left = ((origin, selection.undecided(clause)) for origin, clause in demands)
        demands = [Demand(origin, clause) for origin, clause in left if clause is not None]
        if not changed:
            break
    return list(demands)


def plan_sets(selection: Selection, demands: Sequence[Demand]) -> SetPlan:
    """Push clauses that are all about the whole set."""
    min_length, bounded = 1, []
    for demand in select_items(selection, demands):
        if (shortest := selection.least_length(demand.clause)) > 1:
            min_length = max(min_length, shortest)
            demand.origin.limits_length = True
        if shortest == 1 or not selection.length_range(demand.clause):
            bounded.append(demand)
    allowed, longest = selection.allowed[WHOLE], selection.longest[WHOLE]
    if selection.is_empty or min_length > longest or not all(clause for _, clause in bounded):
        return SetPlan(np.zeros_like(allowed), 1, 1, None, None)
    tiers, bounded = _growth_order(selection, bounded)
    return SetPlan(allowed, min_length, longest, _bounds(bounded, allowed), tiers)


def _growth_order(selection: Selection, demands: list[Demand]) -> tuple[Ints | None, list[Demand]]:
    """Each group of items of which one is needed gets an early tier, the smallest group first.

    No branch then starts outside the first group, or goes on without one of the next.
    """
    most = _MOST_REQUIRED * selection.allowed[WHOLE].sum()
    needs = [(selection.required(demand.clause), demand) for demand in demands]
    few = [(items, demand) for items, demand in needs if items is not None and items.sum() <= most]
    if not few:
        return None, demands
    few = sorted(few, key=lambda need: int(need[0].sum()))[:MOST_TERMS]
    tiers, implied = np.full(len(few[0][0]), len(few), np.int32), []
    for tier, (required, (origin, clause)) in enumerate(few):
        tiers[required] = np.minimum(tiers[required], tier)
        origin.steps[f"grows sets from {int(required.sum()):,} of the items"] = None
        if any(limit <= 0 for _, limit in clause):
            # The empty path meets such a clause, so the search has to be told that no set does.
            implied.append(Demand(origin, (touching(required, WHOLE),)))
    return tiers, implied + demands


def _bounds(demands: Sequence[Demand], allowed: Flags) -> Bounds | None:
    clauses: list[list[Atom]] = []
    bounds, n_terms = Bounds(clauses, len(allowed)), 0
    for origin, clause in demands:
        atoms = [_atom(inequality, allowed) for inequality in clause]
        size = sum(len(atom.terms) for atom in atoms)
        if n_terms + size > MOST_TERMS:
            origin.is_decided = False
            continue
        n_terms += size
        origin.clauses.append((bounds, len(clauses)))
        clauses.append(atoms)
    return bounds if clauses else None


def _atom(inequality: Inequality, allowed: Flags) -> Atom:
    """A sum of mixed signs becomes a gain and a loss."""
    terms = []
    for fold, factor, values, _ in inequality.summands:
        values = np.where(allowed, values, -1 if fold is Fold.DISTINCT else 0)
        if fold is Fold.SUM:
            halves = ((sign, np.maximum(sign * values, 0)) for sign in (1, -1))
            terms += [Term(fold, sign * factor, half) for sign, half in halves if half.any()]
        elif fold is Fold.DISTINCT:
            groups, numbers = np.unique(values, return_inverse=True)
            terms.append(Term(fold, factor, numbers - int(groups[0] < 0)))
        else:
            terms.append(Term(fold, factor, values))
    return Atom(terms, inequality.limit)
