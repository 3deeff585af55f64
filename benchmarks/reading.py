"""How fast Transactions are built: `python -m benchmarks.reading`.

A long CSV is compared with Polars reading the same two columns and grouping them, and lists of
integers with Arrow's conversion of the same lists.
"""

import argparse
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pyarrow as pa

import basketry as bk
from benchmarks.processes import in_new_process, lifetime_peak

ITEMS = 20_000
BASKET_SIZE = 10
TARGET_RATIO = 2


def write_sales(path: Path, lines: int, shuffled: bool, text_ids: bool) -> None:
    rng = np.random.default_rng(0)
    orders = np.cumsum(rng.random(lines) < 1 / BASKET_SIZE) + 500_000
    items = (ITEMS * rng.random(lines) ** 3).astype(np.int32)
    frame = pl.LazyFrame({"order": rng.permutation(orders) if shuffled else orders, "sku": items})
    if text_ids:
        frame = frame.with_columns(order=pl.format("INV-{}", "order"))
    frame.with_columns(
        sku=pl.format("SKU-{}", "sku"), quantity=pl.col("sku") % 7 + 1, price=pl.col("sku") / 100
    ).sink_csv(path)


def with_polars(path: Path) -> int:
    return len(pl.read_csv(path, columns=["order", "sku"]).group_by("order").agg("sku"))


def with_basketry(path: Path) -> int:
    return len(bk.transactions(path, basket="order", item="sku"))


def best_time(work: Callable[[], object], repeats: int, clock: str) -> float:
    now = getattr(time, clock)
    times = []
    for _ in range(repeats):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


def measure(read: Callable[[Path], int], path: Path, clock: str) -> tuple[int, float, float]:
    """The number of baskets, the seconds, and this process's peak memory in MB."""
    baskets = read(path)
    megabytes = lifetime_peak() / 1e6
    return baskets, best_time(lambda: read(path), 2, clock), megabytes


def compare_files(sizes: list[int], clock: str) -> bool:
    met = True
    print("     lines  order    ids      Polars  basketry  ratio  Polars MB  basketry MB")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "sales.csv"
        for lines in sizes:
            for order, ids in product(("sorted", "shuffled"), ("number", "text")):
                in_new_process(write_sales, path, lines, order == "shuffled", ids == "text")
                expected, theirs, their_peak = in_new_process(measure, with_polars, path, clock)
                found, ours, our_peak = in_new_process(measure, with_basketry, path, clock)
                assert found == expected
                met &= ours <= TARGET_RATIO * theirs or lines < max(sizes)
                print(
                    f"{lines:10,}  {order:8} {ids:6} "
                    f"{theirs:6.2f}s {ours:8.2f}s {ours / theirs:6.2f} "
                    f"{their_peak:10.0f} {our_peak:12.0f}"
                )
    return met


def compare_lists(clock: str) -> None:
    rng = np.random.default_rng(0)
    cases = {
        "10 ints": [[1, 2, 3, 4, 5]] * 2,
        "3 million ints below 130": rng.integers(130, size=(70_000, 43)).tolist(),
        "3 million ints below 20,000": rng.integers(ITEMS, size=(300_000, 10)).tolist(),
        "1 million words": rng.integers(ITEMS, size=(100_000, 10)).astype(str).tolist(),
    }
    for name, rows in cases.items():
        ours = best_time(lambda rows=rows: bk.transactions(rows), 4, clock)
        theirs = best_time(lambda rows=rows: pa.array(rows), 2, clock)
        print(f"{name:28} basketry {1000 * ours:7.2f} ms   pyarrow.array {1000 * theirs:7.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[1_000_000, 10_000_000])
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    arguments = parser.parse_args()
    clock = "process_time" if arguments.cpu else "perf_counter"
    met = compare_files(arguments.lines, clock)  # First: a child inherits this process's peak.
    compare_lists(clock)
    if not met:
        sys.exit(f"Reading took over {TARGET_RATIO} times as long as with Polars.")


if __name__ == "__main__":
    main()
