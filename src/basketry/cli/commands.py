"""The table of commands. Each is a function of its name, in a module of its name."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from functools import cache
from importlib import import_module
from inspect import signature
from typing import Any, get_args

from cyclopts import App, Parameter

COMMANDS = (
    "rules",
    "itemsets",
    "count",
    "pairs",
    "inspect",
    "sequences",
    "recommend",
    "classify",
    "contrast",
    "cube",
    "show",
    "report",
    "plot",
    "trace",
    "compare",
    "example",
    "warmup",
)


@cache
def application() -> App:
    app = App(
        name="basketry",
        help="Find what occurs together in baskets: itemsets, association rules and sequences.",
        help_epilogue="Run `basketry COMMAND --help` for a command's flags.",
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative_iterable=(), show_default=False),
    )
    for place, name in enumerate(COMMANDS):
        app.command(_command(name), sort_key=place)
    return app


@cache
def keywords() -> frozenset[str]:
    """The Python keywords that some command has a flag for.

    They are read off the signatures. Asking the parser would take a quarter of a small job's time.
    """
    return frozenset(word for name in COMMANDS for word in _keywords_of(_command(name)))


def _command(name: str) -> Any:
    return getattr(import_module(f"basketry.cli.{name}"), name)


def _keywords_of(function: Any) -> Iterator[str]:
    """A parameter that is a dataclass stands for its fields."""
    for name, parameter in signature(function).parameters.items():
        if groups := list(filter(is_dataclass, get_args(parameter.annotation))):
            yield from _keywords_of(groups[0])
        elif parameter.kind is not parameter.POSITIONAL_ONLY:
            yield name


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("basketry")
    except PackageNotFoundError:
        return "unknown (run from source)"
