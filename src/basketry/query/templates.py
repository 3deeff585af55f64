"""Metarules: templates such as `age=*, income=* -> laptop`, which stand for a `where`."""

import csv
import re

from basketry.errors import BasketryError
from basketry.query.conditions import SIDES
from basketry.query.source import MOST_CHARACTERS, Source

_ARROW = re.compile(r'"[^"]*"|(->|=>|→)')


def with_template(where: str | None, template: object) -> str | None:
    """One `where` that also demands the template's form."""
    if template is None:
        return where
    tests = [
        f"matches({side}, {', '.join(map(_quoted, slots))})"
        for side, slots in zip(SIDES, _slots(template), strict=True)
    ]
    if where is not None:
        source = Source(where)
        tests.append(source.text if len(source.parts) > 1 else f"({source.text})")
    return " and ".join(tests)


def _slots(template: object) -> list[list[str]]:
    if isinstance(template, str) and len(template) <= MOST_CHARACTERS:
        line = " ".join(template.splitlines())
        arrows = [found for found in _ARROW.finditer(line) if found[1]]
        if len(arrows) == 1:
            halves = line[: arrows[0].start()].strip(), line[arrows[0].end() :].strip()
            rows = (next(csv.reader([half], skipinitialspace=True)) for half in halves)
            sides = [[slot.strip() for slot in row] for row in rows]
            if all(side and all(side) for side in sides):
                return sides
    raise BasketryError(
        "template needs slots on both sides of one arrow, as in 'age=*, income=* -> laptop', "
        f"got {template!r:.200}. Use * for any item, and ... for any number of further items."
    )


def _quoted(slot: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", slot) + "'"
