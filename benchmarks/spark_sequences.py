"""Mine Complete Journey's households beside Spark's PrefixSpan, and compare every pattern.

Events are visits, and items are product categories. Each side gets one thread. The exit status
is 1 if the results differ.
"""

import argparse
import time
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import basketry as bk
from benchmarks.journey import journey_lines
from benchmarks.tables import Table, print_machine, ratio, seconds
from tests.spark_session import start_spark

Sequences = list[list[list[int]]]
Patterns = dict[tuple[tuple[int, ...], ...], int]

_NO_LIMIT = 10_000  # Spark stops at ten items unless told otherwise.


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.spark_sequences", description=__doc__
    )
    parser.add_argument("--min-support", type=float, default=0.65)
    households = _households()
    min_support = parser.parse_args().min_support
    min_count = bk.sequences(households, min_support=min_support).settings["min_count"]

    start = time.perf_counter()
    frame = bk.sequences(households, min_count=min_count, threads=1).to_polars()
    our_seconds = time.perf_counter() - start
    ours = _as_table(frame.select("sequence", "count").rows())
    theirs, their_seconds = _spark(households, min_count)

    print_machine(["pyspark"])
    columns = ("min_count", "patterns", "equal", "basketry", "Spark", "speed-up")
    Table(dict.fromkeys(columns, 9)).row(
        min_count,
        f"{len(ours):,}",
        "yes" if ours == theirs else "NO",
        seconds(our_seconds),
        seconds(their_seconds),
        ratio(their_seconds / our_seconds),
    )
    return 0 if ours == theirs else 1


def _households() -> Sequences:
    lines = journey_lines().drop_nulls("product_category")
    category = pl.col("product_category").rank("dense")
    visits = (
        lines.with_columns(category)
        .group_by("household_id", "transaction_timestamp")
        .agg(pl.col("product_category").unique())
        .sort("household_id", "transaction_timestamp")
    )
    grouped = visits.group_by("household_id", maintain_order=True).agg("product_category")
    return grouped["product_category"].to_list()


def _spark(households: Sequences, min_count: int) -> tuple[Patterns, float]:
    from pyspark.ml.fpm import PrefixSpan

    with TemporaryDirectory() as folder, start_spark("local[1]", folder, "2g") as spark:
        rows = [(events,) for events in households]
        frame = spark.createDataFrame(rows, "sequence array<array<int>>").cache()
        frame.count()
        # Half a sequence under the threshold, since Spark rounds a product of floats up.
        support = (min_count - 0.5) / len(households)
        miner = PrefixSpan(minSupport=support, maxPatternLength=_NO_LIMIT)
        start = time.perf_counter()
        found = miner.findFrequentSequentialPatterns(frame).collect()
        elapsed = time.perf_counter() - start
    return _as_table(found), elapsed


def _as_table(rows: list[Any]) -> Patterns:
    return {tuple(tuple(sorted(event)) for event in pattern): count for pattern, count in rows}


if __name__ == "__main__":
    raise SystemExit(main())
