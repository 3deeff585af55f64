"""Cube gradients: neighbouring cells whose figures differ by a ratio.

Two cells are neighbours when they agree in all dimensions but one. So for each dimension, the cells
are grouped by the others, and each group holds at most one parent and its children.
"""

from collections.abc import Generator, Sequence
from numbers import Real

import numpy as np

from basketry.apply.cubes.grouping import equal_rows
from basketry.arguments import one_of
from basketry.engine.columns import Chunk, Ragged, offsets_of, slices_of
from basketry.engine.spans import Floats, Ints
from basketry.errors import BasketryError
from basketry.mining.resources import Resources
from basketry.mining.streams import Stream
from basketry.results.cubes import RELATIONS, Cube, Gradients

_PAIRS_AT_ONCE = 1 << 18
_ONLY_LARGEST = "Only the largest cells were compared. For all, give the cube a min_count."


def gradients(
    cube: Cube,
    ratio: float,
    by: str | None,
    relations: str | Sequence[str],
    where: str | None,
    memory_limit: int | str | None,
) -> Stream[Gradients]:
    """See `Cube.gradients`."""
    by = _checked_figure(cube, ratio, by)
    named = relations if isinstance(relations, list | tuple | set) else [relations]
    asked = [one_of("relations", name, RELATIONS) for name in named]
    is_wanted, lengths = np.isin(RELATIONS, asked), cube.chunk["items"].lengths
    is_probe = np.full(len(cube), where is None)
    if where is not None:
        numbered = cube.with_chunk({**cube.chunk, "row": np.arange(len(cube))})
        is_probe[numbered.filter(where).chunk["row"]] = True

    def steep(cells: Ints, others: Ints) -> Chunk:
        steps = lengths[others] - lengths[cells] + 1
        rising, falling = _ratios(cube, by, cells, others)
        differs = (rising >= ratio) | (falling >= ratio) | (rising < 0)
        kept = np.flatnonzero(differs & is_wanted[steps] & (cells != others))
        columns = {"relation": np.array(RELATIONS)[steps[kept]], "ratio": rising[kept]}
        for side, rows in (("lhs", cells[kept]), ("rhs", others[kept])):
            columns[side] = cube.chunk["items"][rows]
            columns[f"{side}_value"] = cube.chunk[by][rows]
            columns[f"{side}_count"] = cube.chunk["count"][rows]
        return columns

    def chunks() -> Generator[Chunk]:
        coordinates = cube.coordinates()
        for axis in range(coordinates.shape[1]):
            families = _families(coordinates, axis)
            probes = families.keep_values(is_probe[families.values])
            if "sibling" in asked:
                yield from (steep(*pairs) for pairs in _across(probes, families))
                continue
            # A family may be large, so siblings are not formed only to be dropped.
            is_parent = coordinates[:, axis] < 0
            for side in (is_parent, ~is_parent):
                starts = probes.keep_values(side[probes.values])
                ends = families.keep_values(~side[families.values])
                yield from (steep(*pairs) for pairs in _across(starts, ends))

    nothing = np.empty(0, np.int64)
    settings = {
        "min_count": cube.settings["min_count"],
        "figure": by,
        "ratio": ratio,
        "where": where,
    }
    notes = (_ONLY_LARGEST,) if cube.settings.get("top") else ()
    none = steep(nothing, nothing)
    return Stream(
        Gradients(none, cube.labels, cube.total, settings, notes, attributes=cube.attributes),
        chunks,
        Resources.of(1, memory_limit, False).memory_limit,
        ways_out=lambda: "To get fewer, raise `ratio` or min_count, or choose cells with `where`.",
        why_empty=lambda: f"No neighbours differ {ratio:g}-fold in {by}. Try a lower `ratio`.",
    )


def _checked_figure(cube: Cube, ratio: object, by: str | None) -> str:
    if isinstance(ratio, bool) or not isinstance(ratio, Real) or not float(ratio) >= 1:
        raise BasketryError(
            f"ratio must be 1 or more, got {ratio!r}. ratio=2 finds both doubles and halves."
        )
    if cube.settings.get("kind") == "closed":
        raise BasketryError("A closed cube lacks many neighbours. For gradients, use kind='all'.")
    figures = [name for name in ("avg", "sum", "count") if name in cube.chunk]
    return figures[0] if by is None else one_of("by", by, figures)


def _families(coordinates: Ints, axis: int) -> Ragged:
    """The groups of two or more cells that agree in every other dimension."""
    others = coordinates.T.copy()
    others[axis] = 0
    groups = equal_rows(list(others))
    return groups[np.flatnonzero(groups.lengths > 1)]


def _across(starts: Ragged, ends: Ragged) -> Generator[tuple[Ints, Ints]]:
    """Each value of a list in `starts` with each of the same list in `ends`, in batches."""
    family = starts.owners()
    offsets = offsets_of(ends.lengths[family])
    for first, stop in slices_of(Ragged(offsets, range(offsets[-1])), _PAIRS_AT_ONCE):
        others = ends[family[first:stop]]
        yield np.repeat(starts.values[first:stop], others.lengths), others.values


def _ratios(cube: Cube, by: str, cells: Ints, others: Ints) -> tuple[Floats, Floats]:
    """The neighbours' figures over the cells', and the reverse, each by a single division."""
    figures = cube.chunk["sum" if by == "avg" else by]
    above, below = figures[others].astype(np.float64), figures[cells].astype(np.float64)
    if by != "count":
        # A cell with no value has no figure, and ends as 0 / 0.
        known = cube.chunk["known"]
        of_cells, of_others = known[cells], known[others]
        above *= of_cells if by == "avg" else of_cells > 0
        below *= of_others if by == "avg" else of_others > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        return above / below, below / above
