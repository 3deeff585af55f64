"""Baskets in a Spark DataFrame. The driver learns only the items, their counts and basket sizes."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow.compute as pc
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, functions, types

from basketry.data.attributes import aggregates
from basketry.data.encoding import MISSING, order_labels, recode_in_place
from basketry.data.files import first_line
from basketry.data.model import Origin, Transactions
from basketry.data.options import Options, as_list, listed
from basketry.data.reading import described
from basketry.data.tables import Table
from basketry.engine.columns import Ragged
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.spark.parcels import explaining_failures, failure_text

_NAME = "the Spark DataFrame"
_OPTIONS = ("basket", "item", "quantity", "rows", "max_basket_size", "attributes", "label")


class SparkTransactions(Transactions):
    frame: DataFrame
    """One column, `items`, of arrays of integers or text."""

    values: pl.Series
    """What stands in `frame` for each item code."""

    def __init__(self, frame: DataFrame, options: Options) -> None:
        counted, sizes = _counted(frame)
        codes, labels = order_labels(counted["item"])
        alone = Ragged(np.arange(len(codes) + 1), codes)
        items = described(Transactions(alone, labels, origin=Origin(_NAME)), None, options)
        by_code = counted[np.argsort(items.baskets.values)]
        vars(self).update(vars(items), frame=frame, values=by_code["item"], sizes=sizes)
        vars(self).update(counts=by_code["count"].to_numpy(), total=int(sizes.sum()))

    @property
    def baskets(self) -> Ragged:
        raise BasketryError(
            "These baskets are on a Spark cluster, where `itemsets` and `rules` can mine them. "
            "For anything else, bring them to this machine with the DataFrame's toArrow()."
        )

    @property
    def label_type(self) -> types.DataType:
        return types.StringType() if self.keys is not None else item_type(self.frame, "items")


def read_frame(frame: Any, options: Options) -> SparkTransactions:
    if not isinstance(frame, DataFrame) or frame.isStreaming:
        raise BasketryError(f"Expected a Spark DataFrame that is no stream, got {frame!r:.60}.")
    options.allow_only(_OPTIONS, "a Spark DataFrame")
    if aggregates(options.attributes) or isinstance(options.rows, pl.Expr):
        raise BasketryError(
            "On Spark, rows is SQL and attributes is a local table or dict. Aggregate the lines "
            "with Spark, and pass the result's toArrow() as attributes."
        )
    try:
        baskets = _as_baskets(frame, options)
    except AnalysisException as error:
        raise BasketryError(f"Cannot read {_NAME}: {first_line(error)}") from None
    return SparkTransactions(baskets, options)


def item_type(frame: DataFrame, name: str) -> types.DataType:
    """The type of the items in a column of arrays."""
    kind = frame.select(column_of(frame, name)).schema[0].dataType
    if not isinstance(kind, types.ArrayType):
        raise BasketryError(
            f"Column {name!r} must hold arrays of items, got {kind.simpleString()}. With a line "
            "for each item, pass transactions(frame, basket=..., item=...)."
        )
    return kind.elementType


def column_of(frame: DataFrame, name: str) -> Column:
    (position,) = Table(_NAME, frame.columns, pl.DataFrame, list).find([name])
    return functions.col("`" + frame.columns[position].replace("`", "``") + "`")


def plain_items(frame: DataFrame, name: str) -> Column:
    """A column of arrays, with items that are not integers as text."""
    kind, column = item_type(frame, name), column_of(frame, name)
    if isinstance(kind, types.ArrayType | types.MapType | types.StructType):
        raise BasketryError(f"The arrays in {name!r} must hold items, got {kind.simpleString()}.")
    return column if isinstance(kind, types.IntegralType) else column.cast("array<string>")


def _as_baskets(frame: DataFrame, options: Options) -> DataFrame:
    arrays = [name for name, kind in frame.dtypes if kind.startswith("array")]
    if len(names := as_list(options.item) or arrays) != 1:
        raise BasketryError(
            f"Which column of {_NAME} has the items? Its columns are {listed(frame.columns)}. Pass "
            "transactions(frame, item=...) for arrays, or basket= and item= for a line per item."
        )
    if isinstance(options.rows, str):
        frame = frame.where(options.rows)
    if options.quantity is not None:
        frame = frame.where(column_of(frame, options.quantity) > 0)
    if keys := as_list(options.basket):
        items = functions.collect_list(column_of(frame, names[0]))
        items = functions.flatten(items) if _is_array(frame, names[0]) else items
        grouped = frame.groupBy(
            *(_known(frame, key).alias(f"key{at}") for at, key in enumerate(keys))
        )
        frame, names = grouped.agg(items.alias("items")), ["items"]
    items = functions.coalesce(plain_items(frame, names[0]), functions.array())
    frame = frame.select(items.alias("items"))
    limit = options.max_basket_size
    return frame if limit is None else frame.where(functions.size(_distinct()) <= limit + 1)


def _is_array(frame: DataFrame, name: str) -> bool:
    return isinstance(frame.select(column_of(frame, name)).schema[0].dataType, types.ArrayType)


def _known(frame: DataFrame, key: str) -> Column:
    message = (
        f"Column {key!r} is empty in some lines. Leave them out with rows='{key} IS NOT NULL'."
    )
    return functions.coalesce(column_of(frame, key), functions.raise_error(failure_text(message)))


def _distinct() -> Column:
    """A basket's items once each, and one null."""
    return functions.array_union("items", functions.array(functions.lit(None)))


def _counted(frame: DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The count of each item, and of each basket size. A basket's one null stands for its size."""
    lines = frame.select(_distinct().alias("own")).select(
        functions.size("own").alias("size"), functions.explode("own").alias("item")
    )
    size = functions.when(functions.isnull("item"), functions.col("size") - 1)
    with explaining_failures():
        counted = pl.DataFrame(lines.groupBy("item", size.alias("size")).count().toArrow())
    by_size = counted.drop_nulls("size")
    sizes = np.bincount(by_size["size"].to_numpy(), by_size["count"].to_numpy(), minlength=1)
    items = counted.drop_nulls("item")
    if items["item"].dtype.is_integer():
        items = items.cast({"item": pl.Int64})
    return items, sizes.astype(np.int64)


def encoded(lists: Any, values: Any, codes: Ints) -> Ragged:
    """Arrow lists as baskets, with `codes[i]` for `values[i]` and without other items."""
    flat = lists.flatten()
    places = pc.index_in(flat, values.cast(flat.type)).fill_null(MISSING)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return recode_in_place(Ragged.from_lengths(lengths, places.to_numpy().copy()), codes)
