"""A two-core Spark on loopback for the benchmarks, and their tables."""

import os
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from datasets import load, misspelt
from pyspark.sql import SparkSession

import textsim


def start(folder, settings=()):
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    common = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "3g",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.executorEnv.PYTHONPATH": str(Path(textsim.__file__).parent.parent),
    }
    return SparkSession.builder.master("local[2]").config(map=common | dict(settings)).getOrCreate()


def read_parquet(session, folder, columns):
    """The columns as a frame that is read from two files, one for each core."""
    table = pa.table(columns)
    folder.mkdir()
    pq.write_table(table[: len(table) // 2], folder / "a.parquet")
    pq.write_table(table[len(table) // 2 :], folder / "b.parquet")
    return session.read.parquet(str(folder))


def name_pairs(session, folder, count, words):
    """A frame of names in `a` and their misspellings in `b`, each of one place name or two."""
    names = load("names")
    if words == 2:
        names = list(map("{} {}".format, names, reversed(names)))
    rows = np.random.default_rng(1).integers(len(names), size=count)
    columns = {"a": pa.array(names).take(rows), "b": pa.array(misspelt(names)).take(rows)}
    return read_parquet(session, folder, columns)
