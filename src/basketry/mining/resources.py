"""The threads, memory, disk and progress display that one call may use."""

import os
import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from basketry.arguments import flag, whole_number
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.engine.running import Search, run_search
from basketry.errors import BasketryError, TooManyPatterns
from basketry.free_memory import free_memory
from basketry.mining.disk import Disk
from basketry.mining.progress import progress_bar

# The rest is left for the address space that threads and growing columns reserve, and for the
# labelled frame that the user makes from a result.
_DEFAULT_SHARE = 0.25
_LEAST_DEFAULT = 16_000_000
_MOST_BACKLOG = 128 << 20
_MOST_THREADS = 1024
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?))?b?")


@dataclass(frozen=True)
class Resources:
    threads: int
    memory_limit: int
    progress: bool | None
    """None shows a bar in a terminal or notebook only."""

    patience: float | None = None
    """For a trial run, the seconds after which a search gives up."""

    disk: Disk = field(default_factory=Disk)

    @classmethod
    def of(
        cls, threads: object = None, memory_limit: object = None, progress: bool | None = None
    ) -> "Resources":
        """Check a verb's arguments and fill in the defaults."""
        workers = _usable_cpus() if threads is None else whole_number("threads", threads)
        limit = _default_limit() if memory_limit is None else _bytes_in(memory_limit)
        return cls(min(workers, _MOST_THREADS), limit, flag("progress", progress))

    @property
    def quiet(self) -> "Resources":
        """For a step within work that has a progress bar of its own."""
        return replace(self, progress=False)

    def with_disk(self, scratch: object, projection: object) -> "Resources":
        return replace(self, disk=Disk.of(scratch, projection))

    def admitted(self, tx: Transactions) -> Transactions:
        """The same Transactions, ready to be mined from disk if they do not fit in memory."""
        with self.watching("Reading") as on_progress:
            self.disk.admit(tx, self.memory_limit, on_progress)
        return tx

    def run(self, search: Search, activity: str) -> Generator[Chunk]:
        """The chunks of a search, with `activity` beside the progress bar."""
        backlog = min(self.memory_limit // 8, _MOST_BACKLOG)
        with self.watching(activity) as on_progress:
            yield from run_search(
                search, threads=self.threads, on_progress=on_progress, backlog_bytes=backlog
            )

    @contextmanager
    def watching(self, activity: str) -> Iterator[Callable[[float], None]]:
        """Yield a function that shows the finished share, and ends a trial that is too slow."""
        started = None
        with progress_bar(activity, self.progress) as show:

            def on_progress(share: float) -> None:
                nonlocal started
                # The clock starts after the first step, which may have to compile.
                started = started or time.monotonic()
                if self.patience is not None and time.monotonic() > started + self.patience:
                    raise TooManyPatterns("The trial run took too long.")
                show(share)

            yield on_progress


def size_text(n_bytes: float) -> str:
    """A size as people write it, such as 1.5 GB."""
    for unit in ("bytes", "kB", "MB", "GB"):
        if n_bytes < 999.5:
            return f"{n_bytes:.3g} {unit}"
        n_bytes /= 1000
    return f"{n_bytes:.3g} TB"


def _bytes_in(memory_limit: object) -> int:
    if not isinstance(memory_limit, str):
        return whole_number("memory_limit", memory_limit)
    if match := _SIZE.fullmatch(memory_limit.strip().lower()):
        number, unit, binary = match.groups("")
        if n_bytes := int(float(number) * (1024 if binary else 1000) ** _UNITS[unit]):
            return n_bytes
    raise BasketryError(
        f"memory_limit must be a number of bytes or a size such as '2GB', got {memory_limit!r}."
    )


def _usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _default_limit() -> int:
    return max(int(free_memory() * _DEFAULT_SHARE), _LEAST_DEFAULT)
