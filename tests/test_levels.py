"""Mining by level, across levels and with thresholds by item, against the definitions."""

import math
import random
from fractions import Fraction

import pytest

import basketry as bk
from tests import level_oracle as oracle
from tests.conftest import case_baskets, case_itemsets, itemset_table, textbook_cases

pytestmark = pytest.mark.kernels

KINDS = ("all", "closed", "maximal", "generators")
STRATEGIES = ("independent", "single_item", "k_itemset", "controlled")


def cases(kind):
    return pytest.mark.parametrize("case", textbook_cases(kind), ids=lambda case: case["name"])


def rule_key(text):
    return tuple(frozenset(side.split()) for side in text.split(" -> "))


def rule_rows(result):
    rows = {(frozenset(row["lhs"]), frozenset(row["rhs"])): row for row in result}
    assert len(rows) == len(result)
    return rows


def rule_table(result):
    rows = rule_rows(result.with_columns("confidence"))
    return {
        rule: (row["count"], round(row["count"] / row["confidence"])) for rule, row in rows.items()
    }


def on_level(result, level):
    return result.filter(f"level == {level + 1}")


def shop(seed, n_items=7, most=5):
    """Random baskets, with some repeated, and a forest over their items."""
    rng = random.Random(seed)
    items = [f"i{n}" for n in range(n_items)]
    baskets = [rng.sample(items, rng.randint(0, most)) for _ in range(rng.choice([4, 12, 70]))]
    baskets = [items[:2], *baskets, *baskets[:3]]
    if seed % 4 == 0:
        baskets = [list({*basket, "i1"}) for basket in baskets]
    return rng, baskets, oracle.random_forest(rng, items)


def read(baskets, taxonomy, seed):
    """For every third seed, equal baskets come as one with a weight."""
    prices = {"price": {f"i{n}": n for n in range(20)}}
    if seed % 3:
        return bk.transactions(baskets, taxonomy=taxonomy, attributes=prices)
    sets = list(map(frozenset, baskets))
    weights = {basket: sets.count(basket) for basket in sets}
    rows = list(map(sorted, weights))
    return bk.transactions(
        rows, weight=list(weights.values()), taxonomy=taxonomy, attributes=prices
    )


def some_counts(rng, baskets, n):
    return [rng.randint(1, len(baskets) // 3 + 1) for _ in range(n)]


@cases("multilevel")
def test_worked_examples_by_level(case):
    tx = bk.transactions(case_baskets(case), taxonomy=case["taxonomy"])
    for strategy, expected in case["expected"].items():
        passage = case["passage_counts"] if strategy == "controlled" else None
        counts = case["level_min_counts"]
        found = bk.itemsets(tx, levels="each", min_count=counts, strategy=strategy, passage=passage)
        tables = [itemset_table(on_level(found, level)) for level in range(len(expected))]
        assert tables == list(map(case_itemsets, expected)), strategy


@cases("generalized")
def test_worked_examples_across_levels(case):
    tx, expected = bk.transactions(case_baskets(case), taxonomy=case["taxonomy"]), case["expected"]
    options = {"levels": "cross", "min_count": case["min_count"]}
    assert itemset_table(bk.itemsets(tx, **options)) == case_itemsets(expected["itemsets"])
    options["min_confidence"] = case["min_confidence"]
    rules = {rule_key(text): tuple(counts) for text, counts in expected["rules"].items()}
    assert rule_table(bk.rules(tx, **options)) == rules
    if "min_interest" in case:
        kept = bk.rules(tx, min_interest=case["min_interest"], **options)
        assert set(rule_rows(kept)) == set(map(rule_key, expected["interesting"]))
        rows = rule_rows(bk.rules(tx, min_interest=0, **options))
        for text, nearest in expected["expectation"].items():
            row, ((ancestor, (count, confidence)),) = rows[rule_key(text)], nearest.items()
            assert (set(row["ancestor_lhs"]), set(row["ancestor_rhs"])) == rule_key(ancestor)
            assert row["expected_support"] == pytest.approx(Fraction(count) / len(tx))
            assert row["expected_confidence"] == float(Fraction(confidence))


@cases("group_support")
def test_worked_example_of_group_supports(case):
    found = bk.itemsets(case_baskets(case), min_count=case["item_min_counts"])
    assert itemset_table(found) == case_itemsets(case["expected"]["itemsets_min_rule"])


@pytest.mark.parametrize("seed", range(40))
def test_each_level(seed):
    rng, baskets, forest = shop(seed)
    tx, strategy = read(baskets, forest, seed), STRATEGIES[seed // 4 % 4]
    counts = some_counts(rng, baskets, len(tx.taxonomy.levels))
    own = {"i0": rng.randint(1, 3)} if seed % 5 == 0 else {}
    passage = some_counts(rng, baskets, len(counts) - 1) if strategy == "controlled" else None
    levels = oracle.by_level(
        baskets, forest, lambda level, node: own.get(node, counts[level]), strategy, passage
    )
    given = dict(zip(tx.taxonomy.levels, counts, strict=True)) | own if own else counts
    options = {"levels": "each", "min_count": given, "strategy": strategy, "passage": passage}
    for kind in ("all", "generators") if own and strategy == "k_itemset" else KINDS:
        found = bk.itemsets(tx, kind=kind, **options)
        assert bk.count_itemsets(tx, kind=kind, **options) == len(found)
        for level, (family, every) in enumerate(levels):
            expected = oracle.of_kind(family, kind, every, len(baskets))
            assert itemset_table(on_level(found, level)) == expected, (kind, level)
    confidences = [rng.choice([0, 0.4, 0.75]) for _ in counts]
    found = bk.rules(tx, min_confidence=confidences, **options)
    for level, (family, every) in enumerate(levels):
        expected = oracle.rules_of(family, every, lambda _, bar=confidences[level]: bar)
        assert rule_table(on_level(found, level)) == expected


@pytest.mark.parametrize("seed", range(36))
def test_across_levels(seed):
    rng, baskets, forest = shop(seed, *((14, 7) if seed % 9 == 5 else ()))
    tx, parents = read(baskets, forest, seed), oracle.merged(forest)
    counts = some_counts(rng, baskets, len(tx.taxonomy.levels))
    counts = counts if seed % 2 else [counts[0]] * len(counts)

    def level_of(items):
        return max(len(oracle.path(node, forest)) for node in items) - 1

    every = oracle.counts_of(oracle.extended(baskets, parents), parents)
    family = oracle.frequent(every, lambda node: counts[level_of([node])])
    options = {"levels": "cross", "min_count": counts}
    shortest, longest = rng.choice([(1, 20), (1, 2), (2, 3), (4, 20)])
    for kind in KINDS:
        lengths = {"kind": kind, "min_length": shortest, "max_length": longest}
        found = bk.itemsets(tx, **lengths, **options)
        expected = oracle.of_kind(family, kind, every, len(baskets))
        expected = {items: n for items, n in expected.items() if shortest <= len(items) <= longest}
        assert itemset_table(found) == expected, kind
        assert bk.count_itemsets(tx, **lengths, **options) == len(found)
        assert all(row["level"] == level_of(row["items"]) + 1 for row in found)
    confidences = [rng.choice([0.3, 0.6, 1]) for _ in counts]
    expected = oracle.rules_of(family, every, lambda items: confidences[level_of(items)])
    assert rule_table(bk.rules(tx, min_confidence=confidences, **options)) == expected


@pytest.mark.parametrize("seed", range(24))
def test_a_threshold_for_each_item(seed):
    rng, baskets, _ = shop(seed, *((14, 9) if seed % 6 == 1 else ()))
    items = sorted({item for basket in baskets for item in basket})
    counts = dict(zip(items, some_counts(rng, baskets, len(items)), strict=True))
    counts["i1"] += len(baskets) * (seed % 8 == 0)
    tx, every = read(baskets, None, seed), oracle.counts_of(baskets)
    family = oracle.frequent(every, counts.get)
    for kind in KINDS if len(family) < 1500 else ("all", "generators"):
        expected = oracle.of_kind(family, kind, every, len(baskets))
        assert itemset_table(bk.itemsets(tx, min_count=counts, kind=kind)) == expected, kind
        assert bk.count_itemsets(tx, min_count=counts, kind=kind) == len(expected)
    short = {items: n for items, n in family.items() if len(items) <= 4}
    found = bk.rules(tx, min_count=counts, min_confidence=0.5, max_length=4)
    assert rule_table(found) == oracle.rules_of(short, every, lambda _: 0.5)


@pytest.mark.parametrize("seed", range(36))
def test_interest(seed):
    rng, baskets, forest = shop(seed, 5, 3)
    levels, forests = "each" if seed % 3 == 0 else "cross", [forest]
    if seed % 3 == 1:
        forests.append({"i0": "b0", "i1": "b0", "i2": "b1", "i3": "b0"})
    tx, parents = read(baskets, forests, seed), oracle.merged(*forests)
    every = oracle.counts_of(oracle.extended(baskets, parents), parents)
    count, confidence = len(baskets) // 12 + 1, rng.choice([0, 0.3, 0.5])
    family = {items: n for items, n in every.items() if n >= count and len(items) <= 3}
    if levels == "each":
        on_a_level = [sets for sets, _ in oracle.by_level(baskets, forest, lambda *_: count)]
        family = {s: n for s, n in family.items() if any(s in sets for sets in on_a_level)}
    rules = oracle.rules_of(family, every, lambda _: confidence)
    singles = {next(iter(items)): n for items, n in every.items() if len(items) == 1}
    least, below = rng.choice(["1", "1.1", "1.25", "2"]), seed % 2 == 0
    kept, generalizes = oracle.interesting(rules, singles, parents, Fraction(least), below)
    options = {"levels": levels, "min_count": count, "min_confidence": confidence, "max_length": 3}
    found = bk.rules(tx, min_interest=float(least), keep_below=below, **options)
    keys = [(frozenset(row["lhs"]), frozenset(row["rhs"])) for row in found]
    assert set(keys) == set(kept)
    for key, row in zip(keys, found, strict=True):
        ancestor = frozenset(row["ancestor_lhs"]), frozenset(row["ancestor_rhs"])
        if kept[key]:
            expected = row["expected_support"] * len(baskets), row["expected_confidence"]
            assert expected == pytest.approx(kept[key][ancestor])
        else:
            assert not any(ancestor)
            assert math.isnan(row["interest"])
    for number in range(0, len(found), len(found) // 5 + 1):
        for drilled, is_wanted in (
            (found.drill_down(number), lambda other, own: generalizes(own, other)),
            (found.drill_up(*keys[number]), generalizes),
        ):
            rows = [(frozenset(row["lhs"]), frozenset(row["rhs"])) for row in drilled]
            assert rows == [key for key in keys if is_wanted(key, keys[number])]


@pytest.mark.parametrize("seed", range(12))
def test_where_and_top_only_select(seed):
    rng, baskets, forest = shop(seed, 9, 6)
    tx = read(baskets, forest, seed)
    counts = some_counts(rng, baskets, len(tx.taxonomy.levels))
    options = [
        {"levels": "cross", "min_count": counts},
        {"levels": "each", "min_count": counts, "strategy": STRATEGIES[seed % 3]},
        {"min_count": {"i0": 1, "price > 6": 2, "*": counts[0] + 1}},
    ][seed // 4]
    conditions = ["distinct(level1) >= 2", "'i0' in items and count >= 2", "sum(price) <= 9"]
    for where in conditions:
        for kind in KINDS:
            every = bk.itemsets(tx, kind=kind, **options).filter(where)
            found = bk.itemsets(tx, kind=kind, where=where, **options)
            assert sorted(found.to_polars().rows()) == sorted(every.to_polars().rows())
            best = bk.itemsets(tx, kind=kind, where=where, top=3, **options)
            assert best["count"].to_list() == every.sort().head(3)["count"].to_list()
    options |= {"max_length": 3} | ({"min_interest": 1.1} if seed % 2 and seed < 8 else {})
    for where in [*conditions, "'i1' in rhs and confidence > 0.4 and length == 3"]:
        every = bk.rules(tx, **options).filter(where)
        found = bk.rules(tx, where=where, **options)
        assert (
            found.sort("lhs", "rhs", "count")
            .to_polars()
            .equals(every.sort("lhs", "rhs", "count").to_polars())
        )
        best = bk.rules(tx, where=where, top=3, by="confidence", **options)
        assert best["confidence"].equals(every.sort("confidence").head(3)["confidence"])


def test_the_nearest_key_sets_a_threshold():
    forest = {"ring": "jewels", "pin": "jewels", "jewels": "dear", "watch": "dear", "bun": "food"}
    baskets = [["ring"], ["pin"], ["watch"], ["bun"], ["gum"]] * 2
    tx = bk.transactions(baskets, taxonomy=forest, attributes={"price": {"gum": 1, "watch": 90}})

    def found(min_count, **options):
        return {
            item for row in bk.itemsets(tx, min_count=min_count, **options) for item in row["items"]
        }

    assert found({"dear": 2, "*": 3}) == {"ring", "pin", "watch"}
    assert found({"dear": 2, "jewels": 3, "pin": 1, "*": 3}) == {"pin", "watch"}
    assert found({("bun", "gum"): 2, "*": 3}) == {"bun", "gum"}
    assert found({"price > 50": 2, "dear": 3, "*": 3}) == {"watch"}
    assert found({"jewels": 2, "level1": 6, "*": 9}, levels="cross") == {
        "dear",
        "jewels",
        "ring",
        "pin",
    }


def test_a_rare_item_does_not_lower_the_threshold_of_the_others():
    """At a count of 1 there would be 2**80 sets."""
    baskets = [[f"i{n}" for n in range(80)], ["ring", "i0"], ["i0"]]
    found = bk.itemsets(baskets, min_count={"ring": 1, "*": 3})
    assert sorted(found["items"].to_list()) == [["i0"], ["i0", "ring"], ["ring"]]


def test_the_search_avoids_items_with_their_ancestors():
    """The basket with its 60 groups has 2**61 subsets."""
    tx = bk.transactions([[0]], taxonomy={n: n + 1 for n in range(60)})
    assert len(bk.itemsets(tx, levels="cross", min_count=1)) == 61


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_long_patterns_need_none_of_their_subsets(kind):
    left, right = ([f"{side}{n:02}" for n in range(40)] for side in "lr")
    taxonomy = dict.fromkeys(left, "L") | dict.fromkeys(right, "R")
    tx = bk.transactions([left + right] * 2, taxonomy=taxonomy)
    found = bk.itemsets(tx, levels="cross", min_count=2, kind=kind, memory_limit="10MB")
    assert set(itemset_table(found)) == {
        frozenset(one + other) for one in (left, ["L"]) for other in (right, ["R"])
    }
    found = bk.itemsets(tx, min_count={"L": 1, "*": 3}, kind=kind, memory_limit="10MB")
    assert found["items"].to_list() == [left + right]


@pytest.mark.parametrize("seed", range(12))
def test_closed_and_maximal_sets_of_dense_baskets(seed):
    """With two hierarchies, a threshold for each item, and a where."""
    rng = random.Random(seed)
    items = [f"i{n}" for n in range(8)]
    share = rng.choice([0.5, 0.7, 0.9])
    baskets = [items, *([i for i in items if rng.random() < share] for _ in range(5 * seed + 2))]
    forests = [oracle.random_forest(rng, items), {"i0": "b0", "i1": "b0", "i2": "b1"}]
    forests = forests[: 1 + seed % 2]
    tx, parents = read(baskets, forests, seed), oracle.merged(*forests)
    every = oracle.counts_of(oracle.extended(baskets, parents), parents)
    nodes = sorted({node for found in every for node in found})
    least = len(baskets) // 3 + 1
    counts = {node: least + rng.randint(0, least) * (seed % 4 > 0) for node in nodes}
    family = oracle.frequent(every, counts.get)
    for kind in ("closed", "maximal"):
        options = {"levels": "cross", "min_count": counts, "kind": kind}
        found = bk.itemsets(tx, **options)
        assert itemset_table(found) == oracle.of_kind(family, kind, every, len(baskets))
        for where in ("sum(price) >= 12", "'i3' not in items and length > 2"):
            selected = bk.itemsets(tx, where=where, **options)
            assert itemset_table(selected) == itemset_table(found.filter(where))


@pytest.mark.parametrize("seed", range(9))
def test_ties_for_the_top_break_by_item_order(seed, monkeypatch):
    monkeypatch.setattr("basketry.mining.itemsets.top._MOST_TIES", 0)
    rng, baskets, forest = shop(seed, 6, 5)
    tx = read(baskets[:6], forest, seed)
    counts = [rng.randint(1, 3) for _ in tx.taxonomy.levels]
    options = [
        {"levels": "cross", "min_count": counts},
        {"levels": "each", "min_count": 1, "strategy": STRATEGIES[seed // 3]},
        {"min_count": {"i0": 1, "*": 2}},
    ][seed % 3]
    for kind in KINDS:
        every = bk.itemsets(tx, kind=kind, **options).sort("count", "items")
        for top in (1, 4, 15):
            best = bk.itemsets(tx, kind=kind, top=top, **options)
            assert best.to_polars().equals(every.head(top).to_polars())


@pytest.mark.parametrize("levels", ["each", "cross"])
def test_top_among_astronomically_many_ties(levels):
    tx = bk.transactions([list(range(60))] * 2, taxonomy={n: 100 + n // 30 for n in range(60)})
    assert bk.itemsets(tx, levels=levels, top=9)["items"].to_list() == [
        list(range(n)) for n in range(1, 10)
    ]


def test_without_a_support_the_best_few_are_given():
    _, baskets, forest = shop(1)
    tx = read(baskets, forest, 1)
    for levels in ("each", "cross"):
        every = bk.itemsets(tx, levels=levels, min_count=1).sort()
        assert bk.itemsets(tx, levels=levels, top=9)["count"].equals(every.head(9)["count"])
        assert len(bk.itemsets(tx, levels=levels, kind="maximal", top=3)) == 3
        assert len(bk.rules(tx, levels=levels, min_interest=1.1, top=2, by="lift")) == 2


def test_a_saved_result_keeps_its_taxonomy(tmp_path):
    _, baskets, forest = shop(5)
    tx = read(baskets, forest, 5)
    found = bk.rules(tx, levels="cross", min_count=2, max_length=3, min_interest=1.1)
    found.write(tmp_path / "rules.parquet")
    loaded = bk.load(tmp_path / "rules.parquet")
    assert loaded.to_polars().equals(found.to_polars())
    assert loaded.settings == found.settings
    assert loaded.taxonomy.to_polars().equals(tx.taxonomy.to_polars())
    assert loaded.drill_down(0).to_polars().equals(found.drill_down(0).to_polars())
    assert loaded.evaluate(tx)["count"].equals(found["count"])
    assert set(found["length"]) == {2, 3}
    for suffix in ("csv", "jsonl", "xlsx", "graphml", "pmml"):
        found.write(tmp_path / f"rules.{suffix}")
    closed = bk.itemsets(tx, levels="cross", min_count=2, kind="maximal")
    closed.write(tmp_path / "sets.parquet")
    again = bk.rules(bk.load(tmp_path / "sets.parquet"), transactions=tx)
    assert rule_table(again) == rule_table(bk.rules(tx, levels="cross", min_count=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": "all"}, "levels must be one of"),
        ({"levels": "each", "min_count": [2, 1, 1]}, "3 values, and needs 2"),
        ({"min_count": [2, 1]}, "needs levels="),
        ({"min_count": {"level1": 2}}, "needs levels="),
        ({"min_count": {"a": 2}}, "No support is given for 'b'"),
        ({"min_count": {"c": 2, "*": 1}}, "no item, group or level"),
        ({"min_count": {"a": 0.5, "*": 1}}, "use min_support=0.5"),
        ({"min_count": {"a": [1]}}, "must hold numbers"),
        ({"min_count": [1, 1], "min_support": 0.5, "levels": "each"}, "not both"),
        ({"levels": "cross", "min_count": 1, "strategy": "k_itemset"}, "go with levels='each'"),
        ({"levels": "each", "strategy": "k_itemset"}, "and a support"),
        ({"levels": "each", "min_count": 1, "strategy": "controlled"}, "go together"),
        (
            {"levels": "each", "min_count": 1, "passage": [1, 1]},
            "2 values, and needs 1",
        ),
        ({"min_count": 1, "min_interest": 1.1}, "need levels="),
        ({"levels": "cross", "min_interest": -1}, "factor of 0 or more"),
        ({"levels": "cross", "keep_below": True}, "goes with min_interest"),
        ({"levels": "cross", "min_count": 1, "algorithm": "apriori"}, "no ancestors"),
        ({"levels": "cross", "min_count": 1, "negative": True}, "at_level"),
        ({"levels": "cross", "min_count": 1, "projection": "parallel"}, "in memory"),
    ],
)
def test_mistakes_are_named(options, message):
    tx = bk.transactions([["a", "b"]], taxonomy={"a": "g", "b": "g"})
    with pytest.raises(bk.BasketryError, match=message):
        bk.rules(tx, **options)


@pytest.mark.parametrize("name", ["keep_below", "progress", "negative"])
def test_text_is_no_flag(name):
    tx = bk.transactions([["tea"]], taxonomy={"tea": "drinks"})
    with pytest.raises(bk.BasketryError, match=f"{name} must be True or False, got 'no'"):
        bk.rules(tx, levels="cross", min_interest=1, **{name: "no"})


def test_groceries_in_one_call(shared_data):
    tables = shared_data / "tables"
    tx = bk.transactions(
        tables / "groceries_long.csv",
        attributes=tables / "groceries_items.csv",
        item="item",
        basket="transaction",
        taxonomy=["level1", "level2"],
    )
    assert tx.taxonomy.describe() == ["level1 (10) > level2 (55) > item (169)"]
    found = bk.itemsets(tx, levels="each", min_support=0.02)
    for level in range(3):
        alone = bk.itemsets(tx.at_level(level + 1), min_support=0.02)
        assert on_level(found, level)["count"].sort().equals(alone["count"].sort())
