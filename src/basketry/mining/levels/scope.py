"""Which levels are mined and at what thresholds, and the searches that this comes to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from basketry.algorithms.methods import Method
from basketry.arguments import fraction, one_of, whole_number
from basketry.data.encoding import MISSING, recoded
from basketry.data.levels import taxonomy_of
from basketry.data.model import Transactions
from basketry.data.taxonomy import Taxonomy
from basketry.engine.aggregates import Fold, fold_lists
from basketry.engine.columns import Chunk, Ragged
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.set_index import index_sets
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.mining.gathering import gather_sets
from basketry.mining.levels.finding import LevelFinder, ParentSets
from basketry.mining.levels.keywords import ScopeKeywords
from basketry.mining.levels.supports import UNSET, Supports, in_order
from basketry.mining.resources import Resources
from basketry.query.thresholds import least_count, varies
from basketry.results.patterns import Patterns

Result = TypeVar("Result", bound=Patterns)

LEVEL = "level"
_MODES = ("each", "cross")
_STRATEGIES = ("independent", "single_item", "k_itemset", "controlled")


class Stage(NamedTuple):
    """One search."""

    finder: LevelFinder
    min_count: int
    level: int | None = None
    """None if its sets can mix levels."""


@dataclass(frozen=True, eq=False)
class Scope:
    source: Transactions

    tx: Transactions
    """What patterns are counted in: with `levels`, the source with its ancestors."""

    levels: str | None
    supports: Supports
    """If none was given, every threshold is 1, and the caller has to raise them."""

    strategy: str
    passage: tuple[int, ...]

    @classmethod
    def of(cls, source: Transactions, keywords: ScopeKeywords, resources: Resources) -> Self:
        """Check the keywords of a verb."""
        support, count, levels, strategy, passage = keywords
        if source in resources.disk.sources:
            raise BasketryError(
                "levels, and supports by item or group, need the baskets in memory. Raise "
                "memory_limit and leave out `projection`, or read fewer baskets with rows=."
            )
        tx, has_support = source, keywords.has_support
        if levels is not None:
            taxonomy_of(source, f"levels={one_of('levels', levels, _MODES)!r}")
            tx = source.with_ancestors()
        default = "independent" if passage is None else "controlled"
        strategy = one_of("strategy", default if strategy is None else strategy, _STRATEGIES)
        if strategy != "independent" and (levels != "each" or not has_support):
            raise BasketryError("`strategy` and `passage` go with levels='each' and a support.")
        supports = Supports.of(support, count if has_support else 1, tx, has_levels=bool(levels))
        counts = _passage_counts(strategy, passage, tx)
        scope = cls(source, tx, levels, supports, strategy, counts)
        for level in range(len(supports.by_level)) if levels == "each" else [None]:
            items = np.arange(len(tx.labels)) if level is None else scope._standing[level]
            supports.check_cover(scope._item_levels if level is None else level, items, tx.labels)
        return scope

    @property
    def taxonomy(self) -> Taxonomy:
        return taxonomy_of(self.source, "levels")

    @property
    def least(self) -> int:
        return int(self.supports.values.min(initial=self.tx.total + 1))

    @property
    def is_uniform(self) -> bool:
        """Whether one `min_count` would say it all."""
        return len(self.supports.values) <= 1 and self.strategy == "independent"

    def judges_afterwards(self, kind: str) -> bool:
        """Whether the sets are picked from all that are examined, which a `where` must not hide."""
        return self.strategy == "k_itemset" and kind in ("closed", "maximal")

    def check_method(self, method: Method | None) -> None:
        if method is not None and (self.levels != "each" or self.supports.own.any()):
            raise BasketryError(
                f"algorithm={method.name!r} knows one threshold and no ancestors. Leave it out, or "
                "use levels='each' with a threshold for each level."
            )

    def stages(
        self, resources: Resources, method: Method | None, max_length: int | None
    ) -> Iterator[Stage]:
        """The searches, from the top down. `max_length` limits what one keeps for the next."""
        finder = LevelFinder(self.tx, resources, method=method)
        if self.levels == "each":
            return self._deepening(finder, max_length)
        if self.levels == "cross":
            finder = replace(finder, ancestors=self.taxonomy.ancestors)
        thresholds = self.supports.for_items(self._item_levels)
        return iter([_stage(finder, thresholds, np.arange(len(thresholds)))])

    @property
    def _item_levels(self) -> Ints | int:
        return 0 if self.levels is None else self.taxonomy.node_levels

    @cached_property
    def _standing(self) -> list[Ints]:
        """By level, the node that stands for each of the source's items."""
        taxonomy = self.taxonomy
        return [taxonomy.standing_at(n)[taxonomy.item_nodes] for n in range(len(taxonomy.levels))]

    def _deepening(self, finder: LevelFinder, max_length: int | None) -> Iterator[Stage]:
        """Each level's baskets hold only what lies under the groups that were let through."""
        taxonomy, counts = self.taxonomy, self.tx.counts
        passing: dict[int, Ints] = {}
        reported: dict[int, ParentSets] = {}
        for level, nodes in enumerate(self._standing):
            thresholds, over = self.supports.for_items(level), taxonomy.levels_over(level)
            examined = np.ones(len(nodes), np.bool_)
            for upper in over:
                examined &= passing[upper]
            # Nothing is commoner than its group, so this loses no set under any strategy.
            live = examined & (counts[nodes] >= thresholds[nodes].min(initial=self.tx.total + 1))
            baskets = recoded(self.source.baskets, np.where(live, nodes, MISSING))
            above = tuple(reported[upper] for upper in over if upper in reported)
            own = replace(finder, tx=replace(self.tx, baskets=baskets), above=above)
            stage = _stage(own, thresholds, nodes[live])._replace(level=level)
            if live.any():
                yield stage
            if level == len(taxonomy.levels) - 1:
                return
            if self.strategy == "k_itemset":
                every = stage.finder.sets(ItemsetQuery(stage.min_count, "all", 1, max_length))
                sets = gather_sets(every, len(counts), finder.resources, "The next level needs")
                reported[level] = ParentSets(taxonomy.standing_at(level), index_sets(sets))
                passing[level] = np.isin(nodes, sets["items"].values)
            else:
                bars = {"independent": 0, "single_item": thresholds[nodes]}
                bar = self.passage[level] if self.passage else bars[self.strategy]
                passing[level] = examined & (counts[nodes] >= bar)

    def with_level(self, chunk: Chunk, stage: Stage, sides: Sequence[Ragged]) -> Chunk:
        """The chunk with each row's level from 1, which for a mixed one is its lowest item's."""
        if self.levels is None:
            return chunk
        if stage.level is None:
            levels = fold_lists(Fold.MAX, self._level_numbers, sides).astype(np.int8)
        else:
            levels = np.full(len(sides[0]), stage.level + 1, np.int8)
        return {**chunk, LEVEL: levels}

    @cached_property
    def _level_numbers(self) -> Ints:
        return self.taxonomy.node_levels.astype(np.int64) + 1

    def shown_in(self, empty: Result) -> Result:
        """A result without rows, with the column of levels and these settings."""
        by_level, own = self.supports.by_level.tolist(), self.supports.own
        settings = {
            "levels": self.levels,
            "level_min_counts": by_level if len(set(by_level)) > 1 else None,
            "strategy": None if self.strategy == "independent" else self.strategy,
            "passage": list(self.passage) or None,
            "items_with_own_support": int(np.count_nonzero(own != UNSET)) or None,
        }
        settings = {name: value for name, value in settings.items() if value is not None}
        empty = replace(empty, settings={**empty.settings, **settings})
        if self.levels is None:
            return empty
        names = ", ".join(f"{n} is {name}" for n, name in enumerate(self.taxonomy.levels, 1))
        gaps = "; ".join(self.taxonomy.describe()[len(self.taxonomy.hierarchies) :])
        notes = (*empty.notes, f"Level {names}." + f" There are {gaps}." * bool(gaps))
        return replace(empty, chunk={**empty.chunk, LEVEL: np.empty(0, np.int8)}, notes=notes)

    def why_empty(self, noun: str) -> str:
        hint = "" if self.strategy == "independent" else ", or use strategy='independent'"
        return f"No {noun} meet these thresholds and lengths. Lower the thresholds{hint}."


def _stage(finder: LevelFinder, thresholds: Ints, items: Ints) -> Stage:
    """A search among these items, which has thresholds by item only if theirs differ."""
    least = int(thresholds[items].min(initial=finder.tx.total + 1))
    if thresholds[items].max(initial=0) <= least:
        return Stage(finder, least)
    return Stage(replace(finder, thresholds=thresholds), least)


def _passage_counts(strategy: str, passage: Any, tx: Transactions) -> tuple[int, ...]:
    if (passage is not None) != (strategy == "controlled"):
        raise BasketryError(
            "strategy='controlled' and passage go together. The passage thresholds say which "
            "groups pass their children on, as in passage=[30, 10]."
        )
    if passage is None:
        return ()
    upper = taxonomy_of(tx, "passage").levels[:-1]
    values = in_order("passage", passage, upper) if varies(passage) else [passage] * len(upper)
    return tuple(
        whole_number("passage", value)
        if isinstance(value, Integral)
        else least_count(fraction("passage", value), tx.total)
        for value in values
    )
