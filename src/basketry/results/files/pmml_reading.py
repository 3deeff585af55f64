"""Reads a PMML AssociationModel, from any tool, as rules or itemsets.

PMML holds shares where a result holds counts. Each count is the share times the number of
transactions, rounded, and a note says so if that does not give the file's figures back.
"""

from dataclasses import dataclass, field
from typing import Any, BinaryIO, NoReturn
from xml.parsers import expat

import numpy as np
import polars as pl

from basketry.data.encoding import order_labels
from basketry.engine.columns import Ragged, code_type
from basketry.errors import BasketryError
from basketry.results.itemsets import Itemsets
from basketry.results.measures import Floats
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules

_Attributes = dict[str, str]
_TOLERANCE = 1e-6  # Single precision, in which many tools write.
_MOST_TRANSACTIONS = 2**53


@dataclass
class _Document:
    """The parts of a PMML file that matter here."""

    models: list[_Attributes] = field(default_factory=list)
    field_types: _Attributes = field(default_factory=dict)
    items: list[tuple[str, str]] = field(default_factory=list)
    set_ids: list[str] = field(default_factory=list)
    set_supports: list[float] = field(default_factory=list)
    members: list[tuple[int, str]] = field(default_factory=list)
    rules: list[tuple[str, str, float, float, float]] = field(default_factory=list)

    def start(self, name: str, given: _Attributes) -> None:
        match name.rpartition(":")[2]:
            case "AssociationRule":
                shares = float(given["support"]), float(given["confidence"])
                lift = float(given.get("lift", "nan"))
                self.rules.append((given["antecedent"], given["consequent"], *shares, lift))
            case "ItemRef":
                self.members.append((len(self.set_ids) - 1, given["itemRef"]))
            case "Itemset":
                self.set_ids.append(given["id"])
                self.set_supports.append(float(given.get("support", "nan")))
            case "Item":
                self.items.append((given["id"], _label(given)))
            case "DataField":
                self.field_types[given["name"]] = given.get("dataType", "")
            case "AssociationModel":
                self.models.append(given)


def read_pmml(file: BinaryIO, name: str) -> Patterns:
    """Rules, or itemsets if the model has those alone. `name` is the file's, for messages."""

    def refuse(*_: object) -> NoReturn:
        raise BasketryError(
            f"{name} has a DOCTYPE, whose entities could pull in other files or fill the memory. "
            "PMML needs none: remove it, or export the model again."
        )

    document, parser = _Document(), expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.StartElementHandler = document.start
    try:
        parser.ParseFile(file)
        if len(document.models) != 1:
            raise ValueError(f"it has {len(document.models)} AssociationModel elements, not one")
        return _result(document)
    except (expat.ExpatError, ValueError, LookupError) as error:
        cause = f"the attribute {error} is missing" if isinstance(error, KeyError) else error
        raise BasketryError(
            f"Cannot read {name} as PMML association rules: {cause}. Export the model again."
        ) from error


def _label(item: _Attributes) -> str:
    """An item of a table is known by its field and category together."""
    source = item.get("field", "item")
    if source == "item" or "=" in item["value"]:
        return item["value"]
    category = item.get("category", item["value"])
    return source if category.lower() == "true" else f"{source}={category}"


def _result(document: _Document) -> Patterns:
    total = int(document.models[0]["numberOfTransactions"])
    if not (1 if document.set_ids else 0) <= total <= _MOST_TRANSACTIONS:
        raise ValueError(f"numberOfTransactions is {total}")
    sets, labels = _sets(document)
    supports = np.array(document.set_supports, np.float64)
    if document.rules or not document.set_ids:
        return _rules(document, sets, labels, supports * total, total)
    kept = np.flatnonzero(sets.lengths)
    counts = _counts(supports[kept] * total, total, "an Itemset's support")
    found = Itemsets({"items": sets[kept], "count": counts}, labels, total)
    return Itemsets(found.chunk, labels, total, notes=_rounding(found, support=supports[kept]))


def _sets(document: _Document) -> tuple[Ragged, pl.Series]:
    items = pl.DataFrame(document.items, {"id": pl.String, "value": pl.String}, orient="row")
    values = items["value"]
    if document.field_types.get("item") == "integer":
        values = pl.Series([int(value) for value in values], dtype=pl.Int64, strict=False)
    codes, labels = order_labels(values)
    if len(labels) < items.height:
        raise ValueError("two Item elements have the same value")
    members = pl.DataFrame(document.members, {"set": pl.Int64, "id": pl.String}, orient="row")
    code = pl.Series(codes[_positions(members["id"], items["id"], "Item")])
    members = members.select("set", code=code).unique().sort("set", "code")
    lengths = np.bincount(members["set"].to_numpy(), minlength=len(document.set_ids))
    flat = members["code"].to_numpy().astype(code_type(len(labels)))
    return Ragged.from_lengths(lengths, flat), labels


def _rules(document: _Document, sets: Ragged, labels: pl.Series, held: Floats, total: int) -> Rules:
    """`held` has the count of each set, or NaN where the file leaves it to follow from a rule."""
    numbers = dict.fromkeys(("support", "confidence", "lift"), pl.Float64)
    schema: dict[str, Any] = {"lhs": pl.String, "rhs": pl.String, **numbers}
    rows, ids = (
        pl.DataFrame(document.rules, schema, orient="row"),
        pl.Series(document.set_ids, dtype=pl.String),
    )
    left, right = (_positions(rows[side], ids, "Itemset") for side in ("lhs", "rhs"))
    whole = (sets.lengths[left] > 0) & (sets.lengths[right] > 0)
    left, right = left[whole], right[whole]
    support, confidence, lift = (rows[name].to_numpy()[whole] for name in numbers)
    with np.errstate(divide="ignore", invalid="ignore"):
        for side, share in ((left, support / confidence), (right, confidence / lift)):
            unknown = np.isnan(held[side]) & np.isfinite(share)
            held[side[unknown]] = share[unknown] * total
    both = _counts(support * total, total, "a rule's support")
    chunk = {
        "lhs": sets[left],
        "rhs": sets[right],
        "count": both,
        "lhs_count": np.maximum(both, _counts(held[left], total, "an antecedent's support")),
        "rhs_count": np.maximum(
            both, _counts(held[right], total, "lift or a consequent's support")
        ),
    }
    notes = _rounding(
        Rules(chunk, labels, total), support=support, confidence=confidence, lift=lift
    )
    if empty := np.count_nonzero(~whole):
        notes += (f"Rules with an empty side were left out: {empty:,}.",)
    return Rules(chunk, labels, total, notes=notes)


def _positions(wanted: pl.Series, ids: pl.Series, element: str) -> Any:
    if ids.is_duplicated().any():
        raise ValueError(
            f"two {element} elements have the id {ids.filter(ids.is_duplicated())[0]!r}"
        )
    if len(unknown := wanted.filter(~wanted.is_in(ids.implode()))):
        raise ValueError(f"no {element} has the id {unknown[0]!r}")
    places = pl.Series(np.arange(len(ids)))
    return wanted.replace_strict(ids, places, return_dtype=pl.Int64).cast(pl.Int64).to_numpy()


def _counts(estimates: Floats, total: int, what: str) -> Any:
    if np.isnan(estimates).any():
        raise ValueError(f"{what} is missing")
    if ((estimates < 0) | (estimates > total * 1.01)).any():
        raise ValueError(f"{what} is out of range")
    return np.minimum(np.rint(estimates), total).astype(np.int64)


def _rounding(result: Patterns, **stated: Floats) -> tuple[str, ...]:
    worst = 0.0
    for name, figures in stated.items():
        known = figures > 0
        errors = np.abs(result.values(name)[known] / figures[known] - 1)
        worst = max(worst, float(np.nanmax(errors, initial=0)))
    if worst <= _TOLERANCE:
        return ()
    return (
        "The file's figures are rounded, so these counts are estimates. "
        f"Measures differ from the file's by up to {100 * worst:.2g}%.",
    )
