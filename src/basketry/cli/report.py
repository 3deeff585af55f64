"""`basketry report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import basketry as bk
from basketry.cli.levels import RuleLevels, VaryingLimits, level_keywords
from basketry.cli.messages import say
from basketry.cli.options import Reading, RunningWithDisk, Top, Where, given, read
from basketry.cli.rules import Selecting
from basketry.cli.saved import saved_result


def report(
    file: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("report.html"),
    title: str | None = None,
    limits: VaryingLimits | None = None,
    min_confidence: list[str] | None = None,
    max_rhs: int | None = None,
    where: Where = None,
    template: str | None = None,
    top: Top = None,
    by: str | None = None,
    max_rules: int | None = None,
    selecting: Selecting | None = None,
    levels: RuleLevels | None = None,
    reading: Reading | None = None,
    running: RunningWithDisk | None = None,
) -> None:
    """Write a web page for exploring rules, which works offline.

    Args:
        file: The baskets, or rules that were saved as .parquet or .pmml.
        output: The page to write; report.html unless given.
        title: The page's heading.
        min_confidence: The least share of the baskets with the left side that hold the right.
        max_rhs: The most items on the right.
        template: The form of the rules, such as "age=*, income=* -> laptop".
        by: The measure that ranks the rules.
        max_rules: The most rules in the page; 100,000 unless given.
    """
    from basketry.report.page import check_name

    check_name(output)
    mining = level_keywords(limits, levels, selecting, running, min_confidence=min_confidence)
    mining |= given(max_rhs=max_rhs, top=top, template=template)
    result = saved_result(file, mining | given(reading))
    if result is None:
        has_threshold = bool(mining.keys() & {"min_support", "min_count"})
        if top is not None or not has_threshold:
            mining, by = mining | given(by=by), None
        result = bk.rules(read(file, reading), **mining, **given(where=where))
    elif where is not None:
        result = result.filter(where)
    page = result.report(output, title=title, by=by, max_rules=max_rules)
    say(f"{result.headline(len(result))}, written to {str(output)!r}")
    for note in (*result.notes, *page.notes):
        say(note)
