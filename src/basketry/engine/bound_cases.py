"""Tests a measured clause of `Bounds` on rows and on sets: on the path with some candidates.

A *case* is one such choice of candidates. Up to 64 are tested at once, as the bits of a word.
"""

from basketry.engine.bits import WORD
from basketry.engine.bounds import DISTINCT, MAX, SUM, Gauges, margins
from basketry.engine.compiling import inline
from basketry.engine.lanes import LANES, blend, load, splat, store
from basketry.engine.spans import Ints


@inline
def passing_cases(gauges: Gauges, clause: int, n: int, wanted: int, with_losses: bool) -> int:
    """Of the `wanted` cases, those in which the measured clause holds with their candidates.

    Without losses: whether it can hold on the path with some of them.
    """
    totals, passing = gauges.totals, 0
    for atom in range(gauges.clause_starts[clause], gauges.clause_starts[clause + 1]):
        own = margins(gauges, atom)[1]
        for first in range(0, WORD, LANES):
            store(totals, first, splat(own))
        for index in range(gauges.atom_starts[atom], gauges.atom_starts[atom + 1]):
            if with_losses or gauges.terms[index].factor > 0:
                _add_term(gauges, index, n, wanted)
        for first in range(0, WORD, LANES):
            passing |= (load(totals, first) >= 0) << first
    return passing & wanted


@inline
def _add_term(gauges: Gauges, index: int, n: int, wanted: int) -> None:
    """Add to each case's total what its candidates add to one term."""
    term, steps, cases = gauges.terms[index], gauges.steps[index * gauges.pitch :], gauges.cases
    fold, factor = term.fold, term.factor
    if fold == DISTINCT:
        cases = gauges.group_cases
        cases[:n] = 0
        for place in range(n):
            if steps[place]:
                cases[steps[place] - 1] |= gauges.cases[place]
    for first in range(0, WORD, LANES):
        if not wanted >> first & ((1 << LANES) - 1):
            continue
        before = total = load(gauges.totals, first)
        if fold == MAX:
            for place in range(n):
                reached = before + factor * steps[place]
                further = total < reached if factor > 0 else total > reached
                total = blend(cases[place] >> first & further, reached, total)
        else:
            for place in range(n):
                step = factor if fold == DISTINCT else factor * steps[place]
                total = blend(cases[place] >> first, total + step, total)
        store(gauges.totals, first, total)


@inline
def can_mend(gauges: Gauges, clause: int, row: Ints) -> bool:
    """Whether the measured clause can hold on the path with some of the row's candidates.

    Each candidate of a new group is taken for a group of its own.
    """
    hopeful = False
    for atom in range(gauges.clause_starts[clause], gauges.clause_starts[clause + 1]):
        margin = -gauges.limits[atom]
        for index in range(gauges.atom_starts[atom], gauges.atom_starts[atom + 1]):
            term, steps = gauges.terms[index], gauges.steps[index * gauges.pitch :]
            total = most = n_steps = 0
            if term.factor > 0:
                for column in row:
                    place = gauges.places[column]
                    step = steps[max(place - 1, 0)] * (place > 0)
                    total, most, n_steps = total + step, max(most, step), n_steps + (step > 0)
            added = total if term.fold == SUM else most if term.fold == MAX else n_steps
            margin += term.factor * (term.low + added)
        hopeful |= margin >= 0
    return hopeful


@inline
def usual_row_can_mend(
    gauges: Gauges, clause: int, columns: Ints, counts: Ints, total: int
) -> bool:
    """A guess at `can_mend` for the average row, from the counts of the candidates' columns."""
    hopeful = False
    for atom in range(gauges.clause_starts[clause], gauges.clause_starts[clause + 1]):
        margin = float(margins(gauges, atom)[1]) * total
        for index in range(gauges.atom_starts[atom], gauges.atom_starts[atom + 1]):
            term, steps = gauges.terms[index], gauges.steps[index * gauges.pitch :]
            if term.factor > 0:
                added, fold = 0.0, term.fold
                for place, column in enumerate(columns):
                    step = min(steps[place], 1) if fold == DISTINCT else steps[place]
                    gain = float(step) * counts[column]
                    added = max(added, gain) if fold == MAX else added + gain
                margin += term.factor * added
        hopeful |= margin >= 0
    return hopeful
