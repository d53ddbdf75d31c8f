"""Joins of data frames."""

import random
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


@pytest.fixture(
    scope="module",
    params=[(10, 10), (10_000, 10), (10, 1_000_000), (10_000, 10_000), (1_000_000, 20_000)],
    ids=str,
)
def sides(request, dataset):
    """Misspelt names, and the keys that they come from."""
    (count, key_count), rng = request.param, random.Random(1)
    names = [name for name in dataset("names") if name.strip() and unicodedata.is_normalized("NFKC", name)]
    keys = rng.sample(names, min(key_count, len(names)))
    keys += datasets.misspelt(rng.choices(names, k=key_count - len(keys)))
    return datasets.misspelt(rng.choices(keys, k=count)), keys


@pytest.mark.parametrize("library", LIBRARIES)
def test_join_of_tables(race, sides, library):
    (make, peer_join), (names, keys) = LIBRARIES[library], sides
    count, is_large = len(names), min(map(len, sides)) > 10
    left = make({"name": names, "order": np.arange(count)})
    right = make({"key": keys, "id": np.arange(len(keys))})
    share = left[:5000] if is_large else left

    def same_scores(ours, theirs):
        ours, theirs = (np.nan_to_num(table["score"].to_numpy())[: len(share)] for table in (ours, theirs))
        # RapidFuzz drops some matches that are exactly on the threshold, and folds İ another way.
        return bool(np.mean(np.isclose(ours, theirs, atol=1e-6) | (ours == 0.8)) > 0.998)

    race(
        f"`fuzzy_join` of {library} tables, {count:,} by {len(keys):,} rows",
        lambda: textsim.fuzzy_join(left, right, left_on="name", right_on="key", workers=1),
        {f"{library} and RapidFuzz": lambda: peer_join(share, right)},
        target=10 if is_large else 1,
        agree=same_scores,
        rounds=20 if count * len(keys) <= 100_000 else 2,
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
