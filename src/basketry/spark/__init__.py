"""Mining on a Spark cluster. `basketry.itemsets` and `basketry.rules` come here for a DataFrame."""

from basketry.errors import BasketryError

try:
    from pyspark.sql.functions import arrow_udf  # type: ignore[attr-defined]  # noqa: F401
except ImportError as error:
    raise BasketryError(
        "Mining on Spark needs PySpark 4.1 or later. Install basketry with its extra `spark`."
    ) from error

from basketry.spark.fpgrowth import FPGrowth, FPGrowthModel
from basketry.spark.results import SparkPatterns

__all__ = ["FPGrowth", "FPGrowthModel", "SparkPatterns"]
