"""One contract for every method: the oracle's answer, whatever is asked."""

import random
from dataclasses import replace

import numpy as np
import pytest

import basketry as bk
from basketry.algorithms import counter, fpgrowth, output, sampling, vertical
from basketry.algorithms.methods import METHODS, choose_method
from basketry.algorithms.rows import InMemory
from tests import oracle
from tests.conftest import case_baskets, case_itemsets, itemset_table, textbook_cases
from tests.test_rules import rule_table

KINDS = ("all", "closed", "maximal", "generators")
CONSTRAINTS = (
    "sum(price) <= 14",
    "sum(price) >= 16",
    "sum(profit) <= -1",
    "min(price) <= 2",
    "max(price) >= 8 and sum(price) < 22",
    "avg(profit) >= 1",
    "avg(price) <= 4 and range(profit) >= 4",
    "median(price) >= 5",
    "range(price) <= 3",
    "distinct(type) == 2",
    "'x' in type and count(items) <= 3",
    "'y' not in type or sum(price) > 20",
    "price < 8 and count >= 3",
)
RULE_CONSTRAINTS = (
    "3 in rhs and lift > 1",
    "sum(price) <= 14",
    "sum(price) >= 16 and confidence >= 0.5",
    "min(lhs.price) <= 2",
    "avg(profit) >= 0",
    "sum(lhs.price) < min(rhs.price)",
    "'x' not in rhs.type and count(lhs) >= 2",
)
every_method = pytest.mark.parametrize("algorithm", METHODS)


def random_options(algorithm, rng):
    return {
        "dhp": {"buckets": rng.choice([None, 1, 7, 101])},
        "partition": {"partitions": rng.choice([None, 1, 3, 1000])},
        "sampling": {"sample": rng.choice([None, 0.05, 0.5]), "seed": rng.randrange(99)},
        "dic": {"interval": rng.choice([None, 7, 1000]), "look_ahead": rng.random() < 0.7},
        "fpgrowth": {"single_path": rng.random() < 0.7},
    }.get(algorithm, {})


def priced_baskets(seed):
    rng = random.Random(seed)
    return [rng.sample(range(8), rng.randint(1, 7)) for _ in range(14)]


def priced(baskets, seed):
    rng = random.Random(-seed)
    attributes = {
        "price": {item: rng.randint(0, 9) for item in range(8)},
        "profit": {item: rng.randint(-5, 5) for item in range(8)},
        "type": {item: "xyz"[item % 3] for item in range(8)},
    }
    return bk.transactions(baskets, attributes=attributes)


def random_job(seed, **shape):
    baskets = oracle.random_baskets(seed, **shape)
    weights = oracle.random_weights(seed, len(baskets)) if seed % 2 and baskets else None
    tx = replace(bk.transactions(baskets), weights=weights and np.array(weights))
    return baskets, weights, tx, max(1, tx.total * (seed % 5) // 12)


@pytest.mark.kernels
@every_method
def test_every_kind_matches_the_oracle(algorithm):
    for seed in range(24):
        rng = random.Random(seed)
        baskets, weights, tx, min_count = random_job(seed)
        for kind in KINDS:
            asked = {"kind": kind, "min_length": rng.choice([1, 1, 2])}
            asked["max_length"] = rng.choice([None, None, 2, 3])
            options = random_options(algorithm, rng)
            found = bk.itemsets(tx, min_count=min_count, algorithm=algorithm, **asked, **options)
            expected = oracle.itemsets(baskets, min_count, weights, **asked)
            assert itemset_table(found) == expected, (seed, asked, options)
            assert all(items == sorted(items) for items in found.to_polars()["items"].to_list())


@pytest.mark.kernels
@every_method
def test_many_rows_in_many_steps(algorithm, monkeypatch):
    monkeypatch.setattr(counter, "MOST_WALKED_PAIRS", 3)
    monkeypatch.setattr(sampling, "_MOST_GUESSES", 2)
    for module in (fpgrowth, vertical):
        monkeypatch.setattr(module, "STEP_WORK", 50)
    thirds = [slice(0, 64), slice(64, 2200), slice(2200, 4500)]
    monkeypatch.setattr(InMemory, "batches", lambda _: thirds)
    for seed in (1, 2):
        baskets, weights, tx, min_count = random_job(seed, rows=4500, items=7)
        options = {"sample": 0.001} if algorithm == "sampling" else {}
        found = bk.itemsets(tx, min_count=min_count, algorithm=algorithm, **options)
        assert itemset_table(found) == oracle.frequent(baskets, min_count, weights)


@pytest.mark.kernels
@pytest.mark.parametrize("algorithm", ["apriori", "dhp"])
def test_rows_that_are_equal_but_for_rare_items_keep_their_weight(algorithm):
    baskets = oracle.random_baskets(1, rows=20, items=6)
    repeated = [[*basket, 100 + copy] for copy in range(4000) for basket in baskets]
    found = bk.itemsets(repeated, min_count=8000, algorithm=algorithm)
    assert itemset_table(found) == oracle.frequent(baskets, 8000, [4000] * 20)
    assert max(found["items"].list.len()) > 2


@pytest.mark.kernels
@every_method
def test_constraints_only_select(algorithm):
    for seed, where in enumerate(CONSTRAINTS * 2):
        tx, kind = priced(priced_baskets(seed), seed), KINDS[seed % 4 * (seed > 12)]
        found = bk.itemsets(tx, min_count=2, kind=kind, where=where, algorithm=algorithm)
        expected = bk.itemsets(tx, min_count=2, kind=kind).filter(where)
        assert itemset_table(found) == itemset_table(expected), (seed, where)


@every_method
def test_worked_examples(algorithm):
    for case in textbook_cases("itemsets", "fptree", "constrained"):
        tx = bk.transactions(case_baskets(case), attributes=case.get("item_attributes"))
        found = bk.itemsets(
            tx, min_count=case["min_count"], where=case.get("constraint"), algorithm=algorithm
        )
        assert itemset_table(found) == case_itemsets(case["expected"]["itemsets"]), case["name"]


@every_method
def test_rules_and_top_match_the_default(algorithm):
    baskets = oracle.random_baskets(3, rows=40, items=7)
    asked = {"min_count": 4, "min_confidence": 0.6}
    found = bk.rules(baskets, algorithm=algorithm, **asked)
    assert sorted(found.to_polars().rows()) == sorted(bk.rules(baskets, **asked).to_polars().rows())
    assert len(found) > 0
    assert found.effort.scans > 0
    for asked in ({"top": 9}, {"top": 9, "min_count": 2}):
        best = bk.itemsets(baskets, algorithm=algorithm, **asked)
        assert best.to_polars().equals(bk.itemsets(baskets, **asked).to_polars())


@every_method
def test_weighted_rules_with_where_and_top(algorithm):
    n_found = 0
    for seed, where in enumerate(RULE_CONSTRAINTS):
        baskets, weights = priced_baskets(seed), oracle.random_weights(seed, 14)
        tx = replace(priced(baskets, seed), weights=np.array(weights))
        min_count = max(tx.total // 6, 1)
        every = bk.rules(tx, min_count=min_count, algorithm=algorithm)
        assert rule_table(every) == oracle.rules(baskets, min_count, weights=weights), seed
        asked = {"min_count": min_count, "where": where, "algorithm": algorithm}
        expected = every.filter(where).sort("confidence", "lhs", "rhs")
        assert list(bk.rules(tx, **asked).sort("confidence", "lhs", "rhs")) == list(expected), where
        assert list(bk.rules(tx, top=4, by="confidence", **asked)) == list(expected.head(4)), where
        n_found += bool(expected)
    assert n_found > len(RULE_CONSTRAINTS) / 2


@every_method
def test_top_with_where_and_weights(algorithm):
    for seed, where in enumerate(CONSTRAINTS):
        tx = replace(priced(priced_baskets(seed), seed), weights=np.arange(14) % 4)
        asked = {"kind": KINDS[seed % 4], "where": where, "top": 5, "min_count": seed % 3 or None}
        found = bk.itemsets(tx, algorithm=algorithm, **asked)
        assert list(found) == list(bk.itemsets(tx, **asked)), asked


@every_method
def test_no_baskets_and_no_frequent_item(algorithm):
    for kind in KINDS:
        assert not bk.itemsets([[], []], min_count=1, kind=kind, algorithm=algorithm)
        assert not bk.itemsets([["a"], ["b"]], min_count=10**30, kind=kind, algorithm=algorithm)


@every_method
def test_a_long_pattern_is_refused_or_cut_by_max_length(algorithm):
    baskets = [list(range(100)), list(range(50))]
    with pytest.raises(bk.TooManyPatterns, match="memory_limit"):
        bk.itemsets(baskets, min_count=1, algorithm=algorithm, memory_limit="20MB")
    assert len(bk.itemsets(baskets, min_count=1, max_length=2, algorithm=algorithm)) == 5050


def test_charm_finds_long_closed_sets_directly():
    baskets = [list(range(100)), list(range(50))]
    found = bk.itemsets(baskets, min_count=1, kind="closed", algorithm="charm")
    assert itemset_table(found) == {frozenset(range(100)): 1, frozenset(range(50)): 2}


@pytest.mark.parametrize("algorithm", ["fpgrowth", "eclat"])
def test_a_family_spans_chunks(algorithm):
    found = bk.itemsets([list(range(18))], min_count=1, algorithm=algorithm).to_polars()
    assert found["items"].n_unique() == len(found) == 2**18 - 1 > output._CHUNK_SETS


@every_method
def test_a_search_pauses_so_that_it_can_be_stopped(algorithm):
    rng = np.random.default_rng(0)
    tx = bk.transactions(rng.random((3000, 60)) < 0.7)
    method = choose_method(algorithm, {}, tx.labels)
    source = InMemory(tx.baskets, None, 60)
    search = method.search(
        source, min_count=20, kind="closed", lengths=(1, None), memory_limit=2**31
    )
    for _ in range(12):
        search.advance()
    assert search.remaining > 0


def test_each_method_saves_what_it_is_known_for():
    rng = np.random.default_rng(1)
    onehot = rng.random((4000, 120)) < 0.04
    onehot[rng.random(4000) < 0.3, :6] = True
    rows = {r["algorithm"]: r for r in bk.compare(onehot, min_count=100).to_polars().to_dicts()}
    assert len({row["itemsets"] for row in rows.values()}) == 1
    assert rows["auto"]["seconds"] > 0
    assert rows["auto"]["scans"] is None
    assert rows["apriori"]["scans"] == 6
    assert rows["dhp"]["candidates"] < rows["apriori"]["candidates"] / 10
    assert [rows[name]["scans"] for name in ("partition", "sampling", "fpgrowth")] == [2, 1, 2]
    assert rows["dic"]["scans"] < 4


@pytest.mark.parametrize(
    ("algorithm", "where"),
    [
        ("apriori", "sum(price) <= 9"),
        ("apriori", "min(price) <= 0"),
        ("fpgrowth", "sum(price) <= 9"),
        ("fpgrowth", "min(price) <= 0"),
        ("fpgrowth", "avg(price) >= 9"),
        ("fpgrowth", "sum(price) >= 60"),
    ],
)
def test_pushed_constraints_save_work(algorithm, where):
    baskets = [
        np.flatnonzero(row).tolist() for row in np.random.default_rng(2).random((80, 12)) < 0.7
    ]
    tx = bk.transactions(baskets, attributes={"price": {item: item for item in range(12)}})
    every = bk.itemsets(tx, min_count=8, algorithm=algorithm)
    some = bk.itemsets(tx, min_count=8, algorithm=algorithm, where=where)
    assert some.effort.candidates < 0.6 * every.effort.candidates


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"algorithm": "aprori"}, "Did you mean 'apriori'"),
        ({"algorithm": "eclat", "buckets": 7}, "option of algorithm='dhp'"),
        ({"item_order": ["a"]}, "option of algorithm='fpgrowth'"),
        ({"algorithm": "dic", "intervall": 2}, "Did you mean 'interval'"),
        ({"algorithm": "dic", "interval": 0}, "at least 1"),
        ({"algorithm": "sampling", "sample": 5}, "share of the baskets"),
        ({"algorithm": "sampling", "sample": [2]}, "numbered 0 to 1"),
        ({"algorithm": "fpgrowth", "item_order": ["z"]}, "'z', which is not an item"),
        ({"algorithm": "fpgrowth", "item_order": "ab"}, "list of items"),
    ],
)
def test_bad_options(asked, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.itemsets([["a", "b"], ["a"]], min_count=1, **asked)
