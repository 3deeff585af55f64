"""The cost of the default and of measures, and the error rate of the tests of significance.

The default is timed on baskets that are already read, after a warm-up on ten of them. Memory is the
peak of the whole process that ran it, reading included. The measures are computed for the rules of
mushroom, and timed together. For significance, each run has 1,000 baskets of 30 independent items;
for the last column, 40 baskets also get a planted pair and 40 others a planted triple.
"""

import argparse
from functools import partial

import numpy as np

import basketry as bk
from benchmarks import retail
from benchmarks.datasets import DATA
from benchmarks.processes import in_new_process, lifetime_peak
from benchmarks.tables import Table, megabytes, print_machine, seconds
from benchmarks.timing import alternate, timed

QUOTIENTS = "leverage conviction zhangs_metric jaccard certainty kulczynski"
TEN_MEASURES = f"{QUOTIENTS} cosine chi_squared odds_ratio lift_lower".split()
LEVEL = 0.05


def read(name: str) -> bk.Transactions:
    if name in retail.NAMES:
        return bk.transactions(
            retail.lines(name), basket="basket", item="item", customer="customer"
        )
    return bk.transactions(
        DATA / name, **({"layout": "table", "bins": 4} if "adult" in name else {})
    )


def run_default(name: str) -> tuple[object, ...]:
    tx = read(name)
    bk.rules(tx.take(np.arange(10)))
    results = []
    time, n_rules = timed(lambda: results.append(bk.rules(tx)) or results[0])
    assert n_rules, f"no rules in {name}"
    peak = megabytes(lifetime_peak())
    return name, results[0].settings["min_count"], n_rules, seconds(time), peak


def default_times() -> None:
    files = [f"baskets/{path.name}" for path in sorted((DATA / "baskets").iterdir())]
    names = [*retail.NAMES, *files, "tables/adult.csv.gz"]
    table = Table({"Default on": -34, "min_count": 0, "Rules": 0, "Time": 8, "Peak MB": 0})
    for name in names:
        table.row(*in_new_process(run_default, name))


def measure_times() -> None:
    tx = read("baskets/mushroom.dat.gz")
    rules = bk.rules(tx, min_support=0.2, min_confidence=0.8).head(3_000_000)
    table = Table({f"Measures of {len(rules):,} rules": -30, "Time": 8})
    singles = {name: [name] for name in ("fisher_p", "adjusted_lift")}
    for title, names in {"ten of four counts": TEN_MEASURES, **singles}.items():
        rules.head(100).with_columns(*names)
        (timing,) = alternate(partial(rules.with_columns, *names))
        table.row(title, seconds(timing.seconds))


def simulated(seed: int, *, planted: bool) -> np.ndarray:
    rng = np.random.default_rng(seed)
    holds = rng.random((1000, 30)) < np.geomspace(0.02, 0.4, 30)
    holds[:40, :2] |= planted
    holds[40:80, 2:5] |= planted
    return holds


def error_rates(runs: int) -> None:
    table = Table(
        {"Correction": -10, f"Of {runs} runs, with a rule": 0, "With all planted rules": 0}
    )
    planted = "length == 2 and set(items) <= {0, 1} or length == 3 and set(items) <= {2, 3, 4}"
    for correction in ("holm", "bonferroni", "bh", "none"):
        find = partial(bk.rules, min_count=5, significance=LEVEL, correction=correction)
        false = sum(bool(find(simulated(seed, planted=False))) for seed in range(runs))
        found = (find(simulated(seed, planted=True)).filter(planted) for seed in range(runs))
        table.row(correction, false, sum(len(rules) == 2 + 6 for rules in found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["default", "measures", "significance"])
    parser.add_argument("--runs", type=int, default=100, help="of each simulation")
    options = parser.parse_args()
    print_machine()
    parts = {
        "default": default_times,
        "measures": measure_times,
        "significance": partial(error_rates, options.runs),
    }
    for name, part in parts.items():
        if options.part in (None, name):
            part()


if __name__ == "__main__":
    main()
