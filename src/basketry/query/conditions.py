"""What a `where` means, once its names are resolved and all that concerns single items is computed.

Arrays have one entry for each item code. A `side` is "lhs", "rhs" or WHOLE.
"""

from dataclasses import dataclass
from fractions import Fraction

from basketry.engine.spans import Ints
from basketry.query.ratios import Flags

WHOLE = "items"
SIDES = ("lhs", "rhs")


@dataclass(frozen=True, eq=False)
class Aggregate:
    function: str
    """sum, min, max, avg, median, range, count or distinct."""

    values: Ints
    """As int64. For distinct, group numbers from 0 up, and -1 for an item that is left out."""

    side: str

    unit: Fraction = Fraction(1)
    """What one step of `values` is worth."""


@dataclass(frozen=True, eq=False)
class Measure:
    name: str


@dataclass(frozen=True, eq=False)
class Arithmetic:
    operator: str
    left: "Number"
    right: "Number"


Number = Fraction | Aggregate | Measure | Arithmetic


@dataclass(frozen=True, eq=False)
class Comparison:
    operator: str
    left: Number
    right: Number


@dataclass(frozen=True, eq=False)
class Touches:
    """The side holds at least one of these items."""

    items: Flags
    side: str


@dataclass(frozen=True, eq=False)
class Relation:
    """Two sets of values, each given as its `distinct` aggregate over one numbering of groups."""

    within: bool
    """Whether the first must be a subset of the second. If not, they must share a value."""

    first: Aggregate
    second: Aggregate


@dataclass(frozen=True, eq=False)
class Not:
    condition: "Condition"


@dataclass(frozen=True, eq=False)
class AllOf:
    conditions: tuple["Condition", ...]


@dataclass(frozen=True, eq=False)
class AnyOf:
    conditions: tuple["Condition", ...]


Condition = Comparison | Touches | Relation | Not | AllOf | AnyOf

ALWAYS = AllOf(())
NEVER = AnyOf(())


@dataclass(frozen=True, eq=False)
class Part:
    """One of the conditions that `and` joins at the top of a `where`."""

    text: str
    condition: Condition

    sides: frozenset[str]
    """What it looks at. A measure counts as WHOLE."""


@dataclass(frozen=True, eq=False)
class Where:
    text: str
    parts: tuple[Part, ...]

    lacking: Flags
    """The items without a value that the text needs. A pattern with one of them fails."""

    sides: tuple[str, ...]
    """The sides that together make a pattern."""

    notes: tuple[str, ...]

    @property
    def condition(self) -> Condition:
        complete = [Not(Touches(self.lacking, side)) for side in self.sides if self.lacking.any()]
        return AllOf((*complete, *(part.condition for part in self.parts)))
