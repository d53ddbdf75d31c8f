"""Whole jobs on tables: the score command, and joins of data frames."""

import csv
import itertools
import random
import subprocess
import sys
import unicodedata

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import textsim

PANDAS_SCRIPT = """
import sys, numpy, pandas
from rapidfuzz import distance, process
table = pandas.read_csv(sys.argv[1], dtype=str, keep_default_na=False)
table["distance"] = process.cpdist(table.a.tolist(), table.b.tolist(), scorer=distance.Levenshtein.distance)
longest = numpy.maximum(table.a.str.len(), table.b.str.len())
table["distance_similarity"] = 100 - table["distance"] / longest * 100
table.to_csv(sys.argv[2], index=False)
"""


def test_score_command(race, dataset, tmp_path):
    names = [unicodedata.normalize("NFC", name).strip() for name in dataset("names") if len(name) > 4]
    names = list(itertools.islice(itertools.cycle(names), 1_000_000))
    with (source := tmp_path / "pairs.csv").open("w", newline="", encoding="utf-8") as file:
        # The command trims and normalises cells, which the peer's script leaves out.
        slips = (unicodedata.normalize("NFC", name).strip() for name in datasets.misspelt(names))
        csv.writer(file).writerows([("a", "b"), *zip(names, slips, strict=True)])

    def run(*arguments, target):
        subprocess.run([sys.executable, *arguments, target], check=True, capture_output=True)
        return target

    def same_scores(ours, theirs):
        return pd.read_csv(ours, usecols=[2, 3]).equals(pd.read_csv(theirs, usecols=[2, 3]))

    race(
        "`textsim score`, a CSV of a million pairs, whole command",
        lambda: run("-m", "textsim", "score", source, "--workers", "1", "-o", target=tmp_path / "ours.csv"),
        {"pandas and RapidFuzz": lambda: run("-c", PANDAS_SCRIPT, source, target=tmp_path / "theirs.csv")},
        target=2,
        agree=same_scores,
        rounds=2,
    )


def best_rows(left, right):
    """RapidFuzz's part of a join at the defaults: each left row's right row, or -1, and their score."""
    queries, choices = ([" ".join(key.casefold().split()) for key in keys] for keys in (left, right))
    matcher = process.Matcher(choices, Levenshtein.normalized_similarity)
    rows, scores = (found[:, 0] for found in matcher.topk(queries, score_cutoff=0.8))
    return rows, np.where(rows < 0, np.nan, scores)


def pandas_join(left, right):
    rows, scores = best_rows(left["name"].tolist(), right["key"].tolist())
    return pd.concat([left, right.reindex(rows).reset_index(drop=True)], axis=1).assign(score=scores)


def polars_join(left, right):
    rows, scores = best_rows(left["name"].to_list(), right["key"].to_list())
    matched = right[pl.Series(rows).cast(pl.UInt32, strict=False)]
    return left.hstack([*matched, pl.Series("score", scores, nan_to_null=True)])


def arrow_join(left, right):
    rows, scores = best_rows(left["name"].to_pylist(), right["key"].to_pylist())
    columns = [
        *left.columns,
        *right.take(pa.array(rows, mask=rows < 0)).columns,
        pa.array(scores, mask=rows < 0),
    ]
    return pa.table(columns, [*left.column_names, *right.column_names, "score"])


LIBRARIES = {
    "pandas": (pd.DataFrame, pandas_join),
    "polars": (pl.DataFrame, polars_join),
    "Arrow": (pa.table, arrow_join),
}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("count", [10, 10_000, 1_000_000])
def test_join_of_tables(race, dataset, library, count):
    make, peer_join = LIBRARIES[library]
    rng = random.Random(1)
    names = [name for name in dataset("names") if name.strip() and unicodedata.is_normalized("NFKC", name)]
    keys = rng.sample(names, min(count, 20_000, len(names)))
    left = make({"name": datasets.misspelt(rng.choices(keys, k=count)), "order": np.arange(count)})
    right = make({"key": keys, "id": np.arange(len(keys))})
    share = left[:5000]

    def same_scores(ours, theirs):
        ours, theirs = (np.nan_to_num(table["score"].to_numpy())[: len(share)] for table in (ours, theirs))
        # RapidFuzz drops some matches that are exactly on the threshold, and folds İ another way.
        return bool(np.mean(np.isclose(ours, theirs, atol=1e-6) | (ours == 0.8)) > 0.998)

    race(
        f"`fuzzy_join` of {library} tables, {count:,} by {len(keys):,} rows",
        lambda: textsim.fuzzy_join(left, right, left_on="name", right_on="key", workers=1),
        {f"{library} and RapidFuzz": lambda: peer_join(share, right)},
        target=1 if count == 10 else 10,
        agree=same_scores,
        rounds=20 if count == 10 else 2,
        peer_share=len(share) / count,
    )


def test_ngram_join(race, dataset):
    # It asks for pandas 2, which would hold back the other peers, and runs as well on pandas 3.
    grouper = pytest.importorskip("string_grouper", reason="pip install --no-deps string_grouper")
    table = pd.DataFrame({"name": dataset("companies")}).reset_index()

    def join(table):
        return textsim.fuzzy_join(table, table, "name", k=20, how="inner", measure="ngram", workers=1)

    def same_on_equal_grams(ours, theirs):
        """It is timed on its own 3-grams, which omit spaces and so are fewer. On ours, it must agree."""
        words = textsim.Tokenizer(stop_words=None, keep_numbers=True)
        sample = pd.Series([f" {' '.join(words(name))} " for name in table["name"][:2000]], name="name")
        found = grouper.match_strings(sample, sample, regex="$^", normalize_to_ascii=False, ignore_case=False)
        assert np.allclose(np.sort(join(sample.to_frame())["score"]), np.sort(found["similarity"]))
        return 0.5 < len(ours) / len(theirs) < 2

    race(
        f"n-gram self-join of {len(table):,} company names at 0.8",
        lambda: join(table),
        {"string_grouper": lambda: grouper.match_strings(table["name"], number_of_processes=1)},
        target=10,
        agree=same_on_equal_grams,
        rounds=1,
    )
