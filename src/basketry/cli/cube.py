"""`basketry cube`."""

from typing import Literal

import basketry as bk
from basketry.cli.options import Output, Running, bin_rules, given
from basketry.cli.output import checked, deliver, stream_of
from basketry.cli.records import TableReading, TableSource
from basketry.errors import BasketryError


def cube(
    file: TableSource,
    /,
    *,
    dimensions: list[str] | None = None,
    measure: str | None = None,
    min_count: int | float | None = None,
    min_support: float | None = None,
    kind: Literal["all", "closed"] | None = None,
    max_length: int | None = None,
    bins: list[str] | None = None,
    where: str | None = None,
    ratio: float | None = None,
    by: Literal["avg", "sum", "count"] | None = None,
    relations: list[Literal["parent", "sibling", "child"]] | None = None,
    reading: TableReading | None = None,
    output: Output | None = None,
    running: Running | None = None,
) -> None:
    """Group a table by every combination of columns, and keep the cells with enough rows.

    Args:
        dimensions: A column to group by. Repeat the flag for several; all unless given.
        measure: The column of numbers to sum and average.
        min_count: The fewest rows in a cell.
        min_support: The same threshold as a share of the rows.
        kind: With closed, a cell is left out if a narrower one has the same rows.
        max_length: The most dimensions that a cell fixes.
        bins: Cut numeric dimensions: 4 (quantiles, for all), age=4, age=18,65 or age=width:10.
        where: A condition on the cells, such as "avg > 40 and 'sex=F' in items".
        ratio: Show gradients: the neighbours of each cell that differ from it by this ratio.
        by: The figure that --ratio compares; the average if there is a measure.
        relations: Which neighbours --ratio looks at. Repeat the flag for several; all unless given.
    """
    output = checked(output, file)
    if ratio is None and given(by=by, relations=relations):
        raise BasketryError("--by and --relations are for gradients. Add --ratio 2.")
    keywords = given(reading, running, min_count=min_count, min_support=min_support, kind=kind)
    keywords |= given(measure=measure, max_length=max_length, bins=bins and bin_rules(bins))
    if ratio is None:
        deliver(bk.cube.stream(file, dimensions, where=where, **keywords), output)
        return
    choices = given(by=by, relations=relations, memory_limit=keywords.get("memory_limit"))
    found = bk.cube(file, dimensions, **keywords).gradients(ratio, where=where, **choices)
    deliver(stream_of(found), output)
