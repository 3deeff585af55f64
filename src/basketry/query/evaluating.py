"""The exact test of a condition on a chunk of patterns."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any, cast

import numpy as np
import numpy.typing as npt

from basketry.engine.aggregates import Fold, count_shared, fold_lists
from basketry.engine.columns import Chunk, Ragged, count_rows, take_rows
from basketry.engine.spans import Floats
from basketry.query.conditions import (
    SIDES,
    WHOLE,
    Aggregate,
    AllOf,
    AnyOf,
    Arithmetic,
    Comparison,
    Condition,
    Measure,
    Not,
    Number,
    Relation,
    Touches,
)
from basketry.query.ratios import (
    ARITHMETIC,
    COMPARISONS,
    SAFE,
    Flags,
    Ratios,
    Whole,
    magnitude,
    times,
)

MeasureOf = Callable[[str, Chunk], npt.NDArray[Any]]
"""Computes a measure, by name, for the rows of a chunk."""

# Rows are tested in blocks, so that the columns in between stay in the cache.
_BLOCK = 1 << 16
# Copying the rows that are still open costs about as much as one aggregate over all of them.
_WORTH_COPYING = 0.3
_FOLDS: Mapping[str, Fold] = {
    "min": Fold.MIN,
    "max": Fold.MAX,
    "range": Fold.RANGE,
    "distinct": Fold.DISTINCT,
}


def satisfied(condition: Condition, chunk: Chunk, measure_of: MeasureOf) -> Flags:
    """Which rows meet the condition. The chunk holds itemsets, rules, pairs or sequences."""
    flags = np.empty(count_rows(chunk), np.bool_)
    for start in range(0, len(flags), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = chunk if len(flags) <= _BLOCK else take_rows(chunk, rows)
        flags[rows] = _Rows(block, measure_of).test(condition)
    return flags


class _Rows:
    def __init__(self, chunk: Chunk, measure_of: MeasureOf) -> None:
        self._chunk = chunk
        self._measure_of = measure_of
        self._sum_columns: dict[Aggregate, Whole] = {}

    def test(self, condition: Condition) -> Flags:
        match condition:
            case Not(inner):
                return ~self.test(inner)
            case AllOf(conditions):
                return self._all_are(True, conditions)
            case AnyOf(conditions):
                return ~self._all_are(False, conditions)
            case Touches(items, side):
                return fold_lists(Fold.SUM, items.astype(np.int64), self._lists(side)) > 0
            case Relation(within, first, second):
                lists = self._lists(first.side), self._lists(second.side)
                shared = count_shared(first.values, lists[0], second.values, lists[1])
                return np.asarray(shared >= (self._aggregate(first).above if within else 1))
            case Comparison(operator, left, right):
                holds = self._verdict_of_extremes(condition)
                if holds is None:
                    holds = _compare(operator, self._number(left), self._number(right))
                self._sum_columns.clear()
                return np.broadcast_to(holds, count_rows(self._chunk))

    def _verdict_of_extremes(self, comparison: Comparison) -> bool | None:
        """Whether all rows meet an inequality or none does. None if they may differ."""
        if comparison.operator in ("==", "!="):
            return None
        ends = self._extremes(Arithmetic("-", comparison.left, comparison.right))
        verdicts = {COMPARISONS[comparison.operator](end, 0) for end in ends}
        return verdicts.pop() if len(verdicts) == 1 else None

    def _extremes(self, number: Number) -> list[Fraction]:
        """Two numbers between which it lies in every row, or none. Only sums look at the rows."""
        match number:
            case Fraction():
                return [number, number]
            case Aggregate("sum" | "min" | "max" | "avg" | "median" as function, values, _, unit):
                column = self._sum_column(number) if function == "sum" else values
                return sorted(unit * int(end) for end in (column.min(), column.max()))
            case Arithmetic("+" | "-" as operator, left, right):
                if (first := self._extremes(left)) and (second := self._extremes(right)):
                    second = second if operator == "+" else second[::-1]
                    return list(map(ARITHMETIC[operator], first, second))
        return []

    def _sum_column(self, aggregate: Aggregate) -> Whole:
        if aggregate not in self._sum_columns:
            self._sum_columns[aggregate] = _sums(aggregate.values, self._lists(aggregate.side))
        return self._sum_columns[aggregate]

    def _all_are(self, wanted: bool, conditions: tuple[Condition, ...]) -> Flags:
        """Each condition is tested on the rows that those before it left open."""
        size = count_rows(self._chunk)
        rows, places, is_open = self, np.arange(size), np.ones(size, np.bool_)
        for condition in conditions:
            n_open = np.count_nonzero(is_open)
            if n_open == 0:
                break
            if n_open < _WORTH_COPYING * len(places):
                kept = np.flatnonzero(is_open)
                rows = _Rows(take_rows(rows._chunk, kept), self._measure_of)
                places, is_open = places[kept], is_open[kept]
            is_open &= rows.test(condition) == wanted
        flags = np.zeros(size, np.bool_)
        flags[places] = is_open
        return flags

    def _number(self, number: Number) -> Ratios | Floats:
        match number:
            case Fraction():
                return Ratios.of(number)
            case Aggregate():
                return self._aggregate(number) * Ratios.of(number.unit)
            case Measure(name):
                column = self._measure_of(name, self._chunk)
                return Ratios(column.astype(np.int64)) if column.dtype.kind in "iub" else column
            case Arithmetic(operator, left, right):
                return _calculate(operator, self._number(left), self._number(right))

    def _aggregate(self, aggregate: Aggregate) -> Ratios:
        function, values, lists = aggregate.function, aggregate.values, self._lists(aggregate.side)
        if function in _FOLDS:
            return Ratios(fold_lists(_FOLDS[function], values, lists))
        if function == "median":
            return Ratios(fold_lists(Fold.TWICE_MEDIAN, values, lists), 2)
        if function == "sum":
            return Ratios(self._sum_column(aggregate))
        lengths = reduce(np.add, (part.lengths for part in lists))
        return Ratios(lengths) if function == "count" else Ratios(_sums(values, lists), lengths)

    def _lists(self, side: str) -> list[Ragged]:
        if side in self._chunk:
            return [self._chunk[side].flattened()]
        assert side == WHOLE
        if (events := self._chunk.get("sequence")) is not None:
            return [events.flattened()]
        return [self._chunk[name].flattened() for name in SIDES]


def _sums(values: Whole, lists: list[Ragged]) -> Whole:
    largest = magnitude(values)
    surely_fits = largest * sum(len(part.values) for part in lists) < SAFE
    if surely_fits or largest * sum(magnitude(part.lengths) for part in lists) < SAFE:
        return fold_lists(Fold.SUM, values, lists)
    high, low = (fold_lists(Fold.SUM, half, lists) for half in np.divmod(values, 2**31))
    return times(high, 2**31) + low


def _floats(number: Ratios | Floats) -> Floats:
    return number.floats() if isinstance(number, Ratios) else number


def _calculate(operator: str, left: Ratios | Floats, right: Ratios | Floats) -> Ratios | Floats:
    if isinstance(left, Ratios) and isinstance(right, Ratios):
        return cast(Ratios, ARITHMETIC[operator](left, right))
    left, right = _floats(left), _floats(right)
    if operator == "/":
        right = np.where(right == 0, np.nan, right)
    with np.errstate(all="ignore"):
        return np.asarray(ARITHMETIC[operator](left, right))


def _compare(operator: str, left: Ratios | Floats, right: Ratios | Floats) -> Any:
    if isinstance(left, Ratios) and isinstance(right, Ratios):
        return left.compare(operator, right)
    left, right = _floats(left), _floats(right)
    if operator == "!=":
        return (left < right) | (left > right)
    return COMPARISONS[operator](left, right)
