import random
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.results.measures import ratio
from tests.results.samples import AWKWARD, itemsets, random_itemsets, rules, sequences


@pytest.mark.parametrize("n_rows", [0, 1, 12_000])
@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        (AWKWARD, pl.String),
        ([f"product number {n}" for n in range(300)], pl.String),
        ([-(2**31), 0, 2**31 - 1], pl.Int32),
        ([-5, 2**31], pl.Int64),
        (list(range(5, 70_000)), pl.Int32),
    ],
)
def test_frames_hold_labels(labels, dtype, n_rows):
    result, expected = random_itemsets(labels, n_rows)
    frame = result.to_polars()
    assert frame.schema == {"items": pl.List(dtype), "count": pl.Int64, "support": pl.Float64}
    assert frame.rows() == [tuple(row.values()) for row in result] == expected
    assert [tuple(row.values()) for row in result.to_arrow().to_pylist()] == expected
    assert list(result.to_pandas().itertuples(index=False, name=None)) == expected


def test_labels_may_be_a_slice_or_in_pieces():
    text = pl.Series(AWKWARD)
    for labels in (text[5:8], pl.concat([text[5:7], text[7:8]], rechunk=False)):
        assert itemsets([[0, 1, 2]], [1], labels)["items"].to_list() == [AWKWARD[5:8]]


def test_result_without_labels():
    result = itemsets([], [], pl.Series([], dtype=pl.String), total=0)
    assert result.sort().to_polars().shape == (0, 3)


def test_editing_a_frame_leaves_the_result_alone():
    result = rules()
    frame, other = result.to_polars(), result.to_pandas()
    frame[0, "count"] = other.loc[0, "count"] = 99
    assert result["count"].to_list() == [2, 3, 2]


def test_rule_columns():
    result = rules()
    assert next(iter(result)) == {
        "lhs": ["jam"],
        "rhs": ["tea"],
        "count": 2,
        "support": 0.2,
        "confidence": 0.5,
        "lift": 1.0,
    }
    assert result["rhs_count"].to_list() == [5, 9, 2]
    assert result.with_columns("length").to_polars()["length"].to_list() == [2, 3, 3]


@pytest.mark.parametrize("total", [49, 10**6, 94_906_265, 94_906_267, 10**12, 2**62])
def test_measures_are_rounded_once(total):
    rng = random.Random(total)
    for _ in range(30):
        counts = [sorted(rng.randint(1, total) for _ in range(3)) for _ in range(3)]
        rows = rules(counts, total).to_polars().select("support", "confidence", "lift").rows()
        assert rows == [
            (n / total, n / lhs, float(Fraction(n, lhs) / Fraction(rhs, total)))
            for n, lhs, rhs in counts
        ]


@pytest.mark.parametrize("dtype", [np.int64, object])
def test_division_by_zero_follows_floats(dtype):
    above, below = np.array([1, 0, 1], dtype), np.array([0, 0, 2], dtype)
    np.testing.assert_array_equal(ratio(above, below), [np.inf, np.nan, 0.5])


def test_sort_is_stable_and_takes_several_columns():
    result, rows = random_itemsets(list("abcdefgh"), 500)
    for found, key in [
        (result.sort(), lambda row: -row[1]),
        (result.sort("support", descending=False), lambda row: row[1]),
        (result.sort("items"), lambda row: row[0]),
        (result.sort("length", "count", "items"), lambda row: (-len(row[0]), -row[1], row[0])),
    ]:
        assert found.to_polars().rows() == sorted(rows, key=key)


@pytest.mark.parametrize("descending", [True, False])
def test_undefined_measures_sort_last(descending):
    result = rules([(0, 0, 1), (1, 2, 2), (2, 2, 2)])
    assert result.sort("confidence", descending=descending)["count"][-1] == 0


def test_head_and_slices():
    result, rows = random_itemsets(list("abcdefgh"), 20)
    assert result.head(3).to_polars().rows() == rows[:3]
    assert len(result.head(99)) == 20
    for part in (slice(5, 9), slice(-3, None), slice(None, None, -2), slice(9, 5)):
        assert result[part].to_polars().rows() == rows[part]


def test_nested_patterns():
    result = sequences().sort()
    assert result["sequence"].to_list() == [[["a"]], [["a", "b"], ["c"]]]
    assert result["length"].to_list() == [1, 3]
    assert result.sort("sequence", descending=True)["count"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda result: result.sort("lfit"), "Did you mean 'lift'"),
        (lambda result: result.sort(["lift"]), r"as in sort\('lift', 'count'\)"),
        (lambda result: result.best(1, ["lift"]), r"as in sort\('lift', 'count'\)"),
        (lambda result: result.sort("lift", "lhs", descending=[True, False]), "mixed directions"),
        (lambda result: result["items"], "'lhs', 'rhs'"),
        (lambda result: result[0], "slice of rows"),
        (lambda result: result.head(-1), "at least 0"),
    ],
)
def test_mistakes_teach(mistake, message):
    with pytest.raises(bk.BasketryError, match=message):
        mistake(rules())


@pytest.mark.parametrize("n", [0, 1, 2, 20, 600])
def test_best_is_the_head_of_the_sorted_rows(n):
    result, _ = random_itemsets(list("abcdefgh"), 500)
    for by in [(), ("length", "count"), ("items",)]:
        assert list(result.best(n, *by)) == list(result.sort(*by).head(n))
    undefined = rules([(0, 0, 1), (1, 2, 2), (0, 0, 2)])
    assert undefined.best(n, "lift")["rhs_count"].to_list() == [2, 1, 2][:n]
