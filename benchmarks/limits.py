"""What happens at the limits: `python -m benchmarks.limits` (Linux).

Each job runs in a new process, after a small job of its kind has compiled the kernels.

- Refusals run with the default memory_limit and 4 GB of address space, as under `ulimit -v`. The
  time includes the advice, and the threshold that it names is then mined under the same cap.
- The stream writes over 100 million itemsets of chess to Parquet. Memory is the process's peak.
- For Ctrl-C, a long job is started several times and sent SIGINT at a different moment each time.
  The figure is the longest wait for KeyboardInterrupt. A small search must then still be right.
"""

import argparse
import gzip
import os
import re
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

import basketry as bk
from benchmarks.datasets import DATA
from benchmarks.isolation import peak_bytes
from benchmarks.processes import in_new_process
from benchmarks.reading import write_sales
from benchmarks.tables import Table, megabytes, print_machine, seconds

CHESS = DATA / "baskets" / "chess.dat.gz"
CAP = 4_000_000_000
STREAM_COUNT = 790
TINY = [["tea", "jam"], ["tea", "jam"], ["tea"]]

Row = tuple[str, bool]
"""What was measured, and whether it meets the target."""


def refusal(verb: str, source: object, min_count: int) -> Row:
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    mine, tx = getattr(bk, verb), bk.transactions(source)
    mine(TINY, min_count=1)
    start = time.perf_counter()
    try:
        mine(tx, min_count=min_count)
    except bk.TooManyPatterns as error:
        took, message = time.perf_counter() - start, str(error)
    else:
        return "not refused", False
    text = f"{seconds(took)}, {megabytes(peak_bytes())} MB"
    if advice := re.search(r"min_count=(\d+) fits, with ([\d,]+)", message):
        assert f"{len(mine(tx, min_count=int(advice[1]))):,}" == advice[2]
        text += f"; count {advice[1]} fits"
    return text, took < 10 and bool(advice or len(tx) == 1)


def long_baskets() -> Row:
    bk.itemsets(TINY, min_count=1, kind="closed")
    start = time.perf_counter()
    found = bk.itemsets([list(range(20_000))] * 2, min_count=1, kind="closed")
    took = time.perf_counter() - start
    assert [(len(row["items"]), row["count"]) for row in found] == [(20_000, 2)]
    return seconds(took), took < 5


def streaming(path: Path) -> Row:
    tx = bk.transactions(CHESS)
    bk.itemsets.stream(TINY, min_count=1).write(path)
    start = time.perf_counter()
    rows = bk.itemsets.stream(tx, min_count=STREAM_COUNT).write(path)
    took, peak = time.perf_counter() - start, peak_bytes()
    assert rows == pq.read_metadata(path).num_rows == bk.count_itemsets(tx, min_count=STREAM_COUNT)
    text = f"{rows:,} in {seconds(took)} ({took / rows * 1e9:.0f} ns each), {megabytes(peak)} MB"
    return text, rows >= 10**8 and peak < 10**9


def long_jobs(folder: Path) -> dict[str, Callable[[], object]]:
    chess, sign = bk.transactions(CHESS), DATA / "sequences" / "SIGN.spmf.gz"
    sales = folder / "sales.csv"
    return {
        "itemsets": partial(bk.itemsets, chess, min_count=2, kind="maximal"),
        "count_itemsets": partial(bk.count_itemsets, chess, min_count=2),
        "rules": partial(bk.rules, chess, min_count=1200, top=10, by="lift"),
        "apriori": partial(bk.itemsets, chess, min_count=600, algorithm="apriori"),
        "sequences": partial(bk.sequences, sign, min_count=2, kind="closed"),
        "writing Parquet": lambda: bk.itemsets.stream(chess, min_count=2).write(
            folder / "out.parquet"
        ),
        # A large file is read only when its baskets are first used.
        "reading a long CSV": lambda: bk.transactions(sales, basket="order", item="sku").baskets,
        "reading baskets": lambda: bk.transactions(folder / "baskets.dat").baskets,
    }


def _wait_for_interrupt(job: Callable[[], object], moment: float) -> float:
    """The seconds from SIGINT to KeyboardInterrupt. A job that ends before it is run again."""
    # The moment is fixed beforehand, so a timer that waits for the GIL counts as delay too.
    due = time.perf_counter() + moment
    threading.Timer(moment, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        while time.perf_counter() < due + 30:
            job()
    except KeyboardInterrupt:
        return time.perf_counter() - due
    raise AssertionError("SIGINT was lost")


def interrupted(name: str, folder: Path) -> Row:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    job = long_jobs(folder)[name]
    bk.rules(TINY, min_count=1)
    _wait_for_interrupt(job, 0.5)
    moments = (0.2, 0.6, 1.0, 1.5) if name.startswith("reading") else (0.2, 0.8)
    longest = max(_wait_for_interrupt(job, moment) for moment in moments)
    assert len(bk.itemsets(TINY, min_count=2)) == 3
    assert not list(folder.glob("*out.parquet*"))
    return seconds(longest), longest < 1


def main() -> None:
    parts = ("refusals", "stream", "interrupts")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    wanted = parser.parse_args().only
    print_machine()
    table, met = Table({"Job": -42, "Target": -12, "Measured": -52, "Met": -3}), []

    def report(job: str, target: str, work: Callable[..., Row], *arguments: object) -> None:
        text, is_met = in_new_process(work, *arguments)
        table.row(job, target, text, "yes" if is_met else "NO")
        met.append(is_met)

    with TemporaryDirectory() as name:
        folder = Path(name)
        if "refusals" in wanted:
            hundred = [[f"a{number}" for number in range(1, 101)]]
            for verb in ("itemsets", "rules"):
                report(f"Refuse {verb} of chess at 300", "10 s", refusal, verb, CHESS, 300)
                report(f"Refuse {verb} of a1..a100 at 1", "10 s", refusal, verb, hundred, 1)
            report("Closed sets of two baskets of 20,000", "5 s", long_baskets)
        if "stream" in wanted:
            report("Stream itemsets to Parquet", "1,000 MB", streaming, folder / "all.parquet")
        if "interrupts" in wanted:
            in_new_process(write_sales, folder / "sales.csv", 10_000_000, True, True)
            (folder / "baskets.dat").write_bytes(gzip.decompress(CHESS.read_bytes()) * 300)
            for job in long_jobs(folder):
                report(f"Ctrl-C: {job}", "1 s", interrupted, job, folder)
    if not all(met):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
