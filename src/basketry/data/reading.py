"""`transactions`: from what users have to baskets that are ready to mine."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from basketry.data.encoding import encode, factorize, group
from basketry.data.lists import read_lists
from basketry.data.model import Transactions
from basketry.engine.columns import Ragged


def transactions(
    source: Any,
    *,
    basket: str | None = None,
    item: str | None = None,
    attributes: Mapping[str, Mapping[Any, Any]] | None = None,
) -> Transactions:
    """Read baskets from lists of items, a file with a basket on each line, or a long table."""
    if isinstance(source, Transactions):
        tx = source
    elif basket and item:
        frame = (
            source if isinstance(source, pl.DataFrame) else pl.read_csv(source, infer_schema=False)
        )
        owners, items = factorize(frame[basket]), factorize(frame[item])
        tx = Transactions(
            *encode(group(owners.codes, items.codes, len(owners.values)), items.values)
        )
    elif isinstance(source, str | os.PathLike):
        lines = pl.read_lines(os.fspath(source)).to_series().str.extract_all(r"\S+")
        lines = lines.filter(lines.list.len() > 0)
        items = factorize(lines.explode())
        baskets = Ragged.from_lengths(
            lines.list.len().to_numpy().astype(np.int64), items.codes.copy()
        )
        tx = Transactions(*encode(baskets, items.values))
    else:
        tx = Transactions(*read_lists(source))
    if attributes:
        columns = {name: [of.get(label) for label in tx.labels] for name, of in attributes.items()}
        tx = replace(tx, attributes=pl.DataFrame(columns, strict=False))
    return tx
