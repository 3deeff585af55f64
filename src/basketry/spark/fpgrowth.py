"""Stand-ins for `pyspark.ml.fpm.FPGrowth` and its model, with MLlib's names and arithmetic."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Estimator, Model
from pyspark.ml.fpm import _FPGrowthParams
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import DataFrame, functions, types

from basketry.arguments import fraction
from basketry.data.options import Options
from basketry.engine.counting import index_rows, list_holders
from basketry.errors import BasketryError
from basketry.mining.itemsets.verbs import itemsets
from basketry.spark.baskets import column_of, encoded, item_type, plain_items, read_frame
from basketry.spark.parcels import explaining_failures
from basketry.spark.results import SparkPatterns

_FORMAT = 1


class _Params(_FPGrowthParams):
    def setItemsCol(self, value: str) -> Self:
        return self._set(itemsCol=value)

    def setMinConfidence(self, value: float) -> Self:
        return self._set(minConfidence=value)

    def setPredictionCol(self, value: str) -> Self:
        return self._set(predictionCol=value)


class FPGrowth(
    Estimator["FPGrowthModel"], _Params, DefaultParamsReadable["FPGrowth"], DefaultParamsWritable
):
    """Takes minSupport, minConfidence, itemsCol, predictionCol and numPartitions, as MLlib does.

    The name is MLlib's. The sets are found by the same search as in `basketry.itemsets`.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        if unknown := [name for name in params if name not in {p.name for p in self.params}]:
            raise TypeError(f"FPGrowth has no parameter {unknown[0]!r}")
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def setMinSupport(self, value: float) -> Self:
        return self._set(minSupport=value)

    def setNumPartitions(self, value: int) -> Self:
        return self._set(numPartitions=value)

    def _fit(self, dataset: DataFrame) -> "FPGrowthModel":
        name, support = self.getItemsCol(), fraction("minSupport", self.getMinSupport())
        fraction("minConfidence", self.getMinConfidence())
        tx = read_frame(dataset.where(column_of(dataset, name).isNotNull()), Options(item=name))
        partitions = self.getNumPartitions() if self.isSet(self.numPartitions) else None
        found = itemsets(tx, min_count=max(math.ceil(support * tx.total), 1), partitions=partitions)
        assert isinstance(found, SparkPatterns)
        items = functions.col("items").cast(types.ArrayType(item_type(dataset, name)))
        sets = found.to_spark().select(items, functions.col("count").alias("freq"))
        model = FPGrowthModel(sets, tx.total)
        model._resetUid(self.uid)
        return self._copyValues(model)


class FPGrowthModel(Model, _Params, MLReadable["FPGrowthModel"], MLWritable):
    def __init__(self, freqItemsets: DataFrame, total: int) -> None:
        super().__init__()
        self.freqItemsets = freqItemsets
        """The columns `items` and `freq`."""

        self.total = total

    @property
    def associationRules(self) -> DataFrame:
        """The rules with one item on the right. They are made from `freqItemsets` alone."""
        sets, col = self.freqItemsets, functions.col
        splits = sets.where(functions.size("items") > 1).withColumn(
            "item", functions.explode("items")
        )
        splits = splits.withColumn("antecedent", functions.array_remove("items", col("item")))
        # The items of every set stand in one order, so equal sets are equal arrays.
        lefts = sets.select(col("items").alias("antecedent"), col("freq").alias("left"))
        singles = sets.where(functions.size("items") == 1)
        rights = singles.select(col("items")[0].alias("item"), col("freq").alias("right"))
        confidence = col("freq") / col("left")
        least = fraction("minConfidence", self.getMinConfidence())
        confident = splits.join(lefts, "antecedent").where(confidence >= least)
        return confident.join(functions.broadcast(rights), "item").select(
            "antecedent",
            functions.array("item").alias("consequent"),
            confidence.alias("confidence"),
            (confidence / (col("right") / self.total)).alias("lift"),
            (col("freq") / self.total).alias("support"),
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        """As in MLlib, the rules go through the driver to every executor."""
        name, rules = self.getItemsCol(), self.associationRules
        if (output := self.getPredictionCol()) in dataset.columns:
            raise BasketryError(f"The column {output!r} exists already. Set another predictionCol.")
        sides = rules.select(*(plain_items(rules, side) for side in ("antecedent", "consequent")))
        with explaining_failures():
            lefts, rights = (column.combine_chunks() for column in sides.toArrow().columns)
        predict = functions.arrow_udf(_predictor(lefts, rights.flatten()), sides.schema[1].dataType)  # type: ignore[attr-defined]
        predicted = predict(plain_items(dataset, name).cast(sides.schema[0].dataType))
        return dataset.withColumn(output, predicted.cast(types.ArrayType(item_type(dataset, name))))

    def write(self) -> MLWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> MLReader["FPGrowthModel"]:
        return _Reader()


def _predictor(lefts: Any, rights: Any) -> Callable[[Any], Any]:
    """A function from baskets to the right sides of their rules, without what they hold."""
    labels = pc.unique(pa.concat_arrays([lefts.flatten(), rights]))
    n_items = max(len(labels), 1)
    codes = np.arange(len(labels), dtype=np.int32)
    antecedents, consequents = encoded(lefts, labels, codes), pc.index_in(rights, labels).to_numpy()

    def predict(lists: pa.Array) -> pa.Array:
        baskets = encoded(lists, labels, codes)
        pairs = np.empty(0, np.int64)  # A basket and an item, as one number.
        for first, rows in list_holders(index_rows(baskets, None, n_items), antecedents):
            fired = rows.values.astype(np.int64) * n_items + consequents[first + rows.owners()]
            pairs = np.union1d(pairs, fired)
        new = np.setdiff1d(pairs, baskets.owners() * n_items + baskets.values, assume_unique=True)
        offsets = np.searchsorted(new, np.arange(len(baskets) + 1) * n_items).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, labels.take(new % n_items))

    return predict


class _Writer(MLWriter):
    def __init__(self, model: FPGrowthModel) -> None:
        super().__init__()
        self._model = model

    def saveImpl(self, path: str) -> None:
        facts = {"format": _FORMAT, "total": self._model.total}
        DefaultParamsWriter.saveMetadata(self._model, path, self.sparkSession, facts)
        self._model.freqItemsets.write.parquet(f"{path}/data")


class _Reader(MLReader[FPGrowthModel]):
    def load(self, path: str) -> FPGrowthModel:
        facts = DefaultParamsReader.loadMetadata(path, self.sparkSession)
        if facts.get("format") != _FORMAT:
            raise BasketryError(f"{path} is no model that this version of basketry can load.")
        model = FPGrowthModel(self.sparkSession.read.parquet(f"{path}/data"), facts["total"])
        model._resetUid(facts["uid"])
        DefaultParamsReader.getAndSetParams(model, facts)
        return model
