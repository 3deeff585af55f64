"""The rule search on given itemsets, against the oracle."""

import random

import numpy as np
import pytest

from basketry.engine import rule_search
from basketry.engine.counting import index_rows
from basketry.engine.rule_kernel import LEFT, RIGHT, RuleTask
from basketry.engine.rule_search import RuleSearch
from basketry.engine.running import run_search
from basketry.engine.set_index import index_sets
from tests import oracle
from tests.test_counting import chunk_of, finish_in_pieces, lists_of, ragged

pytestmark = pytest.mark.kernels

N_ITEMS = 100


def search_of(baskets, sets, *, complete, min_confidence=0.0, max_rhs=N_ITEMS, sides=None):
    task = RuleTask(
        sets=index_sets(chunk_of(sets)),
        item_counts=np.array([oracle.count(baskets, [item]) for item in range(N_ITEMS)]),
        wanted=np.ones(len(sets), np.bool_),
        min_confidence=min_confidence,
        max_rhs=max_rhs,
    )
    rows = None if complete else index_rows(ragged(baskets), None, N_ITEMS)
    return RuleSearch.of(task, sides and np.array(sides, np.uint8), rows)


def rows_of(chunk):
    sides = zip(*(map(frozenset, lists_of(chunk[side])) for side in ("lhs", "rhs")), strict=True)
    counts = zip(*(chunk[n].tolist() for n in ("count", "lhs_count", "rhs_count")), strict=True)
    return list(zip(sides, counts, strict=True))


def found_by(search):
    chunks = run_search(search, threads=1, on_progress=lambda share: None, backlog_bytes=1)
    return [row for chunk in chunks for row in rows_of(chunk)]


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize("seed", range(60))
def test_rules_of_given_sets_with_items_held_to_sides(seed, complete):
    rng = random.Random(seed)
    baskets = oracle.random_baskets(seed, items=rng.randint(2, 7))
    limits = {"min_confidence": rng.choice([0.0, 0.5, 2 / 3, 1.0]), "max_rhs": rng.randint(1, 7)}
    sets = {s: n for s, n in oracle.frequent(baskets, 1).items() if complete or rng.random() < 0.4}
    sides = (
        rng.choices([LEFT | RIGHT] * 4 + [LEFT, RIGHT, RIGHT, 0], k=N_ITEMS) * (seed % 2) or None
    )

    found = found_by(search_of(baskets, sets, complete=complete, sides=sides, **limits))
    assert len(found) == len(dict(found))
    assert dict(found) == {
        (lhs, rhs): counts[:3]
        for (lhs, rhs), counts in oracle.rules(baskets, 1, **limits).items()
        if lhs | rhs in sets
        and all(not sides or sides[item] & LEFT for item in lhs)
        and all(not sides or sides[item] & RIGHT for item in rhs)
    }


@pytest.mark.parametrize("length", [15, 16, 17, 32, 33, 64, 65, 100])
def test_a_long_itemset(length):
    whole = frozenset(range(length))
    baskets = [whole, *(whole - {item} for item in range(0, length, 3))]
    search = search_of(baskets, {whole: 1}, complete=False, min_confidence=0.5, max_rhs=2)
    expected = {}
    for rhs in {frozenset({first, second}) for first in whole for second in whole}:
        if (lhs_count := oracle.count(baskets, whole - rhs)) <= 2:
            expected[whole - rhs, rhs] = (1, lhs_count, oracle.count(baskets, rhs))
    assert dict(found_by(search)) == expected


@pytest.mark.parametrize("complete", [True, False])
def test_pausing_and_splitting_keep_the_rows_and_their_order(complete, monkeypatch):
    baskets = [range(8)] * 3 + oracle.random_baskets(5, rows=12, items=8)
    sets = oracle.frequent(baskets, 3) if complete else {frozenset(range(8)): 3}
    expected = found_by(search_of(baskets, sets, complete=complete, min_confidence=0.4))
    monkeypatch.setattr(rule_search, "_STEP_RULES", 3)
    search = search_of(baskets, sets, complete=complete, min_confidence=0.4)
    assert len(expected) > 50
    assert rows_of(finish_in_pieces(search)) == expected


def test_one_itemset_can_be_shared(monkeypatch):
    monkeypatch.setattr(rule_search, "_STEP_RULES", 3)
    search = search_of([range(10)], {frozenset(range(10)): 1}, complete=False)
    first = search.advance()
    later = search.split()
    mine, theirs = len(found_by(search)), len(found_by(later))
    assert len(first["count"]) + mine + theirs == 2**10 - 2
    assert 400 < theirs < 600


@pytest.mark.parametrize("seed", range(12))
def test_splitting_within_itemsets_and_batches_with_items_held_to_sides(seed, monkeypatch):
    rng = random.Random(seed)
    baskets = [range(7)] * 2 + oracle.random_baskets(seed, rows=12, items=7)
    complete = seed % 3 > 0
    sets = oracle.frequent(baskets, 2) if complete else {frozenset(range(7)): 2}
    sides = rng.sample([LEFT | RIGHT] * 7 + [LEFT, RIGHT, RIGHT], 7) + [0] * (N_ITEMS - 7)
    options = {"min_confidence": rng.choice([0.0, 0.2]), "max_rhs": rng.randint(3, 7)}
    expected = found_by(search_of(baskets, sets, complete=complete, sides=sides, **options))
    monkeypatch.setattr(rule_search, "_STEP_RULES", rng.choice([1, 5, 40]))
    search = search_of(baskets, sets, complete=complete, sides=sides, **options)
    assert expected
    assert rows_of(finish_in_pieces(search)) == expected
