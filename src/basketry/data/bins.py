"""Ranges that turn a numeric column into a few items."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from basketry.arguments import number
from basketry.data.options import is_count
from basketry.engine.spans import Floats
from basketry.errors import BasketryError


def bin_labels(values: pl.Series, counts: npt.NDArray[Any], rule: Any, column: str) -> pl.Series:
    """The range of each distinct value, such as '[30, 50)', given how often each occurs."""
    numbers = values.cast(pl.Float64).to_numpy()
    known = np.isfinite(numbers)
    if np.isinf(numbers).any():
        raise BasketryError(f"Column {column!r} has an infinite value, which fits no bin.")
    distinct, inverse = np.unique(numbers[known], return_inverse=True)
    match {"quantiles": rule} if is_count(rule) else rule:
        case {"quantiles": n_bins, **others} if is_count(n_bins) and not others:
            bins, names = _by_quantiles(distinct, np.bincount(inverse, counts[known]), n_bins)
        case {"width": width, **others} if _is_finite(width) and width > 0 and not others:
            bins, names = _by_width(distinct, width)
        case _:
            bins, names = _by_edges(distinct, _checked_edges(rule, column))
    labels = pl.Series(names, dtype=pl.String).gather(bins[inverse])
    return labels.clear(len(values)).scatter(np.flatnonzero(known), labels)


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(number("bins", value))


def _checked_edges(rule: Any, column: str) -> list[float]:
    if isinstance(rule, Iterable) and not isinstance(rule, str | Mapping):
        edges = [edge for edge in rule if edge not in (-math.inf, math.inf)]
        if edges and all(map(_is_finite, edges)) and all(a < b for a, b in pairwise(edges)):
            return edges
    raise BasketryError(
        f"The bins of {column!r} must be rising edges like [18, 65], a number of quantiles like "
        f"4, or a width like {{'width': 10}}, got {rule!r:.60}."
    )


def _by_edges(values: Floats, edges: list[float]) -> tuple[npt.NDArray[Any], list[str]]:
    names = [f"(-inf, {_shown(edges[0])})", *map(_range, pairwise([*edges, math.inf]))]
    return np.searchsorted(edges, values, side="right"), names


def _by_width(values: Floats, width: float) -> tuple[npt.NDArray[Any], list[str]]:
    # Rounded first, so that 0.3 falls in [0.3, 0.4) although 0.3 / 0.1 is just under 3.
    steps, bins = np.unique(np.floor(np.round(values / width, 9)), return_inverse=True)
    return bins, [_range((step * width, (step + 1) * width)) for step in steps]


def _by_quantiles(
    values: Floats, counts: npt.NDArray[Any], n_bins: int
) -> tuple[npt.NDArray[Any], list[str]]:
    """Bins of about equal counts.

    A value that fills more than a bin (the zeros of a mostly-zero column) gets its own, and the
    rest share the others. Plain quantiles would all fall on that value.
    """
    if len(values) <= n_bins:
        return np.arange(len(values)), list(map(_shown, values))
    heavy = counts > counts.sum() / n_bins
    light = np.where(heavy, 0, counts)
    middles = np.cumsum(light) - light / 2
    shares = np.floor(middles * (n_bins - heavy.sum()) / light.sum())
    opens = np.r_[True, (np.diff(shares) > 0) | heavy[1:] | heavy[:-1]]
    names = []
    for start, stop in pairwise([*np.flatnonzero(opens), len(values)]):
        if stop - start == 1:
            names.append(_shown(values[start]))
        elif stop < len(values):
            names.append(_range((values[start], values[stop])))
        else:
            names.append(f"[{_shown(values[start])}, {_shown(values[-1])}]")
    return np.cumsum(opens) - 1, names


def _range(ends: tuple[float, float]) -> str:
    return f"[{_shown(ends[0])}, {_shown(ends[1])})"


def _shown(value: float) -> str:
    return f"{value + 0.0:.15g}"
