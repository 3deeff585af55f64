"""Rows are dealt to groups as the definition says."""

import random
from itertools import chain, product

import numpy as np
import pytest

from basketry.engine.columns import Ragged
from basketry.engine.projecting import COMPANION, LEFT_OUT, projected_rows


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(5))
def test_each_group_gets_its_rows(seed):
    rng = random.Random(seed)
    levels = rng.choices([COMPANION, LEFT_OUT, 0, 1, 2, 4], k=60)
    rows = [rng.sample(range(60), rng.choice([0, 1, 2, 3, 16, 17, 60])) for _ in range(20 * seed)]
    ragged = Ragged.from_lengths(np.array([*map(len, rows)], int), np.int32([*chain(*rows)]))
    for below, once, whole in product([0, 2, 5], [False, True], [False, True]):
        expected = {}
        for number, row in enumerate(rows):
            groups = sorted({levels[item] for item in row}.intersection(range(below)))
            for group in groups[-1:] if once else groups:
                top = 5 if whole else group
                expected[group, number] = sorted(item for item in row if levels[item] <= top)
        shares = projected_rows(ragged, np.int32(levels), 5, below=below, once=once, whole=whole)
        found = [
            ((group, number), sorted(cut[at : at + 1].values))
            for group, numbers, cut in shares
            for at, number in enumerate(numbers)
        ]
        assert found == sorted(expected.items())
