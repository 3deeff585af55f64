"""Figures of the items themselves: how common they are, and where they stand in the hierarchy."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from basketry.data.encoding import MISSING
from basketry.data.model import Transactions
from basketry.errors import BasketryError
from basketry.report.plots.style import ACCENT, GREY, figure, portion, wrapped
from basketry.report.tree import Tree, purchases
from basketry.results.basket_measures import all_items
from basketry.results.patterns import Patterns

_SHADES = ["#ffffff", "#e6f3f2", "#b5dcd8", "#62b5b1"]  # All light enough for dark names.


def item_frequency(source: Transactions | Patterns, n: int, by: str | None) -> Any:
    tx = _baskets(source)
    codes, subset = _commonest(tx, n)
    labels, counts = tx.labels.gather(codes), tx.counts[codes]
    bars = go.Bar(
        x=counts / max(tx.total, 1),
        y=np.arange(len(codes)),
        orientation="h",
        marker={"color": ACCENT},
        texttemplate="%{x:.1%}",
        textposition="outside",
        cliponaxis=False,
        hovertext=[_described(*item, tx.total) for item in zip(labels, counts, strict=True)],
        hoverinfo="text",
    )
    names = {"tickvals": np.arange(len(codes)), "ticktext": [wrapped(one, 42) for one in labels]}
    return figure(
        bars,
        "Commonest items",
        subset,
        160 + 30 * len(codes),
        xaxis={"title": f"Share of {tx.total:,} baskets", "tickformat": ".1~%"},
        yaxis={**names, "autorange": "reversed", "ticklabelstandoff": 6},
    )


def hierarchy(source: Transactions | Patterns, n: int, by: str | None) -> Any:
    """A treemap. For a result, a box is darker the more of its patterns reach into it."""
    tx, tree = _baskets(source), Tree.of(source)
    if tx.taxonomy is None:
        raise BasketryError(
            "The hierarchy plot needs groups above the items. Read the baskets with taxonomy=."
        )
    codes, subset = _commonest(tx, n)
    sizes = np.zeros(len(tree.labels), np.int64)
    sizes[tx.taxonomy.item_nodes[codes]] = tx.counts[codes]
    nodes = tree.with_groups(np.flatnonzero(sizes))
    labels, counts = tree.labels.gather(nodes), tx.with_ancestors().counts[nodes]
    about = [_described(*node, tx.total) for node in zip(labels, counts, strict=True)]
    marker: dict[str, Any] = {}
    if isinstance(source, Patterns):
        reach = _patterns_reaching(source, tree)[nodes]
        about = [f"{text}<br>in {k:,} {source.noun}" for text, k in zip(about, reach, strict=True)]
        marker = {
            "colors": np.log1p([*reach, 0]),
            "line": {"color": GREY, "width": 0.5},
            "colorscale": _SHADES,
            "showscale": False,
        }
        subset += f" Darker boxes are in more {source.noun}."
    names = [
        wrapped(label, 16, 4) if is_item else wrapped(label, 40, 1)
        for label, is_item in zip(labels, sizes[nodes] > 0, strict=True)
    ]
    boxes = go.Treemap(
        ids=[str(node) for node in [*nodes, MISSING]],
        parents=[*map(str, tree.parents[nodes]), ""],
        labels=[*names, "All"],
        values=[*sizes[nodes], 0],
        hovertext=[*about, ""],
        hoverinfo="text",
        marker=marker,
        maxdepth=4,
    )
    subtitle = f"{subset} An item's area is its number of baskets. Click a group to open it."
    return figure(boxes, "The hierarchy", subtitle, 680, uniformtext={"minsize": 9, "mode": "hide"})


def _patterns_reaching(result: Patterns, tree: Tree) -> Any:
    """For each node, the patterns that hold it or an item under it."""
    sets, n_nodes = all_items(result.chunk), len(tree.labels)
    owners, nodes, pairs = sets.owners(), tree.nodes[sets.values], [np.empty(0, np.int64)]
    while len(nodes):
        pairs.append(owners * n_nodes + nodes)
        parents = tree.parents[nodes]
        owners, nodes = owners[parents != MISSING], parents[parents != MISSING]
    return np.bincount(np.unique(np.concatenate(pairs)) % n_nodes, minlength=n_nodes)


def _baskets(source: Transactions | Patterns) -> Transactions:
    tx = purchases(source)
    if tx is None:
        raise BasketryError(
            "This plot shows the baskets, which a loaded result lacks. Plot the baskets themselves."
        )
    return tx


def _commonest(tx: Transactions, n: int) -> tuple[Any, str]:
    sold = int(np.count_nonzero(tx.counts))
    codes = np.argsort(-tx.counts, kind="stable")[: min(n, sold)]
    return codes, portion(len(codes), sold, "items", "the commonest")


def _described(label: object, count: int, total: int) -> str:
    return f"<b>{wrapped(label, 60, 6)}</b><br>{count:,} baskets, {count / total:.1%}"
