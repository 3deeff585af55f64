"""Allocates the arrays of an itemset search. Pages that stay untouched cost nothing."""

import numpy as np

from basketry.engine.bits import WORD
from basketry.engine.columns import CODE_TYPES, code_type
from basketry.engine.itemsets import state
from basketry.engine.itemsets.output import ALWAYS
from basketry.engine.itemsets.state import Output, Scratch, Source, Stack
from basketry.engine.itemsets.walk import NO_ITEM
from basketry.engine.lanes import LANES, PADDING
from basketry.engine.memory import aligned
from basketry.engine.spans import Ints

_FIRST_ARENA = 1 << 15


def new_root_store(source: Source, n_items: int) -> Ints:
    """Enough for the whole input."""
    return aligned(2 * with_end_marks(source) + n_items + 2 * WORD, np.int32)


def new_scratch(source: Source, n_items: int, longest: int) -> Scratch:
    by_column = n_items + longest + state.MAX_BLOCK + 2 * PADDING
    by_word = len(source.offsets) // WORD + 2 * WORD
    sizes = dict.fromkeys(Scratch._fields, by_column)
    sizes |= {name: by_word for name in sizes if name.startswith("live_") or "_rows" in name}
    sizes |= dict.fromkeys(("found", "found_counts"), (1 << state.MAX_BLOCK) + PADDING)
    arrays = {name: np.empty(size, np.int64) for name, size in sizes.items()}
    arrays["sums"][:] = 0
    arrays["picked"] = aligned(with_end_marks(source) + PADDING, np.int32)
    arrays["run_ends"] = np.zeros(len(source.run_ends) + 1, np.int64)
    arrays["sorted_path"] = np.empty(by_column, np.int32)
    return Scratch(**arrays)


def with_end_marks(source: Source) -> int:
    return len(source.entries) + len(source.offsets) - 1


def first_stack(
    source: Source, total: int, n_items: int, prefix: tuple[int, ...], longest: int
) -> Stack:
    """A frame for the input, whose only child is the root."""
    stride = (n_items // LANES + 1) * LANES
    arena = aligned(_FIRST_ARENA + 8 * stride + len(source.entries) // 2, np.int64)
    arena[:n_items] = np.arange(n_items)
    arena[n_items], arena[stride + n_items] = NO_ITEM, total
    frames = np.zeros(longest + 3, state.FRAME)
    fields = {"length": len(prefix), "n_columns": n_items, "stride": stride}
    fields |= {"next_child": n_items, "end_child": n_items + 1, "arena_end": 2 * stride}
    for name, value in fields.items():
        frames[0][name] = value
    path = np.empty(longest + state.MAX_BLOCK + PADDING, np.int32)
    path[: len(prefix)] = prefix
    return Stack(frames, path, np.full_like(path, ALWAYS), arena, np.empty(_FIRST_ARENA, np.int32))


def copy_stack(stack: Stack, depth: int, spare: Stack | None) -> Stack:
    """A copy of the frames up to `depth`, in the arena of a finished piece if that has room."""
    frame = stack.frames[depth]
    end, root_end = frame["arena_end"], stack.frames[1]["arena_end"]
    if spare is not None and len(spare.arena) >= end:
        arena = spare.arena
        arena[root_end:end] = stack.arena[root_end:end]
    else:
        arena = grown(stack.arena[:end], 2 * end + _FIRST_ARENA)
    store = stack.store[: frame["store_end"] if depth > 1 else 0]
    store = grown(store, 2 * len(store) + _FIRST_ARENA)
    return Stack(stack.frames.copy(), stack.path.copy(), stack.tags.copy(), arena, store)


def new_output(n_patterns: int, n_codes: int, n_items: int, tally: Ints) -> Output:
    offsets = np.empty(n_patterns + 1, np.int64)
    offsets[0] = 0
    narrow, middle, wide = (
        np.empty(n_codes if dtype == code_type(n_items) else 0, dtype) for dtype in CODE_TYPES
    )
    return Output(offsets, narrow, middle, wide, np.empty(n_patterns, np.int64), tally)


def codes_in(output: Output) -> Ints:
    return max(output.codes_8, output.codes_16, output.codes_32, key=len)


def grown(array: Ints, size: int) -> Ints:
    larger = aligned(size, array.dtype)
    larger[: len(array)] = array
    return larger
