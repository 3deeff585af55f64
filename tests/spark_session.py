"""A small Spark session that listens on loopback only."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def why_no_spark():
    """What is missing for a session, or None."""
    if find_spec("pyspark") is None:
        return "Spark tests need PySpark: install the extra `spark`"
    home = os.environ.get("JAVA_HOME")
    if (java := shutil.which("java", path=home and str(Path(home, "bin")))) is None:
        return "Spark tests need Java 17 or later, and no `java` was found"
    answer = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', answer)
    if version is None or int(version[1]) < 17:
        return f"Spark tests need Java 17 or later, and {java} is not that"
    return None


def start_spark(master, folder, memory="600m", **settings):
    """Spark's files go to `folder`, except the logs of executor processes."""
    import pyspark
    from pyspark.sql import SparkSession

    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        SPARK_LOCAL_DIRS=str(folder),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    usual = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": memory,
        "spark.executor.memory": memory,
        "spark.sql.warehouse.dir": str(Path(folder, "warehouse")),
    }
    return SparkSession.builder.master(master).config(map=usual | settings).getOrCreate()
