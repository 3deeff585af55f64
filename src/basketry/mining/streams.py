"""A planned search, and its two uses: batch by batch, or collected into one result."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import update_wrapper
from typing import Generic, ParamSpec, TypeVar

from basketry.engine.columns import Chunk, concat_chunks, count_bytes, count_rows
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text
from basketry.results.patterns import Patterns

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
        with closing(self.chunks()) as chunks:
            yield from (self.empty.with_chunk(chunk) for chunk in chunks if count_rows(chunk))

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
        if result := self.empty.with_chunk(concat_chunks(parts)):
            return result
        return replace(result, notes=(*result.notes, self.why_empty()))


class Verb(Generic[Params, Result]):
    """A function that plans a search. Calling it collects the result; `.stream` does not."""

    def __init__(self, plan: Callable[Params, Stream[Result]]) -> None:
        update_wrapper(self, plan)
        self.stream = plan

    def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        return self.stream(*args, **kwargs).collect()
