"""Tests on sets of values, reduced to which items a pattern touches wherever one set is given."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl

from basketry.query.conditions import (
    ALWAYS,
    NEVER,
    Aggregate,
    AllOf,
    Comparison,
    Condition,
    Not,
    Relation,
    Touches,
)
from basketry.query.operands import ItemValues, MistakeError, Values, group_numbers
from basketry.query.ratios import Flags

Set = ItemValues | Values

# Up to here each required value is a condition of its own, from which a search can start.
_MOST_SEPARATE = 8
_MOST_SLOTS = 6


@dataclass(frozen=True, eq=False)
class Intersection:
    """`a & b` of two sets that both depend on the pattern. It can be tested for being empty."""

    first: ItemValues
    second: ItemValues


def compare_sets(operator: str, left: Set, right: Set) -> Condition:
    if operator in (">", ">="):
        return compare_sets(operator.replace(">", "<"), right, left)
    if operator == "<=":
        return within(left, right)
    if operator == "<":
        return AllOf((within(left, right), Not(within(right, left))))
    equal = AllOf((within(left, right), within(right, left)))
    return equal if operator == "==" else Not(equal)


def within(inner: Set, outer: Set) -> Condition:
    if isinstance(inner, ItemValues):
        if isinstance(outer, ItemValues):
            return Relation(True, *_numbered_alike(inner, outer))
        return Not(Touches(inner.present & ~inner.among(outer), inner.side))
    if not isinstance(outer, ItemValues):
        return ALWAYS if inner <= outer else NEVER
    if len(inner) > _MOST_SEPARATE:
        return Comparison(">=", outer.only(outer.among(inner)).distinct(), Fraction(len(inner)))
    return AllOf(tuple(Touches(outer.among([v]), outer.side) for v in sorted(inner, key=str)))


def intersect(left: Set, right: Set) -> Set | Intersection:
    if not isinstance(left, ItemValues):
        return intersect(right, left) if isinstance(right, ItemValues) else left & right
    if isinstance(right, ItemValues):
        return Intersection(left, right)
    return replace(left.only(left.among(right)), is_set=True, is_narrowed=True)


def not_empty(members: Set | Intersection) -> Condition:
    if isinstance(members, Intersection):
        return Relation(False, *_numbered_alike(members.first, members.second))
    if isinstance(members, ItemValues):
        return Touches(members.present, members.side)
    return ALWAYS if members else NEVER


def _numbered_alike(first: ItemValues, second: ItemValues) -> tuple[Aggregate, Aggregate]:
    if first.is_text != second.is_text:
        raise MistakeError("one of these sets holds text and the other numbers.")
    both = pl.concat([first.values, second.values.cast(first.values.dtype)])
    if not first.is_text:
        ratio = first.unit / second.unit
        factors = np.repeat(np.array(ratio.as_integer_ratio(), object), len(first.values))
        _, ranks = np.unique(both.fill_null(0).to_numpy() * factors, return_inverse=True)
        both = pl.Series(ranks).scatter(both.is_null().arg_true(), None)
    mine, theirs = np.split(group_numbers(both), 2)
    return Aggregate("distinct", mine, first.side), Aggregate("distinct", theirs, second.side)


def fills_slots(members: ItemValues, slots: Sequence[str], *, more: bool) -> Condition:
    """Each slot can be given an item of its own, and no item is left over unless `more` is set.

    By Hall's theorem that is so when any k slots together match at least k of the items.
    """
    repeats = Counter(slots)
    if len(repeats) > _MOST_SLOTS:
        raise MistakeError(f"a template may have up to {_MOST_SLOTS} different slots on a side.")
    matched = {slot: _matching(members, slot) for slot in repeats}
    conditions: list[Condition] = []
    for size in range(1, len(repeats) + 1):
        for chosen in combinations(repeats, size):
            matches = np.sum([matched[slot] for slot in chosen], axis=0, dtype=np.int64)
            # Slots that share no item are covered by their own conditions.
            if size == 1 or matches.max(initial=0) > 1:
                found = Aggregate("sum", np.minimum(matches, 1), members.side)
                conditions.append(
                    Comparison(">=", found, Fraction(sum(repeats[s] for s in chosen)))
                )
    if not more:
        length = Aggregate("count", np.ones(len(members.values), np.int64), members.side)
        conditions.append(Comparison("==", length, Fraction(len(slots))))
        fitting = np.any([*matched.values(), np.zeros_like(members.present)], axis=0)
        conditions.append(Not(Touches(~fitting, members.side)))
    return AllOf(tuple(conditions))


def _matching(members: ItemValues, slot: str) -> Flags:
    """The items whose value fits a slot, in which `*` stands for any text."""
    pattern = ".*".join(map(pl.escape_regex, re.split(r"\*+", slot)))
    texts = members.values.cast(pl.String)
    return texts.str.contains(f"(?s)^{pattern}$").fill_null(False).to_numpy()
