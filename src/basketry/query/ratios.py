"""Exact arithmetic on columns of decimals and fractions."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from basketry.engine.spans import Floats

Flags = npt.NDArray[np.bool_]

Whole = Any
"""A Python integer, an integer array, or an array of Python integers where int64 would overflow."""

SIGNIFICANT_DIGITS = 15
"""How many digits of a column's largest value are kept: all that a float holds for certain."""

SAFE = 2**62
"""Two int64 numbers below this size can be added."""

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def magnitude(whole: Whole) -> int:
    if isinstance(whole, int):
        return abs(whole)
    return max(int(whole.max(initial=0)), -int(whole.min(initial=0)))


def times(left: Whole, right: Whole) -> Whole:
    if isinstance(right, int) and right == 1:
        return left
    if max(magnitude(left), 1) * max(magnitude(right), 1) >= SAFE:
        return _unbounded(left) * _unbounded(right)
    return _widened(left) * _widened(right)


def plus(left: Whole, right: Whole) -> Whole:
    if magnitude(left) + magnitude(right) >= SAFE:
        return _unbounded(left) + _unbounded(right)
    return _widened(left) + _widened(right)


def _widened(whole: Whole) -> Whole:
    return (
        whole
        if isinstance(whole, int)
        else whole.astype(np.result_type(whole, np.int64), copy=False)
    )


def _unbounded(whole: Whole) -> Whole:
    return whole if isinstance(whole, int) else whole.astype(object)


@dataclass(frozen=True, eq=False)
class Ratios:
    """Numerators over denominators. A denominator is positive, or zero for "undefined"."""

    above: Whole
    below: Whole = 1

    @classmethod
    def of(cls, number: Fraction) -> Self:
        return cls(number.numerator, number.denominator)

    @classmethod
    def of_floats(cls, floats: Floats) -> Self:
        """The decimals that finite floats stand for, over the least power of ten that serves."""
        largest = float(np.abs(floats).max(initial=0))
        if largest == 0:
            return cls(np.zeros(len(floats), np.int64))
        places = min(SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest)), 300)
        scaled = np.rint(floats * 10.0**places).astype(np.int64)
        common = int(np.gcd.reduce(scaled))
        while places > 0 and common % 10 == 0:
            scaled, common, places = scaled // 10, common // 10, places - 1
        return cls(scaled, 10**places) if places >= 0 else cls(times(scaled, 10**-places))

    def _aligned(self, other: "Ratios") -> tuple[Whole, Whole, Whole]:
        """Both numerators over one denominator, and the factor that leads to it from ours."""
        mine, theirs = self.below, other.below
        if isinstance(mine, int) and isinstance(theirs, int):
            common = math.gcd(mine, theirs)
            mine, theirs = mine // common, theirs // common
        return times(self.above, theirs), times(other.above, mine), theirs

    def __add__(self, other: "Ratios") -> "Ratios":
        left, right, factor = self._aligned(other)
        return Ratios(plus(left, right), times(self.below, factor))

    def __sub__(self, other: "Ratios") -> "Ratios":
        return self + Ratios(-other.above, other.below)

    def __mul__(self, other: "Ratios") -> "Ratios":
        return Ratios(times(self.above, other.above), times(self.below, other.below))

    def __truediv__(self, other: "Ratios") -> "Ratios":
        sign = 1 * (other.above > 0) - 1 * (other.above < 0)
        return self * Ratios(times(other.below, sign), times(abs(other.above), 1 * other.defined))

    @property
    def defined(self) -> Any:
        return self.below != 0

    def compare(self, comparison: str, other: "Ratios") -> Any:
        """False wherever either number is undefined."""
        left, right, _ = self._aligned(other)
        return COMPARISONS[comparison](left, right) & (self.defined & other.defined)

    def floats(self) -> Floats:
        """The nearest floats, with NaN for undefined."""
        above, below = self.above, self.below + (self.below == 0)
        if max(magnitude(above), magnitude(below)) >= SAFE:
            quotients = np.frompyfunc(_quotient, 2, 1)(np.asarray(above, object), below)
        else:
            quotients = above / below
        return np.where(self.defined, np.asarray(quotients, np.float64), np.nan)


def _quotient(above: int, below: int) -> float:
    try:
        return above / below
    except OverflowError:
        return math.inf if above > 0 else -math.inf
