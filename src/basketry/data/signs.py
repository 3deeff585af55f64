"""Signs of a layout in the titles and the first rows of a source."""

import re
from collections import Counter
from itertools import chain, pairwise, zip_longest

from basketry.data.headings import NUMBER_LIKE
from basketry.data.tables import Rows, extent, name_key

PRESENT = {"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "wahr", "vrai"}
ABSENT = {"0", "0.0", "0,0", "false", "f", "no", "n", "?", "", "-", "na", "nan", "falsch", "faux"}

_FLAGS = PRESENT | ABSENT
_ID = r"[ _.-]?(?:id|no|nr|num|number|code|key|#)\.?"
BASKET_NAME = re.compile(
    rf"(?:order|invoice|transaction|trans|txn|tx|basket|receipt|ticket|bill|cart|session|bon)"
    rf"s?(?:{_ID})?|t?id|index|unnamed: 0"
)
ITEM_NAME = re.compile(
    rf"(?:item|product|article|artikel|sku|stock)(?:s|\(s\))?(?:{_ID}|[ _]?name|[ _]?description)?"
)
_OTHER_NAME = re.compile(rf"\w+[ _]id|(?:customer|user|member)(?:{_ID})?|quantity|qty|price|date")
_NUMBERED = re.compile(r"(?:item|product|article|sku|column|col|field|v|x|)[ _.]?([0-9]+)")


def is_known_name(title: str) -> bool:
    key = name_key(title)
    return any(pattern.fullmatch(key) for pattern in (BASKET_NAME, ITEM_NAME, _OTHER_NAME))


def numbered_titles(titles: list[str]) -> list[str]:
    """The titles that count up like Item 1, Item 2, if there are such."""
    found = {title: int(m[1]) for title in titles if (m := _NUMBERED.fullmatch(name_key(title)))}
    numbers = sorted(found.values())
    counts_up = len(numbers) > 1 and numbers[0] <= 2
    return list(found) if counts_up and all(b == a + 1 for a, b in pairwise(numbers)) else []


def columns_of(rows: Rows) -> Rows:
    return list(map(list, zip_longest(*rows, fillvalue="")))


def holds_flags(rows: Rows) -> bool:
    return all(cell.lower() in _FLAGS for cell in set(chain.from_iterable(rows)))


def is_numeric(column: list[str]) -> bool:
    return any(column) and all(NUMBER_LIKE.fullmatch(cell) for cell in set(column) if cell)


def is_rectangular(rows: Rows) -> bool:
    return max(Counter(map(len, rows)).values(), default=0) >= 0.9 * len(rows)


def is_full(rows: Rows) -> bool:
    """Whether the rows end at the same column, unlike baskets that were padded to one width."""
    return is_rectangular([row[: extent(row)] for row in rows])


def mixes(rows: Rows) -> bool:
    """Whether some word stands in more than one column, as items do."""
    places = Counter(cell for column in columns_of(rows) for cell in set(column) if cell)
    return any(n > 1 and not NUMBER_LIKE.fullmatch(cell) for cell, n in places.items())


def looks_tabular(rows: Rows) -> bool:
    columns = [column for column in columns_of(rows) if any(column)]
    numeric = list(map(is_numeric, columns))
    if not is_full(rows):
        return numeric[:2] == [True, False]
    if 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows):
        return True
    if all(numeric):
        return len(columns) <= 3 and (len(rows) >= 20 or any(map(_runs_like_ids, columns)))
    return any(numeric) or not mixes(rows)


def _runs_like_ids(column: list[str]) -> bool:
    runs = 1 + sum(before != after for before, after in pairwise(column))
    return runs == len(set(column)) < len(column)
