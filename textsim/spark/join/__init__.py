"""The exact fuzzy join on Spark. `api` chooses one of three paths:

broadcast, broadcast_tasks  a small side goes to every executor
shard_join, shard_tasks     large sides meet in shards, which `routing` picks by `segments` or by a grid;
                            `packing` sends many rows as one
ngram                       pairs of blocks, with the frequencies of both sides
"""

from textsim.spark.join.api import fuzzy_join

__all__ = ["fuzzy_join"]
