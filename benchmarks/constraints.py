"""Constraints pushed into the search, against mining everything and filtering.

The baskets are real. They carry no prices, so the attributes are drawn from a seeded generator.
Each limit is the quantile that keeps 0.5% of the patterns; an equality takes the commonest value
that keeps under 1%. "Keep all" is the extra time with the tightest limit that keeps every pattern.
Rules have one item on the right, as pyfim's do. Everything runs on one thread.

pyfim mines once for each data set, with its faster method, and NumPy then filters. It starts from
lists, so against pyfim the time to read those counts for basketry too. Counts are checked against
both filters.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import chain
from operator import eq, gt, lt
from typing import Any, NamedTuple

import numpy as np

import basketry as bk
from basketry.engine.columns import Ragged
from benchmarks.datasets import read_lists
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import Clock, add_clock, alternate, timed

Columns = dict[str, np.ndarray]
"""Attributes by item number, in hundredths."""

KEPT_SHARE = 0.005
BILLIONS = ("connect", 12000, 9_222_015_057)


class Job(NamedTuple):
    """From 0.8 to 4 million patterns. With a confidence they are rules."""

    name: str
    min_count: int
    min_confidence: float | None = None

    def mine(self, tx: bk.Transactions, where: str | None = None) -> Any:
        options = {"min_count": self.min_count, "where": where, "threads": 1, "progress": False}
        if self.min_confidence is None:
            return bk.itemsets(tx, **options)
        return bk.rules(tx, min_confidence=self.min_confidence, max_rhs=1, **options)


JOBS = [
    Job("chess", 1400),
    Job("chess", 1800, 0.8),
    Job("retail", 4),
    Job("onlineretail", 60, 0.3),
    Job("onlineretail", 50),
    Job("mushroom", 400),
    Job("mushroom", 813, 0.8),
    Job("accidents_10k", 1500),
    Job("connect", 47290),
]
USUAL_FILES = ["chess", "retail", "onlineretail"]


class Constraint(NamedTuple):
    nature: str
    text: str

    terms: list[tuple[int, str, str, str]]
    """What is compared with the limit: a sum of factors times a function of a side's attribute."""

    limit_among_billions: float

    @property
    def compare(self) -> Callable[[Any, Any], Any]:
        return eq if "==" in self.text else lt if "<" in self.text else gt

    def where(self, hundredths: int) -> str:
        return self.text.replace("?", f"{hundredths / 100:.10g}")

    def scores(self, sides: dict[str, Ragged], attributes: Columns) -> np.ndarray:
        total = 0
        for factor, function, side, attribute in self.terms:
            fold = {"min": np.minimum, "max": np.maximum}.get(function, np.add)
            lists = sides[side]
            folded = fold.reduceat(attributes[attribute][lists.values], lists.offsets[:-1])
            total += factor * (folded / lists.lengths if function == "avg" else folded)
        return total

    def limits(self, scores: np.ndarray) -> tuple[int, int | None]:
        """One that keeps few of the scores, and the tightest that keeps all, if any does."""
        if self.compare is eq:
            values, counts = np.unique(scores, return_counts=True)
            return int(values[np.argmax(counts * (counts < 0.01 * len(scores)))]), None
        if self.compare is lt:
            return int(np.quantile(scores, KEPT_SHARE)), int(np.floor(scores.max())) + 1
        return int(np.quantile(scores, 1 - KEPT_SHARE)) + 1, int(np.ceil(scores.min())) - 1


def on_items(nature: str, function: str, attribute: str, sign: str, limit: float) -> Constraint:
    text = f"{function}({attribute}) {sign} ?"
    return Constraint(nature, text, [(1, function, "items", attribute)], limit)


ON_ITEMSETS = [
    on_items("anti-monotone", "sum", "price", "<", 120),
    on_items("monotone, data anti-monotone", "sum", "price", ">", 1300),
    on_items("succinct, anti-monotone", "max", "price", "<", 45),
    on_items("succinct, monotone, data-succinct", "min", "rank", "<", 2),
    on_items("convertible", "avg", "price", ">", 80),
    on_items("convertible, mixed signs", "sum", "profit", ">", 300),
]
ON_RULES = [
    Constraint("one side", "rhs == {?}", [(1, "sum", "rhs", "number")], 27),
    Constraint(
        "two-variable",
        "sum(lhs.price) - min(rhs.price) < ?",
        [(1, "sum", "lhs", "price"), (-1, "min", "rhs", "price")],
        0,
    ),
]


def read(job: Job) -> tuple[Any, Columns, bk.Transactions]:
    """`rank` is 1 for the rarest frequent item, and goes up with the count."""
    baskets = read_lists(f"baskets/{job.name}.dat.gz")
    counts = np.bincount(np.fromiter(chain.from_iterable(baskets), np.int64))
    generator = np.random.default_rng(0)
    by_count = np.argsort(np.where(counts < job.min_count, len(baskets) + 1, counts), kind="stable")
    attributes = {
        "price": generator.integers(100, 10_000, len(counts)),
        "profit": generator.integers(-5000, 5000, len(counts)),
        "rank": 100 * (np.argsort(by_count) + 1),
        "number": 100 * np.arange(len(counts)),
    }
    by_item = {key: dict(enumerate((values / 100).tolist())) for key, values in attributes.items()}
    return baskets, attributes, bk.transactions(baskets, attributes=by_item)


def as_lists(sets: list[Any]) -> Ragged:
    offsets = np.concatenate([[0], np.cumsum(np.fromiter(map(len, sets), np.int64, len(sets)))])
    return Ragged(offsets, np.fromiter(chain.from_iterable(sets), np.int64, offsets[-1]))


def mine_with_pyfim(job: Job, baskets: Any, clock: Clock) -> tuple[float, dict[str, Ragged]]:
    """The time that it takes to get every pattern into arrays, and those."""
    import fim

    sides = {}

    def mine(miner: Callable[..., Any]) -> Any:
        if job.min_confidence is None:
            found = miner(baskets, supp=-job.min_count, report="")
            sides["items"] = as_lists([row[0] for row in found])
            return found
        confidence = 100 * job.min_confidence - 1e-9
        found = miner(baskets, "r", -job.min_count, confidence, zmin=2, report="", mode="o")
        sides["lhs"] = as_lists([rule[1] for rule in found])
        heads = np.fromiter((rule[0] for rule in found), np.int64, len(found))
        sides["rhs"] = Ragged(np.arange(len(found) + 1), heads)
        return found

    runs = [timed(partial(mine, miner), clock) for miner in (fim.eclat, fim.fpgrowth)]
    return min(runs).seconds, sides


def selective(job: Job, table: Table, with_pyfim: bool, clock: Clock) -> None:
    baskets, attributes, tx = read(job)
    mine, labels = partial(job.mine, tx), tx.labels.to_numpy()
    every = {name: lists for name, lists in mine().chunk.items() if isinstance(lists, Ragged)}
    by_code = {name: values[labels] for name, values in attributes.items()}
    reading = alternate(partial(bk.transactions, baskets), clock=clock)[0].seconds
    peer_seconds, peer_sides = mine_with_pyfim(job, baskets, clock) if with_pyfim else (0, None)
    for test in ON_ITEMSETS if job.min_confidence is None else ON_RULES:
        limit, loosest = test.limits(test.scores(every, by_code))
        where = test.where(limit)
        calls = [
            lambda where=where: mine(where).to_polars(),
            lambda where=where: mine().filter(where).to_polars(),
            mine,
            *([] if loosest is None else [partial(mine, test.where(loosest))]),
        ]
        timed(calls[0])
        pushed, filtered, free, *loose = alternate(*calls, clock=clock)
        assert pushed.found == filtered.found, where
        assert all(run.found == free.found for run in loose), where
        against_pyfim = "-"
        if peer_sides:
            peer = timed(partial(rows_that_meet, test, limit, peer_sides, attributes), clock)
            # pyfim omits the set of the items that are in every basket.
            assert abs(peer.found - pushed.found) <= 1, (where, peer.found, pushed.found)
            against_pyfim = ratio((peer_seconds + peer.seconds) / (pushed.seconds + reading))
        table.row(
            job.name,
            test.nature,
            where,
            f"{pushed.found / free.found:.2%}",
            seconds(pushed.seconds),
            against_pyfim,
            ratio(filtered.seconds / pushed.seconds),
            f"{loose[0].seconds / free.seconds - 1:+.0%}" if loose else "-",
        )


def rows_that_meet(
    test: Constraint, limit: int, sides: dict[str, Ragged], attributes: Columns
) -> np.ndarray:
    return np.flatnonzero(test.compare(test.scores(sides, attributes), limit))


def among_billions(clock: Clock) -> None:
    name, min_count, n_sets = BILLIONS
    tx = read(Job(name, min_count))[2]
    print(f"\n{name} at min_count={min_count} has {n_sets:,} itemsets.")
    table = Table({"Class": -33, "where": -42, "Patterns": 11, "Time": 8})
    for test in ON_ITEMSETS + ON_RULES:
        job = Job(name, min_count, 0.0 if test in ON_RULES else None)
        where = test.where(100 * test.limit_among_billions)
        run = timed(partial(job.mine, tx, where), clock)
        table.row(test.nature, where, f"{run.found:,}", seconds(run.seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", nargs="*", choices={j.name for j in JOBS}, default=USUAL_FILES)
    parser.add_argument("--no-pyfim", action="store_true")
    parser.add_argument("--no-billions", action="store_true")
    add_clock(parser)
    options = parser.parse_args()
    clock = options.clock
    print_machine(() if options.no_pyfim else ["pyfim"])
    print("Targets: 10x pyfim and a filter, 3x mining and .filter, under 25% extra to keep all.")
    widths = {"Data": -13, "Class": -33, "where": -42, "Kept": 5, "Time": 8}
    table = Table(widths | {"pyfim": 6, ".filter": 6, "Keep all": 6})
    for job in JOBS:
        if job.name in options.file:
            selective(job, table, not options.no_pyfim, clock)
    if not options.no_billions:
        among_billions(clock)


if __name__ == "__main__":
    main()
