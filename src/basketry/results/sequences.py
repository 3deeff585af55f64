"""Frequent sequences, and the rules "this, then that" that they give."""

from typing import Any

from basketry.results.measures import confidence, lift, support
from basketry.results.patterns import Patterns


class SequencePatterns(Patterns):
    """Sequences of events with their counts. Stores `sequence` and `count`."""

    noun = "sequence patterns"
    counted = "sequence"
    standard_columns = ("sequence", "count", "support")


class SequenceRules(Patterns):
    """Rules "the events of `lhs`, then the event `rhs`".

    Stores `lhs`, `rhs`, `count`, `lhs_count`, `rhs_count`, `own_lift` and `delay`.
    """

    noun = "sequence rules"
    counted = "sequence"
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
