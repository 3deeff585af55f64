"""`min_interest`: keeps the rules that say more than their ancestors do."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from basketry.engine.aggregates import Fold, fold_lists
from basketry.engine.columns import Chunk, Ragged, count_rows, slices_of, take_rows
from basketry.engine.expectations import Forest, Verdicts, judge_rules
from basketry.engine.set_index import ABSENT
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns
from basketry.mining.gathering import gather
from basketry.mining.levels.scope import LEVEL, Scope
from basketry.mining.resources import Resources, size_text
from basketry.mining.rules.splitting import no_rule_rows
from basketry.results.rules import Rules

_MEASURES = ("interest", "expected_support", "expected_confidence")
# Judging a rule takes about twice its own size again: its index entry and its verdict.
_COPIES = 3


@dataclass(frozen=True, eq=False)
class Interest:
    scope: Scope
    least: float
    keep_below: bool

    def kept(self, chunks: Generator[Chunk], resources: Resources) -> Generator[Chunk]:
        """Of all rules within the thresholds, those to keep, with their expectations."""
        tx, limit = self.scope.tx, resources.memory_limit
        no_rows = no_rule_rows(len(tx.labels), tx.total) | {LEVEL: np.empty(0, np.int8)}
        rules = gather(chunks, no_rows, limit // _COPIES, partial(_too_many, limit))
        if not count_rows(rules):
            return
        n_ancestors = self.scope.taxonomy.ancestors.lengths
        depths = fold_lists(Fold.SUM, n_ancestors, [rules["lhs"], rules["rhs"]])
        verdicts = judge_rules(rules, self._forest(), depths, self.least, self.keep_below)
        for first, stop in slices_of(rules["lhs"]):
            yield self._rows(rules, verdicts, first + np.flatnonzero(verdicts.kept[first:stop]))

    def shown_in(self, empty: Rules) -> Rules:
        columns: Chunk = {name: np.empty(0) for name in _MEASURES}
        columns |= {"ancestor_lhs": empty.chunk["lhs"], "ancestor_rhs": empty.chunk["rhs"]}
        settings = {"min_interest": self.least} | ({"keep_below": True} if self.keep_below else {})
        return replace(empty, chunk=empty.chunk | columns, settings={**empty.settings, **settings})

    def _forest(self) -> Forest:
        taxonomy = self.scope.taxonomy
        upper = range(len(taxonomy.levels) if self.scope.levels == "each" else 0)
        return Forest(
            self.scope.tx.counts,
            taxonomy.node_levels,
            taxonomy.parents.offsets,
            taxonomy.parents.values,
            taxonomy.lineages.ravel(),
            np.array([taxonomy.standing_at(level) for level in upper], np.int32).ravel(),
        )

    def _rows(self, rules: Chunk, verdicts: Verdicts, rows: Ints) -> Chunk:
        ancestors = verdicts.ancestors[rows]
        return {
            **take_rows(rules, rows),
            "interest": verdicts.interest[rows],
            "expected_support": verdicts.expected_counts[rows] / self.scope.tx.total,
            "expected_confidence": verdicts.expected_confidences[rows],
            "ancestor_lhs": _lists_at(rules["lhs"], ancestors),
            "ancestor_rhs": _lists_at(rules["rhs"], ancestors),
        }


def _lists_at(lists: Ragged, rows: Ints) -> Ragged:
    """The lists in these rows, with an empty one for ABSENT."""
    present = lists[rows[rows != ABSENT]]
    return Ragged(present.offsets[np.append(0, np.cumsum(rows != ABSENT))], present.values)


def _too_many(memory_limit: int, n_rules: int) -> TooManyPatterns:
    return TooManyPatterns(
        f"min_interest compares at least {n_rules:,} rules with each other, which is more than "
        f"memory_limit ({size_text(memory_limit)}) allows. Raise min_support, min_count or "
        "min_confidence, set max_length (2 or 3 is usual), or raise memory_limit."
    )
