"""What a method is asked, and what it records about its work."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from basketry.algorithms.rows import Rows, Source, joined, numbering
from basketry.engine.bounds import Bounds
from basketry.engine.columns import Chunk
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns

if TYPE_CHECKING:
    from basketry.algorithms.recording import Recorder

Outcome = TypeVar("Outcome")

Work = Generator[None, None, Outcome]
"""A computation that pauses every few milliseconds, so that it can be stopped."""

Mining = Iterator[Chunk | None]
"""The chunks of a method, with None for each pause."""

STEP_WORK = 1 << 22
"""About how many simple operations a kernel does between two pauses."""

# Nodes have 32-bit numbers, and none takes under 24 bytes.
_MOST_BYTES = 24 << 31
_BYTES_PER_BATCH = 32 << 20


@dataclass(frozen=True)
class Tuning:
    """The options of the methods, checked. None asks for the method's default."""

    buckets: int | None = None
    partitions: int | None = None
    sample: float | tuple[int, ...] | None = None
    sample_min_count: int | None = None
    seed: int = 0
    interval: int | None = None
    look_ahead: bool = True
    item_order: tuple[int, ...] | None = None
    single_path: bool = True


@dataclass
class Effort:
    scans: int = 0
    """Passes over the baskets. A pass that stops early counts as one."""

    candidates: int = 0
    """Sets whose count was taken, single items included."""

    nodes: int = 0
    """Nodes made: of the candidate trie, of all FP-trees, or of the vertical search tree."""

    progress: float = field(default=0.0, repr=False)
    """A rough share of the work that is done."""


@dataclass(frozen=True, eq=False)
class Job:
    source: Source
    min_count: int
    min_length: int
    max_length: int
    memory_limit: int
    tuning: Tuning = field(default_factory=Tuning)
    effort: Effort = field(default_factory=Effort)
    allowed: Ints | None = None
    """A flag for each item: whether a set may hold it."""

    bounds: Bounds | None = None
    """Constraints that the method may use to leave sets out."""

    recorder: "Recorder | None" = None

    @property
    def parts_to_fit(self) -> int:
        """Into how many parts the rows must be cut, for each to be mined in memory."""
        n_bytes = len(self.source.batches()) * _BYTES_PER_BATCH
        return max(n_bytes // max(self.memory_limit, _BYTES_PER_BATCH), 1)

    def scan(self) -> Iterator[Rows]:
        self.effort.scans += 1
        return map(self.source.read, self.source.batches())

    def items(self) -> Ints:
        """The codes of the items that a set may hold."""
        every = np.arange(self.source.n_items, dtype=np.int32)
        return every if self.allowed is None else every[self.allowed]

    def count_items(self) -> Work[Ints]:
        """The count of each item, in one scan."""
        counts = np.zeros(self.source.n_items, np.int64)
        for rows in self.scan():
            rows.add_item_counts(counts)
            yield
        self.effort.candidates += len(self.items())
        return counts

    def load(self, order: Ints) -> Work[Rows]:
        """In one scan, the rows with only these items, as their ascending places in `order`."""
        numbers, parts = numbering(order, self.source.n_items), []
        for rows in self.scan():
            parts.append(rows.renumbered(numbers).ascending(len(order)))
            yield
        return joined(parts)

    def require(self, n_bytes: int, what: str) -> None:
        """Refuse to go on if `what` does not fit in memory."""
        if n_bytes > min(self.memory_limit, _MOST_BYTES):
            raise TooManyPatterns(
                f"{what} need more memory than memory_limit allows. Raise the support threshold "
                "or memory_limit, set max_length, or use algorithm='auto', which needs far less."
            )

    def with_room(self, array: Ints, size: int, what: str) -> Ints:
        """The array itself if it has `size` elements, else a larger copy."""
        if size <= len(array):
            return array
        size = max(size, 2 * len(array))
        self.require(size * array.itemsize + array.nbytes, what)
        larger = np.empty(size, array.dtype)
        larger[: len(array)] = array
        return larger
