"""Sums the tail of a hypergeometric distribution.

With its margins fixed, the table (a, b, c, d) is followed by (a + 1, b - 1, c - 1, d + 1), which is
b c / ((a + 1) (d + 1)) times as likely. Beyond the mean that factor is below one and falls, so the
sum ends after a few standard deviations at most.
"""

import numpy as np
import numpy.typing as npt

from basketry.engine.compiling import kernel
from basketry.engine.spans import Floats

_NEGLIGIBLE = 1e-15
_STEP_TERMS = 1 << 24


def tail_ratios(*cells: Floats, wanted: npt.NDArray[np.bool_]) -> Floats:
    """The chance of a larger first cell over that of the table itself; 0 where not wanted."""
    a, b, c, d = cells
    sums, done = wanted.astype(np.float64), 0
    while done < len(sums):
        done = _sum_tails(a, b, c, d, sums, done)
    return sums


@kernel
def _sum_tails(a: Floats, b: Floats, c: Floats, d: Floats, sums: Floats, row: int) -> int:
    """`sums` holds the first term. Returns the row to go on from."""
    work = 0
    while row < len(sums) and work < _STEP_TERMS:
        term, total, step = sums[row], 0.0, 0.0
        while term > _NEGLIGIBLE * total:
            term *= (b[row] - step) * (c[row] - step) / ((a[row] + step + 1) * (d[row] + step + 1))
            total += term
            step += 1
            work += 1
        sums[row] = total
        row += 1
    return row
