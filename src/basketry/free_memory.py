"""How much more memory this process may take before it is refused any, or killed."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


class _Names(NamedTuple):
    """What one version of Linux's control groups calls things."""

    folder: str
    limits: tuple[str, ...]
    usage: str
    page_cache: tuple[str, ...]


_VERSION_1 = _Names(
    "memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_inactive_file", "total_active_file"),
)
_VERSION_2 = _Names(
    "", ("memory.max", "memory.high"), "memory.current", ("inactive_file", "active_file")
)


def free_memory() -> int:
    """The least of the machine's available memory and what is left under each cap."""
    return max(
        min([int(psutil.virtual_memory().available), *_under_groups(), *_under_ulimits()]), 0
    )


def _under_ulimits() -> Iterator[int]:
    """`ulimit -v` and `-d` count what is mapped, though most of it is never touched."""
    if sys.platform == "linux":
        import resource

        for kind, usage in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
            if (cap := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield cap - getattr(psutil.Process().memory_info(), usage)


def _under_groups() -> Iterator[int]:
    for folder, names, cap in _capped_groups():
        used = _number_in(folder / names.usage) or 0
        with suppress(OSError, ValueError):
            # The kernel gives up cached files before it kills.
            lines = map(str.split, (folder / "memory.stat").read_text().splitlines())
            used -= sum(int(size) for name, size in lines if name in names.page_cache)
        yield cap - used


@cache
def _capped_groups() -> list[tuple[Path, _Names, int]]:
    """The control groups, as of a container, that allow less than the machine has."""
    machine = psutil.virtual_memory().total
    return [
        (folder, names, cap)
        for folder, names in _groups()
        for limit in names.limits
        if (cap := _number_in(folder / limit)) is not None and cap < machine
    ]


def _groups() -> Iterator[tuple[Path, _Names]]:
    """This process's groups and all above them. A container may see its own as the root."""
    with suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                names = _VERSION_1 if controllers else _VERSION_2
                group = PurePosixPath(path.lstrip("/"))
                yield from (
                    (_GROUPS / names.folder / one, names) for one in (group, *group.parents)
                )


def _number_in(file: Path) -> int | None:
    """None if the file is missing, or says "max"."""
    try:
        return int(file.read_text())
    except (OSError, ValueError):
        return None
