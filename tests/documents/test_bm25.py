"""BM25, and searches of a corpus that grows between them, against their definitions."""

import copy
import math
import random
import runpy
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import textbook
from textbook import MEASURES, WEIGHTINGS, random_texts

from textsim import Corpus
from textsim.documents import snapshot
from textsim.documents.scorers import segments
from textsim.documents.scorers.bm25 import Bm25
from textsim.errors import UsageError


def textbook_scores(texts, queries, k1=1.2, b=0.75):
    documents = [Counter(text.split()) for text in texts]
    frequency = Counter(term for document in documents for term in document)
    mean = sum(map(Counter.total, documents)) / len(texts)

    def score(words, document):
        return math.fsum(
            math.log(1 + (len(texts) - frequency[word] + 0.5) / (frequency[word] + 0.5))
            * document[word]
            / (document[word] + k1 * (1 - b + b * document.total() / mean))
            for word in words
            if word in document
        )

    return np.array([[score(query.split(), document) for document in documents] for query in queries])


def every_score(corpus, queries, **parameters):
    """By the path that reads every document, with no index."""
    now = corpus._unweighed_snapshot()
    rows = now.in_own_terms(corpus._store.index(corpus._read(queries, "queries", None)))
    return now.bm25(Bm25(**parameters)).all_scores(rows)


def best(scores, threshold, k):
    return [row for row in textbook.select(scores.tolist(), threshold, k) if row[2]]


@pytest.mark.parametrize("parameters", [{}, {"k1": 0}, {"b": 0}, {"k1": 1000, "b": 1}])
def test_scores_follow_the_definition(parameters):
    texts, queries = random_texts(1, 60), random_texts(2, 10, words=200)
    expected, corpus = textbook_scores(texts, queries, **parameters), Corpus(texts)
    found = corpus.search(queries, threshold=0, rank="bm25", **parameters)
    np.testing.assert_allclose(found.to_sparse().toarray(), expected, rtol=0, atol=1e-12)
    assert len(found) == np.count_nonzero(expected)
    assert (every_score(corpus, queries, **parameters) == found.to_sparse().toarray()).all()


@pytest.mark.parametrize(
    ("count", "words", "longest"), [(40, 8, 4), (300, 3000, 60), (2500, 60, 6), (4500, 30_000, 20)]
)
def test_searches_equal_brute_force(count, words, longest):
    rng = random.Random(count)
    corpus = Corpus(random_texts(count, count, words, longest))
    queries = [*random_texts(1, 12, words, 8), *random_texts(2, 3, words, 200)]
    scores = every_score(corpus, queries)
    for threshold, k in [(None, 1), (None, 10), (None, 40), (rng.choice(scores[scores > 1]), None), (2.5, 3)]:
        assert list(corpus.search(queries, k, threshold, rank="bm25")) == best(scores, threshold, k)


@pytest.mark.compiled
def test_a_batch_of_queries_equals_single_ones():
    corpus, queries = Corpus(random_texts(1, 2200, 500, 12)), random_texts(2, 600, 500, 6)
    found = corpus.search(queries, 3, rank="bm25")
    for number in range(0, 600, 37):
        single = corpus.search(queries[number], 3, rank="bm25")
        assert [row[1:] for row in found[found.left == number]] == [row[1:] for row in single]


def test_the_measure_and_the_order_of_words_do_not_matter():
    texts, query = random_texts(3, 50), "w1 w7 w7 w30 w2 unknown"
    expected = list(Corpus(texts).search(query, rank="bm25"))
    for options in [{"measure": "phrase"}, {"measure": "jaccard", "weighting": "binary"}]:
        backwards = Corpus([" ".join(text.split()[::-1]) for text in texts], **options)
        assert list(backwards.search(" ".join(query.split()[::-1]), rank="bm25")) == expected


def test_saved_corpora_of_either_format(tmp_path):
    old = Corpus.load(Path(__file__).parents[1] / "cases" / "saved" / "cosine.textsim")
    found = old.search(old.terms[0], rank="bm25")
    assert set(found.positions.right) == set(old.vectors()[:, 0].nonzero()[0])
    old.save(tmp_path / "new.textsim")
    assert list(Corpus.load(tmp_path / "new.textsim").search(old.terms[0], rank="bm25")) == list(found)


def test_the_earliest_copies_win():
    corpus = Corpus(["red kite", "red boat"] * 3000)
    assert corpus.search("kite red", 3, rank="bm25").right.tolist() == [0, 2, 4]
    assert corpus.search("red", 3, rank="bm25").right.tolist() == [0, 1, 2]


def test_nothing_to_find():
    assert len(Corpus().search("kite", rank="bm25")) == 0
    assert len(Corpus(["", None]).search("kite", threshold=0, rank="bm25")) == 0
    assert Corpus(["kite"]).search([None, "", "boat", "kite"], threshold=0, rank="bm25").left.tolist() == [3]
    assert len(Corpus(["kite"]).search([], rank="bm25")) == 0
    assert len(Corpus(["kite"]).search("kite", threshold=10**400, rank="bm25")) == 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"rank": "bm26"}, UsageError, "choose from bm25"),
        ({"k1": 1.5}, UsageError, 'need rank="bm25"'),
        ({"rank": "bm25", "k1": -1}, UsageError, "k1 must be a number from 0 to 1000"),
        ({"rank": "bm25", "b": math.nan}, UsageError, "b must be a number from 0 to 1"),
        ({"rank": "bm25", "b": "1"}, TypeError, "b must be a number"),
        ({"rank": "bm25", "threshold": -1}, UsageError, "threshold must be a number of 0 or more"),
        ({"rank": "bm25", "threshold": 2, "k": 0}, UsageError, "k must be at least 1"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        Corpus(["kite"]).search("kite", **arguments)


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "_SMALLEST", 10)
    monkeypatch.setattr(snapshot, "_ENTRIES_PER_QUERY", 0)


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(10))
def test_changing_and_searching_by_turns(seed, small_segments):
    """Bursts of one term and long documents move the idf and the mean length as far as they can go."""
    rng = random.Random(seed)
    options = {"weighting": WEIGHTINGS[2 + seed % 2 if seed < 8 else seed % 2], "measure": MEASURES[seed % 5]}
    texts = random_texts(seed, 700, rng.choice([300, 5000]), rng.choice([4, 12]))
    corpus = Corpus(texts, **options)
    for turn in range(24):
        model = rng.choice(texts)
        bursts = [" ".join(model.split()[:1])] * rng.randrange(8)
        added = [*bursts, *random_texts(turn, 1, 9000, rng.choice([10, 10, 200]))]
        texts += added
        corpus.add_many(added)
        # A document that was never searched, the first copies of another, and the holders of one term.
        word = rng.choice(model.split() or [""])
        holders = [at for at, text in enumerate(texts) if word in text.split()]
        ids, leaving = corpus.ids, [[], [len(texts) - 1], [texts.index(model)], holders[1:9]][turn % 4]
        for at in reversed(leaving if seed % 3 else []):
            corpus.remove(ids[at])
            del texts[at]
        queries, fresh = [model, model + added[-1], "unknown", ""], Corpus(texts, corpus.ids, **options)
        fresh.vectors()  # which weighs it
        limits = rng.choice([(1, None), (4, None), (None, 0.4), (2, 0.1)])
        for rank in (None, "bm25"):
            found, expected = (each.search(queries, *limits, rank=rank) for each in (corpus, fresh))
            assert list(found) == list(expected)
            assert (found.shape, list(found.positions.right)) == (
                expected.shape,
                list(expected.positions.right),
            )
    assert not corpus._current._is_weighed


@pytest.mark.compiled
@pytest.mark.parametrize("removes", [False, True])
def test_each_row_is_indexed_a_few_times(removes, small_segments, monkeypatch):
    built, local_rows = [], segments._local_rows

    def counting(rows, start):
        built.append(len(rows.offsets) - 1 - start)
        return local_rows(rows, start)

    monkeypatch.setattr(segments, "_local_rows", counting)
    monkeypatch.setattr(
        snapshot.Snapshot,
        "weigh",
        lambda self, weigh=snapshot.Snapshot.weigh: (built.append(len(self.ids)), weigh(self)),
    )
    corpus = Corpus(random_texts(1, 3000))
    for number, text in enumerate(random_texts(2, 200)):
        corpus.add_content(f"new {number}", text)
        if removes:
            corpus.remove(number)
        corpus.search(text), corpus.search(text, rank="bm25")
    assert 6000 < sum(built) < (10 + 5 * removes) * len(corpus)


@pytest.mark.parametrize("rank", [None, "bm25"])
def test_later_copies_take_the_place_of_removed_ones(rank, small_segments):
    corpus = Corpus(["red kite", "red boat"] * 300)
    for id in range(0, 20, 2):
        corpus.remove(id)
        assert corpus.search("kite", 2, rank=rank).right.tolist() == [id + 2, id + 4]
    assert len(copy.copy(corpus).search("kite", threshold=0.1, rank=rank)) == 290
    assert corpus.similarity(20, 22) == 1 > corpus.similarity(20, 21)
    assert corpus.search("kite", 1, rank=rank).positions.right.tolist() == [10]


def test_a_copy_has_its_own_ids():
    corpus = Corpus(["kite"])
    corpus.add_content(1, "kite")
    corpus.search("kite")
    twin = copy.copy(corpus)
    corpus.add_content(2, "kite"), twin.add_content(7, "kite")
    assert corpus.search("kite").right.tolist() == [0, 1, 2]
    assert twin.search("kite").right.tolist() == [0, 1, 7]
    corpus.add_content("last", "kite")
    assert corpus.search("kite").right.tolist() == [0, 1, 2, "last"]


def test_threads_add_and_search_at_once(small_segments):
    corpus = Corpus(random_texts(1, 100))

    def add_and_find(number):
        corpus.add_content(f"new {number}", f"word{number} w1")
        corpus.remove(number)
        return corpus.search(f"word{number} w1", 1, rank="bm25" if number % 2 else None).right[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(60))) == [f"new {number}" for number in range(60)]


@pytest.mark.compiled
def test_ranking_agrees_with_people(data_dir):
    ndcg = runpy.run_path(Path(__file__).parents[2] / "bench" / "ranking_quality.py")["ndcg"]
    assert ndcg(data_dir, "scifact", stem="english", rank="bm25") >= 0.685
    assert ndcg(data_dir, "cranfield", stem="english", rank="bm25") >= 0.38
