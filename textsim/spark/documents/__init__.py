"""Similar documents on Spark.

`api` sends their vectors to pairs of blocks, or to `prefix_shards`. `search` is what one task does with them.
"""

from textsim.spark.documents.api import similar_documents

__all__ = ["similar_documents"]
