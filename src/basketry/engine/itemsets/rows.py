"""Frames that hold their rows as lists, for data too sparse for a table.

Each row lists its columns and ends with the number of columns, as an *end mark*. They ascend if
only the start of a row is read, that is unless the search needs evidence. Each column lists its
*holders*, the offsets of the rows that hold it. Rows of equal weight form a *run*: a row of run
`shift` counts `1 << shift` times.

Short rows make loops over a row's entries mispredict. So a visit first copies what it needs of the
child's rows into `scratch.picked`, a vector at a time. All later passes go straight through that
copy: they count the columns, renumber them, and fill the child's frame in the cheaper form.
"""

from typing import NamedTuple

from basketry.engine.bits import WORD, lowest_bit, popcount, prefetch
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import (
    Frame,
    Goal,
    Node,
    Scratch,
    Source,
    column_bases,
    column_items,
    needs_evidence,
)
from basketry.engine.lanes import (
    LANES,
    NARROW_LANES,
    PADDING,
    lane_numbers,
    load,
    popcounts,
    splat,
    store,
)
from basketry.engine.moving import pack
from basketry.engine.spans import Ints

_ROWS_AHEAD = 24
# Reading the sum of one entry costs as much as reading those of so many columns by vector.
_COLUMNS_PER_ENTRY = 3

# Measured costs in CPU cycles: of a visit to rows, of each row and of each entry read; of counting
# eight columns in one word; and of carrying one column of one word into a child's table.
_VISIT_COST = 300
_ROW_COST = 24
_ENTRY_COST = 6
_VECTOR_COST = 3
_NARROWING_COST = 2


class Rows(NamedTuple):
    """A frame's part of its store. All int32."""

    run_ends: Ints
    holder_starts: Ints
    holders: Ints
    entries: Ints


@inline
def rows_in(goal: Goal, store: Ints, frame: Frame) -> Rows:
    run_ends = store[frame.store_start :]
    holder_starts = run_ends[goal.n_runs :]
    holders = holder_starts[frame.n_columns + 3 :]
    return Rows(run_ends, holder_starts, holders, holders[frame.n_entries :])


@inline
def store_size(goal: Goal, frame: Frame) -> int:
    return int(goal.n_runs + frame.n_columns + 3 + 2 * frame.n_entries + PADDING)


@inline
def _holders_of(rows: Rows, column: int) -> Ints:
    return rows.holders[rows.holder_starts[column] : rows.holder_starts[column + 1]]


@inline
def pick_source(goal: Goal, source: Source, end_mark: int, node: Node, scratch: Scratch) -> None:
    """The root holds all rows of the input, and all of their entries, in any order."""
    row = n_picked = 0
    for shift in range(goal.n_runs):
        while row < source.run_ends[shift]:
            entries = source.entries[source.offsets[row] : source.offsets[row + 1]]
            scratch.picked[n_picked : n_picked + len(entries)] = entries
            scratch.picked[n_picked + len(entries)] = end_mark
            n_picked += len(entries) + 1
            row += 1
        scratch.run_ends[shift + 1] = n_picked
    node.n_rows = row


@inline
def pick_rows(goal: Goal, rows: Rows, parent: Frame, node: Node, scratch: Scratch) -> None:
    """Copy the next child's rows, as far as their columns matter to it."""
    limit = parent.n_columns if needs_evidence(goal) else parent.next_child
    holders, end_mark = _holders_of(rows, parent.next_child), parent.n_columns
    place = n_picked = 0
    for shift in range(goal.n_runs):
        run_end = rows.run_ends[shift]
        while place < len(holders) and holders[place] < run_end:
            ahead = holders[min(place + _ROWS_AHEAD, len(holders) - 1)]
            prefetch(rows.entries, ahead)
            prefetch(rows.entries, ahead + NARROW_LANES - 1)
            start, n_wanted = holders[place], NARROW_LANES
            while n_wanted == NARROW_LANES:
                columns = load(rows.entries, start)
                store(scratch.picked, n_picked, columns)
                n_wanted = lowest_bit(~(columns < limit))
                n_picked += n_wanted
                start += NARROW_LANES
            scratch.picked[n_picked] = end_mark
            n_picked += 1
            place += 1
        scratch.run_ends[shift + 1] = n_picked
    node.n_rows = place


@inline
def _run(scratch: Scratch, shift: int) -> Ints:
    return scratch.picked[scratch.run_ends[shift] : scratch.run_ends[shift + 1]]


@inline
def _sum_picked(goal: Goal, end_mark: int, node: Node, scratch: Scratch) -> None:
    """Sum each column's weights. Few rows get a bit each, which makes the child's table too."""
    sums, bit = scratch.sums, 1
    if node.in_one_word:
        for column in _run(scratch, 0):
            sums[column] |= bit
            bit <<= column == end_mark
    else:
        for shift in range(goal.n_runs):
            for column in _run(scratch, shift):
                sums[column] += 1 << shift


@inline
def _take_frequent(goal: Goal, parent: Frame, node: Node, scratch: Scratch) -> int:
    """Clear the sums. List the frequent columns in `keys`, and their sums in `spare_keys`."""
    sums, picked = scratch.sums, scratch.picked[: scratch.run_ends[goal.n_runs]]
    limit = parent.n_columns if needs_evidence(goal) else parent.next_child
    sums[parent.n_columns] = sums[parent.next_child] = n_frequent = 0
    in_one_word = node.in_one_word
    if len(picked) * _COLUMNS_PER_ENTRY > limit:
        for first in range(0, limit, LANES):
            some = load(sums, first)
            store(sums, first, splat(0))
            frequent = (popcounts(some) if in_one_word else some) >= goal.min_count
            pack(scratch.spare_keys, n_frequent, some, frequent)
            n_frequent = pack(scratch.keys, n_frequent, lane_numbers() + first, frequent)
    else:
        for column in picked:
            rows, sums[column] = sums[column], 0
            scratch.keys[n_frequent], scratch.spare_keys[n_frequent] = column, rows
            n_frequent += (popcount(rows) if in_one_word else rows) >= goal.min_count
    node.effort += _ROW_COST * node.n_rows + _ENTRY_COST * len(picked)
    return n_frequent


@inline
def survey_rows(goal: Goal, arena: Ints, parent: Frame, node: Node, scratch: Scratch) -> bool:
    """List the frequent columns of the picked rows. False if an excluded one covers them."""
    in_one_word = node.in_one_word = goal.n_runs == 1 and node.n_rows <= WORD
    _sum_picked(goal, parent.n_columns, node, scratch)
    items, child = column_items(arena, parent), parent.next_child
    n_chosen = n_barred = perfect = covered = 0
    for place in range(_take_frequent(goal, parent, node, scratch)):
        column = scratch.keys[place]
        rows = scratch.words[column] = scratch.spare_keys[place]
        count = scratch.counts[column] = popcount(rows) if in_one_word else rows
        candidate = (column < child) & (goal.allowed[items[column]] != 0)
        excluded = needs_evidence(goal) & (not candidate)
        scratch.chosen[n_chosen] = scratch.barred[n_barred] = column
        n_chosen += candidate
        n_barred += excluded
        perfect |= candidate & (count == node.count)
        covered |= excluded & (count == node.count)
    node.n_chosen, node.n_barred, node.has_perfect = n_chosen, n_barred, perfect
    return not covered


@inline
def renumber_picked(goal: Goal, parent: Frame, frame: Frame, scratch: Scratch) -> None:
    """Keep the picked entries of the columns in `chosen`, under their numbers in the child."""
    places, picked, chosen = scratch.sums, scratch.picked, scratch.chosen[: frame.n_columns]
    for place, column in enumerate(chosen):
        places[column] = place + 1
    places[parent.n_columns] = frame.n_columns + 1
    start = n_kept = 0
    for shift in range(goal.n_runs):
        for column in picked[start : scratch.run_ends[shift + 1]]:
            place = places[column]
            picked[n_kept] = place - 1
            n_kept += place != 0
        start, scratch.run_ends[shift + 1] = scratch.run_ends[shift + 1], n_kept
    frame.n_entries, places[parent.n_columns] = n_kept, 0
    for column in chosen:
        places[column] = 0


@inline
def table_is_cheaper(goal: Goal, frame: Frame, node: Node, scratch: Scratch) -> bool:
    """Estimate the cost of visiting the children of a frame in either form."""
    read_per_row = frame.n_entries / node.n_rows * (1 if needs_evidence(goal) else 0.5) + 1
    as_table, as_rows = (
        float(frame.n_words * frame.n_columns),
        float(2 * _ENTRY_COST * frame.n_entries),
    )
    for place in range(frame.n_candidates):
        count = scratch.counts[scratch.chosen[place]]
        n_rows = count / node.count * node.n_rows
        reach = frame.n_columns if needs_evidence(goal) else place
        n_frequent = min(reach, count * read_per_row / goal.min_count / 2)
        per_word = _VECTOR_COST * reach / LANES + _NARROWING_COST * n_frequent
        as_table += (min(n_rows, frame.n_words) + 4) * per_word + frame.n_words
        as_rows += n_rows * (_ROW_COST + _ENTRY_COST * read_per_row) + _VISIT_COST
    return as_table <= as_rows


@inline
def fill_table(goal: Goal, arena: Ints, frame: Frame, scratch: Scratch) -> None:
    """Fill a child's table with the picked rows that are not empty.

    End marks are set like any column, in the spare place after the last one.
    """
    end_mark, stride, word = frame.n_columns, frame.stride, 0
    for first in range(0, stride, LANES):
        store(column_bases(arena, frame), first, splat(0))
    for shift in range(goal.n_runs):
        run, place = _run(scratch, shift), 0
        while place < len(run):
            word_bits = arena[frame.bits + word * stride :]
            for first in range(0, stride, LANES):
                store(word_bits, first, splat(0))
            bit, previous = 1, end_mark
            while bit != 0 and place < len(run):
                column = run[place]
                word_bits[column] |= bit
                bit <<= (column == end_mark) & (previous != end_mark)
                previous = column
                place += 1
            arena[frame.shifts + word] = shift
            word += bit != 1
    frame.n_words = word


@inline
def fill_word(arena: Ints, frame: Frame, scratch: Scratch) -> None:
    """Fill a child's table with the one word that its survey has made."""
    bases = column_bases(arena, frame)
    for place, column in enumerate(scratch.chosen[: frame.n_columns]):
        bases[place], arena[frame.bits + place] = 0, scratch.words[column]
    arena[frame.shifts] = 0


@inline
def fill_rows(goal: Goal, rows: Rows, frame: Frame, scratch: Scratch) -> None:
    """Fill a child's holders by transposing the picked rows. Transposing back sorts each row."""
    picked, end_mark = scratch.picked[: frame.n_entries], frame.n_columns
    rows.run_ends[: goal.n_runs] = scratch.run_ends[1:]
    rows.holder_starts[: end_mark + 3] = 0
    for column in picked:
        rows.holder_starts[column + 2] += 1
    for column in range(end_mark):
        rows.holder_starts[column + 2] += rows.holder_starts[column + 1]

    # Until a row is full, its first entry is the offset of its last free one.
    ends, row = rows.holder_starts[1:], 0
    for offset, column in enumerate(picked):
        rows.holders[ends[column]] = row
        ends[column] += 1
        rows.entries[row] = offset
        row += (offset + 1 - row) * (column == end_mark)
    if needs_evidence(goal):
        rows.entries[: len(picked)] = picked
        return
    for column in range(end_mark, -1, -1):
        for row in _holders_of(rows, column):
            free = rows.entries[row]
            rows.entries[row] = free - 1
            rows.entries[free] = column


@inline
def most_words(goal: Goal, node: Node) -> int:
    """The size of a table of the picked rows. Each run starts a word."""
    return int(node.n_rows // WORD + goal.n_runs)
