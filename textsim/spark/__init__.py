"""Edit distances, fuzzy joins and similar documents on Spark. Needs the [spark] extra."""

from textsim._optional import require

for _package in ("pyspark", "pyarrow"):
    require(_package, "textsim.spark", "spark")

from textsim.spark.columns import distance_similarity, levenshtein, register  # noqa: E402
from textsim.spark.documents import similar_documents  # noqa: E402
from textsim.spark.join import fuzzy_join  # noqa: E402

__all__ = ["distance_similarity", "fuzzy_join", "levenshtein", "register", "similar_documents"]
