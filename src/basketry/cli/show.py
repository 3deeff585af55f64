"""`basketry show`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import basketry as bk
from basketry.arguments import whole_number
from basketry.cli.options import Output
from basketry.cli.output import best_by, checked, deliver, stream_of

if TYPE_CHECKING:
    from basketry.results.patterns import Patterns


def show(
    file: str,
    /,
    *,
    where: str | None = None,
    top: int | None = None,
    output: Output | None = None,
) -> None:
    """Print, filter or convert a result that was saved as Parquet or PMML.

    Args:
        file: The saved result.
        where: Keep the rows that meet a condition, such as "lift > 2 and 'milk' in rhs".
        top: Keep only this many rows, best first.
    """
    output = checked(output, file)
    result = bk.load(file)
    if where is not None:
        kept = result.filter(where)
        result = replace(kept, notes=(*kept.notes, f"Only rows that meet {where!r} were kept."))
    if top is not None:
        top, ranking = whole_number("top", top), output.sort or _ranking(result)
        best = result.best(top, *ranking) if ranking else result.head(top)
        chosen = {"top": top, "by": ranking[0]} if ranking else {"top": top}
        result = replace(best, settings={**best.settings, **chosen})
    deliver(stream_of(result), output)


def _ranking(result: "Patterns") -> list[str]:
    """The rows that `top` chose may have been sorted in another way before they were saved."""
    by = result.ranked_by
    return [by] if by and by in (*result.chunk, *result.measures) else best_by(result)
