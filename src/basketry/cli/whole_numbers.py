"""Refuses a fraction for a flag that takes an integer, which the parser would round."""

from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from typing import get_args

from cyclopts import App

from basketry.errors import BasketryError
from basketry.query.thresholds import count_threshold


def refuse_fractions(app: App, arguments: Sequence[str]) -> None:
    """Check a command line that has parsed."""
    if not (fractions := list(_fractions(arguments))):
        return
    for argument in app.parse_commands(arguments)[1][-1].assemble_argument_collection():
        for flag, text in fractions:
            if flag in argument.names and int in (argument.hint, *get_args(argument.hint)):
                if flag == "--min-count":
                    count_threshold(None, float(text), 0)  # Its message points to --min-support.
                raise BasketryError(f"{flag} must be a whole number, got {text}.")


def _fractions(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each flag whose value is a number with a fractional part."""
    for word, following in pairwise([*arguments, ""]):
        flag, joined, text = word.partition("=")
        text = text if joined else following
        try:
            if flag.startswith("--") and (number := Decimal(text)) != number.to_integral_value():
                yield flag, text
        except InvalidOperation:
            continue
