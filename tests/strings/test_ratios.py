"""The four ratios against RapidFuzz and their definitions: for pairs, matrices and searches."""

import json
import random
import signal
import sys
import time
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from rapidfuzz import fuzz
from string_samples import ALPHABETS, edited, random_text

import textsim
from textsim import StringIndex, similarities, similarity, similarity_matrix
from textsim.cli import main

PEERS = {
    "partial": fuzz.partial_ratio,
    "token_sort": fuzz.token_sort_ratio,
    "token_set": fuzz.token_set_ratio,
    "weighted_ratio": fuzz.WRatio,
}
SPACES = [chr(point) for point in range(0x3001) if chr(point).isspace()]
# U+FFFF pads the lanes. The others are what `ignore=` would compose or drop.
LETTERS = [*ALPHABETS, "ab\uffff\ufffe", "e\u0301é\u200b\x01"]
IS_COMPILED = textsim.build_info()["backend"] == "compiled"

each_ratio = pytest.mark.parametrize("measure", PEERS)


def expected(measure, a, b):
    """RapidFuzz's score, to twelve places. Two empty strings are equal here, under every measure."""
    return round(PEERS[measure](a, b) / 100, 12) if a or b else 1.0


def phrases(seed, count, word_counts=(0, 1, 1, 2, 2, 3, 5), alphabets=LETTERS):
    """Strings that share words, repeat and misspell them, and have every kind of white space."""
    rng = random.Random(seed)
    scripts = rng.sample(alphabets, 2)
    words = [random_text(rng, rng.choice(scripts), rng.choice([1, 2, 3, 5, 10])) for _ in range(12)]

    def phrase():
        text = "".join(
            rng.choice(words) + (" " if rng.random() < 0.8 else random_text(rng, SPACES, rng.randrange(3)))
            for _ in range(rng.choice(word_counts))
        )
        text = text.strip() if rng.random() < 0.7 else rng.choice(SPACES) + text
        return edited(rng, text, scripts[0], rng.choice([0, 0, 1, 2]))

    return [phrase() for _ in range(count)]


def common_subsequence(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above = row[:]
        for j, y in enumerate(b):
            row[j + 1] = above[j] + 1 if x == y else max(above[j + 1], row[j])
    return row[-1]


def textbook_partial(a, b):
    return max(
        2 * common_subsequence(needle, window) / (len(needle) + len(window))
        for needle, haystack in ((a, b), (b, a))
        if len(needle) <= len(haystack)
        for window in (haystack[max(end - len(needle), 0) : end] for end in range(1, len(a) + len(b)))
    )


def test_partial_is_the_best_window_to_the_last_bit():
    rng = random.Random(1)
    for _ in range(400):
        a, b = (random_text(rng, "abc", rng.randint(1, 8)) for _ in range(2))
        assert similarity(a, b, measure="partial") == textbook_partial(a, b), (a, b)


@each_ratio
def test_two_strings_and_columns_match_rapidfuzz(measure):
    for seed in range(40 if IS_COMPILED else 10):
        texts = phrases(seed, 40)
        left, right = texts[:20], texts[20:]
        scores = [similarity(a, b, measure=measure) for a, b in zip(left, right, strict=True)]
        np.testing.assert_allclose(scores, [*map(expected, [measure] * 20, left, right)], atol=1e-11)
        assert similarities(right, left, measure=measure).tolist() == scores


@each_ratio
def test_blank_strings_and_the_borders_between_weights(measure):
    texts = [
        "",
        " ",
        "\t",
        "\t\t",
        "ab",
        "abc",
        "b a",
        "a a",
        "a\xa0b a",
        "ab" * 8,
        "ab" * 8 + "a",
        "\u3000 ",
    ]
    scores = [[expected(measure, a, b) for b in texts] for a in texts]
    np.testing.assert_allclose(similarity_matrix(texts, measure=measure), scores, atol=1e-11)
    assert_searches_agree(measure, texts, texts, None)


def test_a_weighted_score_is_not_rounded_below_its_threshold():
    for query, score in (("new york", 0.9), ("york rose", 0.855), ("w", 0.6), ("city york new", 0.95)):
        found = StringIndex(["new york city!"[: 13 + (score != 0.95)]], measure="weighted_ratio")
        assert found.search(query, threshold=score).score.tolist() == [score]


@each_ratio
@pytest.mark.parametrize("kind", [list, pa.array])
def test_matrices_match_rapidfuzz(measure, kind):
    alphabets = LETTERS if kind is list else [each.replace("\ud800", "") for each in LETTERS]
    for seed in range(12 if IS_COMPILED else 3):
        texts = phrases(seed, 40, alphabets=alphabets)
        left, right = texts[:30], texts[30:]
        scores = [[*(expected(measure, a, b) for b in right), np.nan] for a in left]
        for dtype, tolerance in ((np.float64, 1e-11), (np.float32, 1e-7)):
            found = similarity_matrix(kind(left), kind([*right, None]), dtype, measure=measure)
            np.testing.assert_allclose(found, scores, atol=tolerance)


@pytest.mark.compiled
@each_ratio
@pytest.mark.parametrize("shape", [(300, 40), (3, 1100)])
def test_matrices_of_several_blocks(measure, shape):
    texts = phrases(1, sum(shape), alphabets=LETTERS[:4])
    left, right = texts[: shape[0]], texts[shape[0] :]
    by_pair = [[similarity(a, b, measure=measure) for b in right] for a in left]
    np.testing.assert_array_equal(similarity_matrix(left, right, measure=measure), by_pair)


@each_ratio
def test_lengths_around_the_limits_of_lanes_blocks_and_counts(measure):
    rng = random.Random(1)
    lengths = [63, 65, 124, 125, 254, 255, 256, 512, 513, 1024, 1025, 2100] if IS_COMPILED else [65, 130]
    for alphabet in ("aaaaab ", "абвгд e"):
        whole = random_text(rng, alphabet, 3000)
        texts = [edited(rng, whole[size // 9 :], alphabet, 60)[:size] for size in lengths for _ in range(2)]
        scores = [[expected(measure, a, b) for b in texts[1::2]] for a in texts[::2]]
        np.testing.assert_allclose(
            similarity_matrix(texts[::2], texts[1::2], measure=measure), scores, atol=1e-11
        )
        found = StringIndex(texts[1::2], measure=measure).search(texts[::2], k=1)
        np.testing.assert_allclose(found.score, np.max(scores, axis=1), atol=1e-11)


@cache
def all_scores(measure, queries, choices):
    return similarities(
        [a for a in queries for _ in choices], choices * len(queries), measure=measure
    ).reshape(len(queries), -1)


def best_of(scores, threshold, k=None, show_ties=False, is_wanted=lambda left, right: True):
    matches = []
    for left, row in enumerate(scores.tolist()):
        hits = [
            (right, score) for right, score in enumerate(row) if score >= threshold and is_wanted(left, right)
        ]
        hits.sort(key=lambda hit: -hit[1])
        has_tie = show_ties and len(hits) > k and hits[k][1] == hits[k - 1][1]
        matches += [(left, *hit) for hit in hits[: k and k + has_tie]]
    return matches


def assert_searches_agree(measure, queries, choices, route):
    index = StringIndex(choices, measure=measure, workers=2)
    index._forced_route, index._routes_taken = route, set()
    across, within = (all_scores(measure, tuple(left), tuple(choices)) for left in (queries, choices))
    for threshold in (0.6, 0.855, 0.9, 1):
        assert list(index.search(queries, threshold=threshold)) == best_of(across, threshold)
    assert list(index.search(queries, k=1)) == best_of(across, 1e-9, 1)
    assert list(index.search(queries, 4, 0.5, show_ties=True)) == best_of(across, 0.5, 4, True)
    assert list(index.pairs(0.8)) == best_of(within, 0.8, is_wanted=int.__lt__)
    # A string's best others may be earlier ones that contain it, and crowd out its match with itself.
    assert list(index.pairs(k=2)) == best_of(within, 1e-9, 2, is_wanted=int.__ne__)
    return index._routes_taken


@each_ratio
@pytest.mark.parametrize("route", [None, "linear_scan", "matrix", "count_filter"] if IS_COMPILED else [None])
def test_every_route_finds_what_scoring_all_pairs_does(measure, route):
    taken = set()
    for seed, size in enumerate((120, 60, 33) if IS_COMPILED else (15,)):
        texts = [*phrases(seed, size + 15), None]
        taken |= assert_searches_agree(measure, texts[:15], texts[15:], route)
    assert route is None or route in taken


@pytest.mark.compiled
@each_ratio
def test_a_search_among_thousands(measure):
    texts = phrases(5, 4500, word_counts=(2, 3, 4), alphabets=LETTERS[1:4])
    queries, choices = texts[:3], texts[3:]
    scores, index = (
        similarity_matrix(queries, choices, measure=measure),
        StringIndex(choices, measure=measure),
    )
    assert list(index.search(queries, threshold=0.9)) == best_of(scores, 0.9)
    assert list(index.search(queries, k=3)) == best_of(scores, 1e-9, 3)


def test_groups_and_joins_where_a_subset_scores_one():
    names = ["acme", "acme bank", "bank acme", "bank", "zenith"]
    assert StringIndex(names, measure="token_set").groups(1) == [[0, 1, 2]]
    assert StringIndex(names, measure="token_sort").groups(1) == [[1, 2]]
    left, right = (
        pd.DataFrame({"name": ["Bank ACME", " "]}),
        pd.DataFrame({"key": ["zenith", "acme bank ltd"]}),
    )
    joined = textsim.fuzzy_join(left, right, left_on="name", right_on="key", measure="token_set", how="inner")
    assert joined[["name", "key"]].to_numpy().tolist() == [["Bank ACME", "acme bank ltd"]]


@each_ratio
def test_the_command(measure, capsys):
    assert main(["distance", "york new", "new york city", "--measure", measure, "--format", "json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["distance_similarity"] == pytest.approx(PEERS[measure]("york new", "new york city"), abs=0.01)


@pytest.mark.compiled
def test_a_needle_across_two_blocks_of_a_long_haystack():
    haystack = random_text(random.Random(1), "abcdefgh", 70_000)
    needle = haystack[65_400:65_500] + "x" + haystack[65_501:65_600]
    assert similarity(needle, haystack, measure="partial") == 0.995


@pytest.mark.compiled
@pytest.mark.parametrize("alphabet", ["ab", "abcdefgh ", "a\0\uffff\ufffe\U0001ffff"])
def test_partial_at_the_edges_of_blocks(alphabet):
    rng = random.Random(2)
    for sizes in [(125, 129), (130, 2049), (1024, 1024), (1025, 2048), (1023, 4100), (2049, 2049)]:
        a, b = ("".join(rng.choices(alphabet, k=size)) for size in sizes)
        for needle in (a, a[:100] + b[: len(a) - 100], b[100 - len(a) :] + a[:100]):
            assert similarity(needle, b, measure="partial") == pytest.approx(expected("partial", needle, b))


@pytest.mark.compiled
def test_partial_with_more_labels_or_characters_than_16_bits_hold():
    text = "".join(random.Random(3).choices("abcdefgh", k=33_000))
    assert similarity(text[:16_000] + "x" * 1000, "y" * 1000 + text[:16_000], measure="partial") == 32 / 33
    assert similarity("x" + text[100:32_899], text, measure="partial") == 32_799 / 32_800
    # The needle's characters and the haystack's last are numbered 65,536 apart.
    text = "".join(map(chr, range(0x10000, 0x20000 + 200)))
    assert similarity(text[:200], text[200:], measure="partial") == 0


@pytest.mark.parametrize("size", [60, 600] if IS_COMPILED else [60])
def test_only_the_ends_of_a_haystack_have_shorter_windows_however_it_is_cut(size):
    for part in ("abcdexgh", "abcd", "efgh"):
        haystacks = ["." * at + part + "." * (size - at) for at in range(size + 1)]
        scores = pytest.approx([expected("partial", "abcdefgh", each) for each in haystacks])
        assert [similarity("abcdefgh", each, measure="partial") for each in haystacks] == scores
        assert similarity_matrix(["abcdefgh"], haystacks, measure="partial")[0].tolist() == scores


@pytest.mark.compiled
@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: similarity(a, b, measure="partial"),
        lambda a, b: similarity_matrix([a[:100]] * 3000, [b[:500]] * 3000, measure="partial", workers=2),
        lambda a, b: StringIndex([a], measure="weighted_ratio").search(b[:300_000]),
    ],
)
def test_ctrl_c_stops_a_long_call(call):
    a, b = (random_text(random.Random(seed), "abcdefgh", 10_007) * 100 for seed in range(2))
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    start = time.thread_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 0.05)
            call(a, b)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    assert time.thread_time() - start < 5  # each would take far longer
