"""How the command starts and ends: signals, errors and the exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from basketry.cli.messages import say
from basketry.errors import BasketryError

_FAILED = 1
_MISUSED = 2
_SIGNALLED = 128
_SIGPIPE = 13


def main() -> NoReturn:
    """Run the command line, and exit."""
    # No linear algebra is done, so NumPy need not start a pool of threads for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage; looking through them takes a tenth of a small job.
    gc.set_threshold(1_000_000)
    # Unwinding, unlike the default action, removes a half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNALLED + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    if status:
        # What is still buffered for a closed pipe or a full disk would fail again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        status = _dispatch(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    except BrokenPipeError:
        return _SIGNALLED + _SIGPIPE
    except (BasketryError, OSError) as error:
        say(f"basketry: {error}")
        return _FAILED
    except MemoryError:
        say("basketry: Out of memory. Raise the threshold, or write to a file with -o FILE.")
        return _FAILED
    return status


def _dispatch(arguments: Sequence[str]) -> int:
    from cyclopts import CycloptsError

    from basketry.cli.commands import COMMANDS, application
    from basketry.cli.whole_numbers import refuse_fractions

    try:
        command, bound, _ = application().parse_args(
            arguments, print_error=False, exit_on_error=False
        )
    except CycloptsError as error:
        topic = f"{arguments[0]} " if arguments and arguments[0] in COMMANDS else ""
        say(f"basketry: {error} See `basketry {topic}--help`.", reword=False)
        return _MISUSED
    refuse_fractions(application(), arguments)
    command(*bound.args, **bound.kwargs)
    return 0
