"""`itemsets` and `rules` for baskets on Spark. The keywords mean what they do on one machine."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from basketry.arguments import length_range, one_of, whole_number
from basketry.data.options import listed
from basketry.data.reading import transactions
from basketry.engine.columns import Chunk, no_sets
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.errors import BasketryError
from basketry.mining.constraining import Constraint
from basketry.mining.disk import Disk
from basketry.mining.finding import Finder
from basketry.mining.itemsets.verbs import settings_of
from basketry.mining.resources import Resources
from basketry.mining.rules.arguments import checked_query
from basketry.mining.rules.constraints import narrowed_query
from basketry.mining.rules.plan import RulePlan, no_rules
from basketry.projection.tasks import no_rows
from basketry.query.planning import SetPlan
from basketry.query.source import Source
from basketry.query.templates import with_template
from basketry.query.thresholds import count_threshold
from basketry.results.itemsets import Itemsets
from basketry.spark.baskets import SparkTransactions
from basketry.spark.results import SparkPatterns
from basketry.spark.searching import ClusterSearch
from basketry.spark.splitting import ClusterRules

# The driver's free memory says nothing about an executor's.
_TASK_MEMORY = "1GB"
_RUNNING = ("partitions", "threads", "memory_limit", "scratch", "projection", "progress")


def run(plan: Callable[..., Any], data: Any, **options: Any) -> SparkPatterns:
    """Stand in for the verb that `plan` is."""
    verbs: dict[str, Callable[..., SparkPatterns]] = {"itemsets": itemsets, "rules": rules}
    if (verb := verbs.get(plan.__name__)) is None:
        raise BasketryError(f"{plan.__name__} does not run on Spark; itemsets and rules do.")
    if isinstance(data, SparkPatterns):
        raise BasketryError("On Spark, rules are mined from the baskets. Pass those instead.")
    defaults = {name: p.default for name, p in inspect.signature(plan).parameters.items()}
    given = {name: value for name, value in options.items() if value != defaults.get(name)}
    known = [*list(inspect.signature(verb).parameters)[2:], "min_support", "min_count", *_RUNNING]
    if unknown := [name for name in given if name not in known]:
        raise BasketryError(
            f"On Spark, {plan.__name__} has no option {unknown[0]!r}. It takes {listed(known)}."
        )
    if "min_support" not in given and "min_count" not in given:
        raise BasketryError("On Spark, give a threshold, such as min_support=0.001.")
    cluster = _Cluster(data, **{name: given.pop(name, None) for name in _RUNNING})
    thresholds = given.pop("min_support", None), given.pop("min_count", None)
    return verb(cluster, count_threshold(*thresholds, cluster.tx.total), **given)


class _Cluster:
    """The baskets, and what each task may use."""

    def __init__(self, data: Any, **running: Any) -> None:
        threads, memory = running["threads"], running["memory_limit"]
        limits = Resources.of(
            1 if threads is None else threads, _TASK_MEMORY if memory is None else memory, False
        )
        # The folder has to exist on the executors only.
        scratch = running["scratch"] and Path(running["scratch"])
        disk = replace(Disk.of(None, running["projection"]), scratch=scratch)
        self.resources, asked = replace(limits, disk=disk), running["partitions"]
        self._partitions = None if asked is None else whole_number("partitions", asked)
        tx = transactions(data)
        assert isinstance(tx, SparkTransactions)
        self.tx = tx

    def search(self, query: ItemsetQuery, plan: SetPlan | None) -> ClusterSearch:
        scope = Finder(self.tx, self.resources, plan).planned(no_rows(len(self.tx.labels)))
        return ClusterSearch.of(self.tx, scope, query, self.resources, self._partitions)


def itemsets(
    cluster: _Cluster,
    min_count: int,
    *,
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    where: str | None = None,
    top: int | None = None,
) -> SparkPatterns:
    tx, plan, constraint = cluster.tx, None, None
    kind = one_of("On Spark, kind", kind, ("all", "closed", "maximal"))
    query = ItemsetQuery(min_count, kind, *length_range(min_length, max_length))
    model = Itemsets(no_sets(len(tx.labels)), tx.labels, tx.total, attributes=tx.attributes)
    model = replace(model, settings=settings_of(query, None, None))
    if where is not None:
        constraint = Constraint.of(where, model, tx, min_count)
        query, plan = constraint.for_itemsets(query)
    search = cluster.search(query, plan)
    found = SparkPatterns(model, tx.label_type, search.shuffled_rows(tx), search.sets)
    return _best(_meeting(found, constraint), top, "count")


def rules(
    cluster: _Cluster,
    min_count: int,
    *,
    min_confidence: float | None = None,
    min_length: int = 2,
    max_length: int | None = None,
    max_rhs: int | None = None,
    where: str | None = None,
    template: str | None = None,
    top: int | None = None,
    by: str | None = None,
) -> SparkPatterns:
    tx, constraint = cluster.tx, None
    query = checked_query(min_confidence, min_length, max_length, max_rhs)
    model = replace(no_rules(RulePlan(tx, min_count, query, cluster.resources)), data=None)
    if by is not None and top is None:
        raise BasketryError(
            f"by={by!r} ranks the rules for top. Add top=100, or use .sort({by!r})."
        )
    if (where := with_template(where, template)) is not None:
        constraint = Constraint.of(where, model, tx, min_count)
        query, min_count = narrowed_query(query, constraint, mines=False), constraint.least_count
    plan = query.itemsets
    if plan is not None and plan.bounds is not None and plan.bounds.has_gains:
        plan = replace(plan, bounds=None, tiers=None)  # They would leave out some sides.
    search = cluster.search(ItemsetQuery(min_count, max_length=query.max_length), plan)
    splitter = ClusterRules(search, query, tx.total)
    source = splitter.shuffled_sets(search.shuffled_rows(tx))
    found = _meeting(SparkPatterns(model, tx.label_type, source, splitter.rules), constraint)
    if top is None:
        return found
    by = one_of("On Spark, by", by or "lift", ["count", *model.measures])
    return _best(_noted(found, by=by), top, by)


def _meeting(found: SparkPatterns, constraint: Constraint | None) -> SparkPatterns:
    if constraint is None:
        return found
    for name in Source(constraint.where.text).names:
        if name.lower() in found.model.basket_measures:
            raise BasketryError(f"{name} lists baskets, which a where on Spark cannot do.")
    search = found.search

    def tested(batches: Iterator[Any]) -> Iterator[Chunk]:
        return map(constraint.test, search(batches))

    model = replace(found.model.as_part(), notes=tuple(constraint.where.notes))
    return _noted(replace(found, model=model, search=tested), where=constraint.where.text)


def _best(found: SparkPatterns, top: int | None, by: str) -> SparkPatterns:
    if top is None:
        return found
    return _noted(found.sort(by).limit(whole_number("top", top)), top=top)


def _noted(found: SparkPatterns, **settings: Any) -> SparkPatterns:
    return replace(found, model=replace(found.model, settings={**found.settings, **settings}))
