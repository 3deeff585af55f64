"""Negative rules: both sides are frequent, and they meet less often than chance would have it.

The strongest of them hardly meet at all, so no search for frequent itemsets would come across them.
Every two frequent sets without a common item are counted together instead.
"""

from collections.abc import Generator
from itertools import product

import numpy as np

from basketry.engine.columns import Chunk, Ragged, count_rows, take_rows
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns
from basketry.mining.finding import Finder
from basketry.mining.gathering import gather_sets
from basketry.mining.recounting import SetCounter, set_counter
from basketry.mining.rules.splitting import RuleQuery
from basketry.query.ratios import times
from basketry.results.measures import ratio

_STEP_PAIRS = 1 << 15
# Counting so many takes a minute or more.
_MOST_PAIRS = 200_000_000


def negative_rules(finder: Finder, min_count: int, query: RuleQuery) -> Generator[Chunk]:
    """The rules with a lift below 1 whose sides each have `min_count`."""
    tx, resources = finder.tx, finder.resources
    sides = ItemsetQuery(min_count, "all", 1, query.max_length and query.max_length - 1)
    sets = gather_sets(finder.sets(sides), len(tx.labels), resources)
    lengths = sets["items"].lengths
    groups = {n: take_rows(sets, np.flatnonzero(lengths == n)) for n in np.unique(lengths).tolist()}
    blocks = [
        (groups[left], groups[right])
        for left, right in product(groups, groups)
        if query.min_length <= left + right <= (query.max_length or left + right)
        and right <= (query.max_rhs or right)
    ]
    n_pairs, done = sum(count_rows(left) * count_rows(right) for left, right in blocks), 0
    if n_pairs > _MOST_PAIRS:
        raise TooManyPatterns(
            f"Negative rules pair every two frequent itemsets. That makes {n_pairs:,} pairs here, "
            f"and the limit is {_MOST_PAIRS:,}. "
            "Raise min_support or min_count, or set max_length=2."
        )
    count = set_counter(tx, resources.quiet)
    with resources.watching("Counting pairs") as on_progress:
        for lefts, rights in blocks:
            size = count_rows(lefts) * count_rows(rights)
            for start in range(0, size, _STEP_PAIRS):
                pairs = np.arange(start, min(start + _STEP_PAIRS, size))
                lhs, rhs = np.divmod(pairs, count_rows(rights))
                yield _rules(take_rows(lefts, lhs), take_rows(rights, rhs), count, tx.total, query)
                done += len(pairs)
                on_progress(done / n_pairs)


def _rules(lefts: Chunk, rights: Chunk, count: SetCounter, total: int, query: RuleQuery) -> Chunk:
    items = np.sort(np.hstack([_matrix(lefts), _matrix(rights)]), axis=1)
    apart = np.flatnonzero((items[:, 1:] != items[:, :-1]).all(axis=1))
    unions = Ragged(np.arange(len(apart) + 1) * items.shape[1], items[apart].ravel())
    both, lhs, rhs = count(unions), lefts["count"][apart], rights["count"][apart]
    kept = (times(both, total) < times(lhs, rhs)) & (ratio(both, lhs) >= query.min_confidence)
    return {
        "lhs": lefts["items"][apart[kept]],
        "rhs": rights["items"][apart[kept]],
        "count": both[kept],
        "lhs_count": lhs[kept],
        "rhs_count": rhs[kept],
    }


def _matrix(sets: Chunk) -> Ints:
    """The items of sets of one length."""
    return np.asarray(sets["items"].values.reshape(count_rows(sets), -1))
