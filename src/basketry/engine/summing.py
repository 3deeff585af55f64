"""Adds up the numbers at lists of positions, without gathering them first."""

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import kernel
from basketry.engine.spans import Ints


def sums_at(positions: Ragged, numbers: Ints) -> Ints:
    """For each list, the sum of its int64 or float64 `numbers`, added in the list's order."""
    sums = np.zeros(len(positions), numbers.dtype)
    _add_up(positions.offsets, positions.values, numbers, sums)
    return sums


@kernel
def _add_up(offsets: Ints, positions: Ints, numbers: Ints, sums: Ints) -> None:
    for row, total in enumerate(sums):
        for position in positions[offsets[row] : offsets[row + 1]]:
            total += numbers[position]
        sums[row] = total
