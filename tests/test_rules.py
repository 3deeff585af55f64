"""`bk.rules`, against the oracle and the worked examples."""

import random
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import basketry as bk
from basketry.engine import rule_search
from tests import oracle
from tests.conftest import case_baskets, edge_case, itemset_table, letter_baskets, textbook_cases

SHOP = letter_baskets("abc*2 ab*3 ad*2 bcd c")


def rule_rows(result):
    columns = (result[name] for name in ("lhs", "rhs", "count", "lhs_count", "rhs_count"))
    return [
        ((frozenset(lhs), frozenset(rhs)), oracle.RuleCounts(*counts, result.total))
        for lhs, rhs, *counts in zip(*(column.to_list() for column in columns), strict=True)
    ]


def rule_table(result):
    table = dict(rule_rows(result))
    assert len(table) == len(result)
    return table


def weighted(baskets, weights):
    return replace(bk.transactions(baskets), weights=np.array(weights, np.int64))


def reloaded(result, folder):
    result.write(folder / "saved.parquet")
    return bk.load(folder / "saved.parquet")


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(80))
def test_rules_match_the_oracle(seed):
    rng = random.Random(seed)
    rows = rng.choice([None, None, 63, 64, 65, 511, 513])
    baskets = oracle.random_baskets(seed, rows=rows, items=rng.randint(1, 7))
    weights = oracle.random_weights(seed, len(baskets)) if seed % 3 == 0 else None
    tx = weighted(baskets, weights) if weights else bk.transactions(baskets)
    min_count, min_length = rng.randint(1, max(1, tx.total // 4)), rng.choice([1, 2, 3, 4, 5])
    limits = {
        "min_confidence": rng.choice([0, 0.3, 0.5, 2 / 3, 1]),
        "max_length": rng.choice([None, max(min_length, 3)]),
        "max_rhs": rng.choice([None, 1, 2]),
    }
    found = bk.rules(tx, min_count=min_count, min_length=min_length, **limits)
    assert rule_table(found) == {
        (lhs, rhs): counts
        for (lhs, rhs), counts in oracle.rules(baskets, min_count, weights, **limits).items()
        if len(lhs | rhs) >= min_length
    }


@pytest.mark.kernels
def test_threads_change_neither_rows_nor_order(monkeypatch):
    monkeypatch.setattr(rule_search, "_STEP_RULES", 20)
    baskets = [list(range(8)), *oracle.random_baskets(1, rows=30, items=8)]
    one, three = (rule_rows(bk.rules(baskets, min_count=1, threads=n)) for n in (1, 3))
    assert one == three
    assert dict(one) == oracle.rules(baskets, 1)


@pytest.mark.parametrize(
    "case",
    [case for case in textbook_cases("itemsets") if "rules" in case["expected"]],
    ids=lambda case: case["name"],
)
def test_worked_examples(case):
    thresholds = {name: case[name] for name in ("min_count", "min_confidence")}
    found = rule_table(bk.rules(case_baskets(case), **thresholds))
    assert {sides: [n.both, n.lhs] for sides, n in found.items()} == {
        tuple(frozenset(side.split()) for side in rule.split("->")): counts
        for rule, counts in case["expected"]["rules"].items()
    }


@pytest.mark.parametrize(
    ("both", "lhs"), [(7, 100), (4, 5), (29, 100), (1, 3), (2**60, 2**61 + 513)]
)
def test_confidence_on_the_threshold_is_met(both, lhs):
    tx = weighted([["a", "b"], ["a"]], [both, lhs - both])
    assert len(bk.rules(tx, min_count=1, min_confidence=both / lhs)) == 2
    assert len(bk.rules(tx, min_count=1, min_confidence=np.nextafter(both / lhs, 1))) == 1


def test_one_long_itemset_needs_none_of_its_subsets():
    baskets = [list(range(100)), list(range(50))]
    found = bk.rules(baskets, min_count=1, min_length=100, max_rhs=1)
    assert sorted(found["rhs_count"]) == [1] * 50 + [2] * 50


@pytest.mark.parametrize("by", ["support", "confidence", "lift"])
@pytest.mark.parametrize("seed", range(8))
def test_top_breaks_ties_by_item_order(seed, by, monkeypatch):
    monkeypatch.setattr(rule_search, "_STEP_RULES", 20)
    baskets = oracle.random_baskets(seed, items=6)
    ranked = sorted(
        oracle.rules(baskets, 2, min_confidence=0.3).items(),
        key=lambda rule: (-getattr(rule[1], by), *map(sorted, rule[0])),
    )
    found = bk.rules(baskets, min_count=2, min_confidence=0.3, top=15, by=by)
    assert rule_rows(found) == ranked[:15]


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("seed", range(15))
def test_rules_from_itemsets(seed, kind):
    rng = random.Random(seed)
    baskets = oracle.random_baskets(seed, items=6)
    given = bk.itemsets(baskets, min_count=2, kind=kind)
    given = [given, given.sort("count"), given.take(np.arange(0, len(given), 2))][seed % 3]
    min_count, min_length = rng.choice([None, 4]), rng.choice([2, 4])
    limits = {"min_confidence": 0.5, "max_length": rng.choice([None, 4])}
    sets = itemset_table(given)
    stands_for = frozenset.issuperset if kind in ("closed", "maximal") else frozenset.__eq__
    assert rule_table(bk.rules(given, min_count=min_count, min_length=min_length, **limits)) == {
        (lhs, rhs): counts
        for (lhs, rhs), counts in oracle.rules(baskets, min_count or 2, **limits).items()
        if len(lhs | rhs) >= min_length and any(stands_for(s, lhs | rhs) for s in sets)
    }


def test_rules_from_maximal_sets_have_true_confidences():
    case = edge_case("rules_from_max")
    maximal = bk.itemsets(letter_baskets(case["input"]), min_count=2, kind="maximal")
    found = rule_table(bk.rules(maximal, min_confidence=0.6))
    assert {sides: Fraction(n.both, n.lhs) for sides, n in found.items()} == {
        tuple(map(frozenset, rule.split(">"))): Fraction(share)
        for rule, share in case["answer"]["rules"].items()
    }


@pytest.mark.parametrize("kind", ["all", "closed", "generators"])
@pytest.mark.parametrize("options", [{"min_count": 1}, {"min_count": 1, "max_length": 2}])
def test_loaded_itemsets_that_tell_every_count(kind, options, tmp_path):
    given = bk.itemsets(SHOP, kind=kind, **options).sort("count")
    found = bk.rules(reloaded(given, tmp_path))
    assert rule_table(found) == rule_table(bk.rules(given)) != {}


@pytest.mark.parametrize(
    "make",
    [
        lambda: bk.itemsets(SHOP, min_count=1, kind="maximal"),
        lambda: bk.itemsets(SHOP, min_count=1, min_length=2),
        lambda: bk.itemsets(SHOP, min_count=1, kind="closed", min_length=2),
        lambda: bk.itemsets(SHOP, min_count=1, kind="closed").filter("count < 4"),
        lambda: next(iter(bk.itemsets.stream(SHOP, min_count=1, kind="closed"))),
    ],
)
def test_loaded_itemsets_that_need_their_baskets(make, tmp_path):
    loaded = reloaded(make(), tmp_path)
    with pytest.raises(bk.BasketryError, match="transactions="):
        bk.rules(loaded)
    assert rule_table(bk.rules(loaded, transactions=SHOP)) == rule_table(bk.rules(make()))


@pytest.mark.parametrize(
    ("other", "problem"),
    [
        (SHOP[1:], "has 8 baskets"),
        ([["x"], *SHOP[1:]], "other items"),
        ([["a"], *SHOP[1:]], "other counts"),
    ],
)
def test_other_baskets_are_refused(other, problem):
    with pytest.raises(bk.BasketryError, match=problem):
        bk.rules(bk.itemsets(SHOP, min_count=1), transactions=other)


@pytest.mark.parametrize(
    ("options", "setting", "value"),
    [
        ({"min_count": 6}, "min_count", 5),
        ({"min_support": 0.9}, "min_support", 0.55),
        ({"min_count": 3, "min_length": 3}, "min_count", 2),
        ({"min_count": 4, "min_confidence": 0.9}, "min_confidence", 0.83),
    ],
)
def test_an_empty_result_names_a_threshold_that_gives_rules(options, setting, value):
    found = bk.rules(SHOP, **options)
    assert len(found.to_polars()) == 0
    assert re.search(rf"{setting}={value}\b", found.notes[-1])
    assert len(bk.rules(SHOP, **{**options, setting: value})) > 0


@pytest.mark.parametrize("options", [{}, {"min_count": 1}])
def test_baskets_too_small_for_any_rule(options):
    assert "No basket has 2 items" in bk.rules([["a"], ["b"], []], **options).notes[-1]


def test_itemsets_too_short_for_any_rule():
    assert "None of the itemsets" in bk.rules(bk.itemsets(SHOP, min_count=6)).notes[-1]


def test_too_many_rules_name_ways_out_that_work():
    options = {"data": [list(range(12))], "min_count": 1, "memory_limit": "8MB"}
    with pytest.raises(bk.TooManyPatterns, match=r"max_rhs=1.*top=1000.*stream"):
        bk.rules(**options)
    assert len(bk.rules(**options, max_rhs=1)) == 12 * 2**11 - 12
    assert len(bk.rules(**options, top=1000)) == 1000
    assert sum(map(len, bk.rules.stream(**options))) == 3**12 - 2**13 + 1


def test_itemsets_count_against_the_memory_limit():
    with pytest.raises(bk.TooManyPatterns, match=r"itemsets.*max_length"):
        bk.rules([list(range(100))], min_count=1, top=1, memory_limit="20MB")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 80}, "min_confidence=0.8"),
        ({"min_confidence": float("nan")}, "between 0 and 1"),
        ({"max_rhs": 0}, "max_rhs"),
        ({"max_length": 1}, "max_rhs=1"),
        ({"min_length": 4, "max_length": 3}, "max_length=3"),
        ({"top": 0}, "top"),
        ({"top": 5, "by": "lifts"}, "Did you mean 'lift'"),
        ({"min_count": 1, "by": "lift"}, "Add top"),
        ({"transactions": SHOP}, "first argument"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.rules(SHOP, **options)


def test_results_that_cannot_give_the_rules_asked_for():
    with pytest.raises(bk.BasketryError, match="mined at min_count=3"):
        bk.rules(bk.itemsets(SHOP, min_count=3), min_count=2)
    with pytest.raises(bk.BasketryError, match="got Rules"):
        bk.rules(bk.rules(SHOP, min_count=3))


def test_arithmetic_on_the_counts_of_sides_does_not_overflow():
    tx = replace(bk.transactions([[0, 1], [0], [1]]), weights=np.full(3, 2**29))
    rules = bk.rules(tx, min_count=1)
    assert rules["lhs_count"].to_list() == [2**30, 2**30]
    assert len(rules.filter(f"lhs_count * rhs_count == {2**60}")) == 2
    assert rules.with_columns("leverage")["leverage"].to_list() == [-1 / 9, -1 / 9]


def test_the_counts_of_sides_show_on_request(tmp_path):
    rules = bk.rules([["a", "b"], ["a"]], min_count=1).with_columns("lhs_count", "leverage")
    rules.write(tmp_path / "rules.parquet")
    for result in (rules, rules.head(5), bk.load(tmp_path / "rules.parquet")):
        frame = result.to_polars().sort("lhs_count")
        assert frame.columns[-2:] == ["lhs_count", "leverage"]
        assert frame["lhs_count"].to_list() == [1, 2]
