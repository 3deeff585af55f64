"""The resumable search for frequent sequences."""

from collections.abc import Callable
from copy import copy
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from basketry.engine.bits import WORD
from basketry.engine.columns import Chunk, Ragged
from basketry.engine.lanes import PADDING
from basketry.engine.sequences.database import Database
from basketry.engine.sequences.grid import Grid
from basketry.engine.sequences.insertions import Evidence
from basketry.engine.sequences.state import (
    ALL,
    CHILD,
    FRAME,
    STATUS,
    STRETCH,
    TALLY,
    Goal,
    Marks,
    Output,
    Workspace,
)
from basketry.engine.sequences.walk import walk
from basketry.engine.spans import Ints
from basketry.errors import TooManyPatterns

_STEP_NANOSECONDS = 4_000_000
# An idle thread gets work only between two steps, so the first is this many times shorter, and
# they double from there.
_FIRST_STEP_DIVISOR = 16
_OUTPUT_ITEMS = 1 << 18
_FIRST_ARENA = 1 << 16
# Bitmaps only save time, so they get an eighth of the memory limit and no more than this.
_MOST_BITMAP_WORDS = 1 << 24
# Deeper frames hold too small a share of the work to move a progress bar.
_PROGRESS_DEPTH = 6


@cache
def _counting_to(size: int) -> Ints:
    """The offsets of events of one item each, which all chunks share."""
    numbers = np.arange(size)
    numbers.flags.writeable = False
    return numbers


class _Memory(NamedTuple):
    """What each thread has for itself."""

    space: Workspace
    evidence: Evidence | None
    output: Output

    @classmethod
    def for_search(cls, database: Database, kind: int, most_words: int) -> "_Memory":
        longest = int(np.diff(database.offsets[database.first_event]).max(initial=0))
        n_keys, n_events = 2 * database.n_items, len(database.row_of)
        path_room = longest + PADDING
        space = Workspace(
            status=np.zeros(1, STATUS),
            frames=np.zeros(longest + 2, FRAME),
            arena=np.empty(_FIRST_ARENA, np.int64),
            path=np.empty(path_room, np.int32),
            path_codes=np.empty(path_room, np.int32),
            path_offsets=np.zeros(path_room, np.int64),
            stretches=np.empty(2 * n_events + 1, STRETCH),
            tallies=np.zeros(n_keys, TALLY),
            places=np.empty(n_keys, np.int64),
            touched=np.empty(n_keys + 1, np.int32),
            frequent=np.zeros(n_keys // WORD + 1, np.int64),
            marks=Marks.for_lanes(len(database.first_event) + n_events // WORD),
        )
        space.tallies["row"], space.status["most_words"] = -1, most_words
        room = _OUTPUT_ITEMS + path_room
        output = Output(np.empty(room, np.int32), *np.empty((3, room), np.int64))
        return cls(space, None if kind == ALL else Evidence.for_database(database), output)


class SequenceSearch:
    """Yields chunks with `sequence` and `count`, in dictionary order.

    `floor` gives the least count that is still wanted, which may rise while the search runs.
    `spend` is told the rough nanoseconds of each step, and may end the search with an error.
    Where matches expire, closed and maximal patterns come mixed with others: see absorbing.py.
    """

    def __init__(
        self,
        database: Database,
        goal: Goal,
        floor: Callable[[], int],
        spend: Callable[[int], None],
        code_type: np.dtype[Any],
        memory_limit: int,
    ) -> None:
        self._database, self._goal, self._floor, self._spend = database, goal, floor, spend
        self._code_type, self._memory_limit = code_type, memory_limit
        most_words = min(memory_limit // 64, _MOST_BITMAP_WORDS)
        self._grid = Grid.of(database, most_words)
        self._step_divisor = _FIRST_STEP_DIVISOR
        self._new_memory = partial(_Memory.for_search, database, goal.kind, most_words)
        self._space, self._evidence, self._output = self._new_memory()
        # Finished pieces leave their memory to later ones, since fresh pages are slow.
        self._spares: list[_Memory] = []
        # The only child of the first frame is the empty pattern.
        root = self._space.frames[0]
        root["size"] = root["stop"] = 1
        root["top"] = CHILD
        self.remaining = 1.0

    @property
    def _open_frames(self) -> Any:
        return self._space.frames[: self._space.status[0]["depth"] + 1]

    def advance(self) -> Chunk | None:
        goal = self._goal._replace(floor=max(self._goal.floor, self._floor()))
        most_work = _STEP_NANOSECONDS // self._step_divisor
        self._step_divisor = max(self._step_divisor // 2, 1)
        walk(self._database, self._grid, goal, self._space, self._evidence, self._output, most_work)
        status = self._space.status[0]
        self._spend(int(status["work"]))
        if status["arena_needed"] > len(self._space.arena):
            self._grow_arena(int(status["arena_needed"]))
        chunk = self._take_patterns(*(int(status[n]) for n in ("patterns", "events", "items")))
        self.remaining = self._remaining_share()
        if not self.remaining:
            self._spares.append(_Memory(self._space, self._evidence, self._output))
        return chunk

    def split(self) -> Self | None:
        """Give up the later half of the unvisited children in the first frame that has any."""
        space, frames = self._space, self._open_frames
        unvisited = frames["stop"] - frames["next"]
        # Once this piece is done, its frames may be those of another.
        if not self.remaining or unvisited.sum() < 2:
            return None
        depth = int(np.flatnonzero(unvisited)[0])
        used = int(frames[depth]["top"])
        later = copy(self)
        memory = self._spares.pop() if self._spares else self._new_memory()
        later._space, later._evidence, later._output = memory
        # A spare still holds the children of the empty pattern, which are the bulk of the arena.
        kept = int(later._space.frames[1]["top"])
        if used > len(later._space.arena):
            later._space, kept = later._space._replace(arena=np.empty_like(space.arena)), 0
        for name in ("frames", "path", "path_codes", "path_offsets"):
            getattr(later._space, name)[: depth + 1] = getattr(space, name)[: depth + 1]
        later._space.arena[kept:used] = space.arena[kept:used]
        later._space.status[0]["depth"] = depth
        middle = frames[depth]["next"] + unvisited[depth] // 2
        frames[depth]["stop"] = later._space.frames[depth]["next"] = middle
        self.remaining, later.remaining = self._remaining_share(), later._remaining_share()
        return later

    def _remaining_share(self) -> float:
        frames = self._open_frames[:_PROGRESS_DEPTH]
        share, left = 1.0, 0.0
        fields = (frames[name].tolist() for name in ("size", "next", "stop"))
        for size, visited, stop in zip(*fields, strict=True):
            share /= size
            left += share * (stop - visited)
        return max(left, 1e-9) if len(frames) else 0.0

    def _take_patterns(self, n_patterns: int, n_events: int, n_items: int) -> Chunk | None:
        if not n_patterns:
            return None
        output = self._output
        output.pattern_offsets[n_patterns] = n_events
        if self._database.has_joins:
            output.event_offsets[n_events] = n_items
            event_offsets = output.event_offsets[: n_events + 1].copy()
        else:
            event_offsets = _counting_to(1 << n_events.bit_length())[: n_events + 1]
        events = Ragged(event_offsets, output.codes[:n_items].astype(self._code_type))
        return {
            "sequence": Ragged(output.pattern_offsets[: n_patterns + 1].copy(), events),
            "count": output.counts[:n_patterns].copy(),
        }

    def _grow_arena(self, needed: int) -> None:
        old, used = self._space.arena, self._open_frames[-1]["top"]
        if needed * old.itemsize > self._memory_limit:
            raise TooManyPatterns(
                f"The search needs more working memory than memory_limit ({self._memory_limit:,} "
                "bytes) allows. Raise memory_limit or the threshold, or set max_length."
            )
        arena = np.empty(2 * needed, np.int64)
        arena[:used] = old[:used]
        self._space = self._space._replace(arena=arena)
