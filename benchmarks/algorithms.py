"""Time the classical methods beside their namesakes in pyfim and mlxtend, and compare their work.

The rows are the `everyday` workloads of one or more tasks. Each side gets Python lists and one
thread. A cell is the peer's time over basketry's: medians of turns in one process for pyfim, and
one run in a process of its own for mlxtend. After ">", mlxtend was stopped, so the true figure is
higher. The exit status is 1 if a method finds a wrong number of patterns.
"""

import argparse
from collections import defaultdict
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import basketry as bk
from benchmarks import datasets
from benchmarks.contest import ours
from benchmarks.datasets import Workload
from benchmarks.isolation import isolated
from benchmarks.peers import mlxtend, pyfim
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import add_clock, alternate, timed

_RACED = ("apriori", "fpgrowth", "eclat")
_PYFIM_TASKS = ("all", "closed", "maximal", "rules_one_rhs")
_MLXTEND_TASKS = ("all", "rules", "rules_one_rhs")
_LEVEL_WISE = ("apriori", "dhp", "partition", "sampling", "dic")
_TINY = [[1, 2, 3], [1, 2], [2, 3]]
# A run that takes longer than this is steady enough to be timed once.
_REPEAT_UNDER_SECONDS = 0.25


class _Lead(NamedTuple):
    times: float
    is_bound: bool = False

    def __str__(self) -> str:
        return ">" * self.is_bound + ratio(self.times)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.algorithms", description=__doc__)
    parser.add_argument("--task", nargs="+", choices=[*_PYFIM_TASKS, "rules"], default=["all"])
    parser.add_argument("--file", nargs="+", help="such as: chess retail")
    parser.add_argument("--algorithm", nargs="+", choices=_RACED, default=_RACED)
    parser.add_argument("--repeats", type=int, default=3, help="turns in a short race")
    parser.add_argument("--patience", type=float, default=4, help="seconds for mlxtend; 0 skips it")
    add_clock(parser)
    parser.set_defaults(level=["everyday"])
    options = parser.parse_args()
    chosen = datasets.selected(options)
    print_machine(("pyfim", "mlxtend"))
    right = True
    for task in options.task:
        workloads = [workload for workload in chosen if workload.task == task]
        right &= _race(task, workloads, options)
        if task == "all":
            right &= _compare_work(workloads)
    print("\nEvery count is right." if right else "\nA count is WRONG.")
    return 0 if right else 1


def _race(task: str, workloads: list[Workload], options: argparse.Namespace) -> bool:
    columns = {
        algorithm: ["pyfim"] * (task in _PYFIM_TASKS)
        + ["mlxtend"] * (task in _MLXTEND_TASKS and algorithm != "eclat" and options.patience > 0)
        for algorithm in options.algorithm
    }
    headers = (name for a, peers in columns.items() for name in (a, *(f"{p} {a}" for p in peers)))
    table = Table({task: -17} | dict.fromkeys(headers, 8))
    right, leads = True, defaultdict(list)
    for workload in workloads:
        cells: list[object] = []
        for algorithm, peers in columns.items():
            found, our_seconds, row = _contest(algorithm, peers, workload, options)
            right &= found == workload.expected
            cells += [seconds(our_seconds), *(row.get(peer, "failed") for peer in peers)]
            for peer, lead in row.items():
                leads[algorithm, peer].append(lead)
        table.row(workload.name, *cells)
    means = (["", *(_mean(leads[a, peer]) for peer in peers)] for a, peers in columns.items())
    table.row("geometric mean", *(cell for group in means for cell in group))
    return right


def _contest(
    algorithm: str, peers: list[str], workload: Workload, options: argparse.Namespace
) -> tuple[int, float, dict[str, _Lead]]:
    """The number of patterns, basketry's time, and its lead over each peer that did not fail."""
    rows, tiny = datasets.read_lists(workload.file), workload._replace(min_count=2)
    clock = options.clock
    calls = [partial(ours, rows, workload, algorithm=algorithm)]
    calls += [partial(pyfim, algorithm, rows, workload)] * ("pyfim" in peers)
    is_short = timed(calls[0], clock).seconds < _REPEAT_UNDER_SECONDS
    mine, *theirs = alternate(*calls, repeats=options.repeats if is_short else 1, clock=clock)
    leads = {"pyfim": _Lead(theirs[0].seconds / mine.seconds)} if theirs else {}
    if "mlxtend" in peers:
        peer = partial(mlxtend, algorithm)
        trial = isolated(
            partial(peer, rows, workload), partial(peer, _TINY, tiny), seconds=options.patience
        )
        if trial.failure in (None, "slow"):
            leads["mlxtend"] = _Lead(trial.seconds / mine.seconds, trial.failure == "slow")
    return mine.found, mine.seconds, leads


def _mean(leads: list[_Lead]) -> _Lead | str:
    if not leads:
        return "-"
    return _Lead(geometric_mean(lead.times for lead in leads), any(lead.is_bound for lead in leads))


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
