"""The rules for a user who gives no support: few, strong, varied, and likely to hold again."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.mining.default_support import affordable_count, count_for_negative
from basketry.mining.rule_plan import RulePlan
from basketry.mining.rule_selection import USUAL_LEVEL, Selection
from basketry.mining.streams import Stream
from basketry.query.thresholds import DEFAULT_TOP
from basketry.results.basket_measures import witnesses_needed
from basketry.results.rules import Rules

_RANKING = "reliable_lift"
# Ranking this many candidates takes a fraction of a second.
_MOST_RULES = 1_000_000
_BYTES_PER_RULE = 64


def default_rules(
    tx: Transactions, plan: RulePlan, where: str | None, asked: Selection
) -> Stream[Rules]:
    """Runs the search at once, since what it finds decides the thresholds and the notes."""
    selection = replace(
        asked,
        top=asked.top or DEFAULT_TOP,
        by=asked.by or (None if asked.negative else _RANKING),
        diverse=asked.by is None if asked.diverse is None else asked.diverse,
    )
    is_own_ranking = asked.by is None and not asked.negative
    for limited in _limits(tx, plan, where, selection):
        attempts = _stricter_first(limited, selection) if is_own_ranking else [(limited, selection)]
        for attempt, chosen in attempts:
            stream = chosen.stream(attempt, where)
            (best,) = map(stream.empty.with_chunk, stream.chunks())
            if best:
                return _finished(
                    stream, best, tx, fills=asked.top is not None or not is_own_ranking
                )
    return _finished(stream, best, tx, fills=True)


def _limits(
    tx: Transactions, plan: RulePlan, where: str | None, selection: Selection
) -> Iterator[RulePlan]:
    """The shortest rules with enough witnesses. Failing that, longer ones, and then rarer ones."""
    shortest = plan.constrained(where).query.min_length
    lengths = [plan.query.max_length] if plan.query.max_length else [shortest, shortest + 1]
    trusted = max(1, min(math.floor(witnesses_needed(tx.total)) + 1, math.isqrt(tx.total)))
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


def _stricter_first(plan: RulePlan, selection: Selection) -> list[tuple[RulePlan, Selection]]:
    """A strong pair with any third item is a strong triple, so long rules must earn each item."""
    if plan.query.max_length == 2 or selection.prune or selection.significance:
        return [(plan, selection)]
    short_right = replace(plan, query=replace(plan.query, max_rhs=plan.query.max_rhs or 1))
    strict = replace(
        selection, prune="unproductive", significance=USUAL_LEVEL, correction="bonferroni"
    )
    return [(short_right, strict), (plan, selection)]


def _finished(
    stream: Stream[Rules], best: Rules, tx: Transactions, *, fills: bool
) -> Stream[Rules]:
    """Rules that may be chance are left out, unless they must fill `top` or are all there is."""
    notes = [_choices(best, tx)]
    if best and best.settings["by"] == _RANKING and not best.settings.get("negative"):
        n_clear = int(np.count_nonzero(best.values(_RANKING) > 1))
        if not n_clear:
            notes.append("None of them is clearly beyond chance.")
        elif n_clear < len(best) and fills:
            notes.append(f"From row {n_clear + 1:,} on, they are not clearly beyond chance.")
        elif n_clear < len(best):
            best = best.head(n_clear)
            notes.append("No other is clearly beyond chance.")

    def chunks() -> Generator[Chunk]:
        yield best.chunk

    empty = replace(stream.empty, notes=(*notes, *stream.empty.notes))
    return replace(stream, empty=empty, chunks=chunks)


def _choices(best: Rules, tx: Transactions) -> str:
    settings = best.settings
    length, ranking = settings["max_length"], settings["by"]
    rules = "pairs" if length == 2 else f"rules of up to {length} items"
    if ranking == _RANKING:
        witnesses = "baskets" if tx.customers is None else "customers"
        ranking += f" (lift adjusted for basket size, discounted where {witnesses} are few)"
    return (
        f"No support was given, so these are the best {rules} with a count of at least "
        f"{settings['min_count']:,}{' on each side' * bool(settings.get('negative'))}, by {ranking}"
        f"{', each with a new item' * bool(settings.get('diverse'))}. "
        "For every rule, give min_support or min_count."
    )
