"""The rules that a recommender votes with, and how much each vote counts.

Confidences cannot simply be added: five colours of one mug would say the same thing five times. So
the rules that lead to an item are weighed against each other. A rule that stands alone gets about
its confidence, shrunk a little, and one that others account for gets nothing. A large basket says
little about any pair in it, and counts less.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from basketry.apply.candidates import affordable
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged, no_sets
from basketry.engine.counting import SetCounting, index_rows
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.set_index import index_sets
from basketry.engine.spans import Floats, Ints
from basketry.engine.weighing import weigh_rules
from basketry.mining.finding import Finder
from basketry.mining.resources import Resources
from basketry.results.rules import Rules
from basketry.waiting import interruptibly

# Chosen on the first 80% of Online Retail and Complete Journey. `benchmarks.recommend` tests on the
# other 20%.
_SIZE_POWER = 0.7
_RIDGE_PURCHASES = 30
_CHANCE_SHARE = 0.8

# Shares of a basket are whole numbers of these parts, so that the counting kernel can add them.
_PARTS = 1 << 10
_BYTES_PER_PAIR = 240
_ADVICE = "Raise min_count or min_support, or leave out huge baskets with max_basket_size."


def voting_rules(tx: Transactions, min_count: int, per_item: int, resources: Resources) -> Rules:
    """The rules whose `evidence` is above zero, in the order of their left sides.

    Their one attribute is the number of baskets with each item, or 0 if it is never offered.
    """
    found = Finder(tx, resources).sets(ItemsetQuery(min_count, "all", 2, 2))
    none = no_sets(len(tx.labels))
    pairs = affordable(found, none, _BYTES_PER_PAIR, resources.memory_limit, _ADVICE)
    rows, lhs, rhs, evidence = _weighed(tx, pairs["items"], per_item, resources)
    kept = np.flatnonzero(evidence > 0)
    kept = kept[np.lexsort((-evidence[kept], lhs[kept]))]
    lhs, rhs, offsets = lhs[kept], rhs[kept], np.arange(len(kept) + 1)
    chunk = {
        "lhs": Ragged(offsets, lhs),
        "rhs": Ragged(offsets, rhs),
        "count": pairs["count"][rows[kept]],
        "lhs_count": tx.counts[lhs],
        "rhs_count": tx.counts[rhs],
        "evidence": evidence[kept],
    }
    settings = {"min_count": min_count, "rules_per_item": per_item}
    popularity = pl.DataFrame({"n": tx.counts * ~tx.is_dimension})
    return Rules(chunk, tx.labels, tx.total, settings, attributes=popularity)


def _by_size(tx: Transactions) -> Transactions:
    """The baskets, each weighted by its number of items. A basket of one item has no weight."""
    others = tx.baskets.lengths - 1
    # Fewer parts keep the sums of huge weights within int64.
    parts = min(_PARTS, 2**62 // tx.total)
    shares = np.ceil(parts / np.maximum(others, 1) ** _SIZE_POWER).astype(np.int64) * (others > 0)
    return replace(tx, weights=shares if tx.weights is None else shares * tx.weights)


def _weighed(
    tx: Transactions, pairs: Ragged, per_item: int, resources: Resources
) -> tuple[Ints, Ints, Ints, Floats]:
    """For each candidate rule: its row in `pairs`, its two sides and its evidence."""
    if not len(pairs):
        return np.empty(0, np.int64), pairs.values, pairs.values, np.empty(0)
    purchases, tx = tx.counts.sum(dtype=np.float64), _by_size(tx)
    search = SetCounting.of(index_rows(tx.baskets, tx.weights, len(tx.labels)), pairs)
    together = np.concatenate([one["count"] for one in resources.run(search, "Weighing rules")])
    lhs, rhs = pairs.values, pairs.values.reshape(-1, 2)[:, ::-1].ravel()
    company = _company(tx)
    by_chance = company[lhs] * (company / company.sum())[rhs]
    diagonal = tx.counts + _RIDGE_PURCHASES * tx.counts.sum(dtype=np.float64) / purchases
    promise = (np.repeat(together, 2) - _CHANCE_SHARE * by_chance) / np.sqrt(diagonal)[lhs]
    chosen = _most_promising(rhs, promise * ~tx.is_dimension[rhs], per_item)
    lhs, rhs = lhs[chosen], rhs[chosen]
    sources = Ragged.from_lengths(np.bincount(rhs, minlength=len(tx.labels)), lhs)
    evidence = weigh_rules(index_sets({"items": pairs, "count": together}), diagonal, sources)
    return chosen // 2, lhs, rhs, evidence


def _company(tx: Transactions) -> Floats:
    """For each item, the sum of its counts with all other items."""
    assert tx.weights is not None
    lengths = tx.baskets.lengths
    in_company = np.repeat(tx.weights * (lengths - 1.0), lengths)
    return np.asarray(np.bincount(tx.baskets.values, in_company, len(tx.labels)), np.float64)


def _most_promising(rhs: Ints, promise: Floats, per_item: int) -> Ints:
    """The positions of the best rules for each item: by item, then by falling promise."""
    rules = pl.DataFrame({"rhs": rhs, "promise": promise}).with_row_index()
    hopeful = rules.lazy().filter(pl.col("promise") > 0)
    ranked = interruptibly(
        hopeful.sort("rhs", "promise", "index", descending=[False, True, False]).collect
    )
    owners = ranked["rhs"].to_numpy()
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    kept: Ints = ranked["index"].to_numpy()[places < per_item]
    return kept
