"""Distances and alignments of lists of words, or of other hashable items."""

import difflib
import random
from collections import deque

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from string_samples import random_pair

import textsim
from textsim import edits, levenshtein, opcodes

NAMES = "levenshtein osa damerau hamming indel jaro jaro_winkler distance_similarity edits opcodes"


@pytest.mark.parametrize("function", [getattr(textsim, name) for name in NAMES.split()])
def test_a_list_scores_as_the_string_that_spells_it(function):
    rng = random.Random(1)
    for lengths in [range(12)] * 60 + [[70, 400]] * 4:
        a, b = random_pair(rng, lengths)
        assert function([f"word {x}" for x in a], tuple(f"word {x}" for x in b)) == function(a, b)


def test_items_are_compared_by_equality():
    assert hash(-1) == hash(-2)
    assert levenshtein([-1], [-2]) == levenshtein(["a"], [97]) == 1
    assert levenshtein([1, (2, None)], [1.0, (2, None)]) == 0
    assert levenshtein(np.arange(5), range(1, 5)) == levenshtein(deque("abc"), ["a", "b"]) == 1
    assert levenshtein(["a", "b"], ["a"], weights=(1, 7, 1)) == 7
    assert levenshtein(["a", "b", "c"], [], max_distance=1) == 2


def test_an_item_that_empties_its_list_does_no_harm():
    class Emptying:
        def __hash__(self):
            items.clear()
            return 1

    items = [Emptying(), *range(50)]
    assert levenshtein(items, list(range(50))) == 1


@pytest.mark.compiled
def test_more_distinct_items_than_characters():
    many = range(0x110000)
    assert edits(many[:70_000], many[1:70_000]) == [("delete", 0, 0)]
    with pytest.raises(ValueError, match="may hold 1,114,111 distinct items, not 1,114,112"):
        levenshtein(many, many)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="unhashable"):
        levenshtein([["a"]], [["a"]])
    for a, b in [("a b", ["a", "b"]), (b"a", b"a"), ({"a"}, {"a"}), (None, [])]:
        with pytest.raises(TypeError, match=f"two strings or two lists, not {type(a).__name__} and"):
            opcodes(a, b)


def test_opcodes_have_difflibs_form():
    for a, b in [
        ("qabxcd", "abycdf"),
        ("", ""),
        ("same", "same"),
        ("", "new"),
        ("old", ""),
        ("abxyc", "abuvc"),
    ]:
        assert opcodes(a, b) == difflib.SequenceMatcher(None, a, b).get_opcodes()


def test_opcodes_cover_both_sides_at_the_least_cost():
    rng = random.Random(2)
    for _ in range(300):
        a, b = random_pair(rng, range(30))
        ends, last_tag, cost = (0, 0), None, 0
        for tag, i1, i2, j1, j2 in opcodes(a, b):
            assert (i1, j1) == ends and tag != last_tag
            assert (i2 > i1, j2 > j1) == (tag != "insert", tag != "delete")
            assert (a[i1:i2] == b[j1:j2]) == (tag == "equal")
            assert tag != "replace" or i2 - i1 == j2 - j1
            ends, last_tag, cost = (i2, j2), tag, cost + (tag != "equal") * max(i2 - i1, j2 - j1)
        assert (ends, cost) == ((len(a), len(b)), Levenshtein.distance(a, b))
