"""`bk.itemsets` and `bk.count_itemsets`, against the oracle and the worked examples."""

import math
import pickle
import pydoc
import random
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import basketry as bk
from basketry.engine import merging
from basketry.engine.itemsets import arrays, preparing, search
from basketry.mining import generators
from basketry.mining.itemsets import top as top_itemsets
from tests import oracle
from tests.conftest import (
    case_baskets,
    case_itemsets,
    edge_case,
    itemset_table,
    letter_baskets,
    textbook_cases,
)

ROWS = [None, None, 63, 64, 65, 511, 512, 513]
LONG = [[f"a{i}" for i in range(1, n + 1)] for n in (100, 50)]


def as_data(baskets, weights):
    tx = bk.transactions(baskets)
    return tx if weights is None else replace(tx, weights=np.array(weights, np.int64))


def random_limits(rng):
    min_length = rng.choice([1, 1, 2, 3])
    return {"min_length": min_length, "max_length": rng.choice([None, None, min_length, 4])}


def sparse_baskets(seed, rows, items):
    """Short baskets of many items, some of them common."""
    rng = random.Random(seed)
    chances = [1 / (rank + 3) for rank in range(items)]
    return [rng.choices(range(items), chances, k=rng.randint(0, 6)) for _ in range(rows)]


def ranked(table):
    return sorted(((sorted(items), n) for items, n in table.items()), key=lambda r: (-r[1], r[0]))


def rows_of(result):
    return result.to_polars().select("items", "count").rows()


@pytest.fixture
def tiny_steps(monkeypatch):
    """Makes small inputs stop, resume, split and outgrow their arrays as large ones do."""
    monkeypatch.setattr(search, "_STEP_CYCLES", 300)
    monkeypatch.setattr(search, "_STEP_PATTERNS", 4)
    monkeypatch.setattr(search, "_STEP_CODES", 32)
    monkeypatch.setattr(arrays, "_FIRST_ARENA", 16)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_every_kind_matches_the_oracle(kind):
    for seed in range(120):
        rng = random.Random(seed)
        rows = rng.choice(ROWS)
        baskets = oracle.random_baskets(seed, rows, rng.randint(1, 7 if rows else 11))
        weights = oracle.random_weights(seed, len(baskets)) if seed % 3 == 0 else None
        tx = as_data(baskets, weights)
        min_count, limits = rng.choice([1, 2, tx.total // 5 + 1]), random_limits(rng)
        expected = oracle.itemsets(baskets, min_count, weights, kind=kind, **limits)
        options = {"min_count": min_count, "kind": kind, "threads": 1 + seed % 2, **limits}
        assert itemset_table(bk.itemsets(tx, **options)) == expected, seed
        assert bk.count_itemsets(tx, **options) == len(expected), seed


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_split_searches_match_the_oracle_in_one_order(kind, tiny_steps, monkeypatch):
    for seed in range(24):
        rng = random.Random(seed)
        monkeypatch.setitem(preparing._MAX_BLOCK, kind, rng.choice([0, 2, 5]))
        baskets = oracle.random_baskets(seed, rng.choice([20, 64, 130]), rng.randint(6, 9))
        weights = oracle.random_weights(seed, len(baskets)) if seed % 3 == 0 else None
        tx, limits = as_data(baskets, weights), random_limits(rng)
        options = {"min_count": rng.choice([1, tx.total // 10 + 1]), "kind": kind, **limits}
        one, two = (bk.itemsets(tx, threads=n, **options) for n in (1, 2))
        assert itemset_table(two) == oracle.itemsets(baskets, weights=weights, **options), seed
        assert rows_of(one) == rows_of(two), seed
        assert bk.count_itemsets(tx, threads=2, **options) == len(one), seed


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(4))
def test_sparse_data_matches_the_subsets_of_its_baskets(seed, tiny_steps):
    """Here frames are held as rows. Baskets are short, so their subsets can be listed."""
    baskets = sparse_baskets(seed, [3000, 12000][seed // 2], 1500)
    weights = oracle.random_weights(seed, len(baskets)) if seed % 2 else None
    tx, counts = as_data(baskets, weights), {}
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        for size in range(1, 7):
            for items in map(frozenset, combinations(set(basket), size)):
                counts[items] = counts.get(items, 0) + weight
    min_count = max(weights or [1]) + 1
    frequent = {items: n for items, n in counts.items() if n >= min_count}
    steps = [(items - {item}, items) for items in frequent for item in items]
    ties = [(less, more) for less, more in steps if counts.get(less, tx.total) == counts[more]]
    beaten = {
        "all": set(),
        "closed": {less for less, _ in ties},
        "maximal": {less for less, _ in steps},
        "generators": {more for _, more in ties},
    }
    for kind, out in beaten.items():
        found = itemset_table(bk.itemsets(tx, min_count=min_count, kind=kind, threads=2))
        assert found == {items: n for items, n in frequent.items() if items not in out}, kind


@pytest.mark.kernels
@pytest.mark.parametrize("keys_clash", [False, True])
def test_repeated_baskets_are_merged_without_changing_a_count(keys_clash, monkeypatch):
    monkeypatch.setattr(merging, "_FEWEST_ROWS", 16)
    if keys_clash:
        monkeypatch.setattr(merging, "random_keys", lambda n_items, _: np.zeros(n_items, np.int64))
    for seed in range(16):
        rng = random.Random(seed)
        kinds = oracle.random_baskets(seed, rows=12, items=6)
        baskets = [rng.sample(one, len(one)) for one in rng.choices(kinds, k=[60, 200][seed % 2])]
        weights = oracle.random_weights(seed, len(baskets)) if seed % 3 == 0 else None
        tx, distinct = as_data(baskets, weights), len(set(map(frozenset, baskets)))
        merged, _ = merging.merge_if_repetitive(tx.baskets, tx.weights, len(tx.labels))
        assert len(merged) == (distinct if distinct <= len(baskets) // 16 else len(baskets))
        assert itemset_table(bk.itemsets(tx, min_count=3)) == oracle.frequent(baskets, 3, weights)


@pytest.mark.kernels
def test_one_heavy_long_basket_among_many_light_ones():
    baskets = [list(range(300))] + [[300 + row % 2000] for row in range(4000)]
    tx = as_data(baskets, [10**6] + [1] * 4000)
    assert len(bk.itemsets(tx, min_count=2, kind="closed")) == 2001


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("most_ties", [0, 1000])
def test_top_is_the_head_of_the_full_ranking(kind, most_ties, tiny_steps, monkeypatch):
    monkeypatch.setattr(top_itemsets, "_MOST_TIES", most_ties)
    monkeypatch.setattr(top_itemsets, "_MOST_GENERATOR_CHUNKS", 1 + most_ties)
    for seed in range(30):
        rng = random.Random(seed)
        baskets = oracle.random_baskets(seed, rng.choice([2, 3, 6, 30]), rng.randint(3, 8))
        weights = oracle.random_weights(seed, len(baskets)) if seed % 4 == 0 else None
        options = {"min_count": rng.choice([1, 2]), "kind": kind, **random_limits(rng)}
        top = rng.choice([1, 2, 5, 20])
        found = bk.itemsets(as_data(baskets, weights), top=top, threads=1 + seed % 2, **options)
        assert rows_of(found) == ranked(oracle.itemsets(baskets, weights=weights, **options))[:top]


@pytest.mark.parametrize("kind", oracle.KINDS)
def test_without_a_threshold_the_result_states_the_one_it_used(kind):
    rng = random.Random(0)
    baskets = [[item for item in range(11) if rng.random() < 0.5] for _ in range(80)]
    found = bk.itemsets(baskets, kind=kind)
    assert found.settings["top"] == len(found) == 100
    assert "No support was given" in found.notes[0]
    expected = oracle.itemsets(baskets, found.settings["min_count"], kind=kind)
    assert rows_of(found) == ranked(expected)[:100]


def test_top_among_astronomically_many_ties():
    found = bk.itemsets([list(range(100)), list(range(50))], top=52)
    chain = [list(range(n)) for n in range(1, 51)]
    later = [[*range(48), 49], [*range(47), 48]]
    assert rows_of(found) == [(items, 2) for items in chain + later]


@pytest.mark.parametrize("where", [None, "count < 40"])
def test_the_top_generators_are_found_without_judging_most_candidates(where, monkeypatch):
    rng = random.Random(0)
    baskets = [[item for item in range(14) if rng.random() < 0.8] for _ in range(400)]
    every = bk.itemsets(baskets, min_count=1, kind="generators", where=where)
    judged, subsets_of = [], generators._without_each_item
    monkeypatch.setattr(
        generators, "_without_each_item", lambda sets: judged.append(len(sets)) or subsets_of(sets)
    )
    best = bk.itemsets(baskets, kind="generators", where=where, top=5)
    assert rows_of(best) == rows_of(every.sort("count", "items").head(5))
    assert 0 < sum(judged) < 2**14 // 8


def test_generators_that_outgrow_memory_are_judged_in_the_data(monkeypatch):
    monkeypatch.setattr(generators, "_MOST_BYTES", 100)
    for seed in range(10):
        baskets = oracle.random_baskets(seed, 40, 8)
        found = bk.itemsets(baskets, min_count=2, kind="generators")
        assert itemset_table(found) == oracle.generators(baskets, 2)


@pytest.mark.parametrize("case", textbook_cases("itemsets", "fptree"), ids=lambda c: c["name"])
def test_worked_examples(case):
    threshold = "min_support" if "min_support" in case else "min_count"
    for kind, key in {"all": "itemsets", "closed": "closed", "maximal": "maximal"}.items():
        if key in case["expected"]:
            found = bk.itemsets(case_baskets(case), kind=kind, **{threshold: case[threshold]})
            assert itemset_table(found) == case_itemsets(case["expected"][key])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("support_edge", {"min_support": 0.07}),
        ("duplicates", {"min_count": 2}),
        ("everywhere", {"min_count": 2, "kind": "all"}),
        ("everywhere", {"min_count": 2, "kind": "closed"}),
        ("everywhere", {"min_count": 2, "kind": "generators"}),
        ("max_support", {"min_count": 2, "kind": "maximal"}),
        ("max_empty", {"min_count": 2, "kind": "maximal"}),
    ],
)
def test_edge_cases(name, options):
    case = edge_case(name)
    answer = case["answer"].get(options.get("kind"), case["answer"])
    found = bk.itemsets(letter_baskets(case["input"]), **options)
    assert itemset_table(found) == {frozenset(items): n for items, n in answer.items()}


def test_long_sets_are_not_cut():
    case = edge_case("long")
    found = bk.itemsets(letter_baskets(case["input"]), min_count=2)
    assert len(found) == case["answer"]["number_of_itemsets"]
    assert (found["length"] > 10).sum() == case["answer"]["longer_than_10"]


def test_two_long_baskets():
    whole, half = map(frozenset, LONG)
    assert itemset_table(bk.itemsets(LONG, min_count=1, kind="closed")) == {whole: 1, half: 2}
    assert itemset_table(bk.itemsets(LONG, min_count=1, kind="maximal")) == {whole: 1}
    assert len(bk.itemsets(LONG, min_count=1, kind="generators")) == 50
    assert bk.count_itemsets(LONG, min_count=1) == 2**100 - 1
    within = sum(math.comb(100, n) for n in range(40, 61))
    assert bk.count_itemsets(LONG, min_count=1, min_length=40, max_length=60) == within


def test_length_limits_reach_the_search():
    assert len(bk.itemsets(LONG, min_count=1, max_length=2)) == 100 + math.comb(100, 2)
    assert len(bk.itemsets(LONG, min_count=1, min_length=98)) == 1 + 100 + math.comb(100, 2)


@pytest.mark.parametrize("baskets", [[], [[]], [[], []]])
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_no_items_give_no_sets(baskets, kind):
    for options in ({"min_count": 1}, {"min_support": 0.5}, {}):
        assert "no items" in bk.itemsets(baskets, kind=kind, **options).notes[-1]
    assert bk.count_itemsets(baskets, min_count=1, kind=kind) == 0


def test_huge_arguments_are_no_error():
    assert not bk.itemsets(LONG, min_count=10**30)
    assert not bk.itemsets(LONG, min_count=1, min_length=10**30)
    assert len(bk.itemsets([[1, 2]], min_count=1, max_length=10**30, top=10**30)) == 3


@pytest.mark.parametrize("kind", ["all", "closed", "generators"])
def test_a_classical_method_is_given_the_count_of_the_last_of_the_best(kind):
    for seed, top in enumerate([1, 3, 20, 10_000]):
        baskets = oracle.random_baskets(seed, 40, 8)
        best = ranked(oracle.itemsets(baskets, 1, kind=kind))[:top]
        found = bk.itemsets(baskets, kind=kind, top=top, algorithm="eclat")
        assert rows_of(found) == best
        assert found.settings["min_count"] == (best[-1][1] if len(best) == top else 1)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"min_count": 1, "kind": "maximal", "max_length": 1}, "no maximal itemset of 1 item:"),
        ({"min_count": 1, "kind": "closed", "max_length": 2}, "of 1 to 2 items at any threshold"),
        # At a count of 1 there are such itemsets, but none of them is maximal.
        ({"min_count": 2, "kind": "maximal", "max_length": 2}, "No itemset of 1 to 2 items is in"),
    ],
)
def test_an_empty_result_says_why(options, note):
    assert note in bk.itemsets([["a", "b", "c"], []], **options).notes[-1]


@pytest.mark.parametrize("verb", [bk.itemsets, bk.rules])
def test_options_for_reading_are_sent_to_transactions(verb):
    with pytest.raises(bk.BasketryError, match=r"transactions\(source, basket='id', item='sku'\)"):
        verb("sales.csv", basket="id", item="sku", min_count=2)


@pytest.mark.parametrize("verb", [bk.itemsets, bk.rules])
def test_a_verb_passes_for_a_function(verb):
    assert f"{verb.__name__}(data" in pydoc.plain(pydoc.render_doc(verb))
    assert pickle.loads(pickle.dumps(verb)) is verb
    assert repr(verb.stream([[1, 2]], min_count=1)).startswith(f"<Stream of {verb.__name__}:")
