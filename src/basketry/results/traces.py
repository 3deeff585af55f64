"""What `trace` and `compare` return, as data, as text and as a notebook view."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from basketry.algorithms.recording import Step
from basketry.errors import BasketryError
from basketry.printable import printable
from basketry.results.display import Listing, cell_text
from basketry.results.itemsets import Itemsets


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """The steps of one run. Iterate over them, or look one up by its title: `trace["C2"]`."""

    algorithm: str
    steps: Sequence[Step]
    result: Itemsets

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, title: str) -> Step:
        for step in self.steps:
            if step.title == title:
                return step
        titles = ", ".join(repr(step.title) for step in self.steps)
        raise BasketryError(f"This trace has no step {title!r}. Its steps are {titles}.")

    def __repr__(self) -> str:
        return "\n\n".join(
            _tree_text(step) if step.is_tree else str(_listing(step)) for step in self.steps
        )

    def _repr_html_(self) -> str:
        return "".join(
            f'<pre class="tex2jax_ignore mathjax_ignore">{escape(_tree_text(step))}</pre>'
            if step.is_tree
            else _listing(step).html()
            for step in self.steps
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A row for each algorithm: `itemsets`, `seconds`, `scans`, `candidates` and `nodes`."""

    table: pl.DataFrame
    title: str
    notes: Sequence[str]
    """Why an algorithm has no figures."""

    def to_polars(self) -> pl.DataFrame:
        return self.table

    def listing(self) -> Listing:
        return Listing(self.title, self.table, self.notes)

    def __repr__(self) -> str:
        return str(self.listing())

    def _repr_html_(self) -> str:
        return self.listing().html()


def _listing(step: Step) -> Listing:
    """The step as a table, without the columns that are empty throughout."""
    names = dict.fromkeys(name for row in step.rows for name in row)
    cells = {name: [row.get(name) for row in step.rows] for name in names}
    shown = {
        name: values if all(type(value) is int for value in values) else list(map(_text, values))
        for name, values in cells.items()
        if any(value not in (None, []) for value in values)
    }
    remarks = ["(none)"] * (not shown) + [step.note] * bool(step.note)
    return Listing(step.title, pl.DataFrame(shown), remarks)


def _text(value: Any) -> str:
    if not isinstance(value, list):
        return "" if value is None else str(value)
    if value and isinstance(value[0], list):
        return " ".join(f"{{{_text(part)}}}" for part in value)
    return ", ".join(cell_text([part]) for part in value)


def _tree_text(step: Step) -> str:
    """The tree as an outline, with `item:count (node number)` on each line."""
    lines = []
    levels_with_more: set[int] = set()
    # From the bottom up, a node knows whether a sibling follows it.
    for row in reversed(step.rows):
        depth = len(row["path"])
        rails = "".join("|  " if level in levels_with_more else "   " for level in range(1, depth))
        fork = "|- " if depth in levels_with_more else "`- "
        lines.append(f"{rails}{fork}{cell_text(row['path'][-1:])}:{row['count']} ({row['node']})")
        levels_with_more = {level for level in levels_with_more if level < depth} | {depth}
    note = [printable(step.note)] if step.note else []
    return "\n".join([printable(step.title), "root" if lines else "(empty)", *lines[::-1], *note])
