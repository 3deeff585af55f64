"""Learning from a table that holds its own classes, and classifying the rows of another."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.apply.classifying.decision_list import DecisionList, Records
from basketry.apply.records import load_records, open_records, other_columns, own_names
from basketry.data.encoding import MISSING, as_labels, encode, look_up, order_labels, positions_in
from basketry.data.layouts import flatten, is_list
from basketry.data.model import Transactions
from basketry.data.options import Options, as_list
from basketry.data.tables import Lines
from basketry.errors import BasketryError
from basketry.results.decisions import Predictions


def learn_from_table(
    source: Any,
    options: Options,
    *,
    target: str,
    columns: list[str] | None = None,
    tokens: str | None = None,
    **settings: Any,
) -> DecisionList:
    """Learn to predict `target` from some `columns`, or from the `tokens` in one."""
    if columns and tokens:
        raise BasketryError("Give columns= or tokens=, not both.")
    asked = columns or as_list(tokens)
    tables = open_records(source, options, [target, *asked])
    (target,) = own_names(tables[0], [target])
    names = list(dict.fromkeys(own_names(tables[0], asked))) or other_columns(tables[0], [target])
    if not names or target in names:
        raise BasketryError(f"Predicting {target!r} takes one or more other columns, got {names}.")
    lines = load_records(tables, [target, *names], options)
    has_class = lines.coded(target).codes != MISSING
    if not has_class.any():
        raise BasketryError(f"No row has a value in {target!r}, so there is nothing to learn from.")
    lines = lines.filter(has_class)
    cells = lines.coded(target)
    ranks, classes = order_labels(as_labels(cells.values).cast(pl.String))
    rows = _tokens(lines, names[0]) if tokens else Records(lines, names, options.decimal)
    model = DecisionList.learn(rows, ranks[cells.codes], classes.to_list(), **settings)
    notes = model.rules.notes
    if skipped := np.count_nonzero(~has_class):
        notes += (f"{skipped:,} rows have no class, and were left out.",)
    origin = {"target": target, "tokens": names[0] if tokens else None}
    return replace(model, rules=replace(model.rules, notes=notes), source=origin)


def classify_table(model: DecisionList, source: Any, options: Options) -> Predictions:
    """If the table has the true classes too, a note says how many predictions are right."""
    names = list(model.cuts or as_list(model.source.get("tokens")))
    if not names:
        raise BasketryError("This model learnt from sets of tokens in Python. Apply it there.")
    tables, target = open_records(source, options, names), model.source.get("target")
    truth = [target] if target and all(table.has(target) for table in tables) else []
    lines = load_records(tables, [*names, *truth], options)
    found = model.explain(
        Records(lines, names, options.decimal) if model.cuts else _tokens(lines, names[0])
    )
    # Rows keep their places in the file, whatever was left out between them.
    found = found if lines.kept is None else found.with_chunk({**found.chunk, "row": lines.kept})
    if not truth or not (known := (cells := lines.coded(truth[0])).codes != MISSING).any():
        return found
    actual = look_up(positions_in(as_labels(cells.values), found.labels), cells.codes)
    right = np.mean((actual == found.chunk["rhs"].values)[known])
    note = (
        f"{right:.1%} of the {known.sum():,} rows with a value in {target!r} are predicted right."
    )
    return replace(found, notes=(note,))


def _tokens(lines: Lines, name: str) -> Transactions:
    """A column of lists as it is, or the words of a column of text in lower case."""
    cells = lines.frame[name]
    if not is_list(cells):
        cells = cells.cast(pl.String).str.to_lowercase().str.extract_all(r"\w+")
    return Transactions(*encode(*flatten(cells)))
