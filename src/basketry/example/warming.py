"""Compiles every kernel, by using it."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import basketry as bk
from basketry.data.large.blocks import end_of_rows
from basketry.engine.locating import stored_rows
from basketry.engine.set_index import index_sets
from basketry.example.tour import Shop, jobs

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


def _beyond_the_tour(shop: Shop) -> None:
    """The kernels that only many baskets, many items, large files and Spark reach."""
    bk.count_itemsets([[1]] * 2**16, min_count=1)
    bk.itemsets([[1, 2]] * 2**16, min_count=1, algorithm="apriori")
    bk.itemsets([list(range(300))], min_count=1, max_length=2, algorithm="apriori")
    end_of_rows(b'"quoted"\n', ",")
    singles = bk.itemsets(shop.tx, min_count=1, max_length=1).chunk
    stored_rows(index_sets(singles), singles["items"])
