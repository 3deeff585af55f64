"""The tests on a table's columns that class rules are made of: `sex=F`, `age>=30`, `age<30`."""

import numpy as np
import polars as pl

from basketry.apply.classifying.cuts import supervised_cuts
from basketry.apply.records import as_baskets, with_gaps
from basketry.data.cells import number_values, numeric_values
from basketry.data.encoding import MISSING, Coded, as_labels, look_up
from basketry.data.model import Transactions
from basketry.data.numbers import read_either_way, without_placeholders
from basketry.data.options import listed
from basketry.data.tables import Lines
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

_STRAY_SHARE = 0.1

Cuts = dict[str, list[float] | None]
"""For each column the cuts between its ranges, or None if its values are categories."""


def learn_cuts(
    lines: Lines, names: list[str], classes: Ints, max_bins: int, decimal: str | None
) -> Cuts:
    def cuts_of(name: str) -> list[float] | None:
        if lines.frame[name].dtype == pl.Duration:
            raise BasketryError(f"Column {name!r} holds durations. Give them as numbers of days.")
        if (numbers := numeric_values(lines, name, decimal)) is None:
            return None
        values = numbers.cast(pl.Float64).to_numpy()
        return supervised_cuts(values, lines.coded(name).codes, classes, max_bins - 1)

    return {name: cuts_of(name) for name in names}


def stray_text_notes(lines: Lines, cuts: Cuts) -> list[str]:
    """A sentence on each column that would be numbers but for a few of its values."""
    notes = []
    for name in (name for name, edges in cuts.items() if edges is None):
        if (values := lines.coded(name).values).dtype == pl.String:
            known = without_placeholders(values).drop_nulls()
            strays = known.filter(read_either_way(known).is_null()).sort()
            if 0 < len(strays) <= _STRAY_SHARE * len(known):
                notes.append(
                    f"Column {name!r} holds {listed(strays.to_list(), 3)} among numbers, so its "
                    "values count as categories. Mend those cells to get ranges."
                )
    return notes


def conditions_met(lines: Lines, cuts: Cuts, decimal: str | None) -> Transactions:
    """For each row the tests that it passes. A number passes one for each cut of its column."""
    columns = []
    for name, edges in cuts.items():
        codes, values = lines.coded(name)
        if edges is None:
            labels = f"{name}=" + as_labels(values).cast(pl.String)
            columns.append(with_gaps(name, Coded(codes, labels)))
            continue
        numbers = number_values(lines, name, decimal).cast(pl.Float64).to_numpy()
        is_gap = np.isnan(numbers)
        gaps = look_up(np.where(is_gap, np.int32(0), np.int32(MISSING)), codes, missing=0)
        columns.append(Coded(gaps, pl.Series([f"{name} is missing"])))
        for edge in edges:
            sides = look_up(np.where(is_gap, np.int32(MISSING), numbers >= edge), codes)
            shown = repr(edge).removesuffix(".0")
            columns.append(Coded(sides, pl.Series([f"{name}<{shown}", f"{name}>={shown}"])))
    return as_baskets(columns)
