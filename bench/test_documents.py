import re

import numpy as np
import pytest
from document_peers import keeping_numbers, same_neighbours, same_pairs, same_scores, same_vectors, vectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sp_matmul_rs import sp_matmul_topn

from textsim import Corpus


@pytest.fixture(scope="module")
def texts(dataset):
    return dataset("documents")


@pytest.fixture(scope="module")
def plain_texts(texts):
    return [re.sub(r"['_]|(?<=\d)[.,](?=\d)", " ", text) for text in texts]


@pytest.fixture(scope="module")
def unit_vectors(texts):
    """The peer's input, ready made: rows, and their transpose."""
    rows = Corpus(texts).vectors(normalize=True)
    rows.sort_indices()
    return rows, rows.T.tocsr()


def test_vectors(race, plain_texts):
    race(
        f"{len(plain_texts):,} texts to TF-IDF vectors",
        lambda: keeping_numbers(plain_texts).vectors(normalize=True),
        {"scikit-learn": lambda: vectorizer().fit_transform(plain_texts)},
        target=15,
        agree=same_vectors,
    )


def test_neighbours(race, texts, unit_vectors):
    race(
        "10 neighbours of every document",
        lambda corpus: corpus.pairs(k=10),
        {"sp_matmul_rs": lambda: sp_matmul_topn(*unit_vectors, 11, sort=True)},
        target=5,
        agree=same_neighbours,
        fresh=lambda: Corpus(texts, workers=1),
    )


@pytest.mark.parametrize(("threshold", "target"), [(0.8, 15), (0.5, 4)])
def test_pairs(race, texts, unit_vectors, threshold, target):
    found = Corpus(texts).pairs(threshold)
    most = int(np.bincount(np.concatenate([found.left, found.right])).max()) + 1

    race(
        f"all document pairs at {threshold}",
        lambda corpus: corpus.pairs(threshold),
        {"sp_matmul_rs": lambda: sp_matmul_topn(*unit_vectors, most, threshold=threshold - 5e-13, sort=True)},
        target=target,
        agree=same_pairs,
        fresh=lambda: Corpus(texts, workers=1),
    )


def test_matrix(race, texts):
    vectors = Corpus(texts[:5000]).vectors()
    race(
        f"dense matrix of {vectors.shape[0]:,} documents",
        lambda corpus: corpus.matrix(),
        {"scikit-learn": lambda: cosine_similarity(vectors)},
        target=2,
        agree=lambda ours, theirs: abs(ours - theirs).max() < 1e-9,
        fresh=lambda: Corpus(texts[:5000], workers=1),
    )


def test_one_query(race, plain_texts):
    corpus, model = keeping_numbers(plain_texts), vectorizer()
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


def test_two_threads(race, texts):
    alone = Corpus(texts, workers=1)
    both = Corpus(texts, workers=2)
    race(
        "10 neighbours on two threads",
        lambda: both.pairs(k=10),
        {"one thread": lambda: alone.pairs(k=10)},
        target=1.7,
        agree=lambda ours, theirs: list(ours) == list(theirs),
    )
