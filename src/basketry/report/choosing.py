"""Which patterns a page or a plot shows first."""

from typing import TypeVar

import numpy as np

from basketry.engine.columns import Ragged
from basketry.report.tree import in_memory
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules
from basketry.results.sequences import SequenceRules

Result = TypeVar("Result", bound=Patterns)

# reliable_lift goes back to the baskets for each rule, which for this many takes seconds.
_MOST_LOOKED_UP = 100_000
_WORDS = {
    "lift_lower": "a cautious lift",
    "reliable_lift": "a cautious, size-adjusted lift",
    "fisher_p_negative": "the evidence that the sides avoid each other",
}


def ranked(result: Result, n: int, by: str | None) -> tuple[Result, str]:
    """The best `n` rows, and the ranking in words. Without `by`, that of `top` is kept."""
    if by is None and result.settings.get("top") is not None:
        by = result.ranked_by
        if by is None or (by in result.basket_measures and not in_memory(result)):
            return result.head(n), "their order in the result"
    names = _default_ranking(result) if by is None else [by]
    return result.best(n, *names), _WORDS.get(names[0], names[0])


def _default_ranking(result: Patterns) -> list[str]:
    """Plain lift would put the flukes of a few baskets first."""
    if not isinstance(result, Rules):
        return ["own_lift" if isinstance(result, SequenceRules) else "count"]
    if result.settings.get("negative"):
        return ["fisher_p_negative"]
    can_look_up = in_memory(result) and len(result) <= _MOST_LOOKED_UP
    return ["reliable_lift"] * can_look_up + ["lift_lower"]


def findings(rules: Rules, n: int) -> list[int]:
    """Of ranked rules, the first `n` that show a link and share no item. Short ones go first."""
    lhs, rhs, lift = rules.chunk["lhs"], rules.chunk["rhs"], rules.values("lift")
    is_short = (lhs.lengths <= 2) & (rhs.lengths == 1)
    is_open = lift < 1 if rules.settings.get("negative") else lift > 1
    chosen: list[int] = []
    while len(chosen) < n and is_open.any():
        row = int(np.argmax(is_open & is_short if (is_open & is_short).any() else is_open))
        chosen.append(row)
        used = [*items_of(lhs, row), *items_of(rhs, row)]
        for side in (lhs, rhs):
            is_open[side.owners()[np.isin(side.values, used)]] = False
    return chosen


def with_new_items(sets: Ragged, n: int) -> list[int]:
    """The first `n` rows that each have an item which those before them lack."""
    owners, codes = sets.owners(), sets.values
    chosen: list[int] = []
    while len(chosen) < n and len(codes):
        chosen.append(int(owners[0]))
        is_new = ~np.isin(codes, items_of(sets, chosen[-1]))
        owners, codes = owners[is_new], codes[is_new]
    return chosen


def items_of(sets: Ragged, row: int) -> list[int]:
    return list(map(int, sets.values[sets.offsets[row] : sets.offsets[row + 1]]))
