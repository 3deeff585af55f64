"""`basketry pairs`."""

import basketry as bk
from basketry.cli.options import (
    Explain,
    Limits,
    Output,
    Reading,
    RunningWithDisk,
    Source,
    given,
    read,
)
from basketry.cli.output import checked, deliver


def pairs(
    file: Source,
    /,
    *,
    where: str,
    explain: Explain = False,
    limits: Limits | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    running: RunningWithDisk | None = None,
) -> None:
    """Find two sets of items that are each frequent, and together meet a condition.

    Args:
        where: A condition on the sides, such as "sum(lhs.price) < min(rhs.price)".
    """
    output = checked(output, file)
    stream = bk.pairs.stream(read(file, reading), where=where, **given(limits, running))
    deliver(stream, output, explain=explain)
