"""Mine a generated file from disk and in memory, and compare time, peak memory and result.

Items are eight-digit product codes. Each run is a new process, timed from opening the file to the
finished result, with kernels already compiled. The limit is a quarter of the file's size. A file
of a tenth of the size is mined under the same limit, to show how time grows. The exit status is 1
if the results differ. `--gigabytes 4` needs about 10 GB of memory for the run in memory, and as
much free disk.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import basketry as bk
from benchmarks.generated import N_ITEMS, generated_baskets
from benchmarks.processes import in_new_process, lifetime_peak
from benchmarks.tables import Table, megabytes, print_machine, ratio, seconds

_NO_LIMIT = 10**15
_SPREAD = 1_000_003


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak: int
    found: pl.DataFrame
    how: str


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.disk", description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--layout", choices=["baskets", "long"], default="baskets")
    parser.add_argument("--min-support", type=float, default=0.0005)
    parser.add_argument("--kind", default="all")
    parser.add_argument("--projection", default="auto")
    options = parser.parse_args()
    size = int(options.gigabytes * 1e9)
    reading = {"basket": "basket", "item": "item"} if options.layout == "long" else {}
    asked = {"min_support": options.min_support, "kind": options.kind}
    on_disk = {**asked, "memory_limit": size // 4, "projection": options.projection}

    print_machine()
    columns = ("file MB", "limit MB", "time", "CPU time", "per GB", "peak MB", "itemsets")
    table = Table({**dict.fromkeys(columns, 8), "how": -40})
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv" if reading else "baskets.dat")
        _write(path, 40_000_000, options.layout)
        _run(path, reading, {**on_disk, "memory_limit": "50MB"})  # Compiles.
        for n_bytes, ways in (
            (size // 10, [on_disk]),
            (size, [on_disk, {**asked, "memory_limit": _NO_LIMIT}]),
        ):
            n_bytes = _write(path, n_bytes, options.layout)
            for way in ways:
                runs.append(run := _run(path, reading, way))
                table.row(
                    megabytes(n_bytes),
                    megabytes(way["memory_limit"] if way is on_disk else None),
                    *map(seconds, (run.seconds, run.cpu_seconds, run.seconds / n_bytes * 1e9)),
                    megabytes(run.peak),
                    f"{len(run.found):,}",
                    run.how,
                )
    _, disk, memory = runs
    equal = disk.found.equals(memory.found)
    print(
        f"\nFrom disk: {ratio(disk.seconds / memory.seconds)} the time in memory "
        f"({ratio(disk.cpu_seconds / memory.cpu_seconds)} the CPU time). "
        f"The results are {'equal' if equal else 'NOT equal'}."
    )
    return 0 if equal else 1


def _write(path: Path, n_bytes: int, layout: str) -> int:
    """A file of at least this size. In a long one, the lines of a basket lie far apart."""
    codes = np.char.add((10_000_000 + 4_001 * np.arange(N_ITEMS)).astype("S8"), b" ").astype("S9")
    with path.open("wb") as file:
        file.write(b"basket,item\n" * (layout == "long"))
        n_written = 0
        for baskets in generated_baskets(n_bytes):
            if layout == "long":
                order = np.arange(len(baskets.values)) * _SPREAD % len(baskets.values)
                items = 10_000_000 + 4_001 * baskets.values
                lines = pl.DataFrame({"basket": n_written + baskets.owners(), "item": items})
                file.write(lines[order].write_csv(include_header=False).encode())
            else:
                text = codes[baskets.values].view(np.uint8)
                text[9 * baskets.offsets[1:] - 1] = ord("\n")
                file.write(text)
            n_written += len(baskets)
            if file.tell() >= n_bytes:
                break
        return file.tell()


def _run(path: Path, reading: dict[str, Any], asked: dict[str, Any]) -> Run:
    return in_new_process(_mine, path, reading, asked, method="forkserver")


def _mine(path: Path, reading: dict[str, Any], asked: dict[str, Any]) -> Run:
    mine, read = bk.itemsets, bk.transactions
    start, cpu_start = time.perf_counter(), time.process_time()
    found = mine(read(path, **reading), **asked)
    spent = time.perf_counter() - start, time.process_time() - cpu_start
    peak = lifetime_peak()
    how = found.notes[0].split("from disk")[1].strip(", .") if found.notes else "in memory"
    frame = found.sort("items").to_polars()
    return Run(*spent, peak, frame, how)


if __name__ == "__main__":
    raise SystemExit(main())
