"""The measures that need the baskets, `evaluate` and look-ups, against plain loops."""

import gc
import math
import random
import weakref
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.results import simpler_rules
from tests import oracle
from tests.test_rules import SHOP, reloaded, rule_rows


class Sales:
    """Random baskets with weights and customers, and the definitions of the measures."""

    def __init__(self, seed, items=6):
        rng = random.Random(seed)
        self.baskets = [set(b) for b in oracle.random_baskets(seed, rows=40, items=items)]
        self.weights = [rng.choice([0, 1, 1, 7]) if seed % 2 else 1 for _ in self.baskets]
        self.customers = [rng.randint(-1, 30) for _ in self.baskets]
        self.total = sum(self.weights)
        self.tx = replace(
            bk.transactions(self.baskets),
            weights=np.array(self.weights) if seed % 2 else None,
            customers=np.array(self.customers, np.int32),
        )

    def count(self, items, within=lambda basket: True):
        rows = zip(self.baskets, self.weights, strict=True)
        return sum(weight for basket, weight in rows if set(items) <= basket and within(basket))

    def visits(self, items):
        rows = zip(self.baskets, self.weights, self.customers, strict=True)
        return [(who, weight) for basket, weight, who in rows if weight and items <= basket]

    def n_customers(self, items):
        return len({who for who, _ in self.visits(items) if who >= 0})

    def adjusted_lift(self, lhs, rhs):
        expected = 0
        for stratum in range(12):

            def within(basket, stratum=stratum):
                return 1.25**stratum <= len(basket) < 1.25 ** (stratum + 1)

            if n := self.count((), within):
                expected += self.count(lhs, within) * self.count(rhs, within) / n
        return self.count(lhs | rhs) / expected

    def reliable_lift(self, lhs, rhs):
        anonymous = sum(weight for who, weight in self.visits(lhs | rhs) if who < 0)
        k, z = self.n_customers(lhs | rhs) + anonymous, math.sqrt(2 * math.log(self.total))
        if k <= z**2:
            return 0
        return self.adjusted_lift(lhs, rhs) * (1 - 1 / (9 * k) - z / (3 * math.sqrt(k))) ** 3

    def improvement(self, lhs, rhs):
        def confidence(left):
            return Fraction(self.count({*left, *rhs}), self.count(left))

        subsets = (left for n in range(len(lhs)) for left in combinations(lhs, n))
        return confidence(lhs) - max(map(confidence, subsets))

    def fisher_p(self, lhs, rhs, given=frozenset()):
        both, left = self.count(lhs | rhs), self.count(lhs)
        right, total = self.count(given | rhs), self.count(given)
        tail = range(both, min(left, right) + 1)
        ways = sum(math.comb(left, k) * math.comb(total - left, right - k) for k in tail)
        return ways / math.comb(total, right)

    def improvement_p(self, lhs, rhs):
        parents = [frozenset(), *(lhs - {item} for item in lhs)]
        return max(self.fisher_p(lhs, rhs, parent) for parent in parents)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(8))
def test_measures_of_rules(seed, monkeypatch):
    monkeypatch.setattr(simpler_rules, "_MOST_CODES", 60 if seed % 4 == 0 else 1 << 20)
    sales = Sales(seed, items=5)
    found = bk.rules(sales.tx, min_count=1)
    sides = [rule for rule, _ in rule_rows(found)]
    for name in ("adjusted_lift", "reliable_lift", "improvement", "improvement_p"):
        expected = [float(getattr(sales, name)(*rule)) for rule in sides]
        np.testing.assert_allclose(found[name], expected, rtol=1e-9, atol=1e-14, err_msg=name)
    assert found["customers"].to_list() == [sales.n_customers(lhs | rhs) for lhs, rhs in sides]


@pytest.mark.parametrize("seed", range(4))
def test_measures_of_itemsets(seed):
    sales = Sales(seed)
    names = ("all_confidence", "cross_support_ratio", "lift", "customers")
    for row in bk.itemsets(sales.tx, min_count=1).with_columns(*names):
        counts = [sales.count([item]) for item in row["items"]]
        assert row["all_confidence"] == row["count"] / max(counts)
        assert row["cross_support_ratio"] == min(counts) / max(counts)
        independent = math.prod(count / sales.total for count in counts)
        assert row["lift"] == pytest.approx(row["support"] / independent)
        assert row["customers"] == sales.n_customers(set(row["items"]))


def test_size_adjusted_lift_sees_through_large_baskets():
    rng = random.Random(0)
    baskets = [rng.sample(range(40), rng.choice([2] * 9 + [30])) for _ in range(5000)]
    found = bk.rules(baskets, min_count=1, max_length=2)
    assert found["lift"].median() > 3
    assert 0.9 < found["adjusted_lift"].median() < 1.05


@pytest.mark.parametrize("verb", [bk.rules, bk.itemsets])
def test_every_measure_works_in_where_and_sort(verb):
    tx = Sales(2).tx
    everything = verb(tx, min_count=2)
    for name in (*everything.measures, *everything.basket_measures):
        values = everything[name].fill_nan(None)
        limit = round(values.filter(values.is_finite()).median(), 3)
        found = verb(tx, min_count=2, where=f"{name} >= {limit:.3f}")
        assert len(found) == (values >= limit).sum(), name
        ordered = values.sort(descending=not name.endswith(("_p", "_p_negative")), nulls_last=True)
        assert everything.sort(name)[name].fill_nan(None).equals(ordered), name
        assert everything.best(3, name)[name].fill_nan(None).equals(ordered[:3]), name
        assert len(everything.head(0)[name]) == 0


@pytest.mark.parametrize("seed", range(6))
def test_evaluate_counts_in_the_other_baskets(seed):
    mined, other = Sales(seed, items=6), Sales(seed + 1, items=[4, 6, 9][seed % 3])
    rules = bk.rules(mined.tx, min_count=1).with_columns("leverage")
    again = rules.evaluate(other.tx)
    assert again.columns == rules.columns
    assert rule_rows(again) == [
        ((lhs, rhs), (other.count(lhs | rhs), other.count(lhs), other.count(rhs), other.total))
        for (lhs, rhs), _ in rule_rows(rules)
    ]
    met = again.filter("count > 0").head(20)
    expected = [other.adjusted_lift(*rule) for rule, _ in rule_rows(met)]
    np.testing.assert_allclose(met["adjusted_lift"], expected)
    sets = bk.itemsets(mined.tx, min_count=1).evaluate(other.tx)
    assert all(row["count"] == other.count(row["items"]) for row in sets)


@pytest.mark.filterwarnings("error")
def test_evaluate_says_which_items_are_missing():
    again = bk.rules(SHOP, min_count=2).evaluate([["a", "new"], ["b"]])
    assert "lack 2 of the 4 items, such as 'c'" in again.notes[-1]
    assert again["count"].sum() == 0
    assert again.sort("adjusted_lift", "improvement", "improvement_p", "reliable_lift")
    with pytest.raises(bk.BasketryError, match="Both must be text, or both integers"):
        again.evaluate([[1, 2]])


def test_a_loaded_result_gets_its_baskets_from_evaluate(tmp_path):
    rules = bk.rules(SHOP, min_count=2)
    loaded = reloaded(rules, tmp_path)
    for use in (lambda: loaded["adjusted_lift"], loaded.baskets):
        with pytest.raises(bk.BasketryError, match=r"needs the baskets.*evaluate"):
            use()
    assert loaded.evaluate(SHOP)["adjusted_lift"].equals(rules["adjusted_lift"])
    with pytest.raises(bk.BasketryError, match="customer="):
        rules["customers"]


def test_the_baskets_behind_a_pattern():
    sales = Sales(1)
    rules = bk.rules(sales.tx, min_count=1)
    for row, ((lhs, rhs), counts) in enumerate(rule_rows(rules)[:30]):
        behind = rules.baskets(row)
        assert behind.equals(sales.tx.holding(lhs | rhs))
        assert behind["weight"].sum() == counts.both
        listed = zip(behind["position"], map(set, behind["items"]), strict=True)
        assert list(listed) == [(n, b) for n, b in enumerate(sales.baskets) if lhs | rhs <= b]
    assert sales.tx.holding([99]).is_empty()
    with pytest.raises(bk.BasketryError, match="row must be below"):
        rules.baskets(len(rules))


def test_baskets_are_listed_with_their_ids():
    lines = {"shop": list("nssnsn"), "items": [7, 9, 7, 7, 7, 3], "product": list("axabba")}
    tx = bk.transactions(pl.DataFrame(lines), basket=["shop", "items"], item="product")
    expected = [(0, "n", 7, ["a", "b"]), (2, "s", 7, ["a", "b"])]
    assert bk.rules(tx, min_count=2).baskets(0).rows() == expected
    assert tx.take(np.array([3, 1])).holding("a").to_dicts() == [
        {"position": 0, "shop": "n", "items_id": 3, "items": ["a"]}
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_count_of_any_itemset(seed, tmp_path):
    sales = Sales(seed, items=5)
    closed = bk.itemsets(sales.tx, min_count=4, kind="closed")
    loaded = reloaded(closed, tmp_path)
    for items in (s for n in range(6) for s in combinations(sales.tx.labels, n)):
        count = sales.count(items)
        assert sales.tx.count(items) == closed.count_of(items) == count
        assert loaded.count_of(items) == (count if count >= 4 else None)
    assert sales.tx.count([99]) == loaded.count_of([99]) == 0


def test_look_ups_that_would_mislead(tmp_path):
    tx = bk.transactions([["whole milk", "tea"], ["whole milk"]])
    assert tx.count("whole milk") == 2
    with pytest.raises(bk.BasketryError, match="Did you mean 'whole milk'"):
        tx.count(["Whole Milk"])
    with pytest.raises(bk.BasketryError, match="Expected labels"):
        tx.count([["tea"]])
    closed = bk.itemsets(tx, min_count=1, kind="closed")
    for part in (closed.head(1), bk.itemsets(tx, min_count=1, kind="maximal")):
        with pytest.raises(bk.BasketryError, match="whole result"):
            reloaded(part, tmp_path).count_of(["tea"])


def test_indexes_go_with_their_baskets():
    tx = bk.transactions(pl.DataFrame({"b": [1, 1], "i": ["x", "y"]}), basket="b", item="i")
    assert tx.count(["x", "y"]) == 1
    values = weakref.ref(tx.baskets)
    del tx
    gc.collect()
    assert values() is None
