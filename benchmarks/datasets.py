"""The public data sets and the table of workloads. Neither is part of the repository."""

import argparse
import csv
import gzip
import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("BASKETRY_DATA") or Path(__file__).parents[2] / "shared" / "data")


class Workload(NamedTuple):
    task: str
    file: str
    min_count: int
    min_confidence: float
    level: str
    expected: int

    @property
    def name(self) -> str:
        return Path(self.file).name.partition(".")[0]


def workloads() -> list[Workload]:
    table = DATA / "workloads.csv"
    if not table.is_file():
        raise SystemExit(f"{table} is missing. Set BASKETRY_DATA to the folder that holds it.")
    with table.open(encoding="utf-8", newline="") as lines:
        return [
            Workload(
                row["task"],
                row["file"],
                int(row["min_count"]),
                float(row["min_confidence"] or 0),
                row["level"],
                int(row["expected"]),
            )
            for row in csv.DictReader(lines)
        ]


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", nargs="+", help="such as: all closed maximal count rules")
    parser.add_argument("--level", nargs="+", choices=["everyday", "hard"])
    parser.add_argument("--file", nargs="+", help="such as: chess retail")


def selected(options: argparse.Namespace) -> list[Workload]:
    """The workloads that pass the options of `add_filters`."""
    chosen = workloads()
    for field, wanted in (("task", options.task), ("level", options.level), ("name", options.file)):
        known = {getattr(workload, field) for workload in chosen}
        if unknown := set(wanted or ()) - known:
            raise SystemExit(f"No workload for {sorted(unknown)}. Choose from {sorted(known)}.")
        chosen = [workload for workload in chosen if getattr(workload, field) in (wanted or known)]
    return chosen


@lru_cache(maxsize=1)
def read_lists(file: str) -> list[list[int]] | list[list[list[int]]]:
    """A FIMI file as baskets of integers, or an SPMF file as sequences of such baskets."""
    with gzip.open(DATA / file, "rt", encoding="ascii") as lines:
        if ".spmf" in file:
            return [[_integers(event) for event in line.split("-1")[:-1]] for line in lines]
        return [_integers(line) for line in lines]


def _integers(text: str) -> list[int]:
    return list(map(int, text.split()))
