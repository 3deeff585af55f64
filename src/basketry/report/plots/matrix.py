"""A grouped matrix: left sides that lead to the same right sides share a row.

The left sides are clustered by k-means on their lifts, after Hahsler and Karpienko.
"""

import warnings
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl
from scipy.cluster.vq import kmeans2

from basketry.engine.spans import Ints
from basketry.report.choosing import ranked
from basketry.report.plots.style import figure, lift_colours, portion, wrapped
from basketry.results.patterns import Patterns
from basketry.results.wording import plain_labels, plain_lists

_MOST_RULES = 100_000
_NAMED_ITEMS = 2


def grouped_matrix(result: Patterns, n: int, by: str | None) -> Any:
    """`n` limits both the groups of left sides and the right sides."""
    best, ranking = ranked(result, _MOST_RULES, by)
    words = plain_labels(result.labels)
    sides = {side: plain_lists(best.chunk[side], words) for side in ("lhs", "rhs")}
    rules = pl.DataFrame({**sides, "items": best["lhs"], "lift": best["lift"].fill_nan(1)})
    rights = _commonest(rules["rhs"]).head(n)
    rules = rules.filter(pl.col("rhs").is_in(rights.implode())).with_columns(
        column=pl.col("rhs").replace_strict(rights, range(len(rights)), return_dtype=pl.Int64),
        left=pl.col("lhs").rank("dense") - 1,
    )
    groups = rules.with_columns(group=pl.Series(_groups(rules, n))).partition_by("group")
    groups.sort(key=lambda group: -float(np.median(group["lift"].to_numpy())))
    names = [_name(group) for group in groups]
    cells = (
        pl.concat(group.with_columns(row=row) for row, group in enumerate(groups))
        .group_by("row", "column", maintain_order=True)
        .agg(pl.col("lift").median(), rules=pl.len())
    )
    numbers = cells["rules"].to_numpy()
    dots = go.Scatter(
        x=cells["column"].to_numpy(),
        y=cells["row"].to_numpy(),
        mode="markers",
        marker={
            "size": 8 + 20 * np.sqrt(numbers / numbers.max()),
            "opacity": 1,
            "line": {"width": 0},
            **lift_colours(cells["lift"].to_numpy()),
        },
        hovertext=[
            f"<b>{wrapped(names[row], 60, 6)}<br>→ {wrapped(rights[column], 60, 6)}</b><br>"
            f"rules {number:,}<br>median lift {lift:.3g}"
            for row, column, lift, number in cells.iter_rows()
        ],
        hoverinfo="text",
    )
    among = f" among the best {len(best):,} by {ranking}" * (len(best) < len(result))
    subset = portion(rules.height, len(result), "rules", f"the commonest right sides{among}")
    return figure(
        dots,
        "What leads to what",
        f"{subset} Larger dots stand for more rules.",
        330 + 36 * len(names),
        xaxis={**_ticks(rights.to_list(), 26), "tickangle": -90, "title": "... also hold"},
        yaxis={**_ticks(names, 68), "autorange": "reversed", "title": "Baskets with ..."},
    )


def _commonest(values: pl.Series) -> pl.Series:
    """The distinct values, by falling number and then by first appearance."""
    tally = values.to_frame("value").group_by("value", maintain_order=True).len()
    return tally.sort("len", descending=True, maintain_order=True)["value"]


def _groups(rules: pl.DataFrame, n: int) -> Ints:
    """Each rule's group. A left side with no rule for some right side has a lift of 1 there."""
    left, column = rules["left"].to_numpy(), rules["column"].to_numpy()
    if left.max() < n:
        return left
    lifts = np.zeros((left.max() + 1, column.max() + 1))
    lifts[left, column] = np.log(np.clip(rules["lift"].to_numpy(), 1e-3, 1e9))
    n_groups = min(n, len(np.unique(lifts, axis=0)))
    with warnings.catch_warnings(action="ignore"):  # A cluster that ends up empty does no harm.
        _, clusters = kmeans2(lifts, n_groups, minit="++", seed=0)
    return np.asarray(clusters[left])


def _name(group: pl.DataFrame) -> str:
    if group["lhs"].n_unique() == 1:
        return str(group["lhs"][0])
    items = _commonest(group["items"].explode())
    some = f" on {len(items):,} items, such as" if len(items) > _NAMED_ITEMS else ":"
    return f"{group.height:,} rules{some} {', '.join(plain_labels(items.head(_NAMED_ITEMS)))}"


def _ticks(names: list[str], width: int) -> dict[str, Any]:
    texts = [wrapped(name, width) for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": texts,
        "tickfont": {"size": 11},
        "zeroline": False,
    }
