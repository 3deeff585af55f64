"""What an itemset search is given: where to look, and for what."""

from dataclasses import dataclass

from basketry.engine.bounds import Bounds
from basketry.engine.columns import Ragged
from basketry.engine.itemsets import state
from basketry.engine.spans import Ints

KINDS = {
    "all": state.ALL,
    "closed": state.CLOSED,
    "maximal": state.MAXIMAL,
    "generators": state.GENERATORS,
}

MAX_COUNT = 2**63 - 1


@dataclass(frozen=True)
class Projection:
    """The unit of work: the rows that hold `prefix`, in which to look for its supersets."""

    rows: Ragged
    """Item codes as int32, each at most once in a row."""

    n_items: int

    weights: Ints | None = None

    candidates: Ints | None = None
    """For each item, whether it may join a set. The others still judge closed and maximal sets."""

    tiers: Ints | None = None
    """The growth order: items of a lower tier (0 to 2**19 - 1) join a set first."""

    prefix: tuple[int, ...] = ()
    """Items that every set holds, and that `rows` leave out."""

    bounds: Bounds | None = None
    """What every set must meet."""

    ancestors: Ragged | None = None
    """For each item, those that it never shares a set with."""

    thresholds: Ints | None = None
    """An int64 for each item: a set must reach the lowest of its items'."""


@dataclass
class ItemsetQuery:
    min_count: int
    kind: str = "all"
    min_length: int = 1
    max_length: int | None = None

    floor: int = 0
    """Sets below this count are not wanted."""

    floor_rises: bool = False
    """Whether the caller raises `floor` while the search runs."""

    ceiling: int = MAX_COUNT
    """Sets above this count are not wanted, though some still come."""

    @property
    def threshold(self) -> int:
        """The count to search at. The floor prunes more, but would change which are maximal."""
        return self.min_count if self.kind == "maximal" else max(self.min_count, self.floor)
