"""`rows=`: choosing lines by an SQL predicate or a Polars expression.

Cells of text files have no type, so each column is offered to the predicate first as the numbers
or dates that it holds, and as text only if the predicate needs text (`LIKE 'C%'`, `= '007'`).
"""

import re
from itertools import islice, product

import polars as pl

from basketry.data.cells import holds_dates, numeric_values, per_line, time_values
from basketry.data.dates import iso_text
from basketry.data.files import first_line
from basketry.data.options import Options
from basketry.data.tables import Lines
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_MAX_LENGTH = 100_000
_MAX_OPERATORS = 200  # Polars recurses once for each, and overflows its stack on thousands.
_MAX_TRIES = 256
_TEXT = r"'(?:[^']|'')*'"
_MOMENT = r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?"
_LITERAL = re.compile(rf"(?i)(\b(?:date|timestamp|i?like)\s*|[<>]=?\s*)?({_TEXT})")
_QUOTED_BOUND = re.compile(r"[<>]=?\s*'-?\d+(\.\d+)?'")
_IN_LIST = re.compile(rf"(?i)\s(not\s+)?in\s*\((?:{_TEXT}|[^()'])*+\)")


def predicate_columns(rows: str | pl.Expr | None) -> list[str]:
    return [] if rows is None else list(dict.fromkeys(_readings(rows)[-1].meta.root_names()))


def needs_all_lines(rows: str | pl.Expr | None) -> bool:
    """Whether the verdict on a line may depend on the others, as in `price > avg(price)`."""
    if isinstance(rows, str):
        if _QUOTED_BOUND.search(rows):  # A single word in the column makes it compare as text.
            return True
        # Polars cannot judge a list without the type of its column.
        rows = _IN_LIST.sub(" IS NULL", rows)
    try:
        return rows is not None and not _readings(rows)[-1].meta.is_row_separable()
    except (BasketryError, pl.exceptions.PolarsError):
        return True


def matching(lines: Lines, options: Options) -> Ints:
    """For each line, whether it meets `options.rows`."""
    assert options.rows is not None
    names = predicate_columns(options.rows)
    readings = _readings(options.rows)
    forms = [_forms(lines, name, options) for name in names]
    kinds = ", ".join(f"{form[0].name!r} holds {form[0].dtype}" for form in forms)
    refusal = f"rows={str(options.rows)!r:.200} does not apply ({kinds})"
    # Polars would compare a number with the microseconds of a date.
    dated = isinstance(options.rows, str) and re.search(rf"'{_MOMENT}'", options.rows)
    if dated and forms and all(form[0].dtype.is_numeric() for form in forms):
        raise BasketryError(f"{refusal}: it compares numbers with a date.")
    faults = []
    for columns, predicate in islice(product(product(*forms), readings), _MAX_TRIES):
        if predicate is not readings[0] and any(map(_numbers_as_text, columns, forms)):
            continue  # They would compare with a quoted date or number letter by letter.
        frame = pl.DataFrame(list(columns)) if columns else lines.frame
        try:
            kept = frame.with_row_index("\0").filter(predicate)["\0"]
        except pl.exceptions.PolarsError as error:
            faults.append(first_line(error))
        else:
            return pl.repeat(False, len(lines), eager=True).scatter(kept, True).to_numpy()
    raise BasketryError(f"{refusal}: {faults[0]}")


def _numbers_as_text(column: pl.Series, forms: list[pl.Series]) -> bool:
    return forms[0].dtype.is_numeric() and column is not forms[0]


def _readings(rows: str | pl.Expr) -> list[pl.Expr]:
    """The predicate with its quoted dates and numbers taken as such, and then as it stands."""
    if isinstance(rows, pl.Expr):
        return [rows]
    bare = re.sub(_TEXT, "", rows[:_MAX_LENGTH])
    operators = re.findall(r"(?i)[-+*/%(|&^=<>:\[]|\b(?:and|or|not|is)\b", bare)
    if len(rows) > _MAX_LENGTH or len(operators) > _MAX_OPERATORS:
        raise BasketryError(
            f"rows may have {_MAX_LENGTH:,} characters and {_MAX_OPERATORS} operators at most. "
            "Use IN (...) for many values, or filter a data frame first."
        )
    try:
        return [pl.sql_expr(sql) for sql in dict.fromkeys([_LITERAL.sub(_typed, rows), rows])]
    except pl.exceptions.PolarsError as error:
        raise BasketryError(
            f"rows={rows!r:.200} is not an SQL predicate: {first_line(error)}. Write text in "
            """single quotes and names with spaces in double ones: "Ship To" = 'France'."""
        ) from None


def _typed(literal: re.Match[str]) -> str:
    before, text = literal[1] or "", literal[2][1:-1]
    if before[:1].isalpha():
        return literal[0]
    if moment := re.fullmatch(_MOMENT, text):
        return f"{before} TIMESTAMP '{moment[1]} {moment[2] or '00:00'}{moment[3] or ':00'}'"
    return before + text if before and re.fullmatch(r"-?\d+(\.\d+)?", text) else literal[0]


def _forms(lines: Lines, name: str, options: Options) -> list[pl.Series]:
    """The ways to take a column, best first."""
    column = lines.frame[name]
    if column.dtype == pl.Date:
        return [column.cast(pl.Datetime("us")), column]
    if column.dtype == pl.Datetime:  # A time with no zone is taken as local to the column.
        return [column, column.dt.replace_time_zone(None)]
    if column.dtype != pl.String:
        return [column]
    values = lines.coded(name).values
    forms = [values]
    if holds_dates(lines, name):
        times = time_values(lines, name, options)
        # As ISO text, dates still compare in the order of time.
        forms = [times, iso_text(times), values]
    elif (numbers := numeric_values(lines, name, options.decimal)) is not None:
        forms = [numbers, values]
    elif values.str.contains("^[0-9]+$").all():
        forms = [values, values.cast(pl.Int64, strict=False)]
    elif values.str.to_lowercase().is_in(["true", "false"]).all():
        forms = [values, values.str.to_lowercase() == "true"]
    if lines.grid is None and forms[0].dtype != pl.Datetime:
        return [column, *(per_line(lines, name, form) for form in forms)]
    return [per_line(lines, name, form) for form in forms]
