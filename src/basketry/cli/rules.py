"""`basketry rules`."""

import basketry as bk
from basketry.cli.methods import Algorithm, Tuning, tuning_keywords
from basketry.cli.options import (
    Explain,
    Limits,
    Output,
    Reading,
    Running,
    Source,
    Top,
    Where,
    given,
    read,
)
from basketry.cli.output import checked, deliver


def rules(
    file: Source,
    /,
    *,
    limits: Limits | None = None,
    min_confidence: float | None = None,
    max_rhs: int | None = None,
    where: Where = None,
    template: str | None = None,
    explain: Explain = False,
    top: Top = None,
    by: str | None = None,
    algorithm: Algorithm = None,
    tuning: Tuning | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    running: Running | None = None,
) -> None:
    """Find rules: baskets that hold the left side tend to hold the right side too.

    Args:
        min_confidence: The least share of the baskets with the left side that hold the right.
        max_rhs: The most items on the right.
        template: The form of the rules, such as "age=*, income=* -> laptop".
        by: The measure that --top ranks by; lift unless given.
    """
    output = checked(output, file)
    keywords = given(
        limits, running, min_confidence=min_confidence, max_rhs=max_rhs, top=top, by=by
    )
    keywords |= given(where=where, template=template, algorithm=algorithm) | tuning_keywords(tuning)
    deliver(
        bk.rules.stream(read(file, reading), **keywords), output, best_by="lift", explain=explain
    )
