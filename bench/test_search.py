"""StringIndex and fuzzy_join, beside RapidFuzz's Matcher. Our time includes building the index."""

import numpy as np
import pandas as pd
from datasets import load
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import Matcher
from samples import names_and_keys, typos

from textsim import StringIndex, fuzzy_join

# The peer scores in float32, and drops some matches that are exactly on the threshold.
ROUNDING = 1e-6


def matcher(choices):
    return Matcher(choices, Levenshtein.normalized_similarity)


def test_join(race):
    choices, threshold = load("names"), 0.8
    queries = typos(choices, 100_000)
    # The peer gets an even share of each side, large enough to keep its vector lanes full.
    query_step, choice_step = len(queries) // 5000, len(choices) // 8000
    sample, peer = queries[::query_step], matcher(choices[::choice_step])

    def clear_of_threshold(left, right, score):
        kept = (left % query_step == 0) & (right % choice_step == 0) & (score > threshold + ROUNDING)
        return np.sort((left << 32 | right)[kept])

    def agree(ours, theirs):
        left = np.repeat(np.arange(len(sample)), np.diff(theirs.indptr)) * query_step
        right = theirs.indices.astype(np.int64) * choice_step
        np.testing.assert_array_equal(
            clear_of_threshold(ours.left, ours.right, ours.score),
            clear_of_threshold(left, right, theirs.scores),
        )

    race(
        f"Joining {len(queries):,} names to {len(choices):,} at {threshold}",
        lambda: StringIndex(choices, workers=1).search(queries, threshold=threshold),
        {"RapidFuzz": lambda: peer.within(sample, score_cutoff=threshold)},
        target=25,
        agree=agree,
        peer_share=len(sample) / len(queries) * len(peer) / len(choices),
        in_readme=True,
    )


def test_best_match(race):
    """The peer gets all the choices here, since good ones speed it up."""
    choices, step = load("names"), 20
    queries, peer = typos(choices, 20_000), matcher(choices)
    race(
        f"Best match of {len(queries):,} misspelt names among {len(choices):,}",
        lambda: StringIndex(choices, workers=1).search(queries, k=1),
        {"RapidFuzz": lambda: peer.topk(queries[::step])},
        target=10,
        agree=lambda ours, theirs: np.testing.assert_allclose(
            ours.score[ours.left % step == 0], theirs.scores[theirs.scores > 0], atol=ROUNDING
        ),
        rounds=2,
        peer_share=1 / step,
    )


def test_join_of_tables(race):
    names, keys = names_and_keys(10_000, 10_000)
    left = pd.DataFrame({"name": names, "order": np.arange(len(names))})
    right = pd.DataFrame({"key": keys, "id": np.arange(len(keys))})

    def peer():
        sides = left["name"].tolist(), right["key"].tolist()
        queries, choices = ([" ".join(key.casefold().split()) for key in side] for side in sides)
        rows, scores = (found[:, 0] for found in matcher(choices).topk(queries, score_cutoff=0.8))
        joined = pd.concat([left, right.reindex(rows).reset_index(drop=True)], axis=1)
        return joined.assign(score=np.where(rows < 0, np.nan, scores))

    def same_scores(ours, theirs):
        ours, theirs = (np.nan_to_num(table["score"].to_numpy()) for table in (ours, theirs))
        # RapidFuzz drops some matches that are exactly on the threshold, and folds İ another way.
        return bool(np.mean(np.isclose(ours, theirs, atol=ROUNDING) | (ours == 0.8)) > 0.998)

    race(
        "`fuzzy_join` of pandas tables, 10,000 by 10,000 rows",
        lambda: fuzzy_join(left, right, left_on="name", right_on="key", threshold=0.8, workers=1),
        {"pandas and RapidFuzz": peer},
        target=10,
        agree=same_scores,
    )
