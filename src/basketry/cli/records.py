"""The flags of the commands that read a table of records."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

TableSource = Annotated[
    str, Parameter(help="A table with a header: a file, a quoted glob, or - for standard input.")
]


@Parameter(name="*", group=Group("Reading", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class TableReading:
    rows: str | None = None
    """Use only the rows that meet an SQL condition, such as "age >= 18"."""

    separator: str | None = None
    """The character between fields; detected unless given."""

    header: bool | None = None
    """With --no-header, the columns are column_1, column_2 and so on."""

    encoding: str | None = None
    """The encoding of a text file that is not UTF-8."""

    sheet: str | None = None
    """Which sheet of a workbook, by name or number."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the numbers leave it open."""

    day_first: bool | None = None
    """Whether dates in --rows columns start with the day."""
