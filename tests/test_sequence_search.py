"""The sequence miners against the oracle, on seeded random data."""

import random
from itertools import islice

import numpy as np
import pytest

import basketry as bk
from basketry.data.histories import timed_histories
from basketry.engine.sequences import absorbing, grid, search
from basketry.engine.sequences.database import Gaps
from basketry.engine.sequences.state import ALL
from basketry.mining.resources import Resources
from basketry.mining.sequences.plan import SequencePlan
from basketry.query.sequence_limits import SequenceLimits
from tests import sequence_oracle as oracle

pytestmark = pytest.mark.kernels

KINDS = ["all", "closed", "maximal"]
GAPS = [
    {},
    {"min_gap": 2},
    {"min_gap": "3 units"},
    {"max_gap": 1},
    {"max_gap": 2},
    {"max_gap": "3 units"},
    {"max_span": 0},
    {"max_span": 3},
    {"max_span": "5 units", "min_gap": 2},
    {"min_gap": "2 units", "max_gap": 3, "max_span": "7 units"},
]


def random_rows(seed, n_rows=7, n_events=6, n_items=4, widths=None):
    rng = random.Random(seed)
    widths = widths or rng.choice([[1], [1, 1, 1, 2], [1, 2, 3]])
    rows = []
    for _ in range(n_rows):
        times = np.cumsum([rng.randint(1, 3) for _ in range(rng.randint(0, n_events))]).tolist()
        rows.append([(time, set(rng.sample(range(n_items), rng.choice(widths)))) for time in times])
    return rows + rng.sample(rows, 1)


def as_histories(rows, **options):
    plain = bk.histories([[list(items) for _, items in row] for row in rows])
    times = np.array([time for row in rows for time, _ in row], np.int64)
    return bk.histories(timed_histories(plain.sequences, plain.labels, times, "number"), **options)


def listed(result):
    rows = result.to_polars().select("sequence", "count").rows()
    return [(tuple(map(tuple, pattern)), count) for pattern, count in rows]


def in_order(table):
    return [(pattern, table[pattern]) for pattern in oracle.in_dictionary_order(table)]


@pytest.fixture(params=[1e-9, 16, 1e9], ids=["lists", "either", "grid"])
def _each_method(request, monkeypatch):
    """Under gaps, the search picks its method by estimated cost."""
    monkeypatch.setattr(grid, "_LANES_PER_ENTRY", request.param)


@pytest.mark.usefixtures("_each_method")
@pytest.mark.parametrize("gaps", GAPS, ids=str)
def test_every_kind_matches_the_oracle(gaps):
    for seed in range(12):
        rows, min_count = random_rows(seed), 3 + seed % 2
        table = oracle.frequent(rows, min_count, **gaps)
        for kind in KINDS:
            expected = in_order(oracle.of_kind(table, kind))
            mine = dict(min_count=min_count, kind=kind, **gaps)
            assert listed(bk.sequences(as_histories(rows), **mine)) == expected, (seed, kind)
            limited = bk.sequences(as_histories(rows), min_length=2, max_length=3, **mine)
            assert listed(limited) == [one for one in expected if 2 <= oracle.length(one[0]) <= 3]


@pytest.mark.usefixtures("_each_method")
@pytest.mark.parametrize("gaps", [{}, {"max_gap": 40}, {"min_gap": 3, "max_span": 150}], ids=str)
@pytest.mark.parametrize("widths", [[1], [1, 1, 3]], ids=str)
@pytest.mark.parametrize(("n_rows", "n_events"), [(3, 700), (8, 130), (64, 20), (70, 66)])
def test_rows_and_lanes_around_the_word_size(n_rows, n_events, widths, gaps):
    """Item 9 fills the long rows, so that the others lie far apart."""
    rng = random.Random(n_rows)
    rows = [
        [(time, items if rng.random() < 9 / n_events else {9}) for time, items in row]
        for row in random_rows(n_events, n_rows, n_events, 4, widths)
    ]
    min_count = max(2, n_rows // 5)
    # The oracle is quick only without the filler, which positions must still count.
    sparse = [[(at, items) for at, (_, items) in enumerate(row) if 9 not in items] for row in rows]
    in_time = {name: f"{limit} units" for name, limit in gaps.items()}
    expected = in_order(oracle.frequent(sparse, min_count, max_length=4, **in_time))
    found = listed(bk.sequences(as_histories(rows), min_count=min_count, max_length=4, **gaps))
    assert expected
    assert [one for one in found if all(9 not in event for event in one[0])] == expected


def test_sparse_data_with_many_items():
    rows = random_rows(1, n_rows=150, n_events=4, n_items=70, widths=[1, 2])
    table = oracle.frequent(rows, 2)
    for kind in KINDS:
        found = bk.sequences(as_histories(rows), min_count=2, kind=kind)
        assert listed(found) == in_order(oracle.of_kind(table, kind))


@pytest.mark.parametrize("gaps", [{}, {"min_gap": 2}, {"max_gap": 2}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_threads_small_steps_and_a_growing_arena_change_nothing(kind, gaps, monkeypatch):
    data = as_histories(random_rows(5, n_rows=20, n_events=12, widths=[1, 2]))
    expected = listed(bk.sequences(data, min_count=4, kind=kind, threads=1, **gaps))
    monkeypatch.setattr(search, "_STEP_NANOSECONDS", 300)
    monkeypatch.setattr(search, "_FIRST_ARENA", 8)
    monkeypatch.setattr(search, "_OUTPUT_ITEMS", 5)
    monkeypatch.setattr(absorbing, "_STEP_INSERTIONS", 7)
    assert len(expected) > 20
    assert listed(bk.sequences(data, min_count=4, kind=kind, threads=3, **gaps)) == expected


def test_a_finished_piece_does_not_split_the_one_that_took_its_memory(monkeypatch):
    """The search for rules still offers a piece for splitting while it measures its last rules."""
    monkeypatch.setattr(search, "_STEP_NANOSECONDS", 300)
    data, limits = bk.histories(["abcdefgh"]), SequenceLimits.none(8)
    first = SequencePlan(data, Gaps(), ALL, 1, 1, None, limits, Resources.of()).search()
    while (later := first.split()) is None:
        first.advance()
    while first.remaining:
        first.advance()
    assert later.split() is not None
    assert first.split() is None


def test_threads_do_not_change_the_rules(monkeypatch):
    data = as_histories(random_rows(5, n_rows=20, n_events=12, widths=[1, 2]))
    expected = bk.sequence_rules(data, min_count=4, threads=1).to_polars()
    monkeypatch.setattr(search, "_STEP_NANOSECONDS", 3000)
    assert bk.sequence_rules(data, min_count=4, threads=3).to_polars().equals(expected)


WHERES = [
    "0 not in items",
    "1 in items and 2 in items",
    "not {1, 2} <= set(items)",
    "sum(price) <= 6",
    "sum(price) < 6 and count(items) < 4",
    "sum(price) >= 9",
    "sum(profit) <= 0",
    "price < 4 or length == 2",
    "min(price) >= 2 and range(price) <= 1",
    "avg(price) > 2 and count > 3",
    "not length > 2",
    "weight < 5",
]


@pytest.mark.parametrize("where", WHERES)
def test_where_only_selects(where):
    attributes = {
        "price": {0: 1, 1: 2, 2: 3, 3: 4.5},
        "profit": {0: -2, 1: 3, 2: 1, 3: -1},
        "weight": {0: 1, 1: 7, 2: 2},
    }
    n_selected = 0
    for seed in range(6):
        data = as_histories(random_rows(seed, n_rows=9), attributes=attributes)
        for gaps in ({}, {"max_gap": 2}):
            for kind in KINDS:
                mine = dict(min_count=3, kind=kind, **gaps)
                expected = listed(bk.sequences(data, **mine).filter(where))
                assert listed(bk.sequences(data, where=where, **mine)) == expected
                n_selected += len(expected)
            pushed = bk.sequence_rules(data, min_count=3, where=where, **gaps).to_polars()
            filtered = bk.sequence_rules(data, min_count=3, **gaps).filter(where)
            assert pushed.equals(filtered.to_polars())
    assert n_selected


def check_rules(rows, min_count, max_length=None, **gaps):
    table = oracle.frequent(rows, min_count, max_length, **gaps)
    asked = dict(min_count=min_count, max_length=max_length, **gaps)
    found = list(bk.sequence_rules(as_histories(rows), **asked))
    patterns = [tuple(map(tuple, [*rule["lhs"], rule["rhs"]])) for rule in found]
    assert patterns == [one for one in oracle.in_dictionary_order(table) if len(one) > 1]
    for pattern, rule in zip(patterns, found, strict=True):
        expected = oracle.rule(rows, pattern, **gaps)
        assert {name: rule[name] for name in expected} == pytest.approx(expected)
    confident = bk.sequence_rules(as_histories(rows), min_confidence=0.6, **asked)
    assert list(confident) == [rule for rule in found if rule["confidence"] >= 0.6]


@pytest.mark.parametrize("gaps", GAPS, ids=str)
def test_rules_match_the_oracle(gaps):
    for seed in range(8):
        check_rules(random_rows(seed), 3, **gaps)


@pytest.mark.parametrize("gaps", [{}, {"min_gap": 30}, {"max_gap": "9 units"}], ids=str)
def test_rules_in_rows_around_the_word_size(gaps):
    """Item 4 is in so few rows that its rules skip through those of the others."""
    rng = random.Random(0)
    lengths = [62, 63, 64, 65, 130, *(rng.randint(0, 4) for _ in range(250))]
    rng.shuffle(lengths)
    rows = [[(2 * at, {rng.randrange(4 + (n > 4))}) for at in range(n)] for n in lengths]
    check_rules(rows, 3, 2, **gaps)


def test_rules_among_wide_events():
    rng = random.Random(0)
    filler = iter(range(-1, -(10**6), -1))
    rows = [
        [
            (time, items | set(islice(filler, rng.choice([0, 14, 15, 16, 40]))))
            for time, items in row
        ]
        for row in random_rows(0, widths=[2, 3])
    ]
    narrow = [[(time, items & set(range(10))) for time, items in row] for row in rows]
    found = list(bk.sequence_rules(as_histories(rows), min_count=3))
    assert any(len(rule["rhs"]) > 1 for rule in found)
    assert found == list(bk.sequence_rules(as_histories(narrow), min_count=3))


@pytest.mark.parametrize("repeats", [True, False])
@pytest.mark.parametrize("gaps", GAPS, ids=str)
def test_predictions_match_the_oracle(gaps, repeats):
    for seed in range(4):
        rules = bk.sequence_rules(as_histories(random_rows(seed)), min_count=2, **gaps)
        ranked = sorted(rules, key=lambda rule: (-rule["confidence"], -rule["count"], rule["rhs"]))
        rows = random_rows(100 + seed, n_events=4, n_items=5)
        wait = int(gaps["min_gap"][0]) if isinstance(gaps.get("min_gap"), str) else 1
        expected = []
        for row in rows:
            extended = [*row, (row[-1][0] + wait if row else 0, {"next"})]
            barred = set() if repeats else {item for _, items in row for item in items}
            due = [r for r in ranked if oracle.matches(extended, [*r["lhs"], ["next"]], **gaps)]
            named = dict.fromkeys(x for rule in due for x in rule["rhs"] if x not in barred)
            expected.append(list(named)[:2])
        assert rules.predict(as_histories(rows), k=2, repeats=repeats) == expected


@pytest.mark.parametrize("gaps", [{}, {"min_gap": 2}, {"max_gap": 2}, {"max_span": 3}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_top_is_the_head_of_the_whole_answer(kind, gaps, monkeypatch):
    monkeypatch.setattr(search, "_STEP_NANOSECONDS", 2000)  # So that the floor rises on the way.
    for seed, (top, shortest) in enumerate([(1, 1), (3, 1), (7, 2), (20, 1), (5, 3), (9999, 1)]):
        rows = random_rows(seed, n_rows=9, n_events=5)
        expected = in_order(oracle.of_kind(oracle.frequent(rows, 2, **gaps), kind))
        expected = [one for one in expected if oracle.length(one[0]) >= shortest]
        asked = dict(kind=kind, top=top, min_length=shortest, threads=1 + seed % 2, **gaps)
        found = bk.sequences(as_histories(rows), min_count=2, **asked)
        assert listed(found) == sorted(expected, key=lambda one: -one[1])[:top], seed


@pytest.mark.parametrize("where", [None, "3 in items and length > 2"])
@pytest.mark.parametrize("kind", KINDS)
def test_without_a_threshold_the_result_states_the_one_it_used(kind, where):
    data = as_histories(random_rows(2, n_rows=20, n_events=7, widths=[1, 1, 2]))
    found = bk.sequences(data, kind=kind, where=where, top=12)
    whole = bk.sequences(data, kind=kind, where=where, min_count=found.settings["min_count"])
    assert len(found) == 12
    assert listed(found) == listed(whole.sort("count").head(12))
    assert "No support was given" in found.notes[-1]


@pytest.mark.parametrize("by", ["lift", "own_lift", "confidence", "support"])
def test_the_best_rules(by):
    data = as_histories(random_rows(3, n_rows=30, n_items=6))
    for asked in ({"min_count": 3}, {}):
        found = bk.sequence_rules(data, top=6, by=by, **asked)
        used = {name: found.settings.get(name) for name in ("min_count", "max_length")}
        assert len(found) == 6
        assert list(found) == list(bk.sequence_rules(data, **used).sort(by).head(6))
