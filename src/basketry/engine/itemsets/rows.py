"""Frames that hold their rows as lists, for data too sparse for a table.

Each row lists its columns in ascending order, and each column lists the rows that hold it. One
pass over a child's rows counts all that occurs with it, and a second fills the child's frame,
as a table if that is cheaper to search. The input is the first such frame. Its only child holds
every row and is numbered after every column, so the input's rows need not be sorted.
"""

from basketry.engine.bits import WORD, prefetch
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import (
    Frame,
    Goal,
    Node,
    Rows,
    Scratch,
    column_bases,
    column_items,
    needs_evidence,
)
from basketry.engine.spans import Ints

_ROWS_AHEAD = 6

# Measured costs in CPU cycles: of reaching a row, and of reading one of its entries, both for
# two passes; and of counting eight columns in one word.
_ROW_COST = 60
_ENTRY_COST = 4
_VECTOR_COST = 1.5


@inline
def rows_in(store: Ints, frame: Frame) -> Rows:
    starts = store[frame.store_start :]
    shifts = starts[frame.n_rows + 2 :]
    holder_starts = shifts[frame.n_rows :]
    entries = holder_starts[frame.n_columns + 2 :]
    return Rows(starts, shifts, entries, holder_starts, entries[frame.n_entries :])


@inline
def store_size(frame: Frame) -> int:
    return int(2 * frame.n_rows + frame.n_columns + 4 + 2 * frame.n_entries)


@inline
def holders_of(rows: Rows, column: int) -> Ints:
    return rows.holders[rows.holder_starts[column] : rows.holder_starts[column + 1]]


@inline
def _row(rows: Rows, holders: Ints, place: int) -> Ints:
    last = len(holders) - 1
    prefetch(rows.starts, holders[min(place + 2 * _ROWS_AHEAD, last)])
    prefetch(rows.entries, rows.starts[holders[min(place + _ROWS_AHEAD, last)]])
    return rows.entries[rows.starts[holders[place]] : rows.starts[holders[place] + 1]]


@inline
def survey_rows(
    goal: Goal, arena: Ints, parent: Frame, rows: Rows, child: int, node: Node, scratch: Scratch
) -> bool:
    """List the columns that are frequent with `child`. False if an excluded one covers it."""
    limit = parent.n_columns if needs_evidence(goal) else child
    holders, sums, seen = holders_of(rows, child), scratch.sums, scratch.keys
    n_seen = effort = 0
    for place in range(len(holders)):
        weight, row = 1 << rows.shifts[holders[place]], _row(rows, holders, place)
        for column in row:
            if column >= limit:
                break
            seen[n_seen] = column
            n_seen += sums[column] == 0
            sums[column] += weight
        effort += _ROW_COST + _ENTRY_COST * len(row)
    node.effort += effort

    items = column_items(arena, parent)
    n_chosen = n_barred = perfect = covered = 0
    for column in seen[:n_seen]:
        count = scratch.counts[column] = sums[column]
        sums[column] = 0
        candidate = (column < child) & (goal.allowed[items[column]] != 0)
        excluded = needs_evidence(goal) & (column != child) & (not candidate)
        scratch.chosen[n_chosen] = scratch.barred[n_barred] = column
        n_chosen += candidate & (count >= goal.min_count)
        n_barred += excluded & (count >= goal.min_count)
        perfect |= candidate & (count == node.count)
        covered |= excluded & (count == node.count)
    node.n_chosen, node.n_barred, node.has_perfect = n_chosen, n_barred, perfect
    return not covered


@inline
def measure_rows(
    goal: Goal, frame: Frame, rows: Rows, holders: Ints, node: Node, scratch: Scratch
) -> bool:
    """Bound the size of a child's frame in either form, and say whether a table is cheaper."""
    n_rows = len(holders)
    n_shifts = rows.shifts[holders[n_rows - 1]] - rows.shifts[holders[0]] + 1
    frame.n_rows, frame.n_words = n_rows, n_rows // WORD + n_shifts
    n_entries, entries, visits, vectors = 0, 0.0, 0.0, 0.0
    for place in range(frame.n_columns):
        count = scratch.counts[scratch.chosen[place]]
        n_entries += min(count, n_rows)
        likely_rows = count / node.count * n_rows
        entries += likely_rows
        if place < frame.n_candidates:
            reach = frame.n_columns if needs_evidence(goal) else place
            visits += likely_rows
            vectors += (min(likely_rows, frame.n_words) + 4) * reach / 8
    if node.count > n_rows:
        n_entries = min(n_entries, _count_entries(rows, holders))
    frame.n_entries = n_entries
    read_per_visit = entries / n_rows * (2 if needs_evidence(goal) else 1)
    table_cost = _VECTOR_COST * vectors + frame.n_words * frame.n_columns
    return bool(table_cost <= (visits + n_rows) * (_ROW_COST + _ENTRY_COST * read_per_visit))


@inline
def _count_entries(rows: Rows, holders: Ints) -> int:
    """Weights can make counts a very loose bound on the number of entries."""
    n_entries = 0
    for row in holders:
        n_entries += rows.starts[row + 1] - rows.starts[row]
    return n_entries


@inline
def mark_places(chosen: Ints, places: Ints, marked: bool) -> None:
    """Note one more than each parent column's place in the child, so that 0 is for the rest."""
    for place in range(len(chosen)):
        places[chosen[place]] = (place + 1) * marked


@inline
def fill_table(
    arena: Ints, frame: Frame, rows: Rows, holders: Ints, limit: int, scratch: Scratch
) -> None:
    """Fill a child's table from the parent's rows, with the places marked in `sums`."""
    places, word_bits, n_columns = scratch.sums, scratch.keys, frame.n_columns
    column_bases(arena, frame)[:n_columns] = 0
    place = word = 0
    while place < len(holders):
        word_bits[: n_columns + 1] = 0
        shift, bit = rows.shifts[holders[place]], 1
        while bit != 0 and place < len(holders) and rows.shifts[holders[place]] == shift:
            kept = 0
            for column in _row(rows, holders, place):
                if column >= limit:
                    break
                word_bits[places[column]] |= bit
                kept |= places[column]
            bit <<= kept != 0
            place += 1
        arena[frame.shifts + word] = shift
        arena[frame.bits + word * frame.stride :][:n_columns] = word_bits[1:]
        word += 1
    frame.n_words = word


@inline
def fill_rows(
    target: Rows, frame: Frame, rows: Rows, holders: Ints, limit: int, scratch: Scratch
) -> None:
    """Fill a child's rows from the parent's, with the places marked in `sums`."""
    places, n_columns = scratch.sums, frame.n_columns
    target.holder_starts[: n_columns + 2] = 0
    target.starts[0] = n_entries = 0
    for place in range(len(holders)):
        for column in _row(rows, holders, place):
            if column >= limit:
                break
            target.entries[n_entries] = places[column] - 1
            target.holder_starts[places[column] + 1] += 1
            n_entries += places[column] != 0
        target.starts[place + 1] = n_entries
        target.shifts[place] = rows.shifts[holders[place]]
    target.holder_starts[1] = 0
    for column in range(n_columns):
        target.holder_starts[column + 2] += target.holder_starts[column + 1]

    # Transposing there and back lists each column's rows, and sorts each row's columns.
    ends = target.holder_starts[1:]
    for row in range(len(holders)):
        for column in target.entries[target.starts[row] : target.starts[row + 1]]:
            target.holders[ends[column]] = row
            ends[column] += 1
    target.starts[: len(holders)] = target.starts[1:]
    for column in range(n_columns - 1, -1, -1):
        for row in holders_of(target, column):
            target.starts[row] -= 1
            target.entries[target.starts[row]] = column
