import copy
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from made_files import drawn, pdf_of
from sklearn.feature_extraction.text import TfidfVectorizer
from textbook import random_texts

from textsim import Corpus, Tokenizer, document_similarity

TEXTS = ["red kite flies", "red kite falls", None, "blue boat", "the"]


def test_cases(cases):
    for case in cases("documents"):
        a, b, options = case["a"], case["b"], {"weighting": "tf", **case["options"]}
        corpus = Corpus([a, b], **options)
        score = document_similarity(a, b, **case["options"])
        assert score == pytest.approx(case["score"], abs=5e-7), case["why"]
        assert corpus.matrix()[0, 1] == pytest.approx(score, abs=1e-12)
        assert list(corpus.pairs(threshold=score)) == [(0, 1, score)]
        assert (0, 1, score) in list(corpus.search(a, threshold=score))
        assert corpus.groups(score) == [[0, 1]]


@pytest.mark.parametrize(("weighting", "sublinear"), [("tfidf", False), ("log_tfidf", True)])
@pytest.mark.parametrize("normalize", [False, True])
def test_vectors_equal_scikit_learns(weighting, sublinear, normalize):
    texts = random_texts(0, 50)
    corpus = Corpus(texts, weighting=weighting)
    theirs = TfidfVectorizer(
        vocabulary=corpus.terms, sublinear_tf=sublinear, norm="l2" if normalize else None
    )
    np.testing.assert_allclose(corpus.vectors(normalize).toarray(), theirs.fit_transform(texts).toarray())


def test_changing_the_vectors_leaves_the_corpus_alone():
    corpus = Corpus(["b1 a1", "a1 c1 b1 b1"])
    before = corpus.matrix()
    corpus.vectors().sort_indices()
    assert (corpus.matrix() == before).all()


@pytest.mark.parametrize("kind", [tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_every_kind_of_column(kind):
    corpus = Corpus(kind(TEXTS), ids=kind(list("abcde")))
    assert corpus.empty == ["c", "e"]
    assert [pair[:2] for pair in corpus.pairs(k=3)] == [("a", "b"), ("b", "a")]
    assert [pair[:2] for pair in corpus.search(kind(["boat", None, "falls"]))] == [(0, "d"), (2, "b")]


def test_adding_and_removing_equals_a_fresh_corpus():
    rng = random.Random(0)
    corpus, held = Corpus(), {}
    for number, text in enumerate(random_texts(0, 80, words=300)):
        id = number if number % 3 else f"n{number}"
        corpus.add_content(id, text)
        held[id] = text
        if rng.random() < 0.4:
            corpus.remove(gone := rng.choice(list(held)))
            del held[gone]
        if rng.random() < 0.3:
            fresh = Corpus(list(held.values()), list(held))
            assert (corpus.ids, sorted(corpus.terms)) == (fresh.ids, sorted(fresh.terms))
            assert list(corpus.pairs()) == list(fresh.pairs())
            assert list(corpus.search("w1 w2 w250")) == list(fresh.search("w1 w2 w250"))


def test_default_ids_count_on_and_never_repeat():
    corpus = Corpus(["p", "q"])
    corpus.remove(1)
    corpus.add_content(3, "r")
    corpus.add_many(["s", "t"])
    assert corpus.ids == [0, 3, 4, 5]


def test_an_empty_corpus():
    corpus = Corpus()
    assert len(corpus.pairs()) == len(corpus.pairs(k=2)) == len(corpus.search(["kite"] * 9)) == 0
    assert corpus.matrix().shape == corpus.vectors().shape == (0, 0)
    assert corpus.groups(0.5) == corpus.ids == corpus.terms == corpus.empty == []


def test_format_overrules_the_html_rule():
    page = "<p>kite</p>"
    assert [Corpus([page], format=format).terms for format in (None, "text")] == [["kite"], ["p", "kite"]]
    assert document_similarity("kite<br>", "kite", format="html") == 1
    assert Corpus(["kite"]).search("“" + page).score.tolist() == [1]


def refuse_bad(term):
    if term == "bad":
        raise RuntimeError("a filter failed")
    return term


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda corpus: corpus.add_many(["new", 7]), TypeError, "position 1"),
        (lambda corpus: corpus.add_many("new"), TypeError, "single str"),
        (lambda corpus: corpus.add_many(["new", "bad"]), RuntimeError, "filter"),
        (lambda corpus: corpus.add_many(["new", "too"], ["x", "x"]), ValueError, "'x' is given twice"),
        (lambda corpus: corpus.add_many(["new", "too"], ["x", 1]), ValueError, "already has"),
        (lambda corpus: corpus.add_many(["new"], ["x", "y"]), ValueError, "1 texts but 2 ids"),
        (lambda corpus: corpus.add_content(1.5, "new"), TypeError, "int or a string"),
        (lambda corpus: corpus.add_content("x", b"new"), TypeError, "bytes"),
        (lambda corpus: corpus.add_content("x", "new", format="pdf"), ValueError, "html"),
        (lambda corpus: corpus.add_file("x", "no such file.txt"), FileNotFoundError, "no such file.txt"),
        (lambda corpus: corpus.remove("x"), KeyError, "'x'"),
        (lambda corpus: corpus.similarity(0, 9), KeyError, "9"),
        (lambda corpus: corpus.pairs(threshold=80), ValueError, "0.8"),
        (lambda corpus: corpus.groups(float("nan")), ValueError, "0 to 1"),
        (lambda corpus: corpus.search("kite", k=0), ValueError, "at least 1"),
        (lambda corpus: corpus.matrix(np.int32), ValueError, "float32"),
        (lambda corpus: Corpus(measure="cos"), ValueError, "modified_cosine"),
        (lambda corpus: Corpus(weighting="bm25"), ValueError, "log_tfidf"),
    ],
)
def test_a_failed_call_changes_nothing(call, error, words):
    corpus = Corpus(TEXTS, tokenizer=Tokenizer(filters=[refuse_bad]))
    before = corpus.ids, corpus.terms, list(corpus.pairs())
    with pytest.raises(error, match=words):
        call(corpus)
    assert (corpus.ids, corpus.terms, list(corpus.pairs())) == before


@pytest.mark.compiled
def test_a_result_too_large_for_memory_is_refused():
    corpus = Corpus([""] * 1_000_000)
    for call in (corpus.matrix, corpus.pairs):
        with pytest.raises(MemoryError, match="threshold= or k="):
            call()


def test_pickles():
    corpus = Corpus(TEXTS)
    twin = pickle.loads(pickle.dumps(corpus))
    for each in (corpus, twin):
        each.add_content("new", "red boat")
    assert list(twin.pairs()) == list(corpus.pairs())


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_every_question_while_other_threads_change_the_corpus(measure, tmp_path):
    fixed = {"needle": "needle thread. wool", "twin": "needle thread. wool"}
    corpus = Corpus(fixed.values(), fixed, measure=measure, keep_text=True)

    def churn(name):
        for number, text in enumerate(random_texts(0, 25)):
            corpus.add_many([f"{name}{number} {text}"], [f"{name}{number}"])
            corpus.add_content(f"{name}-{number}", text)
            corpus.remove(f"{name}{number}")

    def ask(path):
        for _ in range(6):
            assert corpus.search(["needle thread. wool"] * 12, k=1).right.tolist() == ["needle"] * 12
            assert corpus.pairs(0.9)[0] == ("needle", "twin", 1)
            assert corpus.groups(0.9)[0] == ["needle", "twin"]
            assert corpus.explain("needle", "twin").phrases[0].left == "needle thread"
            corpus.save(path)
            assert Corpus.load(path).text("twin") == fixed["twin"]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            jobs = [(churn, "a"), (ask, tmp_path / "one"), (churn, "b"), (ask, tmp_path / "two")]
            list(pool.map(lambda job: job[0](job[1]), jobs))
    finally:
        sys.setswitchinterval(interval)
    fresh = Corpus(map(corpus.text, corpus.ids), corpus.ids, measure=measure)
    assert len(corpus) == 52 and list(corpus.pairs(0.3)) == list(fresh.pairs(0.3))


def test_documents_added_one_at_a_time_keep_their_order_and_format(monkeypatch):
    monkeypatch.setattr("textsim.documents.row_store._WAITING_CHARACTERS", 20)
    texts = ["<h1>red kite</h1>boat", "<p>kite</p>", None, *random_texts(0, 9)]
    corpus = Corpus(measure="phrase")
    for id, text in enumerate(texts):
        corpus.add_content(id, text, "text" if id == 1 else None)
    texts[1] = "p kite p"
    assert list(corpus.pairs()) == list(Corpus(texts, measure="phrase").pairs())
    assert Corpus(measure="phrase").terms == []


def test_a_copy_changes_apart_from_its_original():
    corpus = Corpus(TEXTS, keep_text=True)
    corpus.add_many(["green"])
    twin = copy.copy(corpus)
    twin.add_many(["blue sky"])
    corpus.add_many(["red sea"])
    assert (twin.text(6), twin.search("sky").right, corpus.search("sea").right) == ("blue sky", 6, 6)
    assert "sky" not in corpus.terms and "sea" not in twin.terms


@pytest.mark.parametrize("workers", [1, 2])
def test_a_long_pdf_is_read_whole(workers, tmp_path):
    path, corpus = tmp_path / "long.pdf", Corpus(workers=workers)
    path.write_bytes(pdf_of(*(drawn(f"page{number}", 50, 700) for number in range(200))))
    corpus.add_file("long", path)
    assert len(corpus.terms) == 200


def test_the_matrix_of_some_documents():
    corpus = Corpus(TEXTS, list("abcde"))
    np.testing.assert_allclose(
        corpus.matrix(ids=["d", "b", "a"]), corpus.matrix()[[3, 1, 0]][:, [3, 1, 0]], atol=1e-12
    )


@pytest.mark.parametrize("measure", ["cosine", "phrase"])
def test_working_in_small_steps_changes_nothing(measure, monkeypatch):
    def answers():
        corpus = Corpus([f"Ünï{n % 7} café{n % 5}. Plain{n % 3} 天气好" for n in range(40)], measure=measure)
        corpus.add_many(["plain1 ünï3 new", "café2"] * 9)
        corpus.remove(3)
        return list(corpus.pairs(0.3)), corpus.terms

    expected = answers()
    monkeypatch.setattr("textsim.text.words._NORMALISED_AT_ONCE", 9)
    assert answers() == expected


def test_an_interrupted_add_leaves_no_term_behind(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    corpus = Corpus(["apple pie"])
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr("textsim.documents.term_counts.TokenizedRows.renumbered", interrupt)
        corpus.add_many(["pear tart"])
    assert corpus.terms == ["apple", "pie"] and corpus.vectors().shape == (1, 2)


def test_the_phrase_measure_refuses_word_ngrams():
    with pytest.raises(ValueError, match="leave out word_ngrams"):
        Corpus(tokenizer=Tokenizer(word_ngrams=(1, 2)), measure="phrase")
