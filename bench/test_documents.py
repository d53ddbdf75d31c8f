"""Documents, beside scikit-learn and sp_matmul_rs."""

import re

import numpy as np
import pytest
from datasets import english_stop_words, load
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sp_matmul_rs import sp_matmul_topn

from textsim import Corpus, Tokenizer


def vectorizer():
    """In `plain_texts`, this pattern finds the same words as textsim."""
    return TfidfVectorizer(token_pattern=r"\w+", stop_words=english_stop_words())


def same_scores(ours, theirs):
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), rtol=0, atol=1e-9)


def same_neighbours(ours, theirs):
    """The peer counts each document as its own neighbour, so drop its best."""
    same_scores(ours.score, np.delete(theirs.data, theirs.indptr[:-1][np.diff(theirs.indptr) > 0]))


def same_pairs(ours, theirs):
    theirs = theirs.tocoo()
    same_scores(ours.score, theirs.data[theirs.row < theirs.col])


@pytest.fixture(scope="module")
def texts():
    return load("documents")


@pytest.fixture(scope="module")
def plain_texts(texts):
    """Without signs, apostrophes and the few texts that look foreign, the peer can give the same vectors."""
    plain = [re.sub(r"[^\w\s.,]|_|[.,](?=\d)", " ", text) for text in texts]
    auto, english = Tokenizer(), Tokenizer(stop_words="english")
    return [text if auto(text) == english(text) != [] else "" for text in plain]


@pytest.fixture(scope="module")
def unit_vectors(texts):
    """The peer's input, ready made: rows, and their transpose."""
    rows = Corpus(texts).vectors(normalize=True)
    rows.sort_indices()
    return rows, rows.T.tocsr()


def test_vectors(race, plain_texts):
    race(
        f"{len(plain_texts):,} texts to TF-IDF vectors",
        lambda: Corpus(plain_texts, workers=1).vectors(normalize=True),
        {"scikit-learn": lambda: vectorizer().fit_transform(plain_texts)},
        target=15,
        agree=lambda ours, theirs: same_scores(ours.data, theirs.data),
        in_readme=True,
    )


def test_neighbours(race, texts, unit_vectors):
    race(
        f"10 neighbours of each of {len(texts):,} documents",
        lambda corpus: corpus.pairs(k=10),
        {"sp_matmul_rs": lambda: sp_matmul_topn(*unit_vectors, 11, sort=True)},
        target=5,
        agree=same_neighbours,
        in_readme=True,
        fresh=lambda: Corpus(texts, workers=1),
    )


@pytest.mark.parametrize(("threshold", "target"), [(0.8, 15), (0.5, 4)])
def test_pairs(race, texts, unit_vectors, threshold, target):
    found = Corpus(texts).pairs(threshold)
    most = int(np.bincount(np.concatenate([found.left, found.right])).max()) + 1

    race(
        f"All pairs of {len(texts):,} documents at {threshold}",
        lambda corpus: corpus.pairs(threshold),
        {"sp_matmul_rs": lambda: sp_matmul_topn(*unit_vectors, most, threshold=threshold - 5e-13, sort=True)},
        target=target,
        agree=same_pairs,
        in_readme=threshold == 0.8,
        fresh=lambda: Corpus(texts, workers=1),
    )


def test_matrix(race, texts):
    vectors = Corpus(texts[:5000]).vectors()
    race(
        f"Dense matrix of {vectors.shape[0]:,} documents",
        lambda corpus: corpus.matrix(),
        {"scikit-learn": lambda: cosine_similarity(vectors)},
        target=2,
        agree=lambda ours, theirs: abs(ours - theirs).max() < 1e-9,
        fresh=lambda: Corpus(texts[:5000], workers=1),
    )


def test_one_query(race, plain_texts):
    corpus, model = Corpus(plain_texts, workers=1), vectorizer()
    by_term = model.fit_transform(plain_texts).T.tocsr()
    queries = plain_texts[:: len(plain_texts) // 500][:500]

    def best_ten(query):
        scores = (model.transform([query]) @ by_term).data
        best = np.argpartition(-scores, min(10, len(scores) - 1))[:10]
        return scores[best[np.argsort(-scores[best])]]

    race(
        "500 single queries, best 10 documents",
        lambda: [corpus.search(query).score for query in queries],
        {"scikit-learn": lambda: list(map(best_ten, queries))},
        target=5,
        agree=lambda ours, theirs: same_scores(np.concatenate(ours), np.concatenate(theirs)),
    )


def test_load(race, texts, tmp_path):
    Corpus(texts).save(tmp_path / "saved")
    race(
        f"Load a saved corpus of {len(texts):,} documents",
        lambda: Corpus.load(tmp_path / "saved", workers=1),
        {"indexing again": lambda: Corpus(texts, workers=1)},
        target=3,
        agree=lambda ours, theirs: list(ours.search(texts[:20])) == list(theirs.search(texts[:20])),
    )
