"""`basketry compare`."""

from dataclasses import replace
from typing import Literal

import basketry as bk
from basketry.cli.messages import as_flags, say
from basketry.cli.methods import Tuning, tuning_keywords
from basketry.cli.options import Kind, Limits, Reading, Source, given, read
from basketry.cli.output import print_listing


def compare(
    file: Source,
    /,
    *,
    algorithms: list[str] | None = None,
    limits: Limits | None = None,
    kind: Kind = None,
    where: str | None = None,
    memory_limit: str | None = None,
    format: Literal["table", "csv"] = "table",
    tuning: Tuning | None = None,
    reading: Reading | None = None,
) -> None:
    """Run the algorithms side by side, with the time, scans, candidates and nodes of each.

    Args:
        algorithms: Only these, as in apriori,fpgrowth.
        memory_limit: The memory that each may take, such as 2GB.
        where: A constraint on the itemsets, such as "sum(price) <= 100".
        format: A table to read, or CSV.
    """
    names = [name.strip() for text in algorithms or () for name in text.split(",")]
    keywords = given(limits, kind=kind, where=where, memory_limit=memory_limit)
    found = bk.compare(read(file, reading), algorithms=names, **keywords, **tuning_keywords(tuning))
    notes = [as_flags(note) for note in found.notes]
    if format == "table":
        print_listing(replace(found.listing(), title=as_flags(found.title), remarks=notes))
        return
    print(found.to_polars().write_csv(), end="")
    for note in notes:
        say(note)
