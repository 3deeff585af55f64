from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact, hypergeom

import basketry as bk
from basketry.apply.contrasting.differences import customers_of
from basketry.engine.columns import Ragged
from basketry.engine.surpluses import surpluses


def drawn(rates, seed=0, names="abcdefghijklmnopqrst"):
    """A basket for each row of chances."""
    held = np.random.default_rng(seed).random(np.shape(rates)) < rates
    return [[names[at] for at in np.flatnonzero(row)] for row in held]


def findings(result):
    return {("".join(row["items"]), row["segment"][0]) for row in result}


@pytest.mark.parametrize("seed", range(6))
def test_findings_are_those_of_testing_every_set(seed):
    n_segments, rng = 2 + seed % 2, np.random.default_rng(seed)
    segments = rng.integers(n_segments, size=300)
    baskets = drawn(rng.random((n_segments, 4))[segments], seed)

    def table(items, among, segment):
        rows = [
            (set(items) <= set(b), s == segment)
            for b, s in zip(baskets, segments, strict=True)
            if set(among) <= set(b)
        ]
        return [[rows.count((has, inside)) for has in (True, False)] for inside in (True, False)]

    def p_value(cells, rising):
        return min(1, 2 * fisher_exact(cells, "greater" if rising else "less").pvalue)

    expected = {}
    for items in (items for length in (1, 2, 3) for items in combinations("abcd", length)):
        for segment in range(n_segments):
            (a, b), (c, d) = cells = table(items, "", segment)
            rising = a * d > b * c
            given = [table(items, set(items) - {item}, segment) for item in items]
            stands = all(p_value(one, rising) <= 0.05 for one in (cells, *given))
            if a + c >= 5 and stands and (rising or n_segments > 2):
                figures = (a, a / (a + b), c / (c + d), p_value(cells, rising))
                expected["".join(items), str(segment)] = pytest.approx(figures)
    found = bk.contrast(baskets, by=segments, min_count=5, max_length=3, correction="none")
    rows = found.to_polars().select(
        "items", "segment", "count", "support", "other_support", "p_corrected"
    )
    assert {("".join(i), s[0]): tuple(rest) for i, s, *rest in rows.rows()} == expected != {}


def test_the_correction_counts_every_test():
    baskets, by = [["a", "b", "c"]] * 10 + [["b", "c"]] * 20, [0] * 10 + [1] * 10 + [2] * 10
    found = bk.contrast(baskets, by=by, correction="bonferroni")
    assert findings(found) == {("a", "0")}
    assert found["p_corrected"][0] == pytest.approx(found["p_value"][0] * 6 * 3)


def lists_of(flags):
    return Ragged.from_lengths(flags.sum(axis=1), np.nonzero(flags)[1].astype(np.int32))


@pytest.mark.kernels
@pytest.mark.parametrize("n_bases", [1, 4])
def test_the_variances_are_sums_over_customers(n_bases):
    rng = np.random.default_rng(0)
    owners, weights = rng.integers(9, size=80), rng.integers(1, 4, size=80)
    inside, among = rng.random(80) < 0.4, rng.random((n_bases, 80)) < 0.7
    holding = among & (rng.random((4, 80)) < 0.3)
    tx = bk.transactions([["a"]] * 80, customer=owners, weight=weights)
    found = surpluses(customers_of(tx, inside), lists_of(holding), lists_of(among))
    for at, holds in enumerate(holding):
        w = weights * among[at % n_bases]
        share, rate = np.average(inside, weights=w), np.average(holds, weights=w)
        terms = np.bincount(owners, w * (inside - share) * (holds - rate))
        visits, hits, local = (np.bincount(owners, w * flags) for flags in (1, holds, inside))
        passed_on = ((local - share * visits) ** 2 / visits).sum() / w.sum()
        between = ((hits - rate * visits) ** 2).sum() * passed_on
        with np.errstate(all="ignore"):
            within = hypergeom.var(*np.array([visits, hits, local], int)).sum()
        expected = terms.sum(), terms @ terms, between + within, share
        assert [column[at] for column in found] == pytest.approx(expected)


def test_a_pair_that_repeats_one_items_difference_is_left_out():
    segments = np.arange(2000) % 2
    baskets = drawn(np.array([[0.2, 0.5, 0.5], [0.6, 0.5, 0.5]])[segments])
    assert findings(bk.contrast(baskets, by=segments)) == {("a", "1")}


def test_a_pair_can_differ_while_its_items_do_not():
    baskets = [["a", "b"], []] * 50 + [["a"], ["b"]] * 50
    assert findings(bk.contrast(baskets, by=["x"] * 100 + ["y"] * 100)) == {("ab", "x")}


@pytest.mark.parametrize("design", ["two groups", "uneven groups", "habits by store"])
def test_habits_of_customers_are_no_difference(design):
    with_findings = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        owners = np.repeat(np.arange(150), rng.geometric(0.05, 150))
        shares = [0.5, 0.5] if design == "two groups" else [0.03, 0.07, 0.3, 0.6]
        segments, units = rng.choice(len(shares), 150, p=shares)[owners], owners
        if design == "habits by store":
            segments = rng.choice(4, len(owners), p=shares)
            units = 4 * owners + segments
        baskets = drawn(rng.beta(0.2, 2, (600, 12))[units], seed)
        with_findings += bool(bk.contrast(bk.transactions(baskets, customer=owners), by=segments))
    assert with_findings <= 1
    assert len(bk.contrast(baskets, by=segments)) > 0


def test_a_change_within_loyal_customers_is_found():
    owners, later = np.repeat(np.arange(80), 40), np.arange(3200) % 2
    rates = (owners % 2 * 0.8 + 0.02)[:, None] + np.outer(later, [0.12, 0])
    found = bk.contrast(bk.transactions(drawn(rates), customer=owners), by=later)
    assert findings(found) == {("a", "1")}


def test_a_gradual_difference_over_many_segments_is_found():
    owners = np.repeat(np.arange(240), 6)
    segments = owners % 24
    tx = bk.transactions(drawn(np.outer(segments, [0.018, 0]) + 0.2), customer=owners)
    found = bk.contrast(tx, by=segments, significance=0.001)
    assert found["items"].to_list() == [["a"]]
    assert "only over all segments" in " ".join(found.notes)


@pytest.mark.parametrize("customer", [None, [None] * 4])
def test_weights_are_repeats(customer):
    baskets, by, weights = [["a"], [], ["a"], []], [0, 0, 1, 1], [30, 10, 10, 30]
    weighted = bk.contrast(bk.transactions(baskets, weight=weights, customer=customer), by=by)
    rows = np.repeat(range(4), weights)
    tx = bk.transactions([baskets[row] for row in rows], customer=customer and [None] * 80)
    assert weighted["p_value"].to_list() == pytest.approx(
        [bk.contrast(tx, by=rows // 2)["p_value"][0]]
    )


def test_the_shops_regional_pair_is_all_that_differs(tmp_path):
    sales, columns = bk.example.sales(6000), {"basket": "basket", "item": "product"}
    found = bk.contrast(sales, by="Region", customer="customer", **columns)
    higher = found.filter("ratio > 1")
    assert set(higher["segment"].explode()) == {"region=Coast"}
    assert sorted(higher["items"].to_list()) == [
        ["ice lollies"],
        ["ice lollies", "sun cream"],
        ["sun cream"],
    ]
    tx = bk.transactions(sales, customer="customer", dimensions="region", **columns)
    assert list(bk.contrast(tx, by="region")) == list(found)
    found.write(tmp_path / "found.parquet")
    assert list(bk.load(tmp_path / "found.parquet")) == list(found)
    assert len(bk.contrast(sales, by="quarter", time="date", customer="customer", **columns)) == 0


def test_periods_tables_and_unknown_segments():
    baskets = [["a"]] * 20 + [[]] * 20
    tx = bk.transactions(baskets, time=["2025-01-06"] * 20 + ["2025-04-01"] * 20)
    for by, name in (("month", "2025-01"), ("quarter", "2025 Q1"), ("Weekday", "Monday")):
        assert findings(bk.contrast(tx, by=by)) == {("a", name)}
    table = pl.DataFrame({"g": ["x"] * 20 + ["y"] * 20 + [None], "v": [1] * 20 + [2] * 21})
    found = bk.contrast(table, by="g", layout="table")
    assert findings(found) == {("v=1", "g=x"), ("v=2", "g=y")}
    assert (found.total, "no segment" in found.notes[0]) == (40, True)
    assert len(bk.contrast(tx, by="month", min_count=21)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": [1, 2]}, "each of the 3 baskets"),
        ({"by": [1, 1, None]}, "2 to 1,000 segments"),
        ({"by": ["x", "x ", ""]}, "got 1: 'x'"),
        ({"by": [1, 2, 3], "min_count": 1, "memory_limit": 400}, "narrow the sets"),
        ({"by": "store"}, "dimensions='store'"),
        ({"by": "month"}, "time="),
        ({"by": None}, "by must be"),
        ({"by": [1, 2, 3], "significance": 5}, "significance=0.05"),
        ({"by": [1, 2, 3], "correction": "sidak"}, "one of"),
        ({"by": [1, 2, 3], "alpha": 0.1}, "no option 'alpha'"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.contrast([["a"], ["b"], ["a"]], **options)


def test_a_column_that_varies_within_baskets_is_refused():
    lines = {"basket": [1, 1, 2], "item": ["a", "b", "a"], "till": [1, 2, 1]}
    with pytest.raises(bk.BasketryError, match="several values within 1 baskets"):
        bk.contrast(lines, by="till", basket="basket", item="item")


def test_integer_labels_stay_integers(tmp_path):
    found = bk.contrast([[1, 2]] * 20 + [[2]] * 20, by=["north"] * 20 + ["south"] * 20)
    found.write(tmp_path / "found.parquet")
    for result in (found, found.filter("'1' in items"), bk.load(tmp_path / "found.parquet")):
        assert result.to_polars().select("items", "segment").rows() == [([1], ["north"])]


def test_segments_in_no_order_and_dimensions_that_are_no_names_are_refused():
    with pytest.raises(bk.BasketryError, match="a segment for each basket"):
        bk.contrast([["a"], ["b"]], by={"x", "y"})
    with pytest.raises(bk.BasketryError, match="dimensions"):
        bk.contrast(pl.DataFrame({"a": ["x", "y"], "b": [1, 2]}), by="a", dimensions=5)
