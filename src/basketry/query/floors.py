"""Parts of a `where` that only raise a threshold, such as `support >= 0.1`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from basketry.query.conditions import Comparison, Measure
from basketry.query.planning import PartPlan
from basketry.query.ratios import MIRRORED
from basketry.query.thresholds import least_count


def count_floor(plans: Sequence[PartPlan], total: int) -> int:
    """The least count that meets all such parts on `count` and `support`."""
    counts = [
        math.floor(v) + 1 if strict else math.ceil(v) for v, strict in _floors(plans, "count")
    ]
    shares = [_least_share(*floor) for floor in _floors(plans, "support")]
    counts += [least_count(share, total) if share <= 1 else total + 1 for share in shares]
    return min(max([1, *counts]), total + 1)


def confidence_floor(plans: Sequence[PartPlan]) -> float:
    """The least confidence that meets all such parts; above 1 if none does."""
    return max((_least_share(*floor) for floor in _floors(plans, "confidence")), default=0.0)


def _least_share(value: Fraction, strict: bool) -> float:
    share = 0.0 if value < 0 else float(min(value, Fraction(2)))
    return math.nextafter(share, 2) if strict else share


def _floors(plans: Sequence[PartPlan], name: str) -> Iterator[tuple[Fraction, bool]]:
    """Each lower limit on a measure, and whether it is strict. The caller must enforce them."""
    for plan in plans:
        match plan.part.condition:
            case Comparison(sign, Measure(measure), Fraction() as value):
                pass
            case Comparison(sign, Fraction() as value, Measure(measure)):
                sign = MIRRORED[sign]
            case _:
                continue
        if measure == name and sign in (">", ">=", "=="):
            plan.nature, plan.is_decided = "threshold", sign != "=="
            plan.steps[f"sets the least {name}"] = None
            yield value, sign == ">"
