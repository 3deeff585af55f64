"""`rules`: association rules from baskets, or from itemsets that are already mined."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from basketry.algorithms.methods import Method, MethodOptions, choose_method
from basketry.data.model import Transactions
from basketry.data.reading import transactions as read_transactions
from basketry.engine.columns import Chunk, no_lists
from basketry.errors import BasketryError
from basketry.mining.advice import as_thresholds, rounded_down, threshold_that_fits
from basketry.mining.best import Best, best_of
from basketry.mining.constrained_rules import narrowed_query
from basketry.mining.constraining import Constraint
from basketry.mining.default_support import default_support
from basketry.mining.finding import Finder
from basketry.mining.given_itemsets import given_family, with_baskets
from basketry.mining.itemsets import itemsets
from basketry.mining.resources import Resources
from basketry.mining.splitting import Family, RuleQuery, find_rules, frequent_family
from basketry.mining.streams import Stream, Verb
from basketry.query.templates import with_template
from basketry.query.thresholds import (
    DEFAULT_TOP,
    count_threshold,
    fraction,
    length_range,
    one_of,
    whole_number,
)
from basketry.results.itemsets import Itemsets
from basketry.results.measures import Counts, confidence
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules

_DEFAULT_RANKING = "lift"


@dataclass(frozen=True)
class _Plan:
    """Where the itemsets come from, and what their rules must meet."""

    origin: Transactions | Itemsets
    min_count: int
    query: RuleQuery
    resources: Resources
    method: Method | None = None
    constraint: Constraint | None = None

    def family(self) -> Family:
        if isinstance(self.origin, Itemsets):
            return given_family(self.origin, self.min_count, self.query, self.resources)
        return frequent_family(
            Finder(self.origin, self.resources, method=self.method), self.min_count, self.query
        )

    def chunks(self) -> Generator[Chunk]:
        found = find_rules(self.family(), self.query, self.resources)
        yield from found if self.constraint is None else self.constraint.tested(found)

    def constrained(self, where: str | None) -> "_Plan":
        """The plan with a `where` pushed into it."""
        if where is None:
            return self
        tx = self.origin if isinstance(self.origin, Transactions) else None
        constraint = Constraint.of(where, _no_rules(self, None, "", ()), tx, self.min_count)
        query = narrowed_query(self.query, constraint, mines=tx is not None)
        return replace(self, min_count=constraint.least_count, query=query, constraint=constraint)


@Verb
def rules(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float | None = None,
    min_length: int = 2,
    max_length: int | None = None,
    max_rhs: int | None = None,
    where: str | None = None,
    template: str | None = None,
    top: int | None = None,
    by: str | None = None,
    algorithm: str = "auto",
    transactions: Any = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
    **tuning: Unpack[MethodOptions],
) -> Stream[Rules]:
    """Find the rules `lhs -> rhs`: baskets that hold `lhs` tend to hold `rhs` too.

    With a support threshold the answer is complete. With none it is the best 100 rules above a
    support that suits the data, which the result states.

    Args:
        data: Transactions, anything that `transactions` reads without options, or itemsets.
        min_support: The least share of baskets that hold both sides.
        min_count: The same threshold as a number of baskets.
        min_confidence: The least share of the baskets with `lhs` that also hold `rhs`.
        min_length: The fewest items on both sides together.
        max_length: The most items on both sides together.
        max_rhs: The most items on the right.
        where: A condition on the sides and measures, such as "'jam' in rhs and lift > 2".
        template: The form of the rules, such as "age=*, income=* -> laptop".
        top: Keep only this many rules, best first.
        by: The measure that `top` ranks by: lift (the default), confidence or support.
        algorithm: A classical method that finds the itemsets, such as "apriori".
        transactions: The baskets behind itemsets that were loaded from a file.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB".
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.
        tuning: The options of the classical method.

    >>> import basketry as bk
    >>> found = bk.rules([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2, min_confidence=0.8)
    >>> found.to_polars().select("lhs", "rhs", "confidence").rows()
    [(['jam'], ['tea'], 1.0)]
    """
    resources = Resources.of(threads, memory_limit, progress)
    query = _checked_query(min_confidence, min_length, max_length, max_rhs)
    top = None if top is None else whole_number("top", top)
    ranking = one_of("by", _DEFAULT_RANKING if by is None else by, [*Rules.measures, "count"])
    origin = _origin(data, transactions, resources)
    method, where = choose_method(algorithm, tuning, origin.labels), with_template(where, template)
    threshold = count_threshold(min_support, min_count, origin.total)
    notes: tuple[str, ...] = ()
    if isinstance(origin, Itemsets):
        threshold = _threshold_within(origin, threshold)
    elif threshold is None:
        top = top or DEFAULT_TOP
        narrowed = _Plan(origin, 1, query, resources).constrained(where).query
        threshold, limited = default_support(origin, narrowed, top, resources)
        query = replace(query, max_length=limited.max_length)
        notes = (
            f"No support was given, so these are the best by {ranking} among rules of up to "
            f"{query.max_length} items with a count of at least {threshold:,}. "
            "For every rule, give min_support or min_count.",
        )
    if by is not None and top is None:
        raise BasketryError(
            f"by={by!r} ranks the rules for top, which is not given. "
            f"Add top=100, or order all rules with .sort({by!r})."
        )

    plan = _Plan(origin, threshold, query, resources, method)
    empty = _no_rules(plan, top, ranking, notes)
    plan = plan.constrained(where)
    chunks: Callable[[], Generator[Chunk]] = plan.chunks
    if top is not None:
        chunks = partial(
            best_of, chunks, partial(Best, empty, top, ranking, resources.memory_limit)
        )
    stream = Stream(
        empty, chunks, resources.memory_limit, partial(_ways_out, plan), partial(_why_empty, plan)
    )
    return stream if plan.constraint is None else plan.constraint.shown_in(stream)


def _checked_query(
    min_confidence: object, min_length: object, max_length: object, max_rhs: object
) -> RuleQuery:
    if max_length is not None and whole_number("max_length", max_length) == 1:
        raise BasketryError(
            "max_length counts both sides of a rule, so it must be at least 2, got 1. "
            "For one item on the right, use max_rhs=1."
        )
    shortest, longest = length_range(min_length, max_length)
    return RuleQuery(
        min_confidence=0.0
        if min_confidence is None
        else fraction("min_confidence", min_confidence),
        min_length=max(shortest, 2),
        max_length=longest,
        max_rhs=None if max_rhs is None else whole_number("max_rhs", max_rhs),
    )


def _origin(data: Any, baskets: Any, resources: Resources) -> Transactions | Itemsets:
    if isinstance(data, Itemsets):
        return (
            data if baskets is None else with_baskets(data, read_transactions(baskets), resources)
        )
    if isinstance(data, Patterns):
        raise BasketryError(
            f"Rules are made from baskets or itemsets, got {type(data).__name__}. "
            "To narrow a result, use its filter method."
        )
    if baskets is not None:
        raise BasketryError(
            "transactions= goes with itemsets only. Pass baskets to mine as the first argument."
        )
    return read_transactions(data)


def _threshold_within(given: Itemsets, asked: int | None) -> int:
    mined_at: int = given.settings.get("min_count") or 1
    if asked is not None and asked < mined_at:
        raise BasketryError(
            f"The itemsets were mined at min_count={mined_at}, so the rules down to a count of "
            f"{asked} are not in them. Mine again from the baskets, or leave the threshold out."
        )
    return asked or mined_at


def _no_rules(plan: _Plan, top: int | None, by: str, notes: tuple[str, ...]) -> Rules:
    origin, query = plan.origin, plan.query
    lists, counts = no_lists(len(origin.labels)), np.empty(0, np.int64)
    settings = {
        "min_count": plan.min_count,
        "min_confidence": query.min_confidence,
        "min_length": query.min_length if query.min_length > 2 else None,
        "max_length": query.max_length,
        "max_rhs": query.max_rhs,
        "top": top,
        "by": by if top else None,
        "algorithm": plan.method and plan.method.name,
        "itemsets": origin.settings.get("kind") if isinstance(origin, Itemsets) else None,
    }
    return Rules(
        {"lhs": lists, "rhs": lists, "count": counts, "lhs_count": counts, "rhs_count": counts},
        origin.labels,
        origin.total,
        {name: value for name, value in settings.items() if value is not None},
        notes,
        data=origin.data if isinstance(origin, Itemsets) else origin,
        attributes=origin.attributes,
        effort=None if plan.method is None else plan.method.effort,
    )


def _ways_out(plan: _Plan) -> str:
    query, limit = plan.query, plan.resources.memory_limit
    quiet = replace(plan, resources=replace(plan.resources, progress=False), method=None)

    def chunks_at(min_count: int) -> Generator[Chunk]:
        return replace(quiet, min_count=min_count).chunks()

    fitting = threshold_that_fits(chunks_at, plan.min_count, plan.origin.total, limit, "rules")
    ways = ["raise min_support or min_count"]
    ways += ["raise min_confidence"] * (query.min_confidence < 1)
    ways += ["set max_rhs=1"] * (query.max_rhs != 1 and query.max_length != 2)
    ways += ["set a lower max_length"] * (query.max_length != query.min_length)
    return (
        f"{fitting}To get fewer rules, {', '.join(ways)}, or keep the best with top=1000. "
        "To get them all, write them to a file with rules.stream(...).write(path), or raise "
        "memory_limit."
    )


def _why_empty(plan: _Plan) -> str:
    origin, length = plan.origin, plan.query.min_length
    # Moving items to the left never lowers confidence, so the best rule has one on the right.
    any_confidence = replace(plan, query=replace(plan.query, min_confidence=0.0, max_rhs=1))
    counts = (Counts(c["count"], origin.total, c["lhs_count"]) for c in any_confidence.chunks())
    if best := max((confidence(n).max(initial=0) for n in counts), default=0):
        return (
            f"No rule with a count of at least {plan.min_count:,} reaches "
            f"min_confidence={plan.query.min_confidence}. "
            f"min_confidence={rounded_down(float(best))} would give some."
        )
    if isinstance(origin, Itemsets):
        return (
            f"None of the itemsets has a count of at least {plan.min_count:,} and the length of a "
            f"rule ({length} items or more, within any max_length). Mine them with lower limits."
        )
    resources = plan.resources
    commonest = itemsets(
        origin,
        top=1,
        min_length=length,
        max_length=length,
        threads=resources.threads,
        memory_limit=resources.memory_limit,
        progress=resources.progress,
    )
    if not commonest:
        return f"No basket has {length} items, so no threshold gives a rule."
    most = int(commonest.chunk["count"][0])
    return (
        f"No {length} items are together in {plan.min_count:,} of the {origin.total:,} baskets. "
        f"Rules begin at {as_thresholds(most, origin.total)}."
    )
