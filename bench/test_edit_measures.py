"""Damerau, Hamming, Jaro, weighted Levenshtein, `similarity` and word error rates."""

import random
from functools import partial

import jiwer
import numpy as np
import pytest
from rapidfuzz import process
from rapidfuzz.distance import OSA, DamerauLevenshtein, Hamming, Indel, Jaro, JaroWinkler, Levenshtein
from samples import draw, pairs_of

import textsim

KINDS = ["names", "companies", "nonlatin"]
PEERS = {
    "levenshtein": Levenshtein,
    "osa": OSA,
    "indel": Indel,
    "damerau": DamerauLevenshtein,
    "hamming": Hamming,
    "jaro": Jaro,
    "jaro_winkler": JaroWinkler,
}
# RapidFuzz has a bit-parallel loop for the first, and none for the second.
WEIGHTS = [(1, 2, 3), (2, 3, 2)]
SIDE = 2000


def matrix_case(kind, measure, weights=None, peer_rows=SIDE):
    left, right = draw(kind, SIDE, 1), draw(kind, SIDE, 2)
    ours, scorer, dtype = textsim.distance_matrix, PEERS[measure].distance, np.int32
    if measure == "jaro":
        ours, scorer, dtype = textsim.similarity_matrix, Jaro.similarity, np.float64
    options = {"scorer": scorer, "dtype": dtype, "scorer_kwargs": {"weights": weights} if weights else {}}
    return {
        "ours": partial(ours, left, right, measure=measure, weights=weights, workers=1),
        "peers": {"RapidFuzz": partial(process.cdist, left[:peer_rows], right, **options)},
        "agree": lambda found, expected: np.testing.assert_allclose(found[:peer_rows], expected, atol=1e-12),
        "peer_share": peer_rows / SIDE,
    }


@pytest.mark.parametrize(
    ("measure", "peer_rows", "target"), [("damerau", 40, 4), ("hamming", SIDE, 2), ("jaro", SIDE, 2)]
)
def test_matrix(race, measure, peer_rows, target):
    cases = {kind: matrix_case(kind, measure, None, peer_rows) for kind in KINDS}
    race.worst(f"A `{measure}` matrix of 2,000 by 2,000 names", cases, target=target)


def test_weighted_matrix(race):
    cases = {
        f"{kind}, {weights}": matrix_case(kind, "levenshtein", weights, peer_rows)
        for kind in KINDS
        for weights, peer_rows in zip(WEIGHTS, (SIDE, 100), strict=True)
    }
    race.worst("A weighted Levenshtein matrix of 2,000 by 2,000 names", cases, target=2)


def calls_case(ours, peer):
    return {
        "ours": ours,
        "peers": {"RapidFuzz": peer},
        "agree": partial(np.testing.assert_allclose, atol=1e-12),
    }


def each(function, pairs):
    return lambda: [function(a, b) for a, b in pairs]


def each_weighted(function, pairs, weights):
    return lambda: [function(a, b, weights=weights) for a, b in pairs]


def each_similarity(measure, pairs, similarity=textsim.similarity):
    return lambda: [similarity(a, b, measure=measure) for a, b in pairs]


def some_pairs(kind):
    return list(zip(*pairs_of(kind, 10_000), strict=True))


def test_one_call(race):
    cases = {}
    for kind in KINDS:
        pairs = some_pairs(kind)
        for name, peer in [
            ("damerau", DamerauLevenshtein.distance),
            ("hamming", Hamming.distance),
            ("jaro", Jaro.similarity),
        ]:
            cases[f"{name}, {kind}"] = calls_case(each(getattr(textsim, name), pairs), each(peer, pairs))
        for weights in WEIGHTS:
            calls = (
                each_weighted(function, pairs, weights)
                for function in (textsim.levenshtein, Levenshtein.distance)
            )
            cases[f"weights {weights}, {kind}"] = calls_case(*calls)
    race.worst(
        "10,000 calls of `damerau`, `hamming`, `jaro` or weighted `levenshtein`", cases, target=1.25, rounds=9
    )


def test_similarity(race):
    cases = {
        f"{measure}, {kind}": calls_case(
            each_similarity(measure, pairs), each(peer.normalized_similarity, pairs)
        )
        for kind in KINDS
        for pairs in [some_pairs(kind)]
        for measure, peer in PEERS.items()
    }
    race.worst("10,000 calls of `similarity` by an edit distance or Jaro", cases, target=1.25, rounds=9)


def test_word_error_rate(race):
    rng = random.Random(1)
    said = [" ".join(text.split()[:25]) for text in draw("sentences", 10_000, 1)]

    def misheard(words):
        slips = ([word] if rng.random() > 0.15 else rng.choices(words, k=rng.randrange(3)) for word in words)
        return " ".join(word for slip in slips for word in slip)

    heard = [misheard(text.split()) for text in said]

    def ours():
        errors = words = 0
        for reference, hypothesis in zip(map(str.split, said), map(str.split, heard), strict=True):
            errors += textsim.levenshtein(reference, hypothesis)
            words += len(reference)
        return errors / words

    peers = {"jiwer": lambda: jiwer.wer(said, heard)}
    race(
        "The word error rate of 10,000 sentences",
        ours,
        peers,
        target=2,
        agree=np.testing.assert_allclose,
        rounds=3,
    )
