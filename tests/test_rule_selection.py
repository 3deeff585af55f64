"""Top rules, significance, pruning, negative rules and the default, against their definitions."""

import math
import random
import subprocess
import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import basketry as bk
from basketry.data.large import opening
from basketry.engine import rule_search
from basketry.mining import ranking
from basketry.mining.itemsets import defaults as default_itemsets
from basketry.mining.rules import defaults as default_rules
from tests import oracle
from tests.test_basket_measures import Sales
from tests.test_rules import SHOP, rule_rows, rule_table


@pytest.fixture
def small_steps(monkeypatch):
    """Bounds then rise many times, even in a small search."""
    monkeypatch.setattr(rule_search, "_STEP_RULES", 40)
    monkeypatch.setattr(ranking, "_FIRST_BATCH", 3)


def independent(seed, rows=300, items=12):
    rng = np.random.default_rng(seed)
    return rng.random((rows, items)) < rng.uniform(0.1, 0.6, items)


@pytest.mark.parametrize("by", ["count", *bk.Rules.measures, *bk.Rules.basket_measures])
@pytest.mark.usefixtures("small_steps")
def test_top_is_the_head_of_the_sorted_rules(by):
    for seed in range(3):
        tx, top = Sales(seed).tx, [1, 7, 40][seed]
        expected = bk.rules(tx, min_count=2).sort(by, "lhs", "rhs").head(top)
        assert rule_rows(bk.rules(tx, min_count=2, top=top, by=by)) == rule_rows(expected)


def test_top_by_count_above_every_count_is_empty():
    assert not bk.rules([[1, 2]], min_count=10**30, top=3, by="count")


def test_top_by_count_needs_none_of_the_rare_itemsets():
    baskets = [list(range(100)), *[[0, 1, 2]] * 50]
    found = bk.rules(baskets, min_count=1, top=12, by="count", memory_limit="20MB")
    assert found["count"].to_list() == [51] * 12


@pytest.mark.usefixtures("small_steps")
def test_the_least_confidence_rises_inside_the_search(monkeypatch):
    made, add = [], ranking.Ranker._add
    monkeypatch.setattr(ranking.Ranker, "_add", lambda s, c: (made.extend(c["count"]), add(s, c)))
    tx = independent(0, items=8)
    bk.rules(tx, min_count=1, top=3, by="confidence", threads=1)
    assert len(made) < len(bk.rules(tx, min_count=1)) / 5


@pytest.mark.parametrize("by", ["lift", "count", "reliable_lift", "fisher_p"])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.usefixtures("small_steps")
def test_diverse_rules_each_bring_a_new_item(seed, by):
    tx, top = Sales(seed, items=14).tx, [2, 3, None][seed % 3]
    options = {"min_count": 3, "max_length": 2 + seed // 3}
    expected, shown = [], set()
    for (lhs, rhs), counts in rule_rows(
        bk.rules(tx, **options).sort(by, "lift_lower", "lhs", "rhs")
    ):
        if not lhs | rhs <= shown:
            expected.append(((lhs, rhs), counts))
            shown |= lhs | rhs
    assert rule_rows(bk.rules(tx, **options, top=top, by=by, diverse=True)) == expected[:top]


@pytest.mark.parametrize("seed", range(8))
def test_redundant_and_unproductive_rules_are_pruned(seed):
    sales = Sales(seed, items=5)
    better = [r for r in rule_table(bk.rules(sales.tx, min_count=1)) if sales.improvement(*r) > 0]
    assert list(rule_table(bk.rules(sales.tx, min_count=1, prune="redundant"))) == better
    test = {"significance": 0.31, "correction": "none"}
    productive = bk.rules(sales.tx, min_count=1, prune="unproductive", **test)
    assert list(rule_table(productive)) == [r for r in better if sales.improvement_p(*r) <= 0.31]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(20))
def test_the_basis_is_the_rules_that_no_other_implies(seed):
    baskets = [*oracle.random_baskets(seed, items=5), []]
    limits = {"max_rhs": [None, 1][seed % 2], "max_length": [None, 3, 4][seed % 3]}
    every = oracle.rules(baskets, 2, min_confidence=0.4)

    def is_implied(lhs, rhs):
        return any(
            left <= lhs and lhs | rhs <= left | right and counts[:2] == every[lhs, rhs][:2]
            for (left, right), counts in every.items()
            if (left, right) != (lhs, rhs)
        )

    within = oracle.rules(baskets, 2, min_confidence=0.4, **limits)
    found = bk.rules(baskets, min_count=2, min_confidence=0.4, prune="derivable", **limits)
    assert rule_table(found) == {rule: n for rule, n in within.items() if not is_implied(*rule)}


def test_the_basis_of_countless_rules():
    found = bk.rules([list(range(100)), list(range(50)), []], min_count=1, prune="derivable")
    assert len(found) == 150


@pytest.mark.parametrize("seed", range(8))
def test_negative_rules(seed):
    sales, longest = Sales(seed, items=5), [None, 2, 3][seed % 3]
    frequent = oracle.itemsets(sales.baskets, 5, sales.weights)
    found = bk.rules(sales.tx, min_count=5, max_length=longest, negative=True)
    assert rule_table(found) == {
        (lhs, rhs): (both, frequent[lhs], frequent[rhs], sales.total)
        for lhs, rhs in permutations(frequent, 2)
        if not lhs & rhs and len(lhs | rhs) <= (longest or 5)
        if (both := sales.count(lhs | rhs)) * sales.total < frequent[lhs] * frequent[rhs]
    }


def test_items_that_never_meet_are_the_best_negative_rule():
    baskets = [["cola", "chips"], ["soda", "chips"], ["cola"], ["soda"], ["chips"]] * 20
    for options in ({}, {"min_count": 5, "top": 1}, {"min_count": 5, "top": 1, "by": "kulczynski"}):
        best = next(
            iter(bk.rules(baskets, negative=True, max_length=2, significance=0.01, **options))
        )
        assert (best["lhs"], best["rhs"], best["count"]) == (["cola"], ["soda"], 0)


@pytest.mark.parametrize("by", ["chi_squared", "mutual_information", "phi", "leverage"])
def test_the_best_negative_rule_is_the_strongest(by):
    baskets = [["cola", "chips"], ["soda", "chips"], ["cola"], ["soda"], ["chips"]] * 20
    assert bk.rules(baskets, negative=True, max_length=2, top=1, by=by)["count"][0] == 0


@pytest.mark.parametrize(
    "options",
    [
        {"prune": "redundant"},
        {"prune": "derivable"},
        {"negative": True},
        {"significance": 0.9, "correction": "bh"},
        {"significance": 0.9, "correction": "holm"},
    ],
    ids=str,
)
@pytest.mark.parametrize("where", ["0 in rhs", "1 not in items and count > 90", "confidence > 0.6"])
def test_where_only_selects(options, where):
    table = independent(1, items=5)
    table[:150, 1:4] = table[:150, :1]
    expected = bk.rules(table, min_count=9, **options).filter(where).sort("lhs", "rhs")
    found = bk.rules(table, min_count=9, where=where, **options).sort("lhs", "rhs")
    assert found.to_polars().equals(expected.to_polars())


@pytest.mark.parametrize("correction", ["bonferroni", "holm", "bh"])
def test_corrections_count_the_rules_that_were_not_found(correction):
    table = independent(3)
    table[:90, 1:5] = table[:90, :1]
    options = {"min_count": 30, "min_confidence": 0.4, "max_length": 2}
    survivors = bk.rules(table, **options)["fisher_p"].to_numpy()
    n_items = int((table.sum(axis=0) >= 30).sum())
    p = np.pad(survivors, (0, n_items * (n_items - 1) - len(survivors)), constant_values=1)
    holm = [max((len(p) - n) * q for n, q in enumerate(sorted(p)) if q <= one) for one in p]
    values = {
        "bonferroni": p * len(p),
        "holm": np.array(holm),
        "bh": stats.false_discovery_control(p),
    }
    found = bk.rules(table, **options, significance=0.05, correction=correction)
    assert 0 < len(found) < len(survivors) < len(p)
    np.testing.assert_allclose(found["corrected_p"], values[correction][values[correction] <= 0.05])


def test_each_length_has_its_share_of_the_level():
    baskets = [list("abcd")] * 30 + [["e"]] * 30
    found = bk.rules(baskets, min_count=1, correction="bonferroni").with_columns("length")
    factors = {2: 20 * 2, 3: 10 * 6 * 4, 4: 5 * 14 * 8}
    expected = [factors[length] / math.comb(60, 30) for length in found["length"]]
    np.testing.assert_allclose(found["corrected_p"], expected)


def test_independent_items_give_significant_rules_no_more_often_than_the_level():
    def runs_with_rules(correction):
        options = {"min_count": 5, "max_length": 3, "significance": 0.1, "correction": correction}
        return sum(bool(bk.rules(independent(seed), **options)) for seed in range(50))

    assert runs_with_rules("bh") <= 5 < 45 <= runs_with_rules("none")


@pytest.fixture(scope="module")
def shop():
    return bk.transactions(bk.example.sales(), basket="basket", item="product", customer="customer")


@pytest.mark.parametrize("options", [{}, {"max_length": 3}], ids=str)
def test_the_default_vouches_for_what_is_planted_and_nothing_else(shop, options):
    products = bk.example.products()
    pasta = products.filter(products["category"].is_in(["Pasta", "Pasta sauces"]))["product"]
    bundles = [set(bundle.items) for bundle in (*bk.example.TOGETHER, *bk.example.REGIONAL)]
    clear = bk.rules(shop, **options).filter("reliable_lift > 1")
    found = [lhs | rhs for (lhs, rhs), _ in rule_rows(clear)]
    assert all(any(items <= bundle for bundle in (*bundles, set(pasta))) for items in found)
    assert set().union(*found) >= set().union(*bundles)


def test_the_default_is_what_its_settings_give(shop):
    found = bk.rules(shop, top=40)
    assert len(found) == 40
    assert f"at least {found.settings['min_count']}, by reliable_lift" in found.notes[0]
    assert f"From rule {len(found.filter('reliable_lift > 1')) + 1} on" in found.notes[1]
    assert rule_rows(found) == rule_rows(bk.rules(shop, **found.settings))


def test_one_customer_does_not_make_a_rule():
    rng = random.Random(0)
    baskets = [rng.sample(range(10, 40), 2) for _ in range(2000)] + [[0, 1]] * 60 + [[2, 3]] * 80
    customers = np.array([*range(2060), *[0] * 80], np.int32)
    tx = bk.transactions(baskets)
    assert bk.rules(tx, top=2)["lhs"].to_list() == [[0], [2]]
    known = bk.rules(replace(tx, customers=customers))
    assert known.filter("reliable_lift > 1")["lhs"].to_list() == [[0]]


def test_the_default_ends_where_chance_begins(shop):
    found, longer = bk.rules(shop), bk.rules(shop, top=100)
    assert rule_rows(found) == rule_rows(longer.filter("reliable_lift > 1"))
    assert longer["lift"][len(found)] < 1.1 < 3 < found["lift"].min()
    assert found.notes[1].endswith("give top=100.")
    assert rule_rows(found) == rule_rows(bk.rules(shop, **found.settings))


def test_without_customers_a_weekly_shopper_makes_no_rule():
    rng = np.random.default_rng(0)
    others = [*rng.integers(10, 40, (60_000, 2)).tolist(), *[[2, 3]] * 45]
    assert bk.rules(others + [[0, 1]] * 80)["lhs"].to_list() == [[0]]
    assert bk.rules(others)["lhs"].to_list() == [[2]]


def test_the_default_spends_a_level_only_once():
    def runs_with_rules(seed):
        found = bk.rules(independent(seed), significance=0.1)
        assert (found.settings["min_count"], found.settings["max_length"]) == (12, 2)
        return bool(found)

    assert sum(map(runs_with_rules, range(20))) <= 2


@pytest.mark.parametrize("negative", [False, True])
def test_the_default_says_when_all_may_be_chance(negative):
    found = bk.rules(independent(0), negative=negative)
    assert found.notes[-1] == "None of them is clearly beyond chance."


def test_the_default_negative_rules_end_where_chance_begins():
    table = independent(0)
    table[:, 1] = ~table[:, 0]
    assert bk.rules(table, negative=True)["count"].to_list() == [0]


def test_the_default_support_is_the_lowest_within_the_budget(monkeypatch):
    monkeypatch.setattr(default_rules, "_MOST_RULES", 50)
    baskets = [list(range(n)) for n in range(1, 13)] * 20
    count = bk.rules(baskets, top=5).settings["min_count"]
    assert len(oracle.rules(baskets, count, max_length=2)) <= 50
    assert len(oracle.rules(baskets, count - 1, max_length=2)) > 50
    assert len(bk.rules([list(range(30))] * 20, top=5)) == 5


def test_the_default_ranks_thousands_of_items_that_always_meet():
    best = bk.rules([list(range(20_000))] * 2, memory_limit="50MB")
    assert [(row["lhs"], row["rhs"]) for row in best] == [([0], [n]) for n in range(1, 101)]


@pytest.mark.parametrize("options", [{}, {"by": "confidence"}, {"by": "lift", "max_length": 3}])
def test_spare_twins_change_no_rule(options, monkeypatch):
    monkeypatch.setattr(default_rules, "_MOST_RULES", 2000)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        families = np.vstack([rng.random((40, 4)) < 0.5, np.ones(4, np.bool_)])
        baskets = families[:, rng.integers(0, 4, 70)]
        best = bk.rules(baskets, top=1 + seed % 3, **options)
        assert rule_rows(best) == rule_rows(bk.rules(baskets, **best.settings)) != []


def test_the_default_widens_until_there_is_a_rule(shop):
    assert len(bk.rules([["a", "b"]] + [["c"]] * 200)) == 1
    assert bk.rules(shop, min_confidence=0.9).settings["max_length"] == 3
    assert bk.rules(shop, where="count(rhs) == 2 and 'basil' in lhs")["rhs"][0].to_list() == [
        "mozzarella",
        "tomatoes",
    ]


def test_the_default_imports_no_statistics():
    code = (
        "import sys, basketry as bk; bk.rules([['tea', 'jam']]);"
        "sys.exit(bool({'scipy.special', 'pyarrow.compute'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"significance": 0.01}, "No rule is significant at"),
        ({"prune": "unproductive"}, "significantly better"),
        ({"prune": "redundant", "min_count": 3, "max_length": 2}, "more confident"),
        ({"prune": "derivable", "min_count": 9}, "No generator"),
        ({"negative": True, "min_count": 9}, "less often"),
    ],
)
def test_an_empty_selection_says_why(options, note):
    found = bk.rules([["a", "b"]] * 3 + [["a"], ["b"]], **{"min_count": 1, **options})
    assert len(found.to_polars()) == 0
    assert note in found.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"significance": 5}, "significance=0.05"),
        ({"significance": 1}, "level such as"),
        ({"correction": "Holm"}, "Did you mean 'holm'"),
        ({"prune": True}, "'redundant'"),
        ({"prune": "redundant", "negative": True}, "positive rules"),
        ({"diverse": "no"}, "True or False"),
        ({"top": 3, "by": "customers"}, "customer="),
    ],
)
def test_bad_selections(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.rules(SHOP, **options)


def test_limits_are_refused():
    with pytest.raises(bk.BasketryError, match="Pass the baskets"):
        bk.rules(bk.itemsets(SHOP, min_count=1), negative=True)
    with pytest.raises(bk.TooManyPatterns, match="max_length=2"):
        bk.rules([list(range(15))], min_count=1, negative=True)
    with pytest.raises(bk.BasketryError, match="up to 16 items"):
        bk.rules([list(range(30))], min_count=1, min_length=30, max_rhs=1)["improvement"]


def test_the_default_leaves_a_large_file_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "LARGE_BYTES", 1)
    rng = random.Random(0)
    rows = [rng.sample(range(2, 60), 4) + [0, 1] * (row % 20 == 0) for row in range(30_000)]
    (file := tmp_path / "large.dat").write_text("\n".join(" ".join(map(str, r)) for r in rows))
    found = bk.rules(file, memory_limit="5MB", scratch=tmp_path)
    assert (found.settings["by"], found["lhs"][0].to_list()) == ("lift_lower", ["0"])
    assert found.data.bytes_to_load


@pytest.mark.parametrize("by", ["count", "support", *bk.Itemsets.basket_measures])
def test_top_itemsets_by_any_measure(by):
    tx, options = Sales(1).tx, {"min_count": 2, "min_length": 2, "where": "0 not in items"}
    expected = bk.itemsets(tx, **options).sort(by, "items").head(5)
    assert bk.itemsets(tx, **options, top=5, by=by).to_polars().equals(expected.to_polars())


@pytest.mark.parametrize("kind", ["all", "closed", "maximal", "generators"])
def test_itemsets_by_a_measure_choose_a_support(kind, monkeypatch):
    monkeypatch.setattr(default_itemsets, "_CANDIDATES", 20)
    table = independent(0)
    found = bk.itemsets(table, by="lift", top=5, kind=kind)
    limits = {name: value for name, value in found.settings.items() if name not in ("top", "by")}
    candidates = bk.itemsets(table, **limits)
    assert limits["min_length"] == 2
    assert limits["min_count"] > 10
    assert len(candidates) >= 20
    assert found.to_polars().equals(candidates.sort("lift", "items").head(5).to_polars())


def test_itemsets_by_a_measure_pass_over_countless_sets():
    assert len(bk.itemsets([list(range(100))] * 9, by="all_confidence")) == 100
    assert len(bk.itemsets([list(range(5))] * 9, by="lift", where="count(items) >= 4")) == 5


def test_itemsets_above_a_threshold_by_a_measure_need_top():
    with pytest.raises(bk.BasketryError, match="Add top"):
        bk.itemsets(SHOP, by="lift", min_count=1)
