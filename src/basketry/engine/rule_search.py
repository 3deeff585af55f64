"""The search for the rules of given itemsets, in steps that threads can share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from basketry.engine.columns import Chunk, Ragged
from basketry.engine.counting import RowIndex
from basketry.engine.rule_kernel import (
    BLOCK,
    CURSOR,
    ENTRY,
    RuleColumns,
    RuleTask,
    Workspace,
    write_rules,
)
from basketry.engine.side_counts import SideCounter, side_counter
from basketry.engine.spans import Ints

_STEP_RULES = 1 << 15
_ITEMS_PER_SIDE = 10


def stack_size(longest: int, max_rhs: int) -> int:
    """The most entries that the stack holds for itemsets of this length."""
    return (longest + 1) * (min(max_rhs, longest) + 1) + 1


@dataclass(eq=False)
class RuleSearch:
    """Chunks have `lhs`, `rhs`, `count`, `lhs_count` and `rhs_count`, itemset by itemset."""

    task: RuleTask
    space: Workspace
    counter: SideCounter | None

    @classmethod
    def of(cls, task: RuleTask, baskets: RowIndex | None = None) -> Self:
        """Sides that the index lacks are counted in `baskets`. Without them it must lack none."""
        index = task.sets
        longest = int(np.diff(index.offsets).max(initial=0))
        blocks = longest // BLOCK + 1
        space = Workspace(
            cursor=np.zeros(1, CURSOR),
            stack=np.empty(stack_size(longest, task.max_rhs), ENTRY),
            masks=np.empty((min(task.max_rhs, longest) + 1) * blocks, np.int64),
            items=np.zeros(blocks * BLOCK, index.items.dtype),
            side=np.empty(longest, index.items.dtype),
        )
        space.cursor["stop"] = len(index.counts)
        return cls(task, space, None if baskets is None else side_counter(baskets))

    @property
    def remaining(self) -> float:
        cursor = self.space.cursor[0]
        itemsets = cursor["stop"] - cursor["next"] + (cursor["top"] > cursor["floor"])
        return int(itemsets) / max(len(self.task.sets.counts), 1)

    def advance(self) -> Chunk | None:
        items = self.space.items
        room = _STEP_RULES * _ITEMS_PER_SIDE + len(items)
        out = RuleColumns(
            lhs_offsets=np.empty(_STEP_RULES + 1, np.int64),
            lhs=np.empty(room, items.dtype),
            rhs_offsets=np.empty(_STEP_RULES + 1, np.int64),
            rhs=np.empty(room, items.dtype),
            counts=np.empty(_STEP_RULES, np.int64),
            lhs_counts=np.empty(_STEP_RULES, np.int64),
            rhs_counts=np.empty(_STEP_RULES, np.int64),
        )
        out.lhs_offsets[0] = out.rhs_offsets[0] = 0
        rows = write_rules(self.task, self.space, self.counter, out)
        if not rows:
            return None
        return {
            "lhs": Ragged(_cut(out.lhs_offsets, rows + 1), _cut(out.lhs, out.lhs_offsets[rows])),
            "rhs": Ragged(_cut(out.rhs_offsets, rows + 1), _cut(out.rhs, out.rhs_offsets[rows])),
            "count": _cut(out.counts, rows),
            "lhs_count": _cut(out.lhs_counts, rows),
            "rhs_count": _cut(out.rhs_counts, rows),
        }

    def split(self) -> Self | None:
        """Give up half of the untouched itemsets, or else the lower part of the stack."""
        mine = self.space.cursor[0]
        untouched, floor, top = mine["stop"] - mine["next"], mine["floor"], mine["top"]
        if untouched + top - floor < 2:
            return None
        space = Workspace(*(array.copy() for array in self.space))
        theirs = space.cursor[0]
        if untouched:
            mine["stop"] = theirs["next"] = mine["next"] + untouched // 2
            theirs["top"] = floor
        else:
            # The waiting rules of the least size lead to about as many as the one being grown.
            sizes = space.stack["rhs_size"][floor : top - 1]
            mine["floor"] = theirs["top"] = floor + np.count_nonzero(sizes == sizes[0])
        counter = None if self.counter is None else side_counter(self.counter.baskets)
        return replace(self, space=space, counter=counter)


def _cut(buffer: Ints, size: int) -> Ints:
    """The start of a buffer. The rest is freed, which a view would not do."""
    buffer.resize(size, refcheck=False)
    return buffer
