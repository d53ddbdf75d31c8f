import pickle
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from textsim import Corpus, Tokenizer
from textsim._columns import as_column
from textsim.errors import UsageError
from textsim.text.ragged import Counts
from textsim.text.terms import Vocabulary


def test_a_vocabulary_numbers_finds_and_sorts_as_python_does(fuzz_rounds):
    for rng in fuzz_rounds(12):
        # Strings that share a long start differ only past the first key of the hash and of the sort.
        starts = ["", "", "x" * rng.randrange(5, 70), "ж" * 15]
        letters = rng.choice(["a\0", "abcdefghijklmnop", "aéя天\U00020000\ud800"])
        strings = [
            rng.choice(starts) + "".join(rng.choices(letters, k=rng.randrange(9))) for _ in range(1500)
        ]
        added, asked = strings[: rng.choice([0, 20, 1000])], strings[700:]
        numbers = {string: number for number, string in enumerate(dict.fromkeys(added))}
        vocabulary = Vocabulary()
        assert vocabulary.add(as_column(added)).tolist() == [numbers[string] for string in added]
        vocabulary = pickle.loads(pickle.dumps(vocabulary))
        assert vocabulary.find(as_column(asked)).tolist() == [numbers.get(string, -1) for string in asked]
        assert vocabulary.strings().to_list() == list(numbers)
        assert vocabulary.strings().take(vocabulary.order()).to_list() == sorted(numbers)


def test_renumbered_counts_add_up():
    rows = Counts(
        np.array([0, 4, 4, 6]), np.array([0, 1, 2, 3, 2, 1], np.int32), np.arange(1, 7, dtype=np.int32)
    )
    renumbered = rows.renumbered(np.array([5, -1, 0, 5], np.int32))
    assert [part.tolist() for part in renumbered] == [[0, 2, 2, 3], [5, 0, 0], [5, 3, 5]]


@pytest.mark.parametrize("sizes", [(1, 2), (2, 2), (2, 4)])
def test_word_ngrams_are_those_of_scikit_learn(sizes, fuzz_rounds, monkeypatch):
    monkeypatch.setattr("textsim.text.tokenizer._BLOCK_SIZES", (50, 300))
    tokenizer = Tokenizer(stop_words=["the"], word_ngrams=sizes)
    analyze = CountVectorizer(stop_words=["the"], ngram_range=sizes, token_pattern=r"\w+").build_analyzer()
    for rng in fuzz_rounds(3):
        words = ["the", "Oil", "oil", "x", "пшеница", "y" * 40]
        texts = [" ".join(rng.choices(words, k=rng.randrange(9))) for _ in range(40)]
        expected = list(map(analyze, texts))
        assert list(map(tokenizer, texts)) == expected
        corpus = Corpus(pa.array(texts), None, tokenizer, "tf", workers=2)
        assert corpus.terms == list(dict.fromkeys(term for terms in expected for term in terms))
        found = [Counter(dict(zip(corpus.terms, row, strict=True))) for row in corpus.vectors().toarray()]
        assert found == list(map(Counter, expected))


@pytest.mark.parametrize("measure", ["cosine", "modified_cosine", "jaccard", "dice", "euclidean"])
def test_word_pairs_tell_order_apart_also_after_saving(measure, tmp_path):
    tokenizer = Tokenizer(stem="english", word_ngrams=[1, 2])
    Corpus(["man bites dog", "dogs bite men", "dog bites man"], None, tokenizer, measure=measure).save(
        tmp_path / "c"
    )
    corpus = Corpus.load(tmp_path / "c")
    assert corpus.tokenizer == tokenizer
    assert 0 < corpus.similarity(0, 2) < 1
    assert "dog bite" in dict(corpus.explain(1, 2).terms)
    assert corpus.search("Dogs bite man", k=1).right.tolist() == [2]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"word_ngrams": 2}, TypeError, r"such as \(1, 2\)"),
        ({"word_ngrams": (0, 2)}, UsageError, "at least 1"),
        ({"word_ngrams": (2, 1)}, UsageError, "smaller number first"),
        ({"word_ngrams": (1, 11)}, UsageError, "at most 10"),
        ({"word_ngrams": (1, 2), "char_ngrams": 3}, UsageError, "either"),
    ],
)
def test_bad_word_ngrams_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        Tokenizer(**options)


def test_the_phrase_measure_refuses_word_ngrams():
    with pytest.raises(UsageError, match="word_ngrams"):
        Corpus(tokenizer=Tokenizer(word_ngrams=(1, 2)), measure="phrase")
