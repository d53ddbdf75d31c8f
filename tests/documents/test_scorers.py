"""What any scorer gets from the base class and the top-k ordering, whatever its range of scores."""

from functools import partial

import numpy as np
import pytest
import textbook
from textbook import random_texts

import textsim
from textsim import Corpus
from textsim._fallback.sparse import _allowed_documents, _best_matches
from textsim.documents import measures
from textsim.documents.scorers import phrase
from textsim.documents.scorers.base import Scorer
from textsim.documents.weighting import document_frequencies, first_copies
from textsim.text.ragged import Counts


@pytest.mark.parametrize("highest", [10.0, 1.0, 1e-9, np.inf], ids=["true", "too low", "tiny", "endless"])
def test_scores_above_one_come_out_in_order(highest, monkeypatch):
    monkeypatch.setattr(phrase, "SHARES", phrase.PhraseShares(7.0, 3.0))
    monkeypatch.setattr(phrase.PhraseScorer, "score_range", (0.0, highest))
    texts = random_texts(0, 200, 12, 9)
    corpus = Corpus(texts, measure="phrase")
    scores = [[corpus.similarity(query, id) for id in corpus.ids] for query in range(12)]
    assert max(map(max, scores)) == 10 and (np.array(scores) > 1).sum(axis=1).max() > 100
    for threshold, k in [(0, None), (0.9, None), (None, 90)]:
        assert list(corpus.search(texts[:12], k, threshold)) == textbook.select(scores, threshold, k)


class LengthRatio(Scorer):
    """A measure that writes only what it must: the shorter document's number of terms over the longer's."""

    def __init__(self, words, counts):
        self.documents, self.workers = self._prepare(counts.rows), 1

    def scores(self, left, right):
        return self._ratio(self.documents[left], self.documents[right])

    def explain(self, parts, pairs):
        return ({} for _ in pairs)

    def _ratio(self, a, b):
        return (np.minimum(a, b) / np.maximum(a, b)).round(12)

    def _prepare(self, rows):
        return np.diff(rows.counts.offsets)

    def _take(self, positions):
        return self.documents[positions]

    def _plan(self, queries, documents, limits, label):
        return partial(self._search, queries, documents, limits), 5

    def _search(self, queries, documents, limits, start, stop):
        rows = _allowed_documents(limits, start, len(documents))
        return _best_matches(limits, start, rows, self._ratio(queries[start], documents[rows]))


def test_a_new_measure_is_one_row_and_one_class(monkeypatch, tmp_path):
    monkeypatch.setitem(measures.MEASURES, "lengths", measures.DocumentMeasure("cosine", LengthRatio))
    sizes = [4, 1, 5, 2, 4, 10]
    Corpus([" ".join(f"w{n}" for n in range(size)) for size in sizes], measure="lengths").save(tmp_path / "c")
    corpus = Corpus.load(tmp_path / "c")
    scores = [[min(a, b) / max(a, b) for b in sizes] for a in sizes]
    assert corpus.matrix().tolist() == scores
    assert list(corpus.pairs(0.5)) == textbook.select(scores, 0.5, None, "later")
    assert list(corpus.pairs(k=2)) == textbook.select(scores, None, 2, "others")
    assert list(corpus.search("red kite", k=1)) == [(0, 3, 1)]
    assert corpus.groups(0.8) == [[0, 2, 4]]
    assert corpus.explain(0, 2).score == 0.8


def test_results_have_exported_types():
    corpus = Corpus(["red kite", "blue boat", "red kite"])
    leaders = corpus.leaders(0.9)
    assert isinstance(leaders, textsim.Leaders) and leaders.leader.tolist() == [0, 1, 0]
    assert isinstance(corpus.pairs().positions, textsim.MatchArrays)


def test_document_frequencies():
    rows = Counts(np.array([0, 2, 2, 3]), np.array([2, 0, 2], np.int32), np.array([7, 1, 1], np.int32))
    assert document_frequencies(rows, 3).tolist() == [1, 0, 2, 0]
    assert document_frequencies(rows, 3, np.array([5, 9, 1])).tolist() == [5, 0, 6, 0]


def test_first_copies():
    assert first_copies(np.array([7, 3, 7, 7, 3, 3, 1]), 2).tolist() == [0, 1, 2, 4, 6]


@pytest.mark.parametrize("measure", ["cosine", "jaccard", "phrase"])
def test_equal_documents_share_a_group(measure):
    copy = "red green blue pink grey teal"
    corpus = textsim.Corpus(["red green blue pink", copy, "green blue pink grey teal", copy], measure=measure)
    for percent in range(5, 100, 5):
        leader, _ = corpus.leaders(percent / 100)
        assert leader[1] == leader[3]
