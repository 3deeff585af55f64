"""The itemsets that a use starts from, if there is memory for the work that follows."""

from collections.abc import Generator
from contextlib import closing

from basketry.engine.columns import Chunk, concat_chunks, count_rows
from basketry.errors import TooManyPatterns
from basketry.mining.resources import size_text


def affordable(
    chunks: Generator[Chunk], empty: Chunk, bytes_each: int, memory_limit: int, advice: str
) -> Chunk:
    """All the chunks as one. The work on each set takes `bytes_each` at its peak."""
    parts, n_sets = [empty], 0
    with closing(chunks):
        for chunk in chunks:
            parts.append(chunk)
            if (n_sets := n_sets + count_rows(chunk)) * bytes_each > memory_limit:
                raise TooManyPatterns(
                    f"There are at least {n_sets:,} sets of items to work on, which is more than "
                    f"memory_limit ({size_text(memory_limit)}) allows. {advice}"
                )
    return concat_chunks(parts)
