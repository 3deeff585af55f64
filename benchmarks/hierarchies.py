"""Cross-level mining beside pyfim, on Groceries and Complete Journey (84.51°).

pyfim gets lists of integers that are already extended with ancestors, and that is not timed. Its
faster method is taken. Its itemsets then go through a NumPy filter that drops those with an item
and its own ancestor. basketry starts from the plain lists and the table of products, reads the
taxonomy, and ends with a labelled Polars frame. "Mining" leaves out the reading of the lists and
the table, but still extends the baskets. The numbers of itemsets must agree.

The pair rules of Complete Journey have one support for each level, and pyfim only mines the pairs
at the lowest. The pairs that meet the supports are checked against its output, untimed. Everything
runs on one thread.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import fim
import numpy as np
import polars as pl

import basketry as bk
from basketry.query.thresholds import least_count
from benchmarks.datasets import DATA
from benchmarks.journey import journey_table
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import Clock, Timing, add_clock, alternate, timed

ITEMSET_JOBS = [("Groceries", 0.01), ("Groceries", 0.003), ("Journey", 0.01), ("Journey", 0.003)]
PAIR_SUPPORTS = [0.02, 0.005, 0.001, 0.0003]
RUNNING = {"levels": "cross", "threads": 1, "progress": False}


class Shop(NamedTuple):
    baskets: list[list[int]]
    products: pl.DataFrame
    """The item, then its levels from the top down."""

    extended: list[list[int]]
    ancestors: np.ndarray
    """By node of `extended` and level: its ancestor, or -1."""

    levels: np.ndarray

    def read(self) -> bk.Transactions:
        levels = self.products.columns[1:]
        return bk.transactions(self.baskets, attributes=self.products, taxonomy=levels)


def load(name: str) -> Shop:
    if name == "Groceries":
        products = pl.read_csv(DATA / "tables" / "groceries_items.csv")
        lines = pl.read_csv(DATA / "tables" / "groceries_long.csv")
        lines = lines.join(products, left_on="item", right_on="labels").select("transaction", "id")
        return extend(lines, products.select("id", "level1", "level2"))
    lines = journey_table("transactions").select("basket_id", "product_id")
    levels = ["product_id", "department", "product_category", "product_type"]
    return extend(lines, journey_table("products").select(levels))


def extend(lines: pl.DataFrame, products: pl.DataFrame) -> Shop:
    """Number the items and the paths without basketry, and add each basket's groups."""
    (basket, item), levels = lines.columns, products.columns[1:]
    sold = lines.select(item).unique().join(products, item, "left").with_row_index("node")
    ancestors, depths = np.full((len(sold), len(levels)), -1), np.full(len(sold), len(levels))
    for depth, level in enumerate(levels):
        number = pl.struct(levels[: depth + 1]).rank("dense").cast(pl.Int64) - 1 + len(depths)
        groups = sold.select(pl.when(pl.col(level).is_not_null()).then(number).otherwise(-1))
        groups = groups.to_series().to_numpy()
        above = np.full((groups.max() + 1 - len(depths), len(levels)), -1)
        above[groups[groups >= 0] - len(depths)] = ancestors[: len(sold)][groups >= 0]
        ancestors[: len(sold), depth] = groups
        ancestors, depths = np.vstack([ancestors, above]), np.append(depths, [depth] * len(above))
    nodes = pl.DataFrame({"nodes": np.column_stack([sold["node"], ancestors[: len(sold)]])})
    bought = lines.unique().join(sold.select(item).hstack(nodes), item)
    every = pl.col("nodes").arr.explode()
    lists = bought.group_by(basket).agg(item, every.filter(every >= 0).unique()).sort(basket)
    return Shop(lists[item].to_list(), products, lists["nodes"].to_list(), ancestors, depths)


def without_ancestors(shop: Shop, sets: list[tuple[Any, ...]]) -> np.ndarray:
    """The rows of pyfim's output that hold no item with its own ancestor."""
    lengths = np.fromiter((len(row[0]) for row in sets), np.int64, len(sets))
    items = np.fromiter(chain.from_iterable(row[0] for row in sets), np.int32, lengths.sum())
    starts, kept = np.cumsum(lengths) - lengths, np.ones(len(sets), np.bool_)
    tables = np.ascontiguousarray(shop.ancestors.T, np.int32)
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        matrix = items[starts[rows] + np.arange(length)[:, None]]
        clashes = np.zeros(len(rows), np.bool_)
        for column in matrix:
            for table in tables:
                clashes |= (matrix == table[column]).any(axis=0)
        kept[rows[clashes]] = False
    return np.flatnonzero(kept)


def with_pyfim(shop: Shop, clock: Clock, **options: Any) -> tuple[Timing, list[tuple[Any, ...]]]:
    found = []

    def mine(miner: Callable[..., Any]) -> Any:
        found.append(miner(shop.extended, report="a", **options))
        return found[-1]

    return min(timed(partial(mine, miner), clock) for miner in (fim.eclat, fim.fpgrowth)), found[0]


def with_basketry(shop: Shop, mine: Callable[..., Any], clock: Clock) -> list[Timing]:
    """The time from the lists, and from baskets that are already read."""
    mine(tx := shop.read()).to_polars()
    calls = lambda: mine(shop.read()).to_polars(), lambda: mine(tx).to_polars()
    return alternate(*calls, clock=clock)


def itemsets(name: str, shop: Shop, support: float, table: Table, clock: Clock) -> None:
    count = least_count(support, len(shop.baskets))
    own, alone = with_basketry(shop, partial(bk.itemsets, min_count=count, **RUNNING), clock)
    mining, sets = with_pyfim(shop, clock, supp=-count)
    filtering = timed(partial(without_ancestors, shop, sets), clock)
    assert own.found == filtering.found, (own.found, filtering.found)
    peer = mining.seconds + filtering.seconds
    times = map(seconds, (own.seconds, alone.seconds, mining.seconds, filtering.seconds))
    leads = ratio(peer / own.seconds), ratio(peer / alone.seconds)
    table.row(name, f"{support:.1%}", f"{own.found:,}", *times, *leads)


def pair_rules(shop: Shop, clock: Clock) -> None:
    counts = np.array([least_count(support, len(shop.baskets)) for support in PAIR_SUPPORTS])
    mining, pairs = with_pyfim(shop, clock, supp=-int(counts.min()), zmin=2, zmax=2)
    valid = without_ancestors(shop, pairs)
    levels = shop.levels[np.array([row[0] for row in pairs])[valid]]
    pair_counts = np.array([row[1] for row in pairs])[valid]
    print(f"\nJourney's pair rules with min_interest=1.3. pyfim takes {seconds(mining.seconds)}.")
    widths = {"Supports": -23, "Rules": 9, "Kept": 9, "Time": 8, "Mining": 8}
    table = Table(widths | {"Share": 5, "Share, mining": 5})
    for supports in (PAIR_SUPPORTS, PAIR_SUPPORTS[-1:] * 4):
        options = {"min_support": supports, "max_length": 2, **RUNNING}
        n_rules = len(bk.rules(shop.read(), **options))
        least = np.array([least_count(support, len(shop.baskets)) for support in supports])
        assert n_rules == 2 * np.count_nonzero(pair_counts >= least[levels].min(axis=1))
        runs = with_basketry(shop, partial(bk.rules, min_interest=1.3, **options), clock)
        shown = ", ".join(f"{100 * support:g}%" for support in dict.fromkeys(supports))
        times = [seconds(run.seconds) for run in runs]
        shares = [f"{run.seconds / mining.seconds:.0%}" for run in runs]
        table.row(shown, f"{n_rules:,}", f"{runs[0].found:,}", *times, *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["itemsets", "pairs"])
    add_clock(parser)
    options = parser.parse_args()
    clock = options.clock
    print_machine(["pyfim"])
    print("Targets: itemsets 5x pyfim and its filter; pair rules in 25% of pyfim's time for pairs.")
    shops = {name: load(name) for name in ("Groceries", "Journey")}
    if options.only != "pairs":
        widths = {"Data": -9, "Support": 7, "Itemsets": 9, "Time": 8, "Mining": 8}
        table = Table(widths | {"pyfim": 8, "Filter": 8, "Lead": 6, "Lead, mining": 6})
        for name, support in ITEMSET_JOBS:
            itemsets(name, shops[name], support, table, clock)
    if options.only != "itemsets":
        pair_rules(shops["Journey"], clock)


if __name__ == "__main__":
    main()
