"""The flags that commands share. Each field has the name of the library's keyword."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import basketry as bk
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.data.model import Transactions

Source = Annotated[
    str,
    Parameter(help="The baskets: a file, a quoted glob, or - for standard input."),
]


def given(*groups: object, **keywords: Any) -> dict[str, Any]:
    """The flags that were given, as keywords. The library supplies every default."""
    for group in groups:
        keywords |= vars(group) if group else {}
    return {name: value for name, value in keywords.items() if value is not None}


@Parameter(name="*", group=Group("Reading", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Reading:
    basket: list[str] | None = None
    """The column that tells baskets apart. Repeat the flag for several columns."""

    item: list[str] | None = None
    """The column that names the item. Repeat the flag for several columns."""

    layout: Literal["baskets", "long", "onehot", "table"] | None = None
    """A basket on each row, a row for each item, a column for each item, or column=value items."""

    label: str | None = None
    """The column with the names to show for item codes."""

    quantity: str | None = None
    """The column of quantities. A line at or below zero is no purchase."""

    weight: str | None = None
    """The column that says how many times a basket counts."""

    customer: str | None = None
    """The column that names the customer."""

    time: str | None = None
    """The column with the date or time."""

    dimensions: list[str] | None = None
    """A column that describes baskets, such as the store. Repeat the flag for several."""

    rows: str | None = None
    """Read only the rows that meet an SQL condition, such as "country = 'France'"."""

    max_basket_size: int | None = None
    """Leave out baskets with more items than this."""

    attributes: list[str] | None = None
    """A file with a row of facts for each item, or "price=median(UnitPrice)" from the lines."""

    taxonomy: list[str] | None = None
    """Columns like department,category; a child,parent file; or digits. Repeat for several."""

    bins: list[str] | None = None
    """Cut a table's numbers: 4 (quantiles, for all columns), age=4, age=18,65 or age=width:10."""

    separator: str | None = None
    """The character between fields, such as ';' or tab."""

    item_separator: str | None = None
    """The text between the items in one cell."""

    header: bool | None = None
    """Whether the first row holds column names."""

    encoding: str | None = None
    """The encoding of a text file, such as cp1252; UTF-8 unless given."""

    sheet: str | None = None
    """The name or number of a workbook's sheet."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark."""

    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""


def read(source: str, reading: Reading | None) -> "Transactions":
    """The baskets that a command line names."""
    return bk.transactions(source, **reading_keywords(reading))


def reading_keywords(reading: Reading | None) -> dict[str, Any]:
    """The reading flags that were given, as `transactions` takes them."""
    keywords = given(reading)
    if "bins" in keywords:
        keywords["bins"] = bin_rules(keywords["bins"])
    if "attributes" in keywords:
        keywords["attributes"] = _attributes(keywords["attributes"])
    if "taxonomy" in keywords:
        keywords["taxonomy"] = [_hierarchy(text) for text in keywords["taxonomy"]]
    for name, value in keywords.items():
        if isinstance(value, list) and len(value) == 1:
            keywords[name] = value[0]
    return keywords


def _attributes(texts: list[str]) -> str | dict[str, str]:
    if all("=" in text and text.endswith(")") for text in texts):
        return dict(text.split("=", 1) for text in texts)
    if len(texts) > 1:
        raise BasketryError(
            f"--attributes takes one file, or formulas like 'price=median(Price)', got {texts}."
        )
    return texts[0]


def _hierarchy(text: str) -> str | list[str]:
    if "," not in text or text.startswith("digits:") or Path(text).is_file():
        return text
    return [name.strip() for name in text.split(",") if name.strip()]


def bin_rules(texts: list[str]) -> int | dict[str, Any]:
    """The values of --bins, as `bins=` takes them."""
    if len(texts) == 1 and texts[0].isdecimal():
        return int(texts[0])
    bins = {}
    for text in texts:
        column, _, cut = text.rpartition("=")
        try:
            bins[column] = _bin_rule(cut)
        except ValueError:
            column = ""
        if not column:
            raise BasketryError(
                "--bins takes one number, or a column with its number of bins, edges or width, as "
                f"in --bins age=4, --bins age=18,40,65 or --bins age=width:10. Got {text!r}."
            )
    return bins


def _bin_rule(text: str) -> Any:
    if text.isdecimal():
        return int(text)
    if text.startswith("width:"):
        return {"width": float(text.removeprefix("width:"))}
    return [float(edge) for edge in text.removesuffix(",").split(",")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Limits:
    min_support: float | None = None
    """The least share of the baskets that hold a pattern, such as 0.01."""

    min_count: int | None = None
    """The same threshold as a number of baskets."""

    min_length: int | None = None
    """The fewest items in a pattern."""

    max_length: int | None = None
    """The most items in a pattern."""


Kind = Annotated[
    Literal["all", "closed", "maximal", "generators"] | None,
    Parameter(help="Which of the frequent itemsets; all unless given."),
]

Where = Annotated[
    str | None,
    Parameter(
        help="""A condition on the patterns, such as "'tea' in items and sum(price) < 20"."""
    ),
]

Explain = Annotated[
    bool,
    Parameter(help="Print how --where is pushed into the search, not the patterns.", negative=()),
]

Top = Annotated[
    int | None,
    Parameter(help="Keep only this many, best first; 100 if no threshold is given."),
]


_RUNNING = Group("Running", sort_key=4)


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class Running:
    threads: int | None = None
    """How many threads to use; all CPUs unless given."""

    memory_limit: str | None = None
    """The memory that the search and its result may take, such as 2GB."""

    progress: bool | None = None
    """Show a bar during long work; in a terminal unless given."""


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class RunningWithDisk(Running):
    projection: Literal["auto", "parallel", "partition"] | None = None
    """How to mine from disk. Unless given, it is done only for a file past --memory-limit."""

    scratch: Path | None = None
    """The folder for scratch files; the system's temporary folder unless given."""


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Output:
    output: Annotated[Path | None, Parameter(alias="-o")] = None
    """Write every row to a .parquet, .csv, .csv.gz, .tsv, .jsonl, .xlsx, .graphml or .pmml file."""

    format: Literal["table", "csv", "jsonl"] | None = None
    """What standard output gets; a table in a terminal and every row as CSV elsewhere."""

    show: int | None = None
    """Print a table with this many rows; 20 unless given."""

    sort: list[str] | None = None
    """Order the rows by this column, best first. Repeat the flag to break ties."""

    add: list[str] | None = None
    """Add a column: a measure, or length. Repeat the flag for several."""
