"""What all results share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, count_rows


@dataclass(frozen=True, eq=False, repr=False)
class Patterns:
    """Mined patterns: columns of item codes and integer counts, and the labels of the codes."""

    chunk: Chunk
    """The stored columns. Within each list, codes ascend."""

    labels: pl.Series

    total: int
    """What `support` is a fraction of."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """The thresholds, limits and ranking that were used, as JSON values."""

    notes: tuple[str, ...] = ()
    """Sentences for the reader, such as why the result is empty."""

    data: Transactions | None = None
    """What was mined; None for a result that was loaded from a file."""

    def __len__(self) -> int:
        return count_rows(self.chunk)

    def with_chunk(self, chunk: Chunk) -> Self:
        """A result from the same search, with other rows or columns."""
        return replace(self, chunk=chunk)
