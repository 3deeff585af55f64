"""`basketry count`."""

from decimal import Decimal

import basketry as bk
from basketry.cli.options import Kind, Limits, Reading, RunningWithDisk, Source, Where, given, read


def count(
    file: Source,
    /,
    *,
    limits: Limits | None = None,
    kind: Kind = None,
    where: Where = None,
    reading: Reading | None = None,
    running: RunningWithDisk | None = None,
) -> None:
    """Print how many frequent itemsets there are, without listing them."""
    # Unlike an int, a Decimal prints however many digits it has.
    print(
        Decimal(
            bk.count_itemsets(read(file, reading), **given(limits, running, kind=kind, where=where))
        )
    )
