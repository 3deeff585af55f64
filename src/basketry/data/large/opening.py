"""Decides whether files are read at once, or left until it is known how much memory there is."""

import io
from pathlib import Path
from typing import Any

from basketry.data.delimited import GZIP_MARK
from basketry.data.files import PARQUET_MARK, first_bytes, is_file, paths_of
from basketry.data.model import Transactions
from basketry.data.options import Options

LARGE_BYTES = 32 << 20
"""Files with less text than this are read at once."""

# Baskets seldom pack into less than this share of their text.
_BEST_PACKING = 1 / 64


def open_large(source: Any, options: Options) -> Transactions | None:
    """None for anything but large files that can be read in batches."""
    if not is_file(source) or isinstance(source, io.IOBase) or source == "-":
        return None
    named = source if isinstance(source, list | tuple) else [source]
    paths = [path for name in named for path in paths_of(name)]
    if not all(map(Path.is_file, paths)) or sum(map(_most_text, paths)) < LARGE_BYTES:
        return None

    from basketry.data.large.model import LargeFile
    from basketry.data.large.recipe import Recipe

    recipe = Recipe.of([path.absolute() for path in paths], options)
    return LargeFile(recipe) if recipe is not None and recipe.size >= LARGE_BYTES else None


def _most_text(path: Path) -> float:
    is_packed = first_bytes(path).startswith((GZIP_MARK, PARQUET_MARK))
    return path.stat().st_size / (_BEST_PACKING if is_packed else 1)
