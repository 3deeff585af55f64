"""Conditions as clauses of inequalities between sums, maxima and numbers of distinct values.

What has no such form is replaced by something weaker that follows from it, and marked inexact.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from basketry.engine.aggregates import Fold
from basketry.engine.spans import Ints
from basketry.query.conditions import (
    Aggregate,
    AllOf,
    AnyOf,
    Arithmetic,
    Comparison,
    Condition,
    Not,
    Number,
    Relation,
    Touches,
)
from basketry.query.ratios import OPPOSITE, SAFE, Flags, Whole, magnitude, plus, times

# An OR of ANDs multiplies out. Leaving out some of the clauses only weakens the whole.
_MOST_CLAUSES = 16


class Summand(NamedTuple):
    """`factor` times a fold of `values` over one side. Only a SUM's values may be negative."""

    fold: Fold
    factor: int
    values: Ints
    side: str


class Inequality(NamedTuple):
    """The summands add up to at least `limit`."""

    summands: tuple[Summand, ...]
    limit: int


Clause = tuple[Inequality, ...]
"""At least one of these holds."""

Allowed = Mapping[str, Flags]
"""The items that may stand on each side."""


@dataclass(frozen=True)
class Formula:
    clauses: tuple[Clause, ...]

    exact: bool = True
    """Whether the clauses say the same as the condition, rather than just follow from it."""


_UNKNOWN = Formula((), exact=False)


def touching(items: Flags, side: str) -> Inequality:
    return Inequality((Summand(Fold.MAX, 1, items.astype(np.int64), side),), 1)


def avoiding(items: Flags, side: str) -> Inequality:
    return Inequality((Summand(Fold.MAX, -1, items.astype(np.int64), side),), 0)


def formula_of(condition: Condition, allowed: Allowed, holds: bool = True) -> Formula:
    """The condition, or its negation, on patterns of allowed items."""
    match condition:
        case Not(inner):
            return formula_of(inner, allowed, not holds)
        case AllOf(conditions) | AnyOf(conditions):
            formulas = [formula_of(inner, allowed, holds) for inner in conditions]
            return _all(formulas) if isinstance(condition, AllOf) == holds else _any(formulas)
        case Touches(items, side):
            return _only((touching if holds else avoiding)(items, side))
        case Relation():
            return _of_relation(condition, allowed) if holds else _UNKNOWN
        case Comparison(operator, left, right):
            difference = _difference(left, right, allowed)
            if difference is None:
                return _UNKNOWN
            return _of_sign(difference, operator if holds else OPPOSITE[operator])


def _only(inequality: Inequality, exact: bool = True) -> Formula:
    return Formula(((inequality,),), exact)


def _all(formulas: list[Formula]) -> Formula:
    clauses = tuple(clause for formula in formulas for clause in formula.clauses)
    return Formula(clauses, all(formula.exact for formula in formulas))


def _any(formulas: list[Formula]) -> Formula:
    choices = islice(product(*(formula.clauses for formula in formulas)), _MOST_CLAUSES)
    clauses = tuple(tuple(one for clause in choice for one in clause) for choice in choices)
    complete = math.prod(len(formula.clauses) for formula in formulas) <= _MOST_CLAUSES
    return Formula(clauses, complete and all(formula.exact for formula in formulas))


def _of_relation(relation: Relation, allowed: Allowed) -> Formula:
    """Each set is tested against all the values that the other could have."""
    first, second = relation.first, relation.second
    shared, shared_back = (
        (mine.values >= 0) & np.isin(mine.values, theirs.values[allowed[theirs.side]])
        for mine, theirs in ((first, second), (second, first))
    )
    needs = [touching(shared, first.side), touching(shared_back, second.side)]
    if relation.within:
        never_empty = (first.values[allowed[first.side]] >= 0).all()
        needs = [
            avoiding((first.values >= 0) & ~shared, first.side),
            *needs[1:] * bool(never_empty),
        ]
    return Formula(tuple((need,) for need in needs), exact=False)


class _Linear(NamedTuple):
    """A constant plus multiples of aggregates, whose units are part of the multiples."""

    constant: Fraction
    multiples: tuple[tuple[Fraction, Aggregate], ...] = ()

    def scaled(self, by: Fraction | int) -> "_Linear":
        multiples = tuple((by * multiple, of) for multiple, of in self.multiples if by)
        return _Linear(by * self.constant, multiples)

    def plus(self, other: "_Linear") -> "_Linear":
        return _Linear(self.constant + other.constant, self.multiples + other.multiples)


def _linear(number: Number) -> _Linear | None:
    if isinstance(number, Fraction):
        return _Linear(number)
    if isinstance(number, Aggregate):
        return _Linear(Fraction(0), ((number.unit, number),))
    if not isinstance(number, Arithmetic):
        return None
    left, right = _linear(number.left), _linear(number.right)
    if left is None or right is None:
        return None
    if number.operator in "+-":
        return left.plus(right.scaled(1 if number.operator == "+" else -1))
    if number.operator == "/":
        return left.scaled(1 / right.constant) if right.constant and not right.multiples else None
    if left.multiples and right.multiples:
        return None
    return left.scaled(right.constant) if left.multiples else right.scaled(left.constant)


def _difference(left: Number, right: Number, allowed: Allowed) -> _Linear | None:
    """Something with the sign of `left - right`. A positive divisor is multiplied out."""
    for sign, quotient, other in ((1, left, right), (-1, right, left)):
        match quotient, other:
            case Arithmetic("/", above, Aggregate() as below), Fraction():
                if below.function != "range" and (below.values[allowed[below.side]] > 0).all():
                    crossed = _linear(Arithmetic("-", above, Arithmetic("*", other, below)))
                    return None if crossed is None else crossed.scaled(sign)
    return _linear(Arithmetic("-", left, right))


def _of_sign(number: _Linear, operator: str) -> Formula:
    """`number <operator> 0`."""
    if operator == "==":
        return _all([_of_sign(number, ">="), _of_sign(number, "<=")])
    if operator == "!=":
        return _any([_of_sign(number, ">"), _of_sign(number, "<")])
    whole = math.lcm(number.constant.denominator, *(m.denominator for m, _ in number.multiples))
    return _at_least(number.scaled(whole if ">" in operator else -whole), int("=" not in operator))


def _at_least(number: _Linear, limit: int) -> Formula:
    """`number >= limit`, where all multiples are whole and the limit is 0 or 1."""
    constant = int(number.constant)
    multiples = [(int(multiple), aggregate) for multiple, aggregate in number.multiples]
    shapes = {(aggregate.function, aggregate.side) for _, aggregate in multiples}
    function, side = shapes.pop() if len(shapes) == 1 else (None, "")
    if function == "avg" or (function in ("min", "max", "median") and len(multiples) == 1):
        # These commute with the arithmetic around them, which so moves onto the items.
        values = times(np.ones_like(multiples[0][1].values), constant)
        for multiple, aggregate in multiples:
            values = plus(values, times(aggregate.values, multiple))
        if function == "avg":
            return _narrowed([Summand(Fold.SUM, 1, values, side)], limit)
        good = np.asarray(values >= limit, np.bool_)
        if function == "median":
            return _of_median(values, good, side, limit)
        is_largest = (function == "max") == (multiples[0][0] > 0)
        return _only(touching(good, side) if is_largest else avoiding(~good, side))
    formula = _of_mixture(multiples, limit - constant)
    blurred = any(aggregate.function in ("avg", "median") for _, aggregate in multiples)
    return replace(formula, exact=formula.exact and not blurred)


def _of_median(values: Whole, good: Flags, side: str, limit: int) -> Formula:
    """At least half of the items must be good. If just half are, the middle two decide: the best
    of the bad items and the worst of the good."""
    votes = (Summand(Fold.SUM, 1, 2 * good - 1, side),)
    span = magnitude(values)
    best_bad = Summand(Fold.MAX, 1, np.where(good, 0, plus(values, span)), side)
    worst_good = Summand(Fold.MAX, -1, np.where(good, plus(-values, span), 0), side)
    majority = _any([_only(Inequality(votes, 1)), _narrowed([best_bad, worst_good], limit)])
    return _all([_only(Inequality(votes, 0)), majority])


def _of_mixture(multiples: list[tuple[int, Aggregate]], limit: int) -> Formula:
    sums: dict[str, Whole] = {}
    summands = []
    for multiple, aggregate in multiples:
        function, side = aggregate.function, aggregate.side
        if function == "distinct":
            summands.append(Summand(Fold.DISTINCT, multiple, aggregate.values, side))
            continue
        if function in ("sum", "count"):
            sums[side] = plus(sums.get(side, 0), times(aggregate.values, multiple))
            continue
        if function in ("avg", "median"):
            function = "max" if multiple > 0 else "min"
        # min(v) is -max(-v), and range(v) is max(v) + max(-v).
        for flip in {"max": [1], "min": [-1], "range": [1, -1]}[function]:
            factor = -multiple if function == "min" else multiple
            values = times(aggregate.values, flip * abs(factor))
            least = int(values.min()) if len(values) else 0
            sign = 1 if factor > 0 else -1
            summands.append(Summand(Fold.MAX, sign, values - least, side))
            limit -= sign * least
    summands += [Summand(Fold.SUM, 1, values, side) for side, values in sums.items()]
    return _narrowed(summands, limit)


def _narrowed(summands: list[Summand], limit: int) -> Formula:
    """Fit an inequality into int64, if need be by rounding it in the pattern's favour."""
    reach = sum(abs(s.factor) * (magnitude(s.values) + 1) * (len(s.values) + 1) for s in summands)
    divisor = 16 * reach // SAFE + 1
    narrow = []
    for fold, factor, values, side in summands:
        if fold is Fold.DISTINCT:
            factor = -(-factor // divisor)
        elif divisor > 1:
            values = -factor * (-factor * values.astype(object) // divisor)
        narrow.append(Summand(fold, factor, values.astype(np.int64), side))
    limit = min(max(-(-limit // divisor), -SAFE // 4), SAFE // 4)
    return _only(Inequality(tuple(narrow), limit), exact=divisor == 1)
