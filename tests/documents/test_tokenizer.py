import os
import pickle
import random
import re
import time
import unicodedata

import pyarrow as pa
import pytest

from textsim import Corpus, Tokenizer
from textsim._columns import as_column
from textsim.documents import tokenizer as tokenizer_module

KEEP_ALL = Tokenizer(stop_words=None, keep_numbers=True)
ALPHABETS = [
    "abZ 019'.,-_\n\0",
    "abcdefghijklmnopqrstuvwxyz ",
    "aé\u0301Éßİ 1’'.\u00ad\u200d™ﬁＡ½—\xa0",
    "aЯя天气カｶﾞก้१क ा1,。\U00020000\U0001d400🍵\ud800",
]


def kinds(text):
    def kind(character):
        category = unicodedata.category(character)[0]
        if category == "L" and re.search("CJK|KATAKANA|THAI", unicodedata.name(character)):
            return "U"
        return category if category in "LMN" else {"'": "'", ".": ".", ",": "."}.get(character, " ")

    return "".join(map(kind, text))


def by_regular_expression(text):
    """What KEEP_ALL should give, found without a state machine."""

    def runs(text):
        for run in re.finditer(r"U[UM]*|(?:LM*'(?=L)|NM*\.(?=N)|[LMN])+", kinds(text)):
            yield text[run.start() : run.end()], run

    text = re.sub("[\u00ad\u200d]", "", text).replace("’", "'")
    kept = [" "] * len(text)
    for word, run in runs(text):
        kept[run.start() : run.end()] = word
    folded = unicodedata.normalize("NFKC", "".join(kept)).casefold().replace("i\u0307", "i")
    terms = []
    for word, run in runs(unicodedata.normalize("NFKC", folded)):
        terms += [word[i : i + 2] for i in range(max(len(word) - 1, 1))] if run[0][0] == "U" else [word]
    return terms


def terms_by_row(tokenizer, column, workers=None):
    (offsets, numbers), terms = tokenizer.sequences(as_column(column), workers)
    return [
        [terms[number] for number in numbers[offsets[i] : offsets[i + 1]]] for i in range(len(offsets) - 1)
    ]


def test_cases(cases):
    for case in cases("tokens"):
        assert Tokenizer(**case["options"])(case["text"]) == case["terms"], case["why"]


def test_fuzz_against_a_regular_expression():
    rng = random.Random(0)
    deadline = time.monotonic() + float(os.environ.get("TEXTSIM_FUZZ_SECONDS", "0"))
    rounds = 0
    while (rounds := rounds + 1) <= 40 or time.monotonic() < deadline:
        alphabet = rng.choice(ALPHABETS)
        sizes = [rng.randrange(20) for _ in range(12)] + [63, 64, 65, 128, rng.randrange(2040, 2060)]
        texts = ["".join(rng.choices(alphabet, k=size)) for size in sizes]
        assert terms_by_row(KEEP_ALL, texts) == list(map(by_regular_expression, texts))


@pytest.mark.parametrize("char_ngrams", [None, 3])
def test_blocks_workers_and_arrow_change_nothing(char_ngrams, monkeypatch):
    rng = random.Random(1)
    texts = [None, *("".join(rng.choices(ALPHABETS[2], k=rng.randrange(80))) for _ in range(100))]
    tokenizer = Tokenizer(char_ngrams=char_ngrams)
    expected = list(map(tokenizer, texts))
    monkeypatch.setattr(tokenizer_module, "_BLOCK_SIZES", (50, 300))
    assert terms_by_row(tokenizer, pa.array(texts), workers=3) == expected


def test_long_words_that_differ_in_one_place_stay_apart():
    words = [
        "x" * at + "y" + "x" * (size - at) for size in (14, 15, 16, 31, 32, 70) for at in range(size + 1)
    ]
    assert KEEP_ALL(" ".join(words * 2)) == words * 2


@pytest.mark.parametrize(
    ("options", "text", "terms"),
    [
        ({}, "Acme™ ❤️", ["acme"]),
        ({}, None, []),
        ({"lowercase": False}, "The Bank", ["Bank"]),
        ({"stop_words": ["Straße", "O’Neil"]}, "the STRASSE o'neil", ["the"]),
        ({"filters": [str.upper, lambda term: term[1:] or None]}, "ox x", ["X"]),
        ({"char_ngrams": 3}, "The ox, 12 x!", [" ox", "ox ", "x x", " x "]),
        ({"char_ngrams": 3}, "the", []),
        ({"char_ngrams": 4}, "x", [" x "]),
        ({"char_ngrams": 3}, "天气好", [" 天气", "天气好", "气好 "]),
        ({}, "<p>one<br>un<b>believ</b>able</p>", ["one", "unbelievable"]),
    ],
)
def test_options(options, text, terms):
    assert Tokenizer(**options)(text) == terms


def test_a_filter_sees_each_distinct_word_once():
    seen = []
    Corpus(["Ox ox elk", "OX elk"], tokenizer=Tokenizer(filters=[seen.append]))
    assert seen == ["ox", "elk"]


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"stem": "klingon"}, ValueError, "english"),
        ({"stop_words": "german"}, ValueError, "list of words"),
        ({"stop_words": [1]}, TypeError, "position 0"),
        ({"filters": str.upper}, TypeError, "list of functions"),
        ({"filters": [len]}, TypeError, "returned 2"),
        ({"char_ngrams": 0}, ValueError, "at least 1"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        Tokenizer(**options)("ox")


def test_pickles():
    tokenizer = Tokenizer(stem="french", stop_words=["le"])
    assert pickle.loads(pickle.dumps(tokenizer)) == tokenizer


def test_a_few_foreign_words_change_no_other():
    plain = " ".join(f"Word{number}" for number in range(50))
    for lowercase in (True, False):
        tokenizer = Tokenizer(lowercase=lowercase)
        parts = ["Acme™", plain, "İzmir ＡＢＣ", plain, "Straße"]
        assert tokenizer(" ".join(parts)) == [term for part in parts for term in tokenizer(part)]


def test_a_stray_byte_from_arrow_ends_a_word():
    column = pa.array([b"caf\xe9 open\xff\xc3late"]).view(pa.string())
    assert Corpus(column).terms == ["caf", "open", "late"]
