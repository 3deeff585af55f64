"""Mine itemsets with `basketry.spark.FPGrowth` and with MLlib's, in one Spark session.

Both start from the same cached DataFrame, after warming up on a sample of it. The time covers `fit`
and a sum of hashes of all `freqItemsets`, by which the results are compared. The last column has
the bytes of rows that basketry sends to its groups, before Spark compresses them. The exit status
is 1 if any results differ.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml import fpm
from pyspark.sql import DataFrame, functions

import basketry as bk
from basketry.spark import FPGrowth
from benchmarks.datasets import read_lists, workloads
from benchmarks.generated import generated_baskets
from benchmarks.tables import Table, print_machine, ratio, seconds
from tests.spark_session import start_spark

_PUBLIC = ("retail", "T10I4D100K")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.spark_itemsets", description=__doc__
    )
    parser.add_argument(
        "--baskets", type=int, default=100_000, help="the size of the generated set"
    )
    parser.add_argument("--support", type=float, default=0.002, help="for the generated set")
    parser.add_argument("--file", nargs="+", default=[*_PUBLIC, "generated"])
    parser.add_argument("--level", nargs="+", default=["everyday"], choices=["everyday", "hard"])
    parser.add_argument("--memory", default="6g", help="the heap of the JVM")
    options = parser.parse_args()

    print_machine(["pyspark"])
    columns = ("baskets", "min_count", "itemsets", "equal", "basketry", "MLlib", "speed-up")
    table = Table({"data": -10, **dict.fromkeys(columns, 9), "groups": 6, "sent per basket": 6})
    all_equal = True
    with (
        tempfile.TemporaryDirectory() as folder,
        start_spark(f"local[{os.cpu_count()}]", folder, options.memory) as spark,
    ):
        for name in options.file:
            path = Path(folder, f"{name}.parquet")
            thresholds = _write(path, name, options)
            frame = spark.read.parquet(str(path)).repartition(os.cpu_count()).cache()
            n_baskets = frame.count()
            for min_count in thresholds:
                # Half a basket under the threshold, since MLlib rounds a product of floats up.
                support = (min_count - 0.5) / n_baskets
                digest, our_time = _timed(FPGrowth, frame, support)
                sent = _sent(frame, min_count, n_baskets)
                theirs, their_time = _timed(fpm.FPGrowth, frame, support)
                all_equal &= (equal := digest == theirs)
                table.row(
                    name,
                    *(f"{number:,}" for number in (n_baskets, min_count, digest[0])),
                    "yes" if equal else "NO",
                    seconds(our_time),
                    seconds(their_time),
                    ratio(their_time / our_time),
                    *sent,
                )
            frame.unpersist()
    return 0 if all_equal else 1


def _write(path: Path, name: str, options: argparse.Namespace) -> list[int]:
    """Save a data set for Spark to read, and return its thresholds."""
    schema = pa.schema({"items": pa.list_(pa.int32())})
    if name == "generated":
        thresholds, batches = (
            [round(options.baskets * options.support)],
            _generated(options.baskets),
        )
    else:
        own = [
            w for w in workloads() if (w.name, w.task) == (name, "all") and w.level in options.level
        ]
        thresholds = sorted((workload.min_count for workload in own), reverse=True)
        batches = iter([read_lists(own[0].file)])
    with pq.ParquetWriter(path, schema) as file:
        for lists in batches:
            file.write_table(pa.table([lists], schema=schema))
    return thresholds


def _generated(n_baskets: int) -> Iterator[Any]:
    for baskets in generated_baskets(n_baskets):
        yield pa.ListArray.from_arrays(baskets.offsets.astype("int32"), baskets.values)


def _timed(miner: Any, frame: DataFrame, support: float) -> tuple[tuple[int, ...], float]:
    # Spark ends Python workers that idle for a minute, so each warms up right before its turn.
    _digest(miner(minSupport=0.01).fit(frame.sample(10_000 / frame.count(), seed=0)).freqItemsets)
    start = time.perf_counter()
    return _digest(miner(minSupport=support).fit(frame).freqItemsets), time.perf_counter() - start


def _digest(found: DataFrame) -> tuple[int, ...]:
    hashes = functions.xxhash64(functions.sort_array("items"), "freq").cast("decimal(38)")
    return tuple(found.select(functions.count("*"), functions.sum(hashes)).first())


def _sent(frame: DataFrame, min_count: int, n_baskets: int) -> tuple[int, str]:
    parcels = bk.itemsets(frame, min_count=min_count).source
    sums = parcels.select(functions.max("group") + 1, functions.sum(functions.length("data")))
    n_groups, n_bytes = sums.first()
    return n_groups, f"{n_bytes / n_baskets:.0f} bytes"


if __name__ == "__main__":
    raise SystemExit(main())
