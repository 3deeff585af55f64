"""`basketry contrast`."""

from typing import Literal

import basketry as bk
from basketry.cli.options import Output, Reading, Running, Source, Where, given, reading_keywords
from basketry.cli.output import checked, deliver, stream_of


def contrast(
    file: Source,
    /,
    *,
    by: str,
    min_support: float | None = None,
    min_count: int | float | None = None,
    max_length: int | None = None,
    where: Where = None,
    significance: float | None = None,
    correction: Literal["holm", "bonferroni", "bh", "none"] | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    running: Running | None = None,
) -> None:
    """Find what differs between segments, stores or periods. Give --customer if you can.

    Args:
        by: The column of segments; or with --time, one of year, quarter, month, weekday and hour.
        min_support: The least share of all baskets that hold a set; 0.001 unless given.
        min_count: The same threshold as a number of baskets.
        max_length: The most items in a set; 2 if no threshold is given.
        significance: The highest corrected p-value to report; 0.05 unless given.
        correction: For the number of tests; holm unless given.
    """
    output = checked(output, file)
    keywords = given(running, min_support=min_support, min_count=min_count, max_length=max_length)
    keywords |= given(where=where, significance=significance, correction=correction)
    found = bk.contrast(file, by=by, **keywords, **reading_keywords(reading))
    deliver(stream_of(found), output)
