"""Fixtures for the worked examples in tests/cases and for the optional public data sets."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
SHARED_DATA = ROOT.parent / "shared" / "data"


def _load(name):
    return json.loads((CASES / name).read_text(encoding="utf-8"))


def textbook_cases(*kinds):
    """The worked examples of the given kinds, or all of them."""
    return [case for case in _load("textbook.json")["cases"] if not kinds or case["kind"] in kinds]


def case_baskets(case):
    """A worked example's baskets, each as often as the example repeats it."""
    rows = case["transactions"]
    repeats = case.get("repeat", [1] * len(rows))
    return [list(row) for row, times in zip(rows, repeats, strict=True) for _ in range(times)]


def case_itemsets(expected):
    """A worked example's `{"a b": count}` in the oracle's form."""
    return {frozenset(items.split()): count for items, count in expected.items()}


def edge_case(name):
    return _load("edge-cases.json")[name]


def letter_baskets(text):
    """The baskets of an edge case: 'ab*2 c' is [a, b], [a, b], [c]."""
    words = (word.partition("*") for word in text.split())
    return [list(letters) for letters, _, times in words for _ in range(int(times or 1))]


def input_cases():
    """The untidy files, each with its `path`, `options` and `expected` contents."""
    return [
        {**case, "path": CASES / "inputs" / case["file"]} for case in _load("inputs/inputs.json")
    ]


def itemset_table(result):
    """An itemset result in the oracle's form. A set that is reported twice fails the test."""
    rows = result.to_polars().select("items", "count").rows()
    table = {frozenset(items): count for items, count in rows}
    assert len(table) == len(rows)
    return table


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA
