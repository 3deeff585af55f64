"""What comparisons, arithmetic and aggregates mean for each kind of operand."""

from fractions import Fraction

import numpy as np
import polars as pl

from basketry.query.conditions import (
    ALWAYS,
    NEVER,
    WHOLE,
    Aggregate,
    AllOf,
    Arithmetic,
    Comparison,
    Condition,
    Not,
    Number,
    Touches,
)
from basketry.query.operands import ItemFlags, ItemNumbers, ItemValues, MistakeError, Values
from basketry.query.ratios import ARITHMETIC, COMPARISONS, MIRRORED, Ratios
from basketry.query.sets import Intersection, Set, compare_sets, not_empty, within

Operand = str | Values | Number | ItemNumbers | ItemValues | ItemFlags | Intersection | Condition

_MOST_BITS = 4000


def as_condition(operand: Operand) -> Condition:
    if isinstance(operand, ItemFlags):
        return Not(Touches(~operand.flags, operand.side))
    if isinstance(operand, Intersection) or (isinstance(operand, ItemValues) and operand.is_set):
        return not_empty(operand)
    if isinstance(operand, Condition):
        return operand
    if isinstance(operand, str):
        raise MistakeError(f"this is not a condition. Did you mean {operand!r} in items?")
    raise MistakeError("this is not a condition. Compare it with something, as in sum(price) < 10.")


def as_set(operand: Operand) -> Set:
    if isinstance(operand, ItemNumbers):
        values, unit = operand.scaled()
        return ItemValues(pl.Series(values), operand.side, unit)
    if isinstance(operand, ItemValues | frozenset):
        return operand
    raise MistakeError("expected a set here, such as items, an attribute or {'milk', 'tea'}.")


def _as_number(operand: Operand) -> Number:
    if isinstance(operand, Number):
        return operand
    if isinstance(operand, str):
        raise MistakeError(
            f"{operand!r} is text, and a number is needed. A name with spaces goes in backticks."
        )
    raise MistakeError("this needs single numbers, such as sum(price), count(items) or 10.")


def _per_item(left: Operand, right: Operand) -> tuple[Ratios, Ratios, str] | None:
    """The two operands, if they can be combined item by item."""
    sides = {operand.side for operand in (left, right) if isinstance(operand, ItemNumbers)}
    numbers = [
        operand.numbers if isinstance(operand, ItemNumbers) else Ratios.of(operand)
        for operand in (left, right)
        if isinstance(operand, ItemNumbers | Fraction)
    ]
    return (numbers[0], numbers[1], sides.pop()) if (len(sides), len(numbers)) == (1, 2) else None


def calculate(operator: str, left: Operand, right: Operand) -> Operand:
    if operator == "/" and right == 0:
        raise MistakeError("this divides by zero.")
    if per_item := _per_item(left, right):
        return ItemNumbers(ARITHMETIC[operator](*per_item[:2]), per_item[2])
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        number: Fraction = ARITHMETIC[operator](left, right)
        if (number.numerator * number.denominator).bit_length() > _MOST_BITS:
            raise MistakeError("this number has too many digits.")
        return number
    return Arithmetic(operator, _as_number(left), _as_number(right))


def compare(operator: str, left: Operand, right: Operand) -> Condition | ItemFlags:
    if _precedence(right) > _precedence(left):
        return compare(MIRRORED[operator], right, left)
    if isinstance(left, Intersection):
        if right != frozenset() or operator not in ("==", "!="):
            raise MistakeError("this intersection can only be compared with set().")
        return not_empty(left) if operator == "!=" else Not(not_empty(left))
    if any(isinstance(operand, frozenset) or _is_set(operand) for operand in (left, right)):
        return compare_sets(operator, as_set(left), as_set(right))
    if isinstance(left, ItemValues):
        return _compare_values(operator, left, right)
    if per_item := _per_item(left, right):
        return ItemFlags(per_item[0].compare(operator, per_item[1]), per_item[2])
    if isinstance(left, ItemNumbers):
        return _compare_every(operator, left, right)
    if isinstance(left, Fraction) and isinstance(right, Fraction):
        return ALWAYS if COMPARISONS[operator](left, right) else NEVER
    if isinstance(left, ItemFlags | Condition) or isinstance(right, ItemFlags | Condition):
        raise MistakeError("conditions cannot be compared. Join them with and, or and not.")
    return Comparison(operator, _as_number(left), _as_number(right))


def _precedence(operand: Operand) -> int:
    """Of two operands, the higher decides what their comparison means."""
    return {Intersection: 3, ItemValues: 2, ItemNumbers: 1}.get(type(operand), 0)


def _is_set(operand: Operand) -> bool:
    return isinstance(operand, ItemValues) and operand.is_set


def _compare_values(operator: str, left: ItemValues, right: Operand) -> ItemFlags:
    if isinstance(right, ItemValues | ItemNumbers):
        raise MistakeError("to compare two lists of values, put set() around each.")
    if not isinstance(right, str | Fraction) or operator not in ("==", "!="):
        raise MistakeError(
            f"{left.values.name} holds labels or text, which can be tested with ==, != and in."
        )
    return ItemFlags(left.among([right]) == (operator == "=="), left.side)


def _compare_every(operator: str, left: ItemNumbers, right: Operand) -> Condition:
    """Every value on the left against a number of the pattern, or every value on the right."""
    if operator == "==":
        return AllOf((_compare_every("<=", left, right), _compare_every(">=", left, right)))
    if operator == "!=" and not isinstance(right, str):
        raise MistakeError("!= is ambiguous here. Use min, max or set() on the attribute.")
    mine, theirs = ("max", "min") if "<" in operator else ("min", "max")
    limit = aggregate(theirs, right) if isinstance(right, ItemNumbers) else _as_number(right)
    return Comparison(operator, aggregate(mine, left), limit)


def contains(container: Operand, member: Operand) -> Condition | ItemFlags:
    """`'milk' in items`, or `type in {...}`, which is a test on each item."""
    if isinstance(member, str | Fraction):
        return within(frozenset([member]), as_set(container))
    if isinstance(member, ItemValues | ItemNumbers) and isinstance(container, frozenset):
        values = as_set(member)
        assert isinstance(values, ItemValues)
        return ItemFlags(values.among(container), values.side)
    raise MistakeError("in looks for one value. For a subset, write {'a', 'b'} <= set(items).")


def aggregate(function: str, operand: Operand) -> Aggregate:
    if isinstance(operand, ItemFlags):
        flags = ItemNumbers(Ratios(operand.flags.astype(np.int64)), operand.side)
        return aggregate("sum" if function == "count" else function, flags)
    if isinstance(operand, ItemNumbers) and function != "distinct":
        values, unit = operand.scaled()
        if function == "count":
            values, unit = np.ones_like(values), Fraction(1)
        return Aggregate(function, values, operand.side, unit)
    if isinstance(operand, str):
        raise MistakeError(f"{function} needs a name, not quoted text. Did you mean `{operand}`?")
    members = as_set(operand) if isinstance(operand, ItemNumbers) else operand
    if not isinstance(members, ItemValues):
        raise MistakeError(f"{function} needs an attribute or items, as in {function}(price).")
    if function == "distinct" or (function == "count" and members.is_set):
        return members.distinct()
    name = members.values.name
    if function == "count" and name == WHOLE:
        return Aggregate(function, np.ones(len(members.values), np.int64), members.side)
    if function == "count":
        raise MistakeError(
            f"count({name}) is ambiguous. Use distinct({name}) for the number of different "
            "values, or count(items) for the number of items."
        )
    raise MistakeError(f"{function} needs a numeric attribute, and {name} is not one.")
