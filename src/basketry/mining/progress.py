"""A progress bar on standard error, for work that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 1.5


@contextmanager
def progress_bar(activity: str, wanted: bool | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the finished share. The bar appears only once work is slow."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    show_at = None
    bar = None

    def report(share: float) -> None:
        nonlocal bar, show_at
        # The clock starts at the first report, so that compiling does not count as slow work.
        show_at = show_at or time.monotonic() + _QUIET_SECONDS
        if bar is None and wanted and time.monotonic() >= show_at:
            bar = shown.enter_context(_new_bar(activity))
        if bar is not None:
            bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as shown:
        yield report


def _new_bar(activity: str) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (activity, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=console.is_terminal, redirect_stdout=False)
    bar.add_task(activity, total=1)
    return bar
