"""`basketry.mlxtend` beside mlxtend, on the everyday workloads.

Both get the same one-hot frame, cut down to the frequent columns, which favours mlxtend. Both run
`fpgrowth` (`fpmax` for maximal sets) and, for rules, `association_rules`, to a finished frame of
frozensets. Times are CPU time of all threads with the garbage collector on, as in a user's
script. Ours is the median of three runs. mlxtend runs once, and is stopped when it has taken
`--cap` times as long as ours and at least a second; the ratio is then a lower bound. Row counts
are checked. The target is 10x wherever mlxtend takes over a second.
"""

import argparse
import gc
import signal
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from mlxtend import frequent_patterns as original

from basketry import mlxtend as layer
from benchmarks.datasets import Workload, add_filters, read_lists, selected
from benchmarks.tables import Table, print_machine, ratio, seconds
from benchmarks.timing import alternate, timed

_TASKS = ("all", "maximal", "rules")
_TARGET = 10


def onehot(workload: Workload) -> pd.DataFrame:
    encoder = layer.TransactionEncoder()
    flags = encoder.fit_transform(read_lists(workload.file), sparse=True)
    frequent = np.flatnonzero(flags.sum(axis=0) >= workload.min_count)
    return pd.DataFrame(flags[:, frequent].toarray(), columns=np.array(encoder.columns_)[frequent])


def job(module, frame: pd.DataFrame, workload: Workload) -> pd.DataFrame:
    gc.enable()
    # Both thresholds are a little low, so that mlxtend keeps the patterns that sit on them.
    mine = module.fpmax if workload.task == "maximal" else module.fpgrowth
    found = mine(frame, (workload.min_count - 0.5) / len(frame), use_colnames=True)
    if workload.task != "rules":
        return found
    return module.association_rules(found, min_threshold=workload.min_confidence - 1e-12)


def capped(call, limit: float) -> tuple[float, int | None]:
    """The CPU time of a call and its rows, or the limit and None."""

    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        return timed(call, time.process_time)
    except TimeoutError:
        return limit, None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mlxtend_layer", description=__doc__)
    add_filters(parser)
    parser.add_argument("--cap", type=float, default=12, help="stop mlxtend at this ratio")
    options = parser.parse_args()
    chosen = [w for w in selected(options) if w.level == "everyday" and w.task in _TASKS]
    warnings.simplefilter("ignore", RuntimeWarning)  # mlxtend divides 0 by 0.
    print_machine(["mlxtend", "pandas"])
    columns = {"task": -7, "data": -17, "rows": 7, "ours": 8, "mlxtend": 9, "ratio": 6}
    table = Table({**columns, "verdict": -11})
    failed = False
    for workload in sorted(chosen, key=lambda w: w.file):
        frame = onehot(workload)
        mine = partial(job, layer, frame, workload)
        mine()
        (ours,) = alternate(mine, clock=time.process_time)
        limit = max(1.05, options.cap * ours.seconds)
        taken, rows = capped(partial(job, original, frame, workload), limit)
        verdict = "met" if taken >= _TARGET * ours.seconds else "MISSED"
        verdict = verdict if taken > 1 else "under 1 s"
        if {ours.found, rows} - {workload.expected, None}:
            verdict = "WRONG COUNT"
        failed |= verdict.isupper()
        more = "> " * (rows is None)
        figures = seconds(ours.seconds), more + seconds(taken), more + ratio(taken / ours.seconds)
        table.row(workload.task, workload.name, f"{ours.found:,}", *figures, verdict)
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
