"""The phrase measure, saved corpora, and a corpus that changes or is small."""

import itertools

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sp_matmul_rs import sp_matmul_topn

from textsim import Corpus, document_similarity


@pytest.fixture(scope="module")
def texts(dataset):
    return dataset("documents")


def ready(corpus, query="one query"):
    corpus.search(query)
    return corpus


def test_phrase_pairs(race, texts):
    corpus = Corpus(texts)
    rows = corpus.vectors(normalize=True)
    rows.sort_indices()
    columns, by_cosine = rows.T.tocsr(), corpus.pairs(0.5)
    most = int(np.bincount(np.concatenate([by_cosine.left, by_cosine.right])).max()) + 1
    sample = range(0, len(texts), len(texts) // 20)
    every = Corpus(texts, measure="phrase").search([texts[row] for row in sample], threshold=0)

    def agree(ours, theirs):
        # The peer has no phrase measure, so ours is checked against scoring every pair of a sample.
        expected = np.array(sample)[every.left], every.right, every.score
        kept = (expected[0] < expected[1]) & (expected[2] >= 0.5)
        for found, column in zip(ours.positions.take(np.isin(ours.left, sample)), expected, strict=True):
            np.testing.assert_array_equal(found, column[kept])

    race(
        "all document pairs at 0.5 by phrase (the peer by plain cosine)",
        lambda corpus: corpus.pairs(0.5),
        {"sp_matmul_rs": lambda: sp_matmul_topn(rows, columns, most, threshold=0.5, sort=True)},
        target=1,
        agree=agree,
        fresh=lambda: Corpus(texts, measure="phrase", workers=1),
        rounds=3,
    )


@pytest.mark.parametrize(("measure", "keep_text"), [("cosine", False), ("phrase", False), ("phrase", True)])
def test_load(race, texts, measure, keep_text, tmp_path):
    Corpus(texts, measure=measure, keep_text=keep_text).save(tmp_path / "saved")
    race(
        f"load a saved corpus of {len(texts):,} documents, {measure}{', with text' * keep_text}",
        lambda: Corpus.load(tmp_path / "saved", workers=1),
        {"indexing again": lambda: Corpus(texts, measure=measure, keep_text=keep_text, workers=1)},
        target=3,
        agree=lambda ours, theirs: list(ours.search(texts[:20])) == list(theirs.search(texts[:20])),
    )


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_add_and_search(race, texts, measure):
    # Each is two halves of different documents, so that there are enough and few are copies.
    many = [
        texts[n % len(texts)][: len(texts[n % len(texts)]) // 2] + " " + other[len(other) // 2 :]
        for n in range(100_000)
        for other in [texts[(n * 7 + n // len(texts)) % len(texts)]]
    ]
    new, query, ids = texts[0], texts[1], itertools.count(len(many))
    corpus = ready(Corpus(many, measure=measure, workers=1), texts[:20])

    def add_and_search():
        corpus.add_content(next(ids), new)
        return corpus.search(query)

    race(
        f"add one document to 100,000 and search, {measure}",
        add_and_search,
        {"indexing again": lambda: Corpus([*many, new], measure=measure, workers=1).search(query)},
        target=10,
        agree=lambda ours, theirs: list(ours) == list(theirs),
        rounds=3,
    )


def test_add_one_at_a_time(race, texts):
    def ours():
        corpus = Corpus(workers=1)
        for id, text in enumerate(texts[:2000]):
            corpus.add_content(id, text)
        return ready(corpus)

    hashing = HashingVectorizer(stop_words="english")
    race(
        "add 2,000 documents one at a time",
        ours,
        {"scikit-learn": lambda: [hashing.transform([text]) for text in texts[:2000]]},
        target=2,
        agree=lambda ours, theirs: len(ours) == len(theirs),
        rounds=3,
    )


def test_two_short_texts(race):
    pairs = [(f"Red kite number{n} flies above Wales", f"Red kite number{n % 2} lands") for n in range(200)]

    def cosine(a, b):
        a, b = CountVectorizer(stop_words=["above"]).fit_transform([a, b]).toarray()
        return a @ b / np.sqrt((a @ a) * (b @ b))

    race(
        "200 calls of document_similarity on short texts",
        lambda: [document_similarity(a, b) for a, b in pairs],
        {"scikit-learn": lambda: [cosine(a, b) for a, b in pairs]},
        target=2,
        agree=lambda ours, theirs: np.allclose(ours, theirs),
    )
