"""What to tell the user when there are too many rules, or none."""

from collections.abc import Generator
from dataclasses import replace

from basketry.engine.columns import Chunk
from basketry.mining.advice import as_thresholds, rounded_down, threshold_that_fits
from basketry.mining.itemsets.verbs import itemsets
from basketry.mining.resources import Resources
from basketry.mining.rules.plan import RulePlan
from basketry.results.itemsets import Itemsets
from basketry.results.measures import Counts, confidence
from basketry.results.rules import Rules


def fitting(plan: RulePlan, empty: Rules) -> str:
    """A sentence with a threshold whose rules fit."""

    def chunks_at(min_count: int, resources: Resources) -> Generator[Chunk]:
        return replace(plan, min_count=min_count, resources=resources).chunks()

    if plan.scope is not None and not plan.scope.sets.is_uniform:
        return ""
    return threshold_that_fits(chunks_at, plan.min_count, empty, plan.resources)


def ways_out(plan: RulePlan) -> str:
    """Advice for a result that is too large."""
    query = plan.query
    ways = ["raise min_support or min_count"]
    ways += ["raise min_confidence"] * (query.min_confidence < 1)
    ways += ["set max_rhs=1"] * (query.max_rhs != 1 and query.max_length != 2)
    ways += ["set a lower max_length"] * (query.max_length != query.min_length)
    return (
        f"To get fewer rules, {', '.join(ways)}, or keep the best with top=1000. "
        "To get them all, write them to a file with rules.stream(...).write(path), or raise "
        "memory_limit."
    )


def why_empty(plan: RulePlan) -> str:
    """A note that names the threshold at which rules begin."""
    if plan.scope is not None:
        return plan.scope.sets.why_empty("rules")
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
        scratch=resources.disk.scratch,
        progress=resources.progress,
    )
    if not commonest:
        return f"No basket has {length} items, so no threshold gives a rule."
    most = int(commonest.chunk["count"][0])
    return (
        f"No {length} items are together in {plan.min_count:,} of the {origin.total:,} baskets. "
        f"Rules begin at {as_thresholds(most, origin.total)}."
    )
