"""The search for rules on several levels, or with several thresholds."""

import math
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np

from basketry.algorithms.methods import Method
from basketry.arguments import flag, fraction
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, Ragged, concat_chunks, take_rows
from basketry.errors import BasketryError
from basketry.mining.levels.interest import Interest
from basketry.mining.levels.keywords import ScopeKeywords
from basketry.mining.levels.scope import LEVEL, Scope
from basketry.mining.levels.supports import per_level
from basketry.mining.resources import Resources
from basketry.mining.rules.splitting import Family, RuleQuery, find_rules, frequent_family
from basketry.query.thresholds import varies
from basketry.results.itemsets import Itemsets
from basketry.results.measures import Counts, confidence
from basketry.results.rules import Rules


@dataclass(frozen=True, eq=False)
class RuleScope:
    sets: Scope

    confidences: list[float]
    """The least confidence on each level, or just one."""

    interest: Interest | None

    @classmethod
    def of(
        cls,
        origin: Transactions | Itemsets,
        keywords: ScopeKeywords,
        resources: Resources,
        min_confidence: Any,
        min_interest: Any,
        keep_below: bool,
    ) -> Self:
        """Check the keywords of `rules`."""
        if isinstance(origin, Itemsets):
            raise BasketryError(
                "levels, min_interest and thresholds that differ are for mining baskets. "
                "Pass the baskets in place of the itemsets."
            )
        sets, checked = Scope.of(origin, keywords, resources), partial(fraction, "min_confidence")
        if sets.levels is None:
            if varies(min_confidence) or min_interest is not None or keep_below:
                raise BasketryError(
                    "min_interest, keep_below and a min_confidence for each level need "
                    "levels='cross' or levels='each'."
                )
            return cls(sets, [checked(min_confidence or 0)], None)
        confidences = per_level("min_confidence", min_confidence, checked, sets.taxonomy, 0.0)
        return cls(sets, confidences, _checked_interest(sets, min_interest, keep_below))

    def check(self, method: Method | None, *, has_source: bool) -> None:
        """Refuse the other ways of making rules."""
        self.sets.check_method(method)
        if has_source:
            raise BasketryError(
                "negative=True and prune='derivable' work on one level with one threshold. "
                "To use them on groups, mine tx.at_level(name)."
            )

    def rules(
        self, min_count: int, query: RuleQuery, resources: Resources, method: Method | None
    ) -> Generator[Chunk]:
        """`min_count` and the query's confidence hold on top of the scope's thresholds."""
        if self.interest is None:
            return self._within_thresholds(min_count, query, resources, method)
        every_rule = replace(query, rising_confidence=None)
        found = self._within_thresholds(min_count, every_rule, resources, method)
        return self.interest.kept(found, resources)

    def _within_thresholds(
        self, min_count: int, query: RuleQuery, resources: Resources, method: Method | None
    ) -> Generator[Chunk]:
        for stage in self.sets.stages(resources, method, query.max_length):
            bars = self.confidences if stage.level is None else [self.confidences[stage.level]]
            own = replace(query, min_confidence=max(query.min_confidence, min(bars)))
            family = frequent_family(stage.finder, max(min_count, stage.min_count), own)
            if stage.finder.thresholds is not None or self.sets.supports.own.any():
                family = _with_subsets(family, stage.finder.tx)
            with closing(find_rules(family, own, resources)) as chunks:
                for chunk in chunks:
                    rules = self.sets.with_level(chunk, stage, [chunk["lhs"], chunk["rhs"]])
                    yield rules if max(bars) <= own.min_confidence else self._confident(rules)

    def _confident(self, rules: Chunk) -> Chunk:
        values = confidence(Counts(rules["count"], self.sets.tx.total, rules["lhs_count"]))
        bars = np.array(self.confidences)[rules[LEVEL] - 1]
        return take_rows(rules, np.flatnonzero(values >= bars))

    def shown_in(self, empty: Rules) -> Rules:
        """A result without rows, with the added columns and settings."""
        empty = self.sets.shown_in(empty)
        if len(set(self.confidences)) > 1:
            settings = {**empty.settings, "level_min_confidences": self.confidences}
            empty = replace(empty, settings=settings)
        return empty if self.interest is None else self.interest.shown_in(empty)


def _with_subsets(family: Family, tx: Transactions) -> Family:
    """A rare item can make a set frequent though its subsets are not. Pairs lack only items."""
    sets = family.sets["items"]
    if sets.lengths.max(initial=0) > 2:
        return replace(family, fallback=tx)
    items = np.flatnonzero(np.bincount(sets.values))
    singles = Ragged(np.arange(len(items) + 1), items.astype(sets.values.dtype))
    whole = concat_chunks([family.sets, {"items": singles, "count": tx.counts[items]}])
    return replace(family, sets=whole)


def _checked_interest(sets: Scope, given: Any, keep_below: bool) -> Interest | None:
    if given is None:
        if keep_below:
            raise BasketryError("keep_below goes with min_interest, such as min_interest=1.3.")
        return None
    if isinstance(given, bool) or not isinstance(given, Real) or not 0 <= float(given) < math.inf:
        raise BasketryError(
            f"min_interest must be a factor of 0 or more, such as min_interest=1.3, got {given!r}."
        )
    return Interest(sets, float(given), bool(flag("keep_below", keep_below)))
