"""Patterns as a network: items are boxes, and each pattern is a dot between them.

Items are first placed so that distances on the page follow distances in the network. Each then
takes the nearest free cell of a grid, and dots take spots between its rows, so nothing overlaps.
"""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from basketry.engine.spans import Floats
from basketry.report.choosing import items_of, ranked, with_new_items
from basketry.report.plots import style
from basketry.results.basket_measures import all_items
from basketry.results.patterns import Patterns

_CELL = np.array([150, 92])
_NAME_WIDTH, _NAME_LINES = 17, 3
_CHARACTER = np.array([7.0, 14.5])  # In pixels, at the size of the names.
_CELLS_PER_ITEM = 1.35
_SPOTS_PER_CELL = 4
_MOST_CANDIDATES = 100_000


def graph(result: Patterns, n: int, by: str | None) -> Any:
    best, ranking = ranked(result, _MOST_CANDIDATES, by)
    if len(best) > n:
        best = best.take(np.array(with_new_items(all_items(best.chunk), n)))
    sets = all_items(best.chunk)
    codes, members = np.unique(sets.values, return_inverse=True)
    holds = np.zeros((len(best), len(codes)))
    holds[sets.owners(), members] = 1
    boxes, dots, size = _placed(holds)
    names = [style.lines_of(name, _NAME_WIDTH, _NAME_LINES) for name in best.labels.gather(codes)]
    arrows = []
    for row, item in zip(*np.nonzero(holds), strict=True):
        is_right = "rhs" in best.chunk and codes[item] in items_of(best.chunk["rhs"], row)
        arrows.append(_arrow(dots[row], boxes[item], names[item], is_right))
    labels = map(_box, boxes, names, best.labels.gather(codes))
    subset = f"the best by {ranking} that each add an item"
    hidden = {"visible": False, "constrain": "domain"}
    return style.figure(
        _dots(best, dots),
        "How items connect",
        f"{style.portion(len(best), len(result), result.noun, subset)} Larger dots are commoner.",
        int(size[1]) + style.TITLE_HEIGHT + 20,
        width=max(int(size[0]) + 120, 860),
        xaxis={**hidden, "range": [0, size[0]]},
        yaxis={**hidden, "range": [size[1], 0], "scaleanchor": "x"},
        annotations=[*arrows, *labels],
    )


def _placed(holds: Floats) -> tuple[Floats, Floats, Floats]:
    """The centres of the items and of the patterns, and the size of the whole, in pixels."""
    n_patterns, n_items = holds.shape
    cells = max(_CELLS_PER_ITEM * n_items, n_patterns / _SPOTS_PER_CELL)
    across = math.ceil(math.sqrt(cells * 0.65))
    down = math.ceil(cells / across)
    spread = _spread(shortest_path(holds.T @ holds, unweighted=True))
    wanted = (
        (spread - spread.min(axis=0)) / (np.ptp(spread, axis=0) + 1e-9) * [across - 1, down - 1]
    )
    boxes = _nearest_free(wanted, np.arange(across), np.arange(down))
    between = np.arange(down + 1) - 0.5
    spots = np.arange(-1, across * _SPOTS_PER_CELL - 2) / _SPOTS_PER_CELL
    dots = _nearest_free(holds @ boxes / holds.sum(axis=1, keepdims=True), spots, between)
    margin = np.array([0.5, 0.7])
    return (boxes + margin) * _CELL, (dots + margin) * _CELL, np.array([across, down + 0.4]) * _CELL


def _spread(steps: Floats) -> Floats:
    """Points whose distances are near `steps`, by stress majorisation. Near pairs count most."""
    steps = np.where(np.isinf(steps), steps[np.isfinite(steps)].max() + 2, steps)
    weights = np.where(steps > 0, 1 / np.maximum(steps, 1) ** 2, 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)

    def settled(seed: int) -> Floats:
        points = np.random.default_rng(seed).normal(size=(len(steps), 2))
        for _ in range(200):
            pulls = weights * steps / np.maximum(cdist(points, points), 1e-9)
            points = inverse @ (np.diag(pulls.sum(axis=1)) - pulls) @ points
        return points

    return min(map(settled, range(4)), key=lambda p: (weights * (cdist(p, p) - steps) ** 2).sum())


def _nearest_free(wanted: Floats, xs: Any, ys: Any) -> Floats:
    places = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    return np.asarray(places[linear_sum_assignment(cdist(wanted, places, "sqeuclidean"))[1]], float)


def _dots(shown: Patterns, places: Floats) -> Any:
    counts = shown.values("count")
    colours = {"color": style.ACCENT}
    if "lhs" in shown.chunk:
        colours = style.lift_colours(shown.values("lift"))
    return go.Scatter(
        x=places[:, 0],
        y=places[:, 1],
        mode="markers",
        marker={"size": 11 + 11 * np.sqrt(counts / max(counts.max(), 1)), "opacity": 1, **colours},
        hovertext=style.descriptions(shown),
        hoverinfo="text",
    )


def _arrow(dot: Floats, box: Floats, lines: list[str], has_head: bool) -> dict[str, Any]:
    """From a dot to the edge of a box."""
    half = (_CHARACTER * [max(map(len, lines)), len(lines)] + 10) / 2
    end = box + (dot - box) / (np.abs(dot - box) / half).max() if has_head else box
    return {
        **dict(zip(("x", "y", "ax", "ay"), (*end, *dot), strict=True)),
        "axref": "x",
        "ayref": "y",
        "text": "",
        "arrowhead": 2 if has_head else 0,
        "arrowsize": 1.3,
        "arrowwidth": 1.2,
        "arrowcolor": style.SOFT if has_head else style.GREY,
        "startstandoff": 8,
    }


def _box(centre: Floats, lines: list[str], label: object) -> dict[str, Any]:
    return {
        "x": centre[0],
        "y": centre[1],
        "text": "<br>".join(map(style.as_text, lines)),
        "hovertext": style.wrapped(label, 60, 6),
        "showarrow": False,
        "xanchor": "center",
        "yanchor": "middle",
        "font": {"size": 11},
        "bgcolor": style.PALE,
        "bordercolor": "#b5d6d4",
        "borderpad": 3,
    }
