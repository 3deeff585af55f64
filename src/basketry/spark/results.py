"""Patterns that stay on the cluster."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, functions, types

from basketry.arguments import whole_number
from basketry.engine.columns import Chunk, Ragged, concat_chunks, count_rows
from basketry.errors import BasketryError
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath
from basketry.spark.parcels import Parcel, explaining_failures, received, sent

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class SparkPatterns:
    """A search on Spark. Like a DataFrame, it runs each time that its rows are asked for."""

    model: Patterns
    """The result without rows."""

    label_type: types.DataType

    source: DataFrame
    search: Callable[[Iterator[Any]], Iterator[Chunk]]
    """Makes the patterns from the Arrow batches of one partition of `source`."""

    order: tuple[str, ...] = ()

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.model.settings

    @property
    def total(self) -> int:
        return self.model.total

    @property
    def columns(self) -> list[str]:
        return self.model.columns

    def to_spark(self) -> DataFrame:
        """A Spark DataFrame, with each pattern as an array of labels."""
        model, search = self.model, self.search
        names = list(dict.fromkeys([*model.columns, *self.order]))
        fields = [types.StructField(name, self._type_of(name)) for name in names]
        kind = self.label_type
        bits = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}.get(kind.simpleString())

        def labelled(batches: Iterator[Any]) -> Iterator[Any]:
            labels = model.labels.to_arrow().cast(f"int{bits}" if bits else "string")
            for chunk in search(batches):
                found = model.with_chunk(chunk)
                yield pa.record_batch([_arrow(found.values(name), labels) for name in names], names)

        frame = self.source.mapInArrow(labelled, types.StructType(fields))
        return (
            frame.orderBy(*map(self._sort_key, self.order)).select(*model.columns)
            if self.order
            else frame
        )

    def _type_of(self, name: str) -> types.DataType:
        if isinstance(values := self.model.values(name), Ragged):
            return types.ArrayType(self.label_type)
        return types.DoubleType() if values.dtype.kind == "f" else types.LongType()

    def _sort_key(self, name: str) -> Any:
        if isinstance(self.model.values(name), Ragged):
            return functions.asc(name)
        defined = functions.when(~functions.isnan(name), functions.col(name))
        rises = name in self.model.lowest_first
        return defined.asc_nulls_last() if rises else defined.desc_nulls_last()

    def __len__(self) -> int:
        search = self.search

        def counted(batches: Iterator[Any]) -> Iterator[Any]:
            yield pa.record_batch({"rows": [sum(map(count_rows, search(batches)))]})

        with explaining_failures():
            return sum(row[0] for row in self.source.mapInArrow(counted, "rows long").collect())

    def filter(self, where: str) -> Self:
        """The rows that meet a condition. Given to the verb, it would also prune the search."""
        return self._each(lambda found: found.filter(where), self.model.as_part())

    def with_columns(self, *names: str) -> Self:
        """The same rows, also showing these measures or `length`."""
        return self._each(lambda found: found.with_columns(*names), self.model)

    def _each(self, change: Callable[[Patterns], Patterns], model: Patterns) -> Self:
        search = self.search

        def changed(batches: Iterator[Any]) -> Iterator[Chunk]:
            return (change(model.with_chunk(chunk)).chunk for chunk in search(batches))

        return replace(self, model=change(model), search=changed)

    def sort(self, *by: str) -> Self:
        """The rows in the order of one or more columns, `count` unless given."""
        self.model.sort(*by)
        return replace(self, order=by or ("count",))

    def limit(self, n: int) -> Self:
        """The first `n` rows, still on the cluster. Ties break by item order."""
        model, search, n = self.model.as_part(), self.search, whole_number("n", n, least=0)
        lists = (name for name, column in model.chunk.items() if isinstance(column, Ragged))
        by = (*(self.order or ["count"]), *lists)

        def first(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
            kept = [model.chunk]
            for chunk in chunks:
                kept.append(chunk)
                if sum(map(count_rows, kept)) > 2 * n:
                    kept = [model.with_chunk(concat_chunks(kept)).best(n, *by).chunk]
            yield model.with_chunk(concat_chunks(kept)).best(n, *by).chunk

        def merged(batches: Iterator[Any]) -> Iterator[Chunk]:
            return first(parcel.chunk for parcel in received(batches, model.chunk))

        source = sent(self.source, lambda batches: _parcels(first(search(batches))), 1)
        return replace(self, model=model, source=source, search=merged)

    def head(self, n: int = 10) -> Patterns:
        """The first `n` rows, on this machine: the commonest, unless they are sorted."""
        return self.limit(n).collect()

    def collect(self) -> Patterns:
        """All rows, on this machine."""
        search, no_rows = self.search, self.model.chunk
        with explaining_failures():
            table = sent(self.source, lambda batches: _parcels(search(batches)), None).toArrow()
        chunks = [parcel.chunk for parcel in received(table.to_batches(), no_rows)]
        found = self.model.with_chunk(concat_chunks([no_rows, *chunks]))
        return found.sort(*self.order) if self.order else found

    def to_polars(self) -> pl.DataFrame:
        return self.collect().to_polars()

    def to_pandas(self) -> "pd.DataFrame":
        return self.collect().to_pandas()

    def show(self, n: int = 50) -> None:
        print(self.head(n).to_polars())

    def write(self, path: FilePath) -> None:
        """Let the executors write a new folder of Parquet files."""
        if not (name := os.fspath(path)).endswith(".parquet"):
            raise BasketryError(
                f"On Spark, write makes a folder whose name ends in .parquet, got {name!r}. For "
                "other formats use to_spark().write, or collect().write for a single file."
            )
        with explaining_failures():
            self.to_spark().write.parquet(name)

    def __repr__(self) -> str:
        return f"<On Spark: {self.model.headline(0).removeprefix('0 ')}>"


def _parcels(chunks: Iterator[Chunk]) -> Iterator[Parcel]:
    return (Parcel(0, chunk) for chunk in chunks)


def _arrow(column: Any, labels: Any) -> Any:
    if isinstance(column, Ragged):
        return pa.ListArray.from_arrays(column.offsets.astype(np.int32), labels.take(column.values))
    return pa.array(column if column.dtype.kind == "f" else column.astype(np.int64))
