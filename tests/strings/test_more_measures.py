"""Damerau, Hamming, Jaro and weighted Levenshtein, on every path that scores them."""

import itertools
import random
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz import process
from rapidfuzz.distance import OSA, DamerauLevenshtein, Hamming, Jaro, Levenshtein
from string_samples import ALPHABETS, random_pair, random_text

import textsim
from textsim import (
    damerau,
    distance_matrix,
    distances,
    levenshtein,
    similarities,
    similarity,
    similarity_matrix,
)
from textsim.strings.metrics import METRICS

COMPILED = textsim.build_info()["backend"] == "compiled"
ENCODABLE = [alphabet.replace("\ud800", "") for alphabet in ALPHABETS]
PEERS = {"damerau": DamerauLevenshtein, "hamming": Hamming, "jaro": Jaro, "levenshtein": Levenshtein}
# Multiples of Levenshtein's count, of the indel count, of neither, and too heavy for the lanes.
WEIGHTS = [
    (1, 3, 2),
    (2, 1, 5),
    (2, 3, 2),
    (4, 10, 12),
    (0, 3, 1),
    (3, 1, 0),
    (0, 0, 1),
    (70, 61, 9),
    (40_000, 1, 7),
]
CASES = [
    ("damerau", None),
    ("hamming", None),
    ("jaro", None),
    *(("levenshtein", each) for each in WEIGHTS[:3]),
]
ALL_CASES = [*CASES, *(("levenshtein", each) for each in WEIGHTS[3:])]


def lowrance_wagner(a, b):
    table = {(i, j): i + j for i in range(len(a) + 1) for j in range(len(b) + 1)}
    for i, j in itertools.product(range(1, len(a) + 1), range(1, len(b) + 1)):
        costs = [table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + (a[i - 1] != b[j - 1])]
        row, column = a.rfind(b[j - 1], 0, i - 1), b.rfind(a[i - 1], 0, j - 1)
        if min(row, column) >= 0:
            costs.append(table[row, column] + (i - row - 2) + 1 + (j - column - 2))
        table[i, j] = min(costs)
    return table[len(a), len(b)]


def expected(measure, weights, left, right, function=process.cdist):
    """The distances, if there are any, and the similarities."""
    how = {"scorer_kwargs": {"weights": weights} if weights else {}, "dtype": np.float64}
    scores = function(left, right, scorer=PEERS[measure].normalized_similarity, **how)
    return None if measure == "jaro" else function(left, right, scorer=PEERS[measure].distance, **how), scores


def check(measure, weights, left, right, kind=list, copies=None):
    """A matrix, or with `copies` a column. Many copies fill the kernel's batches."""
    peer, ours = process.cdist, (distance_matrix, similarity_matrix)
    if copies:
        peer, ours = process.cpdist, (distances, similarities)
    sides = kind(left * (copies or 1)), kind(right * (copies or 1))
    for function, answer in zip(ours, expected(measure, weights, left, right, peer), strict=True):
        if answer is not None:
            found = np.asarray(function(*sides, measure=measure, weights=weights, workers=1))
            np.testing.assert_allclose(found, np.tile(answer, copies or 1), rtol=0, atol=1e-15)


def columns_of(rng, lengths, alphabets, count):
    pairs = [random_pair(rng, lengths, alphabets) for _ in range(count if COMPILED else count // 60 + 2)]
    return [a for a, _ in pairs], [b for _, b in pairs]


def test_worked_examples():
    assert (damerau("ca", "abc"), textsim.osa("ca", "abc")) == (2, 3)
    assert (textsim.hamming("karolin", "kathrin"), textsim.hamming("abc", "ab\0\0")) == (3, 2)
    assert textsim.jaro("MARTHA", "MARHTA") == pytest.approx(17 / 18)
    assert (levenshtein("ab", "abc", weights=(2, 5, 9)), levenshtein("abc", "ab", weights=[2, 5, 9])) == (
        2,
        5,
    )


def test_damerau_matches_the_textbook():
    rng = random.Random(1)
    for _ in range(600):
        a, b = random_pair(rng, range(12), ["abc", "abcde"])
        assert damerau(a, b) == lowrance_wagner(a, b)


@pytest.mark.parametrize(("measure", "weights"), ALL_CASES)
def test_functions_and_their_limits(measure, weights):
    rng = random.Random(2)
    how = {"weights": weights} if weights else {}
    function, peer = partial(getattr(textsim, measure), **how), PEERS[measure]
    long = [63, 64, 65, 128, 129, 200, 257, 511, 513, 1100]
    for lengths in [range(9), range(70)] * (150 if COMPILED else 20) + [long] * (30 if COMPILED else 0):
        a, b = random_pair(rng, lengths)
        score = peer.normalized_similarity(a, b, **how)
        assert similarity(a, b, measure=measure, **how) == pytest.approx(score, abs=1e-15)
        if measure == "jaro":
            assert function(a, b) == Jaro.similarity(a, b)
            continue
        distance = peer.distance(a, b, **how)
        assert function(a, b) == distance
        for limit in (distance, max(distance - 1, 0), rng.randrange(2 * distance + 1)):
            assert function(a, b, limit) == min(distance, limit + 1)


@pytest.mark.parametrize("border", [16, 64, 128, 512])
def test_swaps_over_other_characters_cross_every_border(border):
    text = "".join(map(chr, range(65, 85 + 2 * border)))
    for at, between in itertools.product(range(border - 6, border + 1), (1, 4)):
        end = at + between + 1
        deleted = f"<{text[1:at]}{text[end]}{text[at]}{text[end + 1 : -1]}>"
        inserted = f"{text[:at]}{text[at + 1]}{'.' * between}{text[at]}{text[at + 2 : -1]}>"
        for other in (deleted, f"<{inserted[1:]}"):
            distance = DamerauLevenshtein.distance(text, other)
            assert distance < OSA.distance(text, other)
            assert damerau(text, other) == damerau(other, text, distance) == distance
            for rows in (4, 64) if COMPILED else ():
                assert (distance_matrix([text] * rows, [other] * 3, measure="damerau") == distance).all()


@pytest.mark.parametrize(("measure", "weights"), ALL_CASES)
def test_columns(measure, weights):
    rng = random.Random(3)
    for lengths, count in [(range(20), 100), ([32, 33, 49, 65, 80], 50), ([129, 250, 257], 25)]:
        if COMPILED or count > 25:
            left, right = columns_of(rng, lengths, ENCODABLE, count)
            check(measure, weights, left, right, rng.choice([list, pa.array]), copies=70 if COMPILED else 1)
    check(measure, weights, ["", "", "a"], ["", "a", ""], copies=600 if COMPILED else 1)


@pytest.mark.parametrize(("measure", "weights"), ALL_CASES)
def test_matrices(measure, weights):
    rng = random.Random(4)
    for lengths, height, width in [(range(12), 600, 64), (range(15, 35), 70, 17), (range(60), 9, 9)]:
        left, right = columns_of(rng, lengths, [rng.choice(ENCODABLE[:4])], height)
        check(measure, weights, left, right[:width], rng.choice([list, pa.array]))


@pytest.mark.compiled
@pytest.mark.parametrize(("measure", "weights"), CASES)
def test_matrices_that_are_transposed_mirrored_or_long(measure, weights):
    rng = random.Random(5)
    short = [random_text(rng, "abcя", rng.randrange(20)) for _ in range(300)]
    long = [random_text(rng, "abc", length) for length in (130, 255, 256, 300, 700)]
    for left, right in [(short, short[:4]), (short[:4], short), (long, short[:40]), (long[:3] * 9, long[:4])]:
        check(measure, weights, left, right)
    check(measure, weights, short[:20], [random_text(rng, "abc", 30_000), "", "a" * 30_001])
    texts = [random_text(rng, "abc", rng.randrange(120, 200)) for _ in range(90)]
    found = similarity_matrix(texts, measure=measure, weights=weights)
    assert (found == similarity_matrix(texts, texts.copy(), measure=measure, weights=weights)).all()


@pytest.mark.compiled
def test_long_similar_texts_need_no_matrix():
    a = random_text(random.Random(6), "abcdefghij", 300_000)
    b = "".join(a[at : at + 2999] + "." for at in range(0, len(a), 3000))
    assert (damerau(a, b), levenshtein(a, b, weights=(2, 3, 2))) == (100, 200)


@pytest.mark.parametrize("measure", METRICS)
def test_similarity_is_that_of_the_columns(measure):
    rng = random.Random(7)
    pairs = [
        ("", ""),
        ("Zürich, Bern", "bern  ZURICH"),
        *(random_pair(rng, [0, 5, 40], ENCODABLE) for _ in range(20)),
    ]
    pairs.append(("ab cd " * 50, "ba cd " * 45))
    for ignore in (None, "case", ["accents", "order"]):
        found = [similarity(a, b, measure=measure, ignore=ignore) for a, b in pairs]
        assert found == similarities(*zip(*pairs, strict=True), measure=measure, ignore=ignore).tolist()


def test_similarity_names_mistakes():
    with pytest.raises(ValueError, match="unknown measure 'cosine'; choose from levenshtein"):
        similarity("a", "b", measure="cosine")
    with pytest.raises(ValueError, match=r"unknown measure \['osa'\]"):
        similarity("a", "b", measure=["osa"])
    for ignore in (None, "case"):
        with pytest.raises(TypeError, match="two strings, not str and NoneType"):
            similarity("a", None, ignore=ignore)


@pytest.mark.parametrize("function", [levenshtein, similarity, distances, similarity_matrix])
def test_weights_are_checked(function):
    assert function("ab", "b", weights=np.array([1, 1, 1])) == function("ab", "b")
    for weights, error, message in [
        ((1, -1, 1), ValueError, "weight of a deletion must be at least 0, not -1"),
        ((1, 1, 0.5), TypeError, "weight of a replacement must be a whole number"),
        ((True, 1, 1), TypeError, "weight of an insertion must be a whole number"),
        ((1, 1, 10**30), ValueError, "at most 1,000,000,000"),
        *((wrong, ValueError, "three whole numbers") for wrong in [(1, 1), 2, "112", {1, 2, 3}]),
    ]:
        with pytest.raises(error, match=message):
            function("a", "b", weights=weights)
    if function is not levenshtein:
        with pytest.raises(ValueError, match="only levenshtein takes weights, not osa"):
            function("a", "b", measure="osa", weights=(1, 1, 2))


def test_heavy_weights_never_wrap_round():
    heavy = (10**9, 10**9, 10**9 - 1)
    assert levenshtein("aaaaa", "bbbbbb", weights=heavy) == 6 * 10**9 - 5
    assert similarities("aaaaa", "bbbbbb", weights=heavy).tolist() == [0]
    for function in (distances, distance_matrix):
        with pytest.raises(ValueError, match="does not fit in 32 bits"):
            function(["aaaaa"], ["bbbbbb"], weights=heavy)
