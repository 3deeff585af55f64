"""The rules that a recommender votes with, and how much each vote counts.

The evidence of `a -> b` is its confidence, changed in three ways. A basket of n items counts
1 / (n - 1) times, since a large one says little about any pair in it. Most of the confidence that
`b` would have after any item is taken off, or the commonest items would win every vote. And the
confidence of a rare `a` is shrunk towards zero.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from basketry.data.model import Transactions
from basketry.engine.columns import Ragged
from basketry.engine.counting import SetCounting, index_rows
from basketry.engine.itemsets.search import ItemsetQuery
from basketry.engine.spans import Ints
from basketry.mining.finding import Finder
from basketry.mining.resources import Resources
from basketry.mining.splitting import gather_sets
from basketry.results.measures import Floats
from basketry.results.rules import Rules

# Chosen on Online Retail and Complete Journey, training on the first 64% of the baskets and testing
# on the next 16%. `benchmarks.recommend` reports on the last 20%.
_CHANCE_SHARE = 0.8
_SHRINKAGE_BASKETS = 10
# Above 1, one strong rule outvotes several weak ones.
_POWER = 1.5

# Shares of a basket are whole numbers of these parts, so that the counting kernel can add them.
_PARTS = 1 << 12


def voting_rules(tx: Transactions, min_count: int, per_item: int, resources: Resources) -> Rules:
    """Each item's strongest one-to-one rules, in the order of their left sides."""
    query = ItemsetQuery(min_count, "all", 2, 2)
    pairs = gather_sets(Finder(tx, resources).sets(query), len(tx.labels), resources)
    both_ways = pairs["items"].values.reshape(-1, 2)
    lhs, rhs = both_ways.ravel(), both_ways[:, ::-1].ravel()
    evidence = _evidence(tx, pairs["items"], lhs, rhs, resources)
    kept = _strongest(lhs, evidence, per_item)
    lhs, rhs, offsets = lhs[kept], rhs[kept], np.arange(len(kept) + 1)
    chunk = {
        "lhs": Ragged(offsets, lhs),
        "rhs": Ragged(offsets, rhs),
        "count": pairs["count"][kept // 2],
        "lhs_count": tx.counts[lhs],
        "rhs_count": tx.counts[rhs],
        "evidence": evidence[kept],
    }
    settings = {"min_count": min_count, "rules_per_item": per_item}
    return Rules(chunk, tx.labels, tx.total, settings, attributes=pl.DataFrame({"n": tx.counts}))


def _evidence(
    tx: Transactions, pairs: Ragged, lhs: Ints, rhs: Ints, resources: Resources
) -> Floats:
    if not len(pairs):
        return np.empty(0)
    others = tx.baskets.lengths - 1
    # Fewer parts keep the sums of huge weights within int64.
    parts = min(_PARTS, 2**62 // tx.total)
    shares = np.where(others > 0, np.maximum(parts // np.maximum(others, 1), 1), 0)
    shares = shares if tx.weights is None else shares * tx.weights
    index = index_rows(tx.baskets, shares, len(tx.labels))
    counted = resources.run(SetCounting.of(index, pairs), "Weighing rules")
    together = np.repeat(np.concatenate([chunk["count"] for chunk in counted]), 2)

    alone = replace(tx, weights=shares).counts.astype(np.float64)
    in_company = np.repeat(shares * others.astype(np.float64), others + 1)
    company = np.bincount(tx.baskets.values, in_company, len(tx.labels))
    by_chance = company[lhs] * (company / company.sum())[rhs]
    shrinkage = _SHRINKAGE_BASKETS * alone.sum() / tx.counts.sum(dtype=np.float64)
    excess = np.maximum(together - _CHANCE_SHARE * by_chance, 0) / (alone[lhs] + shrinkage)
    evidence: Floats = excess**_POWER
    return evidence


def _strongest(lhs: Ints, evidence: Floats, per_item: int) -> Ints:
    """The positions of each item's best rules: by item, then by falling evidence."""
    rules = pl.DataFrame({"lhs": lhs, "evidence": evidence}).with_row_index()
    ranked = rules.filter(pl.col("evidence") > 0).sort(
        "lhs", "evidence", "index", descending=[False, True, False]
    )
    owners = ranked["lhs"].to_numpy()
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    kept: Ints = ranked["index"].to_numpy()[places < per_item]
    return kept
