"""Texts to TF-IDF vectors, beside scikit-learn."""

import re
from collections import Counter
from functools import cache, partial

import numpy as np
import pytest
from corpora import CORPORA, corpus
from sklearn.feature_extraction.text import TfidfVectorizer

from textsim import Corpus, Tokenizer
from textsim.sklearn import Vectorizer

WORD = r"\w+"


def term_totals(texts, stop_words):
    counts = Corpus(texts, tokenizer=Tokenizer(stop_words=stop_words), weighting="tf").vectors()
    return np.ravel(counts.sum(axis=1))


@cache
def shared_ground(name):
    """A corpus in which the peer's pattern and one stop list find the terms that textsim does, and that list.

    It lacks signs, apostrophes, letters that Unicode normalises, and the few texts in other languages.
    """
    texts, every_word = corpus(name), Tokenizer(stop_words=None)
    samples = {character: "x1xax".replace("x", character) for character in set().union(*texts) - set(".,")}
    unlike = [key for key, text in samples.items() if every_word(text) != re.findall(WORD, text.lower())]
    pattern = re.compile(rf"[{re.escape(''.join(unlike))}<>'‘’-]|[.,](?=\d)")
    texts = [pattern.sub(" ", text) for text in texts]
    times = Counter(word for text in texts[::50] for word in every_word(text))
    stop_words = max(Tokenizer().stop_words.lists, key=lambda words: sum(map(times.__getitem__, words)))
    stop_words = sorted(filter(str.isalpha, stop_words))
    totals = term_totals(texts, "auto")
    is_alike = (totals == term_totals(texts, stop_words)) & (totals > 0)
    return [text if alike else "" for text, alike in zip(texts, is_alike, strict=True)], stop_words


def same_values(ours, theirs):
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(np.sort(ours.data), np.sort(theirs.data), rtol=0, atol=1e-9)


def same_matrix(ours, theirs):
    assert abs(ours - theirs).max() < 1e-9


def to_vectors(name):
    texts, stop_words = shared_ground(name)
    peer = TfidfVectorizer(token_pattern=WORD, stop_words=stop_words)
    return {
        "ours": lambda: Corpus(texts, workers=1).vectors(normalize=True),
        "peers": {"scikit-learn": partial(peer.fit_transform, texts)},
        "agree": same_values,
    }


def test_vectors_of_news(race):
    job = f"{len(corpus('news')):,} news texts to TF-IDF vectors"
    race(job, **to_vectors("news"), target=20, rounds=3, in_readme=True)


def test_vectors(race):
    cases = {name: to_vectors(name) for name in CORPORA if name != "news"}
    race.worst("Other texts to TF-IDF vectors", cases, target=15, rounds=2)


@pytest.mark.parametrize("most", [1, 2])
def test_vectorizer(race, most):
    texts, stop_words = shared_ground("news")
    ours = Vectorizer(word_ngrams=(1, most), workers=1)
    peer = TfidfVectorizer(token_pattern=WORD, stop_words=stop_words, ngram_range=(1, most))
    cases = {
        step: {
            "ours": partial(getattr(ours, step), part),
            "peers": {"scikit-learn": partial(getattr(peer, step), part)},
            "agree": same_matrix,
        }
        for step, part in {"fit_transform": texts[::2], "transform": texts[1::2]}.items()
    }
    job = f"`Vectorizer` on {len(texts) // 2:,} news texts, {'with word pairs' if most > 1 else 'words only'}"
    race.worst(job, cases, target=10, rounds=2)


def test_two_cores(race):
    def neighbours(name, workers):
        return Corpus(corpus(name), workers=workers).pairs(k=10)

    cases = {
        name: {
            "ours": partial(neighbours, name, 2),
            "peers": {"textsim on one core": partial(neighbours, name, 1)},
            "agree": lambda ours, theirs: np.testing.assert_array_equal(ours.score, theirs.score),
        }
        for name in CORPORA
    }
    race.worst("Texts to ten neighbours of each, on two cores", cases, target=1.7, rounds=2)
