"""`explain` names each part's class, and counts what it pruned."""

import random

import pytest

import basketry as bk
from tests.test_where_search import PEOPLE


@pytest.fixture(scope="module")
def tx():
    """Item i has price i, and a profit of i - 15."""
    rng = random.Random(0)
    baskets = [[item for item in range(1, 25) if rng.random() < 0.6] for _ in range(200)]
    attributes = {"price": {i: i for i in range(25)}, "profit": {i: i - 15 for i in range(25)}}
    return bk.transactions(baskets, attributes=attributes)


@pytest.mark.parametrize(
    ("where", "nature", "pushed", "pruned"),
    [
        ("max(price) < 10", "succinct, anti-monotone", "selects items", "items"),
        ("3 in items", "succinct, monotone, data-succinct", "grows sets from 1 of", "rows"),
        ("sum(price) <= 30", "anti-monotone", "bounds each branch", "candidates"),
        ("range(price) <= 5", "anti-monotone", "bounds each branch", "candidates"),
        ("count(items) <= 2", "anti-monotone", "limits the length", None),
        ("sum(price) >= 190", "monotone, data anti-monotone", "drops rows", "rows"),
        ("sum(profit) <= -40", "convertible", "bounds each branch", "branches"),
        ("avg(price) >= 20", "convertible", "grows sets from 5 of", "branches"),
        ("median(price) >= 22", "convertible", "grows sets from 3 of", "branches"),
        ("sum(price) == 30", "mixed", "bounds each branch", "patterns"),
        ("support > 0.3", "threshold", "sets the least support", None),
        ("sum(price) * max(price) < 99", "unclassified", "tested at the end", "patterns"),
        ("sum(price) > 0", "monotone, data anti-monotone", "needs no work", None),
    ],
)
def test_each_class(tx, where, nature, pushed, pruned):
    explanation = bk.explain(tx, min_count=8, where=where)
    (part,) = explanation.to_polars().to_dicts()
    assert (part["part"], part["class"]) == (where, nature)
    assert pushed in part["pushed"]
    assert pruned is None or part[pruned] > 0
    assert explanation.found == len(bk.itemsets(tx, min_count=8).filter(where))


def test_the_class_follows_the_signs_of_the_frequent_items():
    tx = bk.transactions([["a", "b"], ["a", "b", "c"]], attributes={"v": {"a": 1, "b": 2, "c": -1}})
    natures = [bk.explain(tx, min_count=n, where="sum(v) <= 2").parts[0].nature for n in (1, 2)]
    assert natures == ["convertible", "anti-monotone"]


def test_rules_are_recognised(tx):
    where = "sum(lhs.price) < min(rhs.price) and lift > 1.2"
    explanation = bk.explain(tx, min_count=40, where=where)
    assert [part.nature for part in explanation.parts] == ["two-variable", "unclassified"]
    assert explanation.found == len(bk.rules(tx, min_count=40).filter(where))
    assert "lift > 1.2\n  class:" in str(explanation)


def test_there_must_be_a_constraint():
    with pytest.raises(bk.BasketryError, match="no constraint"):
        bk.explain([["tea"]], of="pairs", min_count=1)
    with pytest.raises(bk.BasketryError, match="no constraint to explain"):
        bk.explain(PEOPLE, min_count=1)
