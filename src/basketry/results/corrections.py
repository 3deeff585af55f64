"""Corrections of p-values for the number of tests."""

import sys

import numpy as np

from basketry.engine.spans import Floats

CORRECTIONS = ("holm", "bonferroni", "bh", "none")
"""Holm and Bonferroni limit the chance of any false finding, Benjamini-Hochberg their share."""

_TINY = sys.float_info.min


def corrected(p: Floats, correction: str, tests: float | None = None) -> Floats:
    """Corrected p-values in the order given: a finding stands if its value is at most the level.

    Args:
        p: The p-values. NaN counts as 1.
        correction: One of `CORRECTIONS`.
        tests: How many hypotheses were searched, if more than are given. The others count as
            p = 1, so the values of those that survived a filter can be corrected alone.

    >>> corrected(np.array([0.01, 0.04]), "holm", tests=4).round(2).tolist()
    [0.04, 0.12]
    """
    # A value that has underflowed must not survive any number of tests.
    p = np.maximum(np.nan_to_num(p, nan=1.0), _TINY)
    n_tests = float(min(max(len(p), tests or 0), 1 / _TINY))
    if correction in ("none", "bonferroni"):
        return np.asarray(p if correction == "none" else np.minimum(p * n_tests, 1))
    order, before = np.argsort(p), np.arange(len(p))
    values = np.empty(len(p))
    if correction == "holm":
        values[order] = np.maximum.accumulate(p[order] * (n_tests - before))
    else:
        assert correction == "bh"
        values[order[::-1]] = np.minimum.accumulate((p[order] * (n_tests / (before + 1)))[::-1])
    return np.minimum(values, 1)
