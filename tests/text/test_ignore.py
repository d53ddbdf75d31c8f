import random
import sys
import unicodedata
from itertools import combinations

import pytest

from textsim._columns import as_column
from textsim._fallback.normalize import Normalizer
from textsim.errors import UsageError
from textsim.text.normalize import IGNORABLE, CharacterRules, apply_ignore, check_ignore

EVERY_CHOICE = [names for size in range(1, 6) for names in combinations(IGNORABLE, size)]


def cleaned(texts, ignore):
    return apply_ignore(as_column(texts), ignore).to_list()


@pytest.mark.parametrize(
    ("ignore", "text", "expected"),
    [
        ((), "Rose\u0301  ", "Rose\u0301  "),
        ("spacing", "Rose\u0301", "Rosé"),
        ("spacing", " \ta \u00a0\n b\u3000", "a b"),
        ("spacing", "   ", ""),
        ("case", "Straße ΟΔΟΣ  МИР", "strasse οδοσ  мир"),
        ("case", "İSTANBUL", "istanbul"),
        ("accents", "Łódź Øre Đà Nẵng Kırıkkale", "Lodz Ore Da Nang Kirikkale"),
        ("accents", "Αθη\u0301να q\u0323\u0307", "Αθηνα q"),
        ("accents", "æ ß ǅ", "æ ß ǅ"),
        ("accents", "Йошкар ё がぎ हिन्दी น้ำ 한국", "Йошкар ё がぎ हिन्दी น้ำ 한국"),
        ("punctuation", "O’Neil-Smith, «A&B»。", "ONeilSmith   A B  "),
        (
            "punctuation,spacing",
            "I.B.M. С.Ш.А. J.R.Smith Smith,John a.com",
            "IBM США JR Smith Smith John a com",
        ),
        (
            "punctuation,spacing",
            "0.5 0,5 1,000 -5 (−5) .5 -.5 x=-1 A-1 a - 1",
            "0.5 0.5 1000 -5 -5 .5 -.5 x=-1 A1 a 1",
        ),
        ("punctuation,spacing", "C#, F# #1 No.5 1/2 10:30 2024/01/05", "C# F# 1 No 5 1-2 10-30 2024-01-05"),
        (
            "punctuation,order",
            "(555) 123-4567, 555.123.4567, 555 123 4567",
            "5551234567 5551234567 5551234567",
        ),
        ("punctuation", "192.168.11.112 2020 2025", "192.168.11.112 2020 2025"),
        ("spacing", "\ufeff\u202aOs\u00adlo\u202c \u200b I\u200dBM\u200e", "Oslo IBM"),
        ("case", "e\u200b\u0301", "é"),
        ("spacing", "\u200cنامه\u200cای\u200c", "نامه\u200cای"),
        ("punctuation", "C++ $5", "C++ $5"),
        ("order", " b  a ab B ", "B a ab b"),
        (IGNORABLE, "  SMITH,José ", "jose smith"),
        (IGNORABLE, "a\0\ud800", "a\0\ud800"),
    ],
)
def test_rules(ignore, text, expected):
    assert cleaned([text, None, "", text], ignore) == [expected, None, "", expected]


def test_names_may_come_in_any_order_and_form():
    for ignore in ("spacing, case", ["spacing", "case", "case"], {"case", "spacing"}):
        assert check_ignore(ignore) == ("case", "spacing")
    assert check_ignore(None) == check_ignore("") == ()
    with pytest.raises(UsageError, match="'cases'; choose from case, accents"):
        check_ignore(["cases"])
    with pytest.raises(TypeError, match="ignore must be a function or name"):
        check_ignore(True)


def test_many_words_are_sorted():
    words = [
        "a shared start"[: number % 15].replace(" ", "\0") + str(number * 7919 % 70) for number in range(1000)
    ]
    for count in (15, 16, 17, 32, 33, 127, 128, 129, 1000):
        assert cleaned([" ".join(words[:count])], "order") == [" ".join(sorted(words[:count]))]


def defined(text, names):
    rules = CharacterRules(names)
    twin = Normalizer(
        rules.normalize, rules.describe, "punctuation" in names, "spacing" in names, "order" in names
    )
    return twin.normalize([text])[0]


@pytest.mark.compiled
@pytest.mark.parametrize("names", [("punctuation",), ("punctuation", "spacing")], ids="+".join)
def test_marks_between_any_neighbours(names):
    rng = random.Random(2)
    parts = [*"aé1٣²  \t#',-./:(+_\0\u200b\u200c", "ab", "12", "123", "1234", "123.123.", "12 34-56"]
    texts = ["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(30_000)]
    assert cleaned(texts, names) == [defined(text, names) for text in texts]


@pytest.mark.compiled
def test_a_long_text_and_many_hard_rows():
    text, expected = "Ab  яe" * 400_000, "ab яe" * 400_000
    assert cleaned([text, None, text + "\u0301"], "case, spacing") == [expected, None, expected[:-1] + "é"]
    assert cleaned(["E\u0301", None, "E", None] * 100_000, "case") == ["é", None, "e", None] * 100_000


@pytest.mark.compiled
@pytest.mark.parametrize("names", EVERY_CHOICE, ids="+".join)
def test_kernel_agrees_with_the_definition(names):
    pa = pytest.importorskip("pyarrow")
    rng = random.Random(1)
    alphabet = (
        "aAbiI  \t.-'éÉßẞİıøǰΐᾳΣς\u212bﬃй\u00a0\u2003\u0301\u0323\u0307\u0345\u0344\u1ab0\u20d7\ufe0f🍵"
        "か\u3099ᄒ\u1161\u11ab하न\u093c\u094d\u093f\u0958ெ\u0bbeน\u0e38\u0e49ا\u0653\u064e\u0651\u0f73\u0f71"
    )
    texts = ["".join(rng.choices(alphabet, k=rng.randrange(7))) for _ in range(4000)]
    expected = [defined(text, names) for text in texts]
    assert cleaned(texts, names) == expected
    assert cleaned(pa.array(texts), names) == expected


@pytest.mark.compiled
def test_every_character_that_composes_is_known():
    texts = []
    for character in map(chr, range(sys.maxunicode + 1)):
        parts = unicodedata.normalize("NFD", character)
        for cut in range(1, len(parts)):
            texts.append(
                unicodedata.normalize("NFC", parts[:cut]) + unicodedata.normalize("NFC", parts[cut:])
            )
    assert cleaned(texts, "spacing") == [defined(text, ("spacing",)) for text in texts]


@pytest.mark.parametrize("names", EVERY_CHOICE, ids="+".join)
def test_every_ascii_character(names):
    texts = [f"{c}a{c}{c} B{c}" for c in map(chr, range(128))]
    assert cleaned(texts, names) == [defined(text, names) for text in texts]
