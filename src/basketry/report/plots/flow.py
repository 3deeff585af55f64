"""Sequences as a flow diagram: each pattern is a band through its events, as wide as its count."""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb, qualitative

from basketry.errors import BasketryError
from basketry.report.choosing import ranked
from basketry.report.plots.style import ACCENT, descriptions, figure, portion, wrapped
from basketry.results.patterns import Patterns


def flow(result: Patterns, n: int, by: str | None) -> Any:
    steps = result
    if "sequence" in result.chunk:
        steps = result.take(np.flatnonzero(result.chunk["sequence"].lengths > 1))
    if not steps:
        raise BasketryError(
            "A flow needs patterns of two events or more, and these have one. "
            "Mine with min_length=2 or a lower threshold."
        )
    shown, ranking = ranked(steps, n, by)
    nodes: dict[tuple[int, tuple[Any, ...]], int] = {}
    tints: dict[int, str] = {}
    links = []
    for pattern, text in zip(shown, descriptions(shown), strict=True):
        events = pattern.get("sequence") or [*pattern["lhs"], pattern["rhs"]]
        path = [nodes.setdefault((at, tuple(one)), len(nodes)) for at, one in enumerate(events)]
        tint = tints.setdefault(path[0], _tint(len(tints)))
        links += [(*ends, pattern["count"], tint, text) for ends in pairwise(path)]
    fields = zip(("source", "target", "value", "color", "customdata"), zip(*links), strict=True)  # noqa: B905
    bands = go.Sankey(
        node={
            "label": [wrapped(", ".join(map(str, event)), 28, 3) for _, event in nodes],
            "color": ACCENT,
            "pad": 30,
            "thickness": 12,
            "line": {"width": 0},
            "align": "left",
            "hoverinfo": "none",
        },
        link={**dict(fields), "hovertemplate": "%{customdata}<extra></extra>"},
    )
    subset = portion(
        len(shown), len(result), result.noun, f"the best by {ranking} with a next step"
    )
    tallest = np.bincount([at for at, _ in nodes]).max()
    subtitle = f"{subset} A sequence can follow several bands."
    return figure(bands, "What comes next", subtitle, max(420, 120 + 52 * int(tallest)))


def _tint(number: int) -> str:
    red, green, blue = hex_to_rgb(qualitative.T10[number % len(qualitative.T10)])
    return f"rgba({red},{green},{blue},0.35)"
