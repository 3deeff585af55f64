"""A planned search, and its uses: batch by batch, collected into one result, or written out."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import update_wrapper
from typing import Generic, ParamSpec, Self, TypeVar

from basketry.data.frames import is_on_spark
from basketry.engine.columns import Chunk, count_rows
from basketry.engine.gathering import Gathered
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text
from basketry.query.planning import PartPlan
from basketry.results.files.writing import write_file
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath

Params = ParamSpec("Params")
Result = TypeVar("Result", bound=Patterns)
Outcome = TypeVar("Outcome")

# A result this large is worth a count, which may refuse it long before memory is full.
_SHARE_BEFORE_COUNTING = 1 / 8
_LEAST_BYTES_PER_COLUMN = 8


@dataclass(frozen=True, repr=False)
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

    parts: Sequence[PartPlan] = ()
    """How each part of the `where` is pushed, and what it has pruned so far."""

    count: Callable[[int], int] | None = None
    """Counts the rows far quicker than they are listed. It may stop above the given number."""

    fitting: Callable[[], str] = str
    """A sentence with a threshold that fits, found by trial runs."""

    def __repr__(self) -> str:
        return f"<Stream of {self.empty.noun}: iterate over it, or call collect() or write(path)>"

    def __iter__(self) -> Iterator[Result]:
        part = self.empty.as_part()
        with closing(self.chunks()) as chunks:
            yield from (part.with_chunk(chunk) for chunk in chunks if count_rows(chunk))

    def collect(self) -> Result:
        """Run the search and keep all of it."""
        return self.empty.with_chunk(self._advised(self._gathered)) or self.nothing_found()

    def _advised(self, work: Callable[[], Outcome]) -> Outcome:
        """Do the work. If any step of it does not fit, add a threshold that does."""
        try:
            return work()
        except TooManyPatterns as refusal:
            message = str(refusal)
        except MemoryError:
            message = (
                f"Memory ran out before memory_limit ({size_text(self.memory_limit)}) was reached. "
                f"{self.ways_out()}"
            )
        # Only here, with the error gone, is the memory of the failed work free for trials.
        raise TooManyPatterns(f"{message} {self.fitting()}".rstrip())

    def _too_many(self, n_rows: int) -> TooManyPatterns:
        return TooManyPatterns(
            f"There are at least {_roughly(n_rows)} {self.empty.noun}, which is more than "
            f"memory_limit ({size_text(self.memory_limit)}) allows. {self.ways_out()}"
        )

    def _gathered(self) -> Chunk:
        gathered, count = Gathered(self.empty.chunk, self.memory_limit), self.count
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                gathered.add(chunk)
                if (
                    count is not None
                    and gathered.nbytes > _SHARE_BEFORE_COUNTING * self.memory_limit
                ):
                    most = self.memory_limit // (_LEAST_BYTES_PER_COLUMN * len(chunk))
                    if (n_rows := count(most)) > most:
                        raise self._too_many(n_rows)
                    count = None
                if gathered.nbytes > self.memory_limit:
                    raise self._too_many(gathered.n_rows)
        return gathered.finish()

    def nothing_found(self) -> Result:
        """The result of a search that found no rows, with a note that says why."""
        return replace(self.empty, notes=tuple(filter(None, (*self.empty.notes, self.why_empty()))))

    def write(self, path: FilePath) -> int:
        """Run the search into a file, in constant memory, and return the number of rows.

        The formats are those of a result's `write`. The file is replaced whole or not at all.
        """

        def written() -> int:
            with closing(self.chunks()) as chunks:
                return write_file(self.empty, chunks, path)

        # Only now is it known that the file needs the note.
        return self._advised(written) or write_file(self.nothing_found(), [], path)


class Verb(Generic[Params, Result]):
    """A function that plans a search. Calling it collects the result; `.stream` does not."""

    def __init__(self, plan: Callable[Params, Stream[Result]]) -> None:
        update_wrapper(self, plan)
        self.stream = plan

    def __get__(self, instance: object, owner: object = None) -> Self:
        """Having this method makes `help` show a verb as a function, with its signature."""
        return self

    def __reduce__(self) -> str:
        """A verb goes to another process by its name, as a function does."""
        return self.stream.__name__

    def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Result:
        if is_on_spark(args[0] if args else kwargs.get("data")):
            from basketry.spark.verbs import run

            return run(self.stream, *args, **kwargs)  # type: ignore[return-value]
        return self.stream(*args, **kwargs).collect()


def _roughly(number: int) -> str:
    """A number, or a power of ten below it if it is too long to read."""
    return f"{number:,}" if number < 10**36 else f"10**{(number.bit_length() - 1) * 3010 // 10000}"
