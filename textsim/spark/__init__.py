"""String measures, joins, record linkage and similar documents on Spark. Needs the [spark] extra."""

from textsim._util.optional import require

for _package in ("pyspark", "pyarrow"):
    require(_package, "textsim.spark", "spark")

from textsim.spark.documents import similar_documents  # noqa: E402
from textsim.spark.functions import distance, distance_similarity, levenshtein, register, similarity  # noqa: E402
from textsim.spark.join import fuzzy_join  # noqa: E402
from textsim.spark.linkage import dedupe, link  # noqa: E402

__all__ = [
    "dedupe",
    "distance",
    "distance_similarity",
    "fuzzy_join",
    "levenshtein",
    "link",
    "register",
    "similar_documents",
    "similarity",
]
