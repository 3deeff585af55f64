"""`rules`: association rules from baskets, or from itemsets that are already mined."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from basketry.algorithms.methods import MethodOptions, choose_method
from basketry.engine.columns import Chunk
from basketry.errors import BasketryError
from basketry.mining.best import Best, best_of
from basketry.mining.default_support import default_support
from basketry.mining.resources import Resources
from basketry.mining.rule_advice import fitting, ways_out, why_empty
from basketry.mining.rule_arguments import checked_query, origin_of, threshold_within
from basketry.mining.rule_plan import RulePlan, no_rules
from basketry.mining.streams import Stream, Verb
from basketry.query.templates import with_template
from basketry.query.thresholds import (
    DEFAULT_TOP,
    count_threshold,
    one_of,
    whole_number,
)
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules

_DEFAULT_RANKING = "lift"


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
    query = checked_query(min_confidence, min_length, max_length, max_rhs)
    top = None if top is None else whole_number("top", top)
    ranking = one_of("by", _DEFAULT_RANKING if by is None else by, [*Rules.measures, "count"])
    origin = origin_of(data, transactions, resources)
    method, where = choose_method(algorithm, tuning, origin.labels), with_template(where, template)
    threshold = count_threshold(min_support, min_count, origin.total)
    notes: tuple[str, ...] = ()
    if isinstance(origin, Itemsets):
        threshold = threshold_within(origin, threshold)
    elif threshold is None:
        top = top or DEFAULT_TOP
        narrowed = RulePlan(origin, 1, query, resources).constrained(where).query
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

    plan = RulePlan(origin, threshold, query, resources, method)
    empty = no_rules(plan, top, ranking, notes)
    plan = plan.constrained(where)
    chunks: Callable[[], Generator[Chunk]] = plan.chunks
    if top is not None:
        chunks = partial(
            best_of, chunks, partial(Best, empty, top, ranking, resources.memory_limit)
        )
    stream = Stream(
        empty,
        chunks,
        resources.memory_limit,
        partial(ways_out, plan),
        partial(why_empty, plan),
        fitting=partial(fitting, plan, empty),
    )
    return stream if plan.constraint is None else plan.constraint.shown_in(stream)
