"""Keeps the rules that are significant, allowing for every rule that could have been found.

The rules of each length are one family of tests: all that can be formed from the frequent items.
Each length gets half as much of the level as the one before, and the shares add up to one, so that
the level holds with no limit on length too (after the layered critical values of Webb, 2008).
"""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from basketry.engine.columns import Chunk, take_rows
from basketry.engine.spans import Floats, Ints
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text
from basketry.mining.rules.plan import RulePlan
from basketry.results.corrections import corrected
from basketry.results.rules import Rules

COLUMN = "corrected_p"

# A p-value, its corrected value, and the copies that sorting takes.
_BYTES_PER_TEST = 48


@dataclass(frozen=True)
class Significance:
    level: float
    correction: str
    p_values: Callable[[Chunk], Floats]

    searched: RulePlan
    """The plan without its `where`, which only selects and so changes no corrected value."""

    model: Rules

    def passing(self, chunk: Chunk) -> Chunk:
        """The significant rows, with their corrected p-values as one more column."""
        values = np.ones(len(chunk["count"]))
        for length, rows, p in self._by_length(chunk):
            values[rows] = self._corrected(length, p)
        return take_rows({**chunk, COLUMN: values}, np.flatnonzero(values <= self.level))

    def _by_length(self, chunk: Chunk) -> Generator[tuple[int, Ints, Floats]]:
        """Each length, with the rows that have a chance and their p-values."""
        p, lengths = self.p_values(chunk), chunk["lhs"].lengths + chunk["rhs"].lengths
        for length in np.flatnonzero(np.bincount(lengths)).tolist():
            rows = np.flatnonzero((lengths == length) & (p <= self.level))
            if len(rows):
                yield length, rows, p[rows]

    def _corrected(self, length: int, p: Floats) -> Floats:
        if self.correction == "none":
            return p
        if self.correction == "bonferroni":
            return corrected(p, self.correction, self._n_tests(length)) / self._share(length)
        known, values = self._ranked[length]
        return values[np.searchsorted(known, p)] / self._share(length)

    @cached_property
    def _ranked(self) -> dict[int, tuple[Floats, Floats]]:
        """Holm and Benjamini-Hochberg need the rank of each p-value, which takes a first pass."""
        parts: dict[int, list[Floats]] = {}
        limit, n_kept = self.searched.resources.memory_limit, 0
        with closing(self.searched.chunks()) as chunks:
            for length, _, p in (part for chunk in chunks for part in self._by_length(chunk)):
                parts.setdefault(length, []).append(p)
                if (n_kept := n_kept + len(p)) * _BYTES_PER_TEST > limit:
                    raise TooManyPatterns(
                        f"correction={self.correction!r} ranks at least {n_kept:,} p-values, which "
                        f"is more than memory_limit ({size_text(limit)}) allows. "
                        "Raise min_support or min_count, or use correction='bonferroni'."
                    )
        ordered = {length: np.sort(np.concatenate(p)) for length, p in parts.items()}
        return {
            length: (p, corrected(p, self.correction, self._n_tests(length)))
            for length, p in ordered.items()
        }

    @cached_property
    def _n_items(self) -> int:
        tx = self.model.data
        if tx is None:
            return len(self.model.labels)
        return int(np.count_nonzero(tx.counts >= self.searched.min_count))

    def _n_tests(self, length: int) -> int:
        most = min(self.searched.query.max_rhs or length, length - 1)
        splits = sum(math.comb(length, on_right) for on_right in range(1, most + 1))
        return math.comb(self._n_items, length) * splits

    def _share(self, length: int) -> float:
        query = self.searched.query
        unused = 0 if query.max_length is None else 0.5 ** (query.max_length - query.min_length + 1)
        return 0.5 ** (length - query.min_length + 1) / (1 - unused)
