"""The minimal non-redundant rules: from a generator to the rest of a closed set that holds it.

No other rule with the same count and confidence has less on the left or more on the right (Bastide
and others, 2000). The two kinds of sets are joined directly, since their subsets may be countless.
"""

from collections.abc import Generator

import numpy as np

from basketry.engine.columns import Chunk, Ragged, count_rows, take_rows
from basketry.engine.counting import SetCounting, index_rows
from basketry.engine.distinct import distinct_sets
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.spans import Ints
from basketry.mining.finding import Finder
from basketry.mining.gathering import gather_sets
from basketry.mining.recounting import SetCounter, set_counter
from basketry.mining.rules.splitting import RuleQuery
from basketry.results.measures import ratio

_STEP_RULES = 1 << 15


def basis_rules(finder: Finder, min_count: int, query: RuleQuery) -> Generator[Chunk]:
    """The rules of the basis that meet the query, generator by generator."""
    tx, resources, n_items = finder.tx, finder.resources, len(finder.tx.labels)
    wholes = ItemsetQuery(min_count, "closed", query.min_length, query.max_length)
    closed = gather_sets(finder.sets(wholes), n_items, resources)
    if not count_rows(closed):
        return
    lefts = ItemsetQuery(min_count, "generators", 1, int(closed["items"].lengths.max()) - 1)
    generators = gather_sets(finder.sets(lefts), n_items, resources)
    # With the closed sets as baskets, the rows that hold a generator are its closed supersets.
    search = SetCounting.of(
        index_rows(closed["items"], None, n_items), generators["items"], list_rows=True
    )
    lengths, done = closed["items"].lengths, 0
    lhs_lengths, count = generators["items"].lengths, set_counter(tx, resources.quiet)
    for chunk in resources.run(search, "Making rules"):
        lhs, whole = chunk["rows"].owners() + done, chunk["rows"].values
        done += count_rows(chunk)
        on_right = lengths[whole] - lhs_lengths[lhs]
        wanted = ratio(closed["count"][whole], generators["count"][lhs]) >= query.min_confidence
        kept = np.flatnonzero(wanted & (on_right > 0) & (on_right <= (query.max_rhs or n_items)))
        for start in range(0, len(kept), _STEP_RULES):
            rows = kept[start : start + _STEP_RULES]
            yield _rules(take_rows(generators, lhs[rows]), take_rows(closed, whole[rows]), count)


def _rules(lefts: Chunk, wholes: Chunk, count: SetCounter) -> Chunk:
    lhs, whole = lefts["items"], wholes["items"]
    is_right = np.ones(len(whole.values), np.bool_)
    is_right[np.searchsorted(_cells(whole), _cells(lhs))] = False
    rhs = whole.keep_values(is_right)
    rights, places = distinct_sets(rhs)
    return {
        "lhs": lhs,
        "rhs": rhs,
        "count": wholes["count"],
        "lhs_count": lefts["count"],
        "rhs_count": count(rights)[places],
    }


def _cells(sets: Ragged) -> Ints:
    """One ascending number for each row and item."""
    return np.asarray(sets.owners() << 32 | sets.values)
