"""`basketry rules`."""

from dataclasses import dataclass
from typing import Literal

from cyclopts import Group, Parameter

import basketry as bk
from basketry.cli.levels import RuleLevels, VaryingLimits, level_keywords
from basketry.cli.methods import Algorithm, Tuning, tuning_keywords
from basketry.cli.options import (
    Explain,
    Output,
    Reading,
    RunningWithDisk,
    Source,
    Top,
    Where,
    given,
    read,
)
from basketry.cli.output import checked, deliver


@Parameter(name="*", group=Group("Selecting", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Selecting:
    negative: bool | None = None
    """Find sides that avoid each other. The support threshold is then for each side."""

    prune: Literal["redundant", "unproductive", "derivable"] | None = None
    """Leave out rules no better than simpler ones, not significantly better, or off the basis."""

    significance: float | None = None
    """Keep the rules that are significant at this level, such as 0.05."""

    correction: Literal["holm", "bonferroni", "bh", "none"] | None = None
    """How to allow for the number of rules searched; holm unless given."""

    diverse: bool | None = None
    """Skip a rule whose items are all in better rules; on if no threshold or --by is given."""


def rules(
    file: Source,
    /,
    *,
    limits: VaryingLimits | None = None,
    min_confidence: list[str] | None = None,
    max_rhs: int | None = None,
    where: Where = None,
    template: str | None = None,
    explain: Explain = False,
    top: Top = None,
    by: str | None = None,
    selecting: Selecting | None = None,
    algorithm: Algorithm = None,
    tuning: Tuning | None = None,
    levels: RuleLevels | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    running: RunningWithDisk | None = None,
) -> None:
    """Find rules: baskets that hold the left side tend to hold the right side too.

    Args:
        min_confidence: The least share of the baskets with the left side that hold the right.
        max_rhs: The most items on the right.
        template: The form of the rules, such as "age=*, income=* -> laptop".
        by: The measure that --top ranks by; lift, or reliable_lift if no threshold is given.
    """
    output = checked(output, file)
    keywords = level_keywords(
        limits,
        levels,
        selecting,
        running,
        min_confidence=min_confidence,
        max_rhs=max_rhs,
        top=top,
        by=by,
    )
    keywords |= given(where=where, template=template, algorithm=algorithm) | tuning_keywords(tuning)
    deliver(bk.rules.stream(read(file, reading), **keywords), output, explain=explain)
