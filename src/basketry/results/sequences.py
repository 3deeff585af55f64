"""Frequent sequences, and the rules "this, then that" that they give."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from basketry.data.histories import Histories
from basketry.errors import BasketryError
from basketry.results.measures import confidence, lift, support
from basketry.results.patterns import Patterns


@dataclass(frozen=True, eq=False, repr=False)
class OrderedPatterns(Patterns):
    """What sequence patterns and their rules share."""

    histories: Histories | None = None
    """What was mined; None for a result that was loaded from a file."""

    counted = "sequence"

    def baskets(self, row: int = 0) -> pl.DataFrame:
        """For each sequence that holds the pattern in one row, the baskets of its first match.

        >>> import basketry as bk
        >>> found = bk.sequences([["tv"], ["pc", "tv", "ink"]], min_count=1, where="length == 2")
        >>> found.baskets(0).rows()
        [(1, 0, ['pc']), (1, 2, ['ink'])]
        """
        from basketry.results.matches import matches_behind

        if self.histories is None:
            raise BasketryError(
                f"Listing baskets needs the sequences, which these {self.noun} do not have. "
                "Mine them again from the data."
            )
        return matches_behind(self, self.histories, row)


class SequencePatterns(OrderedPatterns):
    """Sequences of events with their counts. Stores `sequence` and `count`."""

    noun = "sequence patterns"
    standard_columns = ("sequence", "count", "support")


class SequenceRules(OrderedPatterns):
    """Rules "the events of `lhs`, then the event `rhs`".

    Stores `lhs`, `rhs`, `count`, `lhs_count`, `rhs_count`, `own_lift` and `delay`.
    """

    noun = "sequence rules"
    standard_columns = ("lhs", "rhs", "count", "support", "confidence", "lift", "own_lift", "delay")
    working_columns = ("lhs_count", "rhs_count")
    measures = {"support": support, "confidence": confidence, "lift": lift}  # noqa: RUF012

    def predict(self, histories: Any, k: int = 5, *, repeats: bool = True) -> list[list[Any]]:
        """For each history, up to `k` labels that may come next, by falling confidence.

        Args:
            histories: Anything that `basketry.histories` reads.
            k: The most labels for each history.
            repeats: Whether an item that is already in the history may be named.

        >>> import basketry as bk
        >>> rules = bk.sequence_rules([["pc", "ink"], ["pc", "ink"], ["tv"]], min_count=2)
        >>> rules.predict([["tv", "pc"], ["tv"]])
        [['ink'], []]
        """
        from basketry.apply.next_items import predict

        return predict(self, histories, k, repeats)
