"""Judges itemsets by the other members of a stored family."""

import numpy as np

from basketry.engine.columns import Ragged, slices_of
from basketry.engine.compiling import kernel
from basketry.engine.set_index import (
    ABSENT,
    SetIndex,
    find_checked,
    items_at,
    key_of,
    prefetch_subsets,
)
from basketry.engine.spans import Ints


def greatest_superset_counts(index: SetIndex) -> Ints:
    """For each set, the greatest count among the stored sets with one item more; 0 for none."""
    sets = Ragged(index.offsets, index.items)
    greatest = np.zeros(len(sets), np.int64)
    subset = np.empty(sets.lengths.max(initial=0), sets.values.dtype)
    for first, stop in slices_of(sets):
        _tell_subsets(index, first, stop, subset, greatest)
    return greatest


def have_stored_image(sets: Ragged, images: Ints, index: SetIndex) -> Ints:
    """For each set, whether the distinct images of its items are a stored set."""
    flags = np.empty(len(sets), np.bool_)
    image = np.empty(sets.lengths.max(initial=0), np.int64)
    _find_images(sets.offsets, sets.values, images, index, image, flags)
    return flags


@kernel
def _tell_subsets(index: SetIndex, first: int, stop: int, subset: Ints, greatest: Ints) -> None:
    """Before each look-up, `subset` holds the items without the one at `position`."""
    for row in range(first, stop):
        prefetch_subsets(index, min(row + 2, stop - 1))
        items = items_at(index, row)
        size = len(items) - 1
        subset[:size] = items[1:]
        for position, item in enumerate(items):
            found = find_checked(index, index.set_keys[row] - index.keys[item], subset[:size])
            if found != ABSENT:
                greatest[found] = max(greatest[found], index.counts[row])
            subset[position] = item


@kernel
def _find_images(
    offsets: Ints, items: Ints, images: Ints, index: SetIndex, image: Ints, flags: Ints
) -> None:
    """An insertion sort that skips repeats keeps `image[:size]` ascending and distinct."""
    for row in range(len(flags)):
        size = 0
        for item in items[offsets[row] : offsets[row + 1]]:
            place = 0
            while place < size and image[place] < images[item]:
                place += 1
            if place == size or image[place] != images[item]:
                for later in range(size, place, -1):
                    image[later] = image[later - 1]
                image[place] = images[item]
                size += 1
        flags[row] = image[size - 1] < len(index.keys) and (
            find_checked(index, key_of(index, image[:size]), image[:size]) != ABSENT
        )
