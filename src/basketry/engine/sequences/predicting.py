"""Offers the right sides of the rules that are due to each row, and keeps the best few."""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.sequences.database import LOW_HALF, Database
from basketry.engine.sequences.matching import Index, Prefixes, match_ends, skip_to
from basketry.engine.spans import Ints

_STEP_WORK = 2_000_000


class Suggestions(NamedTuple):
    """The best items so far for each row: `k` places each, best first."""

    ranks: Ints
    items: Ints
    k: int


def next_items(
    database: Database, lhs: Ragged, rhs: Ragged, ranks: Ints, k: int, repeats: bool
) -> Ints:
    """For each row, `k` items (or -1) from the rules of lowest rank that are due.

    Every row, and every `lhs`, must end in an event of a marker item. A rule is due if its left
    side matches so late that the gaps let the marker follow.
    """
    index = Index.of(database)
    prefixes = Prefixes.of(lhs, index)
    size = (len(database.first_event) - 1) * k
    best = Suggestions(np.full(size, np.iinfo(np.int64).max), np.full(size, -1, np.int32), k)
    rule, items = 0, rhs.values.astype(np.int32)
    while rule < len(lhs):
        rule = _suggest(database, index, prefixes, (rhs.offsets, items, ranks), best, rule, repeats)
    return best.items.reshape(-1, k)


@kernel
def _suggest(
    database: Database,
    index: Index,
    prefixes: Prefixes,
    rules: tuple[Ints, Ints, Ints],
    best: Suggestions,
    rule: int,
    repeats: bool,
) -> int:
    offsets, items, ranks = rules
    work = 0
    while rule < len(ranks) and work < _STEP_WORK:
        ends = match_ends(database, index, prefixes, rule)
        for item in items[offsets[rule] : offsets[rule + 1]]:
            had, cursor = index.events[index.offsets[item] : index.offsets[item + 1]], 0
            for end in ends:
                row = database.row_of[end & LOW_HALF]
                cursor = len(had) if repeats else skip_to(had, cursor, database.first_event[row])
                if cursor == len(had) or database.row_of[had[cursor]] != row:
                    _offer(best, row, item, ranks[rule])
        work += 1 + prefixes.levels[prefixes.offsets[rule + 1] - prefixes.offsets[rule]]
        rule += 1
    return rule


@inline
def _offer(best: Suggestions, row: int, item: int, rank: int) -> None:
    ranks, items = best.ranks[row * best.k :], best.items[row * best.k :]
    if rank >= ranks[best.k - 1]:
        return
    place = 0
    while place < best.k - 1 and items[place] != item and items[place] >= 0:
        place += 1
    if rank < ranks[place]:
        while place and ranks[place - 1] > rank:
            ranks[place], items[place] = ranks[place - 1], items[place - 1]
            place -= 1
        ranks[place], items[place] = rank, item
