"""Picks out of the bounds of a `where` what each method can push, and tests the rest."""

from collections.abc import Sequence

import numpy as np

from basketry.engine.aggregates import Fold, fold_lists
from basketry.engine.bounds import Atom, Bounds, Term
from basketry.engine.columns import Chunk, take_rows
from basketry.engine.spans import Ints


def admitted(chunk: Chunk, allowed: Ints | None, bounds: Bounds | None) -> Chunk:
    """The sets that hold only allowed items and meet every clause."""
    sets = chunk["items"]
    kept = np.ones(len(sets), np.bool_)
    if allowed is not None:
        kept &= fold_lists(Fold.MIN, allowed.astype(np.int64), [sets]) > 0
    for clause in bounds.clauses if bounds else []:
        met = np.zeros_like(kept)
        for terms, limit in clause:
            folds = (
                t.factor * fold_lists(t.fold, t.values.astype(np.int64), [sets]) for t in terms
            )
            met |= sum(folds) >= limit
        kept &= met
    return chunk if kept.all() else take_rows(chunk, np.flatnonzero(kept))


def anti_monotone(bounds: Bounds | None, order: Ints) -> Bounds | None:
    """The clauses that no superset of a violator meets, for items numbered by `order`."""
    clauses = [
        [Atom([t._replace(values=t.values[order]) for t in a.terms], a.limit) for a in clause]
        for clause in (bounds.clauses if bounds else [])
        if all(term.factor <= 0 for atom in clause for term in atom.terms)
    ]
    return Bounds(clauses, len(order)) if any(atom.terms for c in clauses for atom in c) else None


def lone_survivors(bounds: Bounds | None, n_items: int) -> Ints:
    """A flag for each item: whether it meets the clauses by itself."""
    flags = np.ones(n_items, np.bool_)
    for clause in bounds.clauses if bounds else []:
        flags &= _meets_alone(clause, n_items)
    return flags


def required_group(bounds: Bounds | None, n_items: int) -> Ints | None:
    """Flags for the smallest group of items that a succinct clause makes every set touch."""
    groups = []
    for clause in bounds.clauses if bounds else []:
        if all(term.factor >= 0 for atom in clause for term in atom.terms):
            group = _meets_alone(clause, n_items)
            if not any(_total(atom, ~group) >= atom.limit for atom in clause):
                groups.append(group)
    return min(groups, key=np.count_nonzero, default=None)


def convertible_values(bounds: Bounds | None) -> Ints | None:
    """What each item adds to the first clause that is a sum of gains and losses, as an average is.

    If sets grow by falling value, then one that is short of the limit and past the gains stays so.
    """
    for atom, *others in filter(None, bounds.clauses if bounds else []):
        if not others and atom.terms and all(term.fold == Fold.SUM for term in atom.terms):
            values: Ints = np.sum([_alone(term) for term in atom.terms], axis=0)
            if values.min() < 0 < values.max():
                return values
    return None


def _meets_alone(clause: Sequence[Atom], n_items: int) -> Ints:
    flags = np.zeros(n_items, np.bool_)
    for atom in clause:
        flags |= sum(map(_alone, atom.terms)) >= atom.limit
    return flags


def _alone(term: Term) -> Ints:
    values = term.values >= 0 if term.fold == Fold.DISTINCT else term.values
    return term.factor * values.astype(np.int64)


def _total(atom: Atom, chosen: Ints) -> int:
    return sum(term.factor * _fold(term.fold, term.values[chosen]) for term in atom.terms)


def _fold(fold: Fold, values: Ints) -> int:
    if fold == Fold.DISTINCT:
        return len(np.unique(values[values >= 0]))
    return int(values.sum() if fold == Fold.SUM else values.max(initial=0))
