"""Rows at the top of a file that are neither data nor the header: titles, units and ruled lines."""

import re
from itertools import chain

from basketry.data.tables import Rows, extent
from basketry.errors import BasketryError

NUMBER_LIKE = re.compile(r"[-+]?[0-9][0-9.,:/ -]*")
"""A number, a date or a time."""

_RULED = re.compile(r"[-=_:+ \u2013\u2014]+")
_BRACKETED = re.compile(r"\(\D+\)|\[\D+\]")
_VALUES = re.compile(r"(?i)n/?a|nan|null|none|\?|true|false|yes|no|[tfynx]|#.*")
_LIST_MARKS = re.compile(r"\s*[,;|]\s*")
_HEADING = re.compile(
    r"(?i).*(:|\b(values|data|dataset|report|export|baskets|transactions|purchases|orders|sales)"
    r"\b[- \d/.()]*)"
)


def title_rows(rows: Rows) -> int:
    """How many rows above headerless baskets are a title: lone cells, set off by a blank row."""
    gap = next((at for at, row in enumerate(rows[:5]) if not any(row)), 0)
    filled = "".join("x" if any(row) else " " for row in rows[gap:]).strip()
    alone = all(_stands_alone(row, rows[gap:]) for row in rows[:gap])
    return gap if alone and len(filled) > 2 and " " not in filled else 0


def _stands_alone(row: list[str], body: Rows) -> bool:
    """Whether a row is a single cell, and no part of it is an item below."""
    if extent(row) != 1:
        return False
    items = chain.from_iterable(map(_LIST_MARKS.split, set(chain.from_iterable(body))))
    return set(_LIST_MARKS.split(row[0])).isdisjoint(items)


def refuse_heading(name: str, rows: Rows) -> None:
    """Raise if the first of some headerless baskets is as likely to be a heading."""
    filled = [row for row in rows[title_rows(rows) :] if any(row)]
    if len(filled) < 3:
        return
    first, *body = filled
    text = " ".join(first).strip()
    over_numbers = not _are_numbers(first) and all(map(_are_numbers, body))
    if over_numbers or (_HEADING.fullmatch(text) and _stands_alone(first, body)):
        raise BasketryError(
            f"{name} starts with {text!r:.60}, which looks like a heading. If so, delete that row. "
            "If it is a basket, pass header=False."
        )


def units_row(rows: Rows) -> bool | None:
    """Whether the first row below a header holds units or a ruled line. None if it may be either.

    Units are dashes, words in brackets, or words above numbers, none of which occurs further down.
    """
    if len(rows) < 3 or not any(rows[0]):
        return False
    body = [row for row in rows[1:] if any(row)]
    cells = {at: cell for at, cell in enumerate(rows[0]) if cell}
    if not set(cells.values()).isdisjoint(chain.from_iterable(body)):
        return False
    words = {at: cell for at, cell in cells.items() if not _RULED.fullmatch(cell)}
    units = [
        at
        for at, cell in words.items()
        if _is_unit(cell, [row[at] for row in body if at < len(row) and row[at]])
    ]
    if len(units) < len(words):
        return None if len(units) > 1 else False
    # A word in the first column may be the one id that is not a number.
    return None if 0 in units else True


def _is_unit(cell: str, column: list[str]) -> bool:
    if _BRACKETED.fullmatch(cell) and not any(below[0] in "([" for below in column):
        return True
    is_word = not re.search("[0-9]", cell) and not _VALUES.fullmatch(cell)
    return is_word and len(column) > 1 and _are_numbers(column)


def _are_numbers(cells: list[str]) -> bool:
    return all(NUMBER_LIKE.fullmatch(cell) for cell in cells if cell)
