"""Runs a resumable search on several threads, and yields its chunks in one-thread order.

The work is a list of pieces in output order, at first the whole search. When no piece is
waiting for a thread, a running piece hands over the later part of its remaining work, which enters
the list right behind it. The consumer reads the list from the front, so the rows and their order do
not depend on the number of threads, though the cuts between chunks do.

A piece pauses when its share of the backlog is full. Its thread then gets a piece that is nearer to
the front, so a result far larger than the backlog is still found by all threads.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Protocol, Self, TypeVar

from basketry.engine.columns import Chunk, count_bytes

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Halving a piece this many times brings it down to its share of the backlog.
_PIECES_PER_THREAD = 8
# How long the consumer sleeps before it reports progress again.
_WAKE_SECONDS = 0.1


class Search(Protocol):
    """Work that proceeds in steps of some milliseconds, without the GIL."""

    @property
    def remaining(self) -> float:
        """This piece's unfinished work as a rough share of the whole. Zero only when done."""

    def advance(self) -> Chunk | None:
        """Do one step, and return the patterns that it found, if any."""

    def split(self) -> Self | None:
        """Give up the later part of the remaining work, if there is enough to share."""


def run_search(
    search: Search,
    *,
    threads: int,
    on_progress: Callable[[float], None],
    backlog_bytes: int,
) -> Generator[Chunk]:
    """Yield all chunks of a search. Closing the generator stops the threads.

    `on_progress` gets the finished share, on the caller's thread. Threads that are ahead of the
    consumer pause when about `backlog_bytes` of chunks are waiting.
    """
    # The first step runs here in any case: it compiles, and it finishes most small jobs.
    while search.remaining:
        if (chunk := search.advance()) is not None:
            yield chunk
        on_progress(1 - search.remaining)
        if threads > 1 and search.remaining:
            yield from _Team(search, threads, backlog_bytes).chunks(on_progress)
            return


def on_threads(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int
) -> list[Outcome]:
    """The outcomes of a few short tasks that release the GIL, in order."""
    if threads == 1:
        return list(map(work, tasks))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, tasks))


@dataclass(eq=False)
class _Piece:
    search: Search | None
    remaining: float
    taken: bool = False
    backlog: int = 0
    chunks: deque[Chunk] = field(default_factory=deque)


class _Team:
    """Worker threads and the list of pieces. `_changed` guards every field."""

    def __init__(self, search: Search, threads: int, backlog_bytes: int) -> None:
        self._pieces = [_Piece(search, search.remaining)]
        self._changed = threading.Condition()
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(threads)]
        self._room = backlog_bytes
        self._most_unfinished = threads * _PIECES_PER_THREAD
        self._share_of_room = backlog_bytes / self._most_unfinished
        self._stopped = False
        self._failure: BaseException | None = None

    def chunks(self, on_progress: Callable[[float], None]) -> Generator[Chunk]:
        try:
            for worker in self._workers:
                worker.start()
            while self._pieces:
                if (chunk := self._next_chunk()) is not None:
                    yield chunk
                on_progress(1 - sum(piece.remaining for piece in self._pieces.copy()))
        finally:
            with self._changed:
                self._stopped = True
                self._changed.notify_all()
            for worker in self._workers:
                if worker.is_alive():
                    worker.join()

    def _next_chunk(self) -> Chunk | None:
        with self._changed:
            if self._failure is not None:
                raise self._failure
            first = self._pieces[0]
            if first.chunks:
                chunk = first.chunks.popleft()
                self._add_to_backlog(first, -count_bytes(chunk))
                if any(not piece.taken and self._may_run(piece) for piece in self._pieces):
                    self._changed.notify_all()
                return chunk
            if first.remaining:
                self._changed.wait(_WAKE_SECONDS)
            else:
                del self._pieces[0]
                self._changed.notify_all()
            return None

    def _add_to_backlog(self, piece: _Piece, n_bytes: int) -> None:
        piece.backlog += n_bytes
        self._room -= n_bytes

    def _work(self) -> None:
        try:
            while (piece := self._take_piece()) is not None:
                self._run_piece(piece)
        except BaseException as failure:
            with self._changed:
                self._failure = failure
                self._changed.notify_all()

    def _may_run(self, piece: _Piece) -> bool:
        """The piece that the consumer waits for always may, or a full backlog would never drain."""
        awaited = piece is self._pieces[0] and not piece.chunks
        has_room = self._room > 0 and piece.backlog < self._share_of_room
        return bool(piece.remaining) and not self._stopped and (has_room or awaited)

    def _take_piece(self) -> _Piece | None:
        with self._changed:
            while not self._stopped:
                for piece in self._pieces:
                    if not piece.taken and self._may_run(piece):
                        piece.taken = True
                        return piece
                self._changed.wait()
        return None

    def _run_piece(self, piece: _Piece) -> None:
        search = piece.search
        assert search is not None
        running = True
        while running:
            chunk = search.advance()
            with self._changed:
                piece.remaining = search.remaining
                if chunk is not None:
                    piece.chunks.append(chunk)
                    self._add_to_backlog(piece, count_bytes(chunk))
                if not piece.remaining:
                    piece.search = None  # Its work space can go while its chunks wait.
                running = piece.taken = self._may_run(piece)
                if running:
                    self._share(piece, search)
                if not running or (piece.chunks and piece is self._pieces[0]):
                    self._changed.notify_all()

    def _share(self, piece: _Piece, search: Search) -> None:
        """Keep one piece ready beside those that run, unless the consumer is what holds us up."""
        unfinished = [other for other in self._pieces if other.remaining]
        wanted = (
            sum(map(self._may_run, unfinished)) <= len(self._workers)
            and len(unfinished) < self._most_unfinished
            and self._room > 0
            and piece.backlog <= self._share_of_room / 2
        )
        if wanted and (later := search.split()) is not None:
            piece.remaining = search.remaining
            self._pieces.insert(self._pieces.index(piece) + 1, _Piece(later, later.remaining))
            self._changed.notify_all()
