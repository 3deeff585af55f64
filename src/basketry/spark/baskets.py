"""Baskets in a Spark DataFrame. The driver learns only the items, their counts and basket sizes."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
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

_RUN_ITEMS = 1 << 20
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
    kind = _type_of(frame, name)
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
        if isinstance(_type_of(frame, names[0]), types.ArrayType):
            items = functions.flatten(items)
        grouped = frame.groupBy(
            *(_known(frame, key).alias(f"key{at}") for at, key in enumerate(keys))
        )
        frame, names = grouped.agg(functions.sort_array(items).alias("items")), ["items"]
    items = functions.coalesce(plain_items(frame, names[0]), functions.array())
    frame = frame.select(items.alias("items"))
    if (limit := options.max_basket_size) is None:
        return frame
    return frame.where(
        functions.size(functions.array_distinct(functions.array_compact("items"))) <= limit
    )


def _type_of(frame: DataFrame, name: str) -> types.DataType:
    return frame.select(column_of(frame, name)).schema[0].dataType


def _known(frame: DataFrame, key: str) -> Column:
    message = (
        f"Column {key!r} is empty in some lines. Leave them out with rows='{key} IS NOT NULL'."
    )
    return functions.coalesce(column_of(frame, key), functions.raise_error(failure_text(message)))


def _counted(frame: DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The count of each item, and of each basket size."""
    schema = f"item {item_type(frame, 'items').simpleString()}, size long, count long"
    n_cores = frame.sparkSession.sparkContext.defaultParallelism
    shares = frame.mapInArrow(_count_each, schema).repartition(n_cores, "item")
    sums = shares.groupBy("item", "size").agg(functions.sum("count").alias("count"))
    with explaining_failures():
        counted = pl.DataFrame(sums.toArrow())
    by_size = counted.drop_nulls("size")
    sizes = np.bincount(by_size["size"].to_numpy(), by_size["count"].to_numpy(), minlength=1)
    items = counted.drop_nulls("item")
    if items["item"].dtype.is_integer():
        items = items.cast({"item": pl.Int64})
    return items, sizes.astype(np.int64)


def _count_each(batches: Iterator[Any]) -> Iterator[Any]:
    """A partition's sums. This is quicker than Spark's own `explode` and `count`."""
    sums: list[Any] = []
    for lists in in_runs(batches):
        coded = lists.flatten().dictionary_encode()
        items, names = coded.dictionary, ["item", "size", "count"]
        baskets = _baskets_of(lists, coded.indices, np.arange(len(items), dtype=np.int32))
        counts = np.bincount(baskets.values, minlength=len(items))
        sizes = np.bincount(baskets.lengths)
        by_item = pa.table([items, pa.nulls(len(items), pa.int64()), counts], names)
        by_size = pa.table([pa.nulls(len(sizes), items.type), np.arange(len(sizes)), sizes], names)
        groups = pa.concat_tables([*sums, by_item, by_size]).group_by(names[:2], use_threads=False)
        sums = [groups.aggregate([("count", "sum")]).rename_columns(names)]
    for table in sums:
        yield from table.to_batches()


def in_runs(batches: Iterable[Any]) -> Iterator[Any]:
    """The lists of Spark's small batches, joined until they are worth a call of a kernel."""
    run: list[Any] = []
    size = 0
    for batch in batches:
        run.append(lists := batch.column(0))
        if (size := size + len(lists.values) + len(lists)) >= _RUN_ITEMS:
            yield pa.concat_arrays(run)
            run, size = [], 0
    if run:
        yield pa.concat_arrays(run)


def encoded(lists: Any, values: Any, codes: Ints) -> Ragged:
    """Arrow lists as baskets, with `codes[i]` for `values[i]` and without other items."""
    flat = lists.flatten()
    return _baskets_of(lists, pc.index_in(flat, values.cast(flat.type)), codes)


def _baskets_of(lists: Any, places: Any, codes: Ints) -> Ragged:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    baskets = Ragged.from_lengths(lengths, places.fill_null(MISSING).to_numpy().copy())
    return recode_in_place(baskets, codes)
