"""The derived columns of results, each defined once in terms of integer counts.

A measure that is a quotient of integers is rounded once, so it meets a threshold exactly. 0/0 is
NaN unless a measure says otherwise.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from basketry.engine.memory import aligned
from basketry.engine.quotients import divide
from basketry.engine.spans import Floats, Ints
from basketry.results import fourfold
from basketry.results.fourfold import Fourfold

# Up to here a float holds every integer, so that one division of floats rounds only once.
_EXACT_BELOW = 2**53
# The columns in between stay in the cache if a measure is computed for so many rows at a time.
_BLOCK = 1 << 14
# The normal quantile of a two-sided 95% interval.
_Z = 1.959963984540054


class Counts(NamedTuple):
    """The integer counts behind some patterns. Only rules have counts of sides."""

    both: Ints
    total: int
    lhs: Any = None
    rhs: Any = None


Measure = Callable[[Counts], Floats]


def ratio(above: Any, below: Any) -> Floats:
    """The correctly rounded quotient of integers, which may be held as Python objects."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if object not in (np.asarray(above).dtype, np.asarray(below).dtype):
            return np.asarray(np.true_divide(above, below, dtype=np.float64))
        nothing = np.asarray(below == 0)
        quotient = np.asarray(above / np.where(nothing, 1, np.asarray(below, object)), np.float64)
        return np.where(nothing, quotient / 0.0, quotient)


def _exact_type(largest: int) -> type[np.int64 | object]:
    return np.int64 if largest <= _EXACT_BELOW else object


def _exact(counts: Counts) -> Counts:
    """The counts, in a type in which a sum of two products is exact and fit for `ratio`.

    That is int64 for all but huge totals, and Python's own integers beyond.
    """
    wide = _exact_type(2 * int(counts.total) ** 2)
    both, lhs, rhs = (n.astype(wide, copy=False) for n in (counts.both, counts.lhs, counts.rhs))
    return Counts(both, int(counts.total), lhs, rhs)


def support(counts: Counts) -> Floats:
    """The share of all baskets that hold the pattern."""
    return _over(counts, 1, counts.total, 1)


def confidence(counts: Counts) -> Floats:
    """The share of the baskets with `lhs` that also hold `rhs`."""
    return _over(counts, 1, counts.lhs, 1)


def lift(counts: Counts) -> Floats:
    """How many times more often the sides meet than they would if they were independent."""
    return _over(counts, counts.total, counts.lhs, counts.rhs)


def _over(counts: Counts, scale: int, first: Any, second: Any) -> Floats:
    """`both * scale / (first * second)`. The last two are columns of counts, or one number."""
    wide = _exact_type(int(counts.total) * int(scale))
    if wide is object or len(counts.both) <= _BLOCK:
        both, first, second = (np.asarray(n).astype(wide) for n in (counts.both, first, second))
        return ratio(both * int(scale), first * second)
    quotients = aligned(len(counts.both), np.float64)
    divide(counts.both, scale, first, second, quotients)
    return quotients


def _excess(n: Counts) -> Any:
    """`total` times the baskets with both sides beyond those that independence would give."""
    return n.both * n.total - n.lhs * n.rhs


def _ratio_or(default: float, above: Any, below: Any) -> Floats:
    return np.where(below == 0, default, ratio(above, below))


def _conviction(n: Counts) -> Floats:
    """Infinite for a rule without exception, even if `rhs` is in every basket."""
    value = _ratio_or(np.inf, n.lhs * (n.total - n.rhs), n.total * (n.lhs - n.both))
    return np.where(n.lhs == 0, np.nan, value)


def _zhangs_metric(n: Counts) -> Floats:
    return _ratio_or(
        0, _excess(n), np.maximum(n.both * (n.total - n.lhs), n.lhs * (n.rhs - n.both))
    )


def _certainty(n: Counts) -> Floats:
    return np.where(n.lhs == 0, np.nan, _ratio_or(0, _excess(n), n.lhs * (n.total - n.rhs)))


def _odds_ratio(n: Counts) -> Floats:
    neither = n.total - n.lhs - n.rhs + n.both
    return ratio(n.both * neither, (n.lhs - n.both) * (n.rhs - n.both))


def _wilson(sign: int, n: Counts) -> Floats:
    """One end of Wilson's score interval for the confidence."""
    hits, trials = n.both.astype(np.float64), n.lhs.astype(np.float64)
    reach = _Z * np.sqrt(ratio(n.both * (n.lhs - n.both), n.lhs) + _Z**2 / 4)
    end = (hits + _Z**2 / 2 + sign * reach) / (trials + _Z**2)
    within = np.maximum if sign > 0 else np.minimum
    return np.asarray(within(np.clip(end, 0, 1), confidence(n)))


def _lift_bound(sign: int, n: Counts) -> Floats:
    return np.where(n.rhs == 0, np.nan, ratio(_wilson(sign, n), ratio(n.rhs, n.total)))


def _of_table(statistic: Callable[[Fourfold], Floats]) -> Measure:
    return lambda n: statistic(Fourfold.of(n.both, n.lhs, n.rhs, n.total))


def _in_blocks(formula: Measure, counts: Counts) -> Floats:
    """Apply a formula that may multiply two counts."""
    values = aligned(len(counts.both), np.float64)
    for start in range(0, len(values), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = Counts(counts.both[rows], counts.total, counts.lhs[rows], counts.rhs[rows])
        values[rows] = formula(_exact(block))
    return values


_FORMULAS: Mapping[str, Measure] = {
    "lhs_support": lambda n: ratio(n.lhs, n.total),
    "rhs_support": lambda n: ratio(n.rhs, n.total),
    # The share of baskets in which no item of the rule is unknown. None ever is.
    "representativity": lambda n: np.ones(len(n.both)),
    "leverage": lambda n: ratio(_excess(n), n.total**2),
    "added_value": lambda n: ratio(_excess(n), n.lhs * n.total),
    "conviction": _conviction,
    "certainty": _certainty,
    "zhangs_metric": _zhangs_metric,
    "laplace": lambda n: ratio(n.both + 1, n.lhs + 2),
    "odds_ratio": _odds_ratio,
    "relative_risk": lambda n: ratio(n.both * (n.total - n.lhs), n.lhs * (n.rhs - n.both)),
    "all_confidence": lambda n: ratio(n.both, np.maximum(n.lhs, n.rhs)),
    "max_confidence": lambda n: ratio(n.both, np.minimum(n.lhs, n.rhs)),
    "kulczynski": lambda n: ratio(n.both * (n.lhs + n.rhs), 2 * n.lhs * n.rhs),
    "cosine": lambda n: np.sqrt(ratio(n.both * n.both, n.lhs * n.rhs)),
    "jaccard": lambda n: ratio(n.both, n.lhs + n.rhs - n.both),
    "imbalance_ratio": lambda n: ratio(abs(n.lhs - n.rhs), n.lhs + n.rhs - n.both),
    "confidence_lower": partial(_wilson, -1),
    "confidence_upper": partial(_wilson, 1),
    "lift_lower": partial(_lift_bound, -1),
    "lift_upper": partial(_lift_bound, 1),
    "phi": _of_table(fourfold.phi),
    "chi_squared": _of_table(fourfold.chi_squared),
    "mutual_information": _of_table(fourfold.mutual_information),
    "j_measure": _of_table(fourfold.j_measure),
    "fisher_p": _of_table(fourfold.fisher_p),
    "fisher_p_negative": _of_table(lambda table: fourfold.fisher_p(table.negated())),
}

PATTERN_MEASURES: Mapping[str, Measure] = {"support": support}

RULE_MEASURES: Mapping[str, Measure] = {
    **PATTERN_MEASURES,
    "confidence": confidence,
    "lift": lift,
    **{name: partial(_in_blocks, formula) for name, formula in _FORMULAS.items()},
}
