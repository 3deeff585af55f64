"""Sorting of distinct int64 keys inside kernels, without a data-dependent branch."""

from basketry.engine.bits import popcount
from basketry.engine.compiling import inline
from basketry.engine.lanes import LANES, load, splat, store
from basketry.engine.spans import Ints

_ABOVE_ALL = 2**63 - 1

# Up to this length, comparing every pair eight at a time beats merging.
_RUN = 64


@inline
def sort_keys(keys: Ints, spare: Ints, n_keys: int) -> Ints:
    """Sort `keys[:n_keys]` and return them, in one of the two padded arrays."""
    store(keys, n_keys, splat(_ABOVE_ALL))
    for start in range(0, n_keys, _RUN):
        stop = min(start + _RUN, n_keys)
        for key in keys[start:stop]:
            place = start
            for others in range(start, stop, LANES):
                place += popcount(load(keys, others) < key)
            spare[place] = key
    run = _RUN
    while run < n_keys:
        keys, spare = spare, keys
        for start in range(0, n_keys, 2 * run):
            _merge(keys, start, min(start + run, n_keys), min(start + 2 * run, n_keys), spare)
        run *= 2
    return spare[:n_keys]


@inline
def _merge(keys: Ints, start: int, middle: int, stop: int, merged: Ints) -> None:
    left, right = start, middle
    for place in range(start, stop):
        left_key = keys[left] if left < middle else _ABOVE_ALL
        right_key = keys[right] if right < stop else _ABOVE_ALL
        merged[place] = min(left_key, right_key)
        left += left_key < right_key
        right += left_key > right_key
