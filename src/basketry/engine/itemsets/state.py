"""The state of an itemset search, shared by its kernel modules.

A *node* is an itemset (the path) with the rows that hold it. A node with children has a *frame*,
whose *columns* are the items that are still frequent in its rows: first the candidates, commonest
first, then the excluded items. Child `j` adds the item of column `j`. Its candidates come from
the columns before `j`; the columns after `j` are excluded for it. Excluded items never join the
path. They are evidence that a set is not closed or not maximal, and other kinds do without them.
"""

from typing import Any, NamedTuple

from basketry.engine.compiling import inline
from basketry.engine.lanes import LANES
from basketry.engine.spans import Ints, Records, record_type

ALL, GENERATORS, CLOSED, MAXIMAL = range(4)

AS_ROWS, AS_TABLE = range(2)

MAX_BLOCK = 12
"""The most candidates that a block can take."""

FRAME = record_type(
    "form",  # AS_ROWS or AS_TABLE.
    "length",  # The items on the path,
    "n_optional",  # and the perfect extensions among them that are still to be multiplied out.
    "n_candidates",
    "n_columns",
    "next_child",  # The children that this search has yet to visit.
    "end_child",
    "header",  # Arena offset of three runs of `stride`: the columns' items, counts and bases.
    "stride",
    "shifts",  # AS_TABLE: arena offsets of the words' shifts and of their bits.
    "bits",
    "n_words",
    "arena_end",
    "store_start",  # AS_ROWS: where the rows stand in their store, and their size.
    "n_entries",
    "store_end",
    "unsettled",  # See `pruning`.
)

NODE = record_type(
    "depth",  # The frame whose child is being visited; -1 when the search is done.
    "count",
    "length",
    "n_optional",
    "n_chosen",  # The parent's columns that are candidates here,
    "n_barred",  # and those that are excluded here.
    "has_perfect",
    "n_rows",  # The rows that were picked from a parent held as rows,
    "in_one_word",  # and whether they are so few that `Scratch.words` holds them as bits.
    "n_live",  # The parent's words that hold any of this node's rows.
    "full_count",  # The count of the path with all candidates.
    "n_found",  # The subsets of the candidates to report.
    "unsettled",  # The clauses of the bounds that may hold or fail below here,
    "failing",  # and those of them that the path alone fails.
    "effort",  # Work done in this step, in rough CPU cycles.
    "n_patterns",  # The output so far in this step.
    "arena_needed",  # What was lacking when a visit had to be put off.
    "store_needed",
    "patterns_needed",
    "codes_needed",
)

Frame = Any
Node = Any


class Goal(NamedTuple):
    """What to look for. It does not change during a step."""

    kind: int
    min_count: int
    floor: int  # The least count worth reporting. It exceeds min_count only for the top maximal.
    ceiling: int  # A branch whose sets all have a higher count may be left out.
    min_length: int
    max_length: int
    max_optional: int  # Perfect extensions beyond this many are searched like other candidates.
    max_block: int
    tally_rows: int  # Zero to list the sets; see `Output.tally`.
    n_runs: int  # The binary digits of the largest weight.
    allowed: Ints  # For each item, whether it may join the path.
    tiers: Ints  # For each item, a number below 2**19. Lower tiers join the path first.


class Source(NamedTuple):
    """The input. A weighted row stands in the run of each binary digit of its weight."""

    offsets: Ints
    entries: Ints
    run_ends: Ints


class Stack(NamedTuple):
    """The frames and what they hold: all that a split has to copy."""

    frames: Records
    path: Ints
    tags: Ints  # For each item of the path, the sets that hold it; see `output`.
    arena: Ints
    store: Ints  # The rows of frames below the root.


class Scratch(NamedTuple):
    """What is known about the node being visited. Columns are the parent's."""

    chosen: Ints
    barred: Ints
    counts: Ints  # By column: its count in the node's rows,
    full_counts: Ints  # and in those of them that hold every candidate.
    sums: Ints  # By column, for row frames; all zero between uses.
    picked: Ints  # From a row frame: the node's rows,
    run_ends: Ints  # and after a zero, where each of their runs ends.
    words: Ints  # By column: which of the picked rows hold it.
    keys: Ints  # Work space for sorting, and for the survey of rows.
    spare_keys: Ints
    live_starts: Ints  # By live word: where it stands in the arena,
    live_shifts: Ints
    live_rows: Ints  # the node's rows in it,
    full_rows: Ints  # those that hold every candidate,
    telling_rows: Ints  # and those that tell the node's descendants apart.
    found: Ints  # Subsets of the candidates as bit masks,
    found_counts: Ints  # and their counts.
    sorted_path: Ints


class Output(NamedTuple):
    """Two of the arrays of codes are empty. So one compiled search writes codes of any width."""

    offsets: Ints
    codes_8: Ints
    codes_16: Ints
    codes_32: Ints
    counts: Ints
    tally: Ints
    """When only counting: a table of sets by length (the last row takes all longer ones) and by
    the number of optional items that go with them."""


@inline
def whole_vectors(length: int) -> int:
    return (length + LANES - 1) & -LANES


@inline
def narrowed_goal(
    goal: Goal, min_count: int, floor: int, max_optional: int, max_block: int, tiers: Ints
) -> Goal:
    return Goal(
        goal.kind,
        max(goal.min_count, min_count),
        max(goal.floor, floor),
        goal.ceiling,
        goal.min_length,
        goal.max_length,
        max_optional,
        max_block,
        goal.tally_rows,
        goal.n_runs,
        goal.allowed,
        tiers,
    )


@inline
def needs_evidence(goal: Goal) -> bool:
    return goal.kind >= CLOSED


@inline
def column_items(arena: Ints, frame: Frame) -> Ints:
    return arena[frame.header :]


@inline
def column_counts(arena: Ints, frame: Frame) -> Ints:
    return arena[frame.header + frame.stride :]


@inline
def column_bases(arena: Ints, frame: Frame) -> Ints:
    """For each column, its count in the rows that hold every candidate. Tables omit those rows."""
    return arena[frame.header + 2 * frame.stride :]
