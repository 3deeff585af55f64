"""Mine data that nothing was tuned to, whole and at a tenth of its size.

The data are generated baskets of unusual shapes, and Complete Journey on each of its levels.

Each job starts from a Polars column of lists and ends with a labelled frame, on one thread, in a
process of its own. Its time is CPU time. pyfim's FP-growth starts from Python lists, and
gets only the tenth of the generated data. The exit status is 1 if it finds another number of
patterns.
"""

import argparse
from collections.abc import Callable
from functools import partial
from operator import mul
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks import peers
from benchmarks.contest import ours
from benchmarks.datasets import Workload
from benchmarks.isolation import Trial, isolated
from benchmarks.journey import journey_lines
from benchmarks.tables import Table, megabytes, print_machine, ratio, seconds

_TASKS = ("all", "closed", "maximal", "rules_one_rhs")
_MIN_CONFIDENCE = 0.3
_PEER_SECONDS = 10
_JOURNEY_COUNTS = {"department": 1, "product_category": 20, "product_type": 5}


def _frame(items: np.ndarray, lengths: np.ndarray) -> pl.DataFrame:
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return pl.DataFrame({"items": pa.LargeListArray.from_arrays(offsets, items.astype(np.int32))})


def _shop(n_baskets: int, n_items: int, mean_length: int, flatness: int = 20) -> pl.DataFrame:
    """Item `i` is bought in proportion to `1 / (i + flatness)`, and often with its neighbour."""
    rng = np.random.default_rng(0)
    lengths = rng.poisson(mean_length - 1, n_baskets) + 1
    spread = (n_items / flatness + 1) ** rng.random(lengths.sum(), np.float32)
    items = (flatness * (spread - 1)).astype(np.int32)
    follows = np.flatnonzero(rng.random(len(items) - 1, np.float32) < 0.3)
    items[follows + 1] = items[follows] ^ 1
    return _frame(items, lengths)


def _duplicates(n_baskets: int) -> pl.DataFrame:
    """Copies of 2,000 baskets that each hold about half of 30 items."""
    rng = np.random.default_rng(0)
    held = (rng.random((2000, 30)) < 0.5)[rng.integers(2000, size=n_baskets)]
    return _frame(np.nonzero(held)[1], held.sum(axis=1))


def _journey(level: str, tenths: int) -> pl.DataFrame:
    lines = journey_lines().drop_nulls(level).with_columns(items=pl.col(level).rank("dense"))
    baskets = lines.group_by("basket_id", maintain_order=True).agg("items")
    return baskets.select("items").head(len(baskets) * tenths // 10)


class Shape(NamedTuple):
    name: str
    """What it is at the larger size."""

    make: Callable[[int], pl.DataFrame]
    min_count: Callable[[int], int]
    """Both take the size in tenths."""

    peer_tenths: int = 1


SHAPES = {
    "baskets": Shape("10 million baskets", lambda n: _shop(n * 10**6, 20_000, 6), lambda n: 30 * n),
    "items": Shape("1 million items", lambda n: _shop(n * 10**5, n * 130_000, 10), lambda n: 4),
    "long": Shape(
        "2,000 baskets of 5,000", lambda n: _shop(n * 200, 10**6, 5000, 10_000), lambda n: 12 * n
    ),
    "duplicates": Shape(
        "2 million duplicates", lambda n: _duplicates(n * 200_000), lambda n: 2000 * n
    ),
    **{
        level: Shape(f"Journey, {level}", partial(_journey, level), partial(mul, per_tenth), 10)
        for level, per_tenth in _JOURNEY_COUNTS.items()
    },
    # In proportion, a tenth would have a count of 1, which every subset of a basket reaches.
    "product_id": Shape(
        "Journey, product_id", partial(_journey, "product_id"), lambda n: max(n, 4), 10
    ),
}


def _trial(mine: peers.Miner, data: object, few: object, job: Workload, limit: float) -> Trial:
    warm_up = partial(mine, few, job._replace(min_count=20))
    return isolated(partial(mine, data, job), warm_up, seconds=limit, memory=8e9)


def _cells(trial: Trial) -> list[str]:
    found = trial.failure or f"{trial.found:,}"
    return [found, seconds(trial.seconds), megabytes(trial.growth)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.shapes", description=__doc__)
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--task", nargs="+", choices=_TASKS, default=_TASKS[:2])
    options = parser.parse_args()
    print_machine(["pyfim"])
    table = Table(
        {"shape": -25, "task": -13, "patterns": 9, "time": 8, "MB": 5}
        | {"patterns, a tenth": 0, "time, a tenth": 0, "MB, a tenth": 0, "against pyfim": 0}
    )
    few, agree = _shop(20_000, 100, 4), True
    for shape in map(SHAPES.__getitem__, options.shape):
        frames = {tenths: shape.make(tenths) for tenths in (10, 1)}
        lists = [list(set(basket)) for basket in frames[shape.peer_tenths]["items"].to_list()]
        for task in options.task:
            jobs = {
                n: Workload(task, "", shape.min_count(n), _MIN_CONFIDENCE, "", 0) for n in frames
            }
            trials = {n: _trial(ours, frames[n], few, jobs[n], 60) for n in frames}
            mine, job = trials[shape.peer_tenths], jobs[shape.peer_tenths]
            peer = _trial(peers.PEERS[task][0].mine, lists, [[1, 2]], job, _PEER_SECONDS)
            agree &= peer.agrees_with(mine.found or 0)
            speed = (
                "> " * bool(peer.failure) + ratio(peer.seconds / mine.seconds)
                if mine.found
                else "-"
            )
            table.row(shape.name, task, *_cells(trials[10]), *_cells(trials[1]), speed)
    return int(not agree)


if __name__ == "__main__":
    raise SystemExit(main())
