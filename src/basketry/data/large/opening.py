"""Decides whether files are read at once, or left until it is known how much memory there is."""

import os
from pathlib import Path
from typing import Any

from basketry.data.files import is_file, paths_of
from basketry.data.model import Transactions
from basketry.data.options import Options

LARGE_BYTES = 32 << 20
"""Files with less text than this are read at once."""

# Baskets seldom pack into less than this share of their text.
_BEST_PACKING = 1 / 64


def open_large(source: Any, options: Options) -> Transactions | None:
    """None for anything but large files that can be read in batches."""
    named = source if isinstance(source, list | tuple) else [source]
    if not is_file(source) or source == "-":
        return None
    if not all(isinstance(name, str | os.PathLike) for name in named):
        return None
    paths = [path for name in named for path in paths_of(name)]
    if not all(map(Path.is_file, paths)) or sum(map(_most_text, paths)) < LARGE_BYTES:
        return None

    from basketry.data.large.model import LargeFile
    from basketry.data.large.recipe import Recipe

    recipe = Recipe.of([path.absolute() for path in paths], options)
    return LargeFile(recipe) if recipe is not None and recipe.size >= LARGE_BYTES else None


def _most_text(path: Path) -> float:
    with path.open("rb") as file:
        is_packed = file.read(4).startswith((b"\x1f\x8b", b"PAR1"))
    return path.stat().st_size / (_BEST_PACKING if is_packed else 1)
