import pickle
import random
import unicodedata
from itertools import combinations, pairwise

import numpy as np
import pytest

from textsim import Occurrence, distances, find
from textsim._columns import as_column
from textsim.text.normalize import apply_ignore

ALPHABETS = [
    "ab",
    "ab ",
    "acgt",
    "etaoin shrd,",
    "aA!á\x01",
    "даб 0",
    "a\u0161\u0261\U00010061 ",
    "\0\ud800語",
]


def found(pattern, text, limit, ignore=None):
    return [
        (text[start:end], cost) for start, end, cost in find(pattern, text, max_distance=limit, ignore=ignore)
    ]


def last_row(pattern, text, anchored):
    """The textbook matrix, a row at a time. An insertion run is a running minimum."""
    points, columns = np.array(list(map(ord, text)), np.int64), np.arange(len(text) + 1)
    row = columns * anchored
    for i, character in enumerate(pattern, 1):
        row = np.append(i, np.minimum(row[1:] + 1, row[:-1] + (points != ord(character))))
        row = np.minimum.accumulate(row - columns) + columns
    return row


def textbook(pattern, text, limit):
    """The documented rule, by divide and conquer."""

    def widen(edges, inside):
        words = [at for at in edges if letter(at + inside) and not letter(at - 1 - inside)]
        return (words or edges)[-1]

    def letter(at):
        return 0 <= at < len(text) and text[at].isalnum()

    result, gaps, reach = [], [(0, len(text))], 2 * len(pattern)
    while gaps:
        low, high = gaps.pop()
        row = last_row(pattern, text[low:high], False)
        if (least := row.min()) <= limit:
            end = low + row.argmin()
            back = last_row(pattern[::-1], text[max(low, end - reach) : end][::-1], True)
            start = widen(list(end - np.flatnonzero(back == least)), 0)
            ahead = last_row(pattern, text[start : min(high, start + reach)], True)
            end = widen(list(start + np.flatnonzero(ahead == least)), -1)
            result.append((start, end, least))
            gaps += [(low, start), (end, high)]
    return sorted(result)


def edited(rng, pattern, count, alphabet):
    for _ in range(count):
        at = rng.randrange(len(pattern) + 1)
        pattern = pattern[:at] + rng.choice(["", rng.choice(alphabet)]) + pattern[at + rng.randrange(2) :]
    return pattern


def test_agrees_with_the_textbook(fuzz_rounds):
    for rng in fuzz_rounds(250):
        alphabet = rng.choice(ALPHABETS)
        length = rng.choice([1, 2, 3, 5, 8, 13, 20, 20, 33, 63, 64, 65, 128, 129, 200])
        pattern = "".join(rng.choices(alphabet, k=length))
        limit = rng.randrange(rng.choice([length, length // 3 + 1, min(length, 3)]))
        text = "".join(
            "".join(rng.choices(rng.choice([alphabet, "xyz"]), k=rng.choice([0, 1, 9, 70])))
            + edited(rng, pattern, rng.randrange(limit + 3), alphabet)
            for _ in range(rng.randrange(6))
        )
        assert find(pattern, text, max_distance=limit) == textbook(pattern, text, limit)


@pytest.mark.parametrize(
    ("filler", "ignore"), [("x", None), ("ж", None), ("😀", None), ("x", "case"), ("Ж", "case")]
)
@pytest.mark.compiled
def test_no_place_in_a_long_text_is_passed_over(filler, ignore):
    """The filter cuts a text into blocks and lanes, and an occurrence may lie across any cut."""
    for pattern, typed, limit in [("abcdefghijklmnopq", "ab-cd-efghijklmnopq", 2), ("abc", "abc", 0)]:
        unit = (typed.upper() if ignore else typed) + filler * 20
        for shift in range(len(unit)):
            starts = [
                each.start
                for each in find(pattern, filler * shift + unit * 1800, max_distance=limit, ignore=ignore)
            ]
            assert starts == list(range(shift, 1800 * len(unit), len(unit)))


@pytest.mark.compiled
@pytest.mark.parametrize(
    "typed", ["abcdefhijklmnoq", "acdefgijklmnopq", "a-bcdefg-hijklmnopq", "abcdefghij-kl-mnopq"]
)
def test_a_lone_occurrence_at_the_cut_between_blocks(typed):
    for start in [0, 1, *range(2**14 - 50, 2**14 + 9)]:
        for after in "", "." * 40:
            text = "." * start + typed + after
            assert find("abcdefghijklmnopq", text, max_distance=2) == [(start, start + len(typed), 2)]


@pytest.mark.parametrize(("length", "limit"), [(300, 90), (900, 330), (1500, 700)])
def test_long_patterns_with_many_edits(length, limit):
    rng = random.Random(limit)
    letters = "abcdefghijklmnop"
    pattern, before, after = ("".join(rng.choices(letters, k=length)) for _ in range(3))
    text = before + edited(rng, pattern, limit, letters) + after
    assert find(pattern, text, max_distance=limit) == textbook(pattern, text, limit) != []


@pytest.mark.parametrize(
    ("pattern", "text", "limit", "expected"),
    [
        ("hello", "say jello, hellp, hell of ello", 1, ["jello", "hellp", "hell", "ello"]),
        ("receive", "we recieve it", 2, ["recieve"]),
        ("color", "colours", 1, ["colour"]),
        ("hello", "hhelloo", 2, ["hello"]),
        ("aa", "aaaaa", 0, ["aa", "aa"]),
        ("abcd", "abcabcd", 1, ["abc", "abcd"]),
        ("東京大学", "彼は東亰大学へ", 1, ["東亰大学"]),
        ("longer than the text", "longer", 3, []),
        ("a", "", 0, []),
    ],
)
def test_spans_are_the_natural_ones(pattern, text, limit, expected):
    assert [part for part, _ in found(pattern, text, limit)] == expected


@pytest.mark.parametrize(
    ("pattern", "text", "ignore", "expected"),
    [
        ("strasse", "ﬁne İß STRAßE!", "case", ["STRAßE"]),
        ("s", "Maß", "case", ["ß"]),
        ("МОСКВА", "в Москве, Москва", "case", ["Москва"]),
        ("cafe", "e\u0301e\u0301 cafe\u0301 café", "accents", ["cafe\u0301", "café"]),
        ("café", "\ufeffCA\xadFE\u0301.", "case", ["CA\xadFE\u0301"]),
        (
            "한글",
            unicodedata.normalize("NFD", "한국 한글 글"),
            "case",
            [unicodedata.normalize("NFD", "한글")],
        ),
        ("new york", "  in  new\r\n\tyork  now", "spacing", ["new\r\n\tyork"]),
        ("walmart", "I.B.M., “Wal-Mart”", ["case", "punctuation"], ["Wal-Mart"]),
        ("-5", "1,000 , -5 ,", "punctuation,spacing", ["-5"]),
        ("5551234567", "call 555 123-45-67.", "punctuation", ["555 123-45-67"]),
        ("A", "a A", [], ["A"]),
    ],
)
def test_offsets_index_the_original(pattern, text, ignore, expected):
    assert found(pattern, text, 0, ignore) == [(part, 0) for part in expected]


RULES = [
    rules
    for count in range(1, 5)
    for rules in combinations(["case", "accents", "punctuation", "spacing"], count)
]
WORDS = ["Straße", "İz", "ǅé", "ΣΟΦΌΣ", "O’Neil", "I.B.M", "1,000", "ﬃ", "ᾳ", "कि", "x", "Я", "😀"]
WORDS += ["e\u0323\u0301", "\u1112\u1161\u11ab", "a\xadb"]
GAPS = [" ", "  ", "\n", ", ", " — ", " \u200b ", "! (", "\xa0"]


@pytest.mark.parametrize("rules", RULES, ids="+".join)
def test_ignoring_is_searching_the_normalised_text(rules, fuzz_rounds):
    def normalized(text):
        return apply_ignore(as_column([text]), rules)[0]

    for rng in fuzz_rounds(15):
        words = rng.sample(WORDS, rng.choice([2, 8]))
        parts = [rng.choice(some) for _ in range(30) for some in (words, GAPS)]
        # Only the needle has a q, a w or a k.
        at = 2 * rng.randrange(30)
        before, after = "".join(parts[:at]), " " + "".join(parts[at:])
        needle = f"q{rng.choice(words)}{rng.choice(GAPS)}wk"
        text, pattern = before + needle + after, needle.replace("wk", "kk")
        occurrences = find(pattern, text, max_distance=1, ignore=rules)
        assert occurrences == [(len(before), len(before + needle), 1)]
        assert distances([pattern], [needle], ignore=rules)[0] == 1

        pattern = rng.choice(words) + "x"
        occurrences = find(pattern, text, max_distance=1, ignore=rules)
        expected = textbook(normalized(pattern), normalized(text), 1)
        assert all(
            a.start < a.end <= b.start for a, b in pairwise([*occurrences, Occurrence(len(text), 0, 0)])
        )
        assert [each.distance for each in occurrences] == [distance for _, _, distance in expected]


def test_rare_characters_that_change_the_length(fuzz_rounds):
    """Only their surroundings are normalised. Ignoring spacing too has the whole text normalised."""
    for rng in fuzz_rounds(60):
        pattern = "".join(rng.choices("aséx", k=rng.choice([3, 8, 12])))
        limit = rng.randrange(3)
        typed = pattern.replace("ss", "ß").replace("é", "E\u0301").replace("x", "x\xad\xad")
        parts = [pattern, typed, typed[1:], pattern.upper()[:-1], "ß", "-", "y" * 9, "y" * 30, "Я" * 70]
        text = "".join(rng.choices(parts, k=25))
        whole = find(pattern, text, max_distance=limit, ignore="case,spacing")
        assert find(pattern, text, max_distance=limit, ignore="case") == whole


def test_an_occurrence_is_a_named_tuple():
    [only] = find("b", "ab", max_distance=np.int8(0))
    assert pickle.loads(pickle.dumps(only)) == only == Occurrence(start=1, end=2, distance=0)
    assert only._asdict() == {"start": 1, "end": 2, "distance": 0}


@pytest.mark.parametrize(
    ("pattern", "text", "options", "error", "message"),
    [
        ("", "text", {}, ValueError, "pattern is empty"),
        (" ", "text", {"ignore": "spacing"}, ValueError, "empty after ignoring spacing"),
        ("abc", "text", {"max_distance": 3}, ValueError, "matches everywhere.*max_distance= below 3"),
        ("abc", "text", {"max_distance": 10**30}, ValueError, "matches everywhere"),
        ("abc", "text", {"max_distance": -1}, ValueError, "at least 0"),
        ("abc", "text", {"max_distance": 0.5}, TypeError, "whole number"),
        ("abc", "text", {"max_distance": True}, TypeError, "whole number"),
        ("abc", b"text", {}, TypeError, "str and bytes"),
        ("abc", "text", {"ignore": "order"}, ValueError, "order of words"),
        ("abc", "text", {"ignore": str.lower}, ValueError, "through a function"),
        ("abc", "text", {"ignore": "cases"}, ValueError, "unknown ignore rule"),
    ],
)
def test_bad_input(pattern, text, options, error, message):
    with pytest.raises(error, match=message):
        find(pattern, text, **{"max_distance": 0, **options})


@pytest.mark.compiled
def test_repetitive_text():
    text = "a" * 1_000_000
    assert len(find("a" * 100, text, max_distance=50)) == 10_000
    assert len(find("a" * 19 + "b", text, max_distance=5)) == 50_000
    assert find("a" * 17 + "bbb", text, max_distance=2) == []
