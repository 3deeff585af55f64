"""Opens the frame of a node that has children."""

from basketry.engine.bits import bit_length
from basketry.engine.compiling import inline
from basketry.engine.itemsets.rows import (
    fill_rows,
    fill_table,
    fill_word,
    most_words,
    renumber_picked,
    rows_in,
    store_size,
    table_is_cheaper,
)
from basketry.engine.itemsets.state import (
    AS_ROWS,
    AS_TABLE,
    Frame,
    Goal,
    Node,
    Scratch,
    Stack,
    column_counts,
    column_items,
    needs_evidence,
    whole_vectors,
)
from basketry.engine.itemsets.tables import narrow_table
from basketry.engine.sorting import sort_keys
from basketry.engine.spans import Ints

# A sort key holds a tier, the leading bits of a count, and a column.
COLUMN_BITS = 24
_COUNT_BITS = 20


@inline
def open_frame(goal: Goal, stack: Stack, store: Ints, node: Node, scratch: Scratch) -> bool:
    """Build the node's frame above its parent's, in `store` if as rows. False if out of room."""
    arena, parent, frame = stack.arena, stack.frames[node.depth], stack.frames[node.depth + 1]
    _order_columns(goal, column_items(arena, parent), node, scratch)
    frame.length, frame.n_optional = node.length, node.n_optional
    frame.n_candidates = frame.end_child = node.n_chosen
    frame.n_columns, frame.next_child = node.n_chosen + node.n_barred, 0
    frame.header = parent.arena_end
    frame.stride = whole_vectors(frame.n_columns + (parent.form == AS_ROWS))
    frame.store_start = frame.store_end = parent.store_end if node.depth > 1 else 0

    # Children without candidates of their own are reported from their counts alone.
    has_grandchildren = node.n_chosen > 1 and node.length - node.n_optional + 1 < goal.max_length
    needs_rows = needs_evidence(goal) or has_grandchildren
    frame.form, frame.n_words = AS_TABLE, node.n_live if needs_rows else 0
    if needs_rows and parent.form == AS_ROWS and node.in_one_word:
        frame.n_words = 1
    elif needs_rows and parent.form == AS_ROWS:
        renumber_picked(goal, parent, frame, scratch)
        frame.n_words = most_words(goal, node)
        if not table_is_cheaper(goal, frame, node, scratch):
            frame.form, frame.n_words = AS_ROWS, 0
            frame.store_end += store_size(goal, frame)
    frame.shifts = frame.header + 3 * frame.stride
    frame.bits = frame.shifts + whole_vectors(frame.n_words + 1)
    frame.arena_end = frame.bits + (frame.n_words + 1) * frame.stride
    node.arena_needed, node.store_needed = frame.arena_end, frame.store_end
    if frame.arena_end > len(arena) or frame.store_end > len(store):
        return False

    chosen = scratch.chosen[: frame.n_columns]
    _write_header(arena, parent, frame, chosen, scratch.counts)
    if needs_rows and parent.form == AS_TABLE:
        narrow_table(arena, frame, node, scratch)
    elif needs_rows and node.in_one_word:
        fill_word(arena, frame, scratch)
    elif needs_rows and frame.form == AS_TABLE:
        fill_table(goal, arena, frame, scratch)
    elif needs_rows:
        fill_rows(goal, rows_in(goal, store, frame), frame, scratch)
    return True


@inline
def _order_columns(goal: Goal, items: Ints, node: Node, scratch: Scratch) -> None:
    """Sort `chosen` by falling tier and count, and append `barred`.

    The last column gets the most candidates, so it pays to put the one with the fewest rows there.
    """
    n_chosen, column_mask = node.n_chosen, (1 << COLUMN_BITS) - 1
    coarseness = max(bit_length(node.count) - _COUNT_BITS, 0)
    for place, column in enumerate(scratch.chosen[:n_chosen]):
        priority = goal.tiers[items[column]] << _COUNT_BITS | scratch.counts[column] >> coarseness
        scratch.keys[place] = -priority << COLUMN_BITS | column
    for place, key in enumerate(sort_keys(scratch.keys, scratch.spare_keys, n_chosen)):
        scratch.chosen[place] = key & column_mask
    scratch.chosen[n_chosen : n_chosen + node.n_barred] = scratch.barred
    node.effort += 16 * n_chosen


@inline
def _write_header(arena: Ints, parent: Frame, frame: Frame, chosen: Ints, counts: Ints) -> None:
    parent_items = column_items(arena, parent)
    frame_items, frame_counts = column_items(arena, frame), column_counts(arena, frame)
    for place, column in enumerate(chosen):
        frame_items[place], frame_counts[place] = parent_items[column], counts[column]
