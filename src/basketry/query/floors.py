"""Parts of a `where` that only move a threshold, such as `support >= 0.1` or `count < 9`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from basketry.query.conditions import Comparison, Measure
from basketry.query.planning import PartPlan
from basketry.query.ratios import MIRRORED
from basketry.query.thresholds import least_count

_COUNTS = ("count", "support")


def count_floor(plans: Sequence[PartPlan], total: int) -> int:
    """The least count that meets all lower limits on `count` and `support`."""
    counts = [
        _first_count(name, value, strict, total)
        for name in _COUNTS
        for value, strict in _floors(plans, name)
    ]
    return min(max([1, *counts]), total + 1)


def count_ceiling(plans: Sequence[PartPlan], total: int) -> int:
    """The greatest count that meets all upper limits. These still have to be tested."""
    ceiling = total
    for name in _COUNTS:
        for plan, sign, value in _limits(plans, name, ("<", "<=", "==")):
            plan.nature = "threshold"
            plan.steps["skips branches that are too common"] = None
            ceiling = min(ceiling, _first_count(name, value, sign != "<", total) - 1)
    return max(ceiling, 0)


def confidence_floor(plans: Sequence[PartPlan]) -> float:
    """The least confidence that meets all such parts; above 1 if none does."""
    return max((_least_share(*floor) for floor in _floors(plans, "confidence")), default=0.0)


def _first_count(name: str, value: Fraction, strict: bool, total: int) -> int:
    """The least count at which the measure reaches the value, or passes it if `strict`."""
    if name == "count":
        return math.floor(value) + 1 if strict else math.ceil(value)
    share = _least_share(value, strict)
    return least_count(share, total) if share <= 1 else total + 1


def _least_share(value: Fraction, strict: bool) -> float:
    share = 0.0 if value < 0 else float(min(value, Fraction(2)))
    return math.nextafter(share, 2) if strict else share


def _floors(plans: Sequence[PartPlan], name: str) -> Iterator[tuple[Fraction, bool]]:
    """Each lower limit on a measure, and whether it is strict. The caller must enforce them."""
    for plan, sign, value in _limits(plans, name, (">", ">=", "==")):
        plan.nature, plan.is_decided = "threshold", sign != "=="
        plan.steps[f"sets the least {name}"] = None
        yield value, sign == ">"


def _limits(
    plans: Sequence[PartPlan], name: str, signs: Sequence[str]
) -> Iterator[tuple[PartPlan, str, Fraction]]:
    """The parts that compare a measure with a number by one of the signs, measure first."""
    for plan in plans:
        match plan.part.condition:
            case Comparison(sign, Measure(measure), Fraction() as value):
                pass
            case Comparison(sign, Fraction() as value, Measure(measure)):
                sign = MIRRORED[sign]
            case _:
                continue
        if measure == name and sign in signs:
            yield plan, sign, value
