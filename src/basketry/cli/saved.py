"""For commands that take either baskets or a saved result."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import basketry as bk
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.results.patterns import Patterns


def saved_result(file: str, unused: dict[str, Any]) -> "Patterns | None":
    """The result in a file, or None if it holds baskets. `unused` has the flags for baskets."""
    if not _is_result(Path(file)):
        return None
    if unused:
        raise BasketryError(
            f"{file!r} is a saved result, so `{next(iter(unused))}` does not apply. "
            "Give the baskets, or narrow the result with --where."
        )
    return bk.load(file)


def _is_result(path: Path) -> bool:
    if path.suffix.lower() != ".parquet":
        return path.suffix.lower() in (".pmml", ".xml")
    import pyarrow.parquet as pq

    from basketry.results.files.parquet import HEADER_KEY

    try:
        return HEADER_KEY.encode() in (pq.read_metadata(path).metadata or {})
    except (OSError, ValueError):
        return False  # The reader of baskets says what is wrong with it.
