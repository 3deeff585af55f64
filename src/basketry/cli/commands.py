"""The table of commands. Each is a function of its name, in a module of its name."""

from functools import cache
from importlib import import_module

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
        app.command(getattr(import_module(f"basketry.cli.{name}"), name), sort_key=place)
    return app


@cache
def keywords() -> frozenset[str]:
    """The Python keywords that some command has a flag for."""
    return frozenset(
        flag.removeprefix("--").replace("-", "_")
        for name in COMMANDS
        for argument in application()[name].assemble_argument_collection()
        for flag in argument.names
        if flag.startswith("--")
    )


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("basketry")
    except PackageNotFoundError:
        return "unknown (run from source)"
