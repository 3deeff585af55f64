"""The flags for taxonomies, and for thresholds that differ by level, group or item."""

from dataclasses import dataclass
from typing import Any, Literal

from cyclopts import Group, Parameter

from basketry.cli.options import Limits, given
from basketry.errors import BasketryError

_LEVELS = Group("Levels", sort_key=1)
_BY_LEVEL = ("min_support", "min_count", "min_confidence", "passage")


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class VaryingLimits(Limits):
    min_support: list[str] | None = None  # type: ignore[assignment]
    """The least share of the baskets with a pattern, such as 0.01, or 0.05,0.01 by level."""

    min_count: list[str] | None = None  # type: ignore[assignment]
    """The same as a number of baskets. Repeat either with NAME=VALUE for an item or group."""


@Parameter(name="*", group=_LEVELS)
@dataclass(frozen=True, kw_only=True)
class Levels:
    levels: Literal["each", "cross"] | None = None
    """Mine each level of the --taxonomy by itself, or let patterns mix levels."""

    strategy: Literal["independent", "single_item", "k_itemset", "controlled"] | None = None
    """What a level lets through to the next; everything (independent) unless given."""

    passage: list[str] | None = None
    """The count or support at which a group passes its children on, by level: 30,10."""


@Parameter(name="*", group=_LEVELS)
@dataclass(frozen=True, kw_only=True)
class RuleLevels(Levels):
    min_interest: float | None = None
    """Keep a rule only if it is this many times what its ancestor rules predict, such as 1.3."""

    keep_below: bool | None = None
    """Also keep the rules that fall short of the prediction by that factor."""


def level_keywords(*groups: object, **keywords: Any) -> dict[str, Any]:
    """Like `given`, with the thresholds read as numbers, lists or dicts."""
    keywords = given(*groups, **keywords)
    return keywords | {n: _thresholds(n, keywords[n]) for n in _BY_LEVEL if n in keywords}


def _thresholds(name: str, texts: list[str]) -> Any:
    entries = [text.rpartition("=") for text in texts]
    plain = [
        _number(name, part) for _, sign, text in entries if not sign for part in text.split(",")
    ]
    named = {key: _number(name, text) for key, sign, text in entries if sign}
    if not named:
        return plain[0] if len(plain) == 1 else plain
    if len(plain) > 1:
        raise BasketryError(
            f"Beside NAME=value, {name} takes one number for all others. Name the levels too, as "
            "in department=0.05."
        )
    return named | ({"*": plain[0]} if plain else {})


def _number(name: str, text: str) -> float:
    try:
        return int(text) if text.strip().lstrip("-").isdecimal() else float(text)
    except ValueError:
        raise BasketryError(f"{name} must be a number, got {text!r}.") from None
