"""Sums, extremes, medians and set relations of the values that lists of item codes stand for."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints


class Fold(IntEnum):
    SUM = 0
    MIN = 1
    MAX = 2
    RANGE = 3
    TWICE_MEDIAN = 4
    DISTINCT = 5
    """Of group numbers from 0 up. A negative number belongs to no group."""


_SUM, _MIN, _MAX, _RANGE, _TWICE_MEDIAN, _DISTINCT = map(int, Fold)
_FAR = 2**63 - 1


class _Lists(NamedTuple):
    offsets: Ints
    codes: Ints


def fold_lists(fold: Fold, values: Ints, parts: Sequence[Ragged]) -> Ints:
    """One int64 for each row. A row's list has one or two parts. An empty one has no extremes."""
    first, *others = (_Lists(part.offsets, part.values) for part in parts)
    second = others[0] if others else None
    folded = np.empty(len(parts[0]), np.int64)
    if fold < Fold.TWICE_MEDIAN:
        _fold_in_passing(int(fold), values, first, second, folded)
        return folded
    longest = sum(int(part.lengths.max(initial=0)) for part in parts)
    stamps = np.full(int(values.max(initial=0)) + 1 if fold is Fold.DISTINCT else 0, -1)
    _fold_gathered(
        int(fold), values, first, second, np.zeros(longest + 1, np.int64), stamps, folded
    )
    return folded


@kernel
def _fold_in_passing(
    fold: int, values: Ints, first: _Lists, second: _Lists | None, folded: Ints
) -> None:
    """The folds that need to see each value only once."""
    for row in range(len(folded)):
        total, least, most = _pass_over(values, first, row, 0, _FAR, -_FAR)
        if second is not None:
            total, least, most = _pass_over(values, second, row, total, least, most)
        extreme = least if fold == _MIN else most if fold == _MAX else most - least
        folded[row] = total if fold == _SUM else extreme


@inline
def _pass_over(
    values: Ints, lists: _Lists, row: int, total: int, least: int, most: int
) -> tuple[int, int, int]:
    for code in lists.codes[lists.offsets[row] : lists.offsets[row + 1]]:
        value = values[code]
        total, least, most = total + value, min(least, value), max(most, value)
    return total, least, most


@kernel
def _fold_gathered(
    fold: int,
    values: Ints,
    first: _Lists,
    second: _Lists | None,
    scratch: Ints,
    stamps: Ints,
    folded: Ints,
) -> None:
    for row in range(len(folded)):
        size = _gather(values, first, row, scratch, 0)
        if second is not None:
            size = _gather(values, second, row, scratch, size)
        if fold == _TWICE_MEDIAN:
            _shell_sort(scratch[:size])
            folded[row] = scratch[(size - 1) // 2] + scratch[size // 2]
        else:
            folded[row] = _count_groups(scratch[:size], stamps, row)


@inline
def _gather(values: Ints, lists: _Lists, row: int, scratch: Ints, size: int) -> int:
    for code in lists.codes[lists.offsets[row] : lists.offsets[row + 1]]:
        scratch[size] = values[code]
        size += 1
    return size


@inline
def _count_groups(groups: Ints, stamps: Ints, stamp: int) -> int:
    found = 0
    for group in groups:
        if group >= 0:
            found += stamps[group] != stamp
            stamps[group] = stamp
    return found


@inline
def _shell_sort(values: Ints) -> None:
    gap = len(values)
    while gap > 1:
        gap = 1 if gap < 16 else gap // 3
        for last in range(gap, len(values)):
            value, place = values[last], last
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


def count_shared(
    groups: Ints, parts: Sequence[Ragged], other_groups: Ints, other_parts: Sequence[Ragged]
) -> Ints:
    """For each row, how many groups its two lists have in common."""
    mine, theirs = _joined(groups, parts), _joined(other_groups, other_parts)
    same = np.arange(-1, max(groups.max(initial=0), other_groups.max(initial=0)) + 1)
    sizes = [fold_lists(Fold.DISTINCT, same, lists) for lists in ([mine], [theirs], [mine, theirs])]
    return np.asarray(sizes[0] + sizes[1] - sizes[2])


def _joined(groups: Ints, parts: Sequence[Ragged]) -> Ragged:
    """Each row's parts as one list of group numbers plus one."""
    codes = np.concatenate([part.values for part in parts])
    if len(parts) > 1:
        codes = codes[np.argsort(np.concatenate([part.owners() for part in parts]), kind="stable")]
    return Ragged(np.sum([part.offsets for part in parts], axis=0), groups[codes] + 1)
