"""Real sales with customers: Online Retail, and Complete Journey by product type and by product."""

import polars as pl

from benchmarks.datasets import DATA
from benchmarks.journey import journey_lines, journey_table

NAMES = ("Online Retail", "Journey types", "Journey products")


def lines(name: str) -> pl.DataFrame:
    """The purchases as `basket`, `item` and `customer`, which is null where it is unknown."""
    if name == "Online Retail":
        sales = pl.read_csv(DATA / "tables" / "online_retail.csv.gz", infer_schema=False)
        bought = sales.filter(pl.col("Quantity").cast(pl.Int64) > 0)
        customer = pl.col("CustomerID").cast(pl.Int64, strict=False)
        return bought.select(basket="InvoiceNo", item="StockCode", customer=customer)
    sales = journey_lines() if name == "Journey types" else journey_table("transactions")
    item = "product_type" if name == "Journey types" else "product_id"
    return sales.select(basket="basket_id", item=item, customer="household_id").drop_nulls("item")
