"""The connected components of a graph, by randomised contraction (Bögeholz, Brand and Todor, 2020)."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from textsim._backend import kernels
from textsim.spark.linkage.shards import Cache, joined, map_shards


def components(edges: DataFrame, most_edges: int, cache: Cache) -> DataFrame:
    """A `label` for each `id` among the edges' `left` and `right`, which is equal within a component.

    Each round merges every node into one of its neighbours, until one task can hold what is left.
    """
    steps = []
    while edges.count() > most_edges:
        both = edges.select(
            F.inline(
                F.array(
                    F.struct("left", "right"),
                    F.struct(F.col("right").alias("left"), F.col("left").alias("right")),
                )
            )
        )
        for own, other in (("left", "right"), ("right", "left")):
            # The lowest hash around a node names it from now on, so each round has another order.
            lowest = F.least(F.xxhash64(own), F.min(F.xxhash64(other)).over(Window.partitionBy(own)))
            both = both.withColumn(f"new_{own}", lowest)
        both = cache.hold(both)
        steps.append(both.select(F.col("left").alias("id"), F.col("new_left").alias("label")).distinct())
        edges = cache.hold(
            both.where("new_left < new_right")
            .select("new_left", "new_right")
            .toDF("left", "right")
            .distinct()
        )
    labels = map_shards([edges.withColumn("shard", F.lit(0))], 1, _label, "id long, label long")
    for step in reversed(steps):
        later = joined(step, labels.toDF("label", "later"), "label", "left")
        labels = later.select("id", F.coalesce("later", "label").alias("label"))
    return labels


def _label(_: int, edges: pa.Table) -> pa.Table:
    ids, ends = np.unique(np.concatenate([edges["left"], edges["right"]]), return_inverse=True)
    left, right = ends.astype(np.int32).reshape(2, -1)
    ones, order = np.ones(len(left), np.float32), np.arange(len(left))
    heads = kernels.linkage.average_link(np.ones(len(ids), np.int64), left, right, ones, order, 0)
    lowest = np.full(len(ids), ids[-1])  # which, unlike the head, does not depend on the edges' order
    np.minimum.at(lowest, heads, ids)
    return pa.table({"id": ids, "label": lowest[heads]})
