import _thread
import io
import re
import signal
import subprocess
import sys
import threading
from collections import Counter

import numpy as np
import pytest

import basketry as bk
from basketry import free_memory
from basketry.cli.process import run
from basketry.data import delimited, texts
from basketry.data.large import model as large_model
from basketry.data.large import opening
from basketry.mining.itemsets import ladder
from basketry.mining.resources import Resources
from basketry.waiting import interruptibly
from tests import oracle

MB = 10**6
LONG_AND_SHORT = [list(range(100)), list(range(8))]
DENSE = [np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((300, 70)) < 0.8]


@pytest.mark.parametrize("seed", range(5))
def test_the_ladder_counts_exactly_and_then_says_more_than(seed, monkeypatch):
    monkeypatch.setattr(ladder, "_MOST_ITEMSETS", 60)
    rows = [
        np.flatnonzero(row).tolist() for row in np.random.default_rng(seed).random((40, 9)) < 0.5
    ]
    summary = bk.transactions(rows).summary()
    *exact, last = summary.ladder
    for rung in exact:
        assert rung.exact
        assert 0 < rung.itemsets == len(oracle.itemsets(rows, rung.min_count))
        assert rung.itemsets == bk.count_itemsets(rows, min_support=rung.min_support)
    assert len(exact) > 1
    assert not last.exact
    assert last.itemsets == 60 < len(oracle.itemsets(rows, last.min_count))
    assert str(summary).endswith("more than 60")


def test_the_ladder_of_extreme_data():
    assert bk.transactions([[], []]).summary().ladder == []
    assert bk.transactions([["tea"]]).summary().ladder == [(0.9, 1, 1, True)]
    assert bk.transactions([list(range(500))]).summary().ladder == [(0.9, 1, 100_000, False)]


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/jobs/one",
            {
                "jobs/one/memory.max": "max",
                "jobs/memory.max": 400 * MB,
                "jobs/memory.current": 300 * MB,
                "jobs/memory.stat": f"anon {200 * MB}\ninactive_file {100 * MB}",
            },
        ),
        ("0::/", {"memory.max": 900 * MB, "memory.high": 250 * MB, "memory.current": 50 * MB}),
        (
            "5:cpu:/\n4:memory:/docker/seen/as/root\n0::/",
            {"memory/memory.limit_in_bytes": 300 * MB, "memory/memory.usage_in_bytes": 100 * MB},
        ),
    ],
)
def test_the_default_limit_heeds_control_groups(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(free_memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(free_memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(free_memory, "_capped_groups", free_memory._capped_groups.__wrapped__)
    assert Resources.of(None, None, None).memory_limit == 50 * MB


CAPPED = """
import resource, sys, psutil, pytest
import basketry as bk
from basketry.mining.resources import Resources

rows = [list(range(100)), list(range(8))]
bk.rules(rows, min_count=2)
cap = getattr(psutil.Process().memory_info(), sys.argv[2]) + 400_000_000
resource.setrlimit(getattr(resource, sys.argv[1]), (cap, cap))
assert 80e6 < Resources.of(None, None, None).memory_limit <= 101e6
with pytest.raises(bk.TooManyPatterns, match="min_count=2 fits"):
    bk.itemsets(rows, min_count=1, threads=1)
assert len(bk.itemsets([list(range(20))], min_count=1, threads=1, memory_limit="1TB")) == 2**20 - 1
with pytest.raises(bk.TooManyPatterns, match="Memory ran out.*min_count=2 fits"):
    bk.itemsets(rows, min_count=1, threads=1, memory_limit="1TB")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these caps")
@pytest.mark.parametrize("cap", [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_under_ulimit(cap):
    done = subprocess.run([sys.executable, "-c", CAPPED, *cap], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (bk.itemsets, {}),
        (bk.itemsets, {"kind": "closed"}),
        (bk.itemsets, {"where": "count(items) >= 2"}),
        (bk.itemsets, {"algorithm": "apriori"}),
        (bk.rules, {"min_confidence": 0.8}),
    ],
)
def test_a_refusal_names_a_threshold_that_fits(verb, options):
    options = {"data": bk.transactions(DENSE), "memory_limit": "2MB", **options}
    with pytest.raises(bk.TooManyPatterns, match="memory_limit") as refusal:
        verb(min_count=5, **options)
    count, rows = re.search(r"min_count=(\d+) fits, with ([\d,]+)", str(refusal.value)).groups()
    assert f"{len(verb(min_count=int(count), **options)):,}" == rows


def test_a_refused_stream_leaves_no_file(tmp_path):
    stream = bk.rules.stream(LONG_AND_SHORT, min_count=1, memory_limit="5MB")
    with pytest.raises(bk.TooManyPatterns, match="min_count=2 fits, with 6,050 rules"):
        stream.write(tmp_path / "rules.parquet")
    assert not list(tmp_path.iterdir())


def test_a_refusal_gives_the_size():
    with pytest.raises(bk.TooManyPatterns, match=f"at least {2**100 - 1:,} itemsets.*closed.*top"):
        bk.itemsets([list(range(100))], min_count=1, memory_limit="10MB")


def test_two_very_long_baskets_have_one_closed_set():
    (only,) = bk.itemsets([list(range(20_000))] * 2, min_count=1, kind="closed")
    assert (only["items"], only["count"]) == (list(range(20_000)), 2)


@pytest.fixture
def ctrl_c():
    """A process that a shell starts in the background ignores SIGINT."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c")
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("job", ["count", "maximal", "write"])
def test_ctrl_c_ends_an_endless_search_and_its_threads(job, threads, tmp_path):
    tx, options = bk.transactions(DENSE), {"min_count": 2, "threads": threads}
    jobs = {
        "count": lambda data: bk.count_itemsets(data, **options),
        "maximal": lambda data: sum(map(len, bk.itemsets.stream(data, kind="maximal", **options))),
        "write": lambda data: bk.itemsets.stream(data, **options).write(tmp_path / "a.parquet"),
    }
    assert jobs[job]([[1], [1]]) == 1
    files, before = {file: file.read_bytes() for file in tmp_path.iterdir()}, threading.enumerate()
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        jobs[job](tx)
    timer.join()
    assert set(threading.enumerate()) <= set(before)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == files
    assert bk.count_itemsets(tx, min_count=1, max_length=1) == 70


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_does_not_wait_for_a_call_that_cannot_be_stopped():
    release, ended = threading.Event(), threading.Event()

    def stuck():
        _thread.interrupt_main()
        release.wait(60)
        ended.set()

    with pytest.raises(KeyboardInterrupt):
        interruptibly(stuck)
    assert not ended.is_set()
    release.set()
    assert interruptibly(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        interruptibly(lambda: 1 / 0)


@pytest.mark.parametrize(("free", "is_loaded"), [(1000 * MB, True), (1000, False)])
def test_a_large_table_is_read_only_once_if_it_fits(free, is_loaded, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "LARGE_BYTES", 1)
    monkeypatch.setattr(large_model, "free_memory", lambda: free)
    (tmp_path / "sales.csv").write_text("order,sku\n" + "1,tea\n1,jam\n2,tea\n" * 20)
    tx = bk.transactions(tmp_path / "sales.csv", basket="order", item="sku")
    assert (len(tx), tx.item_counts()) == (2, {"tea": 2, "jam": 1})
    assert (type(tx) is bk.Transactions) == is_loaded


@pytest.mark.parametrize("quote", ["", '"'])
def test_reading_in_blocks_loses_nothing(quote, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_ROWS", 7)
    monkeypatch.setattr(texts, "_PIECE_CELLS", 13)
    monkeypatch.setattr(texts, "_PIECE_CHARACTERS", 50)
    rows = [[f"p{(at * n) % (at + 3)}" for n in range(at % 5 + 1)] for at in range(200)]
    text = "\n".join(",".join(f"{quote}{item}{quote}" for item in row) for row in rows)
    tx = bk.transactions(io.StringIO(f"Shop\n\n{text}"), layout="baskets")
    assert (len(tx), tx.item_counts()) == (200, Counter(i for row in rows for i in set(row)))


@pytest.mark.parametrize(
    ("verb", "options", "reason"),
    [
        ("itemsets", {"min_count": 4}, "begin at min_count=3"),
        ("itemsets", {"min_count": 1, "min_length": 3}, "at any threshold"),
        ("rules", {"min_count": 3}, "begin at min_count=2"),
        ("rules", {"min_count": 1, "min_confidence": 0.9}, "min_confidence=0.66"),
    ],
)
def test_an_empty_result_says_why(verb, options, reason, tmp_path, capsys):
    path = tmp_path / "baskets.csv"
    path.write_text("tea,jam\njam,tea\ntea\njam\n")
    found = getattr(bk, verb)(path, **options)
    assert len(found) == 0
    assert reason in str(found.notes)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert run([verb, str(path), *flags]) == 0
    assert re.sub(r"min_(\w+)=", r"--min-\1 ", reason) in capsys.readouterr().err


def test_default_rules_that_all_tie_are_refused_with_advice_that_works():
    baskets = [list(range(2000))] * 2 + [[2000, 2001]] * 2 + [[item] for item in range(2000)]
    with pytest.raises(bk.TooManyPatterns, match=r"with a count of 2, .* max_basket_size"):
        bk.rules(baskets, memory_limit=10 * MB)
    assert len(bk.rules(bk.transactions(baskets, max_basket_size=100), memory_limit=10 * MB)) == 1
    assert len(bk.rules(baskets, where="set(items) <= {0, 1, 2}", memory_limit=10 * MB)) == 2
