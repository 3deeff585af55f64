"""Counting and listing given sets, and finding stored ones."""

import random
from itertools import chain

import numpy as np
import pytest

from basketry.engine import counting, set_index
from basketry.engine.columns import Ragged, concat_chunks, slices_of
from basketry.engine.counting import SetCounting, count_sets, index_rows
from basketry.engine.set_index import counts_from_closed, index_sets, keep_generators
from tests import oracle

pytestmark = pytest.mark.kernels


def ragged(lists, dtype=np.int32):
    lists = [sorted(set(items)) for items in lists]
    lengths = np.array([len(items) for items in lists], np.int64)
    return Ragged.from_lengths(lengths, np.array(list(chain(*lists)), dtype))


def lists_of(column):
    return [part.tolist() for part in np.split(column.values, column.offsets[1:])[:-1]]


def chunk_of(table):
    return {"items": ragged(table, np.uint8), "count": np.array(list(table.values()), np.int64)}


def table_of(chunk):
    return dict(zip(map(frozenset, lists_of(chunk["items"])), chunk["count"].tolist(), strict=True))


def finish_in_pieces(search):
    """All chunks of a search that is split before every step."""
    waiting, chunks = [search], []
    while waiting:
        piece = waiting.pop()
        if piece.remaining:
            later = piece.split()
            chunks.append(piece.advance())
            waiting += [piece] if later is None else [later, piece]
    return concat_chunks([chunk for chunk in chunks if chunk is not None])


@pytest.mark.parametrize("rows", [1, 63, 64, 65, 511, 512, 513, 2047, 2048, 2049, 5000])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_and_rows_of_common_and_rare_items(rows, weighted):
    rng = random.Random(rows)
    # The rare items share a few rows, so that their lists overlap.
    baskets = [
        {item for item in range(10) if rng.random() < (0.6 if item < 5 or row % 250 == 0 else 0)}
        for row in range(rows)
    ]
    weights = oracle.random_weights(rows, rows) if weighted else None
    sets = [[], *(rng.sample(range(11), rng.randint(1, 4)) for _ in range(60))]
    index = index_rows(ragged(baskets), None if weights is None else np.array(weights), 11)

    counts = count_sets(index, ragged(sets, np.uint8))
    assert counts.tolist() == [oracle.count(baskets, items, weights) for items in sets]
    listed = finish_in_pieces(SetCounting.of(index, ragged(sets, np.uint8), list_rows=True))
    assert lists_of(listed["rows"]) == [
        [row for row, basket in enumerate(baskets) if basket.issuperset(items)] for items in sets
    ]


def test_no_baskets_and_no_sets():
    index = index_rows(ragged([]), None, 2)
    assert count_sets(index, ragged([[], [1]], np.uint8)).tolist() == [0, 0]
    assert count_sets(index, ragged([], np.uint8)).tolist() == []


def test_huge_weights_add_exactly():
    weights = np.array([2**61 + 1] + [3] * 99)
    index = index_rows(ragged([[0, 1]] + [[0]] * 99), weights, 2)
    assert count_sets(index, ragged([[0], [1]], np.uint8)).tolist() == [2**61 + 298, 2**61 + 1]


def test_index_is_linear_in_a_million_items():
    n = 1_000_000
    baskets = Ragged(np.arange(0, 2 * n + 1, 2), np.arange(1, 2 * n + 1, dtype=np.int32) // 2)
    index = index_rows(baskets, None, n + 1)
    assert sum(np.asarray(field).nbytes for field in index) < 40 * n
    assert count_sets(index, ragged([[7, 8], [7, 9], [7]])).tolist() == [1, 0, 2]


def test_long_work_comes_in_steps():
    index = index_rows(ragged([[0]] * 5000), None, 1)
    search = SetCounting.of(index, ragged([[0]] * 1000, np.uint8), list_rows=True)
    assert len(search.advance()["rows"].values) <= counting._STEP_ROWS + 5000
    assert 0 < search.remaining < 1


def test_slices_cover_every_row_once():
    lists = ragged([[], range(9), [1], [], [1, 2], []])
    assert slices_of(lists, 4) == [(0, 2), (2, 6)]
    assert slices_of(ragged([])) == []


@pytest.mark.parametrize("seed", range(60))
def test_generators_are_kept_from_any_superset(seed):
    baskets = oracle.random_baskets(seed)
    rng = random.Random(seed)
    wanted = oracle.generators(baskets, 2)
    frequent = oracle.frequent(baskets, 2)
    candidates = {s: n for s, n in frequent.items() if s in wanted or rng.random() < 0.6}
    assert table_of(keep_generators(chunk_of(candidates), len(baskets))) == wanted


@pytest.mark.parametrize("seed", range(30))
def test_closed_sets_give_every_count(seed):
    baskets = oracle.random_baskets(seed)
    frequent = chunk_of(oracle.frequent(baskets, 2))
    counts = counts_from_closed(frequent["items"], chunk_of(oracle.closed(baskets, 2)))
    assert counts.tolist() == frequent["count"].tolist()


@pytest.fixture
def clashing_keys(monkeypatch):
    """The first keys drawn make {0, 3} clash with {1, 2}."""
    good = set_index.random_keys

    def keys(n_items, seed):
        return good(n_items, seed) if seed else (np.arange(n_items) + 100) << 32

    monkeypatch.setattr(set_index, "random_keys", keys)
    return keys


def test_stored_sets_that_clash_get_new_keys(clashing_keys):
    index = index_sets(chunk_of({(0, 3): 1, (1, 2): 1}))
    assert index.keys.tolist() == clashing_keys(4, 1).tolist()


@pytest.mark.usefixtures("clashing_keys")
def test_a_missing_set_is_not_taken_for_one_that_clashes():
    sets = {(0, 3, 9): 1, (0, 9): 2, (3, 9): 2, (1, 2): 2}
    assert set_index.least_subset_counts(index_sets(chunk_of(sets)), 5)[0] == set_index.ABSENT


def test_repeated_sets_are_no_clash():
    chunk = {"items": ragged([[1], [1]], np.uint8), "count": np.array([2, 2])}
    assert np.count_nonzero(index_sets(chunk).slots) == 1
