import pickle

import pyarrow as pa
import pytest

from textsim import Corpus, Tokenizer
from textsim._columns import as_column
from textsim.errors import UsageError
from textsim.text.tokenizer import to_sequences

KEEP_ALL = Tokenizer(stop_words=None, keep_numbers=True)


def test_cases(cases):
    for case in cases("tokens"):
        assert Tokenizer(**case["options"])(case["text"]) == case["terms"], case["why"]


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
        ({"char_ngrams": 3}, "The ox, x!", [" ox", "ox ", "x x", " x "]),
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
        ({"stem": "klingon"}, UsageError, "english"),
        ({"stop_words": "klingon"}, UsageError, "list of words"),
        ({"stop_words": [1]}, TypeError, "position 0"),
        ({"filters": str.upper}, TypeError, "list of functions"),
        ({"filters": [len]}, TypeError, "returned 2"),
        ({"char_ngrams": 0}, UsageError, "at least 1"),
        ({"char_ngrams": 10**30}, UsageError, "at most 100"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        Tokenizer(**options)("ox")


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("char_ngrams", [None, 4])
def test_one_text_gives_what_a_corpus_indexes(lowercase, char_ngrams):
    tokenizer = Tokenizer(lowercase, stem="english", keep_numbers=True, char_ngrams=char_ngrams)
    for text in [
        "Kites,\u00a0kites\x1cand 1,250 天气 好",
        "Kites, O’Neil \u0301x",
        "ＡＢＣ ﬁne½",
        "The",
        "x",
    ]:
        (_, numbers), names = to_sequences(tokenizer, as_column([text]))
        assert tokenizer(text) == [names[number] for number in numbers]
    assert pickle.loads(pickle.dumps(tokenizer)) == tokenizer


def test_a_long_text():
    assert Tokenizer()("The Naïve kites. " * 5000) == ["naïve", "kites"] * 5000


def test_a_few_foreign_words_change_no_other():
    plain = " ".join(f"Word{number}" for number in range(50))
    for lowercase in (True, False):
        tokenizer = Tokenizer(lowercase=lowercase)
        parts = ["Acme™", plain, "İzmir ＡＢＣ", plain, "Straße"]
        assert tokenizer(" ".join(parts)) == [term for part in parts for term in tokenizer(part)]


def test_a_stray_byte_from_arrow_ends_a_word():
    column = pa.array([b"caf\xe9 open\xff\xc3late"]).view(pa.string())
    assert Corpus(column).terms == ["caf", "open", "late"]
