"""The oracle is itself checked against the worked examples."""

import pytest

from tests import oracle
from tests.conftest import case_baskets, case_itemsets, edge_case, letter_baskets, textbook_cases


@pytest.mark.parametrize("case", textbook_cases("itemsets"), ids=lambda case: case["name"])
def test_itemsets_match_the_worked_examples(case):
    weighted = oracle.frequent(case["transactions"], case["min_count"], case.get("repeat"))
    assert weighted == oracle.frequent(case_baskets(case), case["min_count"])
    assert weighted == case_itemsets(case["expected"]["itemsets"])


@pytest.mark.parametrize("kind", ["all", "closed", "generators"])
def test_an_item_in_every_basket(kind):
    case = edge_case("everywhere")
    found = oracle.itemsets(letter_baskets(case["input"]), 2, kind=kind)
    assert found == {frozenset(items): count for items, count in case["answer"][kind].items()}


def test_maximal_sets_and_rules():
    case = edge_case("rules_from_max")
    baskets = letter_baskets(case["input"])
    assert oracle.maximal(baskets, 2) == {frozenset("abc"): 2}
    found = oracle.rules(baskets, 2, min_confidence=0.6)
    names = {"".join([*sorted(lhs), ">", *sorted(rhs)]) for lhs, rhs in found}
    assert names == set(case["answer"]["rules"])
    assert found[frozenset("b"), frozenset("ac")] == (2, 3, 2, 5)
