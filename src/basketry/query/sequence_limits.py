"""What a `where` tells the search for sequences before it starts.

An item can stand in a sequence many times, so the bounds for sets do not hold here. What does
hold: some conditions, once failed, stay failed however a pattern grows. They bar items and limit
the length or a sum. Every pattern that is found is still tested against the whole `where`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.query.conditions import (
    WHOLE,
    Aggregate,
    AllOf,
    AnyOf,
    Comparison,
    Condition,
    Measure,
    Not,
    Touches,
    Where,
)
from basketry.query.evaluating import satisfied
from basketry.query.ratios import MIRRORED, SAFE, Flags, magnitude

_RISING = ("count", "max", "range", "distinct")


@dataclass(eq=False)
class SequenceLimits:
    allowed: Flags
    max_length: int | None = None

    required: list[Flags] = field(default_factory=list)
    """Groups of items. A pattern needs one from each, so only sequences with them all count."""

    budget: tuple[Ints, int] | None = None
    """Each item's cost, and the most that a pattern may cost."""

    @classmethod
    def none(cls, n_items: int) -> "SequenceLimits":
        return cls(np.ones(n_items, np.bool_))


def sequence_limits(where: Where, n_items: int) -> SequenceLimits:
    limits = SequenceLimits(~where.lacking)
    alone = {WHOLE: Ragged(np.arange(n_items + 1), np.arange(n_items, dtype=np.int32))}
    for part in _conjuncts(where.condition):
        if isinstance(part, Touches):
            limits.required.append(part.items)
        elif _stays(False, part):
            limits.allowed &= satisfied(part, alone, lambda _, rows: rows[WHOLE].lengths)
            _note_ceiling(limits, part)
    return limits


def _conjuncts(condition: Condition) -> Iterator[Condition]:
    if isinstance(condition, AllOf):
        for part in condition.conditions:
            yield from _conjuncts(part)
    else:
        yield condition


def _against_constant(condition: Condition) -> tuple[Aggregate | Measure, str, Fraction] | None:
    match condition:
        case Comparison(sign, Aggregate() | Measure() as number, Fraction() as constant):
            return number, sign, constant
        case Comparison(sign, Fraction() as constant, Aggregate() | Measure() as number):
            return number, MIRRORED[sign], constant
    return None


def _stays(outcome: bool, condition: Condition) -> bool:
    """Whether every supersequence of a pattern with this outcome has it too."""
    match condition:
        case Not(inner):
            return _stays(not outcome, inner)
        case AllOf(parts) | AnyOf(parts):
            return all(_stays(outcome, part) for part in parts)
        case Touches(_, side):
            return outcome and side == WHOLE
    if (comparison := _against_constant(condition)) is None:
        return False
    number, sign, _ = comparison
    lasting = {"<": -1, "<=": -1, ">": 1, ">=": 1}.get(sign, 0) * _trend(number)
    return lasting == (1 if outcome else -1)


def _trend(number: Aggregate | Measure) -> int:
    """1 for a number that never falls as a pattern grows, -1 if it never rises, else 0."""
    if isinstance(number, Measure):
        return int(number.name == "length")
    if number.side != WHOLE or number.unit <= 0:
        return 0
    if number.function == "sum":
        return int((number.values >= 0).all())
    return -1 if number.function == "min" else int(number.function in _RISING)


def _note_ceiling(limits: SequenceLimits, part: Condition) -> None:
    if (comparison := _against_constant(part)) is None:
        return
    number, sign, constant = comparison
    steps = constant / number.unit if isinstance(number, Aggregate) else constant
    most = math.ceil(steps) - 1 if sign == "<" else math.floor(steps)
    if isinstance(number, Measure) or number.function == "count":
        limits.max_length = min(max(most, 1), limits.max_length or SAFE)
    elif number.function == "sum" and abs(most) + magnitude(number.values) < SAFE:
        limits.budget = limits.budget or (number.values, most)
