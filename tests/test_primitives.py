"""The vector operations and array helpers that kernels stand on, against plain NumPy."""

import numpy as np
import pytest

from basketry.engine.compiling import kernel
from basketry.engine.lanes import load, store
from basketry.engine.looking_up import looked_up
from basketry.engine.memory import aligned, shortened
from basketry.engine.moving import pack, sorted_lanes
from basketry.results.measures import Counts, confidence, lift, support

pytestmark = pytest.mark.kernels


@kernel
def pack_each(values, masks, packed):
    end = 0
    for mask in masks:
        end = pack(packed, end, load(values, 0), mask)
    return end


@kernel
def sort_each(values, n_lanes):
    for first in range(0, len(values), n_lanes):
        store(values, first, sorted_lanes(load(values, first)))


@pytest.mark.parametrize(
    ("source", "target"),
    [("i8", "i8"), ("i4", "i4"), ("i4", "u2"), ("i4", "u1"), ("u2", "u2"), ("u1", "u1")],
)
def test_pack_writes_the_chosen_lanes_for_every_mask(source, target):
    n_lanes = 8 if source == "i8" else 16
    values = np.random.default_rng(0).integers(2**62, size=n_lanes).astype(source)
    masks = np.arange(1 << n_lanes)
    chosen = (masks[:, None] >> np.arange(n_lanes) & 1).astype(bool)
    packed = np.zeros(chosen.sum() + n_lanes, target)
    end = pack_each(values, masks | -1 << n_lanes, packed)
    assert np.array_equal(
        packed[:end], np.broadcast_to(values, chosen.shape)[chosen].astype(target)
    )


def test_sorted_lanes_sorts_every_vector_of_zeros_and_ones():
    """A network that sorts these sorts anything."""
    vectors = (np.arange(1 << 16)[:, None] >> np.arange(16) & 1).astype(np.int32)
    expected = np.sort(vectors)
    sort_each(vectors.ravel(), 16)
    assert np.array_equal(vectors, expected)


@pytest.mark.parametrize("size", [0, 5, 3_000_000])
def test_a_shortened_array_keeps_its_start(size):
    array = aligned(2 * size, np.int32)
    assert len(array) == 2 * size
    assert not size or array.ctypes.data % 64 == 0
    array[:] = np.arange(2 * size)
    assert np.array_equal(shortened(array, size), np.arange(size))


@pytest.mark.parametrize("size", [100, 100_000])
@pytest.mark.parametrize(
    "table", [[7, 8, 9], [7, 9, 8], [-1, 0, 1], [0.5, 1.5, 2.5], [False, True, False]]
)
def test_looking_up_matches_indexing(table, size):
    codes = np.random.default_rng(0).integers(-1, 2, size, np.int32)
    found = looked_up(np.array(table), codes, lowest=-1, threads=2)
    assert np.array_equal(found, np.array(table)[codes + 1])
    unsigned = abs(codes).astype(np.uint8)
    assert np.array_equal(looked_up(np.array(table), unsigned, -1), np.array(table)[unsigned + 1])


@pytest.mark.parametrize("total", [1000, 94_906_265, 2**31 - 1, 2**53])
def test_measures_of_many_rules_are_rounded_once(total):
    rng = np.random.default_rng(0)
    both = rng.integers(1, total // 2, 20_000)
    lhs, rhs = ((both + rng.integers(total // 2, size=len(both))) for _ in range(2))
    narrow = np.int32 if total < 2**31 else np.int64
    counts = Counts(both, total, lhs.astype(narrow), rhs.astype(narrow))
    rows = list(zip(both.tolist(), lhs.tolist(), rhs.tolist(), strict=True))
    assert support(counts).tolist() == [n / total for n, _, _ in rows]
    assert confidence(counts).tolist() == [n / left for n, left, _ in rows]
    assert lift(counts).tolist() == [n * total / (left * right) for n, left, right in rows]
