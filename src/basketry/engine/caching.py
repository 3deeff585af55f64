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
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import AppDirs

_PACKAGE = Path(__file__).parents[1]
_OWN_IMPORT = re.compile(r"^from (basketry\.[\w.]+) import", re.MULTILINE)
# A process that is suspended keeps its lock, so the others wait only this long for it.
_PATIENCE_SECONDS = 60


def cache_folders() -> list[Path]:
    """Code is loaded from any of these, and saved in the first that can be written to."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "basketry")]
    users = AppDirs("basketry", appauthor=False).user_cache_dir
    return [_PACKAGE / "__pycache__", Path(users)]


class MachineCodeCache(caching.NullCache):
    """The file of one variant. `locks` must stay open until the variant is compiled and saved."""

    def __init__(
        self, name: str, source: str, argument_types: tuple[Any, ...], locks: ExitStack
    ) -> None:
        self._name, self._source, self._argument_types = name, source, argument_types
        self._locks = locks

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(target_context)
        if compiled := _load(name, target_context):
            return compiled
        _announce_compiling()
        _wait_for_turn(name, self._locks)
        return _load(name, target_context)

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


def _load(name: str, target_context: Any) -> Any:
    for folder in cache_folders():
        # A file that a crash has cut short is compiled again, and replaced.
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            parts = pickle.loads((folder / name).read_bytes())
            return compiler.CompileResult._rebuild(target_context, *parts)
    return None


def _wait_for_turn(name: str, locks: ExitStack) -> None:
    """Let one process compile a variant while the others wait. With no lock, each compiles it."""
    try:
        import fcntl
    except ImportError:
        return
    for folder in cache_folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            file = locks.enter_context((folder / f"{name}.lock").open("wb"))
            locks.callback(_remove, folder / f"{name}.lock")
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while time.monotonic() < deadline:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.02)
            return


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def source_digest(path: Path) -> str:
    """A digest of a module's source and of all that it imports from this package."""
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    imports = (_PACKAGE.parent.joinpath(*name.split(".")) for name in _OWN_IMPORT.findall(source))
    return _digest(source + "".join(source_digest(path.with_suffix(".py")) for path in imports))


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
