"""For formats that must know every row before they write the first."""

from collections.abc import Iterable

from basketry.engine.columns import Chunk, concat_chunks, count_rows
from basketry.errors import BasketryError
from basketry.results.patterns import Patterns


def whole_result(model: Patterns, chunks: Iterable[Chunk], most: int, holder: str) -> Patterns:
    """All rows as one result. The search is stopped as soon as there are more than `most`."""
    kept, rows = [], 0
    for chunk in chunks:
        rows += count_rows(chunk)
        if rows > most:
            raise BasketryError(
                f"{holder} takes up to {most:,} {model.noun}, and there are at least {rows:,}. "
                f"Keep the best with top={most}, or write a .parquet or .csv file."
            )
        kept.append(chunk)
    return model.with_chunk(concat_chunks(kept)) if kept else model.head(0)
