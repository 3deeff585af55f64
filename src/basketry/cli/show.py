"""`basketry show`."""

from dataclasses import replace

import basketry as bk
from basketry.arguments import whole_number
from basketry.cli.options import Output
from basketry.cli.output import checked, deliver, stream_of

# A file's rows are in the order of the search, unless `top` ranked them.
_BEST_BY = {"rules": "lift", "sequence rules": "lift", "gradients": "ratio"}
_IN_ORDER = ("contrasts", "decision rules", "predictions", "recommendations")


def show(
    file: str,
    /,
    *,
    where: str | None = None,
    top: int | None = None,
    output: Output | None = None,
) -> None:
    """Print, filter or convert a result that was saved as Parquet.

    Args:
        file: The saved result.
        where: Keep the rows that meet a condition, such as "lift > 2 and 'milk' in rhs".
        top: Keep only this many rows, best first.
    """
    output = checked(output, file)
    result = bk.load(file)
    best_by = _BEST_BY.get(result.noun, "count")
    if where is not None:
        kept = result.filter(where)
        result = replace(kept, notes=(*kept.notes, f"Only rows that meet {where!r} were kept."))
    if top is not None:
        ranking = output.sort or [result.settings.get("by") or best_by]
        best = result.best(whole_number("top", top), *ranking)
        result = replace(best, settings={**best.settings, "top": top, "by": ranking[0]})
    deliver(stream_of(result), output, best_by=None if result.noun in _IN_ORDER else best_by)
