"""textsim.spark beside Spark's own functions, both on local[2] with default settings, from Parquet."""

import random
import re
import shutil

import numpy as np
import pytest
from datasets import misspelt

F = pytest.importorskip("pyspark.sql.functions")
if shutil.which("java") is None:
    pytest.skip("java is not installed", allow_module_level=True)

import pyarrow as pa  # noqa: E402
from pyspark.sql import Window  # noqa: E402
from spark_session import read_parquet, start  # noqa: E402

from textsim import Tokenizer, spark  # noqa: E402

JOIN_ROWS = 20_000


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with start(tmp_path_factory.mktemp("spark")) as started:
        yield started


@pytest.mark.parametrize(
    ("count", "words", "target"),
    [(4_000_000, 2, 2.5), (4_000_000, 1, 2.5), (1_000_000, 1, 1), (10_000, 1, 1), (10, 1, 1)],
)
def test_column(race, dataset, session, tmp_path, count, words, target):
    names = dataset("names")
    if words == 2:
        names = list(map("{} {}".format, names, reversed(names)))
    rows = np.random.default_rng(1).integers(len(names), size=count)
    columns = {"a": pa.array(names).take(rows), "b": pa.array(misspelt(names)).take(rows)}
    pairs = read_parquet(session, tmp_path / "pairs", columns)

    def total(distance):
        return pairs.select(F.sum(distance("a", "b"))).collect()

    race(
        f"Spark column of {count:,} pairs of about {10 * words} characters",
        lambda: total(spark.levenshtein),
        {"built-in levenshtein": lambda: total(F.levenshtein)},
        target=target,
        agree=lambda ours, theirs: ours == theirs,
        rounds=2 if words == 2 else 3,
    )


def test_join(race, dataset, session, tmp_path):
    threshold, share = 0.8, 0.1
    names = random.Random(1).sample(dataset("names"), JOIN_ROWS)
    typed = [name or "x" for name in misspelt(names)]
    sampled = int(JOIN_ROWS * share)
    right = read_parquet(session, tmp_path / "right", {"j": range(JOIN_ROWS), "b": names})
    left = read_parquet(session, tmp_path / "left", {"i": range(JOIN_ROWS), "a": typed})
    sample = read_parquet(session, tmp_path / "sample", {"i": range(sampled), "a": typed[:sampled]})

    def ours():
        options = {"threshold": threshold, "k": None, "how": "inner", "ignore": None}
        return spark.fuzzy_join(left, right, left_on="a", right_on="b", **options).select("i", "j").collect()

    def cross_join():
        bound = f"int(greatest(length(a), length(b)) * {1 - threshold:g})"
        pairs = sample.crossJoin(F.broadcast(right))
        return pairs.where(f"levenshtein(a, b, {bound}) >= 0").select("i", "j").collect()

    race(
        "Spark fuzzy join at 0.8, 20,000 rows a side",
        ours,
        {"cross join on bounded levenshtein": cross_join},
        target=30,
        agree=lambda ours, theirs: sorted(row for row in ours if row.i < sampled) == sorted(theirs),
        rounds=3,
        peer_share=share,
    )


def best_by_cross_join(left, right, threshold):
    def cleaned(name):
        return F.lower(F.trim(F.regexp_replace(name, r"\s+", " ")))

    pairs = left.withColumn("x", cleaned("a")).crossJoin(right.withColumn("y", cleaned("b")))
    longest = "greatest(length(x), length(y))"
    distance = F.expr(f"levenshtein(x, y, int({longest} * {1 - threshold:g}))")
    near = pairs.withColumn("d", distance).where("d >= 0").withColumn("score", F.expr(f"1 - d / {longest}"))
    rank = F.row_number().over(Window.partitionBy("i").orderBy(F.desc("score"), "b", "j"))
    best = near.withColumn("rank", rank).where("rank = 1").select("i", "j", "b", "score")
    return left.join(best, "i", "left")


@pytest.mark.parametrize(("count", "key_count"), [(10, 10), (10, 10_000), (10, 1_000_000), (1_000_000, 10)])
def test_best_match(race, dataset, session, tmp_path, count, key_count):
    rng = random.Random(1)
    names = [name for name in dataset("names") if name.isascii() and len(name) > 4]
    keys = misspelt(rng.choices(names, k=key_count))
    typed = misspelt(rng.choices(keys if count <= key_count else names, k=count))
    left = read_parquet(session, tmp_path / "left", {"i": range(count), "a": typed})
    right = read_parquet(session, tmp_path / "right", {"j": range(key_count), "b": keys})

    def totals(joined):
        return joined.agg(F.count("*"), F.count("score"), F.sum("j")).collect()

    race(
        f"Spark fuzzy join for the best match, {count:,} by {key_count:,} rows",
        lambda: totals(spark.fuzzy_join(left, right, left_on="a", right_on="b")),
        {"cross join and window": lambda: totals(best_by_cross_join(left, right, 0.8))},
        target=1,
        agree=lambda ours, theirs: ours == theirs,
        rounds=2 if count * key_count > 100_000 else 4,
    )


def pairs_by_joining_terms(documents, threshold):
    counts = (
        documents.select("id", F.explode(F.split("text", " ")).alias("term")).groupBy("id", "term").count()
    )
    idf = f"ln({documents.count() + 1} / (count(*) OVER (PARTITION BY term) + 1)) + 1"
    weights = counts.withColumn("weight", F.expr(f"count * ({idf})"))
    weights = weights.withColumn(
        "weight", F.expr("weight / sqrt(sum(weight * weight) OVER (PARTITION BY id))")
    )
    shared = weights.alias("a").join(weights.alias("b"), F.expr("a.term = b.term AND a.id < b.id"))
    scores = shared.groupBy("a.id", "b.id").agg(F.expr("sum(a.weight * b.weight) AS score"))
    return scores.where(F.col("score") >= threshold)


@pytest.mark.parametrize("count", [10, 2000])
def test_similar_documents(race, dataset, session, tmp_path, count):
    words, is_plain = Tokenizer(), re.compile("[a-z]+").fullmatch  # the peer only has to split them
    texts = [" ".join(filter(is_plain, words(text))) or "x" for text in dataset("documents")[:count]]
    documents = read_parquet(session, tmp_path / "texts", {"id": range(count), "text": texts})
    race(
        f"Spark pairs of {count:,} documents at 0.8",
        lambda: spark.similar_documents(documents, "id", "text", 0.8).collect(),
        {"a self-join of TF-IDF terms": lambda: pairs_by_joining_terms(documents, 0.8).collect()},
        target=1,
        agree=lambda ours, theirs: sorted(row[:2] for row in ours) == sorted(row[:2] for row in theirs),
        rounds=3 if count == 10 else 2,
    )
