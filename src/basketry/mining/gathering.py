"""Holds all that a search finds, for a later step that needs it in one piece."""

from collections.abc import Callable, Generator
from contextlib import closing

from basketry.engine.columns import Chunk, no_sets
from basketry.engine.gathering import Gathered
from basketry.engine.set_index import BYTES_PER_SET
from basketry.errors import TooManyPatterns
from basketry.mining.resources import Resources, size_text


def gather(
    chunks: Generator[Chunk],
    no_rows: Chunk,
    limit: int,
    refusal: Callable[[int], Exception],
    added_per_row: int = 0,
) -> Chunk:
    """Raises the refusal, which gets the number of rows so far, if they pass `limit` bytes."""
    gathered = Gathered(no_rows, limit)
    with closing(chunks):
        for chunk in chunks:
            gathered.add(chunk)
            if gathered.nbytes + gathered.n_rows * added_per_row > limit:
                raise refusal(gathered.n_rows)
    return gathered.finish()


def gather_sets(
    chunks: Generator[Chunk],
    n_items: int,
    resources: Resources,
    purpose: str = "The rules come from",
) -> Chunk:
    """Itemsets with their index get half of the memory, and what is made of them the rest."""

    def refusal(n_sets: int) -> TooManyPatterns:
        return TooManyPatterns(
            f"{purpose} at least {n_sets:,} itemsets, which is more than memory_limit "
            f"({size_text(resources.memory_limit)}) allows. Raise min_support or min_count, set "
            "max_length (3 or 4 is usual), or raise memory_limit."
        )

    return gather(chunks, no_sets(n_items), resources.memory_limit // 2, refusal, BYTES_PER_SET)
