"""Time the classical methods beside their namesakes in pyfim and mlxtend, and compare their work.

The exit status is 1 if a method finds a wrong number of itemsets.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean

import basketry as bk
from benchmarks import datasets
from benchmarks.datasets import Workload
from benchmarks.isolation import isolated
from benchmarks.peers import mlxtend, pyfim
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import alternate, timed

_IN_PYFIM = ("apriori", "fpgrowth", "eclat")
_IN_MLXTEND = ("apriori", "fpgrowth")
_LEVEL_WISE = ("apriori", "dhp", "partition", "sampling", "dic")
_TINY = [[1, 2, 3], [1, 2], [2, 3]]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.algorithms", description=__doc__)
    parser.add_argument("--file", nargs="+", help="such as: chess retail")
    parser.add_argument("--repeats", type=int, default=3, help="turns that each side takes")
    parser.add_argument(
        "--patience", type=float, default=30, help="seconds for mlxtend; 0 skips it"
    )
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.set_defaults(task=["all"], level=["everyday"])
    options = parser.parse_args()
    chosen = datasets.selected(options)
    clock = time.process_time if options.cpu_time else time.perf_counter
    print_machine(("pyfim", "mlxtend"))
    right = [_race(name, chosen, options.repeats, options.patience, clock) for name in _IN_PYFIM]
    right.append(_compare_work(chosen))
    print("\nEvery count is right." if all(right) else "\nA count is WRONG.")
    return 0 if all(right) else 1


def _race(
    algorithm: str,
    chosen: list[Workload],
    repeats: int,
    patience: float,
    clock: Callable[[], float],
) -> bool:
    table = Table({algorithm: -17, "basketry": 8, "pyfim": 8, "over pyfim": 0, "over mlxtend": 0})
    right, over_pyfim, over_mlxtend = True, [], []
    for workload in chosen:
        rows = datasets.read_lists(workload.file)
        call = partial(_ours, algorithm, rows, workload)
        timed(call)
        mine, theirs = alternate(
            call, partial(pyfim, algorithm, rows, workload), repeats=repeats, clock=clock
        )
        right &= mine.found == workload.expected
        over_pyfim.append(theirs.seconds / mine.seconds)
        cell = "-"
        if algorithm in _IN_MLXTEND and patience:
            warm_up = partial(mlxtend, algorithm, _TINY, workload._replace(min_count=2))
            trial = isolated(partial(mlxtend, algorithm, rows, workload), warm_up, seconds=patience)
            cell = str(trial.failure)
            if trial.failure in (None, "slow"):
                over_mlxtend.append(trial.seconds / mine.seconds)
                cell = ">" * bool(trial.failure) + ratio(over_mlxtend[-1])
        table.row(
            workload.name,
            seconds(mine.seconds),
            seconds(theirs.seconds),
            ratio(over_pyfim[-1]),
            cell,
        )
    means = (ratio(geometric_mean(some)) if some else "-" for some in (over_pyfim, over_mlxtend))
    table.row("geometric mean", "", "", *means)
    return right


def _ours(algorithm: str, rows: list, workload: Workload) -> object:
    found = bk.itemsets(rows, min_count=workload.min_count, algorithm=algorithm, progress=False)
    return found.to_polars()


def _compare_work(chosen: list[Workload]) -> bool:
    table = Table(
        {"data": -17, "apriori candidates": 0, "dhp candidates": 0}
        | {f"{name} scans": 0 for name in _LEVEL_WISE if name != "dhp"}
    )
    right = True
    for workload in chosen:
        rows = datasets.read_lists(workload.file)
        found = bk.compare(rows, min_count=workload.min_count, algorithms=_LEVEL_WISE).to_polars()
        right &= found["itemsets"].to_list() == [workload.expected] * len(_LEVEL_WISE)
        scans = found.filter(found["algorithm"] != "dhp")["scans"]
        table.row(workload.name, *(f"{n or 0:,}" for n in found["candidates"][:2]), *scans)
    return right


if __name__ == "__main__":
    raise SystemExit(main())
