"""Scratch files. They have no name, so the system removes them however the process ends."""

import io
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EDQUOT, ENOSPC
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from basketry.engine.spans import Ints
from basketry.errors import BasketryError


class Extent(NamedTuple):
    """Where an array lies in a scratch file."""

    start: int
    size: int
    dtype: np.dtype[Any]


class ScratchFile:
    """Flat arrays, written end to end. `folder` is None for the system's temporary folder."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self.nbytes = folder, 0
        with self._explaining_faults():
            self._file: io.FileIO = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def close(self) -> None:
        self._file.close()

    def append(self, array: Ints) -> Extent:
        extent, rest = Extent(self.nbytes, len(array), array.dtype), array.view(np.uint8).data
        with self._explaining_faults():
            self._file.seek(self.nbytes)
            while rest:
                rest = rest[self._file.write(rest) :]
        self.nbytes += array.nbytes
        return extent

    def read(self, extent: Extent) -> Ints:
        array = np.empty(extent.size, extent.dtype)
        with self._explaining_faults():
            self._file.seek(extent.start)
            if self._file.readinto(array.view(np.uint8).data) != array.nbytes:
                raise OSError("a file was cut short")
        return array

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            folder = str(self._folder or tempfile.gettempdir())
            if error.errno in (ENOSPC, EDQUOT):
                raise BasketryError(
                    f"The disk of the scratch folder {folder!r} is full. Free some space, choose "
                    "another folder with scratch=, or use projection='partition', which needs the "
                    "least."
                ) from error
            raise BasketryError(
                f"Cannot keep scratch files in {folder!r}: {error.strerror or error}. "
                "Choose another folder with scratch=."
            ) from error
