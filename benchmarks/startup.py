"""Time whole commands: `--help`, and the README's job when first run and once compiled."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import ONE_THREAD
from benchmarks.tables import Table, print_machine, seconds

_JOB = "rules shop/sales.csv --basket basket --item product"


def run(arguments: str, folder: Path, cache: str) -> tuple[float, str]:
    """The wall time and standard error of a command, run as a user would run it."""
    unwanted = {*ONE_THREAD, "PYTHONDONTWRITEBYTECODE"}
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    environment["NUMBA_CACHE_DIR"] = cache
    command = [sys.executable, "-m", "basketry", *arguments.split()]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"basketry {arguments} failed:\n{done.stderr}")
    return time.perf_counter() - start, done.stderr


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.startup", description=__doc__)
    parser.add_argument("--repeats", type=int, default=7, help="runs behind each warm median")
    repeats = parser.parse_args().repeats
    # Each job: its name, arguments, runs, target in seconds, and lines that mention compiling.
    jobs = [
        ("--help", "--help", repeats, 0.3, 0),
        ("README job, first run", _JOB, 1, 12, 1),
        ("README job, compiled", _JOB, repeats, 0.8, 0),
    ]
    print_machine()
    table = Table({"command": -21, "time": 8, "target": 6, "compile notices": 0, "verdict": -7})
    verdicts = []
    with TemporaryDirectory() as folder:
        run("example", Path(folder), f"{folder}/set-up")
        for name, arguments, runs, target, wanted_notices in jobs:
            results = [run(arguments, Path(folder), f"{folder}/kernels") for _ in range(runs)]
            taken = median(taken for taken, _ in results)
            notices = sum(messages.count("compiling") for _, messages in results)
            verdicts.append("met" if taken < target and notices == wanted_notices else "MISSED")
            table.row(name, seconds(taken), seconds(target), notices, verdicts[-1])
    return int("MISSED" in verdicts)


if __name__ == "__main__":
    raise SystemExit(main())
