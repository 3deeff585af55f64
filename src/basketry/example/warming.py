"""Compiles every kernel, by using it."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import basketry as bk
from basketry.data.large.blocks import end_of_rows
from basketry.engine.columns import CODE_TYPES
from basketry.engine.locating import stored_rows
from basketry.engine.looking_up import TABLE_TYPES, looked_up
from basketry.engine.set_index import index_sets
from basketry.example.tour import Shop, jobs
from basketry.results.measures import Counts, confidence, lift, support

_BASKETS = 3000

RARE_PRODUCTS = (0, 2**8, 2**16)
"""Results store item codes in 8, 16 or 32 bits, and kernels are compiled for each width."""


def warm_up(rare_products: int) -> Iterator[str]:
    """Run the tour on a small shop with so many more products, and yield each job's name."""
    sales = bk.example.sales(_BASKETS)
    rare = sales.sample(rare_products, with_replacement=True, seed=0)
    rare = rare.with_columns(product=pl.format("rare {}", pl.int_range(rare_products)))
    with TemporaryDirectory() as folder:
        shop = Shop(pl.concat([sales, rare]).sort("basket"), Path(folder))
        for name, job in jobs(shop):
            job()
            yield name
        _beyond_the_tour(shop)
    _long_columns()


def _beyond_the_tour(shop: Shop) -> None:
    """The kernels that only many baskets, many items, large files and Spark reach."""
    bk.count_itemsets([[1]] * 2**16, min_count=1)
    bk.itemsets([[1, 2]] * 2**16, min_count=1, algorithm="apriori")
    bk.itemsets([list(range(300))], min_count=1, max_length=2, algorithm="apriori")
    bk.transactions([["size 9", "size 10"]])
    end_of_rows(b'"quoted"\n', ",")
    singles = bk.itemsets(shop.tx, min_count=1, max_length=1).chunk
    stored_rows(index_sets(singles), singles["items"])


def _long_columns() -> None:
    """The kernels that take over from NumPy, for each type of column."""
    ones = np.ones(2**16, np.int64)
    for table_type, code_type in product(TABLE_TYPES, CODE_TYPES):
        looked_up(np.zeros(2, table_type), ones.astype(code_type))
    for measure, sides in product((support, confidence, lift), (ones, ones.astype(np.int32))):
        measure(Counts(ones, 1, sides, sides))
