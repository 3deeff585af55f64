"""Printing figures as Markdown tables, a row at a time."""

import os
import platform
from collections.abc import Iterable
from importlib.metadata import version

from llvmlite.binding import get_host_cpu_name


class Table:
    """Prints its header when made. A column with a negative width is aligned left."""

    def __init__(self, widths: dict[str, int]) -> None:
        self._formats = [
            f"{'<' if width < 0 else '>'}{max(abs(width), len(name), 3)}"
            for name, width in widths.items()
        ]
        print()
        self.row(*widths)
        self.row(*(format("--" if f[0] == "<" else "-:", f"-{f}") for f in self._formats))

    def row(self, *cells: object) -> None:
        texts = (format(str(cell), f) for cell, f in zip(cells, self._formats, strict=True))
        print("|", " | ".join(texts), "|", flush=True)


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def ratio(value: float) -> str:
    return f"{value:.2f}x" if value < 10 else f"{value:.0f}x"


def megabytes(n_bytes: int | None) -> str:
    return "-" if n_bytes is None else f"{n_bytes / 1e6:.0f}"


def print_machine(packages: Iterable[str] = ()) -> None:
    """Say what the figures were measured on."""
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "polars", *packages))
    print(f"{platform.system()} {platform.machine()}, {get_host_cpu_name()}, {os.cpu_count()} CPUs")
    print(f"Python {platform.python_version()}, {versions}")
