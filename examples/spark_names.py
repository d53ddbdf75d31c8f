"""Scores a CSV of name pairs in Spark, and joins orders to customers whose names are spelt differently.

Run it with `python examples/spark_names.py`, or on a cluster with `spark-submit`.
"""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from textsim.spark import distance_similarity, fuzzy_join

session = SparkSession.builder.appName("textsim example").getOrCreate()


def read(name):
    return session.read.csv(str(Path(__file__).resolve().with_name(name)), header=True)


pairs = read("name_pairs.csv")
pairs.withColumn("percentage", F.round(distance_similarity("on_passport", "on_ticket"), 1)).show(
    truncate=False
)

joined = fuzzy_join(
    read("orders.csv"), read("customers.csv"), left_on="customer", right_on="name", threshold=0.8
)
joined.orderBy("order").show(truncate=False)

session.stop()
