"""Run the workloads beside pyfim, rusket, mlxtend and effspm, and check every count.

Each miner gets one thread and Python lists, and ends with a labelled result in memory.
The exit status is 1 if basketry finds a wrong number of patterns.
"""

import argparse
from functools import partial
from itertools import groupby
from statistics import geometric_mean

from benchmarks import datasets
from benchmarks.contest import Outcome, contest, ours, process_without_avx512
from benchmarks.datasets import Workload
from benchmarks.tables import Table, megabytes, print_machine, ratio, seconds
from benchmarks.timing import add_clock, timed

_LIBRARIES = ("pyfim", "rusket", "mlxtend", "effspm")
_MANY_RESULTS = 1_000_000
_WORKLOAD_COLUMNS = {"task": -13, "data": -17, "min_count": 9, "patterns": 13, "check": -5}
_LEGEND = """
speed-up   the fastest peer's median time over basketry's, taking turns in one process
AVX2       the same with AVX-512 turned off
libraries  the same ratio from one run in a separate process; after ">" it was stopped there
MB         peak memory above a warmed-up process
2 threads  speed-up from built transactions, on runs over 0.3 s
memory     basketry's MB over pyfim's, on workloads that list over a million patterns"""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.workloads", description=__doc__)
    datasets.add_filters(parser)
    parser.add_argument("--library", nargs="+", choices=_LIBRARIES, default=_LIBRARIES)
    parser.add_argument("--repeats", type=int, default=3, help="turns that each side takes")
    parser.add_argument("--patience", type=float, default=1, help="seconds for a losing peer")
    add_clock(parser)
    parser.add_argument(
        "--warm-memory",
        action="store_true",
        help="write and free what the miners need, before each turn",
    )
    parser.add_argument("--check", action="store_true", help="only check basketry's counts")
    options = parser.parse_args()
    chosen = datasets.selected(options)
    if options.check:
        return _check(chosen)

    print_machine(_LIBRARIES)
    table = Table(
        _WORKLOAD_COLUMNS
        | {"basketry": 8, "fastest peer": -16, "its time": 8, "speed-up": 8, "AVX2": 6}
        | dict.fromkeys(_LIBRARIES, 7)
        | {"MB": 5, "pyfim MB": 8, "2 threads": 9}
    )
    outcomes, narrow = [], process_without_avx512()
    for workload in chosen:
        outcome = contest(
            workload,
            options.library,
            narrow,
            repeats=options.repeats,
            patience=options.patience,
            warm_memory=options.warm_memory,
            clock=options.clock,
        )
        table.row(*_cells(outcome))
        outcomes.append(outcome)
    _summarise(outcomes)
    print(_LEGEND)
    return _verdict([outcome.right for outcome in outcomes])


def _check(chosen: list[Workload]) -> int:
    table = Table(_WORKLOAD_COLUMNS)
    right = []
    for workload in chosen:
        rows = datasets.read_lists(workload.file)
        found = timed(partial(ours, rows, workload)).found
        table.row(*_workload_cells(workload, found))
        right.append(found == workload.expected)
    return _verdict(right)


def _verdict(right: list[bool]) -> int:
    print(f"\n{sum(right)} of {len(right)} counts are right.")
    return 0 if all(right) else 1


def _workload_cells(workload: Workload, found: int) -> list[object]:
    check = "ok" if found == workload.expected else f"WRONG, expected {workload.expected:,}"
    return [workload.task, workload.name, workload.min_count, f"{found:,}", check]


def _cells(outcome: Outcome) -> list[object]:
    rival, theirs = outcome.rival, outcome.theirs
    return [
        *_workload_cells(outcome.workload, outcome.ours.found),
        seconds(outcome.ours.seconds),
        f"{rival.library} {rival.algorithm}" if rival else "-",
        seconds(theirs.seconds) if theirs else "-",
        *(ratio(speed) if speed else "-" for speed in (outcome.speed, outcome.narrow_speed)),
        *(_library_cell(outcome, library) for library in _LIBRARIES),
        megabytes(outcome.our_growth),
        megabytes(outcome.pyfim_growth),
        ratio(outcome.two_threads) if outcome.two_threads else "-",
    ]


def _library_cell(outcome: Outcome, library: str) -> str:
    trials = [trial for peer, trial in outcome.trials.items() if peer.library == library]
    for failure, prefix in ((None, ""), ("slow", ">")):
        if times := [trial.seconds for trial in trials if trial.failure == failure]:
            return prefix + ratio(min(times) / outcome.ours.seconds)
    return str(trials[0].failure) if trials else "-"


def _summarise(outcomes: list[Outcome]) -> None:
    def group(outcome: Outcome) -> tuple[str, str]:
        return outcome.workload.level, outcome.workload.task

    table = Table(
        {"level": -8, "task": -13, "compared": 8, "geometric mean": 0, "worst": 6, "on": -17}
        | {"AVX2 mean": 0, "AVX2 worst": 0, "worst memory": 0, "worst 2 threads": 0}
    )
    for (level, task), members in groupby(sorted(outcomes, key=group), group):
        rows = list(members)
        speeds = sorted((row.speed, row.workload.name) for row in rows if row.speed)
        memory = [
            row.our_growth / row.pyfim_growth
            for row in rows
            if row.our_growth is not None and row.pyfim_growth
            if task != "count" and row.workload.expected > _MANY_RESULTS
        ]
        narrow = [row.narrow_speed for row in rows if row.narrow_speed]
        threads = [row.two_threads for row in rows if row.two_threads]
        table.row(
            level,
            task,
            f"{len(speeds)} of {len(rows)}",
            ratio(geometric_mean(speed for speed, _ in speeds)) if speeds else "-",
            ratio(speeds[0][0]) if speeds else "-",
            speeds[0][1] if speeds else "-",
            *(ratio(fold(narrow)) if narrow else "-" for fold in (geometric_mean, min)),
            ratio(max(memory)) if memory else "-",
            ratio(min(threads)) if threads else "-",
        )


if __name__ == "__main__":
    raise SystemExit(main())
