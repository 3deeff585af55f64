"""Which items a recommender may offer."""

import numpy as np
import polars as pl

from basketry.data.model import Transactions
from basketry.engine.spans import Ints


def is_offered(tx: Transactions) -> Ints:
    """A flag for each item. `region=Coast`, from `dimensions`, describes a basket and is not.

    In a table every item has that form, and any may be offered.
    """
    if tx.attributes is not None and "column" in tx.attributes:
        is_bought = tx.attributes["column"].cast(pl.String).eq_missing("item")
        if is_bought.any():
            return is_bought.to_numpy()
    return np.ones(len(tx.labels), np.bool_)
