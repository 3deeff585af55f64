"""`basketry count`."""

from decimal import Decimal

import basketry as bk
from basketry.cli.levels import Levels, VaryingLimits, level_keywords
from basketry.cli.options import Kind, Reading, RunningWithDisk, Source, Where, read


def count(
    file: Source,
    /,
    *,
    limits: VaryingLimits | None = None,
    kind: Kind = None,
    where: Where = None,
    levels: Levels | None = None,
    reading: Reading | None = None,
    running: RunningWithDisk | None = None,
) -> None:
    """Print how many frequent itemsets there are, without listing them."""
    keywords = level_keywords(limits, levels, running, kind=kind, where=where)
    # Unlike an int, a Decimal prints however many digits it has.
    print(Decimal(bk.count_itemsets(read(file, reading), **keywords)))
