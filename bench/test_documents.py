"""Documents, beside scikit-learn and sp_matmul_rs."""

import re
from functools import cache, partial
from operator import methodcaller

import numpy as np
import pytest
from corpora import CORPORA, corpus
from datasets import english_stop_words, load
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sp_matmul_rs import sp_matmul_topn

from textsim import Corpus, Tokenizer

MATRIX_ROWS = 5000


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


@cache
def unit_vectors(name):
    """The peer's input, ready made: rows, and their transpose."""
    rows = Corpus(corpus(name)).vectors(normalize=True)
    rows.sort_indices()
    return rows, rows.T.tocsr()


def fresh(name, count=None):
    return partial(Corpus, corpus(name)[:count], workers=1)


def test_neighbours(race):
    cases = {
        name: {
            "ours": methodcaller("pairs", k=10),
            "peers": {"sp_matmul_rs": partial(sp_matmul_topn, *unit_vectors(name), 11, sort=True)},
            "agree": same_neighbours,
            "fresh": fresh(name),
        }
        for name in CORPORA
    }
    race.worst("10 neighbours of each document", cases, target=8, rounds=2, in_readme=True)


@pytest.mark.parametrize(("threshold", "target"), [(0.8, 30), (0.5, 10)])
def test_pairs(race, threshold, target):
    def case(name):
        found = Corpus(corpus(name)).pairs(threshold)
        most = int(np.bincount(np.concatenate([found.left, found.right])).max(initial=0)) + 1
        peer = partial(sp_matmul_topn, *unit_vectors(name), most, threshold=threshold - 5e-13, sort=True)
        ours = methodcaller("pairs", threshold)
        return {"ours": ours, "peers": {"sp_matmul_rs": peer}, "agree": same_pairs, "fresh": fresh(name)}

    job, cases = f"All pairs of documents at {threshold}", {name: case(name) for name in CORPORA}
    race.worst(job, cases, target=target, rounds=2, in_readme=threshold == 0.8)


def test_matrix(race):
    cases = {
        name: {
            "ours": Corpus.matrix,
            "peers": {"scikit-learn": partial(cosine_similarity, fresh(name, MATRIX_ROWS)().vectors())},
            "agree": lambda ours, theirs: bool(abs(ours - theirs).max() < 1e-9),
            "fresh": fresh(name, MATRIX_ROWS),
        }
        for name in CORPORA
    }
    race.worst(f"Dense matrix of up to {MATRIX_ROWS:,} documents", cases, target=2)


@pytest.mark.parametrize(
    ("job", "call", "count"),
    [
        ("10 neighbours of each document", lambda indexed: indexed.pairs(k=10).positions, None),
        ("All pairs of documents at 0.8", lambda indexed: indexed.pairs(0.8).positions, None),
        ("All pairs of documents at 0.5", lambda indexed: indexed.pairs(0.5).positions, None),
        ("Dense matrix of documents", Corpus.matrix, MATRIX_ROWS),
    ],
    ids=["neighbours", "0.8", "0.5", "matrix"],
)
def test_two_cores(race, job, call, count):
    def case(name):
        one, two = (partial(call, Corpus(corpus(name)[:count], workers=workers)) for workers in (1, 2))
        return {"ours": two, "peers": {"textsim on one": one}, "agree": np.array_equal}

    race.worst(f"{job}, on two cores", {name: case(name) for name in CORPORA}, target=1.7)


def test_one_query(race, plain_texts):
    indexed, model = Corpus(plain_texts, workers=1), vectorizer()
    by_term = model.fit_transform(plain_texts).T.tocsr()
    queries = plain_texts[:: len(plain_texts) // 500][:500]

    def best_ten(query):
        scores = (model.transform([query]) @ by_term).data
        best = np.argpartition(-scores, min(10, len(scores) - 1))[:10]
        return scores[best[np.argsort(-scores[best])]]

    race(
        "500 single queries, best 10 documents",
        lambda: [indexed.search(query).score for query in queries],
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
