"""The measures beside those of mlxtend, SciPy and R's arules, on Groceries."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import basketry as bk
from basketry.results.measures import RULE_MEASURES, Counts
from tests.conftest import CASES

ARULES = json.loads((CASES / "arules.json").read_text(encoding="utf-8"))
ARULES_NAMES = {
    "coverage": "lhs_support",
    "rhsSupport": "rhs_support",
    "addedValue": "added_value",
    "oddsRatio": "odds_ratio",
    "relativeRisk": "relative_risk",
    "maxconfidence": "max_confidence",
    "imbalance": "imbalance_ratio",
    "chiSquared": "chi_squared",
    "jMeasure": "j_measure",
    "fishersExactTest": "fisher_p",
}


@pytest.fixture(scope="module")
def groceries(shared_data):
    file = shared_data / "tables" / "groceries_long.csv"
    return bk.transactions(file, basket="transaction", item="item")


def by_sides(result, *names):
    rows = result.with_columns(*names).to_polars().select("lhs", "rhs", *names).rows()
    return {(frozenset(lhs), frozenset(rhs)): values for lhs, rhs, *values in rows}


def stripped(labels):
    return frozenset(label.strip() for label in labels)


def test_measures_of_counts_match_arules():
    theirs = pl.DataFrame(ARULES["rules"], infer_schema_length=None)
    total = ARULES["total"]
    lhs, rhs = ((theirs[name] * total).round().cast(int) for name in ("coverage", "rhsSupport"))
    counts = Counts(theirs["count"].to_numpy(), total, lhs.to_numpy(), rhs.to_numpy())
    for column in theirs.drop("lhs", "rhs", "count", "improvement", "mutualInformation"):
        ours = RULE_MEASURES[ARULES_NAMES.get(column.name, column.name)](counts)
        np.testing.assert_allclose(ours, column, rtol=1e-9, err_msg=column.name)
    # arules divides by the lesser entropy of the two sides.
    entropy = np.minimum(*(stats.entropy([side, total - side]) for side in counts[2:]))
    information = RULE_MEASURES["mutual_information"](counts)
    np.testing.assert_allclose(information / entropy, theirs["mutualInformation"], rtol=1e-9)


def test_improvement_and_redundancy_match_arules(groceries):
    options = {"min_support": 0.005, "max_rhs": 1}
    ours = by_sides(bk.rules(groceries, **options), "count", "improvement")
    assert len(ours) == ARULES["n_rules"]
    for rule in ARULES["rules"]:
        found = ours[stripped(rule["lhs"]), stripped(rule["rhs"])]
        assert found == pytest.approx([rule["count"], rule["improvement"]], rel=1e-9)
    assert len(bk.rules(groceries, **options, prune="redundant")) == ARULES["n_not_redundant"]


def test_measures_of_itemsets_match_arules(groceries):
    names = {"allConfidence": "all_confidence", "crossSupportRatio": "cross_support_ratio"}
    found = bk.itemsets(groceries, min_support=0.005).with_columns(*names.values(), "lift")
    ours = {frozenset(row["items"]): row for row in found}
    for theirs in ARULES["itemsets"]:
        row = ours[stripped(theirs["items"])]
        for name in (*names, "lift"):
            assert row[names.get(name, name)] == pytest.approx(theirs[name], rel=1e-9)


def test_measures_match_mlxtend(groceries):
    mlxtend = pytest.importorskip("mlxtend.frequent_patterns")
    sets = bk.itemsets(groceries, min_support=0.005).to_pandas()
    sets["itemsets"] = sets["items"].map(frozenset)
    theirs = mlxtend.association_rules(sets, len(groceries), min_threshold=0)
    sides = zip(theirs.pop("antecedents"), theirs.pop("consequents"), strict=True)
    renamed = {"antecedent support": "lhs_support", "consequent support": "rhs_support"}
    names = [renamed.get(name, name) for name in theirs.columns]
    ours = by_sides(bk.rules(groceries, min_support=0.005), *names)
    assert len(ours) == len(theirs)
    np.testing.assert_allclose([ours[rule] for rule in sides], theirs, rtol=1e-9, atol=1e-14)


def test_significance_matches_scipy(groceries):
    rules = bk.rules(groceries, min_count=40, max_length=2)
    both, total, lhs, rhs = rules.counts
    above, below = (
        stats.hypergeom.sf(both - 1, total, lhs, rhs),
        stats.hypergeom.cdf(both, total, lhs, rhs),
    )
    np.testing.assert_allclose(rules["fisher_p"], above, rtol=1e-9)
    np.testing.assert_allclose(rules["fisher_p_negative"], below, rtol=1e-9)
