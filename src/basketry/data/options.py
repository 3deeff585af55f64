"""The options of `transactions`, checked once."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, get_args

import polars as pl

from basketry.errors import BasketryError

Layout = Literal["baskets", "long", "onehot", "table"]
Columns = str | Sequence[str]
PerBasket = str | Iterable[Any]
"""A column's name, or a value for each basket of a source that has no columns."""
BASKET_FACTS = ("weight", "customer", "time")


@dataclass(frozen=True)
class Options:
    basket: Columns | None = None
    item: Columns | None = None
    layout: Layout | None = None
    separator: str | None = None
    item_separator: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None
    label: str | Mapping[Any, str] | Iterable[str] | None = None
    quantity: str | None = None
    weight: PerBasket | None = None
    customer: PerBasket | None = None
    time: PerBasket | None = None
    rows: str | pl.Expr | None = None
    dimensions: Columns | None = None
    bins: int | Mapping[str, Any] | None = None
    max_basket_size: int | None = None
    attributes: Any = None
    taxonomy: Any = None

    def __post_init__(self) -> None:
        layouts = get_args(Layout)
        self._require("layout", self.layout in layouts, f"one of {listed(layouts)}")
        self._require("decimal", self.decimal in (".", ","), "'.' or ','")
        self._require("rows", isinstance(self.rows, str | pl.Expr), "SQL or a Polars expression")
        self._require("sheet", isinstance(self.sheet, str | int), "a name, or a number from 1")
        self._require("max_basket_size", is_count(self.max_basket_size), "a whole number from 1")
        self._require("separator", is_separator(self.separator), "one ASCII character, like ';'")
        for name in ("header", "day_first"):
            self._require(name, isinstance(getattr(self, name), bool), "True or False")
        self._require("encoding", _is_encoding(self.encoding), "that of some text, like 'cp1252'")
        self._require("label", isinstance(self.label, Iterable), "a column name, or names")
        for name in ("quantity", "item_separator"):
            self._require(name, _is_text(getattr(self, name)), "text")
        for name in BASKET_FACTS:
            value = getattr(self, name)
            in_order = isinstance(value, Iterable) and not isinstance(value, Mapping | Set | bytes)
            self._require(name, in_order, "a column name or a list with a value for each basket")
        for name in ("basket", "item", "dimensions"):
            value = getattr(self, name)
            several = isinstance(value, list | tuple) and all(map(_is_text, value))
            self._require(name, _is_text(value) or several, "a column name or a list of names")

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds and (value := getattr(self, name)) is not None:
            raise BasketryError(f"{name} must be {expected}, got {value!r:.60}.")

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    def allow_only(self, allowed: Iterable[str], source: str) -> None:
        if others := [name for name in self.given if name not in allowed]:
            raise BasketryError(f"`{others[0]}` does not apply to {source}. Leave it out.")

    @property
    def delimiter(self) -> str | None:
        """The separator, with the spellings of a tab that are easy to type in a shell."""
        return "\t" if self.separator in _TABS else self.separator

    @property
    def basket_values(self) -> dict[str, Iterable[Any]]:
        """The facts about baskets that are given as values, and not as columns."""
        facts = {name: getattr(self, name) for name in BASKET_FACTS}
        return {name: fact for name, fact in facts.items() if not isinstance(fact, str | None)}

    @property
    def side_columns(self) -> list[str]:
        """The named columns that say something about a line or basket, and hold no items."""
        single = (self.label, self.quantity, self.weight, self.customer, self.time)
        named = [name for name in single if isinstance(name, str)]
        return [*as_list(self.basket), *named, *as_list(self.dimensions)]

    @property
    def named_columns(self) -> list[str]:
        return [*self.side_columns, *as_list(self.item)]


def refuse_reading_options(verb: str, keywords: Mapping[str, Any]) -> None:
    """Else a verb would fail to read its source, and ask for the very options that were given."""
    if given := [option.name for option in fields(Options) if option.name in keywords]:
        options = ", ".join(f"{name}={keywords[name]!r:.60}" for name in given)
        raise BasketryError(
            f"{verb} takes no options for reading. Read the baskets first, with "
            f"tx = bk.transactions(source, {options}), and then call bk.{verb}(tx)."
        )


_TABS = ("\\t", "tab")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _is_encoding(value: Any) -> bool:
    """Python's codecs include some, like hex, that make no text."""
    try:
        "".encode(value)
    except (LookupError, TypeError, ValueError):
        return False
    return True


def is_separator(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    return value in _TABS or (len(value) == 1 and value.isascii() and value not in '"\r\n')


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def as_list(columns: Columns | None) -> list[str]:
    return [] if columns is None else [columns] if isinstance(columns, str) else list(columns)


def listed(values: Sequence[Any], limit: int = 20) -> str:
    """Values for a message."""
    more = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(_shortened, values[:limit])) + more


def _shortened(value: Any) -> str:
    """Text keeps its closing quote, by which the command tells it from the rest of a message."""
    if isinstance(value, str):
        return repr(value[:60] + "..." * (len(value) > 60))
    return f"{value!r:.60}"
