"""Time every verb, reader and writer on the synthetic shop, at one size and at ten times that.

The Python jobs are those of `basketry.example.tour`, on one thread of Polars and all threads of the
search. Each time is that of a second run, and MB is the growth of the peak resident size at the
larger size. The commands are timed as whole processes, with their kernels compiled.

The shop's results are small at either size. So the part `results` takes the rules of the smaller
shop at a very low count, and times their uses on a sample of them and on ten times that.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import basketry as bk
from basketry.example.tour import Job, Shop, jobs
from benchmarks.isolation import peak_bytes, reset_peak
from benchmarks.startup import run
from benchmarks.tables import Table, megabytes, print_machine, ratio, seconds

_SALES = "sales.csv --basket basket --item product"
_COMMANDS = (
    f"inspect {_SALES}",
    f"itemsets {_SALES} --min-support 0.001 -o sets.csv",
    f"count {_SALES} --min-support 0.001",
    f"rules {_SALES}",
    f"rules {_SALES} --min-support 0.002 -o rules.parquet",
    "show rules.parquet --where lift>2",
    f"pairs {_SALES} --min-support 0.05 --where count(lhs)<count(rhs)",
    f"sequences {_SALES} --customer customer --time date --min-support 0.3 --max-length 3",
    f"recommend {_SALES} --to gin",
    "classify sales.csv --target region --columns product --columns price",
    f"contrast {_SALES} --customer customer --by region",
    "cube sales.csv --dimensions region --dimensions product --measure price --min-count 100",
    f"report {_SALES}",
    f"plot {_SALES} -o plot.html",
    f"compare {_SALES} --min-support 0.005",
)
_FORMATS = ("parquet", "csv", "csv.gz", "jsonl", "xlsx", "graphml", "pmml")
_RESULT_COMMANDS = (
    "show rules.parquet --show 20",
    "show rules.parquet --where lift>2 --sort confidence -o strong.parquet",
    *(f"show rules.parquet -o again.{ending}" for ending in _FORMATS),
    "show rules.pmml --show 20",
    "report rules.parquet",
    "plot rules.parquet",
)


def _uses(rules: bk.Rules, folder: Path) -> Iterator[Job]:
    yield "filter", lambda: rules.filter("sum(lhs.price) < 5 and lift > 1")
    for column in ("lift", "lhs"):
        yield f"sort by {column}", partial(rules.sort, column)
    yield "best 20", lambda: rules.best(20, "lift")
    yield "to_polars", rules.to_polars
    yield "to_pandas", rules.to_pandas
    yield "iterate", lambda: sum(1 for _ in rules)
    yield "show a hundredth", lambda: str(rules.listing(len(rules) // 100))
    for measure in ("fisher_p", "adjusted_lift", "customers", "improvement"):
        yield measure, partial(rules.with_columns, measure)
    for ending in _FORMATS:
        yield f"write {ending}", partial(rules.write, folder / f"rules.{ending}")
    for ending in ("parquet", "pmml"):
        yield f"load {ending}", partial(bk.load, folder / f"rules.{ending}")
    yield "report", rules.report
    yield "plot", rules.plot


def _measured(job: Callable[[], object]) -> tuple[float, int]:
    job()
    before, start = reset_peak(), time.perf_counter()
    job()
    return time.perf_counter() - start, peak_bytes() - before


def _time_jobs(sizes: list[str], small_jobs: Iterable[Job], large_jobs: Iterable[Job]) -> None:
    table = Table({"job": -34} | dict.fromkeys(sizes, 8) | {"growth": 6, "MB": 4})
    for (name, small_job), (_, large_job) in zip(small_jobs, large_jobs, strict=True):
        (small, _), (large, growth) = _measured(small_job), _measured(large_job)
        table.row(name, seconds(small), seconds(large), ratio(large / small), megabytes(growth))


def _time_commands(sizes: list[str], lines: dict[str, str], folders: list[Path]) -> None:
    """`lines` has the name to print for each command line."""
    table = Table({"command": -34} | dict.fromkeys(sizes, 8) | {"growth": 6})
    cache = os.environ.get("NUMBA_CACHE_DIR", "")
    for line, name in lines.items():
        _, small, large = (run(line, folder, cache)[0] for folder in (folders[0], *folders))
        table.row(name, seconds(small), seconds(large), ratio(large / small))


def _time_results(shop: Shop, n_rules: int, folders: list[Path]) -> None:
    found = bk.rules(shop.tx, min_count=3)
    if len(found) < 10 * n_rules:
        raise SystemExit(f"The shop has only {len(found):,} rules. Lower --rules.")
    large = found.head(10 * n_rules)
    results = large[::10], large
    sizes = [f"{len(result):,} rules" for result in results]
    _time_jobs(sizes, *map(_uses, results, folders))
    _time_commands(sizes, {line: line for line in _RESULT_COMMANDS}, folders)


def main() -> int:
    parts = ["python", "command", "results"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verbs", description=__doc__)
    parser.add_argument("--baskets", type=int, default=20_000, help="the smaller size")
    parser.add_argument("--rules", type=int, default=100_000, help="the smaller result")
    parser.add_argument("--part", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    baskets = (options.baskets, 10 * options.baskets)
    sizes = [f"{n:,} baskets" for n in baskets]
    print_machine()
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        folders = [Path(first), Path(second)]
        shops = list(map(Shop, map(bk.example.sales, baskets), folders))
        if "python" in options.part:
            _time_jobs(sizes, *map(jobs, shops))
        if "command" in options.part:
            names = {line: line.split()[0] for line in _COMMANDS}
            names[f"rules {_SALES}"] = "rules, default"
            _time_commands(sizes, names, [shop.file("sales.csv").parent for shop in shops])
        if "results" in options.part:
            _time_results(shops[0], options.rules, folders)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
