"""Support thresholds: the one place where a fraction becomes a count."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from basketry.arguments import number, whole_number
from basketry.errors import BasketryError

DEFAULT_TOP = 100
"""How many patterns a verb returns when it is given no support threshold."""

# Rarer patterns are mostly chance.
_TRUSTED_COUNT = 10
_TRUSTED_SUPPORT = 0.0005

Varying = float | Sequence[float] | Mapping[Any, float]
"""One threshold, one for each level from the top down, or a dict by level, group or item."""


def varies(*thresholds: object) -> bool:
    """Whether any of these is a collection of values."""
    return any(
        isinstance(one, Collection) and not isinstance(one, str) and getattr(one, "ndim", 1)
        for one in thresholds
    )


def least_count(fraction: float, total: int) -> int:
    """The least count, 1 or more, whose correctly rounded `count / total` reaches `fraction`."""
    if total == 0:
        return 1
    count = max(1, math.ceil(fraction * total))
    while count > 1 and (count - 1) / total >= fraction:
        count -= 1
    while count / total < fraction:
        count += 1
    return count


def trusted_count(total: int) -> int:
    """The least count of a pattern that is worth showing unasked, if only its counts rank it."""
    return max(1, min(_TRUSTED_COUNT, math.isqrt(total)), int(total * _TRUSTED_SUPPORT))


def count_threshold(min_support: object, min_count: object, total: int) -> int | None:
    """The threshold as a count, or None if neither argument is given."""
    if min_support is None:
        return None if min_count is None else _checked_count(min_count)
    if min_count is not None:
        raise BasketryError(
            f"Give min_support or min_count, not both (got {min_support!r} and {min_count!r})."
        )
    return least_count(_checked_support(min_support), total)


def _checked_count(min_count: object) -> int:
    if isinstance(min_count, float) and 0 < min_count < 1:
        raise BasketryError(
            f"min_count must be a whole number, got {min_count}. "
            f"For a fraction of the baskets, use min_support={min_count}."
        )
    return whole_number("min_count", min_count)


def _checked_support(min_support: object) -> float:
    value = number("min_support", min_support)
    if 0 < value <= 1:
        return value
    hint = "For 1% of the baskets, use min_support=0.01."
    if value == 0:
        hint = "For every pattern that occurs at all, use min_count=1."
    elif value > 1 and value.is_integer():
        hint = f"For {value:.0f} baskets, use min_count={value:.0f}."
    if 1 < value <= 100:
        hint += f" For {value:g}%, use min_support={value / 100:g}."
    raise BasketryError(f"min_support must be above 0 and at most 1, got {min_support}. {hint}")
