"""`where=` gives the rows that mining everything and filtering would, for every verb."""

import math
import random
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import permutations

import numpy as np
import pytest

import basketry as bk
from tests import oracle, where_oracle
from tests.conftest import case_baskets, case_itemsets, itemset_table, textbook_cases
from tests.where_oracle import RandomWhere

RULE_SIDES = ("lhs", "rhs", "lhs", "rhs", "items")


def data_for(seed, where, rows=None):
    """Baskets in which every item occurs, their weights, and both as Transactions."""
    baskets = oracle.random_baskets(seed, rows, len(where.items)) + [[item] for item in where.items]
    weights = oracle.random_weights(seed, len(baskets)) if seed % 5 == 0 else None
    tx = bk.transactions(baskets, attributes=where.attributes)
    if weights:
        tx = replace(tx, weights=np.array(weights))
    return baskets, weights, tx


def seeds_of(kind, n):
    """Each kind has conditions of its own."""
    first = n * list(oracle.KINDS).index(kind)
    return range(first, first + n)


def split_keys(result):
    keys = [tuple(map(frozenset, row)) for row in result.to_polars().select("lhs", "rhs").rows()]
    assert len(keys) == len(set(keys))
    return keys


def case_data(case):
    return bk.transactions(case_baskets(case), attributes=case["item_attributes"])


def written(key):
    return " -> ".join(" ".join(sorted(side)) for side in key)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_itemsets_agree_with_the_oracle(kind):
    for seed in seeds_of(kind, 72):
        where = RandomWhere(seed, 3 + seed % 6)
        baskets, weights, tx = data_for(seed, where)
        min_count = random.Random(seed).choice([1, 2, 3, tx.total // 4 + 1])
        limits = [{}, {}, {"min_length": 2}, {"max_length": 3}][seed % 4]
        expected = {
            items: n
            for items, n in oracle.itemsets(
                baskets, min_count, weights, kind=kind, **limits
            ).items()
            if where.holds(where_oracle.itemset(items, n, tx.total))
        }
        options = {"min_count": min_count, "kind": kind, "where": where.text, **limits}
        assert itemset_table(bk.itemsets(tx, **options)) == expected, (seed, where.text)
        assert bk.count_itemsets(tx, **options) == len(expected), (seed, where.text)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_deep_searches_agree_with_filtering(kind):
    """With this many items the search opens frames and drops rows. Filtering has its own oracle."""
    for seed in seeds_of(kind, 36):
        where = RandomWhere(seed, 15 + seed % 4, sample_size=10)
        _, _, tx = data_for(seed, where, rows=[30, 70, 600][seed % 3])
        options = {"min_count": tx.total // 20 + 1, "kind": kind}
        expected = bk.itemsets(tx, **options).filter(where.text)
        found = bk.itemsets(tx, where=where.text, **options)
        assert as_masks(found) == as_masks(expected), (seed, where.text)


@pytest.fixture(scope="module")
def sparse():
    """So few of so many items in a basket that the search holds the baskets as lists."""
    rng = random.Random(0)
    themes = [rng.sample(range(2500), 7) for _ in range(40)]
    baskets = [
        [
            *rng.sample(rng.choice(themes), rng.randrange(8)),
            *rng.sample(range(2500), 6),
            *rng.sample(range(30), 2),
        ]
        for _ in range(4000)
    ]
    attributes = {
        "price": {i: rng.randrange(1, 100) for i in range(2500)},
        "profit": {i: rng.randrange(-50, 50) / 10 for i in range(2500)},
        "type": {i: f"t{rng.randrange(9)}" for i in range(2500)},
    }
    return bk.transactions([list(set(basket)) for basket in baskets], attributes=attributes)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_searches_agree_with_filtering(sparse, kind, weighted):
    if weighted:
        sparse = replace(sparse, weights=np.arange(sparse.total) % 4)
    everything = bk.itemsets(sparse, min_count=4, kind=kind)
    for where in [
        "sum(price) >= 260",
        "sum(profit) > 9 and range(price) >= 80",
        "avg(price) >= 85",
        "distinct(type) >= 4",
        "sum(price) >= 300 or sum(profit) < -9",
        "min(price) <= 3 and max(price) >= 90",
    ]:
        found = bk.itemsets(sparse, min_count=4, kind=kind, where=where)
        assert itemset_table(found) == itemset_table(everything.filter(where)) != {}, where
    explanation = bk.explain(sparse, min_count=4, kind=kind, where="sum(price) >= 260")
    assert (explanation.parts[0].rows > 0) == (kind != "generators")


def as_masks(result):
    items = result.chunk["items"]
    masks = np.bincount(items.owners(), 2.0**items.values, len(items))
    return sorted(zip(masks.tolist(), result.chunk["count"].tolist(), strict=True))


@pytest.mark.kernels
@pytest.mark.parametrize("block", range(3))
def test_rules_agree_with_the_oracle(block):
    for seed in range(block * 80, block * 80 + 80):
        where = RandomWhere(seed, 3 + seed % 4, RULE_SIDES, ("count", "confidence", "lift"))
        baskets, weights, tx = data_for(seed, where)
        options = [{}, {"min_confidence": 0.6}, {"max_rhs": 1}, {"max_length": 3}][seed // 4 % 4]
        expected = {
            key: (n.both, n.lhs, n.rhs)
            for key, n in oracle.rules(baskets, 2, weights, **options).items()
            if where.holds(where_oracle.rule(*key, n))
        }
        source = bk.itemsets(tx, min_count=2, kind="closed") if seed % 7 == 0 else tx
        found = bk.rules(source, min_count=2, where=where.text, **options)
        counts = zip(*(found[name] for name in ("count", "lhs_count", "rhs_count")), strict=True)
        assert dict(zip(split_keys(found), counts, strict=True)) == expected, (seed, where.text)


@pytest.mark.kernels
def test_pairs_agree_with_the_oracle():
    for seed in range(90):
        where = RandomWhere(seed, 3 + seed % 3, ("lhs", "rhs"), ())
        baskets, weights, tx = data_for(seed, where)
        sets = oracle.frequent(baskets, 2, weights)
        expected = {
            (lhs, rhs): (sets[lhs], sets[rhs])
            for lhs in sets
            for rhs in sets
            if where.holds(where_oracle.Pattern({"lhs": lhs, "rhs": rhs}, {}))
        }
        found = bk.pairs(tx, min_count=2, where=where.text)
        counts = zip(found["lhs_count"], found["rhs_count"], strict=True)
        assert dict(zip(split_keys(found), counts, strict=True)) == expected, (seed, where.text)


@pytest.mark.parametrize("case", textbook_cases("constrained"), ids=lambda case: case["name"])
def test_textbook_itemsets(case):
    tx, expected = case_data(case), case["expected"]
    options = {"min_count": case["min_count"], "where": case["constraint"]}
    keys = {"all": "itemsets", "closed": "closed_then_filter", "maximal": "maximal_then_filter"}
    for kind, key in keys.items():
        if key in expected:
            found = bk.itemsets(tx, kind=kind, **options)
            assert itemset_table(found) == case_itemsets(expected[key])


@pytest.mark.parametrize(
    "case",
    [c for c in textbook_cases("constrained", "constrained_pairs") if "rules" in c["expected"]],
    ids=lambda case: case["name"],
)
def test_textbook_rules_and_pairs(case):
    tx, expected = case_data(case), case["expected"]
    options = {"min_count": case["min_count"], "where": case["constraint"]}
    found = bk.rules(tx, min_confidence=case["min_confidence"], **options)
    counts = map(list, zip(found["count"], found["lhs_count"], strict=True))
    assert dict(zip(map(written, split_keys(found)), counts, strict=True)) == expected["rules"]
    if "pairs" in expected:
        assert set(map(written, split_keys(bk.pairs(tx, **options)))) == set(expected["pairs"])


@pytest.fixture(scope="module")
def hundred():
    """Every subset of 100 items is frequent. Item i has price i."""
    items = range(1, 101)
    attributes = {"price": {i: i for i in items}, "type": {i: f"t{i // 4}" for i in items}}
    return bk.transactions([list(items), list(items)], attributes=attributes)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("sum(price) <= 6", 13),
        ("sum(price) >= 5044", 14),
        ("avg(price) >= 99", 5),
        ("median(price) <= 1", 1),
        ("range(price) <= 1", 199),
        ("distinct(type) == 1", 7 + 24 * 15 + 1),
        ("max(price) <= 3 or min(price) >= 99", 10),
        ("count(items) == 2", math.comb(100, 2)),
        ("min(price) <= 1", 2**99),
        ("sum(price) > 0", 2**100 - 1),
        ("{1, 2} <= set(items) and 3 not in items", 2**97),
        ("min(price) <= 60 and max(price) > 30", 2**100 - 2**40 - 2**30 + 1),
        ("not {1, 2} <= set(items)", 3 * 2**98 - 1),
        ("sum(price) < 0", 0),
    ],
)
def test_constraints_tame_an_astronomical_answer(hundred, where, expected):
    assert bk.count_itemsets(hundred, min_count=1, where=where) == expected
    if expected < 10_000:
        assert len(bk.itemsets(hundred, min_count=1, where=where)) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": "rhs == {100} and sum(lhs.price) <= 6"}, 13),
        ({"where": "100 in rhs and sum(lhs.price) <= 6", "max_rhs": 1}, 13),
        ({"where": "sum(lhs.price) <= 2 and sum(rhs.price) <= 3"}, 4),
        ({"where": "sum(lhs.price) < min(rhs.price) and max(rhs.price) <= 3"}, 4),
        ({"template": "*, * -> 7"}, math.comb(99, 2)),
    ],
)
def test_constraints_on_sides_reach_the_search(hundred, options, expected):
    assert len(bk.rules(hundred, min_count=1, memory_limit="200MB", **options)) == expected


@pytest.mark.parametrize("algorithm", ["auto", "apriori", "fpgrowth"])
@pytest.mark.parametrize("where", ["count(items) >= 3", "count(lhs) == 2", "'tea' in rhs"])
def test_sides_that_fail_the_where_are_counted_in_the_data(algorithm, where):
    def table(rules):
        return sorted(rules.to_polars().rows())

    found = bk.rules(PEOPLE, min_count=1, where=where, algorithm=algorithm)
    assert table(found) == table(bk.rules(PEOPLE, min_count=1).filter(where)) != []


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("100 in items", [[*range(1, 101)], [*range(1, 99), 100], [*range(1, 98), 99, 100]]),
        ("sum(price) >= 5049", [[*range(1, 101)], [*range(2, 101)]]),
        ("sum(price) <= 1000", [[1], [1, 2], [1, 2, 3]]),
        ("avg(price) >= 99.5", [[99, 100], [100]]),
    ],
)
def test_top_breaks_astronomical_ties_by_item_order(hundred, where, expected):
    assert bk.itemsets(hundred, top=3, where=where)["items"].to_list() == expected


@pytest.mark.kernels
@pytest.mark.parametrize("kind", oracle.KINDS)
def test_an_upper_limit_on_the_count_loses_nothing(kind):
    for seed in seeds_of(kind, 6):
        _, _, tx = data_for(seed, RandomWhere(seed, 15), rows=[30, 200][seed % 2])
        everything = bk.itemsets(tx, min_count=2, kind=kind)
        count = int(everything["count"].median())
        for where in (
            f"count <= {count}",
            f"{count} == count",
            f"support < {count + 1} / {tx.total}",
        ):
            options = {"min_count": 2, "kind": kind, "where": where}
            expected = everything.filter(where)
            assert as_masks(bk.itemsets(tx, **options)) == as_masks(expected), (seed, where)
            best = bk.itemsets(tx, top=7, **options).to_polars()
            assert best.equals(expected.sort("count", "items").head(7).to_polars()), (seed, where)


@pytest.mark.parametrize("where", ["count < 3", "support <= 0.4", "count == 2"])
def test_rare_sets_are_found_behind_astronomically_many_common_ones(where):
    baskets = [list(range(1, 41))] * 3 + [list(range(41))] * 2
    best = bk.itemsets(baskets, top=3, where=where)
    assert best.to_polars().select("items", "count").rows() == [
        ([0], 2),
        ([0, 1], 2),
        ([0, 1, 2], 2),
    ]


def test_top_applies_after_where():
    for seed in range(40):
        where = RandomWhere(seed, 7)
        _, _, tx = data_for(seed, where)
        everything = bk.itemsets(tx, min_count=1).filter(where.text)
        best = bk.itemsets(tx, top=5, where=where.text)
        assert best["count"].to_list() == sorted(everything["count"], reverse=True)[:5], where.text
        assert itemset_table(best).items() <= itemset_table(everything).items()


@pytest.mark.parametrize("where", ["sum(price) < 50", "sum(price) > 300", "sum(price) == 190"])
def test_top_with_no_threshold_is_exact_on_many_baskets(sparse, where):
    best = bk.itemsets(sparse, top=20, where=where)
    reaching = bk.itemsets(sparse, min_count=best["count"].min()).filter(where)
    assert len(best) == 20
    assert best.to_polars().equals(reaching.sort("count", "items").head(20).to_polars())


def test_top_rules_apply_after_where():
    for seed in range(30):
        where = RandomWhere(seed, 5, RULE_SIDES)
        _, _, tx = data_for(seed, where)
        everything = bk.rules(tx, min_count=2).filter(where.text)
        best = bk.rules(tx, min_count=2, top=5, where=where.text)
        assert best["lift"].to_list() == sorted(everything["lift"], reverse=True)[:5], where.text


def test_threads_give_the_same_rows():
    rng = random.Random(1)
    baskets = [[item for item in range(34) if rng.random() < 0.7] for _ in range(400)]
    tx = bk.transactions(baskets, attributes={"v": {i: rng.random() - 0.4 for i in range(34)}})
    options = {"min_count": 50, "where": "sum(v) >= 1.5 and range(v) < 0.9"}
    one, two = (bk.itemsets(tx, threads=n, **options).to_polars() for n in (1, 2))
    assert len(one) > 1000
    assert one.equals(two)
    assert len(one) == len(bk.itemsets(tx, min_count=50).filter(options["where"]))


PEOPLE = [
    ["age=young", "income=low", "region=north", "tea"],
    ["age=young", "income=high", "laptop", "tea"],
    ["age=old", "income=high", "region=north", "laptop", "it's, odd"],
]


@pytest.mark.parametrize(
    ("template", "lhs_slots", "rhs_slots"),
    [
        ("*=*, *=* -> laptop", ["*=*", "*=*"], ["laptop"]),
        ("age=*, *=* => *", ["age=*", "*=*"], ["*"]),
        ("*=high, income=*, * -> tea, ...", ["*=high", "income=*", "*"], ["tea", "..."]),
        ('... -> "it\'s, odd"', ["..."], ["it's, odd"]),
    ],
)
def test_a_template_fixes_the_form_of_rules(template, lhs_slots, rhs_slots):
    def fits(items, slots):
        fixed = [slot for slot in slots if slot != "..."]
        return (len(items) == len(fixed) or "..." in slots) and any(
            all(map(fnmatchcase, chosen, fixed)) for chosen in permutations(items, len(fixed))
        )

    every = oracle.rules(PEOPLE, 1)
    expected = {key for key in every if fits(key[0], lhs_slots) and fits(key[1], rhs_slots)}
    assert set(split_keys(bk.rules(PEOPLE, min_count=1, template=template))) == expected
    both = bk.rules(PEOPLE, min_count=1, template=template, where="lift < 1 or lift > 2")
    assert set(split_keys(both)) == {key for key in expected if not 1 <= every[key].lift <= 2}


@pytest.mark.parametrize("template", ["tea", "a -> b -> c", "-> tea", "a,, b -> c", 5])
def test_a_malformed_template_is_refused(template):
    with pytest.raises(bk.BasketryError, match="both sides of one arrow"):
        bk.rules(PEOPLE, min_count=1, template=template)


@pytest.mark.parametrize(
    ("where", "advice"),
    [
        ("lhs.length == 2", r"write count\(lhs\)"),
        ("rhs.support > 0.1", "write rhs_support"),
        ("lhs.lift > 1", "lift belongs to both sides"),
    ],
)
def test_a_measure_of_one_side_gets_advice_that_works(where, advice):
    with pytest.raises(bk.BasketryError, match=advice):
        bk.rules(PEOPLE, min_count=1, where=where)


def test_a_result_records_its_where_and_the_items_without_a_value():
    tx = bk.transactions([["a", "b"]] * 2, attributes={"price": {"a": 1}})
    found = bk.itemsets(tx, min_count=1, where="not price > 5")
    assert itemset_table(found) == {frozenset("a"): 2}
    assert found.settings["where"] == "not price > 5"
    assert "1 item has no value for price" in found.notes[0]


@pytest.mark.parametrize("verb", ["itemsets", "rules", "pairs"])
def test_an_empty_result_names_the_where(verb):
    where = "count(items) > 5" if verb != "pairs" else "count(lhs) > 5"
    found = getattr(bk, verb)(PEOPLE, min_count=2, where=where)
    assert not found
    assert "where" in found.notes[-1]


def test_pairs_are_a_result_like_any_other(tmp_path):
    found = bk.pairs(PEOPLE, min_count=2, where="'tea' in lhs and set(lhs).isdisjoint(rhs)")
    assert "pairs" in str(found.sort())
    found.write(tmp_path / "pairs.parquet")
    loaded = bk.load(tmp_path / "pairs.parquet")
    assert loaded.to_polars().equals(found.to_polars())
    assert len(loaded.filter("count(lhs) == 1 and rhs_support > 0.5")) == 5
    with pytest.raises(bk.BasketryError, match=r"lhs\.items or rhs\.items"):
        found.filter("'tea' in items")


def test_rare_generators_of_dense_data_need_no_threshold(shared_data):
    tx = bk.transactions(shared_data / "baskets/connect.dat.gz")
    found = bk.itemsets(tx, kind="generators", where="count < 10", top=5)
    assert found["count"].to_list() == [9] * 5
    for items in found["items"].to_list():
        assert all(tx.count(set(items) - {item}) > tx.count(items) == 9 for item in items)
