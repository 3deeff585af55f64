"""Mining on two executor processes gives the answers of one machine, and those of MLlib."""

import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import polars as pl
import psutil
import pytest

import basketry as bk
from tests import oracle
from tests.conftest import ROOT, itemset_table
from tests.spark_session import start_spark, why_no_spark
from tests.test_disk import PRICES, many_baskets, rule_table
from tests.test_docs import run_examples

pytestmark = [
    pytest.mark.spark,
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]

BASKETS = many_baskets(600, 25)
# The optimising compiler of the JVM costs these short jobs more than it saves.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if reason := why_no_spark():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.sql.shuffle.partitions": "2",
        "spark.default.parallelism": "2",
        "spark.locality.wait": "0",
        "spark.shuffle.io.maxRetries": "0",
        "spark.driver.extraJavaOptions": f"{QUICK_START} -Djava.io.tmpdir={folder}",
        "spark.executor.extraJavaOptions": QUICK_START,
    }
    with start_spark("local-cluster[2,1,600]", folder, **settings) as session:
        yield session


@pytest.fixture(scope="module")
def both(spark):
    """The same baskets, on the cluster and here."""
    frame = spark.createDataFrame(pl.DataFrame({"items": BASKETS}).to_arrow()).repartition(2)
    return [bk.transactions(data, attributes=PRICES) for data in (frame.cache(), BASKETS)]


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_each_kind_equals_the_oracle(kind, both):
    found = bk.itemsets(both[0], min_count=12, kind=kind, partitions=3)
    rows = found.to_spark().collect()
    table = {frozenset(row["items"]): row["count"] for row in rows}
    assert (table, len(rows)) == (oracle.itemsets(BASKETS, 12, kind=kind), len(table))
    assert {row["support"] * 600 - row["count"] < 1e-9 for row in rows} == {True}


@pytest.mark.parametrize(
    "asked",
    [
        {"kind": "closed", "where": "sum(price) >= 9 and 2 not in items"},
        {"where": "avg(price) > 3", "min_length": 2, "top": 25},
        {"min_count": 601},
    ],
)
def test_constraints_give_the_answer_of_one_machine(asked, both):
    there, here = (bk.itemsets(tx, **{"min_count": 4, **asked}) for tx in both)
    assert itemset_table(there) == itemset_table(here)
    assert there.settings == here.settings


@pytest.mark.parametrize(
    "asked",
    [
        {"min_confidence": 0.4, "partitions": 4},
        {"where": "sum(price) >= 12 and 0 in rhs and lift > 1", "min_length": 3},
        {"top": 15, "by": "confidence", "max_rhs": 1},
    ],
)
def test_rules_are_those_of_one_machine(asked, both):
    there = bk.rules(both[0], min_count=6, **asked)
    here = bk.rules(both[1], min_count=6, **{**asked, "partitions": None})
    assert rule_table(there) == rule_table(here) != []


def test_a_result_is_used_without_collecting_it(both, tmp_path):
    there, here = (bk.itemsets(tx, min_count=9).filter("length > 1") for tx in both)
    assert len(there) == len(here)
    best = there.sort("length", "count").head(5).to_polars()
    assert best.equals(here.sort("length", "count", "items").head(5).to_polars())
    there.with_columns("length").sort("count").write(tmp_path / "sets.parquet")
    written = pl.read_parquet(tmp_path / "sets.parquet" / "*.parquet")
    assert written["count"].to_list() == here.sort()["count"].to_list()
    assert written["length"].sum() == here["length"].sum()


def test_a_long_table_of_text(spark):
    lines = [(n, f"é{item}", item % 7) for n, row in enumerate(BASKETS) for item in row]
    table = pl.DataFrame([*lines, (999, None, 1)], ["Order", "a.b", "qty"], orient="row")
    frame = spark.createDataFrame(table.to_arrow())
    options = {"basket": "order", "item": "a.b", "quantity": "qty", "max_basket_size": 5}
    there, here = (bk.transactions(data, **options) for data in (frame, table))
    assert len(there) == len(here)
    found = bk.itemsets(there, min_count=5)
    assert itemset_table(found) == itemset_table(bk.itemsets(here, min_count=5))
    with pytest.raises(bk.BasketryError, match=r"^Column 'a.b' is empty in .* IS NOT NULL'\.$"):
        bk.transactions(frame, basket="a.b", item="qty")
    with pytest.raises(bk.BasketryError, match="basket= and item="):
        bk.itemsets(frame, min_count=5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tx: bk.itemsets(tx), "give a threshold"),
        (lambda tx: bk.itemsets(tx, min_count=5, algorithm="apriori"), "no option 'algorithm'"),
        (lambda tx: bk.itemsets(tx, min_count=5, kind="generators"), "On Spark, kind"),
        (lambda tx: bk.rules(bk.itemsets(tx, min_count=5)), "from the baskets"),
        (lambda tx: bk.rules(tx, min_count=5, where="customers > 1"), "lists baskets"),
        (lambda tx: bk.count_itemsets(tx, min_count=5), "on a Spark cluster"),
    ],
)
def test_what_does_not_run_on_spark_is_refused(call, message, both):
    with pytest.raises(bk.BasketryError, match=message):
        call(both[0])


def test_fpgrowth_replaces_that_of_mllib(spark, tmp_path):
    from pyspark.ml import Pipeline, PipelineModel, fpm

    from basketry.spark import FPGrowth

    baskets = [sorted({f"i{item}" for item in row}) for row in BASKETS[:300]] + [None]
    table = pl.DataFrame({"id": range(301), "bought": baskets})
    frame = spark.createDataFrame(table.to_arrow())
    # In floats, 0.07 * 300 is just over 21.
    params = {"itemsCol": "bought", "minSupport": 0.07, "minConfidence": 0.5}
    theirs = fpm.FPGrowth(**params).fit(frame)
    Pipeline(stages=[FPGrowth(**params)]).fit(frame).save(str(tmp_path / "model"))
    pipeline = PipelineModel.load(str(tmp_path / "model"))

    def rows(found):
        cells = ([sorted(c) if isinstance(c, list) else c for c in row] for row in found.collect())
        return found.dtypes, sorted(cells)

    (ours,) = pipeline.stages
    assert rows(ours.freqItemsets) == rows(theirs.freqItemsets)
    assert rows(ours.associationRules) == rows(theirs.associationRules)
    predicted = rows(pipeline.transform(frame))
    assert predicted == rows(theirs.transform(frame))
    assert any(prediction for _, _, prediction in predicted[1])


def test_the_examples_of_the_manual(spark):
    assert len(run_examples(ROOT / "docs" / "spark.md", "needs spark")["rules"]) > 0


def test_workers_keep_their_kernels_from_task_to_task(both):
    found = bk.itemsets(both[0], min_count=12, partitions=8)

    def reporting(batches):
        import pyarrow as pa

        from basketry.engine.itemsets.walk import walk

        before = len(walk._compiled)
        list(search(batches))
        yield pa.record_batch({"pid": [os.getpid()], "loaded": [len(walk._compiled) > before]})

    search = found.search
    tasks = found.source.mapInArrow(reporting, "pid long, loaded boolean").collect()
    loaders = [pid for pid, loaded in tasks if loaded]
    assert len(tasks) == 8
    assert len(loaders) == len(set(loaders)) <= 4


def test_a_repeated_task_sends_the_same_bytes(spark):
    frames = (
        spark.createDataFrame(pl.DataFrame({"items": rows}).to_arrow())
        for rows in (BASKETS, BASKETS[::-1])
    )
    first, second = (bk.itemsets(f.coalesce(1), min_count=9).source.collect() for f in frames)
    assert first == second != []


def test_a_run_survives_the_loss_of_an_executor(both, tmp_path):
    found = bk.itemsets(both[0], min_count=4, kind="closed", partitions=4)
    search, mark, tester = found.search, str(tmp_path / "killed"), os.getpid()

    def losing_one(batches):
        """The first task to have mined something kills the executor that it runs in."""
        for chunk in search(batches):
            yield chunk
            try:
                Path(mark).touch(exist_ok=False)
            except FileExistsError:
                continue
            parents = psutil.Process().parents()
            executor = next(p for p in parents if "ExecutorBackend" in " ".join(p.cmdline()))
            assert tester in [p.pid for p in executor.parents()]
            Path(mark).write_text(str(executor.pid))
            executor.send_signal(signal.SIGKILL)
            time.sleep(1)
            os._exit(1)

    table = itemset_table(replace(found, search=losing_one))
    assert not psutil.pid_exists(int(Path(mark).read_text()))
    assert table == itemset_table(bk.itemsets(both[1], min_count=4, kind="closed"))
