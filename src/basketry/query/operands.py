"""What the names in a `where` stand for: a value for each item, seen from one side of a pattern."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fractions import Fraction
from typing import Self

import numpy as np
import polars as pl

from basketry.engine.spans import Ints
from basketry.query.conditions import WHOLE, Aggregate
from basketry.query.ratios import SAFE, Flags, Ratios, magnitude

Value = str | Fraction
Values = frozenset[Value]


class MistakeError(Exception):
    """A problem with an operand. The reader adds where in the text it stands."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The names that a `where` may use."""

    labels: pl.Series
    attributes: pl.DataFrame | None
    measures: Collection[str]

    sides: tuple[str, ...] = (WHOLE,)
    """("lhs", "rhs") for rules and pairs."""

    has_whole: bool = True
    """False for pairs, whose sides do not add up to one set."""


@dataclass(frozen=True, eq=False)
class ItemNumbers:
    """A numeric attribute, or arithmetic on some."""

    numbers: Ratios
    side: str

    def scaled(self) -> tuple[Ints, Fraction]:
        """As int64 multiples of one unit. Undefined numbers become 0."""
        numbers = self.numbers
        if not isinstance(numbers.below, int) or magnitude(numbers.above) >= SAFE:
            numbers = Ratios.of_floats(np.nan_to_num(numbers.floats()))
        step = 1 if magnitude(numbers.above) < SAFE else int(np.gcd.reduce(numbers.above))
        return (numbers.above // step).astype(np.int64), Fraction(step, numbers.below)


@dataclass(frozen=True, eq=False)
class ItemFlags:
    """A test on single items, such as `price < 5`."""

    flags: Flags
    side: str


@dataclass(frozen=True, eq=False)
class ItemValues:
    """Labels or the values of an attribute, as things to look for rather than to add up."""

    values: pl.Series
    """Text, or integer multiples of `unit`. Null for an item that is left out."""

    side: str
    unit: Fraction = Fraction(1)

    is_set: bool = False
    """Whether this was written as a set, so that `==` compares sets and not each item."""

    is_narrowed: bool = False
    """Whether some values were left out by an intersection."""

    @property
    def is_text(self) -> bool:
        return not self.values.dtype.is_integer()

    @property
    def present(self) -> Flags:
        return self.values.is_not_null().to_numpy()

    def among(self, wanted: Iterable[Value]) -> Flags:
        """The items that have one of these values."""
        stored = pl.Series(self._stored(wanted), dtype=self.values.dtype, strict=False)
        return self.values.is_in(stored.implode()).fill_null(False).to_numpy()

    def _stored(self, wanted: Iterable[Value]) -> list[str] | list[int]:
        if self.is_text:
            return [value for value in wanted if isinstance(value, str)]
        steps = (value / self.unit for value in wanted if isinstance(value, Fraction))
        return [int(step) for step in steps if step.denominator == 1 and abs(step) < 2**64]

    def only(self, items: Flags) -> Self:
        return replace(self, values=self.values.clone().scatter(np.flatnonzero(~items), None))

    def distinct(self) -> Aggregate:
        return Aggregate("distinct", group_numbers(self.values), self.side)

    def absent(self, wanted: Values) -> list[Value]:
        """The values that no item has. One that looks like a slip of the pen is refused."""
        held = self.values.filter(self.among(wanted))
        found = set(held) if self.is_text else {value * self.unit for value in held}
        absent = sorted(wanted - found, key=str)
        # Comparing spellings is slow, and a long list of values was not typed by hand.
        for value in absent[:3]:
            if (meant := self._meant_by(value)) is not None:
                raise MistakeError(f"no item has the value {shown(value)}. Did you mean {meant}?")
        return absent

    def _meant_by(self, value: Value) -> str | None:
        if not self.is_text:
            is_number = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,20}(\.[0-9]+)?", value)
            return str(value) if is_number and self.among([Fraction(value)]).any() else None
        typed = str(value).strip().casefold()
        digits = re.sub(r"\D", "", typed)
        known = self.values.drop_nulls().unique(maintain_order=True)
        # Values that differ in a digit or in their last letter are siblings, not misspellings.
        known = known.filter(known.str.replace_all(r"\D", "") == digits)
        folded = {text.casefold(): text for text in known}
        others = [text for text in folded if text == typed or text[:-1] != typed[:-1]]
        near = get_close_matches(typed, others, n=1, cutoff=0.75 if len(typed) > 3 else 1)
        return repr(folded[near[0]]) if near else None


def group_numbers(values: pl.Series) -> Ints:
    """Equal numbers from 0 up for equal values, and -1 for nulls."""
    return (values.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()


def attribute_operand(column: pl.Series, side: str) -> tuple[ItemNumbers | ItemValues, Flags]:
    """An attribute's operand, and the items that lack a value."""
    if not column.dtype.is_numeric():
        return ItemValues(column.cast(pl.String), side), column.is_null().to_numpy()
    floats = column.cast(pl.Float64).to_numpy()
    lacking = ~np.isfinite(floats)
    floats = np.where(lacking, 0, floats)
    if column.dtype.is_integer() and np.abs(floats).max(initial=0) < SAFE:
        return ItemNumbers(Ratios(column.fill_null(0).cast(pl.Int64).to_numpy()), side), lacking
    return ItemNumbers(Ratios.of_floats(floats), side), lacking


def shown(value: Value) -> str:
    if isinstance(value, str):
        return repr(value)
    return str(value if value.denominator == 1 else float(value))


def find_name(typed: str, names: Collection[str]) -> str | None:
    """The name that was meant: as typed, else ignoring case, else with `_` for other signs."""
    for spelling in (str, str.casefold, lambda name: re.sub(r"\W+", "_", name.strip().casefold())):
        found = [name for name in names if spelling(name) == spelling(typed)]
        if len(found) > 1:
            raise MistakeError(f"{typed} could be any of {', '.join(map(written, found))}.")
        if found:
            return found[0]
    return None


def written(name: str) -> str:
    """A name as it is written in a `where`."""
    return name if name.isidentifier() else f"`{name}`"


def nearest_hint(typed: str, names: Iterable[str]) -> str:
    folded = {name.casefold(): name for name in names}
    near = get_close_matches(typed.casefold(), folded, n=1)
    return f" Did you mean {written(folded[near[0]])}?" if near else ""
