"""A planned search, and its uses: batch by batch, collected into one result, or written out."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

from basketry.engine.columns import Chunk, concat_chunks, count_bytes, count_rows
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath
from basketry.results.writing import write_file

Params = ParamSpec("Params")
Result = TypeVar("Result", bound=Patterns)


@dataclass(frozen=True)
class Stream(Generic[Result]):
    """A search that has not run yet. Iterate over it for results of a few megabytes each."""

    empty: Result
    """The result with no rows: its column types, labels and settings."""

    chunks: Callable[[], Generator[Chunk]]
    """Starts the search."""

    memory_limit: int

    ways_out: Callable[[], str]
    """Advice for a result that is too large."""

    why_empty: Callable[[], str]
    """A note for a result with no rows."""

    def __iter__(self) -> Iterator[Result]:
        part = self.empty.as_part()
        with closing(self.chunks()) as chunks:
            yield from (part.with_chunk(chunk) for chunk in chunks if count_rows(chunk))

    def collect(self) -> Result:
        """Run the search and keep all of it."""
        parts, size = [self.empty.chunk], 0
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                parts.append(chunk)
                size += count_bytes(chunk)
                if 2 * size > self.memory_limit:
                    raise TooManyPatterns(
                        f"At least {sum(map(count_rows, parts)):,} patterns were found, which is "
                        f"more than memory_limit ({size_text(self.memory_limit)}) allows. "
                        f"{self.ways_out()}"
                    )
        return self.empty.with_chunk(concat_chunks(parts)) or self.nothing_found()

    def nothing_found(self) -> Result:
        """The result of a search that found no rows, with a note that says why."""
        return replace(self.empty, notes=tuple(filter(None, (*self.empty.notes, self.why_empty()))))

    def write(self, path: FilePath) -> int:
        """Run the search into a file, in constant memory, and return the number of rows.

        The formats are those of a result's `write`. The file is replaced whole or not at all.
        """
        with closing(self.chunks()) as chunks:
            rows = write_file(self.empty, chunks, path)
        # Only now is it known that the file needs the note.
        return rows or write_file(self.nothing_found(), [], path)


class Verb(Generic[Params, Result]):
    """A function that plans a search. Calling it collects the result; `.stream` does not."""

    def __init__(self, plan: Callable[Params, Stream[Result]]) -> None:
        update_wrapper(self, plan)
        self.stream = plan

    def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        return self.stream(*args, **kwargs).collect()
