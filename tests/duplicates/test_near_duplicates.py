"""`near_duplicates` against comparing every pair of sets of the tokenizer's words."""

import gzip
import json
import random
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from textsim import Tokenizer, near_duplicates
from textsim._columns import as_column
from textsim.duplicates import search, store
from textsim.errors import UsageError

TOKENIZER = Tokenizer(stop_words=None, keep_signs=False, split_apostrophes=False, han_characters=False)
SENTENCE = "the quick brown fox jumps over the lazy dog and runs far away into the dark wood"


def runs_of(text, width):
    words = TOKENIZER(text, format="text")
    if not words:
        return {text.strip()} if text and text.strip() else set()
    return {tuple(words[at : at + width]) for at in range(max(len(words) - width + 1, 1))}


def brute_force(texts, threshold=0.8, words=5, against=None):
    members = dict(enumerate(runs_of(text, words) for text in against or []))
    matches = []
    for position, own in enumerate(runs_of(text, words) for text in texts):
        scores = {at: len(own & other) / len(own | other) for at, other in members.items() if own & other}
        reaching = [(at, score) for at, score in scores.items() if score >= threshold]
        equal = [match for match in reaching if match[1] == 1 and against is not None]
        matches.append([*equal, *reaching, (-1, 0)][0])
        if against is None and not reaching:
            members[position] = own
    return matches


def listed(found):
    assert (found.keep == (found.duplicate_of == -1)).all()
    return list(zip(found.duplicate_of.tolist(), found.score.tolist(), strict=True))


def related_texts(rng, count):
    """Paragraphs from a small stock, and edited copies of earlier texts."""
    vocabulary = [f"w{number}" for number in range(rng.choice([3, 30, 3000]))]
    stock = [rng.choices(vocabulary, k=rng.randint(1, 25)) for _ in range(rng.choice([2, 8, 100]))]
    texts = []
    for _ in range(count):
        if texts and rng.random() < 0.6:
            words = rng.choice(texts).split()
        else:
            words = [word for paragraph in rng.choices(stock, k=rng.randint(0, 5)) for word in paragraph]
        for _ in range(rng.choice([0, 1, 1, 2, 4])):
            at = rng.choice([0, len(words), rng.randint(0, len(words))])
            words[at : at + rng.randint(0, 3)] = rng.choices(vocabulary, k=rng.randint(0, 3))
        texts.append(" ".join(words))
    return texts


@pytest.mark.parametrize("share", [0, 0.2, 1])
def test_every_sample_and_block_size_agrees_with_brute_force(share, fuzz_rounds, monkeypatch):
    monkeypatch.setattr(search, "sample_share", lambda count: share)
    monkeypatch.setattr(store, "BLOCK_SIZES", (500, 2000))
    for rng in fuzz_rounds(25):
        texts = related_texts(rng, 110)
        cut = rng.choice([None, None, rng.randrange(60)])
        options = {
            "threshold": rng.choice([0.05, 1 / 3, 0.5, 0.7, 0.8, 0.9, 1, rng.random()]),
            "words": rng.choice([1, 2, 5, 5, 9]),
            "against": None if cut is None else texts[:cut],
        }
        found = near_duplicates(texts[cut:], workers=rng.randint(1, 3), **options)
        assert listed(found) == brute_force(texts[cut:], **options)


def test_shingles_in_a_file_give_the_same(monkeypatch):
    monkeypatch.setattr(store, "BLOCK_SIZES", (500, 2000))
    monkeypatch.setattr(store, "HELD_SHINGLES", 500)
    texts = related_texts(random.Random(5), 200)
    with tempfile.TemporaryFile() as file:
        shingles = store.ShingleStore(3, 2, file)
        shingles.add(as_column(texts[:150]))
        shingles.add(as_column(texts[150:]))
        assert file.tell() > 8000
        assert listed(search.find_duplicates(shingles, 0.6, None, 2, False)) == brute_force(texts, 0.6, 3)


def test_words_are_the_tokenizer_s(fuzz_rounds):
    pieces = [
        *"aAzZ09@[`{/:'’.,-+#$%<(= \n\0é\u0301ßİ中文かไ\xad²ﬁ—😀\ud800",
        *["Word", "WORD", "a" * 7, "B" * 8, "c" * 15, "D" * 16, "e" * 33, " ", " ", "<b>x</b>"],
    ]
    for rng in fuzz_rounds(10):
        texts = ["".join(rng.choices(pieces, k=rng.choice([1, 2, 4, 9, 60]))) for _ in range(50)]
        # Spelt out, many words that the rules had to find are read directly.
        spelt = [" ".join(TOKENIZER(text, format="text")) for text in texts]
        options = {"threshold": 0.01, "words": rng.choice([1, 2])}
        for text, other in zip(texts, spelt, strict=True):
            assert listed(near_duplicates([text, other], **options)) == brute_force([text, other], **options)
        assert listed(near_duplicates(texts, **options)) == brute_force(texts, **options)


def test_case_and_punctuation_are_ignored_but_not_stop_words_or_numbers():
    texts = [
        "It is 5 miles to Zürich",
        "“IT IS 5 MILES — to ZÜRICH!”",
        "It is 6 miles to Zürich",
        "It was 5 miles",
    ]
    assert listed(near_duplicates(texts)) == [(-1, 0), (0, 1), (-1, 0), (-1, 0)]


def test_chinese_needs_no_spaces():
    text = "春眠不觉晓处处闻啼鸟夜来风雨声花落知多少床前明月光疑是地上霜"
    assert listed(near_duplicates([text, text + "举头", text[::-1]])) == [(-1, 0), (0, 25 / 27), (-1, 0)]


def test_a_score_at_the_threshold_reaches_it():
    for size in range(2, 40):
        words = [f"w{number}" for number in range(size)]
        texts, score = [" ".join(words), " ".join(words[1:])], (size - 1) / size
        assert not near_duplicates(texts, score, words=1).keep[1]
        assert near_duplicates(texts, np.nextafter(score, 1), words=1).keep[1]


def test_a_dropped_text_drops_no_other():
    texts = ["a b c d e", "b c d e f", "c d e f g", "b c d e f"]
    assert listed(near_duplicates(texts, 0.6, words=1)) == [(-1, 0), (0, 4 / 6), (-1, 0), (0, 4 / 6)]


def test_texts_without_words():
    texts = [None, None, "", "", " \n", " \n", float("nan"), "😀", "???", "😀 ", "!!!", "???"]
    assert near_duplicates(texts).duplicate_of.tolist() == [-1] * 9 + [7, -1, 8]
    assert near_duplicates(["", "???", None], against=[None, "", "???"]).duplicate_of.tolist() == [-1, 2, -1]


def test_against_leaves_the_texts_own_copies():
    texts = ["something else", "something else", f"{SENTENCE} again"]
    assert listed(near_duplicates(texts, against=["x", SENTENCE])) == [(-1, 0), (-1, 0), (1, 13 / 14)]
    assert near_duplicates(texts, against=[]).keep.all()
    assert listed(near_duplicates([], against=texts)) == listed(near_duplicates([])) == []


@pytest.mark.parametrize("kind", [tuple, iter, pd.Series, pl.Series, pa.array, np.array])
def test_any_column(kind):
    assert near_duplicates(kind([SENTENCE, None, SENTENCE.upper()])).keep.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"threshold": 80}, UsageError, "did you mean 0.8"),
        ({"threshold": 0}, UsageError, "above 0"),
        ({"words": 0}, UsageError, "words must be at least 1"),
        ({"words": 101}, UsageError, "words must be at most 100"),
        ({"workers": 0}, UsageError, "workers must be at least 1"),
        ({"against": "one text"}, TypeError, "against must be a column"),
        ({"against": ["a", 1]}, TypeError, "position 1 holds int"),
    ],
)
def test_wrong_calls(options, error, message):
    with pytest.raises(error, match=message):
        near_duplicates(["a"], **options)


@pytest.mark.compiled
def test_very_long_and_very_many():
    assert listed(near_duplicates(["word " * 1_000_000, "word " * 5, "word"])) == [(-1, 0), (0, 1), (-1, 0)]
    found = near_duplicates([f"{SENTENCE} {number}" for number in range(100_000)])
    assert listed(found) == [(-1, 0)] + [(0, 13 / 15)] * 99_999


@pytest.mark.compiled
def test_news(data_dir):
    with gzip.open(data_dir / "reuters21578.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines][:700]
    expected = brute_force(texts, 0.5)
    assert sum(0 < score < 1 for _, score in expected) > 3
    assert listed(near_duplicates(texts, 0.5)) == expected
