"""Dates and times as people write them."""

import polars as pl

from basketry.errors import BasketryError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = r"[0-9]{1,2}|[a-z]{3,9}"
_BETWEEN = r"(?:st|nd|rd|th)?[-/., ]+"
_SPELLING = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* +)?"
    rf"(?<first>[0-9]{{4}}|{_PART})(?<mark>{_BETWEEN})(?<second>{_PART}){_BETWEEN}"
    r"(?<third>[0-9]{4}|[0-9]{1,2})"
    r"(?:(?:t|,? +(?:at +)?)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<seconds>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?\s*(?<half>[ap])?(?:\.?m\.?)?"
    r" *(?:z|utc|gmt)?(?:(?<sign>[-+])(?<east>[0-9]{2}):?(?<east_minutes>[0-9]{2})?)?)?$"
)
_CENTURY_BREAK = 69  # As in POSIX: 68 is 2068, and 69 is 1969.


def read_dates(texts: pl.Series, day_first: bool | None) -> pl.Series:
    """Each text as a Datetime in microseconds (UTC if it has an offset), or null if it is none."""
    spelled = texts.str.to_lowercase().str.replace(
        r"^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})($|[t ])", "${1}-${2}-${3}${4}"
    )
    parts = spelled.str.extract_groups(_SPELLING).struct.unnest()
    first, second, third = map(_number_or_month, ("first", "second", "third"))
    year_first = pl.col("first").str.contains("^[0-9]{4}$")
    named_first, named_second = (pl.col(part).str.contains("[a-z]") for part in ("first", "second"))
    if day_first is None:
        numeric = parts.with_columns(text=texts).filter(~(year_first | named_first | named_second))
        day_first = _find_day_first(numeric, texts.name)
    month_first = named_first | (~named_second & (not day_first))
    century = pl.when(third >= 100).then(0).when(third < _CENTURY_BREAK).then(2000).otherwise(1900)
    year = pl.when(year_first).then(first).otherwise(third + century)
    month = pl.when(month_first & ~year_first).then(first).otherwise(second)
    day = pl.when(year_first).then(third).when(month_first).then(second).otherwise(first)
    midnight = pl.format("{}-{}-{}", year, month, day).str.to_datetime(
        "%Y-%m-%d", time_unit="us", strict=False
    )
    return parts.select((midnight + _time_of_day()).alias(texts.name)).to_series()


def iso_text(times: pl.Series) -> pl.Series:
    """Datetimes to the second, and a midnight as its date alone."""
    return times.dt.to_string("%F %T").str.strip_suffix(" 00:00:00")


def _number_or_month(part: str) -> pl.Expr:
    numbers = {name: number for number, name in enumerate(_MONTHS, 1)}
    month = pl.col(part).str.head(3).replace_strict(numbers, default=None, return_dtype=pl.Int64)
    return pl.col(part).cast(pl.Int64, strict=False).fill_null(month)


def _time_of_day() -> pl.Expr:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Int64).fill_null(0)

    hour, minute, seconds = number("hour"), number("minute"), number("seconds")
    valid = (hour <= 24) & (minute < 60) & (seconds <= 60)
    hour = (hour % 12 + 12 * (pl.col("half") == "p")).fill_null(hour)
    offset = 60 * number("east") + number("east_minutes")
    offset = pl.when(pl.col("sign") == "-").then(-offset).otherwise(offset)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    microseconds = ((60 * hour + minute - offset) * 60 + seconds) * 10**6 + fraction
    return pl.when(valid).then(microseconds).cast(pl.Duration("us"))


def _find_day_first(dates: pl.DataFrame, column: str) -> bool:
    """Decide by a day above 12 anywhere in the column, or by dots, which follow the day only."""
    first, second = dates["first"].cast(pl.Int64), dates["second"].cast(pl.Int64)
    days_first, months_first = (first > 12).any(), (second > 12).any()
    if days_first != months_first:
        return days_first
    if days_first:
        one, other = (dates["text"].filter(part > 12)[0] for part in (first, second))
        raise BasketryError(
            f"Column {column!r} has the day first in {one!r} and the month first in {other!r}. "
            "Write all its dates in one order."
        )
    unclear = dates["text"].filter((first != second) & ~dates["mark"].str.starts_with("."))
    if len(unclear):
        raise BasketryError(
            f"In column {column!r}, {unclear.min()!r} could have the day or the month first. "
            "Pass day_first=True or day_first=False."
        )
    return True
