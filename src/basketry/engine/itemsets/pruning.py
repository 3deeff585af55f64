"""Pushes `Bounds` into the walk: it cuts branches, drops candidates and rows, and filters sets.

`node.unsettled` has a bit for each clause that may hold or fail below the node. Once none is left
the walk goes on as if it had no bounds. Until then only items that none of them concerns are
optional, so every set that is reported has been seen here, but for such items.

A row is dropped when no set within it can meet the bounds (Bonchi et al., ExAnte, 2003). Sets that
do meet them so keep all their rows: their counts, and the evidence on whether they are closed or
maximal, stay true. Other sets may be miscounted, and are never reported. Generators are judged by
the counts of such subsets, so their search drops no rows.
"""

from basketry.engine.bits import WORD, lowest_bit, popcount, shift_right
from basketry.engine.bound_cases import can_mend, passing_cases, usual_row_can_mend
from basketry.engine.bounds import (
    Gauges,
    measure,
    prospects,
    weigh_candidates,
)
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import (
    AS_TABLE,
    GENERATORS,
    Frame,
    Goal,
    Node,
    Scratch,
    Stack,
    column_bases,
    column_items,
    needs_evidence,
)
from basketry.engine.lanes import LANES, load
from basketry.engine.spans import Ints

# With fewer candidates, searching the subtree is quicker than weighing its rows.
_FEWEST_FOR_ROWS = 14
# Rows are weighed again only if that took away one candidate in this many.
_WORTH_REPEATING = 4


@inline
def prune_node(goal: Goal, gauges: Gauges, stack: Stack, node: Node, scratch: Scratch) -> bool:
    """Drop candidates and rows in turn. False if no set here can pass."""
    parent = stack.frames[node.depth]
    items, path = column_items(stack.arena, parent), stack.path[: node.length]
    drops_rows = goal.kind != GENERATORS
    node.unsettled, node.failing, n_before = parent.unsettled, 0, -1
    while node.unsettled and node.n_chosen != n_before:
        n_before, clauses, node.failing = node.n_chosen, node.unsettled, 0
        _list_items(gauges, items, scratch.chosen[:n_before])
        node.effort += 4 * (n_before + node.length) * len(gauges.terms)
        while clauses and node.n_chosen == n_before:
            clause = lowest_bit(clauses)
            clauses &= clauses - 1
            measure(gauges, clause, path, n_before)
            sure, now, possible = prospects(gauges, clause)
            if not possible:
                gauges.tallies[clause].branches += 1
                return False
            node.failing |= (not now) << clause
            if sure:
                node.unsettled &= ~(1 << clause)
            else:
                _drop_candidates(goal, gauges, clause, node, scratch)
        is_ripe = drops_rows and node.n_chosen == n_before >= _FEWEST_FOR_ROWS
        if is_ripe and _usual_row_is_hopeless(gauges, node, scratch):
            if parent.form == AS_TABLE:
                _drop_table_rows(gauges, stack.arena, parent, node, scratch)
            else:
                _drop_picked_rows(goal, gauges, parent.n_columns, node, scratch)
            _drop_infrequent(goal, gauges, node, scratch)
            drops_rows = _WORTH_REPEATING * (n_before - node.n_chosen) >= n_before
    return True


@inline
def _usual_row_is_hopeless(gauges: Gauges, node: Node, scratch: Scratch) -> bool:
    """Otherwise too few rows would go to repay weighing them all."""
    chosen, clauses = scratch.chosen[: node.n_chosen], node.failing
    while clauses and usual_row_can_mend(
        gauges, lowest_bit(clauses), chosen, scratch.counts, node.count
    ):
        clauses &= clauses - 1
    return bool(clauses != 0)


@inline
def _list_items(gauges: Gauges, items: Ints, columns: Ints) -> None:
    for place, column in enumerate(columns):
        gauges.items[place] = items[column]


@inline
def _drop_candidates(goal: Goal, gauges: Gauges, clause: int, node: Node, scratch: Scratch) -> None:
    """A candidate that no passing set can hold stays as evidence."""
    weigh_candidates(gauges, clause, node.n_chosen)
    n_left, n_barred = 0, node.n_barred
    for place, column in enumerate(scratch.chosen[: node.n_chosen]):
        scratch.chosen[n_left] = scratch.barred[n_barred] = column
        n_left += gauges.verdicts[place]
        n_barred += needs_evidence(goal) & (gauges.verdicts[place] == 0)
    gauges.tallies[clause].candidates += node.n_chosen - n_left
    node.n_chosen, node.n_barred = n_left, n_barred


@inline
def _drop_table_rows(
    gauges: Gauges, arena: Ints, parent: Frame, node: Node, scratch: Scratch
) -> None:
    """Drop the rows whose candidates cannot mend a failing clause, and count again."""
    chosen, n_live = scratch.chosen[: node.n_chosen], 0
    for word in range(node.n_live):
        start, shift = scratch.live_starts[word], scratch.live_shifts[word]
        for place, column in enumerate(chosen):
            gauges.cases[place] = arena[start + column]
        rows, clauses = scratch.live_rows[word], node.failing
        while clauses:
            clause = lowest_bit(clauses)
            clauses &= clauses - 1
            hopeless = rows & ~passing_cases(gauges, clause, len(chosen), rows, False)
            gauges.tallies[clause].rows += popcount(hopeless) << shift
            rows ^= hopeless
        scratch.live_starts[n_live], scratch.live_shifts[n_live] = start, shift
        scratch.live_rows[n_live] = rows
        n_live += rows != 0
    node.effort += 16 * node.n_live * len(chosen)
    node.n_live = n_live
    for column in chosen:
        count = column_bases(arena, parent)[column]
        for word in range(n_live):
            rows = scratch.live_rows[word] & arena[scratch.live_starts[word] + column]
            count += popcount(rows) << scratch.live_shifts[word]
        scratch.counts[column] = count


@inline
def _drop_picked_rows(
    goal: Goal, gauges: Gauges, end_mark: int, node: Node, scratch: Scratch
) -> None:
    """The same for rows that are held as lists."""
    picked, chosen = scratch.picked, scratch.chosen[: node.n_chosen]
    for place, column in enumerate(chosen):
        gauges.places[column] = place + 1
    start = n_kept = n_dropped = 0
    for shift in range(goal.n_runs):
        while start < scratch.run_ends[shift + 1]:
            end = start
            while picked[end] != end_mark:
                end += 1
            row, clauses = picked[start:end], node.failing
            while clauses and can_mend(gauges, lowest_bit(clauses), row):
                clauses &= clauses - 1
            if clauses:
                for column in row:
                    scratch.counts[column] -= 1 << shift
                gauges.tallies[lowest_bit(clauses)].rows += 1 << shift
                node.count -= 1 << shift
                n_dropped += 1
            else:
                picked[n_kept : n_kept + len(row) + 1] = picked[start : end + 1]
                n_kept += len(row) + 1
            start = end + 1
        scratch.run_ends[shift + 1] = n_kept
    for column in chosen:
        gauges.places[column] = 0
    node.effort += 30 * node.n_rows + 6 * start
    node.n_rows -= n_dropped
    node.in_one_word = False


@inline
def _drop_infrequent(goal: Goal, gauges: Gauges, node: Node, scratch: Scratch) -> None:
    n_left = 0
    for column in scratch.chosen[: node.n_chosen]:
        scratch.chosen[n_left] = column
        n_left += scratch.counts[column] >= goal.min_count
    gauges.tallies[lowest_bit(node.failing)].candidates += node.n_chosen - n_left
    node.n_chosen = n_left


@inline
def keep_passing(gauges: Gauges, path: Ints, node: Node, scratch: Scratch) -> None:
    """Filter the found subsets. `path` goes on with the candidates that their bits stand for."""
    n, clauses = len(path) - node.length, node.unsettled
    gauges.items[:n] = path[node.length :]
    while clauses and node.n_found:
        clause = lowest_bit(clauses)
        clauses &= clauses - 1
        measure(gauges, clause, path[: node.length], n)
        n_left = 0
        for first in range(0, node.n_found, WORD):
            n_cases = min(node.n_found - first, WORD)
            _transpose(scratch.found[first:], n_cases, gauges.cases[:n])
            passing = passing_cases(gauges, clause, n, shift_right(-1, WORD - n_cases), True)
            for case in range(n_cases):
                scratch.found[n_left] = scratch.found[first + case]
                scratch.found_counts[n_left] = scratch.found_counts[first + case]
                n_left += passing >> case & 1
        gauges.tallies[clause].sets += node.n_found - n_left
        node.effort += 4 * node.n_found
        node.n_found = n_left


@inline
def _transpose(subsets: Ints, n_subsets: int, cases: Ints) -> None:
    for candidate in range(len(cases)):
        holders = 0
        for first in range(0, n_subsets, LANES):
            holders |= ((load(subsets, first) & 1 << candidate) > 0) << first
        cases[candidate] = holders


@inline
def prune_frame(gauges: Gauges, stack: Stack, node: Node) -> None:
    """Start the node's new frame at the first child with enough columns to mend the path."""
    frame, path, clauses = stack.frames[node.depth + 1], stack.path[: node.length], node.failing
    frame.unsettled = node.unsettled
    if clauses:
        gauges.items[: frame.n_candidates] = column_items(stack.arena, frame)
    while clauses:
        clause = lowest_bit(clauses)
        clauses &= clauses - 1
        first, end = frame.next_child, frame.n_candidates
        while first < end:
            middle = (first + end) // 2
            measure(gauges, clause, path, middle + 1)
            first, end = (first, middle) if prospects(gauges, clause)[2] else (middle + 1, end)
        gauges.tallies[clause].branches += first - frame.next_child
        frame.next_child = first
