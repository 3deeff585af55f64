"""`plot`: chooses a figure for baskets or a result, and saves it."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from basketry.arguments import one_of, whole_number
from basketry.data.model import Transactions
from basketry.errors import BasketryError
from basketry.report.plots.saving import check_name, save
from basketry.report.plots.style import as_text
from basketry.results.itemsets import Itemsets
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath
from basketry.results.rules import Rules
from basketry.results.sequences import SequencePatterns, SequenceRules


class _Kind(NamedTuple):
    module: str
    function: str
    sources: tuple[type, ...]
    usual: int
    """How much it shows, unless `top` is given."""
    most: int
    """Beyond this it would be unreadable, or stall a browser."""


_SEQUENCES = (SequencePatterns, SequenceRules)
# A source's default is the first kind that takes it.
_KINDS = {
    "flow": _Kind("flow", "flow", _SEQUENCES, 20, 500),
    "scatter": _Kind("scatter", "scatter", (Rules, Itemsets, *_SEQUENCES), 20_000, 500_000),
    "items": _Kind("items", "item_frequency", (Transactions, Rules, Itemsets), 20, 500),
    "graph": _Kind("graph", "graph", (Rules, Itemsets), 15, 100),
    "matrix": _Kind("matrix", "grouped_matrix", (Rules,), 15, 100),
    "hierarchy": _Kind("items", "hierarchy", (Transactions, Rules, Itemsets), 300, 20_000),
}


def plot(
    source: Transactions | Patterns,
    kind: str | None,
    path: FilePath | None,
    *,
    top: int | None,
    by: str | None,
    title: str | None,
) -> Any:
    if path is not None:
        check_name(path)
    name = _checked_kind(source, kind)
    chosen = _KINDS[name]
    n = chosen.usual if top is None else whole_number("top", top)
    if n > chosen.most:
        raise BasketryError(f"top must be at most {chosen.most:,} for {name!r}, got {n:,}.")
    if chosen.module == "items" and by is not None:
        raise BasketryError(f"by={by!r} ranks patterns, and {name!r} shows items. Leave it out.")
    if chosen.module != "items" and isinstance(source, Patterns) and not source:
        raise BasketryError(" ".join([f"There are no {source.noun} to plot.", *source.notes]))
    module = import_module(f"basketry.report.plots.{chosen.module}")
    draw: Callable[..., Any] = getattr(module, chosen.function)
    figure = draw(source, n, by)
    if title is not None:
        figure.layout.title.text = f"<b>{as_text(title)}</b>"
    if path is not None:
        save(figure, path)
    return figure


def _checked_kind(source: Transactions | Patterns, kind: str | None) -> str:
    fitting = [name for name, one in _KINDS.items() if isinstance(source, one.sources)]
    noun = source.noun if isinstance(source, Patterns) else "baskets"
    if not fitting:
        raise BasketryError(f"There is no plot of {noun}. Make one from to_polars().")
    if kind is not None and one_of("kind", kind, _KINDS) not in fitting:
        advice = " For others, mine first and plot the result." * (noun == "baskets")
        raise BasketryError(
            f"kind={kind!r} does not show {noun}. Choose from {', '.join(fitting)}.{advice}"
        )
    return kind or fitting[0]
