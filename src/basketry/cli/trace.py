"""`basketry trace`."""

import json
from dataclasses import asdict
from typing import Literal

import basketry as bk
from basketry.cli.methods import Name, Tuning, tuning_keywords
from basketry.cli.options import Kind, Reading, Source, given, read


def trace(
    file: Source,
    /,
    *,
    algorithm: Name | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    max_length: int | None = None,
    kind: Kind = None,
    where: str | None = None,
    format: Literal["table", "jsonl"] = "table",
    tuning: Tuning | None = None,
    reading: Reading | None = None,
) -> None:
    """Show each step of a classical method on a few baskets.

    Args:
        algorithm: The method; apriori unless given.
        min_support: The least share of the baskets that hold a pattern, such as 0.5.
        min_count: The same threshold as a number of baskets.
        max_length: The most items in a pattern.
        where: A constraint on the itemsets, such as "sum(price) <= 100".
        format: Tables to read, or a line of JSON for each step.
    """
    keywords = given(
        algorithm=algorithm,
        min_support=min_support,
        min_count=min_count,
        max_length=max_length,
        kind=kind,
        where=where,
    )
    steps = bk.trace(read(file, reading), **keywords, **tuning_keywords(tuning))
    print(steps if format == "table" else "\n".join(json.dumps(asdict(step)) for step in steps))
