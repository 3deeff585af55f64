"""What the figures share: their look, and labels that stay text."""

import textwrap
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from basketry.engine.spans import Floats
from basketry.printable import printable
from basketry.results.patterns import Patterns
from basketry.results.wording import plain_labels, plain_lists

ACCENT, PALE, GREY, SOFT = "#0f7b7f", "#e1f1f0", "#9aabae", "#5a6b70"
RAMP = ["#f6c869", "#58b59b", "#1c7a96", "#2d2b6e"]
TITLE_HEIGHT = 100


def figure(traces: Any, title: str, subtitle: str, height: int, **layout: Any) -> Any:
    look = {
        "template": "plotly_white",
        "title": {
            "text": f"<b>{title}</b>",
            "subtitle": {"text": as_text(subtitle), "font": {"size": 12, "color": SOFT}},
            "x": 0.01,
            "y": 1 - 28 / height,
        },
        "height": height,
        "margin": {"l": 20, "r": 20, "t": TITLE_HEIGHT, "b": 20},
        "font": {"family": "Segoe UI, Helvetica, Arial, sans-serif", "size": 12},
        "hoverlabel": {"align": "left", "bgcolor": "white", "font": {"color": "black"}},
        "showlegend": False,
    }
    return go.Figure(traces, {**look, **layout})


def as_text(text: object) -> str:
    """Plotly reads tags and entities in all text, and formulas between dollar signs."""
    return escape(printable(str(text)), quote=False).replace("$", "&#36;")


def lines_of(text: object, width: int, most: int) -> list[str]:
    lines = textwrap.wrap(printable(str(text)), width) or ['""']
    return lines if len(lines) <= most else [*lines[: most - 1], f"{lines[most - 1]}…"]


def wrapped(text: object, width: int, most: int = 2) -> str:
    """Text in at most so many lines of so many characters."""
    return "<br>".join(map(as_text, lines_of(text, width, most)))


def portion(shown: int, total: int, noun: str, which: str) -> str:
    """Says how much of the whole a figure shows."""
    return (
        f"All {total:,} {noun}." if shown == total else f"{shown:,} of {total:,} {noun}: {which}."
    )


def lift_colours(lifts: Floats) -> dict[str, Any]:
    """The part of a marker that colours it by lift, on a scale of ratios."""
    positive = lifts[np.isfinite(lifts) & (lifts > 0)]
    low, high = (positive.min(), positive.max()) if len(positive) else (1, 1)
    ticks = _round_ticks(low, high)
    return {
        "color": np.log10(np.clip(np.nan_to_num(lifts), low, high)),
        "colorscale": RAMP,
        "colorbar": {
            "title": "Lift<br>&#160;",  # The empty line keeps it clear of the top tick.
            "tickvals": np.log10(ticks),
            "ticktext": [f"{tick:,.0f}" if tick >= 100 else f"{tick:.3g}" for tick in ticks],
            "thickness": 12,
            "outlinewidth": 0,
        },
    }


def _round_ticks(low: float, high: float) -> Floats:
    """The roundest numbers of which four lie in a range, or else its ends."""
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    for steps in (
        [1],
        [1, 2, 5],
        [1, 1.5, 2, 3, 5, 7],
        [1, 1.2, 1.4, 1.6, 1.8, 2, 2.5, *range(3, 10)],
    ):
        ticks = np.outer(powers, steps).ravel()
        if len(ticks := ticks[(ticks >= low) & (ticks <= high)]) >= 4:
            return ticks
    return np.unique([low, high])


def descriptions(result: Patterns) -> list[str]:
    """For each pattern, the text to show under the pointer."""
    sides, words = result.pattern_columns, plain_labels(result.labels)
    used = np.unique(np.concatenate([side.flattened().values for side in sides.values()]))
    words = words.scatter(used, [wrapped(word, 60, 4) for word in words.gather(used)])
    lines = []
    for name in result.columns:
        if (sets := sides.get(name)) is not None:
            lines.append("→ " * (name == "rhs") + "<b>" + plain_lists(sets, words) + "</b>")
        elif (column := result[name]).dtype.is_numeric():
            short = column.round_sig_figs(3) if column.dtype.is_float() else column
            lines.append(f"{name} " + short.cast(pl.String))
    frame = pl.DataFrame({str(place): line for place, line in enumerate(lines)})
    joined = pl.concat_str(pl.all(), separator="<br>", ignore_nulls=True)
    return frame.select(joined).to_series().to_list()
