"""Do the default's rules hold for other customers?

The customers are split in half at random, and lines without a customer are left out. The rules come
from one half. One holds if, in the other half, its count is at least 5 and its size-adjusted lift
at least 2. Both are worked out here with Polars, apart from basketry's own measures: baskets are
grouped by floor(log(size) / log(1.25)), and the expected count is the sum over the groups of
n(lhs) * n(rhs) / n.

The default was tried out with the seeds from 100 up. Those from 0 up are the ones to report.
"""

import argparse

import numpy as np
import polars as pl

import basketry as bk
from benchmarks import retail
from benchmarks.tables import Table

RANKINGS = {
    "default": (True, {}),
    "default without customer=": (False, {}),
    "lift, count of 10": (False, {"min_count": 10, "max_length": 2, "top": 200}),
}


def halves(lines: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    known = lines.drop_nulls("customer")
    customers = np.random.default_rng(seed).permutation(known["customer"].unique().sort())
    is_first = pl.col("customer").is_in(customers[: len(customers) // 2])
    return known.filter(is_first), known.filter(~is_first)


def best_pairs(lines: pl.DataFrame, knows_customers: bool, options: dict) -> pl.DataFrame:
    """The first 100 rules, with one direction for each pair."""
    customer = "customer" if knows_customers else None
    tx = bk.transactions(lines, basket="basket", item="item", customer=customer)
    rules = bk.rules(tx, **options).to_polars()
    pairs = rules.select(pl.col("lhs", "rhs").list.item())
    either_way = pl.concat_list("lhs", "rhs").list.sort()
    return pairs.filter(either_way.is_first_distinct()).head(100)


def n_holding(pairs: pl.DataFrame, lines: pl.DataFrame) -> int:
    stratum = pl.len().over("basket").log(1.25).floor()
    lines = lines.select("basket", "item").unique().with_columns(stratum=stratum)
    strata = lines.group_by("stratum").agg(baskets=pl.col("basket").n_unique())
    lines = lines.filter(pl.col("item").is_in(pl.concat(pairs.get_columns()).implode()))
    counts = lines.group_by("item", "stratum").agg(n=pl.len().cast(pl.Float64))

    def on_both_sides(table: pl.DataFrame, key: str) -> pl.DataFrame:
        left = pairs.join(table, left_on="lhs", right_on="item")
        return left.join(table, left_on=["rhs", key], right_on=["item", key])

    observed = on_both_sides(lines, "basket").group_by("lhs", "rhs").len()
    expected = (
        on_both_sides(counts, "stratum")
        .join(strata, on="stratum")
        .group_by("lhs", "rhs")
        .agg(expected=(pl.col("n") * pl.col("n_right") / pl.col("baskets")).sum())
    )
    both = observed.join(expected, on=["lhs", "rhs"])
    return len(both.filter(pl.col("len") >= 5, pl.col("len") >= 2 * pl.col("expected")))


def n_products(pairs: pl.DataFrame) -> int:
    return pl.concat(pairs.head(20).get_columns()).n_unique()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    seeds = parser.parse_args().seeds
    widths = {"Data": -16, "Ranking": -25, "Rules that hold, by split": 26, "Products in top 20": 0}
    table = Table(widths)
    for name in retail.NAMES:
        lines = retail.lines(name)
        splits = [halves(lines, seed) for seed in seeds]
        for ranking, how in RANKINGS.items():
            found = [(best_pairs(first, *how), second) for first, second in splits]
            held = ", ".join(f"{n_holding(pairs, other)}/{len(pairs)}" for pairs, other in found)
            table.row(name, ranking, held, ", ".join(str(n_products(pairs)) for pairs, _ in found))


if __name__ == "__main__":
    main()
