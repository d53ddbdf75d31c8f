"""textsim.spark beside Spark's own functions, both on local[2] with default settings, from Parquet."""

import random

import pytest
from datasets import load, misspelt
from pyspark.sql import functions as F
from spark_session import name_pairs, read_parquet, start

from textsim import spark

JOIN_ROWS = 20_000


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with start(tmp_path_factory.mktemp("spark")) as started:
        yield started


def test_column(race, session, tmp_path):
    pairs = name_pairs(session, tmp_path / "pairs", 4_000_000, words=2)

    def total(distance):
        return pairs.select(F.sum(distance("a", "b"))).collect()

    race(
        "Spark column of 4,000,000 pairs of about 20 characters",
        lambda: total(spark.levenshtein),
        {"built-in levenshtein": lambda: total(F.levenshtein)},
        target=2.5,
        agree=lambda ours, theirs: ours == theirs,
        rounds=2,
    )


def test_join(race, session, tmp_path):
    threshold, share = 0.8, 0.1
    names = random.Random(1).sample(load("names"), JOIN_ROWS)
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
