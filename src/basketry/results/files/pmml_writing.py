"""Rules or itemsets as a PMML 4.4 AssociationModel.

The model takes a row for each item of a basket, in the fields `transaction` and `item`. Every
side of a rule is listed with its support, and numbers keep all their digits, so that a reader can
recover each count.
"""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import polars as pl

from basketry.engine.columns import Chunk, Ragged, concat_columns
from basketry.errors import BasketryError
from basketry.results.files.markup import (
    DECLARATION,
    NOT_IN_XML,
    escaped,
    escaped_text,
    write_lines,
)
from basketry.results.files.whole import whole_result
from basketry.results.itemsets import Itemsets
from basketry.results.measures import ratio
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules
from basketry.results.wording import plain_lists

_MOST_ROWS = 2_000_000  # Some 300 MB of XML, which a reader must hold in memory.
_RANKS = 3
_ITEMSET = (
    '<Itemset id="{id}" support="{support}" numberOfItems="{length}">'
    '<ItemRef itemRef="{members}"/></Itemset>'
)
_RULE = (
    '<AssociationRule id="{id}" antecedent="{lhs}" consequent="{rhs}" support="{support}" '
    'confidence="{confidence}" lift="{lift}"/>'
)


def write_pmml(model: Patterns, chunks: Iterable[Chunk], file: BinaryIO) -> None:
    if not isinstance(model, Rules | Itemsets):
        raise BasketryError(
            f"PMML holds rules or itemsets, not {model.noun}. Write a .parquet or .jsonl file."
        )
    result = whole_result(model, chunks, _MOST_ROWS, "A PMML file")
    stored, is_rules = result.chunk, isinstance(result, Rules)
    sets = concat_columns([stored["lhs"], stored["rhs"]]) if is_rules else stored["items"]
    counts = np.append(stored["lhs_count"], stored["rhs_count"]) if is_rules else stored["count"]
    items = _items(result.labels, sets)
    listed = _itemsets(sets, ratio(counts, result.total), len(result.labels))
    distinct = listed.filter(pl.col("id").is_first_distinct())
    file.write(_opening(result, distinct.height).encode())
    write_lines(file, items, _item_element())
    write_lines(file, distinct, pl.format(_ITEMSET).str.replace_all(", ", '"/><ItemRef itemRef="'))
    if is_rules:
        rules = pl.DataFrame([escaped(result[name]) for name in ("support", "confidence", "lift")])
        ids, n = listed["id"], len(result)
        rules = rules.with_columns(lhs=ids[:n], rhs=ids[n:]).with_row_index("id", offset=1)
        write_lines(file, rules, pl.format(_RULE))
    file.write(b"</AssociationModel>\n</PMML>\n")


def _items(labels: pl.Series, sets: Ragged) -> pl.DataFrame:
    used = np.unique(sets.values).astype(np.int64)
    names = labels.gather(used).cast(pl.String)
    if len(unfit := names.filter(names.str.contains(NOT_IN_XML))):
        raise BasketryError(
            f"The label {unfit[0]!r} has a control character, which XML cannot hold. "
            "Rename the item, or write a .parquet or .jsonl file."
        )
    return pl.DataFrame({"id": used + 1, "value": escaped(names)})


def _item_element() -> pl.Expr:
    """Readers take `a=b` for the value `b` of a field `a`, unless the field is spelled out."""
    plain = pl.format('<Item id="{id}" value="{value}"/>')
    spelled = pl.format('<Item id="{id}" value="{value}" field="item" category="{value}"/>')
    return pl.when(pl.col("value").str.contains("=", literal=True)).then(spelled).otherwise(plain)


def _itemsets(sets: Ragged, supports: Iterable[float], n_items: int) -> pl.DataFrame:
    """A row for each set. Equal sets get the same id."""
    members = plain_lists(sets, pl.Series(np.arange(1, n_items + 1)).cast(pl.String))
    rows = pl.DataFrame({"members": members, "support": supports, "length": sets.lengths})
    first = pl.col("id").first().over("members")
    return rows.with_row_index("id").with_columns(id=first.rank("dense"))


def _opening(result: Patterns, n_itemsets: int) -> str:
    is_rules = isinstance(result, Rules)
    description = escaped_text(" ".join([f"{result.headline(len(result))}.", *result.notes]))
    least = int(result.chunk["count"].min()) if len(result) else 0
    item_type = "integer" if result.labels.dtype.is_integer() else "string"
    outputs = "".join(
        f'<OutputField name="{feature}_{rank}" optype="{optype}" dataType="{data_type}" '
        f'feature="{feature}" algorithm="exclusiveRecommendation" '
        f'rank="{rank}" rankBasis="confidence" rankOrder="descending"/>\n'
        for rank in range(1, _RANKS + 1)
        for feature, optype, data_type in (
            ("consequent", "categorical", "string"),
            ("confidence", "continuous", "double"),
            ("ruleId", "categorical", "string"),
        )
    )
    return f"""{DECLARATION}<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">
<Header description="{description}"><Application name="basketry"/></Header>
<DataDictionary numberOfFields="2">
<DataField name="transaction" optype="categorical" dataType="string"/>
<DataField name="item" optype="categorical" dataType="{item_type}"/>
</DataDictionary>
<AssociationModel functionName="associationRules" numberOfTransactions="{result.total}" \
minimumSupport="{least / max(result.total, 1)}" \
minimumConfidence="{float(result["confidence"].to_numpy().min()) if is_rules and least else 0}" \
numberOfItems="{len(result.labels)}" numberOfItemsets="{n_itemsets}" \
numberOfRules="{len(result) * is_rules}">
<MiningSchema>
<MiningField name="transaction" usageType="group"/>
<MiningField name="item" usageType="active"/>
</MiningSchema>
<Output>
{outputs}</Output>
"""
