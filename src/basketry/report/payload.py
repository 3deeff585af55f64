"""The data inside a report: tables of rules as columns, and the items that they name."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.mining.rules.verbs import rules as mine_rules
from basketry.printable import printable
from basketry.report.choosing import findings, ranked
from basketry.report.tree import Tree, has_levels, in_memory
from basketry.results.rules import Rules
from basketry.results.wording import json_labels

_FINDINGS = 6
_SIDES = ("lhs", "rhs")
_COUNTS = ("count", "lhs_count", "rhs_count")
_MOST_GROUP_RULES = 20_000


class _Table(NamedTuple):
    level: str
    rules: Rules
    """Best first."""
    nodes: Ints
    """The node of each item code."""
    remark: str


def payload(result: Rules, max_rules: int, by: str | None) -> dict[str, Any]:
    """What the page's script reads. It opens on the last table."""
    tree, (shown, ranking) = Tree.of(result), ranked(result, max_rules, by)
    remark = f"Ranked by {ranking}."
    if len(shown) < len(result):
        remark = f"This page holds the best {len(shown):,} of {len(result):,} rules, by {ranking}."
    tables = _tables(result, _Table("item", shown, tree.nodes, remark), tree)
    used = [table.nodes[table.rules.chunk[side].values] for table in tables for side in _SIDES]
    kept = tree.with_groups(np.unique(np.concatenate(used)))
    labels, parents = tree.labels.gather(kept), tree.parents[kept]
    as_json = json_labels(tree.labels).scatter(tree.nodes, json_labels(result.labels))
    return {
        "total": int(result.total),
        "labels": [printable(label) or '""' for label in labels.cast(pl.String)],
        "json": as_json.gather(kept).to_list(),
        "parents": np.where(parents == MISSING, -1, np.searchsorted(kept, parents)).tolist(),
        "tables": [_columns(table, kept) for table in tables],
        "mixesLevels": result.settings.get("levels") == "cross",
        "findings": findings(tables[-1].rules, _FINDINGS),
    }


def _tables(result: Rules, own: _Table, tree: Tree) -> list[_Table]:
    """The result's own rules, after those of the levels above."""
    if result.taxonomy is None or not result:
        return [own]
    names = [name.replace("_", " ") for name in result.taxonomy.levels]
    if result.settings.get("levels") == "each":
        levels = own.rules.values("level")
        return [
            own._replace(
                level=names[level - 1], rules=own.rules.take(np.flatnonzero(levels == level))
            )
            for level in np.unique(levels)
        ]
    upper = tree.levels if in_memory(result) and not has_levels(result) else {}
    groups = [_group_table(result, name.replace("_", " "), nodes) for name, nodes in upper.items()]
    return [*groups, own._replace(level=names[-1])]


def _group_table(result: Rules, level: str, standing: Ints) -> _Table:
    """The rules from one group to another that are as frequent as the result's."""
    assert result.data is not None
    least = max(int(result.chunk["count"].min()), 1)
    groups = result.data.recode(pl.Series(standing))
    found = mine_rules(groups, min_count=least, max_length=2, progress=False)
    shown, ranking = ranked(found, _MOST_GROUP_RULES, None)
    which = "All" if len(shown) == len(found) else f"The best {len(shown):,}"
    remark = (
        f"{which} rules from one {level} to another that hold in {least:,} baskets or more, "
        f"ranked by {ranking}."
    )
    return _Table(level, shown, groups.labels.to_numpy(), remark)


def _columns(table: _Table, kept: Ints) -> dict[str, Any]:
    rules = table.rules

    def side(sets: Ragged) -> dict[str, Any]:
        nodes = np.searchsorted(kept, table.nodes[sets.values])
        return {"lengths": sets.lengths.tolist(), "nodes": nodes.tolist()}

    extra = (rules[name] for name in rules.columns if name not in Rules.standard_columns)
    return {
        "level": table.level,
        "remark": table.remark,
        **{name: side(rules.chunk[name]) for name in _SIDES},
        **{name: rules.chunk[name].tolist() for name in _COUNTS},
        # As text, because JSON has no infinity.
        "extra": [
            [column.name, column.cast(pl.String).to_list()]
            for column in extra
            if column.dtype.is_numeric()
        ],
    }
