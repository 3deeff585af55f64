"""`basketry.mlxtend` beside mlxtend itself."""

import gc
import inspect

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as theirs
from mlxtend.preprocessing import TransactionEncoder

import basketry as bk
from basketry import mlxtend as ours
from basketry.mlxtend.rule_frames import METRICS

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::RuntimeWarning")
MINERS = ["apriori", "fpgrowth", "fpmax", "hmine"]
SIDES = ["antecedents", "consequents"]
OFF_TIES = 1e-7


def onehot(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(8, 90), rng.integers(3, 8)
    cells = rng.random((rows, width)) < rng.uniform(0.3, 1.05, width)
    return pd.DataFrame(cells, columns=[f"item {n}" for n in rng.permutation(width)])


def assert_same(found, expected, keys):
    assert list(found.columns) == list(expected.columns)
    tables = [
        {tuple(row[: len(keys)]): row[len(keys) :] for row in frame[order].values.tolist()}
        for frame in (found, expected)
        for order in [[*keys, *frame.columns.drop(keys)]]
    ]
    assert len(found) == len(tables[0])
    assert tables[0].keys() == tables[1].keys()
    for key, numbers in tables[1].items():
        assert tables[0][key] == pytest.approx(numbers, abs=1e-9, nan_ok=True), key


@pytest.mark.parametrize("name", [*MINERS, "association_rules"])
def test_signatures(name):
    mine, original = (inspect.signature(getattr(m, name)).parameters for m in (ours, theirs))
    assert [(p.name, p.default) for p in mine.values()] == [
        (p.name, p.default) for p in original.values()
    ]


@pytest.mark.parametrize("name", MINERS)
@pytest.mark.parametrize("seed", range(20))
def test_itemsets_equal_mlxtends(name, seed):
    frame = onehot(seed)
    options = {"use_colnames": bool(seed % 3), "max_len": [None, 2, 3][seed // 3 % 3]}
    if name == "fpmax":
        options["max_len"] = None
    support = 0.05 * (1 + seed % 7) + OFF_TIES
    expected = getattr(theirs, name)(frame, support, **options)
    forms = [
        frame,
        frame.astype(int),
        frame.astype(pd.SparseDtype(bool, False)),
        frame.astype("boolean"),
        pd.DataFrame(np.ascontiguousarray(frame, float), columns=frame.columns, copy=False),
    ]
    found = getattr(ours, name)(forms[seed % 5], support, **options)
    assert_same(found, expected, ["itemsets"])
    if name == "apriori":
        pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("seed", range(36))
def test_rules_equal_mlxtends(seed):
    frame, metric = onehot(seed), list(METRICS)[seed % 12]
    sets = theirs.fpgrowth(frame, 0.2 + OFF_TIES, use_colnames=bool(seed % 2), max_len=4)
    every = theirs.association_rules(sets, metric="support", min_threshold=0)
    least = min(every[metric].quantile(0.4, interpolation="lower"), 5) - OFF_TIES
    options = {"metric": metric, "min_threshold": least, "num_itemsets": [1, len(frame)][seed % 2]}
    expected = theirs.association_rules(sets, **options)
    assert len(expected)
    assert_same(ours.association_rules(sets, **options), expected, SIDES)


def test_rules_from_any_supports_and_items():
    names = [("a", 1), 2.5]
    sets = pd.DataFrame(
        {"itemsets": [names[:1], names[1:], names], "support": [np.pi / 5, np.e / 5, 0.4123456789]}
    )
    options = {"min_threshold": 0.1, "return_metrics": ["lift", "confidence"]}
    assert_same(*(m.association_rules(sets, **options) for m in (ours, theirs)), SIDES)


def test_long_sides_among_many_items_stay_apart():
    sets = pd.DataFrame({"itemsets": [range(10), *([n] for n in range(10, 1024))], "support": 0.5})
    options = {"support_only": True, "min_threshold": 0.5}
    found = ours.association_rules(sets, **options)
    assert len(set(found["antecedents"])) == len(set(found["consequents"])) == 2**10 - 2


@pytest.mark.parametrize("seed", range(4))
def test_support_only_needs_no_subsets(seed):
    sets = ours.fpmax(onehot(seed), 0.2, max_len=5)
    options = {"support_only": True, "min_threshold": 0.21}
    assert_same(*(m.association_rules(sets, **options) for m in (ours, theirs)), SIDES)
    with pytest.raises(KeyError, match="support_only=True"):
        ours.association_rules(sets)


@pytest.mark.parametrize("seed", range(4))
def test_unknown_values_equal_mlxtends(seed):
    rng = np.random.default_rng(seed)
    cells = np.where(rng.random((25, 4)) < 0.1, np.nan, rng.random((25, 4)) < 0.75)
    frame = pd.DataFrame(cells, columns=list("abcd"))
    for name in ("fpmax", "fpgrowth"):
        sets, expected = (
            getattr(m, name)(frame, 0.301, True, bool(seed % 2), 3 if name == "fpgrowth" else None)
            for m in (ours, theirs)
        )
        assert_same(sets, expected, ["itemsets"])
    arguments = (sets, 25, frame, True, "confidence", 0.501)
    assert_same(*(m.association_rules(*arguments) for m in (ours, theirs)), SIDES)


def test_thresholds_are_exact():
    frame = pd.DataFrame({"a": np.arange(100) < 7, "b": np.arange(100) < 35})
    sets = ours.fpgrowth(frame, 0.07, use_colnames=True)
    assert len(sets) == 3
    assert ours.association_rules(sets, min_threshold=0.2)["confidence"].tolist() in (
        [0.2, 1.0],
        [1.0, 0.2],
    )


def test_fpmax_with_max_len_keeps_the_short_maximal_sets():
    frame = pd.DataFrame([[1, 1, 1, 0], [0, 0, 1, 1]])
    assert ours.fpmax(frame, 0.5, max_len=2)["itemsets"].tolist() == [{2, 3}]


def test_nothing_found_keeps_the_columns():
    for frame in (onehot(0) & False, onehot(0)[:0]):
        assert ours.apriori(frame).to_dict("list") == {"support": [], "itemsets": []}
    none = ours.association_rules(ours.apriori(onehot(0), 0.1), min_threshold=2)
    assert (len(none), list(none.columns)) == (0, [*SIDES, *METRICS])
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.apriori(onehot(0), 0), "min_support"),
        (lambda: ours.apriori([["a"]]), "pandas frame"),
        (lambda: ours.apriori(onehot(0) * 2), "got 2"),
        (lambda: ours.apriori(pd.DataFrame({"a": ["x"]})), "True, False"),
        (lambda: ours.fpgrowth(pd.DataFrame({"a": [1, None]})), "NaN"),
        (lambda: ours.association_rules(onehot(0)), "'support' and 'itemsets'"),
        (lambda: ours.association_rules(ours.apriori(onehot(0))[:0]), "empty"),
        (lambda: ours.association_rules(ours.apriori(onehot(0)), metric="x"), "got 'x'"),
    ],
)
def test_errors_are_of_both_families(call, message):
    with pytest.raises(ValueError, match=message) as raised:
        call()
    assert isinstance(raised.value, bk.BasketryError)


def test_the_encoder_equals_mlxtends():
    baskets = [["tea", "jam", "tea"], [], ["bun"], ["jam", "bun"]]
    mine, original = ours.TransactionEncoder().fit(baskets), TransactionEncoder().fit(baskets)
    assert (mine.columns_, mine.columns_mapping_) == (original.columns_, original.columns_mapping_)
    flags = original.transform(baskets)
    np.testing.assert_array_equal(mine.transform(baskets), flags, strict=True)
    np.testing.assert_array_equal(mine.transform(baskets, sparse=True).toarray(), flags)
    assert mine.inverse_transform(flags) == original.inverse_transform(flags)
    frames = (e.set_output(transform="pandas").fit_transform(baskets) for e in (mine, original))
    pd.testing.assert_frame_equal(*frames)
    with pytest.raises(KeyError, match="'new' was not among"):
        mine.transform([["new"]])
