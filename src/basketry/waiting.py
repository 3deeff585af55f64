"""Lets Ctrl-C act during one long call into Polars, which does not look for it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

Outcome = TypeVar("Outcome")

# On Windows, and if another thread takes the signal, only the end of a wait lets it act.
_WAKE_SECONDS = 0.1


def interruptibly(work: Callable[[], Outcome]) -> Outcome:
    """Do work that has no side effects. After Ctrl-C it ends in the background, and is dropped."""
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # Unlike an executor's thread, a daemon does not hold up the end of the process.
    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], _WAKE_SECONDS).done:
        pass
    return outcome.result()
