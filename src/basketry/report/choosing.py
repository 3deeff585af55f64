"""Which rules a page or a plot shows first."""

from typing import TypeVar

import numpy as np

from basketry.engine.columns import Ragged
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules

Result = TypeVar("Result", bound=Patterns)

_WORDS = {"lift_lower": "a cautious estimate of lift"}


def ranked(result: Result, n: int, by: str | None) -> tuple[Result, str]:
    """The best `n` rows, and the name of the ranking.

    Unless `by` is given, a result that `top` ranked keeps its order. Other rules go by the lower
    bound of lift, since lift itself puts the flukes of a few baskets first.
    """
    if by is None and result.settings.get("top") is not None:
        used = str(result.settings.get("by") or "count")
        return result.head(n), _WORDS.get(used, used)
    if by is None:
        is_rules = "lift" in result.measures and "lhs" in result.chunk
        by = "lift_lower" if isinstance(result, Rules) else "lift" if is_rules else "count"
    return result.best(n, by), _WORDS.get(by, by)


def findings(rules: Rules, n: int) -> list[int]:
    """Of ranked rules, the first `n` positive ones that share no item. Short ones go first."""
    lhs, rhs = rules.chunk["lhs"], rules.chunk["rhs"]
    is_short = (lhs.lengths <= 2) & (rhs.lengths == 1)
    is_open, chosen = rules.values("lift") > 1, list[int]()
    while len(chosen) < n and is_open.any():
        row = int(np.argmax(is_open & is_short if (is_open & is_short).any() else is_open))
        chosen.append(row)
        used = np.append(items_of(lhs, row), items_of(rhs, row))
        for side in (lhs, rhs):
            is_open[side.owners()[np.isin(side.values, used)]] = False
    return chosen


def items_of(sets: Ragged, row: int) -> list[int]:
    return list(map(int, sets.values[sets.offsets[row] : sets.offsets[row + 1]]))
