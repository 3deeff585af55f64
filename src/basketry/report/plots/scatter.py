"""Support against confidence, coloured by lift."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from basketry.report.choosing import ranked
from basketry.report.plots.style import ACCENT, descriptions, figure, lift_colours, portion
from basketry.results.patterns import Patterns

_MOST_WITHOUT_WEBGL = 5000


def scatter(result: Patterns, n: int, by: str | None) -> Any:
    """Patterns that have no confidence are drawn by their length."""
    best, ranking = ranked(result, n, by)
    shown = best.take(np.arange(len(best))[::-1])  # The best are drawn last, on top.
    is_rules = "confidence" in result.measures
    dots = (go.Scatter if len(shown) <= _MOST_WITHOUT_WEBGL else go.Scattergl)(
        x=shown.values("support"),
        y=shown.values("confidence" if is_rules else "length"),
        mode="markers",
        marker={
            "size": 9 if len(shown) <= 300 else 6,
            "opacity": 0.85,
            **(lift_colours(shown.values("lift")) if is_rules else {"color": ACCENT}),
        },
        hovertext=descriptions(shown),
        hoverinfo="text",
    )
    support = f"Support (share of all {result.counted}s)"
    return figure(
        dots,
        "Support, confidence and lift" if is_rules else "Support and length",
        portion(len(shown), len(result), result.noun, f"the best by {ranking}"),
        560,
        xaxis={"title": support, "type": "log", "tickformat": ".2~p"},
        yaxis={"title": "Confidence", "tickformat": ".0%"}
        if is_rules
        else {"title": "Items", "dtick": 1},
    )
