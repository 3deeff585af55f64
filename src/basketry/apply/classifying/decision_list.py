"""A classifier as an ordered list of rules. It needs no scikit-learn, so the command uses it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from basketry.apply.classifying.conditions import Cuts, conditions_met, learn_cuts, stray_text_notes
from basketry.apply.classifying.covering import Covering, Examples, cover
from basketry.apply.saving import load_model, save_model
from basketry.arguments import fraction, whole_number
from basketry.data.encoding import MISSING, order_labels, positions_in
from basketry.data.model import Transactions
from basketry.data.options import listed
from basketry.data.tables import Lines
from basketry.engine.columns import Ragged, code_type
from basketry.engine.counting import index_rows, list_holders
from basketry.engine.spans import Floats, Ints
from basketry.errors import BasketryError
from basketry.mining.resources import Resources
from basketry.results.decisions import DecisionRules, Predictions
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath

MIN_SUPPORT = 0.01
MAX_RULES = 200
MAX_BINS = 16
_MOST_CLASSES = 256
_KIND = "classifier"


@dataclass(frozen=True)
class Records:
    """Rows to classify by these columns."""

    lines: Lines
    names: list[str]
    decimal: str | None = None


@dataclass(frozen=True, eq=False)
class DecisionList:
    rules: Patterns
    classes: list[Any]

    class_counts: Ints
    """For each rule, the training rows of each class that it was the first to cover."""

    cuts: Cuts | None
    """None if the rows are sets of tokens."""

    source: Mapping[str, Any] = field(default_factory=dict)
    """JSON values on how the rows were read, which are saved with the rules."""

    @classmethod
    def learn(
        cls,
        rows: Records | Transactions,
        codes: Ints,
        classes: list[Any],
        *,
        min_support: float | Mapping[Any, float] = MIN_SUPPORT,
        max_length: int | None = None,
        max_rules: int = MAX_RULES,
        max_bins: int = MAX_BINS,
        **running: Any,
    ) -> Self:
        """`codes` gives each row's position in `classes`. See `RuleClassifier` for the rest."""
        resources = Resources.of(**running)
        supports = _supports(min_support, classes)
        max_length = None if max_length is None else whole_number("max_length", max_length)
        max_rules = whole_number("max_rules", max_rules)
        max_bins, cuts, notes = whole_number("max_bins", max_bins, least=2), None, []
        if isinstance(rows, Records):
            cuts = learn_cuts(rows.lines, rows.names, codes, max_bins, rows.decimal)
            notes = stray_text_notes(rows.lines, cuts)
            rows = conditions_met(rows.lines, cuts, rows.decimal)
        if not rows.total:
            raise BasketryError("Every row has the weight 0, so there is nothing to learn from.")
        found = cover(
            Examples(rows, codes, len(classes)), supports, max_length, max_rules, resources
        )
        rules = replace(_as_rules(found, rows.labels, classes), notes=tuple(notes))
        return cls(rules, classes, found.class_counts, cuts)

    @property
    def probabilities(self) -> Floats:
        """For each rule, the chance of each class."""
        return _probabilities(self.class_counts)

    def deciding_rules(self, rows: Records | Transactions) -> Ints:
        """For each row, the position of the first rule that it meets."""
        if isinstance(rows, Records):
            assert self.cuts is not None
            rows = conditions_met(rows.lines, self.cuts, rows.decimal)
        labels, conditions = self.rules.labels, self.rules.chunk["lhs"][:-1]
        codes = positions_in(rows.labels, labels)[rows.baskets.values]
        known = Ragged(rows.baskets.offsets, codes).keep_values(codes != MISSING)
        first = np.full(len(known), len(conditions))
        for start, met in list_holders(index_rows(known, None, len(labels)), conditions):
            np.minimum.at(first, met.values, start + met.owners())
        return first

    def explain(self, rows: Records | Transactions) -> Predictions:
        chunk = self.rules.take(first := self.deciding_rules(rows)).chunk
        return Predictions(
            {"row": np.arange(len(first)), **chunk}, self.rules.labels, self.rules.total
        )

    def save(self, path: FilePath) -> None:
        if not all(isinstance(label, str | int | float) for label in self.classes):
            raise BasketryError(
                f"To be saved, classes must be text or numbers, got {listed(self.classes, 3)}."
            )
        state = {
            "classes": self.classes,
            "class_counts": self.class_counts.tolist(),
            "cuts": self.cuts,
            "source": dict(self.source),
        }
        save_model(self.rules, _KIND, state, path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        rules, state = load_model(path, _KIND)
        counts = np.array(state["class_counts"], np.int64)
        return cls(rules, state["classes"], counts, state["cuts"], state["source"])


def _supports(given: float | Mapping[Any, float], classes: list[Any]) -> list[float]:
    if len(classes) > _MOST_CLASSES:
        raise BasketryError(
            f"There may be {_MOST_CLASSES} classes at most, got {len(classes):,}: "
            f"{listed(classes, 3)}. Cut a number into ranges, or merge rare classes."
        )
    if not isinstance(given, Mapping):
        return [fraction("min_support", given)] * len(classes)
    if unknown := [label for label in given if label not in classes]:
        raise BasketryError(
            f"min_support names the class {unknown[0]!r}, but the classes are {listed(classes)}."
        )
    return [fraction("min_support", given.get(label, MIN_SUPPORT)) for label in classes]


def _probabilities(class_counts: Ints) -> Floats:
    """Each rule gets one more row, shared like all rows, so that no class is ruled out."""
    smoothed = class_counts + class_counts.sum(axis=0) / class_counts.sum()
    return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))


def _as_rules(found: Covering, items: pl.Series, classes: list[Any]) -> DecisionRules:
    """The rules, with labels for only the classes and the items that they use."""
    used = np.fromiter(chain.from_iterable(found.conditions), np.int64)
    names = pl.Series(list(map(str, classes)))
    codes, labels = order_labels(pl.concat([items.gather(used).cast(pl.String), names]))
    codes = codes.astype(code_type(len(labels)))
    lhs = Ragged.from_lengths(np.array(list(map(len, found.conditions))), codes[: len(used)])
    counts, numbers = found.class_counts, np.arange(len(lhs))
    chosen = _probabilities(counts).argmax(axis=1)
    chunk = {
        "rule": numbers + 1,
        "lhs": Ragged(lhs.offsets, lhs.values[np.lexsort((lhs.values, lhs.owners()))]),
        "rhs": Ragged(np.arange(len(lhs) + 1), codes[len(used) :][chosen]),
        "count": counts[numbers, chosen],
        "lhs_count": counts.sum(axis=1),
        "rhs_count": counts.sum(axis=0)[chosen],
    }
    return DecisionRules(chunk, labels, int(counts.sum()), {"max_length": found.max_length})
