"""Time every verb, reader and writer on the synthetic shop, at one size and at ten times that.

The Python jobs are those of `basketry.example.tour`, on one thread of Polars and all threads of the
search. Each time is that of a second run, and MB is the growth of the peak resident size at the
larger size. The commands are timed as whole processes, with their kernels compiled.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import basketry as bk
from basketry.example.tour import Shop, jobs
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


def _measured(job: Callable[[], object]) -> tuple[float, int]:
    job()
    before, start = reset_peak(), time.perf_counter()
    job()
    return time.perf_counter() - start, peak_bytes() - before


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verbs", description=__doc__)
    parser.add_argument("--baskets", type=int, default=20_000, help="the smaller size")
    parser.add_argument(
        "--part", nargs="+", choices=["python", "command"], default=["python", "command"]
    )
    options = parser.parse_args()
    sizes = (options.baskets, 10 * options.baskets)
    headings = {f"{size:,} baskets": 8 for size in sizes} | {"growth": 6}
    print_machine()
    with TemporaryDirectory() as first, TemporaryDirectory() as second:
        shops = [
            Shop(bk.example.sales(n), Path(f)) for n, f in zip(sizes, (first, second), strict=True)
        ]
        if "python" in options.part:
            table = Table({"job": -34} | headings | {"MB": 4})
            for (name, small_job), (_, large_job) in zip(*map(jobs, shops), strict=True):
                (small, _), (large, growth) = _measured(small_job), _measured(large_job)
                table.row(
                    name, seconds(small), seconds(large), ratio(large / small), megabytes(growth)
                )
        if "command" in options.part:
            table, cache = Table({"command": -34} | headings), os.environ.get("NUMBA_CACHE_DIR", "")
            for line in _COMMANDS:
                folders = [shop.file("sales.csv").parent for shop in (shops[0], *shops)]
                _, small, large = (run(line, folder, cache)[0] for folder in folders)
                name = line.split()[0] + ", default" * (line == f"rules {_SALES}")
                table.row(name, seconds(small), seconds(large), ratio(large / small))
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
