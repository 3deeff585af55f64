"""Constraints pushed into the search, against mining everything and filtering.

The baskets are real. They carry no prices, so the attributes are drawn from a seeded generator.
"""

import argparse
import time
from collections.abc import Callable, Sized
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

import basketry as bk
from benchmarks.datasets import read_lists
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import alternate, timed

# From 3 to 4 million itemsets each.
MIN_COUNTS = {"chess": 1400, "mushroom": 400, "accidents_10k": 1500, "connect": 47290, "retail": 4}
KEPT_SHARE = 0.005
BILLIONS = ("connect", 12000, 9_222_015_057)


class Constraint(NamedTuple):
    nature: str
    function: str
    attribute: str
    sign: str

    limit_among_billions: float

    def where(self, limit: float) -> str:
        return f"{self.function}({self.attribute}) {self.sign} {limit:.2f}"


CONSTRAINTS = [
    Constraint("anti-monotone", "sum", "price", "<", 120),
    Constraint("monotone, data anti-monotone", "sum", "price", ">", 1300),
    Constraint("succinct, anti-monotone", "max", "price", "<", 45),
    Constraint("succinct, monotone, data-succinct", "min", "rank", "<", 2),
    Constraint("convertible", "avg", "price", ">", 80),
    Constraint("convertible, mixed signs", "sum", "profit", ">", 300),
]


def attributes_of(baskets: list[list[int]], min_count: int) -> dict[str, np.ndarray]:
    """By item number. `rank` is 1 for the rarest frequent item, and goes up with the count."""
    counts = np.bincount(np.fromiter(chain.from_iterable(baskets), np.int64))
    generator = np.random.default_rng(0)
    by_count = np.argsort(np.where(counts < min_count, len(baskets) + 1, counts), kind="stable")
    return {
        "price": generator.integers(100, 10_000, len(counts)) / 100,
        "profit": generator.integers(-5000, 5000, len(counts)) / 100,
        "rank": np.argsort(by_count) + 1.0,
    }


def aggregated(function: str, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    fold = {"min": np.minimum, "max": np.maximum}.get(function, np.add)
    folded = fold.reduceat(np.rint(100 * values), offsets[:-1])
    return folded / np.diff(offsets) if function == "avg" else folded


def pyfim_then_filter(
    miner: str, baskets: Any, min_count: int, values: np.ndarray, test: Constraint, limit: float
) -> Sized:
    import fim

    sets = getattr(fim, miner)(baskets, supp=-min_count, report="")
    offsets = np.concatenate([[0], np.cumsum(np.fromiter(map(len, sets), np.int64, len(sets)))])
    items = np.fromiter(chain.from_iterable(sets), np.int64, offsets[-1])
    excess = aggregated(test.function, values[items], offsets) - round(100 * limit)
    return [sets[row] for row in np.flatnonzero(excess < 0 if test.sign == "<" else excess > 0)]


def read(name: str, min_count: int) -> tuple[Any, dict[str, np.ndarray], bk.Transactions]:
    baskets = read_lists(f"baskets/{name}.dat.gz")
    attributes = attributes_of(baskets, min_count)
    by_item = {key: dict(enumerate(values.tolist())) for key, values in attributes.items()}
    return baskets, attributes, bk.transactions(baskets, attributes=by_item)


def selective(name: str, table: Table, with_pyfim: bool, clock: Callable[[], float]) -> None:
    min_count = MIN_COUNTS[name]
    baskets, attributes, tx = read(name, min_count)
    mine = partial(bk.itemsets, tx, min_count=min_count, threads=1, progress=False)
    every = mine().chunk["items"]
    for test in CONSTRAINTS:
        values = attributes[test.attribute]
        results = aggregated(test.function, values[tx.labels][every.values], every.offsets) / 100
        share, loosest = (KEPT_SHARE, results.max() + 0.01)
        if test.sign == ">":
            share, loosest = 1 - KEPT_SHARE, results.min() - 0.01
        limit = round(float(np.quantile(results, share, method="nearest")), 2)
        where = test.where(limit)
        calls = [
            lambda where=where: mine(where=where).to_polars(),
            lambda where=where: mine().filter(where).to_polars(),
            partial(mine, where=test.where(loosest)),
            mine,
        ]
        timed(calls[0])
        pushed, filtered, loose, free = alternate(*calls, clock=clock)
        assert (pushed.found, loose.found) == (filtered.found, free.found), where
        against_pyfim = "-"
        if with_pyfim:
            peer = partial(pyfim_then_filter, baskets=baskets, min_count=min_count, values=values)
            runs = [
                timed(partial(peer, m, test=test, limit=limit), clock)
                for m in ("eclat", "fpgrowth")
            ]
            assert abs(runs[0].found - pushed.found) <= 1, (
                where
            )  # It omits an item in every basket.
            # pyfim starts from lists, so reading them counts for basketry too.
            reading = timed(partial(bk.transactions, baskets), clock).seconds
            against_pyfim = ratio(min(runs).seconds / (pushed.seconds + reading))
        table.row(
            name,
            test.nature,
            where,
            f"{pushed.found / free.found:.2%}",
            seconds(pushed.seconds),
            against_pyfim,
            ratio(filtered.seconds / pushed.seconds),
            f"{loose.seconds / free.seconds - 1:+.0%}",
        )


def among_billions(clock: Callable[[], float]) -> None:
    name, min_count, n_sets = BILLIONS
    tx = read(name, min_count)[2]
    print(f"\n{name} at min_count={min_count} has {n_sets:,} itemsets.")
    table = Table({"Class": -33, "where": -22, "Itemsets": 11, "Time": 8})
    for test in CONSTRAINTS:
        where = test.where(test.limit_among_billions)
        options = {"min_count": min_count, "where": where, "threads": 1, "progress": False}
        run = timed(partial(bk.itemsets, tx, **options), clock)
        table.row(test.nature, where, f"{run.found:,}", seconds(run.seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", nargs="*", choices=MIN_COUNTS, default=list(MIN_COUNTS))
    parser.add_argument("--no-pyfim", action="store_true")
    parser.add_argument("--no-billions", action="store_true")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    print_machine(() if options.no_pyfim else ["pyfim"])
    print("Targets: 10x pyfim and a filter, 3x mining and .filter, under 25% extra to keep all.")
    widths = {"Data": -13, "Class": -33, "where": -22, "Kept": 5, "Time": 8}
    table = Table(widths | {"pyfim": 6, ".filter": 6, "Keep all": 6})
    for name in options.file:
        selective(name, table, not options.no_pyfim, clock)
    if not options.no_billions:
        among_billions(clock)


if __name__ == "__main__":
    main()
