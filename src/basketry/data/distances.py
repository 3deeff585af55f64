"""Distances between events, as users write them: 3 positions, "30d", "12h", "5 units"."""

import re
from collections.abc import Mapping
from datetime import timedelta
from fractions import Fraction
from typing import Any

import numpy as np

from basketry.arguments import whole_number
from basketry.engine.sequences.database import Distance, Gaps
from basketry.errors import BasketryError

Gap = int | str | timedelta
"""A whole number of positions, or a duration."""

SECOND = 10**6
DAY = 86_400 * SECOND
_TICKS = {
    name: ticks
    for names, ticks in {
        "us": 1,
        "ms": 1000,
        "s sec second seconds": SECOND,
        "m min minute minutes": 60 * SECOND,
        "h H hour hours": 3600 * SECOND,
        "d D day days": DAY,
        "w W week weeks": 7 * DAY,
    }.items()
    for name in names.split()
}
_TERM = re.compile(r"(\d{1,30}(?:\.\d{1,30})?) ?([A-Za-z]+) ?")
_OWN_UNITS = re.compile(r"(\d{1,30}) ?units?")
_POSITIONS = re.compile(r"-?\d{1,30}")


def read_gaps(min_gap: object, max_gap: object, max_span: object, time_unit: str | None) -> Gaps:
    """The three limits, checked against each other and against the kind of time in the data."""
    least = None if min_gap is None else read_distance("min_gap", min_gap, time_unit)
    most = None if max_gap is None else read_distance("max_gap", max_gap, time_unit)
    span = None if max_span is None else read_distance("max_span", max_span, time_unit)
    if most is not None and not most.ticks:
        raise BasketryError(
            f"max_gap={max_gap!r} lets no event follow another. For adjacent events, use max_gap=1."
        )
    for name, given, limit in (("max_gap", max_gap, most), ("max_span", max_span, span)):
        if least and limit and least.timed == limit.timed and least.ticks > limit.ticks:
            raise BasketryError(f"min_gap={min_gap!r} is above {name}={given!r}. Swap them?")
    # Two events are always at least one tick apart.
    return Gaps(least if least and least.ticks > 1 else None, most, span)


def gaps_in(settings: Mapping[str, Any], time_unit: str | None) -> Gaps:
    """The limits that a result was mined with."""
    min_gap, max_gap, max_span = map(settings.get, Gaps._fields)
    return read_gaps(min_gap, max_gap, max_span, time_unit)


def read_distance(name: str, given: object, time_unit: str | None) -> Distance:
    """A number is positions. A duration is ticks of the data's clock."""
    if isinstance(given, str) and _POSITIONS.fullmatch(given.strip()):
        given = int(given)
    if not isinstance(given, str | timedelta | np.timedelta64):
        return Distance(whole_number(name, given, least=0), timed=False)
    own = _OWN_UNITS.fullmatch(given.strip()) if isinstance(given, str) else None
    ticks = int(own[1]) if own else _microseconds(name, given)
    if time_unit != ("number" if own else "us"):
        advice = {
            None: f"the data has no times. Give a number of positions, such as {name}=3",
            "number": f"the data's times are plain numbers. Write {name}='30 units'",
            "us": f"the data's times are dates. Write {name}='30d' or '12h'",
        }
        raise BasketryError(f"{name} is the duration {given!r}, but {advice[time_unit]}.")
    return Distance(ticks, timed=True)


def gap_text(given: object) -> int | str | None:
    """A checked distance as a JSON value that reads back as the same distance."""
    if isinstance(given, timedelta | np.timedelta64):
        ticks = _microseconds("", given)
        unit = next(unit for unit in ("d", "h", "min", "s", "us") if ticks % _TICKS[unit] == 0)
        return f"{ticks // _TICKS[unit]}{unit}"
    if isinstance(given, str):
        return int(given) if _POSITIONS.fullmatch(given.strip()) else given
    return None if given is None else whole_number("", given, least=0)


def _microseconds(name: str, given: "str | timedelta | np.timedelta64") -> int:
    if isinstance(given, np.timedelta64) and np.datetime_data(given.dtype)[0] not in "YM":
        given = given.astype("timedelta64[us]").item()
    if isinstance(given, timedelta) and given >= timedelta(0):
        return given // timedelta(microseconds=1)
    if isinstance(given, str) and given.strip() and not _TERM.sub("", given.strip()):
        terms = _TERM.findall(given)
        if all(unit in _TICKS for _, unit in terms):
            return round(sum(Fraction(number) * _TICKS[unit] for number, unit in terms))
    raise BasketryError(
        f"{name} must be a number of positions, or a duration such as '30d', '2w', '1h30min' or "
        f"'45s', got {given!r}. Months and years differ in length, so give them in days."
    )
