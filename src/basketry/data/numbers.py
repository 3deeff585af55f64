"""Numbers as people write them: 1,234.50, 1.234,50, € 3, (2) or 2- for a negative one."""

import polars as pl

from basketry.errors import BasketryError

_NO_VALUE = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "?"]
_ORNAMENTS = r"[\s'\u2019\p{Sc}%]|^(?:USD|EUR|GBP|CHF)|(?:USD|EUR|GBP|CHF)$"


def without_placeholders(texts: pl.Series) -> pl.Series:
    """Null for the words that stand where a number or date is unknown."""
    return texts.set(texts.str.to_lowercase().is_in(_NO_VALUE).fill_null(False), None)


def read_numbers(texts: pl.Series, decimal: str | None, *, separator: str = ",") -> pl.Series:
    """The Int64 or Float64 value of each text, or null where it is no number.

    One decimal mark holds for the whole column. `separator` is that of the file: between commas,
    1.234 is plainly a decimal, but between semicolons it may be a thousand and more.
    """
    plain = texts.str.replace_all(_ORNAMENTS, "").str.replace("\u2212", "-", literal=True)
    plain = plain.str.replace(r"^\((.*)\)$|^([^-]+)-$", "-${1}${2}")
    if decimal:
        return _with_mark(plain, decimal)
    point, comma = _with_mark(plain, "."), _with_mark(plain, ",")
    only_point, only_comma = (
        point.is_not_null() & comma.is_null(),
        comma.is_not_null() & point.is_null(),
    )
    if only_point.any() != only_comma.any():
        return point if only_point.any() else comma
    unclear = (point != comma).fill_null(False)
    if not unclear.any():
        return point.fill_null(comma)
    examples = texts.filter(unclear)
    if separator != ";" and not only_comma.any() and not examples.str.contains(",").any():
        return point
    raise BasketryError(
        f"In column {texts.name!r}, the mark in {examples[0]!r} could be a decimal mark or "
        "stand between thousands. Pass decimal='.' or decimal=','."
    )


def read_either_way(texts: pl.Series) -> pl.Series:
    """Numbers whose sign is right, without a decision on the decimal mark."""
    return read_numbers(texts, ".").cast(pl.Float64).fill_null(read_numbers(texts, ","))


def _with_mark(texts: pl.Series, decimal: str) -> pl.Series:
    grouping = "," if decimal == "." else "."
    whole = f"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{2,3}})*[{grouping}][0-9]{{3}})"
    fits = texts.str.contains(f"^[-+]?{whole}(?:[{decimal}][0-9]*)?(?:[eE][-+]?[0-9]+)?$")
    bare = texts.set(~fits.fill_null(False), None).str.replace_all(grouping, "", literal=True)
    bare = bare.str.replace(decimal, ".", literal=True)
    floats, integers = bare.cast(pl.Float64, strict=False), bare.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == floats.null_count() else floats
