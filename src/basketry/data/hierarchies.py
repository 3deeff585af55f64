"""Reads `taxonomy=`: level columns, child-to-parent pairs or digit codes, and lists of these."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, count
from os import PathLike
from os.path import isfile
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry.data.attributes import (
    attribute_sources,
    item_keys,
    item_rows,
    read_keyed_table,
    with_columns,
)
from basketry.data.cells import per_line
from basketry.data.encoding import MISSING, as_labels, gather, look_up, positions_in
from basketry.data.files import explaining_faults
from basketry.data.frames import as_series, as_table
from basketry.data.model import Transactions
from basketry.data.options import Options, listed
from basketry.data.tables import Table, name_key, tidied
from basketry.data.taxonomy import ITEM_LEVEL, Taxonomy
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

MOST_LEVELS = 64

_DIGITS = re.compile(r"digits(?::([1-9]\d*(?:,[1-9]\d*)*))?")
_FILE_NAME = re.compile(r".*\.(csv|tsv|txt|parquet|xlsx?|jsonl?|gz|zip|zst)", re.IGNORECASE)
_FORMS = (
    "columns of the attributes from the top down, like ['department', 'category'], a dict or "
    "table of child and parent, 'digits', or a list of these for several hierarchies"
)


class _Pairs(NamedTuple):
    children: pl.Series
    parents: pl.Series


def with_levels_from_lines(options: Options, lines: Table) -> Options:
    """The options, asking for each item's commonest value in the level columns that `lines` has."""
    names = (name for own in _hierarchies(options.taxonomy) if _is_columns(own) for name in own)
    levels = {name: f'mode("{name}")' for name in names if lines.has(name)}
    if not levels:
        return options
    return replace(options, attributes=[levels, *attribute_sources(options.attributes)])


def with_taxonomy(tx: Transactions, options: Options) -> Transactions:
    """Add the taxonomy. The levels of one that is not made of attributes become attributes."""
    sources = _hierarchies(options.taxonomy)
    paths: list[pl.Series] = []
    hierarchies: list[range] = []
    for number, source in enumerate(sources, 1):
        if _is_columns(source):
            own = [_level_column(tx, name) for name in source]
        else:
            own = _paths_of(tx, _pairs_of(tx, source, options), alone=len(sources) == 1)
            own = _named(own, tx, "" if number == 1 else f"_{number}")
            tx = with_columns(tx, [column.cast(pl.String) for column in own])
        hierarchies.append(range(len(paths), len(paths) + len(own)))
        paths += own
    if len(sources) == 1 and not _is_columns(sources[0]):
        return replace(tx, taxonomy=Taxonomy.from_paths(paths, hierarchies, tx.labels))
    _check_levels([column.name for column in paths])
    levels = [[*own, len(paths)] for own in hierarchies]
    paths.append(tx.labels.alias(ITEM_LEVEL))
    return replace(tx, taxonomy=Taxonomy.from_paths(paths, levels, tx.labels))


def _hierarchies(taxonomy: Any) -> list[Any]:
    """Each hierarchy, with columns as a list of names."""
    if not isinstance(taxonomy, list | tuple):
        return [] if taxonomy is None else [[taxonomy] if _is_column(taxonomy) else taxonomy]
    if not taxonomy:
        raise BasketryError(f"taxonomy must be {_FORMS}, got {taxonomy!r}.")
    if _is_columns(taxonomy):
        return [taxonomy]
    return [own for source in taxonomy for own in _hierarchies(source)]


def _is_column(source: Any) -> bool:
    if not isinstance(source, str):
        return False
    if _DIGITS.fullmatch(source) or _FILE_NAME.fullmatch(source):
        return False
    # A plain word names a column, even if the working folder has a file of that name.
    return not (re.search(r"[./\\]", source) and isfile(source))  # noqa: PTH113 (never raises)


def _is_columns(source: Any) -> bool:
    return isinstance(source, list | tuple) and all(map(_is_column, source))


def _check_levels(names: list[str]) -> None:
    keys = [name_key(name) for name in names]
    if repeated := [name for name in names if keys.count(name_key(name)) > 1]:
        raise BasketryError(f"The taxonomy has the level {repeated[0]!r} twice. Name it once.")
    if len(names) >= MOST_LEVELS:
        raise _too_deep()


def _too_deep() -> BasketryError:
    return BasketryError(f"A taxonomy can have up to {MOST_LEVELS} levels, and this one has more.")


def _level_column(tx: Transactions, name: str) -> pl.Series:
    if (column := tx.attribute(name)) is not None:
        return as_labels(column).alias(column.name)
    columns = [] if tx.attributes is None else tx.attributes.columns
    known = f"They are {listed(columns)}" if columns else "Pass attributes= too"
    raise BasketryError(f"taxonomy names {name!r}, which is not among the attributes. {known}.")


def _named(paths: list[pl.Series], tx: Transactions, suffix: str) -> list[pl.Series]:
    """The columns as level1, level2, ..., clear of the names of other attributes."""
    taken = set() if tx.attributes is None else set(map(name_key, tx.attributes.columns))
    taken -= set() if tx.taxonomy is None else set(tx.taxonomy.levels)
    while any(f"level{depth + 1}{suffix}" in taken for depth in range(len(paths))):
        suffix += "_"
    return [column.alias(f"level{depth}{suffix}") for depth, column in enumerate(paths, 1)]


def _pairs_of(tx: Transactions, source: Any, options: Options) -> _Pairs:
    if isinstance(source, str) and (digits := _DIGITS.fullmatch(source)):
        return _digit_pairs(item_keys(tx).filter(~tx.is_dimension), digits[1])
    if isinstance(source, Mapping) or (hasattr(source, "iloc") and source.ndim == 1):
        pairs = list(source.items())
        for child, parent in pairs:
            if isinstance(parent, list | tuple | set | Mapping):
                raise BasketryError(
                    f"A taxonomy maps each child to one parent, like {{'jacket': 'clothes'}}, but "
                    f"{child!r} has {parent!r:.60}. If these are its children, turn the dict "
                    "around. For alternative hierarchies pass a list of them."
                )
        return _Pairs(*(_tidy(as_series(pair[side] for pair in pairs)) for side in (0, 1)))
    return _table_pairs(tx, source, options)


def _table_pairs(tx: Transactions, source: Any, options: Options) -> _Pairs:
    if not isinstance(source, str | PathLike) and as_table(source, records=False) is None:
        raise BasketryError(f"taxonomy must be {_FORMS}, got {source!r:.60}.")
    with explaining_faults(source):
        lines = read_keyed_table(source, replace(options, item="child"))
    names = lines.frame.columns
    if len(names) > 2 and "parent" in map(name_key, names[1:]):
        names = [names[0], next(name for name in names if name_key(name) == "parent")]
    if len(names) != 2:
        raise BasketryError(
            f"A taxonomy table needs two columns, child and parent, got {listed(names)}. Pass "
            "a table with a column for each level as attributes, and its levels as taxonomy."
        )
    found = _Pairs(*(per_line(lines, name, _tidy(lines.coded(name).values)) for name in names))
    if lines.grid is not None and name_key(names[1]) != "parent":
        known = pl.concat([own.cast(pl.String) for own in (item_keys(tx), tx.labels, *found)])
        if known.is_in(names).any():
            raise BasketryError(
                f"The taxonomy's first row, {listed(names)}, looks like a child and its parent. "
                "Put a header above it: child,parent."
            )
    return found


def _tidy(values: pl.Series) -> pl.Series:
    labels = as_labels(values.fill_nan(None) if values.dtype.is_float() else values)
    return tidied(labels).replace("", None) if labels.dtype == pl.String else labels


def _digit_pairs(keys: pl.Series, widths: str | None) -> _Pairs:
    """112 under 11* under 1**. `widths` says how many digits each level of groups adds."""
    codes = keys.cast(pl.String)
    lengths = codes.str.strip_chars_end("*").str.len_chars().to_numpy()
    longest = int(codes.str.len_chars().to_numpy().max(initial=0))
    ends = list(accumulate(map(int, widths.split(",")))) if widths else range(1, longest)
    if len(ends) >= MOST_LEVELS:
        raise _too_deep()
    parents = pl.repeat(None, len(codes), dtype=pl.String, eager=True)
    frames = []
    for end in ends:
        groups = codes.str.head(end).str.pad_end(longest, "*")
        goes_on = pl.Series(lengths > end)
        frames.append(pl.DataFrame({"child": groups, "parent": parents}).filter(goes_on))
        parents = groups.zip_with(goes_on, parents)
    return _Pairs(*pl.concat([*frames, pl.DataFrame({"child": codes, "parent": parents})]))


def _several_parents(child: Any, parents: list[Any]) -> BasketryError:
    return BasketryError(
        f"The taxonomy gives {child!r} the parents {listed(parents, 5)}, and a hierarchy allows "
        "one. For alternative hierarchies pass a list of them. For groups that share a name, pass "
        "a column for each level as attributes, and name those columns."
    )


def _paths_of(tx: Transactions, pairs: _Pairs, *, alone: bool) -> list[pl.Series]:
    """The names on each item's path by depth. In a hierarchy that stands `alone`, with its own."""
    names, parents = _forest(pairs)
    keys, nodes = item_keys(tx), item_rows(tx, names)
    if len(nodes) and len(names) and (nodes == MISSING).all():
        raise BasketryError(
            f"No item is in the taxonomy: items look like {listed(keys[:3].to_list())}, but its "
            f"children like {listed(pairs.children[:3].to_list())}. It maps child to parent."
        )
    if not alone and (sold := np.intersect1d(nodes[nodes != MISSING], parents)).size:
        raise BasketryError(
            f"{names[int(sold[0])]!r} is both an item and a group, which works in a single "
            "hierarchy only. Rename the group."
        )
    # Items outside the forest join it as roots.
    outside = np.flatnonzero(nodes == MISSING)
    nodes[outside] = len(names) + np.arange(len(outside))
    is_numeric = all(own.dtype.is_integer() for own in (tx.labels, *pairs))
    names = pl.concat([names, keys.gather(outside).cast(pl.String)])
    names = names.cast(tx.labels.dtype, strict=False) if is_numeric and tx.keys is None else names
    parents = np.append(parents, np.full(len(outside), MISSING, np.int32))
    chain = [nodes if alone else parents[nodes]]
    while ((above := look_up(parents, chain[-1])) != MISSING).any():
        chain.append(above)
    upward = np.array(chain)
    steps = (upward != MISSING).sum(axis=0) - 1 - np.arange(len(chain))[:, None]
    downward = np.where(steps >= 0, np.take_along_axis(upward, np.maximum(steps, 0), 0), MISSING)
    return [gather(names, row) for row in downward]


def _forest(pairs: _Pairs) -> tuple[pl.Series, Ints]:
    """The distinct names, and the position of each one's parent."""
    frame = pl.DataFrame({"child": pairs.children, "parent": pairs.parents}).cast(pl.String)
    names = pl.concat(frame.get_columns()).drop_nulls().unique(maintain_order=True)
    frame = frame.drop_nulls().unique(maintain_order=True)
    if len(clashes := frame.filter(pl.col("child").is_duplicated())):
        child = clashes["child"][0]
        raise _several_parents(child, clashes.filter(child=child)["parent"].to_list())
    parents = np.full(len(names), MISSING, np.int32)
    parents[positions_in(frame["child"], names)] = positions_in(frame["parent"], names)
    _check_for_cycles(names, parents)
    return names, parents


def _check_for_cycles(names: pl.Series, parents: Ints) -> None:
    """Jump twice as far up each time. Whatever outlasts the number of nodes is on a cycle."""
    reached, is_too_deep = parents, False
    for doublings in count():
        if (reached == MISSING).all():
            break
        is_too_deep = 2**doublings >= MOST_LEVELS
        if 2**doublings > len(parents):
            cycle = [int(reached[reached != MISSING].min())]
            while (above := int(parents[cycle[-1]])) != cycle[0]:
                cycle.append(above)
            shown = " -> ".join(map(repr, names.gather([*cycle, cycle[0]][:20])))
            raise BasketryError(
                f"The taxonomy has a cycle: {shown}{' -> ...' * (len(cycle) >= 20)}. Remove one of "
                "these links. A top group has no entry, or an empty parent."
            )
        reached = look_up(reached, reached)
    if is_too_deep:
        raise _too_deep()
