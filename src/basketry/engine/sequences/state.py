"""The state of one depth-first search for sequential patterns.

A pattern grows by one item, which either *joins* its last event or *follows* it as a new event.
A step's key is the item for a join, and `n_items` more for a follow. Children are visited in key
order, so patterns come out in dictionary order.

Frame `d` describes the children, of `d` items each, of one pattern. They lie in the arena as
`CHILD` numbers each, followed by their match ends: either lists (see scanning.py) or, if the
frame has `lanes`, bitmaps (see bitmaps.py).
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.bits import WORD
from basketry.engine.lanes import LANES
from basketry.engine.spans import Ints, Records, record_type

KEY, COUNT, START, SIZE = range(4)
CHILD = 4

ALL, CLOSED, MAXIMAL, CHILDLESS = range(4)
"""CHILDLESS asks for some of the patterns without a frequent child, with all maximal ones."""

FRAME = record_type(
    "children",  # Where they begin in the arena.
    "size",  # How many there are. All of them stay candidates for their siblings' children.
    "joins",  # How many of them are joins.
    "next",  # This search still has to visit those from `next` up to `stop`.
    "stop",
    "lanes",
    "lane_rows",  # Where the arena lists each lane's row.
    "tails",  # Where the arena has a byte for each lane of each follow.
    "top",  # The first free place in the arena.
    "events",  # The number of events in the parent.
    "cost",  # That of the parent's items.
)

STATUS = record_type(
    "depth",  # -1 when the search is over.
    "work",  # Rough nanoseconds spent in this step.
    "arena_needed",
    "most_words",  # For the bitmaps that replace a frame's lists.
    "patterns",  # This and the next two say how full the output is.
    "events",
    "items",
    "stamp",  # A number that grows, so that tallies need no clearing.
)

# There may be two for each event, so they are narrow.
STRETCH = np.dtype(
    [(name, "i4") for name in ("start", "stop", "row", "base_key", "limit", "shift")]
)

# Narrow too, so that those of a few thousand keys stay in the first-level cache.
TALLY = np.dtype([(name, "i4") for name in ("row", "count", "size")])


class Goal(NamedTuple):
    kind: int
    min_count: int
    floor: int
    """The least count worth a visit. A search for the top few raises it above `min_count`."""

    min_length: int
    max_length: int
    codes: Ints
    """Each item's code in the output, or -1 if it serves only as evidence against others."""

    costs: Ints
    budget: int
    """The most that the costs of a pattern's items may add up to."""


class Marks(NamedTuple):
    """What bitmaps.py and grid.py note about the lanes of the current pattern."""

    ends: Ints

    after: Ints
    """In each lane, the events that may come next."""

    n_after: Ints
    """Their number, in a byte for each lane."""

    inner: Ints
    """A byte for each vector, with a bit for each lane that is not the last of its row."""

    live: Ints
    """Likewise for the lanes from a row's first end on."""

    inner_words: Ints
    """`inner` again, as int64."""

    live_words: Ints

    @classmethod
    def for_lanes(cls, n_lanes: int) -> "Marks":
        n_words = n_lanes // WORD + 2
        after, n_after = np.empty(n_words * WORD, np.int64), np.empty(n_words * LANES, np.int64)
        ends = np.empty_like(after)
        inner, live = np.zeros((2, n_words), np.int64)
        return cls(ends, after, n_after, inner.view(np.uint8), live.view(np.uint8), inner, live)


class Workspace(NamedTuple):
    status: Records
    frames: Records
    arena: Ints
    path: Ints
    """The items of the current pattern."""

    path_codes: Ints
    path_offsets: Ints
    """Where each of its events begins in `path`."""

    stretches: Records
    tallies: Records
    """One for each key."""

    places: Ints
    """For each key, where in the arena its next end or its bitmap goes."""

    touched: Ints
    frequent: Ints
    """A bitset of keys."""

    marks: Marks


class Output(NamedTuple):
    codes: Ints
    event_offsets: Ints
    """Not written if every event has one item."""

    pattern_offsets: Ints
    counts: Ints
