"""`basketry plot`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from basketry.cli.messages import say
from basketry.cli.options import Reading, given, read
from basketry.cli.saved import saved_result
from basketry.errors import BasketryError


def plot(
    file: str,
    /,
    *,
    kind: Literal["items", "scatter", "graph", "matrix", "hierarchy", "flow"] | None = None,
    output: Annotated[Path, Parameter(alias="-o")] = Path("plot.html"),
    where: str | None = None,
    top: int | None = None,
    by: str | None = None,
    title: str | None = None,
    reading: Reading | None = None,
) -> None:
    """Draw a saved result, or the items of some baskets.

    Args:
        file: A result that was saved as .parquet or .pmml; for items and hierarchy, the baskets.
        kind: Which plot; scatter for rules and itemsets, flow for sequences, items for baskets.
        output: The .html, .png, .svg or .pdf file to write; plot.html unless given.
        where: Draw only the patterns that meet a condition.
        top: How many patterns, items or rows to show.
        by: The measure that chooses the patterns.
        title: The plot's heading.
    """
    from basketry.report.plots import plotting, saving

    saving.check_name(output)
    result = saved_result(file, given(reading))
    if where is not None:
        if result is None:
            raise BasketryError(f"--where narrows a saved result, and {file!r} holds baskets.")
        result = result.filter(where)
    source = read(file, reading) if result is None else result
    plotting.plot(source, kind, output, top=top, by=by, title=title)
    say(f"The plot is written to {str(output)!r}")
