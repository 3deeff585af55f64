"""The measures of four counts, against their definitions in fractions and against SciPy."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

from basketry.results.corrections import corrected
from basketry.results.measures import RULE_MEASURES, Counts


def measured(name, tables, total):
    both, lhs, rhs = np.array(tables, np.int64).T
    return RULE_MEASURES[name](Counts(both, total, lhs, rhs))


def every_table(total):
    return [
        (both, lhs, rhs)
        for both, lhs, rhs in product(range(total + 1), repeat=3)
        if both <= min(lhs, rhs) and lhs + rhs - both <= total
    ]


def random_tables(total, n=60):
    """Tables without an empty cell."""
    rng = random.Random(total)
    cuts = (sorted(rng.sample(range(1, total), 3)) for _ in range(n))
    return [(first, second, first + third - second) for first, second, third in cuts]


# In terms of the supports of both sides, the left and the right.
DEFINITIONS = {
    "lhs_support": lambda s, x, y: x,
    "rhs_support": lambda s, x, y: y,
    "leverage": lambda s, x, y: s - x * y,
    "added_value": lambda s, x, y: s / x - y,
    "conviction": lambda s, x, y: (1 - y) / (1 - s / x),
    "certainty": lambda s, x, y: (s / x - y) / (1 - y),
    "zhangs_metric": lambda s, x, y: (s - x * y) / max(s * (1 - x), x * (y - s)),
    "odds_ratio": lambda s, x, y: (s / (x - s)) / ((y - s) / (1 - x - y + s)),
    "relative_risk": lambda s, x, y: (s / x) / ((y - s) / (1 - x)),
    "all_confidence": lambda s, x, y: min(s / x, s / y),
    "max_confidence": lambda s, x, y: max(s / x, s / y),
    "kulczynski": lambda s, x, y: (s / x + s / y) / 2,
    "jaccard": lambda s, x, y: s / (x + y - s),
    "imbalance_ratio": lambda s, x, y: abs(x - y) / (x + y - s),
}


@pytest.mark.parametrize("total", [50, 10**6, 10**12])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_quotients_are_rounded_once(name, total):
    tables = random_tables(total)
    expected = [DEFINITIONS[name](*(Fraction(n, total) for n in table)) for table in tables]
    assert measured(name, tables, total).tolist() == list(map(float, expected))


@pytest.mark.kernels
@pytest.mark.parametrize("total", [1, 7, 40])
def test_fishers_test_is_the_sum_of_its_terms(total):
    def tail(values, lhs, rhs):
        ways = sum(math.comb(lhs, k) * math.comb(total - lhs, rhs - k) for k in values)
        return ways / math.comb(total, rhs)

    tables = every_table(total)
    more = [tail(range(both, rhs + 1), lhs, rhs) for both, lhs, rhs in tables]
    fewer = [tail(range(both + 1), lhs, rhs) for both, lhs, rhs in tables]
    np.testing.assert_allclose(measured("fisher_p", tables, total), more, rtol=1e-12)
    np.testing.assert_allclose(measured("fisher_p_negative", tables, total), fewer, rtol=1e-12)


def test_fishers_test_keeps_its_digits_on_huge_totals():
    total, half, deviation = 4 * 10**12, 2 * 10**12, 5 * 10**5
    tables = [(half // 2 + z * deviation, half, half) for z in (-2, 0, 3)]
    normal = stats.norm.sf(np.array([-2, 0, 3]) - 0.5 / deviation)
    np.testing.assert_allclose(measured("fisher_p", tables, total), normal, rtol=1e-7)


@pytest.mark.parametrize("total", [30, 3000])
def test_statistics_match_scipy(total):
    for both, lhs, rhs in random_tables(total, 15):
        cells = [[both, lhs - both], [rhs - both, total - lhs - rhs + both]]
        interval = stats.binomtest(both, lhs).proportion_ci(method="wilson")
        g = stats.chi2_contingency(cells, correction=False, lambda_="log-likelihood").statistic
        expected = {
            "chi_squared": stats.chi2_contingency(cells, correction=False).statistic,
            "mutual_information": g / 2 / total,
            "j_measure": lhs / total * stats.entropy(cells[0], [rhs, total - rhs]),
            "confidence_lower": interval.low,
            "confidence_upper": interval.high,
            "lift_lower": interval.low * total / rhs,
            "lift_upper": interval.high * total / rhs,
        }
        found = {name: measured(name, [(both, lhs, rhs)], total)[0] for name in expected}
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-15)
        p = stats.fisher_exact(cells, "greater").pvalue
        assert measured("fisher_p", [(both, lhs, rhs)], total) == pytest.approx([p], 1e-9, 1e-300)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1, 10**10])
def test_where_measures_are_undefined(scale):
    tables = np.array(every_table(4))
    both, lhs, rhs = tables.T
    no_side, constant = (lhs == 0) | (rhs == 0), (lhs % 4 == 0) | (rhs % 4 == 0)
    undefined = {
        "confidence confidence_lower confidence_upper added_value conviction certainty": lhs == 0,
        "lift lift_lower lift_upper max_confidence kulczynski cosine": no_side,
        "all_confidence jaccard imbalance_ratio": lhs + rhs == 0,
        "phi chi_squared odds_ratio": constant,
        "relative_risk": no_side | (lhs == 4),
    }
    expected = {name: mask for names, mask in undefined.items() for name in names.split()}
    for name in RULE_MEASURES:
        found = np.isnan(measured(name, tables * scale, 4 * scale))
        assert found.tolist() == expected.get(name, both < 0).tolist(), name


def test_a_right_side_in_every_basket():
    names = ("conviction", "certainty", "zhangs_metric")
    assert [measured(name, [(2, 2, 4)], 4)[0] for name in names] == [math.inf, 0, 0]


def test_corrections():
    p = np.array([0.03, 0.001, 0.04, 0.03, 0.5])
    np.testing.assert_allclose(corrected(p, "none", 9), p)
    np.testing.assert_allclose(corrected(p, "bonferroni"), [0.15, 0.005, 0.2, 0.15, 1])
    np.testing.assert_allclose(corrected(p, "holm"), [0.12, 0.005, 0.12, 0.12, 0.5])
    np.testing.assert_allclose(corrected(p, "bh"), stats.false_discovery_control(p))


@pytest.mark.parametrize("correction", ["holm", "bonferroni", "bh"])
def test_tests_that_are_not_given_count_as_failures(correction):
    p = np.random.default_rng(0).random(20) ** 8
    padded = corrected(np.concatenate([p, np.ones(80)]), correction)
    np.testing.assert_allclose(corrected(p, correction, tests=100), padded[:20])
    assert corrected(np.zeros(1), correction, tests=10**400).tolist() == [1]
