"""Rules from a frame of supports and frozensets.

The frame has shares where the engine has counts. The shares' common denominator stands in for the
number of baskets, which gives every measure its exact value.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from basketry.data.model import Transactions
from basketry.engine.columns import Ragged, concat_columns
from basketry.engine.spans import Floats
from basketry.errors import BasketryError, TooManyPatterns
from basketry.mining.rules.verbs import rules
from basketry.mining.streams import Stream
from basketry.mlxtend.errors import BadValueError, UnknownKeyError
from basketry.mlxtend.frozen import Objects, from_frozensets, to_shared_frozensets
from basketry.mlxtend.onehot import read_flags
from basketry.mlxtend.unknowns import Unknowns
from basketry.results.itemsets import Itemsets
from basketry.results.measures import RULE_MEASURES, Counts, ratio
from basketry.results.rules import Rules

METRICS = {
    "antecedent support": "lhs_support",
    "consequent support": "rhs_support",
    "support": "support",
    "confidence": "confidence",
    "lift": "lift",
    "representativity": "representativity",
    "leverage": "leverage",
    "conviction": "conviction",
    "zhangs_metric": "zhangs_metric",
    "jaccard": "jaccard",
    "certainty": "certainty",
    "kulczynski": "kulczynski",
}
"""mlxtend's name of each measure, in the order of its columns, and ours."""

Measuring = Callable[[Rules, str], Floats]

# A float singles out one fraction among those with a denominator up to here.
_LARGEST_DENOMINATOR = 2**26
# Shares that are no such fractions are held to the precision of a float.
_FINEST = 2**52


def rule_frame(
    frame: Any,
    total: int | None,
    with_unknowns: Any,
    metric: str,
    least: float,
    metrics: Sequence[str],
    support_only: bool,
) -> Any:
    """The rules whose `metric` is at least `least`. `with_unknowns` is the baskets, or None."""
    given, names = _itemsets(frame, total, support_only)
    measure = _measuring(with_unknowns, names)
    pushes = metric == "confidence" and measure is Rules.values and least > 0
    stream = rules.stream(given, min_confidence=min(least, 1) if pushes else 0, progress=False)
    found = _meeting(stream, lambda batch: measure(batch, METRICS[metric]) >= least)
    sides = to_shared_frozensets(concat_columns([found.chunk["lhs"], found.chunk["rhs"]]), names)
    left, right = np.split(sides, 2)
    columns: dict[str, Any] = {"antecedents": left, "consequents": right}
    for name in [*metrics, *["support"] * support_only]:
        is_blank = support_only and name != "support"
        columns[name] = np.full(len(found), np.nan) if is_blank else measure(found, METRICS[name])
    return pd.DataFrame(columns, copy=False)


def _itemsets(frame: Any, total: int | None, support_only: bool) -> tuple[Itemsets, Objects]:
    if not {"support", "itemsets"} <= set(getattr(frame, "columns", ())):
        raise BadValueError(
            "Expected a frame with the columns 'support' and 'itemsets', as fpgrowth gives."
        )
    if not len(frame):
        raise BadValueError("The frame of itemsets is empty. Mine with a lower min_support.")
    shares = dict(zip(map(frozenset, frame["itemsets"]), frame["support"].tolist(), strict=True))
    shares.pop(frozenset(), None)
    supports = np.fromiter(shares.values(), np.float64, len(shares))
    if len(wrong := supports[~((supports > 0) & (supports <= 1))]):
        raise BadValueError(f"A support must be above 0 and at most 1, got {wrong[0]}.")
    sets, names = from_frozensets(shares)
    total = _denominator(supports, total)
    counts = np.maximum(np.rint(supports * total), 1).astype(np.int64)
    given = Itemsets({"items": sets, "count": counts}, pl.Series(np.arange(len(names))), total)
    if support_only:
        # The sides' counts are not asked for, so any baskets that hold the sets will do.
        as_baskets = Ragged(sets.offsets, sets.values.astype(np.int32))
        given = replace(given, data=Transactions(as_baskets, given.labels))
    return given, names


def _denominator(shares: Floats, suggested: int | None) -> int:
    """A total of which each share is a correctly rounded fraction."""

    def misfits(total: int) -> Floats:
        return np.compress(np.rint(shares * total) / total != shares, shares)

    if suggested and suggested > 1 and not len(misfits(int(suggested))):
        return int(suggested)
    total = 1
    while len(left := misfits(total)):
        simplest = Fraction(float(left[0])).limit_denominator(_LARGEST_DENOMINATOR)
        total = math.lcm(total, simplest.denominator)
        if float(simplest) != left[0] or total > _LARGEST_DENOMINATOR:
            return _FINEST
    return total


def _meeting(stream: Stream[Rules], test: Callable[[Rules], Any]) -> Rules:
    def chunks() -> Any:
        return (batch.take(np.flatnonzero(test(batch))).chunk for batch in stream)

    try:
        return replace(stream, chunks=chunks, why_empty=str, ways_out=_ways_out).collect()
    except TooManyPatterns:
        raise
    except BasketryError as error:
        raise UnknownKeyError(
            "The frame lacks the support of some subsets of its itemsets, as after fpmax or a "
            "filter. Pass all frequent itemsets, or support_only=True."
        ) from error


def _ways_out() -> str:
    return "Raise min_threshold, or mine with a higher min_support or a max_len."


def _measuring(baskets: Any, names: Objects) -> Measuring:
    flags = None if baskets is None else read_flags(baskets, null_values=True)
    if flags is None or flags.unknown is None:
        return Rules.values
    columns = baskets.columns.get_indexer(names)
    if (columns < 0).any():
        if not all(isinstance(n, int | np.integer) and 0 <= n < baskets.shape[1] for n in names):
            raise UnknownKeyError(f"df_orig has no column {names[columns < 0][0]!r}.")
        columns = names
    return partial(_where_known, Unknowns(flags), columns.astype(np.int32))


def _where_known(unknowns: Unknowns, columns: Any, found: Rules, name: str) -> Floats:
    """Confidence leaves out the baskets in which the right side is unknown."""
    sides = (found.chunk[side] for side in ("lhs", "rhs"))
    lhs, rhs = (Ragged(side.offsets, columns[side.values]) for side in sides)
    if name == "representativity":
        return ratio(unknowns.count(known=(lhs, rhs)), unknowns.total)
    if name == "kulczynski":
        return (unknowns.confidence(lhs, rhs) + unknowns.confidence(rhs, lhs)) / 2
    if name not in ("confidence", "lift", "conviction", "certainty"):
        return np.asarray(found.values(name))
    # These depend on the confidence and the right side's support alone.
    shares = unknowns.confidence(lhs, rhs), found.values("rhs_support")
    both, right = (np.rint(share * _FINEST).astype(np.int64) for share in shares)
    return RULE_MEASURES[name](Counts(both, _FINEST, np.full(len(both), _FINEST), right))
