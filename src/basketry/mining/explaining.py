"""`explain`: how a `where` is pushed into a search, and what that saves."""

from typing import Any

from basketry.arguments import one_of
from basketry.errors import BasketryError
from basketry.mining.itemsets.verbs import itemsets
from basketry.mining.pairs import pairs
from basketry.mining.rules.selection import RuleSelection
from basketry.mining.rules.verbs import rules
from basketry.mining.streams import Stream, Verb
from basketry.query.conditions import SIDES
from basketry.query.source import Source
from basketry.results.explanation import ExplainedPart, Explanation
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules

_VERBS: dict[str, Verb[..., Any]] = {"itemsets": itemsets, "rules": rules, "pairs": pairs}
_ONLY_RULES = {"min_confidence", "max_rhs", "template", *RuleSelection.__annotations__} - {"top"}
_NO_CONSTRAINT = "There is no constraint to explain. Give one with `where`."


def explain(data: Any, *, of: str | None = None, **options: Any) -> Explanation:
    """Run a search without keeping its patterns, and report on each part of its `where`.

    Args:
        data: What the verb would get.
        of: The verb: itemsets, rules or pairs. Unless given, rules if the options or the `where`
            speak of rules, and otherwise itemsets.
        options: The verb's keywords, among them `where` or `template`.

    >>> import basketry as bk
    >>> bk.explain([["tea", "jam"]], min_count=1, where="'jam' not in items").parts[0].pushed
    'selects items'
    """
    if options.get("where") is None and options.get("template") is None:
        raise BasketryError(_NO_CONSTRAINT)
    if of is None:
        of = "rules" if _ONLY_RULES & set(options) or _names_rules(options["where"]) else "itemsets"
    stream = _VERBS[one_of("of", of, _VERBS)].stream(data, **options)
    return explanation_of(stream, sum(map(len, stream)))


def _names_rules(where: object) -> bool:
    named = {name.lower() for name in Source(where).names}
    return bool(
        named & ({*SIDES, *Rules.measures, *Rules.basket_measures} - set(Itemsets.measures))
    )


def explainable(stream: Stream[Any]) -> Stream[Any]:
    if not stream.parts:
        raise BasketryError(_NO_CONSTRAINT)
    return stream


def explanation_of(stream: Stream[Any], n_found: int) -> Explanation:
    """The report on a stream that has run once."""
    parts = [ExplainedPart.of(plan) for plan in stream.parts]
    return Explanation(stream.empty.headline(n_found), n_found, parts, stream.empty.notes)
