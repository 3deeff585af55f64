"""Rules or itemsets as a GraphML network, for Gephi, Cytoscape, igraph or NetworkX.

There is a node for each item in use and one for each pattern. Edges lead from the items of a
rule's left side to the rule, and from it to the items of its right side. An itemset's edges all
lead to it.
"""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import polars as pl

from basketry.engine.columns import Ragged
from basketry.errors import BasketryError
from basketry.results.files.markup import DECLARATION, escaped, escaped_text, write_lines
from basketry.results.itemsets import Itemsets
from basketry.results.patterns import Patterns
from basketry.results.rules import Rules
from basketry.results.wording import plain_labels, plain_lists

_Keys = dict[str, str]
"""The id under which each field of the nodes is declared."""


def write_graphml(model: Patterns, batches: Iterable[Patterns], file: BinaryIO) -> None:
    if not isinstance(model, Rules | Itemsets):
        raise BasketryError(
            f"GraphML holds rules or itemsets, not {model.noun}. Write a .csv or .jsonl file."
        )
    words = plain_labels(model.labels)
    sample = _pattern_nodes(model.head(0), words)
    items = _item_nodes(model, sample.columns)
    fields = {**items.schema, **sample.schema}
    keys = {name: f"k{number}" for number, name in enumerate(fields)}
    file.write(_opening(fields, keys).encode())
    written, rows = np.zeros(len(model.labels), np.bool_), 0
    for batch in batches:
        sides = batch.pattern_columns
        used = np.concatenate([side.values for side in sides.values()])
        fresh = np.unique(used[~written[used]])
        written[fresh] = True
        _write_nodes(file, "i", fresh, items[fresh], keys)
        _write_nodes(file, "p", rows + np.arange(len(batch)), _pattern_nodes(batch, words), keys)
        for name, side in sides.items():
            ends = pl.DataFrame({"item": side.values, "pattern": rows + side.owners()})
            edge = '<edge source="i{item}" target="p{pattern}"/>'
            if name == "rhs":
                edge = '<edge source="p{pattern}" target="i{item}"/>'
            write_lines(file, ends, pl.format(edge))
        rows += len(batch)
    file.write(b"</graph>\n</graphml>\n")


def _pattern_nodes(batch: Patterns, words: pl.Series) -> pl.DataFrame:
    texts = pl.DataFrame(
        {name: plain_lists(side, words) for name, side in batch.pattern_columns.items()}
    )
    numbers = (batch[name] for name in batch.columns if not isinstance(batch.values(name), Ragged))
    label = texts.select(label=pl.concat_str(pl.all(), separator=" → "))
    return label.with_columns(*numbers, kind=pl.lit(batch.noun.removesuffix("s")))


def _item_nodes(model: Patterns, taken: list[str]) -> pl.DataFrame:
    nodes = model.labels.cast(pl.String).to_frame("label").with_columns(kind=pl.lit("item"))
    if model.data is not None and model.data.labels.equals(model.labels):
        nodes = nodes.with_columns(count=pl.Series(model.data.counts))
    facts = [] if model.attributes is None else model.attributes.get_columns()
    return nodes.with_columns(f.alias(f"item_{f.name}") if f.name in taken else f for f in facts)


def _opening(fields: dict[str, pl.DataType], keys: _Keys) -> str:
    def type_name(dtype: pl.DataType) -> str:
        return "long" if dtype.is_integer() else "double" if dtype.is_float() else "string"

    declared = "".join(
        f'<key id="{keys[name]}" for="node" attr.name="{escaped_text(name)}" '
        f'attr.type="{type_name(dtype)}"/>\n'
        for name, dtype in fields.items()
    )
    return (
        f'{DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        f'{declared}<graph edgedefault="directed">\n'
    )


def _write_nodes(
    file: BinaryIO, prefix: str, numbers: Iterable[int], nodes: pl.DataFrame, keys: _Keys
) -> None:
    """A missing value gets no element."""
    texts = pl.DataFrame({keys[field.name]: escaped(field) for field in nodes})
    node = [pl.lit(f'<node id="{prefix}'), pl.col("number"), pl.lit('">')]
    for field in texts:
        data = [pl.lit(f'<data key="{field.name}">'), pl.col(field.name), pl.lit("</data>")]
        node += [pl.concat_str(data)] if field.has_nulls() else data
    rows = texts.with_columns(number=pl.Series(numbers))
    write_lines(file, rows, pl.concat_str(*node, pl.lit("</node>"), ignore_nulls=True))
