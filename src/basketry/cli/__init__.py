"""The `basketry` command: arguments, messages and tables. No mining logic.

Nothing here imports NumPy, Polars or Numba before a command runs, so that `--help` is quick.
"""

from basketry.cli.process import main

__all__ = ["main"]
