"""The search for the rules of given itemsets, in steps that threads can share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from basketry.engine.columns import Chunk, Ragged
from basketry.engine.counting import RowIndex
from basketry.engine.rule_kernel import (
    BATCH,
    BLOCK,
    CURSOR,
    RuleColumns,
    RuleTask,
    Workspace,
    write_rules,
)
from basketry.engine.side_counts import SideCounter, side_counter
from basketry.engine.spans import Ints

_STEP_RULES = 1 << 15
_ITEMS_PER_SIDE = 10


def workspace_bytes(longest: int, max_rhs: int) -> int:
    """About the most memory that splitting an itemset of this length takes."""
    return 16 * _stack_size(longest, max_rhs) + 4 * longest**2


def _stack_size(longest: int, max_rhs: int) -> int:
    return (longest + 1) * (min(max_rhs, longest) + 1) + BLOCK


@dataclass(eq=False)
class RuleSearch:
    """Chunks have `lhs`, `rhs`, `count`, `lhs_count` and `rhs_count`, itemset by itemset."""

    task: RuleTask
    space: Workspace
    sides: Ints | None
    counter: SideCounter | None

    rising_confidence: Callable[[], float] | None = None
    """Asked before each step for a least confidence that may be above the task's."""

    @classmethod
    def of(cls, task: RuleTask, sides: Ints | None = None, baskets: RowIndex | None = None) -> Self:
        """`sides` has the flags LEFT and RIGHT for each item, if some may not stand on both.

        Subsets that the task's sets lack are counted in `baskets`. Without them none may lack.
        """
        index = task.sets
        longest = int(np.diff(index.offsets).max(initial=0))
        blocks = max(longest - 1, 0) // BLOCK + 1
        n_entries, n_sizes = _stack_size(longest, task.max_rhs), min(task.max_rhs, longest) + 1
        space = Workspace(
            cursor=np.zeros(1, CURSOR),
            subsets=np.empty(BATCH * longest, np.int64),
            items=np.zeros(blocks * BLOCK, index.items.dtype),
            item_keys=np.empty(longest, np.int64),
            positions=np.empty(n_entries, np.int64),
            sizes=np.empty(n_entries, np.int64),
            masks=np.empty(n_sizes * blocks, np.int64),
            lhs_keys=np.empty(n_sizes, np.int64),
            siblings=np.empty(n_sizes, np.int64),
            side=np.empty((blocks + 1) * BLOCK, index.items.dtype),
        )
        space.cursor["stop"] = len(index.counts)
        return cls(task, space, sides, None if baskets is None else side_counter(baskets))

    @property
    def remaining(self) -> float:
        cursor = self.space.cursor[0]
        itemsets = cursor["stop"] - cursor["next"] + (cursor["top"] > cursor["floor"])
        return int(itemsets) / max(len(self.task.sets.counts), 1)

    def advance(self) -> Chunk | None:
        if self.rising_confidence is not None:
            least = max(self.task.min_confidence, self.rising_confidence())
            self.task = self.task._replace(min_confidence=least)
        items = self.space.items
        most = _STEP_RULES + len(items)
        room = most * _ITEMS_PER_SIDE + len(items) ** 2
        out = RuleColumns(
            lhs_offsets=np.empty(most + 1, np.int64),
            lhs=np.empty(room, items.dtype),
            rhs_offsets=np.empty(most + 1, np.int64),
            rhs=np.empty(room, items.dtype),
            counts=np.empty(most, np.int64),
            lhs_counts=np.empty(most, self.task.item_counts.dtype),
            rhs_counts=np.empty(most, self.task.item_counts.dtype),
        )
        out.lhs_offsets[0] = out.rhs_offsets[0] = 0
        blocks = None if len(items) == BLOCK else len(items) // BLOCK
        rows = write_rules(self.task, self.space, out, self.sides, self.counter, blocks)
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
            sizes = space.sizes[floor : top - 1]
            mine["floor"] = theirs["top"] = floor + np.count_nonzero(sizes == sizes[0])
        counter = None if self.counter is None else side_counter(self.counter.baskets)
        return replace(self, space=space, counter=counter)


def _cut(buffer: Ints, size: int) -> Ints:
    """The start of a buffer. A view of a small part would hold far more than it counts for."""
    return buffer[:size] if 2 * size > len(buffer) else buffer[:size].copy()
