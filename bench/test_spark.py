"""textsim.spark beside Spark's own levenshtein, both on local[2] with default settings, from Parquet."""

import random
import shutil

import numpy as np
import pytest
from datasets import misspelt

F = pytest.importorskip("pyspark.sql.functions")
if shutil.which("java") is None:
    pytest.skip("java is not installed", allow_module_level=True)

import pyarrow as pa  # noqa: E402
from spark_session import read_parquet, start  # noqa: E402

from textsim import spark  # noqa: E402

PAIRS = 4_000_000
JOIN_ROWS = 20_000


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with start(tmp_path_factory.mktemp("spark")) as started:
        yield started


@pytest.mark.parametrize(("kind", "label"), [("names", "place"), ("companies", "company")])
def test_column(race, dataset, session, tmp_path, kind, label):
    names = dataset(kind)
    rows = np.random.default_rng(1).integers(len(names), size=PAIRS)
    columns = {"a": pa.array(names).take(rows), "b": pa.array(misspelt(names)).take(rows)}
    pairs = read_parquet(session, tmp_path / "pairs", columns)

    def total(distance):
        return pairs.select(F.sum(distance("a", "b"))).collect()

    race(
        f"Spark column of 4 million pairs of {label} names",
        lambda: total(spark.levenshtein),
        {"built-in levenshtein": lambda: total(F.levenshtein)},
        target=2.5,
        agree=lambda ours, theirs: ours == theirs,
        rounds=3 if kind == "names" else 2,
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
