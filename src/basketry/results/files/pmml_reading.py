"""Reads a PMML AssociationModel, from any tool, as rules or itemsets.

PMML holds shares where a result holds counts. Each count is the share times the number of
transactions, rounded, and a note says so if that does not give the file's figures back.
"""

from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, BinaryIO, NoReturn
from xml.parsers import expat

import numpy as np
import polars as pl

from basketry.data.encoding import MISSING, order_labels, positions_in
from basketry.engine.columns import Ragged, code_type
from basketry.engine.spans import Floats, Ints
from basketry.errors import BasketryError
from basketry.results.itemsets import Itemsets
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules

_Attributes = dict[str, str]
_rule_fields = itemgetter("antecedent", "consequent", "support", "confidence")
_TOLERANCE = 1e-6  # Single precision, in which many tools write.
_MOST_TRANSACTIONS = 2**53


@dataclass
class _Document:
    """The parts of a PMML file that matter here. Those that can number millions are flat lists."""

    models: list[_Attributes] = field(default_factory=list)
    field_types: _Attributes = field(default_factory=dict)
    items: list[tuple[str, str]] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    sets: list[Any] = field(default_factory=list)
    """For each Itemset: its id, its support, and where its `members` start."""
    rules: list[str] = field(default_factory=list)
    """For each rule: its two sides, support, confidence and lift."""

    def start(self, name: str, given: _Attributes) -> None:
        match name:
            case "ItemRef":
                self.members.append(given["itemRef"])
            case "AssociationRule":
                self.rules += (*_rule_fields(given), given.get("lift", "nan"))
            case "Itemset":
                self.sets += given["id"], given.get("support", "nan"), len(self.members)
            case "Item":
                self.items.append((given["id"], _label(given)))
            case "DataField":
                self.field_types[given["name"]] = given.get("dataType", "")
            case "AssociationModel":
                self.models.append(given)
            case _ if ":" in name:
                self.start(name.rpartition(":")[2], given)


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
    if not (1 if document.sets else 0) <= total <= _MOST_TRANSACTIONS:
        raise ValueError(f"numberOfTransactions is {total}")
    sets, labels = _sets(document)
    supports = _numbers(document.sets[1::3])
    if document.rules or not document.sets:
        return _rules(document, sets, labels, supports * total, total)
    kept = np.flatnonzero(sets.lengths)
    counts = _counts(supports[kept] * total, total, "an Itemset's support")
    found = Itemsets({"items": sets[kept], "count": counts}, labels, total)
    return replace(found, notes=_rounding(found, support=supports[kept]))


def _sets(document: _Document) -> tuple[Ragged, pl.Series]:
    items = pl.DataFrame(document.items, {"id": pl.String, "value": pl.String}, orient="row")
    values = items["value"]
    if document.field_types.get("item") == "integer":
        values = pl.Series([int(value) for value in values], dtype=pl.Int64, strict=False)
    codes, labels = order_labels(values)
    if len(labels) < items.height:
        raise ValueError("two Item elements have the same value")
    members = codes[_positions(document.members, items["id"], "Item")]
    starts = np.array([*document.sets[2::3], len(members)])
    if starts[0]:
        raise ValueError("an ItemRef stands outside any Itemset")
    sets = Ragged(starts, members).ascending(code_type(len(labels)))
    is_new = np.diff(sets.owners() << 32 | sets.values, prepend=-1) != 0
    return sets.keep_values(is_new), labels


def _numbers(texts: list[str]) -> Floats:
    return np.fromiter(map(float, texts), np.float64, len(texts))


def _rules(document: _Document, sets: Ragged, labels: pl.Series, held: Floats, total: int) -> Rules:
    """`held` has the count of each set, or NaN where the file leaves it to follow from a rule."""
    ids = pl.Series(document.sets[::3], dtype=pl.String)
    left, right = (_positions(document.rules[place::5], ids, "Itemset") for place in (0, 1))
    whole = (sets.lengths[left] > 0) & (sets.lengths[right] > 0)
    left, right = left[whole], right[whole]
    support, confidence, lift = (_numbers(document.rules[place::5])[whole] for place in (2, 3, 4))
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


def _positions(names: list[str], ids: pl.Series, element: str) -> Ints:
    if len(twins := ids.filter(ids.is_duplicated())):
        raise ValueError(f"two {element} elements have the id {twins[0]!r}")
    places = positions_in(pl.Series(names, dtype=pl.String), ids)
    if MISSING in places:
        raise ValueError(f"no {element} has the id {names[places.argmin()]!r}")
    return places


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
