"""The rules for a user who gives no support: few, strong, varied, and likely to hold again."""

import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text
from basketry.mining.rules.default_support import affordable_count, count_for_negative
from basketry.mining.rules.plan import RulePlan
from basketry.mining.rules.selection import USUAL_LEVEL, RuleSelection
from basketry.mining.rules.twins import without_spare_twins
from basketry.mining.streams import Stream
from basketry.query.thresholds import DEFAULT_TOP, trusted_count
from basketry.results.basket_measures import witnesses_needed
from basketry.results.rules import Rules

_RANKING = "reliable_lift"
# It needs only the counts of a rule, and not the baskets.
_RANKING_ON_DISK = "lift_lower"
# Ranking this many candidates takes a fraction of a second.
_MOST_RULES = 1_000_000
_BYTES_PER_RULE = 64
# A year of weekly visits. Less data covers less time, and so fewer visits.
_BASKETS_OF_A_HOUSEHOLD = 52
_SHARE_OF_A_HOUSEHOLD = 0.001


def default_rules(
    tx: Transactions, plan: RulePlan, where: str | None, asked: RuleSelection
) -> Stream[Rules]:
    """Runs the search at once, since what it finds decides the thresholds and the notes."""
    ranking = _RANKING if _fits(tx, plan) else _RANKING_ON_DISK
    selection = replace(
        asked,
        top=asked.top or DEFAULT_TOP,
        by=asked.by or (None if asked.negative else ranking),
        diverse=asked.by is None if asked.diverse is None else asked.diverse,
    )
    plans = _limits(tx, plan, where, selection)
    if asked.significance is not None:
        # A second try after nothing was significant would spend the level twice.
        stream, best = _first_with_rules([(next(plans), selection)], where)
    elif asked.by is None and selection.by == _RANKING:
        stream, best = _most_reliable(tx, plans, selection, where)
    else:
        stream, best = _first_with_rules(((limited, selection) for limited in plans), where)
    if asked.negative:
        n_clear = len(best) if asked.by or asked.significance else _n_before_chance(best, 0)
    else:
        n_clear = _n_clear(best) if selection.by == _RANKING else len(best)
    may_end_early = n_clear and asked.top is None and asked.significance is None
    n_kept = _n_before_chance(best, n_clear) if may_end_early else len(best)
    notes = (_choices(best, tx), *_doubts(n_clear, n_kept, len(best)), *stream.empty.notes)
    settings = {**best.settings, "top": n_kept} if n_kept < len(best) else best.settings

    def chunks() -> Generator[Chunk]:
        yield best.head(n_kept).chunk

    empty = replace(stream.empty, notes=notes, settings=settings)
    return replace(stream, empty=empty, chunks=chunks)


def _first_with_rules(
    attempts: Iterable[tuple[RulePlan, RuleSelection]], where: str | None
) -> tuple[Stream[Rules], Rules]:
    """The first search that finds any, or else the last, and its rules."""
    for plan, selection in attempts:
        stream = selection.stream(plan, where)
        if best := _ranked(stream):
            break
    return stream, best


def _most_reliable(
    tx: Transactions, plans: Iterator[RulePlan], selection: RuleSelection, where: str | None
) -> tuple[Stream[Rules], Rules]:
    """If customers are unknown, rules that one household could make come second."""
    first = next(plans)
    beyond_one = min(_BASKETS_OF_A_HOUSEHOLD, int(tx.total * _SHARE_OF_A_HOUSEHOLD))
    if tx.customers is None and beyond_one > first.min_count:
        raised = replace(first, min_count=beyond_one)
        stream, best = _first_with_rules(_attempts([raised], selection), where)
        if _n_clear(best):
            return stream, best
    return _first_with_rules(_attempts(chain([first], plans), selection), where)


def _ranked(stream: Stream[Rules]) -> Rules:
    """The count was raised until the candidates fit, so only ties at the top can be too many."""
    settings = stream.empty.settings
    try:
        (best,) = map(stream.empty.with_chunk, stream.chunks())
    except TooManyPatterns:
        if settings["top"] > DEFAULT_TOP:
            raise
        raise TooManyPatterns(
            f"Even the commonest rules, with a count of {settings['min_count']:,}, are too many to "
            f"rank within memory_limit ({size_text(stream.memory_limit)}). That happens when "
            "thousands of items always occur together. Leave out the largest baskets with "
            "max_basket_size, choose items with `where`, or raise memory_limit."
        ) from None
    return best


def _fits(tx: Transactions, plan: RulePlan) -> bool:
    return tx.bytes_to_load <= plan.resources.memory_limit


def _limits(
    tx: Transactions, plan: RulePlan, where: str | None, selection: RuleSelection
) -> Iterator[RulePlan]:
    """The shortest rules with enough witnesses. Failing that, longer ones, and then rarer ones."""
    shortest = plan.constrained(where).query.min_length
    lengths = [plan.query.max_length] if plan.query.max_length else [shortest, shortest + 1]
    trusted = max(1, min(math.floor(witnesses_needed(tx.total)) + 1, math.isqrt(tx.total)))
    if not _fits(tx, plan):
        trusted = max(trusted, trusted_count(tx.total))
    budget = max(_MOST_RULES, 4 * (selection.top or 0))
    budget = min(budget, plan.resources.memory_limit // _BYTES_PER_RULE)
    # A where, levels or a test of significance may tell twins apart, or count them.
    is_selective = where or plan.scope or selection.significance or selection.prune == "derivable"
    may_skip_twins = not is_selective and _fits(tx, plan) and len(tx.sizes) ** 2 > budget
    for least in dict.fromkeys([trusted, min(trusted, 2), 1]):
        for length in lengths.copy():
            limited = replace(plan, min_count=least, query=replace(plan.query, max_length=length))
            if selection.negative:
                yield replace(limited, min_count=count_for_negative(tx, least, length))
                return
            if may_skip_twins:
                limited = without_spare_twins(tx, limited, selection.top or DEFAULT_TOP, length)
            count = affordable_count(tx, limited.constrained(where), budget)
            yield replace(limited, min_count=count)
            if count > least:
                lengths.remove(length)


def _attempts(
    plans: Iterable[RulePlan], selection: RuleSelection
) -> Iterator[tuple[RulePlan, RuleSelection]]:
    """A strong pair with any third item is a strong triple, so long rules must earn each item."""
    strict = replace(
        selection, prune="unproductive", significance=USUAL_LEVEL, correction="bonferroni"
    )
    for plan in plans:
        if selection.prune is None and plan.query.max_length != 2:
            yield replace(plan, query=replace(plan.query, max_rhs=plan.query.max_rhs or 1)), strict
        yield plan, selection


def _n_clear(best: Rules) -> int:
    """How many rules neither chance nor basket size explains."""
    return int(np.count_nonzero(best.values(_RANKING) > 1))


def _n_before_chance(best: Rules, n_clear: int) -> int:
    """The place of the first rule that chance alone explains, even with basket size left in."""
    if n_clear == len(best):
        return n_clear
    strengths = best[n_clear:].values("phi") * (-1 if best.settings.get("negative") else 1)
    is_real = strengths > math.sqrt(witnesses_needed(best.total) / best.total)
    return n_clear + int(np.argmin(np.append(is_real, False)))


def _doubts(n_clear: int, n_kept: int, n_found: int) -> list[str]:
    if n_clear == n_found:
        return []
    if n_clear == 0:
        return ["None of them is clearly beyond chance."]
    doubtful = f"From rule {n_clear + 1:,} on, they may be due to chance or to basket size."
    ending = (
        f"The next rule could be chance, so the list ends here. To go on, give top={DEFAULT_TOP}."
    )
    return [" ".join([doubtful] * (n_clear < n_kept) + [ending] * (n_kept < n_found))]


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
