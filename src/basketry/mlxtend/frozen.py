"""Between columns of item codes and mlxtend's columns of frozensets."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from basketry.engine.columns import Ragged, code_type
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns
from basketry.garbage import collector_paused
from basketry.mining.resources import Resources, size_text

Objects = npt.NDArray[np.object_]

# CPython keeps up to four items inside the set, and more in a table of at least 32 slots.
_SMALL_SET_ITEMS, _SMALL_SET_BYTES, _LARGE_SET_BYTES = 4, 224, 736
# Sets are built in blocks, so that Ctrl-C can act between them.
_BLOCK = 1 << 14


def objects(values: Iterable[Any]) -> Objects:
    """A flat array of Python objects, even if they are tuples."""
    return np.fromiter(values, object)


def to_frozensets(sets: Ragged, names: Objects) -> Objects:
    """Each list as a frozenset of the names of its codes."""
    lengths = sets.lengths
    _check_memory(lengths)
    built = np.empty(len(sets), object)
    with collector_paused():
        for rows, codes in _by_length(sets):
            for start in range(0, len(rows), _BLOCK):
                block = slice(start, start + _BLOCK)
                members = zip(*names[codes[:, block]].tolist(), strict=True)
                built[rows[block]] = np.fromiter(map(frozenset, members), object, len(rows[block]))
    return built


def to_shared_frozensets(sets: Ragged, names: Objects) -> Objects:
    """Like `to_frozensets`, but equal lists share one object. Sides of rules repeat often."""
    twins = np.empty(len(sets), np.int64)
    for rows, codes in _by_length(sets):
        kinds, bound = np.zeros(len(rows), np.int64), 1
        for place in codes:
            if (bound := bound * len(names)) >= 2**63:
                kinds, bound = pd.factorize(kinds)[0], len(rows) * len(names)
            kinds = kinds * len(names) + place
        kinds, distinct = pd.factorize(kinds)
        examples = np.empty(len(distinct), np.int64)
        examples[kinds] = rows
        twins[rows] = examples[kinds]
    kept = np.flatnonzero(twins == np.arange(len(sets)))
    built = np.empty(len(sets), object)
    built[kept] = to_frozensets(sets[kept], names)
    return built[twins]


def from_frozensets(sets: Collection[frozenset[Any]]) -> tuple[Ragged, Objects]:
    """The sets as ascending codes, and the name of each code."""
    lengths = np.fromiter(map(len, sets), np.int64, len(sets))
    codes, names = pd.factorize(objects(chain.from_iterable(sets)), use_na_sentinel=False)
    return Ragged.from_lengths(lengths, codes).ascending(code_type(len(names))), names


def level_order(sets: Ragged) -> Ints:
    """The rows by length and then by their items, as a level-wise search finds them."""
    ordered = [rows[np.lexsort(codes[::-1])] for rows, codes in _by_length(sets)]
    return np.concatenate([np.empty(0, np.int64), *ordered])


def _by_length(sets: Ragged) -> Iterator[tuple[Ints, Ints]]:
    """For each length, its rows, and their codes as a matrix with a column for each row."""
    lengths = sets.lengths
    for length in np.flatnonzero(np.bincount(lengths)):
        rows = np.flatnonzero(lengths == length)
        yield rows, sets[rows].values.reshape(len(rows), length).T


def _check_memory(lengths: Ints) -> None:
    large = np.count_nonzero(lengths > _SMALL_SET_ITEMS)
    needed = int(large * _LARGE_SET_BYTES + (len(lengths) - large) * _SMALL_SET_BYTES)
    if needed > Resources.of(None, None, False).memory_limit:
        raise TooManyPatterns(
            f"{len(lengths):,} frozensets would take {size_text(needed)}, which is too much for "
            "this machine. Raise the thresholds, or use basketry.itemsets and basketry.rules, "
            "whose results are far smaller."
        )
