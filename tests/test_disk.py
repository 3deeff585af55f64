"""Projection to disk gives the answer of the search in memory, and leaves nothing behind."""

import gc
import os
import random
import shutil
import sys
import tempfile
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

import basketry as bk
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.mining import disk
from basketry.projection import splitting
from basketry.projection.groups import Census, Groups
from basketry.projection.tasks import Task, no_rows
from tests import oracle
from tests.conftest import itemset_table

each_way = pytest.mark.parametrize("way", ["parallel", "partition"])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's open files")
PRICES = {"price": {item: (item * 7) % 11 - 2 for item in range(40)}}


def rule_table(result):
    rows = result.with_columns("lhs_count", "rhs_count").to_polars().rows()
    return sorted((tuple(lhs), tuple(rhs), *numbers) for lhs, rhs, *numbers in rows)


def scratch_files(folder):
    """The sizes of the open files that were made in a folder."""
    handles = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]  # noqa: PTH208
    mine = [path for path in handles if os.path.realpath(path).startswith(f"{folder}/")]
    return [os.stat(path).st_size for path in mine]  # noqa: PTH116


def many_baskets(n_rows=3000, n_items=40):
    rng = random.Random(5)
    chances = [1 / (2 + item) for item in range(n_items)]
    return [rng.choices(range(n_items), chances, k=rng.randint(0, 9)) for _ in range(n_rows)]


def with_room(monkeypatch, room):
    monkeypatch.setattr(splitting.Splitter, "room", room)


@pytest.mark.kernels
@each_way
@pytest.mark.parametrize("kind", ["all", "closed", "maximal", "generators"])
def test_every_kind_equals_the_oracle_however_often_it_is_split(way, kind, monkeypatch):
    for seed in range(24):
        with_room(monkeypatch, [100, 600, 2000][seed % 3])
        baskets = oracle.random_baskets(seed, items=seed % 7 + 1)
        weights = oracle.random_weights(seed, len(baskets)) if seed % 2 else None
        tx = bk.transactions(baskets, weight=weights)
        asked = {
            "kind": kind,
            "min_length": 1 + (seed % 5 == 0),
            "max_length": [None, 3][seed % 4 == 1],
        }
        min_count = max(len(tx) // random.Random(seed).choice([2, 5, 50]), 1)
        expected = oracle.itemsets(baskets, min_count, weights, **asked)
        asked |= {"min_count": min_count, "projection": way}
        assert itemset_table(bk.itemsets(tx, **asked)) == expected, seed
        assert bk.count_itemsets(tx, **asked) == len(expected), seed


@each_way
@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
@pytest.mark.parametrize(
    "where",
    [
        "sum(price) <= 9 and 1 not in items",
        "7 in items or 30 in items",
        "avg(price) > 4",
        "count > 70",
    ],
)
def test_where_gives_the_answer_in_memory(way, kind, where, monkeypatch):
    with_room(monkeypatch, 60_000)
    tx = bk.transactions(many_baskets(), attributes=PRICES)
    asked = {"min_count": 25, "kind": kind, "where": where}
    expected = itemset_table(bk.itemsets(tx, **asked))
    assert itemset_table(bk.itemsets(tx, projection=way, **asked)) == expected
    assert expected or kind == "maximal"


@pytest.mark.parametrize(
    "asked",
    [
        {"min_count": 20, "min_confidence": 0.3},
        {"min_count": 20, "min_length": 4},
        {"min_count": 20, "where": "sum(price) >= 12 and 0 in rhs"},
        {"top": 30},
    ],
)
def test_rules_are_those_in_memory(asked, monkeypatch):
    with_room(monkeypatch, 100_000)
    tx = bk.transactions(many_baskets(), attributes=PRICES)
    expected = rule_table(bk.rules(tx, **asked))
    assert rule_table(bk.rules(tx, projection="partition", **asked)) == expected != []


@pytest.mark.parametrize(
    "asked", [{}, {"top": 300, "min_length": 2}, {"kind": "maximal", "top": 9}]
)
def test_the_commonest_sets_need_no_threshold(asked):
    tx = bk.transactions(many_baskets(1000, 200))
    on_disk = bk.itemsets(tx, projection="parallel", **asked)
    assert on_disk.to_polars().equals(bk.itemsets(tx, **asked).to_polars())


def test_countless_ties_for_the_top_are_refused(monkeypatch):
    monkeypatch.setattr("basketry.mining.itemsets.top._MOST_LISTED_TIES", 1000)
    with pytest.raises(bk.TooManyPatterns, match="tie for the last places, with a count of 300"):
        bk.itemsets([list(range(70))] * 300, projection="parallel")


def test_equal_rows_do_not_make_a_projection_for_every_subset():
    tx = bk.transactions([list(range(70))] * 300)
    assert (
        bk.count_itemsets(tx, min_count=1, projection="parallel", memory_limit=400_000) == 2**70 - 1
    )


def test_baskets_in_memory_are_projected_if_their_search_would_not_fit(monkeypatch):
    monkeypatch.setattr(disk, "_SMALL_SEARCH", 0)
    tx = bk.transactions(many_baskets())
    found = bk.itemsets(tx, min_count=200, memory_limit=100_000)
    assert "from disk" in found.notes[0]
    assert itemset_table(found) == itemset_table(bk.itemsets(tx, min_count=200))


def test_the_planner_saves_disk_when_it_is_short_and_says_so(monkeypatch):
    counts = np.arange(1000, 100, -10)
    task, census = Task.of(no_rows(90), ItemsetQuery(1), counts), Census(counts, 5000, 5000)
    for free, way in ((10**9, "parallel"), (10**5, "partition")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        assert splitting.Splitter(10**6).plan(task, census)[0] == way
    found = bk.itemsets(many_baskets(), min_count=50, projection="partition")
    assert "partition projection" in found.notes[0]


def test_groups_get_about_equal_work(shared_data):
    tx = bk.transactions(shared_data / "baskets" / "retail.dat.gz")
    task = Task.of(no_rows(len(tx.labels)), ItemsetQuery(20), tx.counts)
    groups = Groups.of(task, Census(tx.counts, len(tx), len(tx)), room=1e9, least=8, most=8)
    ranks = np.full(len(tx.labels), len(task.ranked))
    ranks[task.ranked] = np.arange(len(task.ranked))
    # An item's work is taken to be the commoner items that stand beside it.
    owners, own_ranks = tx.baskets.owners(), ranks[tx.baskets.values]
    order = np.lexsort((own_ranks, owners))
    work = np.bincount(own_ranks[order], np.arange(len(order)) - tx.baskets.offsets[owners] + 1)
    shares = [work[first:stop].sum() for first, stop in pairwise(groups.cuts)]
    assert len(shares) == 8
    assert max(shares) < 1.6 * np.mean(shares)


@linux_only
def test_partition_projection_needs_less_disk(tmp_path, monkeypatch):
    with_room(monkeypatch, 200_000)
    tx, peaks = bk.transactions(many_baskets()), {}
    for way in ("parallel", "partition"):
        stream = bk.itemsets.stream(tx, min_count=25, projection=way, scratch=tmp_path)
        peaks[way] = max(sum(scratch_files(tmp_path)) for _ in stream)
    assert 0 < peaks["partition"] < 0.6 * peaks["parallel"]


@linux_only
@each_way
@pytest.mark.parametrize("fault", [None, KeyboardInterrupt, RuntimeError])
def test_scratch_files_go_however_the_search_ends(way, fault, tmp_path, monkeypatch):
    seen, projection = [], Task.projection

    def watched(task, rows):
        seen.extend(scratch_files(tmp_path))
        if fault:
            raise fault
        return projection(task, rows)

    monkeypatch.setattr(Task, "projection", watched)
    gc.disable()
    try:
        bk.itemsets(many_baskets(200), min_count=5, projection=way, scratch=tmp_path)
    except (KeyboardInterrupt, RuntimeError):
        assert scratch_files(tmp_path) == []
    finally:
        gc.enable()
    assert sum(seen) > 0
    assert scratch_files(tmp_path) == list(tmp_path.iterdir()) == []


@linux_only
def test_a_full_disk_is_explained(monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "r+b", 0))  # noqa: PTH123, SIM115
    with pytest.raises(bk.BasketryError, match=r"is full\. .* scratch="):
        bk.itemsets(many_baskets(), min_count=5, projection="parallel")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"scratch": "no/such/folder"}, "folder that exists"),
        ({"projection": "sideways"}, "parallel"),
        ({"projection": "parallel", "algorithm": "eclat"}, "default search"),
    ],
)
def test_wrong_options_are_refused(asked, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.itemsets([[1, 2]], min_count=1, **asked)
