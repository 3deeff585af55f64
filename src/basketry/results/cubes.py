"""The cells of a data cube, and pairs of neighbouring cells."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, gather, positions_in
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.query.operands import Vocabulary
from basketry.results.display import Listing
from basketry.results.pairs import Pairs
from basketry.results.patterns import Patterns

RELATIONS = ("parent", "sibling", "child")
_GRAND_TOTAL = "(all rows)"


class Cube(Patterns):
    """Group-by cells. `items` are the values that a cell fixes; the grand total has none."""

    noun = "cells"
    counted = "row"
    standard_columns = ("items", "count", "support")
    working_columns = ("known",)

    def coordinates(self) -> Ints:
        """A row for each cell, with its item in each dimension or MISSING."""
        assert self.attributes is not None
        cells, names = self.chunk["items"], pl.Series(self.settings["dimensions"])
        codes = np.full((len(self), len(names)), MISSING, np.int32)
        axes = positions_in(self.attributes["column"], names)
        codes[cells.owners(), axes[cells.values]] = cells.values
        return codes

    def to_table(self, any_value: str = "*") -> pl.DataFrame:
        """A Polars frame with a text column for each dimension.

        It holds `any_value` where the cell does not fix that dimension, and null for a gap.
        """
        assert self.attributes is not None
        values, names = self.attributes["value"], self.settings["dimensions"]
        if not isinstance(any_value, str):
            raise BasketryError(f"any_value must be text, such as '(all)', got {any_value!r:.60}.")
        if any_value in values:
            raise BasketryError(
                f"{any_value!r} is a value in the table. Pass another, as in any_value='(all)'."
            )
        texts = values.extend_constant(any_value, 1)
        places = self.coordinates() % len(texts)
        dimensions = [gather(texts, places[:, at]).alias(name) for at, name in enumerate(names)]
        figures = self.to_polars().drop("items")
        renamed = figures.rename({name: f"cell_{name}" for name in names if name in figures})
        return pl.DataFrame([*dimensions, *renamed])

    def gradients(
        self,
        ratio: float = 2,
        *,
        by: str | None = None,
        relations: str | Sequence[str] = RELATIONS,
        where: str | None = None,
        memory_limit: int | str | None = None,
    ) -> "Gradients":
        """The neighbouring cells of which one has at least `ratio` times the other's figure.

        Args:
            ratio: 1 or more. It holds in both directions: 2 finds doubles and halves.
            by: The figure: "avg", "sum" or "count". The average, if the cube has a measure.
            relations: Which neighbours: "parent" (one dimension fewer), "child" (one more) and
                "sibling" (another value in one).
            where: A condition on the cells to start from. Their neighbours need not meet it.
            memory_limit: Bytes, or a size such as "2GB".
        """
        from basketry.apply.cubes.gradients import gradients

        return gradients(self, ratio, by, relations, where, memory_limit).collect()

    def listing(self, rows: int) -> Listing:
        return super().listing(rows).with_empty_as(_GRAND_TOTAL)


class Gradients(Pairs):
    """A cell `lhs` and its neighbour `rhs`, whose figure is `ratio` times as large."""

    noun = "gradients"
    counted = "row"
    standard_columns = ("lhs", "rhs", "relation", "lhs_value", "rhs_value", "ratio")
    default_order = ("ratio",)
    measures = MappingProxyType({})

    @property
    def vocabulary(self) -> Vocabulary:
        """A condition compares numbers only, so it cannot name `relation`."""
        known = super().vocabulary
        return replace(known, measures=[name for name in known.measures if name != "relation"])

    def listing(self, rows: int) -> Listing:
        return super().listing(rows).with_empty_as(_GRAND_TOTAL)
