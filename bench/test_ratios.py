"""The four ratios beside RapidFuzz's. Our searches include building the index, and the peer's do not."""

import random
import time
from functools import cache, partial

import numpy as np
import pytest
from datasets import load
from rapidfuzz import fuzz
from rapidfuzz.process import Matcher, cdist
from samples import as_if_read, draw, pairs_of, typos

from textsim import StringIndex, similarity, similarity_matrix

PEERS = {
    "partial": fuzz.partial_ratio,
    "token_sort": fuzz.token_sort_ratio,
    "token_set": fuzz.token_set_ratio,
    "weighted_ratio": fuzz.WRatio,
}
KINDS = ("names", "companies", "nonlatin")
ROUNDING = 1e-6  # the peer scores in float32

each_ratio = pytest.mark.parametrize("measure", PEERS)


def assert_same(ours, percentages):
    np.testing.assert_allclose(ours, np.asarray(percentages) / 100, atol=ROUNDING)


@each_ratio
def test_matrix(race, measure):
    # The peer has vector lanes only for token_sort, and needs all the rows to fill them.
    size, step, target = (2000, 1, 2) if measure == "token_sort" else (1000, 20, 4)

    def case(kind):
        left, right = draw(kind, size, 1), draw(kind, size, 2)
        return {
            "ours": lambda: similarity_matrix(left, right, np.float32, measure=measure, workers=1),
            "peers": {"RapidFuzz": lambda: cdist(left[::step], right, scorer=PEERS[measure])},
            "agree": lambda ours, theirs: assert_same(ours[::step], theirs),
            "peer_share": 1 / step,
        }

    race.worst(
        f"Matrix of {measure}, {size:,} by {size:,}", {kind: case(kind) for kind in KINDS}, target=target
    )


@each_ratio
def test_one_call(race, measure):
    def case(kind):
        pairs, peer = list(zip(*pairs_of(kind, 10_000), strict=True)), PEERS[measure]
        return {
            "ours": lambda: [similarity(a, b, measure=measure) for a, b in pairs],
            "peers": {"RapidFuzz": lambda: [peer(a, b) for a, b in pairs]},
            "agree": assert_same,
        }

    race.worst(f"One call of {measure}", {kind: case(kind) for kind in KINDS}, target=1.25)


@cache
def choices_and_queries(kind, count):
    choices = as_if_read(random.Random(1).sample(load(kind), 20_000))
    return choices, typos(choices, count)


def search_case(kind, measure, threshold):
    count, step = (20_000, 50) if measure == "token_sort" else (1000, 50)
    choices, queries = choices_and_queries(kind, count)
    peer, sample = Matcher(choices, PEERS[measure]), queries[::step]

    def agree(ours, theirs):
        least = (threshold or 0) + ROUNDING  # the peer drops some matches that are exactly on the threshold
        kept = (ours.left % step == 0) & (ours.score > least)
        assert_same(np.sort(ours.score[kept]), np.sort(theirs.scores[theirs.scores > 100 * least]))

    limits = {"threshold": threshold} if threshold else {"k": 1}
    theirs = partial(peer.within, score_cutoff=100 * threshold) if threshold else peer.topk
    return {
        "ours": lambda: StringIndex(choices, measure=measure, workers=1).search(queries, **limits),
        "peers": {"RapidFuzz": partial(theirs, sample)},
        "agree": agree,
        "peer_share": 1 / step,
    }


@each_ratio
@pytest.mark.parametrize("threshold", [0.9, None])
def test_search(race, measure, threshold):
    job = f"Search at {threshold}" if threshold else "Best match"
    cases = {kind: search_case(kind, measure, threshold) for kind in KINDS}
    race.worst(f"{job} by {measure}, among 20,000 names", cases, target=30, rounds=1)


def test_partial_of_long_texts(limit):
    a, b = (" ".join(draw("names", 20_000, seed))[:100_000] for seed in (1, 2))
    start = time.perf_counter()
    similarity(a, b, measure="partial")
    limit("`partial` of two texts of 100,000 characters", time.perf_counter() - start, 5, "s")
