"""From one pattern to those of a result that are more specific, or more general."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, positions_in
from basketry.data.taxonomy import Taxonomy
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.results.patterns import Patterns


def drilled_rows(result: "Patterns", pattern: tuple[Any, ...], *, down: bool) -> Ints:
    """The rows that pair off with the pattern, side by side, each item with itself or a relative.

    The pattern is a row number, a row as a dict, or the labels of each side.
    """
    taxonomy = result.taxonomy
    names = list(result.pattern_columns)
    if taxonomy is None:
        raise BasketryError(
            "Drilling needs itemsets or rules that were mined with a taxonomy, as in "
            "rules(tx, levels='cross', ...)."
        )
    targets = _target_nodes(result, taxonomy, names, pattern)
    sides: list[Ragged] = [result.chunk[name] for name in names]
    rows = np.flatnonzero(
        np.all([side.lengths == len(own) for side, own in zip(sides, targets, strict=True)], 0)
    )
    differs = np.zeros(len(result), np.bool_)
    for side, target in zip(sides, targets, strict=True):
        nodes = taxonomy.item_nodes[side[rows].values].reshape(len(rows), len(target))
        differs[rows] |= ~np.isin(nodes, target).all(axis=1)
        rows = rows[_pair_off(nodes, _relatives(taxonomy, target, down=down))]
    return np.asarray(rows[differs[rows]])


def _target_nodes(
    result: "Patterns", taxonomy: Taxonomy, names: list[str], pattern: tuple[Any, ...]
) -> list[Ints]:
    match pattern:
        case [Integral() as number] if -len(result) <= int(number) < len(result):
            row = np.array([int(number) % len(result)])
            return [taxonomy.item_nodes[result.chunk[name][row].values] for name in names]
        case [Mapping() as cells] if all(name in cells for name in names):
            return [_nodes_named(taxonomy, cells[name]) for name in names]
        case [Integral()]:
            pass
        case [*sides] if len(sides) == len(names):
            return [_nodes_named(taxonomy, side) for side in sides]
    raise BasketryError(
        f"Name a pattern by its row number (below {len(result):,}), or by a list of labels for "
        f"{' and one for '.join(names)}. Got {pattern!r:.80}."
    )


def _nodes_named(taxonomy: Taxonomy, side: Any) -> Ints:
    labels = [side] if isinstance(side, str) or not isinstance(side, Iterable) else list(side)
    nodes = positions_in(pl.Series(list(map(str, labels)), dtype=pl.String), taxonomy.labels)
    if not labels or MISSING in nodes:
        wrong = labels[int(nodes.argmin())] if labels else labels
        raise BasketryError(
            f"{wrong!r} is no item or group. The labels are in the result's taxonomy.to_polars()."
        )
    return np.unique(nodes)


def _relatives(taxonomy: Taxonomy, target: Ints, *, down: bool) -> Ints:
    """By node and target: whether the node is the target, or else below or above it."""
    if down:
        return np.asarray(target == taxonomy.lineages[taxonomy.node_levels[target]].T)
    nodes = np.arange(len(taxonomy))[:, None]
    return np.asarray(taxonomy.lineages[:, target][taxonomy.node_levels] == nodes)


def _pair_off(nodes: Ints, relatives: Ints) -> Ints:
    """For each row of nodes, whether each can have a target of its own."""
    fits: Ints = np.asarray(np.asarray(relatives.any(axis=1))[nodes].all(axis=1))
    rows = np.flatnonzero(fits)
    links = relatives[nodes[rows]]
    fits[rows] = np.all(links.any(axis=1), axis=1)
    # With one link for each node, that settles it. Otherwise it takes a matching.
    is_open = fits[rows] & (links.sum(axis=(1, 2)) > nodes.shape[1])
    if is_open.any():
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import maximum_bipartite_matching

        cases, places = np.unique(links[is_open], axis=0, return_inverse=True)
        matched = [(maximum_bipartite_matching(csr_array(case)) >= 0).all() for case in cases]
        fits[rows[is_open]] = np.array(matched)[places.ravel()]
    return fits
