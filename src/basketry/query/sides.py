"""What constraints on the sides of a rule or a pair imply for the one set that a search grows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from basketry.engine.aggregates import Fold
from basketry.engine.spans import Ints
from basketry.query.conditions import SIDES, WHOLE
from basketry.query.inequalities import Inequality, Summand, touching
from basketry.query.planning import Demand, PartPlan, SetPlan, plan_sets, select_items
from basketry.query.ratios import Flags
from basketry.query.selecting import Selection

_OTHER = dict(zip(SIDES, reversed(SIDES), strict=True))
# A longer side is as good as unlimited, and more sums of two clauses cost more than they prune.
_SHORT_SIDE = 4
_MOST_SUMS = 4


@dataclass(frozen=True, eq=False)
class SplitPlan:
    itemsets: SetPlan
    """For both sides together."""

    on_left: Flags
    on_right: Flags
    max_rhs: int


def plan_rules(
    selection: Selection, plans: Sequence[PartPlan], demands: Sequence[Demand]
) -> SplitPlan:
    demands = select_items(selection, demands)
    if _reserve_items(selection, demands):
        demands = select_items(selection, demands)
    allowed, longest = selection.allowed, selection.longest
    for plan in plans:
        # Splitting a set takes no limit on the length of the left side.
        plan.is_decided &= not plan.limits_length
    implied = []
    for origin, clause in demands:
        if all(summand.side == WHOLE for one in clause for summand in one.summands):
            implied.append(Demand(origin, clause))
            continue
        origin.is_decided = False
        implied.append(Demand(origin, tuple(_on_union(one, selection) for one in clause)))
        for side in SIDES:
            if len(clause) == 1 and longest[side] <= _SHORT_SIDE:
                implied.append(Demand(origin, (_on_union(clause[0], selection, side),)))
    implied += islice(_sums_of_two(demands, selection), _MOST_SUMS)
    narrowest = max(plans, key=lambda plan: plan.barred_items)
    implied += [Demand(narrowest, (touching(allowed[side], WHOLE),)) for side in SIDES]
    implied += _least_length(demands, selection)
    most = 0 if selection.is_empty else min(longest[WHOLE], longest["lhs"] + longest["rhs"])
    itemsets = plan_sets(Selection({WHOLE: allowed[WHOLE]}, {WHOLE: most}), implied)
    return SplitPlan(itemsets, allowed["lhs"], allowed["rhs"], max(longest["rhs"], 1))


def _reserve_items(selection: Selection, demands: Sequence[Demand]) -> bool:
    """An item that one side cannot do without is barred from the other."""
    reserved = False
    for origin, clause in demands:
        sides = {summand.side for one in clause for summand in one.summands}
        required = selection.required(clause)
        if len(sides) == 1 and WHOLE not in sides and required is not None and required.sum() == 1:
            other = _OTHER[sides.pop()]
            selection.allowed[other] = selection.allowed[other] & ~required
            origin.steps["keeps its item on one side"] = None
            reserved = True
    return reserved


def _least_length(demands: Sequence[Demand], selection: Selection) -> Iterator[Demand]:
    """The least lengths of the sides add up."""
    least, ones = dict.fromkeys(SIDES, 1), np.ones(len(selection.allowed[WHOLE]), np.int64)
    for origin, clause in demands:
        if (lengths := selection.length_range(clause)) and lengths[0] in SIDES:
            least[lengths[0]] = max(least[lengths[0]], lengths[1])
            total = Inequality((Summand(Fold.SUM, 1, ones, WHOLE),), sum(least.values()))
            yield Demand(origin, (total,))


def _sums_of_two(demands: Sequence[Demand], selection: Selection) -> Iterator[Demand]:
    """A limit on a sum over each side is a limit on a sum over both."""
    sums: dict[str, list[Demand]] = {side: [] for side in (WHOLE, *SIDES)}
    for demand in demands:
        match demand.clause:
            case [Inequality([Summand(Fold.SUM, _, _, side)], _)]:
                sums[side].append(demand)
    for (origin, (left, *_)), (_, (right, *_)) in product(sums["lhs"], sums["rhs"]):
        both = Inequality(left.summands + right.summands, left.limit + right.limit)
        yield Demand(origin, (_on_union(both, selection),))


def _on_union(inequality: Inequality, selection: Selection, short: str | None = None) -> Inequality:
    """What must hold of a set if any of its splits meets the inequality.

    In a sum each item takes the side that serves best. If one side is `short`, only so many can.
    """
    allowed = selection.allowed
    weights: dict[str, Ints] = dict.fromkeys(allowed, np.zeros(len(allowed[WHOLE]), np.int64))
    summands = []
    for fold, factor, values, side in inequality.summands:
        if fold is Fold.SUM:
            weights[side] = weights[side] + factor * values
            continue
        if side != WHOLE:
            # A gain may come from any item that can stand there, a loss only from one that must.
            counted = allowed[side] if factor > 0 else ~allowed[_OTHER[side]]
            values = np.where(counted, values, -1 if fold is Fold.DISTINCT else 0)
        summands.append(Summand(fold, factor, values, WHOLE))
    best = {s: np.where(allowed[s], weights[s], weights[_OTHER[s]]) for s in SIDES}
    taken = np.maximum(*best.values())
    if short is not None:
        bonus, taken = taken - best[_OTHER[short]], best[_OTHER[short]]
        summands.append(Summand(Fold.MAX, selection.longest[short], bonus, WHOLE))
    summands.append(Summand(Fold.SUM, 1, weights[WHOLE] + taken, WHOLE))
    kept = (one for one in summands if one.fold is Fold.DISTINCT or one.values.any())
    return Inequality(tuple(kept), inequality.limit)


def plan_side(side: str, selection: Selection, demands: Sequence[Demand]) -> SetPlan:
    """One side of a pair, taking the other to be as favourable as its items permit."""
    implied = []
    for origin, clause in demands:
        reduced = []
        for summands, limit in clause:
            own = tuple(one._replace(side=WHOLE) for one in summands if one.side == side)
            others = sum(selection.best(one) for one in summands if one.side != side)
            reduced.append(Inequality(own, limit - others))
        implied.append(Demand(origin, tuple(reduced)))
    alone = Selection({WHOLE: selection.allowed[side]}, {WHOLE: selection.longest[side]})
    return plan_sets(alone, implied)
