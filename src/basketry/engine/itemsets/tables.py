"""Frames that hold their rows as bits.

A table is a run of words, each with one bit for each of up to 64 rows and one int64 for each
column. Vectors run across the columns, so eight counts grow side by side with no sum across
lanes, and a word that holds none of a node's rows is skipped whole. All rows of a word have the
same weight, `1 << shift`.

A child's table keeps only the rows that can tell its descendants apart. Rows that hold every
candidate belong to every descendant, so they move into the columns' bases.
"""

from basketry.engine.bits import WORD, extract_bits, popcount, shift_right
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import (
    Frame,
    Goal,
    Node,
    Scratch,
    column_bases,
    needs_evidence,
)
from basketry.engine.lanes import (
    LANES,
    Vector,
    lane_numbers,
    load,
    popcounts,
    splat,
    store,
)
from basketry.engine.moving import pack
from basketry.engine.spans import Ints

_WIDE = 4 * LANES
_FEW_WORDS = 2


@inline
def survey_table(
    goal: Goal, arena: Ints, parent: Frame, child: int, node: Node, scratch: Scratch, in_full: bool
) -> bool:
    """List the columns that are frequent with `child`.

    Unless they are wanted `in_full`, it stops with False at an excluded one that covers it.
    """
    n_live = _list_live_words(arena, parent, child, scratch)
    live_rows = scratch.live_rows[:n_live]
    limit = parent.n_columns if needs_evidence(goal) else child
    bases, count = column_bases(arena, parent), node.count
    node.effort += parent.n_words + (n_live + 4) * limit // LANES
    n_chosen = n_barred = perfect = counted = 0
    while n_live > _FEW_WORDS and limit - counted > _WIDE - LANES:
        _count_wide(arena[counted:], bases[counted:], live_rows, scratch, scratch.counts[counted:])
        counted += _WIDE
    for first in range(0, limit, LANES):
        columns = lane_numbers() + first
        if first < counted:
            counts = load(scratch.counts, first)
        else:
            counts = load(bases, first) + _count_columns(arena[first:], live_rows, scratch)
            store(scratch.counts, first, counts)
        frequent = counts >= goal.min_count
        if not frequent:
            continue
        covering, before = counts == count, columns < child
        perfect |= covering & before
        n_chosen = pack(scratch.chosen, n_chosen, columns, frequent & before)
        if needs_evidence(goal):
            after = (columns > child) & (columns < limit)
            if covering & after and not in_full:
                return False
            n_barred = pack(scratch.barred, n_barred, columns, frequent & after)
    node.n_live, node.has_perfect = n_live, perfect
    node.n_chosen, node.n_barred = n_chosen, n_barred
    return True


@inline
def _list_live_words(arena: Ints, parent: Frame, child: int, scratch: Scratch) -> int:
    start, stride = parent.bits, parent.stride
    n_live = 0
    for shift in arena[parent.shifts : parent.shifts + parent.n_words]:
        rows = arena[start + child]
        scratch.live_starts[n_live] = start
        scratch.live_shifts[n_live] = shift
        scratch.live_rows[n_live] = rows
        n_live += rows != 0
        start += stride
    return n_live


@inline
def _count_columns(columns: Ints, rows: Ints, scratch: Scratch) -> Vector:
    """The counts of eight columns in the given rows of the live words."""
    counts = splat(0)
    for word in range(len(rows)):
        shared = load(columns, scratch.live_starts[word]) & rows[word]
        counts += popcounts(shared) << scratch.live_shifts[word]
    return counts


@inline
def _count_wide(columns: Ints, bases: Ints, rows: Ints, scratch: Scratch, counts: Ints) -> None:
    """The same for four vectors at once, which share the work of reaching each word."""
    first, second = load(bases, 0), load(bases, LANES)
    third, fourth = load(bases, 2 * LANES), load(bases, 3 * LANES)
    for word in range(len(rows)):
        bits, held, shift = (
            columns[scratch.live_starts[word] :],
            rows[word],
            scratch.live_shifts[word],
        )
        first += popcounts(load(bits, 0) & held) << shift
        second += popcounts(load(bits, LANES) & held) << shift
        third += popcounts(load(bits, 2 * LANES) & held) << shift
        fourth += popcounts(load(bits, 3 * LANES) & held) << shift
    for place, some in enumerate((first, second, third, fourth)):
        store(counts, place * LANES, some)


@inline
def sort_out_rows(goal: Goal, arena: Ints, parent: Frame, node: Node, scratch: Scratch) -> None:
    """Find the node's full rows, their count, and its telling rows."""
    chosen = scratch.chosen[: node.n_chosen]
    full_count = column_bases(arena, parent)[0]
    for word in range(node.n_live):
        columns, rows = arena[scratch.live_starts[word] :], scratch.live_rows[word]
        full, one_or_more, two_or_more = rows, 0, 0
        for column in chosen:
            full &= columns[column]
            two_or_more |= one_or_more & columns[column]
            one_or_more |= columns[column]
        # Single candidates are counted already, but the evidence against them is not.
        telling = one_or_more if needs_evidence(goal) else two_or_more
        scratch.full_rows[word] = full
        scratch.telling_rows[word] = rows & telling & ~full
        full_count += popcount(full) << scratch.live_shifts[word]
    node.full_count = full_count
    node.effort += node.n_live * node.n_chosen


@inline
def count_barred_in_full_rows(arena: Ints, parent: Frame, node: Node, scratch: Scratch) -> None:
    bases, full_rows = column_bases(arena, parent), scratch.full_rows[: node.n_live]
    counted = 0
    for column in scratch.barred[: node.n_barred]:
        if column >= counted or column < counted - LANES:
            first = column & -LANES
            counts = load(bases, first) + _count_columns(arena[first:], full_rows, scratch)
            store(scratch.full_counts, first, counts)
            counted = first + LANES


@inline
def narrow_table(arena: Ints, frame: Frame, node: Node, scratch: Scratch) -> None:
    """Fill a child's table with the telling rows of the parent's columns in `chosen`."""
    chosen, stride = scratch.chosen[: frame.n_columns], frame.stride
    shifts, bases = arena[frame.shifts :], column_bases(arena, frame)
    bases[: frame.n_candidates] = node.full_count
    for place in range(frame.n_candidates, frame.n_columns):
        bases[place] = scratch.full_counts[chosen[place]]

    word, filled, shift = -1, 0, -1
    for live in range(node.n_live):
        keep = scratch.telling_rows[live]
        if keep == 0:
            continue
        if scratch.live_shifts[live] != shift:
            word += filled > 0 or word < 0
            filled, shift = 0, scratch.live_shifts[live]
            for first in range(0, stride, LANES):
                store(arena, frame.bits + word * stride + first, splat(0))
        source, target = arena[scratch.live_starts[live] :], arena[frame.bits + word * stride :]
        overflow = target[stride:]
        for place in range(len(chosen)):
            rows = extract_bits(source[chosen[place]], keep)
            target[place] |= rows << filled
            overflow[place] = shift_right(shift_right(rows, 1), WORD - 1 - filled)
        shifts[word] = shifts[word + 1] = shift
        filled += popcount(keep)
        word += filled >= WORD
        filled &= WORD - 1
    frame.n_words = max(word + (filled > 0), 0)
    node.effort += 2 * node.n_live * len(chosen)
