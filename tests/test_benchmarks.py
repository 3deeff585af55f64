"""The benchmark harness notices wrong counts, and survives miners that misbehave."""

import gzip
import os
import subprocess
import sys

import pytest

from tests import oracle
from tests.conftest import ROOT

# A process of its own, because importing the benchmarks limits the thread pools.
ISOLATED = """
import os
from functools import partial
from benchmarks.isolation import isolated

print(isolated(partial(sum, range(10**12)), list, seconds=0.1).failure)
print(isolated(partial(list, range(10**8)), list, memory=5e8).failure)
print(isolated(partial(os._exit, 1), list).failure)
trial = isolated(partial(bytes.upper, bytes(50_000_000)), list)
print(trial.failure, trial.found, round(trial.growth / 1e7))
"""


def python(*arguments, **variables):
    environment = {**os.environ, **variables}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is measured on Linux only")
def test_isolated_calls_are_stopped_or_measured():
    done = python("-c", ISOLATED)
    assert done.stdout.splitlines() == ["slow", "memory", "crash", "None 50000000 5"], done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="the harness needs fork")
def test_a_wrong_count_fails_the_run(tmp_path):
    baskets = oracle.random_baskets(1, rows=30, items=6)
    text = "".join(" ".join(map(str, basket)) + "\n" for basket in baskets)
    (tmp_path / "small.dat.gz").write_bytes(gzip.compress(text.encode()))
    closed = len(oracle.closed(baskets, 2))
    (tmp_path / "workloads.csv").write_text(
        "task,file,min_count,min_confidence,level,expected\n"
        f"closed,small.dat.gz,2,,everyday,{closed}\n"
        f"closed,small.dat.gz,2,,hard,{closed + 1}\n"
    )
    check = ["-m", "benchmarks.workloads", "--check"]
    assert python(*check, "--level", "everyday", BASKETRY_DATA=str(tmp_path)).returncode == 0
    both = python(*check, BASKETRY_DATA=str(tmp_path))
    assert both.returncode == 1
    assert "1 of 2 counts are right" in both.stdout
