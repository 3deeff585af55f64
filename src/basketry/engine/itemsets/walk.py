"""The depth-first search for itemsets, as a kernel that can stop after any node and resume.

It is Eclat's recursion on an explicit stack (see `state` for the terms), with these savings:

- A *perfect extension* is a candidate that is in all of a node's rows. It changes no count below
  the node, so it leaves the search: closed and maximal sets all hold it, generators never do,
  and otherwise it is optional and multiplied out on output.
- If an excluded item is in all of a node's rows, nothing below is closed, as in LCM. No result is
  stored for this, so branches are independent and can run anywhere.
- If the path with all candidates is frequent, no other set below can be maximal.

For generators the walk gives a superset: whether a set keeps its count without an item of its
path depends on other branches. Every set of kind ALL or GENERATORS comes after its subsets.
"""

from basketry.engine.bounds import Gauges
from basketry.engine.compiling import inline, kernel
from basketry.engine.itemsets.blocks import block_size, search_block
from basketry.engine.itemsets.frames import open_frame
from basketry.engine.itemsets.output import (
    ALWAYS,
    FIRST_CANDIDATE,
    has_room,
    optional_tag,
    tally_sets,
    write_sets,
)
from basketry.engine.itemsets.pruning import keep_passing, prune_frame, prune_node
from basketry.engine.itemsets.relatives import (
    Lineage,
    drop_relatives,
    goal_of_visit,
    has_relative,
    is_beaten,
    keep_unrelated,
    may_look_ahead,
    note_clashes,
    sift_evidence,
)
from basketry.engine.itemsets.rows import pick_rows, pick_source, rows_in, survey_rows
from basketry.engine.itemsets.state import (
    ALL,
    AS_TABLE,
    CLOSED,
    MAXIMAL,
    Goal,
    Node,
    Output,
    Scratch,
    Source,
    Stack,
    column_counts,
    column_items,
    needs_evidence,
)
from basketry.engine.itemsets.tables import count_barred_in_full_rows, sort_out_rows, survey_table
from basketry.engine.spans import Ints, Records

NO_ITEM = -1
"""The item of the input frame's only child."""

_VISIT_COST = 100


@kernel
def walk(
    goal: Goal,
    source: Source,
    root_store: Ints,
    stack: Stack,
    nodes: Records,
    scratch: Scratch,
    output: Output,
    gauges: Gauges | None,
    lineage: Lineage | None,
    budget: int,
) -> bool:
    """Visit nodes until `budget` is spent or the search is done. False if out of room.

    Frame 0 is the input, `source`. Frame 1 keeps its rows in `root_store`, which split searches
    share. A visit that runs out of room leaves no trace, and the next step repeats it.
    """
    node, whole_goal = nodes[0], goal
    while node.depth >= 0 and node.effort < budget:
        parent = stack.frames[node.depth]
        if parent.next_child == parent.end_child:
            node.depth -= 1
            continue
        if lineage is not None:
            goal = goal_of_visit(lineage, whole_goal, stack, node)
        node.effort += _VISIT_COST
        descends = False
        if _survey(goal, source, root_store, stack, node, scratch, lineage) and _narrow(
            goal, stack, node, scratch, gauges, lineage
        ):
            store = root_store if node.depth == 0 else stack.store
            fits, descends = _expand(goal, stack, store, node, scratch, output, gauges, lineage)
            if not fits:
                return False
        parent.next_child += 1
        node.depth += descends
    return True


@inline
def _survey(
    goal: Goal,
    source: Source,
    root_store: Ints,
    stack: Stack,
    node: Node,
    scratch: Scratch,
    lineage: Lineage | None,
) -> bool:
    """Step to the parent's next child and find its columns. False if it leads to nothing."""
    arena, parent = stack.arena, stack.frames[node.depth]
    items, child = column_items(arena, parent), parent.next_child
    node.count = column_counts(arena, parent)[child]
    node.length, node.n_optional = parent.length, parent.n_optional
    node.n_chosen = node.n_barred = node.n_live = node.has_perfect = 0
    if items[child] != NO_ITEM:
        _extend_path(stack, node, items[child], ALWAYS)
    if node.count < goal.floor or node.length + child < goal.min_length:
        return False
    if not needs_evidence(goal) and (child == 0 or _is_longest(goal, node)):
        return True
    judges = lineage is not None and lineage.judges
    if parent.form == AS_TABLE:
        viable = survey_table(goal, arena, parent, child, node, scratch, judges)
    else:
        if node.depth == 0:
            pick_source(goal, source, parent.n_columns, node, scratch)
        else:
            store = root_store if node.depth == 1 else stack.store
            pick_rows(goal, rows_in(goal, store, parent), parent, node, scratch)
        viable = survey_rows(goal, arena, parent, node, scratch) or judges
    if lineage is not None and items[child] != NO_ITEM:
        drop_relatives(lineage, items, stack.path[: node.length], node, scratch)
    return bool(viable and node.length + node.n_chosen >= goal.min_length)


@inline
def _narrow(
    goal: Goal,
    stack: Stack,
    node: Node,
    scratch: Scratch,
    gauges: Gauges | None,
    lineage: Lineage | None,
) -> bool:
    """Take candidates out of the search. False if no set here is wanted.

    Bounds must see every set until they are settled, so they come before optional items.
    """
    if (
        gauges is not None
        and goal.kind == ALL
        and not prune_node(goal, gauges, stack, node, scratch)
    ):
        return False
    if node.has_perfect:
        items = column_items(stack.arena, stack.frames[node.depth])
        _take_perfect_extensions(goal, stack, items, node, scratch, gauges, lineage)
    if node.length - node.n_optional > goal.max_length:
        return False
    if lineage is not None and lineage.judges and not sift_evidence(lineage, stack, node, scratch):
        return False
    if gauges is not None and goal.kind != ALL:
        return prune_node(goal, gauges, stack, node, scratch)
    return True


@inline
def _extend_path(stack: Stack, node: Node, item: int, tag: int) -> None:
    stack.path[node.length], stack.tags[node.length] = item, tag
    node.length += 1


@inline
def _is_longest(goal: Goal, node: Node) -> bool:
    return bool(node.length - node.n_optional >= goal.max_length)


@inline
def _take_perfect_extensions(
    goal: Goal,
    stack: Stack,
    items: Ints,
    node: Node,
    scratch: Scratch,
    gauges: Gauges | None,
    lineage: Lineage | None,
) -> None:
    chosen, n_left = scratch.chosen[: node.n_chosen], 0
    for column in chosen:
        no_tag_left = goal.kind == ALL and node.n_optional == goal.max_optional
        stays = scratch.counts[column] != node.count or no_tag_left
        if gauges is not None and goal.kind == ALL:
            stays |= gauges.concerns[items[column]] & node.unsettled != 0
        if lineage is not None and not stays:
            # Entries that were overwritten in `chosen` had no relatives.
            stays = has_relative(lineage, items, items[column], chosen)
        if stays:
            scratch.chosen[n_left] = column
            n_left += 1
        elif goal.kind == ALL:
            _extend_path(stack, node, items[column], optional_tag(goal, node.n_optional))
            node.n_optional += 1
        elif needs_evidence(goal):
            _extend_path(stack, node, items[column], ALWAYS)
    node.n_chosen = n_left


@inline
def _expand(
    goal: Goal,
    stack: Stack,
    store: Ints,
    node: Node,
    scratch: Scratch,
    output: Output,
    gauges: Gauges | None,
    lineage: Lineage | None,
) -> tuple[bool, bool]:
    """Report a node, with its subtree if that makes a block, or else open its frame.

    Returns whether all that had room, and whether a frame was opened.
    """
    arena, parent = stack.arena, stack.frames[node.depth]
    items = column_items(arena, parent)
    in_table = parent.form == AS_TABLE and node.n_chosen > 0
    if in_table and (needs_evidence(goal) or node.n_chosen > goal.max_block):
        sort_out_rows(goal, arena, parent, node, scratch)
        if node.full_count > goal.ceiling:
            return True, False
        count_barred_in_full_rows(arena, parent, node, scratch)
        if lineage is None or may_look_ahead(lineage, goal, stack, node, scratch):
            _look_ahead(goal, stack, items, node, scratch)

    width, descends = node.length, False
    if in_table and 0 < node.n_chosen <= goal.max_block:
        node.arena_needed = parent.arena_end + block_size(node)
        if node.arena_needed > len(arena):
            return False, False
        if lineage is not None:
            note_clashes(lineage, items, scratch.chosen[: node.n_chosen])
        search_block(goal, arena, parent, node, scratch, lineage)
        if lineage is not None:
            keep_unrelated(lineage, node, scratch)
        for place, column in enumerate(scratch.chosen[: node.n_chosen]):
            stack.path[width], stack.tags[width] = items[column], FIRST_CANDIDATE + place
            width += 1
    else:
        extensible = goal.kind == MAXIMAL and node.n_chosen + node.n_barred > 0
        if lineage is not None:
            extensible = is_beaten(lineage, goal, stack, node, scratch)
        node.n_found = not extensible and node.count >= goal.floor
        scratch.found[0], scratch.found_counts[0] = 0, node.count
        descends = node.n_chosen > 0 and not _is_longest(goal, node)
    if gauges is not None:
        keep_passing(gauges, stack.path[:width], node, scratch)

    if not goal.tally_rows and not has_room(node, width, output):
        return False, False
    if descends and not open_frame(goal, stack, store, node, scratch):
        return False, False
    if gauges is not None and descends:
        prune_frame(gauges, stack, node)
    if goal.tally_rows:
        tally_sets(goal, node, scratch, output.tally)
    elif node.n_found:
        write_sets(goal, stack, width, node, scratch, output)
    return True, descends


@inline
def _look_ahead(goal: Goal, stack: Stack, items: Ints, node: Node, scratch: Scratch) -> None:
    """Use what the rows with every candidate show about the whole subtree.

    They belong to every set below, so an excluded item that lacks one of them covers none.
    """
    jumps = goal.kind == MAXIMAL and node.full_count >= goal.min_count
    if jumps or goal.kind == CLOSED:
        bar, n_left = goal.min_count if jumps else node.full_count, 0
        for column in scratch.barred[: node.n_barred]:
            scratch.barred[n_left] = column
            n_left += scratch.full_counts[column] >= bar
        node.n_barred = n_left
    if jumps:
        for column in scratch.chosen[: node.n_chosen]:
            _extend_path(stack, node, items[column], ALWAYS)
        node.count, node.n_chosen = node.full_count, 0
