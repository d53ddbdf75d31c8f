"""textsim.spark on local[2], from Parquet."""

from functools import cache

from datasets import load
from pyspark.sql import functions as F
from samples import names_and_keys
from spark_session import name_pairs, read_parquet, start

from jobs import job, new_folder
from textsim import spark


@cache
def session():
    return start(new_folder())


def frame(**columns):
    return read_parquet(session(), new_folder() / "table", columns)


@job("Spark column of {:,} pairs of names", (10,), (10_000,), (4_000_000,))
def column(count):
    pairs = name_pairs(session(), new_folder() / "pairs", count, words=1)
    return lambda: pairs.select(F.sum(spark.levenshtein("a", "b"))).collect()


@job("Spark best match, {:,} by {:,} rows", (10, 10), (10, 10_000), (10, 1_000_000), (1_000_000, 10))
def best_match(count, key_count):
    names, keys = names_and_keys(count, key_count)
    left, right = frame(i=range(count), a=names), frame(j=range(key_count), b=keys)
    totals = F.count("*"), F.count("score"), F.sum("j")
    return lambda: (
        spark.fuzzy_join(left, right, left_on="a", right_on="b", threshold=0.8).agg(*totals).collect()
    )


@job("Spark pairs of {:,} documents at 0.8", (10,), (2000,))
def similar_documents(count):
    documents = frame(id=range(count), text=load("documents")[:count])
    return lambda: sorted(spark.similar_documents(documents, "id", "text", 0.8).collect())
