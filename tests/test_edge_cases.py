"""The edge cases on thresholds of rules and on input. The others stand with their topics."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import basketry as bk
from tests.conftest import edge_case, itemset_table, letter_baskets


def counts_of(answer):
    return {frozenset(items): count for items, count in answer.items()}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("conf_edge", {"min_count": 1, "min_confidence": 0.8}),
        ("conf_one", {"min_count": 1, "min_confidence": 1}),
        ("target", {"min_count": 2, "min_confidence": 0.5, "where": "set(rhs) == {'t'}"}),
    ],
)
def test_confidence_is_inclusive(name, options):
    case = edge_case(name)
    found = bk.rules(letter_baskets(case["input"]), **options)
    rules = {f"{''.join(r['lhs'])}>{''.join(r['rhs'])}": r["confidence"] for r in found}
    assert rules == {rule: float(Fraction(share)) for rule, share in case["answer"].items()}


def test_single_path():
    case = edge_case("single_path")
    found = bk.itemsets(letter_baskets(case["input"]), min_count=2)
    assert len(found) == case["answer"]["number_of_itemsets"]


@pytest.mark.parametrize(
    ("name", "frame", "min_count"),
    [
        ("quantities", pd.DataFrame({"a": [3, 0, 1, 0], "b": [2, 1, 0, 0]}), 1),
        ("nan_pad", pd.DataFrame([list("abc"), ["a", np.nan, np.nan], ["b", np.nan, np.nan]]), 2),
    ],
)
def test_frames(name, frame, min_count):
    found = bk.itemsets(frame, min_count=min_count)
    assert itemset_table(found) == counts_of(edge_case(name)["answer"])


def test_equal_values_in_two_columns_are_two_items():
    tx = bk.transactions(pd.DataFrame({"P": list("uvu"), "Q": list("vuu")}), layout="table")
    assert tx.item_counts() == edge_case("columns")["answer"]


def test_weights():
    answer = edge_case("weights")["answer"]
    tx = bk.transactions([["a", "b"], ["a"], ["b"]], weight=[5, 3, 2])
    assert itemset_table(bk.itemsets(tx, min_count=1)) == counts_of(answer["counts"])
    assert bk.rules(tx, min_count=1)["lift"].to_list() == [float(Fraction(answer["lift"]))] * 2
