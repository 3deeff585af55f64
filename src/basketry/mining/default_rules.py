"""The rules for a user who gives no support: few, strong, varied, and likely to hold again."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.mining.default_support import affordable_count, count_for_negative, trusted_count
from basketry.mining.rule_plan import RulePlan
from basketry.mining.rule_selection import USUAL_LEVEL, Selection
from basketry.mining.streams import Stream
from basketry.query.thresholds import DEFAULT_TOP
from basketry.results.basket_measures import witnesses_needed
from basketry.results.rules import Rules

_RANKING = "reliable_lift"
# It needs only the counts of a rule, and not the baskets.
_RANKING_ON_DISK = "lift_lower"
# Ranking this many candidates takes a fraction of a second.
_MOST_RULES = 1_000_000
_BYTES_PER_RULE = 64


def default_rules(
    tx: Transactions, plan: RulePlan, where: str | None, asked: Selection
) -> Stream[Rules]:
    """Runs the search at once, since what it finds decides the thresholds and the notes."""
    ranking = _RANKING if _fits(tx, plan) else _RANKING_ON_DISK
    selection = replace(
        asked,
        top=asked.top or DEFAULT_TOP,
        by=asked.by or (None if asked.negative else ranking),
        diverse=asked.by is None if asked.diverse is None else asked.diverse,
    )
    may_prune = asked.by is None and selection.by == _RANKING and asked.significance is None
    for limited, chosen in _attempts(_limits(tx, plan, where, selection), selection, may_prune):
        stream = chosen.stream(limited, where)
        (best,) = map(stream.empty.with_chunk, stream.chunks())
        if best:
            break

    def chunks() -> Generator[Chunk]:
        yield best.chunk

    notes = (_choices(best, tx), *_doubts(best), *stream.empty.notes)
    return replace(stream, empty=replace(stream.empty, notes=notes), chunks=chunks)


def _fits(tx: Transactions, plan: RulePlan) -> bool:
    return tx.bytes_to_load <= plan.resources.memory_limit


def _limits(
    tx: Transactions, plan: RulePlan, where: str | None, selection: Selection
) -> Iterator[RulePlan]:
    """The shortest rules with enough witnesses. Failing that, longer ones, and then rarer ones."""
    shortest = plan.constrained(where).query.min_length
    lengths = [plan.query.max_length] if plan.query.max_length else [shortest, shortest + 1]
    trusted = max(1, min(math.floor(witnesses_needed(tx.total)) + 1, math.isqrt(tx.total)))
    if not _fits(tx, plan):
        trusted = max(trusted, trusted_count(tx.total))
    budget = max(_MOST_RULES, 4 * (selection.top or 0))
    budget = min(budget, plan.resources.memory_limit // _BYTES_PER_RULE)
    for least in dict.fromkeys([trusted, min(trusted, 2), 1]):
        for length in lengths.copy():
            limited = replace(plan, min_count=least, query=replace(plan.query, max_length=length))
            if selection.negative:
                yield replace(limited, min_count=count_for_negative(tx, least, length))
                return
            count = affordable_count(tx, limited.constrained(where), budget)
            yield replace(limited, min_count=count)
            if count > least:
                lengths.remove(length)


def _attempts(
    plans: Iterator[RulePlan], selection: Selection, may_prune: bool
) -> Iterator[tuple[RulePlan, Selection]]:
    """A strong pair with any third item is a strong triple, so long rules must earn each item."""
    strict = replace(
        selection, prune="unproductive", significance=USUAL_LEVEL, correction="bonferroni"
    )
    for plan in plans:
        if may_prune and selection.prune is None and plan.query.max_length != 2:
            yield replace(plan, query=replace(plan.query, max_rhs=plan.query.max_rhs or 1)), strict
        yield plan, selection


def _doubts(best: Rules) -> list[str]:
    if best.settings["by"] != _RANKING or best.settings.get("negative"):
        return []
    n_clear = int(np.count_nonzero(best.values(_RANKING) > 1))
    if n_clear == len(best):
        return []
    if n_clear == 0:
        return ["None of them is clearly beyond chance."]
    return [f"From rule {n_clear + 1:,} on, they may be due to chance or to basket size."]


def _choices(best: Rules, tx: Transactions) -> str:
    settings = best.settings
    length, ranking = settings["max_length"], settings["by"]
    rules = "pairs" if length == 2 else f"rules of up to {length} items"
    if ranking == _RANKING:
        repeats = "" if tx.customers is None else " and repeat customers"
        ranking += f" (a cautious lift that allows for basket size{repeats})"
    return (
        f"No support was given, so these are the best {rules} with a count of at least "
        f"{settings['min_count']:,}{' on each side' * bool(settings.get('negative'))}, by {ranking}"
        f"{', each with a new item' * bool(settings.get('diverse'))}. "
        "For every rule, give min_support or min_count."
    )
