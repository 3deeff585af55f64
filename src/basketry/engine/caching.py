"""Keeps the machine code of kernels on disk, in one file for each variant.

Numba's own cache misses edits to other files, mixes up entries when processes compile at once, and
ignores a folder that it cannot write to. Here a file's name covers all that shapes its code. So
files never change, any process may add one, and a read-only install uses those that it came with.
"""

import hashlib
import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import AppDirs

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(r"^from (basketry\.[\w.]+) import", re.MULTILINE)


def cache_folders() -> list[Path]:
    """Code is loaded from any of these, and saved in the first that can be written to."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "basketry")]
    users = AppDirs("basketry", appauthor=False).user_cache_dir
    return [_PACKAGE / "__pycache__", Path(users)]


class MachineCodeCache(caching.NullCache):
    def __init__(self, name: str, source: str, argument_types: tuple[Any, ...]) -> None:
        self._name, self._source, self._argument_types = name, source, argument_types

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(target_context)
        for folder in cache_folders():
            # A file that a crash has cut short is compiled again, and replaced.
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                parts = pickle.loads((folder / name).read_bytes())
                return compiler.CompileResult._rebuild(target_context, *parts)
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        name, code = self._file_name(compiled.target_context), serialize.dumps(compiled._reduce())
        for folder in cache_folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                draft = folder / f"{name}.{os.urandom(4).hex()}"
                draft.write_bytes(code)
                draft.replace(folder / name)
                return
        _announce_unsaved()

    def _file_name(self, target_context: Any) -> str:
        config = numba.config
        variant = (
            (self._source, self._argument_types),
            (sys.implementation.cache_tag, numba.__version__, config.BOUNDSCHECK, int(config.OPT)),
            target_context.codegen().magic_tuple(),
        )
        return f"{self._name}-{_digest(repr(variant))}.kernel"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def source_digest(module: str) -> str:
    """A digest of a module's source and of all that it imports from this package."""
    path = _PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    return _digest(source + "".join(map(source_digest, _OWN_IMPORT.findall(source))))


@cache
def _announce_compiling() -> None:
    print("basketry: compiling for this CPU. This happens once.", file=sys.stderr, flush=True)


@cache
def _announce_unsaved() -> None:
    folders = " or ".join(map(str, cache_folders()))
    print(
        f"basketry: cannot write to {folders}, so the next run will compile again. "
        "Set NUMBA_CACHE_DIR to a folder that can be written to.",
        file=sys.stderr,
    )
