"""Inputs at the sizes where the engine changes its loops or its types."""

import random
from collections import Counter
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

import basketry as bk
from basketry.data.encoding import look_up
from basketry.engine.itemsets import search
from basketry.mining.rules import splitting
from basketry.results.measures import RULE_MEASURES, Counts
from tests import oracle
from tests.conftest import itemset_table
from tests.test_itemsets import as_data, rows_of

pytestmark = pytest.mark.kernels


def counted_subsets(baskets, weights, sizes):
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        for size in sizes:
            for items in combinations(basket, size):
                counts[frozenset(items)] += weight
    return counts


def of_each_kind(baskets, weights, min_count, shortest, longest):
    """Sets within length limits, judged by their subsets and supersets of one item's difference."""
    counts = counted_subsets(baskets, weights, range(shortest, longest + 2))
    frequent = {items: n for items, n in counts.items() if n >= min_count}
    steps = [(items - {item}, n) for items, n in frequent.items() for item in items]
    beaten = {
        "all": set(),
        "closed": {less for less, n in steps if frequent.get(less) == n},
        "maximal": {less for less, _ in steps},
    }
    return {
        kind: {s: n for s, n in frequent.items() if len(s) <= longest and s not in out}
        for kind, out in beaten.items()
    }


def assert_every_kind(baskets, weights, min_count, shortest, longest):
    tx = as_data(baskets, weights)
    options = {"min_count": min_count, "min_length": shortest, "max_length": longest, "threads": 2}
    for kind, expected in of_each_kind(baskets, weights, min_count, shortest, longest).items():
        found = bk.itemsets(tx, kind=kind, **options)
        assert itemset_table(found) == expected, kind
        assert all(items == sorted(items) for items, _ in rows_of(found)), kind
        assert bk.count_itemsets(tx, kind=kind, **options) == len(expected), kind


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length", [15, 16, 17, 18, 31, 32, 33, 34])
def test_paths_that_end_near_the_end_of_a_vector(length, seed, monkeypatch):
    """Items that no basket lacks are optional, and the others fall into blocks."""
    rng = random.Random(seed * 100 + length)
    monkeypatch.setattr(search, "_STEP_CYCLES", rng.choice([3000, 10**7]))
    items = rng.sample(range(length), length)
    unsteady = items[: rng.choice([3, 8, 12, length])]
    lacking = [rng.sample(unsteady, rng.randint(0, 2)) for _ in range(rng.choice([3, 8]))]
    baskets = [[item for item in items if item not in gone] for gone in lacking]
    weights = oracle.random_weights(seed, len(baskets)) if seed % 2 else None
    longest = length - rng.randint(0, 2)
    assert_every_kind(baskets, weights, rng.randint(1, 2), length - 2, longest)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("n_items", [25, 33, 57, 70])
def test_wide_tables_of_several_words(n_items, seed):
    rng = random.Random(seed * 100 + n_items)
    baskets = [rng.sample(range(n_items), rng.randint(3, 7)) for _ in range(rng.choice([400, 900]))]
    weights = [rng.choice([1, 2, 5]) for _ in baskets] if seed % 2 else None
    assert_every_kind(baskets, weights, rng.randint(2, 4), 1, rng.choice([3, 7]))


@pytest.mark.parametrize("n_items", [255, 256, 257, 65_535, 65_536, 65_537])
def test_the_highest_codes_of_each_width(n_items):
    common = [0, 127, 128, *range(n_items - 4, n_items)]
    small = oracle.random_baskets(5, rows=30, items=len(common))
    baskets = [[common[item] for item in basket] for basket in small]
    rare = [[item] for item in range(n_items) if item not in common]
    tx = bk.transactions([*baskets, *rare, *([item] for item in common)])
    baskets += [[item] for item in common]
    assert len(tx.labels) == n_items

    everything = oracle.frequent(baskets, 1) | dict.fromkeys(map(frozenset, rare), 1)
    assert itemset_table(bk.itemsets(tx, min_count=1)) == everything
    expected = oracle.rules(baskets, 1, min_confidence=0.6)
    found = bk.rules(tx, min_count=1, min_confidence=0.6)
    columns = ("lhs", "rhs", "count", "lhs_count", "rhs_count")
    rows = list(zip(*(found[name].to_list() for name in columns), strict=True))
    assert len(rows) == len(expected) > 20
    assert all(expected[frozenset(lhs), frozenset(rhs)][:3] == tuple(n) for lhs, rhs, *n in rows)


def heavy_data(total):
    """Counts of sides come close to the total."""
    rng = random.Random(total)
    items = ["a1", "a2", "a3", "b1", "b2", "c1"]
    baskets = [["a1", "a2", "b1"], *(rng.sample(items, rng.randint(1, 4)) for _ in range(20))]
    weights = [rng.randint(1, total // 80) for _ in baskets[1:]]
    weights.insert(0, total - sum(weights))
    tx = bk.transactions(baskets, taxonomy={item: item[0] for item in items})
    return baskets, weights, replace(tx, weights=np.array(weights))


@pytest.mark.parametrize("total", [2**31 - 1, 2**31, 2**53 - 1])
def test_rules_of_heavy_baskets(total, tmp_path):
    baskets, weights, tx = heavy_data(total)
    found = bk.rules(tx, min_count=1, min_confidence=0.3)
    expected = oracle.rules(baskets, 1, weights, min_confidence=0.3)
    found.write(tmp_path / "rules.parquet")
    for result in (found, bk.load(tmp_path / "rules.parquet")):
        rows = result.to_polars().select("lhs", "rhs", "count", "confidence", "lift").rows()
        assert {(frozenset(lhs), frozenset(rhs)): tuple(rest) for lhs, rhs, *rest in rows} == {
            sides: (n.both, n.confidence, n.lift) for sides, n in expected.items()
        }


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"prune": "redundant"},
        {"significance": 0.05},
        {"negative": True},
        {"top": 9, "by": "leverage"},
        {"top": 9, "by": "improvement_p"},
        {"top": 9, "diverse": True},
        {"min_count": None},
        {"where": "lhs_count + rhs_count > 3000000000"},
        {"where": "lhs_count * 3 > rhs_count * 2"},
        {"levels": "cross", "min_interest": 1.1},
        {"levels": "each"},
    ],
    ids=str,
)
def test_narrow_counts_of_sides_act_as_wide_ones(options, monkeypatch, tmp_path):
    def outcome():
        found = bk.rules(heavy_data(2**31 - 1)[2], **{"min_count": 1, **options})
        assert found
        seen = [str(found.with_columns(*RULE_MEASURES).to_polars().rows())]
        seen += [str(found[n].to_list()) for n in found.basket_measures if n != "customers"]
        seen.append(str(found.sort("lhs_count", "lift").to_polars().rows()))
        seen += [found.to_polars().schema, found["lhs_count"].dtype]
        for suffix in ("csv", "jsonl", "graphml", "pmml"):
            found.write(path := tmp_path / f"rules.{suffix}")
            seen.append(path.read_bytes())
        return seen

    narrow = outcome()
    monkeypatch.setattr(splitting, "side_count_type", lambda total: np.dtype(np.int64))
    assert narrow == outcome()


def test_significance_where_the_product_of_the_sides_passes_32_bits():
    baskets = [["a", "b"], ["a"], ["b"], []]
    by_chance = as_data(baskets, [30_000] * 4)
    found = bk.rules(by_chance, min_count=1)
    assert found["improvement_p"].to_list() == pytest.approx([0.5023] * 2, abs=1e-4)
    assert not bk.rules(by_chance, min_count=1, significance=0.05)
    related = as_data(baskets, [31_000, 29_000, 29_000, 31_000])
    assert len(bk.rules(related, min_count=1, significance=0.05)) == 2


def test_long_columns_are_looked_up_in_tables_of_any_type():
    tables = [np.array([1, 0, 1], dtype) for dtype in ["?", "u1", "i2", "i4", "u4", "i8", "f8"]]
    tables += [np.array([1, 2, 3], dtype) for dtype in ("i4", "i8")]
    for table, code_type in product(tables, ["u1", "u2", "i4", "u4", "i8"]):
        codes = np.random.default_rng(0).integers(-1, 3, 70_000)
        codes = (codes if code_type[0] == "i" else abs(codes)).astype(code_type)[::2]
        found = look_up(table, codes, missing=0)
        assert found.dtype == table.dtype
        assert np.array_equal(found, np.where(codes < 0, 0, table[codes]))


def test_a_sum_of_products_just_above_2_to_the_53_is_rounded_once():
    total = 94_906_265
    rows = [(total - 6 * n, total - 3 * n, total - 2 * n) for n in range(1, 2000, 2)]
    both, lhs, rhs = map(np.array, zip(*rows, strict=True))
    found = RULE_MEASURES["kulczynski"](Counts(both, total, lhs, rhs))
    assert found.tolist() == [n * (left + right) / (2 * left * right) for n, left, right in rows]


@pytest.mark.parametrize("seed", range(3))
def test_sparse_rows_that_fill_vectors_and_words(seed):
    """Some rows are about one or two vectors long, and some items are in about 64 rows."""
    rng = random.Random(seed)
    baskets = [rng.sample(range(10, 1500), rng.randint(0, 3)) for _ in range(2500)]
    baskets += [rng.sample(range(10, 70), length) for length in (15, 16, 17, 31, 32, 33)]
    for item in range(10):
        for basket in rng.sample(baskets[:-6], 62 + item % 5):
            basket.append(item)
    weights = [rng.randint(0, 3) for _ in baskets] if seed % 3 == 2 else None
    assert_every_kind(baskets, weights, 1 + seed % 2, 1, 2)


@pytest.mark.parametrize(
    ("items", "shown"),
    [([1, 2**63], int), ([2**63, 2**64 - 1], int), ([-1, 2**63], str), ([1, 2**100], str)],
)
def test_labels_beyond_int64_are_shown_and_saved(items, shown, tmp_path):
    found = bk.itemsets([items], min_count=1, min_length=2)
    found.write(tmp_path / "sets.parquet")
    for result in (found, bk.load(tmp_path / "sets.parquet")):
        assert rows_of(result) == [(list(map(shown, items)), 1)]
        assert str(items[1]) in str(result)
