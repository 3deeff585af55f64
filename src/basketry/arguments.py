"""Checks on arguments, with messages that say what came and what to try."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real

from basketry.errors import BasketryError


def fraction(name: str, given: object) -> float:
    """An argument that must lie between 0 and 1, both included."""
    value = number(name, given)
    if not 0 <= value <= 1:
        percent = value if 1 < value <= 100 else 50
        raise BasketryError(
            f"{name} must be between 0 and 1, got {given}. "
            f"For {percent:g}%, use {name}={percent / 100:g}."
        )
    return value


def whole_number(name: str, given: object, least: int = 1) -> int:
    """An argument that must be an integer of at least `least`."""
    whole = isinstance(given, Integral) or number(name, given).is_integer()
    if isinstance(given, Real) and not isinstance(given, bool) and whole and not given < least:
        return int(given if isinstance(given, Integral) else float(given))
    raise BasketryError(f"{name} must be a whole number of at least {least}, got {given}.")


def flag(name: str, given: object) -> bool | None:
    """An argument that must be true, false or left out. Text such as "no" would count as true."""
    if given is not None and type(given).__name__ != "bool":  # NumPy's has the same name.
        raise BasketryError(f"{name} must be True or False, got {given!r}.")
    return None if given is None else bool(given)


def length_range(min_length: object, max_length: object) -> tuple[int, int | None]:
    """The two length limits, checked against each other."""
    shortest = whole_number("min_length", min_length)
    longest = None if max_length is None else whole_number("max_length", max_length)
    if longest is not None and longest < shortest:
        raise BasketryError(f"max_length={longest} is below the least length, {shortest}.")
    return shortest, longest


def one_of(name: str, given: object, choices: Collection[str]) -> str:
    """An argument that must be one of a few words."""
    if isinstance(given, str) and given in choices:
        return given
    nearest = get_close_matches(str(given).lower(), list(choices), n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise BasketryError(
        f"{name} must be one of {', '.join(map(repr, choices))}, got {given!r}.{hint}"
    )


def number(name: str, given: object) -> float:
    if isinstance(given, bool) or not isinstance(given, Real):
        raise BasketryError(f"{name} must be a number, got {given!r}.")
    try:
        return float(given)
    except OverflowError:
        raise BasketryError(f"{name} must be a number below 1e308.") from None
