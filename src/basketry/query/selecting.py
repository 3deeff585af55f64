"""What inequalities say before any search: which items can stand where, and what is sure to hold.

An inequality between two sides is reduced here too: each item of one side is tested against the
best that the other side's items can do.
"""

from dataclasses import dataclass

import numpy as np

from basketry.engine.aggregates import Fold
from basketry.engine.spans import Ints
from basketry.query.conditions import SIDES, WHOLE
from basketry.query.inequalities import Clause, Inequality, Summand
from basketry.query.ratios import Flags


@dataclass(eq=False)
class Selection:
    """The items that may stand on each side, and how many. No side is empty."""

    allowed: dict[str, Flags]
    longest: dict[str, int]

    @property
    def sides(self) -> list[str]:
        return [side for side in SIDES if side in self.allowed] or [WHOLE]

    @property
    def is_empty(self) -> bool:
        return not all(
            items.any() and self.longest[side] > 0 for side, items in self.allowed.items()
        )

    def narrow(self, clause: Clause) -> int:
        """Bar the items with which a clause cannot hold, and return how many that were."""
        barred = np.zeros_like(self.allowed[WHOLE])
        for side in self.sides:
            if self.is_empty:
                break
            fits = np.zeros_like(barred)
            for summands, limit in clause:
                fits |= sum(self._best_with_each(summand, side) for summand in summands) >= limit
            barred |= self.allowed[side] & ~fits
            self.allowed[side] = self.allowed[side] & fits
        self.allowed[WHOLE] = np.any([self.allowed[side] for side in self.sides], axis=0)
        return int(barred.sum())

    def undecided(self, clause: Clause) -> Clause | None:
        """The inequalities that may hold or not. None if one is sure to hold."""
        if self.is_empty or any(
            self._worst(inequality) >= inequality.limit for inequality in clause
        ):
            return None
        return tuple(one for one in clause if sum(map(self.best, one.summands)) >= one.limit)

    def length_range(self, clause: Clause) -> tuple[str, int, int] | None:
        """A side with its least and greatest length, if that is all that a clause asks."""
        match clause:
            case [Inequality([Summand(Fold.SUM, factor, values, side)], limit)]:
                weights = factor * values[self.allowed[side]]
                if len(weights) and (weight := int(weights[0])) and (weights == weight).all():
                    if weight > 0:
                        return side, -(-limit // weight), self.longest[side]
                    return side, 1, min(limit // weight, self.longest[side])
        return None

    def least_length(self, clause: Clause) -> int:
        """The fewest items whose values can add up to what a clause asks."""
        match clause:
            case [Inequality([Summand(Fold.SUM, factor, values, side)], limit)]:
                gains = np.sort(np.maximum(factor * values[self.allowed[side]], 0))[::-1]
                return 1 + int(np.searchsorted(np.cumsum(gains), limit))
        return 1

    def required(self, clause: Clause) -> Flags | None:
        """Items of which a pattern must hold one, if the clause needs any."""
        required = np.zeros_like(self.allowed[WHOLE])
        for summands, limit in clause:
            match summands:
                case [Summand(Fold.SUM, factor, values, side)] if limit == 0:
                    required |= self.allowed[side] & (factor * values >= 0)
                case _ if limit > 0:
                    for summand in summands:
                        required |= self.allowed[summand.side] & (item_effects(summand) > 0)
                case _:
                    return None
        return required

    def best(self, summand: Summand) -> int:
        return int(self._best_with_each(summand, summand.side)[self.allowed[summand.side]].max())

    def _worst(self, inequality: Inequality) -> int:
        return -sum(self.best(one._replace(factor=-one.factor)) for one in inequality.summands)

    def _best_with_each(self, summand: Summand, side: str) -> Ints:
        """For each item, the most that the summand can be when that item stands on `side`."""
        fold, factor, values, own_side = summand
        if own_side not in (side, WHOLE):
            return np.full(len(values), self.best(summand))
        allowed, longest = self.allowed[own_side], self.longest[own_side]
        if fold is Fold.SUM:
            values = factor * values
            gains = np.sort(values[allowed & (values > 0)])[::-1]
            with_all, with_others = gains[:longest].sum(), gains[: longest - 1].sum()
            return np.asarray(np.minimum(with_all + np.minimum(values, 0), with_others + values))
        if factor < 0 or longest == 1:
            return item_effects(summand)
        if fold is Fold.MAX:
            return np.full(len(values), factor * values[allowed].max())
        n_groups = len(np.unique(values[allowed & (values >= 0)]))
        return np.full(len(values), factor * min(n_groups, longest))


def item_effects(summand: Summand) -> Ints:
    """What each item alone makes of a summand."""
    fold, factor, values, _ = summand
    return factor * ((values >= 0).astype(np.int64) if fold is Fold.DISTINCT else values)
