"""From a family of itemsets to its rules."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from basketry.data.evidence import evidence_in
from basketry.data.model import Transactions
from basketry.engine.bounds import Bounds
from basketry.engine.columns import (
    Chunk,
    Ragged,
    concat_chunks,
    count_rows,
    no_lists,
    side_count_type,
    take_rows,
)
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.engine.rule_kernel import RuleTask
from basketry.engine.rule_search import RuleSearch, workspace_bytes
from basketry.engine.set_index import index_sets
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns
from basketry.mining.finding import Finder
from basketry.mining.gathering import gather_sets
from basketry.mining.recounting import set_counter
from basketry.mining.resources import Resources, size_text
from basketry.query.planning import SetPlan
from basketry.results.measures import Counts, confidence

# Up to this least length, the shorter sets are few enough to mine just for their counts.
_SHORT = 3
_EXACT_FLOATS = 2**53


@dataclass(frozen=True)
class RuleQuery:
    """What a rule must meet, beside its support."""

    min_confidence: float = 0.0
    min_length: int = 2
    max_length: int | None = None
    max_rhs: int | None = None

    sides: Ints | None = None
    """For each item code, the uint8 flags LEFT and RIGHT of where it may stand; None for both."""

    itemsets: SetPlan | None = None
    """What a `where` demands of both sides together."""

    rising_confidence: Callable[[], float] | None = None
    """A confidence below which the caller has no more use for rules."""

    @property
    def shortest_needed(self) -> int:
        """The length from which to mine itemsets. Shorter sides are counted in the baskets."""
        return 1 if self.min_length <= _SHORT else self.min_length


@dataclass(frozen=True)
class Family:
    """Itemsets to split, and where the counts of their subsets are."""

    sets: Chunk
    n_items: int
    total: int

    fallback: Transactions | None = None
    """Where to count subsets that `sets` lacks. None promises that it lacks none."""

    wanted: Ints | None = None
    """A mask of the sets to split, if some are there only for their counts."""

    def to_split(self, query: RuleQuery) -> Ints:
        """A mask of the wanted sets that have the query's length."""
        lengths = self.sets["items"].lengths
        mask: Ints = lengths >= query.min_length
        if query.max_length is not None:
            mask &= lengths <= query.max_length
        return mask if self.wanted is None else mask & self.wanted


def no_rule_rows(n_items: int, total: int) -> Chunk:
    lists, counts = no_lists(n_items), np.empty(0, np.int64)
    sides = counts.astype(side_count_type(total))
    return {"lhs": lists, "rhs": lists, "count": counts, "lhs_count": sides, "rhs_count": sides}


def frequent_family(finder: Finder, min_count: int, query: RuleQuery) -> Family:
    """The frequent itemsets that the query's rules come from."""
    tx, plan, shortest = finder.tx, query.itemsets, query.shortest_needed
    itemsets = ItemsetQuery(min_count, "all", shortest, query.max_length)
    sets = gather_sets(replace(finder, plan=plan).sets(itemsets), len(tx.labels), finder.resources)
    lacks_subsets = shortest > 1 or (plan is not None and _may_cut_subsets(plan.bounds, finder))
    return Family(sets, len(tx.labels), tx.total, tx if lacks_subsets else None)


def _may_cut_subsets(bounds: Bounds | None, finder: Finder) -> bool:
    """Asked after the search. Only the default one, in memory, tallies all that it prunes."""
    if bounds is None or not bounds.has_gains:
        return False
    is_tallied = finder.method is None and not finder.on_disk and bool(bounds.tallies)
    return not is_tallied or any(tally.view(np.int64).any() for tally in bounds.tallies)


def subsets_of(
    sets: Ragged, labels: pl.Series, shortest: int, longest: int | None, resources: Resources
) -> Ragged:
    """Each subset once: they are the itemsets that occur when the given sets serve as baskets."""
    as_baskets = Transactions(Ragged(sets.offsets, sets.values.astype(np.int32)), labels)
    chunks = Finder(as_baskets, resources).sets(ItemsetQuery(1, "all", shortest, longest))
    subsets: Ragged = gather_sets(chunks, len(labels), resources)["items"]
    return subsets


def _with_subsets(family: Family, tx: Transactions, query: RuleQuery, limits: Resources) -> Family:
    """Baskets on disk cannot be asked for one side at a time, so one scan counts them all."""
    split = take_rows(family.sets, np.flatnonzero(family.to_split(query)))
    longest = int(split["items"].lengths.max(initial=2))
    subsets = subsets_of(split["items"], tx.labels, 1, longest - 1, limits)
    sets = concat_chunks([split, {"items": subsets, "count": set_counter(tx, limits)(subsets)}])
    wanted = np.arange(count_rows(sets)) < count_rows(split)
    return replace(family, sets=sets, fallback=None, wanted=wanted)


def find_rules(family: Family, query: RuleQuery, resources: Resources) -> Generator[Chunk]:
    """The rules of a family, in the order of its itemsets."""
    if family.fallback is not None and family.fallback in resources.disk.sources:
        family = _with_subsets(family, family.fallback, query, resources)
    if not count_rows(family.sets):
        return
    chunks = resources.run(_search(family, query, resources), "Making rules")
    with closing(chunks):
        for chunk in chunks:
            if family.total > _EXACT_FLOATS:
                counts = Counts(chunk["count"], family.total, chunk["lhs_count"])
                yield take_rows(chunk, np.flatnonzero(confidence(counts) >= query.min_confidence))
            else:
                yield chunk


def _search(family: Family, query: RuleQuery, resources: Resources) -> RuleSearch:
    sets, tx = family.sets["items"], family.fallback
    lengths = sets.lengths
    longest = int(lengths.max())
    max_rhs = min(query.max_rhs or longest, longest)
    if workspace_bytes(longest, max_rhs) > resources.memory_limit:
        raise TooManyPatterns(
            f"Splitting an itemset of {longest:,} items takes more than memory_limit "
            f"({size_text(resources.memory_limit)}) allows. Set max_rhs or max_length."
        )
    if tx is None:
        singles = np.flatnonzero(lengths == 1)
        item_counts = np.zeros(family.n_items, np.int64)
        item_counts[sets.values[sets.offsets[singles]]] = family.sets["count"][singles]
    else:
        item_counts = tx.counts
    task = RuleTask(
        sets=index_sets(family.sets),
        item_counts=item_counts.astype(side_count_type(family.total)),
        wanted=family.to_split(query),
        # Floats round larger counts, so the search then errs towards too many rules.
        min_confidence=query.min_confidence * (1 - 1e-15 * (family.total > _EXACT_FLOATS)),
        max_rhs=max_rhs,
    )
    baskets = None if tx is None else evidence_in(tx).index
    search = RuleSearch.of(task, query.sides, baskets)
    return replace(search, rising_confidence=query.rising_confidence)
