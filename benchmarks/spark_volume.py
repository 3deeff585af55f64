"""Work out what mining a billion baskets on Spark shuffles, and what its tasks need.

Groups are planned for the item counts of a generated sample, multiplied up. The sample is then
dealt to them and packed by the code that executors run, compressed with LZ4 as Spark's shuffle is,
and the bytes are multiplied up as well. No Spark session is started.
"""

import argparse

import numpy as np
import pyarrow as pa

from basketry.algorithms.rows import Rows
from basketry.engine.columns import concat_columns
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.projection.groups import Census
from basketry.projection.tasks import BYTES_PER_ENTRY, BYTES_PER_ROW, Task, no_rows
from basketry.spark.parcels import packed
from basketry.spark.searching import plan_groups
from benchmarks.generated import N_ITEMS, generated_baskets
from benchmarks.tables import Table

_SAMPLE = 200_000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spark_volume", description=__doc__)
    parser.add_argument("--baskets", type=int, default=10**9)
    parser.add_argument("--min-support", type=float, default=0.0005)
    parser.add_argument("--cores", type=int, default=200)
    options = parser.parse_args()
    total, scale = options.baskets, options.baskets / _SAMPLE
    sample = Rows(concat_columns(list(generated_baskets(_SAMPLE))), np.ones(_SAMPLE, np.int64))
    counts = (np.bincount(sample.baskets.values, minlength=N_ITEMS) * scale).astype(np.int64)
    min_count = round(options.min_support * total)
    mean, n_frequent = len(sample.baskets.values) / _SAMPLE, (counts >= min_count).sum()
    print(f"{total:,} baskets of {mean:.1f} items, {n_frequent:,} frequent items")

    columns = ("Groups", "Bytes per basket", "Shuffle", "With LZ4", "Median group", "Largest")
    table = Table({"Kind": -6, "`memory_limit`": 4, **dict.fromkeys(columns, 7)})
    for kind in ("all", "closed"):
        for gigabytes in (1, 4):
            task = Task.of(no_rows(N_ITEMS), ItemsetQuery(min_count, kind), counts)
            census = Census(counts, total, total)
            groups = plan_groups(task, census, gigabytes * 10**9, options.cores)
            shares = [rows for _, rows in groups.deal(sample)]
            data = [packed({"items": rows.baskets, "weights": rows.weights}) for rows in shares]
            sent = sum(map(len, data)), sum(len(pa.compress(one, "lz4")) for one in data)
            held = [
                BYTES_PER_ENTRY * len(r.baskets.values) + BYTES_PER_ROW * len(r) for r in shares
            ]
            table.row(
                kind,
                f"{gigabytes} GB",
                f"{len(groups):,}",
                round(sent[0] / _SAMPLE),
                *(f"{n * scale / 1e9:.3g} GB" for n in (*sent, np.median(held), max(held))),
            )


if __name__ == "__main__":
    main()
