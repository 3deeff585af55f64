"""Writes a file so that readers see either the old one or all of the new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EACCES
from pathlib import Path
from typing import BinaryIO

from basketry.errors import BasketryError

FilePath = str | os.PathLike[str]


def checked_path(path: object) -> Path:
    """An argument that must name a file."""
    if not isinstance(path, str | os.PathLike):
        raise BasketryError(f"Expected the name of a file, got {type(path).__name__}.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser fails on '~$a.csv'.


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of `path` only if the block finishes."""
    # Through a link, the file that it points to is replaced.
    target = Path(os.path.realpath(checked_path(path)))
    try:
        if target.exists() and not target.is_file():
            # A named pipe or a device must stay what it is. A folder fails here.
            with target.open("wb") as file:
                yield file
        else:
            yield from _through_draft(target)
    except OSError as error:
        missing = isinstance(error, FileNotFoundError)
        cause = "its folder does not exist" if missing else error.strerror or error
        raise BasketryError(f"Cannot write {os.fspath(path)!r}: {cause}.") from error


def _through_draft(target: Path) -> Iterator[BinaryIO]:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(EACCES, "the file is read-only")
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
