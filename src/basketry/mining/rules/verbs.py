"""`rules`: association rules from baskets, or from itemsets that are already mined."""

from dataclasses import replace
from typing import Any, Unpack

from basketry.algorithms.methods import MethodOptions, choose_method
from basketry.data.options import refuse_reading_options
from basketry.mining.levels.keywords import ScopeKeywords
from basketry.mining.resources import Resources
from basketry.mining.rules.arguments import checked_query, origin_of, threshold_within
from basketry.mining.rules.defaults import default_rules
from basketry.mining.rules.plan import RulePlan
from basketry.mining.rules.selection import RuleSelection
from basketry.mining.streams import Stream, Verb
from basketry.query.templates import with_template
from basketry.query.thresholds import Varying, count_threshold, varies
from basketry.results.itemsets import Itemsets
from basketry.results.replacing import FilePath
from basketry.results.rules import Rules


@Verb
def rules(
    data: Any,
    *,
    min_support: Varying | None = None,
    min_count: Varying | None = None,
    min_confidence: Varying | None = None,
    min_length: int = 2,
    max_length: int | None = None,
    max_rhs: int | None = None,
    where: str | None = None,
    levels: str | None = None,
    strategy: str | None = None,
    passage: Varying | None = None,
    min_interest: float | None = None,
    keep_below: bool = False,
    template: str | None = None,
    negative: bool = False,
    prune: str | None = None,
    significance: float | None = None,
    correction: str | None = None,
    top: int | None = None,
    by: str | None = None,
    diverse: bool | None = None,
    algorithm: str = "auto",
    transactions: Any = None,
    threads: int | None = None,
    memory_limit: int | str | None = None,
    projection: str = "auto",
    scratch: FilePath | None = None,
    progress: bool | None = None,
    **tuning: Unpack[MethodOptions],
) -> Stream[Rules]:
    """Find the rules `lhs -> rhs`: baskets that hold `lhs` tend to hold `rhs` too.

    With a support threshold the answer is complete. With none it is up to 100 strong and varied
    rules that are likely to hold again, and the result states how they were chosen.

    Args:
        data: Transactions, anything that `transactions` reads without options, or itemsets.
        min_support: The least share of baskets that hold both sides.
        min_count: The same threshold as a number of baskets. Either can be a list by level, or a
            dict by item, group, level or condition, with "*" for the rest.
        min_confidence: The least share of the baskets with `lhs` that also hold `rhs`.
        min_length: The fewest items on both sides together.
        max_length: The most items on both sides together.
        max_rhs: The most items on the right.
        where: A condition on the sides and measures, such as "'jam' in rhs and lift > 2".
        levels: With a taxonomy, "each" mines every level by itself and "cross" lets levels mix.
        strategy: What "each" examines on the next level: "independent" (everything, the default),
            "single_item", "k_itemset" or "controlled".
        passage: For "controlled", the count or support at which a group passes its children on.
        min_interest: Keep a rule only if its support or confidence is this many times what its
            nearest ancestor rules predict.
        keep_below: Also keep the rules that fall short of the prediction by that factor.
        template: The form of the rules, such as "age=*, income=* -> laptop".
        negative: Find sides that avoid each other. The support threshold is then for each side.
        prune: Leave out the rules that are "redundant" (no more confident than a simpler one),
            "unproductive" (not significantly more) or "derivable" (from the minimal basis).
        significance: Keep the rules that are significant at this level, such as 0.05.
        correction: For the number of rules searched: "holm" (the default), "bonferroni", "bh"
            (Benjamini-Hochberg) or "none".
        top: Keep only this many rules, best first.
        by: The measure that `top` ranks by: lift, or reliable_lift if no support is given.
        diverse: Skip a rule whose items are all in better rules; the default if neither a support
            nor `by` is given.
        algorithm: A classical method that finds the itemsets, such as "apriori".
        transactions: The baskets behind itemsets that were loaded from a file.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB". A file that needs more is mined from disk.
        projection: "parallel" or "partition" to mine from disk in that way, whatever the size.
        scratch: The folder for scratch files; the system's temporary folder unless given.
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.
        tuning: The options of the classical method.

    >>> import basketry as bk
    >>> found = bk.rules([["tea", "jam"], ["tea", "jam"], ["tea"]], min_count=2, min_confidence=0.8)
    >>> found.to_polars().select("lhs", "rhs", "confidence").rows()
    [(['jam'], ['tea'], 1.0)]
    """
    refuse_reading_options("rules", tuning)
    resources = Resources.of(threads, memory_limit, progress).with_disk(scratch, projection)
    one_confidence = None if varies(min_confidence) else min_confidence
    query = checked_query(one_confidence, min_length, max_length, max_rhs)
    selection = RuleSelection.of(negative, prune, significance, correction, top, by, diverse)
    origin = origin_of(data, transactions, resources)
    keywords, scope = ScopeKeywords(min_support, min_count, levels, strategy, passage), None
    if keywords.are_used or varies(min_confidence) or min_interest is not None or keep_below:
        from basketry.mining.levels.rules import RuleScope

        scope = RuleScope.of(origin, keywords, resources, min_confidence, min_interest, keep_below)
        origin, query = scope.sets.tx, replace(query, min_confidence=min(scope.confidences))
        threshold = scope.sets.least if keywords.has_support else None
    else:
        threshold = count_threshold(min_support, min_count, origin.total)
    method, where = choose_method(algorithm, tuning, origin.labels), with_template(where, template)
    if isinstance(origin, Itemsets):
        threshold = threshold_within(origin, threshold)
    elif threshold is None:
        plan = RulePlan(origin, 1, query, resources, method, scope=scope)
        return default_rules(origin, plan, where, selection)
    return selection.stream(
        RulePlan(origin, threshold, query, resources, method, scope=scope), where
    )
