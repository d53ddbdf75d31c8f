import pickle
import random

import numpy as np
import pytest
from string_samples import ALPHABETS, DISTANCES, expected_similarity, random_pair, random_text

import textsim
from textsim import Edit, distance_similarity, edits, indel, jaro_winkler, levenshtein, osa
from textsim._fallback import edit_steps as specified_steps

SHORT = range(70)
AROUND_STRIPS = [1, 63, 64, 65, 66, 127, 128, 129, 300, 511, 512, 513, 1023, 1024, 1025, 1600]
LONG = [1100, 2048, 3000, 5000]
FUNCTIONS = [levenshtein, osa, indel, jaro_winkler, distance_similarity, edits]


def textbook_distance(measure, a, b):
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            cost = (a[i - 1] != b[j - 1]) * (2 if measure == "indel" else 1)
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + cost)
            if measure == "osa" and min(i, j) > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
                table[i][j] = min(table[i][j], table[i - 2][j - 2] + 1)
    return table[-1][-1]


def applied(steps, a, b):
    parts, copied, written = [], 0, 0
    for kind, source, target in steps:
        assert source - copied == target - written >= 0
        parts += [a[copied:source], "" if kind == "delete" else b[target]]
        copied, written = source + (kind != "insert"), target + (kind != "delete")
    return "".join(parts) + a[copied:]


def test_known_cases(cases):
    for case in cases("strings"):
        for a, b in [(case["a"], case["b"]), (case["b"], case["a"])]:
            assert levenshtein(a, b) == len(edits(a, b)) == case["distance"], case["why"]
            assert distance_similarity(a, b) == 100 - case["distance"] / max(len(a), len(b), 1) * 100


def test_worked_examples():
    assert round(distance_similarity("Steven", "Stephen"), 2) == 71.43
    assert (levenshtein("form", "from"), osa("form", "from"), indel("plank", "plant")) == (2, 1, 2)
    assert osa("ca", "abc") == 3  # nothing is edited twice
    assert jaro_winkler("MARTHA", "MARHTA") == pytest.approx(0.9611, abs=1e-4)
    assert jaro_winkler("DIXON", "DICKSONX") == pytest.approx(0.8133, abs=1e-4)
    assert (jaro_winkler("", ""), jaro_winkler("", "a"), jaro_winkler("a", "a")) == (1, 0, 1)
    assert edits("kitten", "sitting") == [Edit("replace", 0, 0), Edit("replace", 4, 4), Edit("insert", 6, 6)]
    assert edits("flaw", "law")[0].kind == "delete"
    assert set(edits("flaw", "law")) == {("delete", 0, 0)}  # Python 3.14 keeps a tuple's hash in the tuple


@pytest.mark.parametrize("measure", DISTANCES)
def test_distances_match_the_textbook(measure):
    rng = random.Random(1)
    for _ in range(400):
        a, b = random_pair(rng, range(14))
        assert getattr(textsim, measure)(a, b) == textbook_distance(measure, a, b)


@pytest.mark.parametrize("measure", DISTANCES)
@pytest.mark.parametrize(("lengths", "count"), [(SHORT, 1500), (AROUND_STRIPS, 300), (LONG, 40)])
def test_distances_and_their_limits(measure, lengths, count):
    rng = random.Random(2)
    function = getattr(textsim, measure)
    for _ in range(count):
        a, b = random_pair(rng, lengths)
        expected = DISTANCES[measure](a, b)
        assert function(a, b) == expected
        assert function(b, a, max_distance=expected) == expected
        for limit in (max(expected - 1, 0), rng.randrange(2 * expected + 1)):
            assert function(a, b, limit) == min(expected, limit + 1)


@pytest.mark.parametrize("alphabet", ["abc", "aя", "aя\U0001f375"])
def test_every_length_with_no_common_end(alphabet):
    rng = random.Random(6)
    for length in [*range(260), *range(260, 520, 3)]:
        for other in (length, rng.randrange(300)):
            a, b = f"<{random_text(rng, alphabet, length)}>", random_text(rng, alphabet, other + 2)
            assert [f(a, b) for f in (levenshtein, osa, indel)] == [f(a, b) for f in DISTANCES.values()]
            assert jaro_winkler(a, b) == expected_similarity("jaro_winkler", a, b)


@pytest.mark.parametrize("measure", DISTANCES)
def test_limits_far_below_the_length(measure):
    """A start that is far enough apart settles these, but one that is merely shifted must not."""
    rng = random.Random(8)
    for _ in range(300):
        alphabet = rng.choice(ALPHABETS)
        a = random_text(rng, alphabet, rng.randrange(70, 700))
        moved = rng.randrange(len(a) // 4)
        b = random_text(rng, alphabet, rng.randrange(moved + 1)) + a[moved:-1] + "."
        expected = DISTANCES[measure](a, b)
        for limit in (expected, max(expected - 1, 0), expected // 2):
            assert getattr(textsim, measure)(a, b, limit) == min(expected, limit + 1)


@pytest.mark.parametrize("character", "aя\U0001f375")
def test_one_difference_at_every_place(character):
    a = character * 200
    assert levenshtein(a, a[:-1] + character) == 0
    assert jaro_winkler(a * 20, a * 20) == 1
    for length in (40, 64, 200):
        for at in range(length):
            assert edits(a[:length], f"{a[:at]}.{a[at + 1 : length]}") == [("replace", at, at)]
            assert indel(a[:length], f"{a[:at]}.{a[at + 1 : length]}") == 2


def test_strings_that_cannot_be_read_by_whole_vectors():
    class Apart(str):
        """Its characters do not follow its header."""

    rng = random.Random(7)
    for lengths in [SHORT] * 200 + [AROUND_STRIPS] * 100:
        a, b = random_pair(rng, lengths)
        assert [f(Apart(a), b) for f in FUNCTIONS[:5]] == [f(a, b) for f in FUNCTIONS[:5]]


@pytest.mark.parametrize("length", [512, 1024])
def test_swaps_across_every_word_and_strip_border(length):
    a = "".join(map(chr, range(length + 32)))
    b = "".join(a[i : i + 2][::-1] for i in range(1, len(a), 2))
    assert osa(a, b) == osa(a, b, DISTANCES["osa"](a, b)) == DISTANCES["osa"](a, b)


def test_jaro_winkler_matches_rapidfuzz_to_the_last_bit():
    rng = random.Random(3)
    for lengths in [range(8)] * 1000 + [SHORT] * 1000 + [AROUND_STRIPS] * 200:
        a, b = random_pair(rng, lengths)
        assert jaro_winkler(a, b) == jaro_winkler(b, a) == expected_similarity("jaro_winkler", a, b)


@pytest.mark.parametrize(
    ("lengths", "count"), [(range(8), 500), (SHORT, 200), (AROUND_STRIPS, 40), (LONG, 4)]
)
def test_edits_are_shortest_and_the_same_on_each_back_end(lengths, count):
    rng = random.Random(4)
    for _ in range(count):
        a, b = random_pair(rng, lengths)
        steps = edits(a, b)
        assert len(steps) == DISTANCES["levenshtein"](a, b)
        assert applied(steps, a, b) == b
        assert steps == specified_steps(a, b, Edit)


@pytest.mark.compiled
def test_long_similar_texts_need_neither_a_hint_nor_a_matrix():
    rng = random.Random(5)
    a = random_text(rng, "acgt", 1_000_000)
    b = "".join(a[at : at + 999] for at in range(0, len(a), 1000))
    assert levenshtein(a, b) == osa(a, b) == indel(a, b) == 1000
    assert applied(edits(a, b), a, b) == b


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_string_is_scored_only_against_a_string(function):
    class Shouting(str):
        def __len__(self):
            return 99

    assert function(np.str_("flaw"), Shouting("lawn")) == function(a="flaw", b="lawn")
    assert pickle.loads(pickle.dumps(function)) is function
    for other in (None, float("nan"), b"a", 7, ["a"]):
        with pytest.raises(TypeError, match=f"two strings or two lists, not str and {type(other).__name__}"):
            function("a", other)


def test_max_distance_is_checked():
    assert levenshtein("flaw", "lawn", np.int8(0)) == 1
    assert levenshtein("flaw", "lawn", 10**30) == 2
    with pytest.raises(ValueError, match="at least 0"):
        levenshtein("a", "b", -1)
    for wrong in (0.8, "2", True):
        with pytest.raises(TypeError, match="whole number"):
            levenshtein("a", "b", wrong)
