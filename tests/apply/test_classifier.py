import math
import random
import re
import tracemalloc
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

import basketry as bk
from basketry.apply.classifying.cuts import supervised_cuts

MAIL = [{"win", "cash"}, {"win", "now"}, {"lunch", "now"}, {"agenda"}]
KINDS = ["spam", "spam", "ham", "ham"]


@parametrize_with_checks([bk.RuleClassifier(max_length=2, threads=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def loans(seed, size=400):
    rng = random.Random(seed)
    X = pd.DataFrame(
        {
            "age": rng.choices([None, *range(20, 40)], k=size),
            "home": rng.choices(["own", "rent", None], k=size),
            "noise": [rng.random() for _ in range(size)],
            "member": rng.choices([True, False], k=size),
        }
    )
    granted = np.where((X.age >= 30) & (X.home == "own"), "yes", "no")
    return X, np.where(X.age.isna(), "ask", granted)


def meets(row, condition):
    name, sign, value = re.fullmatch(r"(\w+)(=|<|>=| is )(.+)", condition).groups()
    cell = row[name]
    if sign == " is " or pd.isna(cell):
        return sign == " is " and pd.isna(cell)
    return str(cell).lower() == value if sign == "=" else (cell < float(value)) == (sign == "<")


def test_text_numbers_and_gaps_are_taken_as_they_are():
    (X, y), (new, truth) = loans(0), loans(1)
    for convert in (pd.DataFrame, pl.from_pandas, pd.DataFrame.convert_dtypes, np.array):
        model = bk.RuleClassifier().fit(convert(X), y)
        assert model.score(convert(new), truth) == 1
        assert len(model.rules_) <= 6
    unknown = new.assign(home="boat", age=35)
    assert set(bk.RuleClassifier().fit(X, y).predict(unknown)) <= set(y)


def test_the_printed_rules_are_the_model():
    X, y = loans(2)
    y[::7] = "yes"
    model = bk.RuleClassifier().fit(X, y)
    rules = list(model.rules_)
    first = np.array(
        [
            next(r["rule"] for r in rules if all(meets(row, test) for test in r["lhs"]))
            for row in X.to_dict("records")
        ]
    )
    assert model.explain(X)["rule"].to_list() == first.tolist()
    assert model.predict(X).tolist() == [rules[number - 1]["rhs"][0] for number in first]
    chances = model.predict_proba(X)
    for rule in rules:
        own = y[first == rule["rule"]]
        assert (rule["lhs_count"], rule["count"]) == (len(own), sum(own == rule["rhs"][0]))
        expected = [(sum(own == c) + np.mean(y == c)) / (len(own) + 1) for c in model.classes_]
        assert np.allclose(chances[first == rule["rule"]], expected)
    assert "(otherwise)" in repr(model.rules_)


@pytest.mark.parametrize("seed", range(5))
def test_each_rule_is_the_surest_on_the_rows_that_are_left(seed):
    rng = random.Random(seed)
    X = [set(rng.sample("abcdefg", rng.randint(0, 4))) for _ in range(150)]
    y = [len(row & set("abc")) % 3 if rng.random() < 0.9 else 0 for row in X]
    left, sizes = list(zip(X, y, strict=True)), Counter(y)
    candidates = [
        (set(items), label)
        for items in (*combinations("abcdefg", 1), *combinations("abcdefg", 2))
        for label in sizes
        if sum(set(items) <= row and c == label for row, c in left) / sizes[label] >= 0.1
    ]

    def bound(items, label):
        covered = [c for row, c in left if items <= row]
        n, p = len(covered), covered.count(label) / max(len(covered), 1)
        if p <= [c for _, c in left].count(label) / len(left):
            return 0
        return (p + 4.5 / n - 3 * math.sqrt(p * (1 - p) / n + 2.25 / n**2)) / (1 + 9 / n)

    rules = bk.RuleClassifier(min_support=0.1, max_length=2).fit(X, y).rules_["lhs"].to_list()
    assert len(rules) > 2
    for items in map(set, rules[:-1]):
        own = max(bound(*candidate) for candidate in candidates if candidate[0] == items)
        assert own == pytest.approx(max(bound(*candidate) for candidate in candidates))
        left = [(row, c) for row, c in left if not items <= row]


def test_a_rare_class_has_its_own_threshold():
    X = [{"x"}] * 3 + [{"y"}] * 3 + [set()] * 2000
    y = ["rare"] * 6 + ["usual"] * 2000
    assert bk.RuleClassifier(min_support=0.5).fit(X, y).predict([{"x"}]) == "rare"
    assert bk.RuleClassifier(min_support={"rare": 0.6}).fit(X, y).predict([{"x"}]) == "usual"


def test_noise_is_pruned_and_max_rules_holds():
    X, y = loans(3)
    assert len(bk.RuleClassifier(max_rules=2).fit(X, y).rules_) == 2
    random.Random(0).shuffle(y)
    assert len(bk.RuleClassifier().fit(X, y).rules_) < 15


def test_many_repeated_rows_are_all_counted():
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"a": rng.choice(["x", "y"], 120_000), "b": rng.integers(3, size=120_000)})
    y = ((X["a"] == "x") & (X["b"] > 0)).to_numpy() ^ (rng.random(len(X)) < 0.1)
    model = bk.RuleClassifier().fit(X, y)
    rules, right = model.explain(X)["rule"].to_numpy() - 1, model.predict(X) == y
    assert model.rules_["lhs_count"].to_list() == np.bincount(rules).tolist()
    assert model.rules_["count"].to_list() == np.bincount(rules[right]).tolist()
    assert right.mean() > 0.89


def cuts_of(values, classes, most):
    return supervised_cuts(values, np.arange(len(values)), classes, most)


def test_cuts_follow_the_classes_even_in_a_column_of_zeros():
    values = np.array([0.0] * 950 + [3100.0] * 25 + [7300.0] * 25 + [math.nan])
    assert cuts_of(values, (values == 3100).astype(int), 9) == [2000, 5000]
    assert len(cuts_of(values, (values == 3100).astype(int), 1)) == 1
    for low, high in ((-math.inf, math.inf), (0, math.inf), (1, math.nextafter(1, 2))):
        (cut,) = cuts_of(np.array([low, high]), np.array([0, 1]), 9)
        assert low < cut <= high


@pytest.mark.parametrize("convert", [list, pd.Series, bk.transactions, lambda X: pl.Series(X)])
def test_tokens(convert):
    model = bk.RuleClassifier().fit(convert(list(map(sorted, MAIL))), KINDS)
    assert model.predict(convert([["win", "new"], ["tea", "jam"]])).tolist() == ["spam", "ham"]
    assert model.explain([["win"]])["lhs"].to_list() == [["win"]]


@pytest.mark.parametrize(
    ("X", "y"), [loans(0), (MAIL, [1, 1, 0, 0]), (sparse.eye_array(4), [True, False, False, False])]
)
def test_a_saved_model_predicts_the_same(X, y, tmp_path):
    model = bk.RuleClassifier(min_support={np.unique(y)[0].item(): 0.02}).fit(X, y)
    model.save(tmp_path / "model.parquet")
    loaded = bk.RuleClassifier.load(tmp_path / "model.parquet")
    assert loaded.get_params() == model.get_params()
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.predict(MAIL), "not fitted"),
        (lambda model: model.fit(["win cash", "lunch"], [0, 1]), "Split documents"),
        (lambda model: model.fit(pd.DataFrame([[1, 2]], columns=["a", "a"]), [0]), "unique"),
        (lambda model: model.fit(pd.to_timedelta([1]).to_frame(), [0]), "durations"),
        (lambda model: model.fit(MAIL, [0, 1]), "4 rows and y 2"),
        (lambda model: model.fit(MAIL, ["a", None, "b", "a"]), "gaps"),
        (lambda model: model.fit(MAIL, ["a", math.nan, "b", "a"]), "gaps"),
        (lambda model: model.fit(MAIL, pd.Series(["a", 1, "b", "a"])), "mixes text"),
        (lambda model: model.fit(MAIL, [0.5, 1.5, 0.1, 2]), "continuous"),
        (lambda model: model.fit(MAIL, KINDS).predict(loans(0)[0]), "X is a table"),
        (lambda model: model.fit(*loans(0)).predict(loans(0)[0][["age"]]), "names should match"),
        (lambda model: model.fit(*loans(0)).predict(loans(0)[0].assign(age="old")), "not a number"),
        (lambda model: model.set_params(min_support={"egg": 0.1}).fit(MAIL, KINDS), "'egg'"),
        (lambda model: model.fit([{"a"}] * 900, [*range(300)] * 3), "256 classes"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(bk.BasketryError, match=message):
        call(bk.RuleClassifier())


def test_adult(shared_data):
    adult = pl.read_csv(shared_data / "tables/adult.csv.gz", null_values="NA").drop_nulls("income")
    X, y = adult.drop("income"), adult["income"]
    model = bk.RuleClassifier(max_length=2).fit(X[:22_792], y[:22_792])
    assert model.score(X[22_792:], y[22_792:]) >= 0.85


@pytest.mark.parametrize(
    "X",
    [
        [["y", "n"], ["n", "y"], ["y", "y"], ["n", "n"]],
        {"a": list("ynyn"), "b": list("nyyn")},
        [dict(zip("ab", votes, strict=True)) for votes in ("yn", "ny", "yy", "nn")],
        np.array([[pd.NA, "n"], [1, "y"], [pd.NA, "y"], [2, "n"]], object),
    ],
)
def test_tables_of_plain_python_values_keep_their_columns_apart(X):
    assert bk.RuleClassifier().fit(X, [1, 0, 1, 0]).predict(X).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_the_first_cut_leaves_the_least_entropy(seed):
    rng = np.random.default_rng(seed)
    values, classes = rng.integers(12, size=200), rng.integers(4, size=200)

    def information(rows):
        return -sum(n * math.log(n / rows.sum()) for n in Counter(classes[rows]).values())

    best = min(range(1, 12), key=lambda at: information(values < at) + information(values >= at))
    assert cuts_of(values.astype(float), classes, 1) == [best]


def test_the_memory_for_cuts_does_not_grow_with_the_classes():
    values = np.arange(20_000.0)
    tracemalloc.start()
    cuts = cuts_of(values, values.astype(int) // 80, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cuts == [10_000]
    assert peak < 300 * len(values)


def test_stray_text_in_a_column_of_numbers_is_pointed_out():
    X = {"price": [*map(str, range(19)), "about 5"], "size": ["8", "9", "XL", "S"] * 5}
    (note,) = bk.RuleClassifier().fit(X, [0, 1] * 10).rules_.notes
    assert "'price' holds 'about 5'" in note


def test_rows_without_any_weight_are_refused():
    with pytest.raises(bk.BasketryError, match="weight 0"):
        bk.RuleClassifier().fit(bk.transactions(MAIL, weight=[0] * 4), KINDS)
