"""`basketry itemsets`."""

import basketry as bk
from basketry.cli.levels import Levels, VaryingLimits, level_keywords
from basketry.cli.methods import Algorithm, Tuning, tuning_keywords
from basketry.cli.options import (
    Explain,
    Kind,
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


def itemsets(
    file: Source,
    /,
    *,
    limits: VaryingLimits | None = None,
    kind: Kind = None,
    where: Where = None,
    explain: Explain = False,
    top: Top = None,
    by: str | None = None,
    algorithm: Algorithm = None,
    tuning: Tuning | None = None,
    levels: Levels | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    running: RunningWithDisk | None = None,
) -> None:
    """Find the sets of items that many baskets hold.

    Args:
        by: What --top ranks by: count, or a measure such as all_confidence or lift.
    """
    output = checked(output, file)
    keywords = level_keywords(limits, levels, running, kind=kind, where=where, top=top, by=by)
    keywords |= given(algorithm=algorithm) | tuning_keywords(tuning)
    deliver(bk.itemsets.stream(read(file, reading), **keywords), output, explain=explain)
