"""The phrase measure follows its definition, and every search returns what scoring every pair does."""

import random
import re
from itertools import pairwise

import numpy as np
import phrase_textbook
import pyarrow as pa
import pytest
import textbook
from phrase_textbook import as_html, random_documents
from textbook import WEIGHTINGS

from textsim import Corpus, Tokenizer, _clustering, document_similarity
from textsim._backend import kernels
from textsim._columns import as_column
from textsim.documents.scorers import phrase, ties
from textsim.documents.scorers.base import MatchLimits


def phrase_corpus(documents, **options):
    return Corpus(list(map(as_html, documents)), measure="phrase", **options)


def every_score(corpus):
    return corpus.matrix(ids=corpus.ids).tolist()


@pytest.fixture(
    params=[None, *(pytest.param(size, marks=pytest.mark.compiled) for size in (0, 4, 1000))],
    ids=["no graph", "all common", "some common", "none common"],
)
def route(request, monkeypatch):
    monkeypatch.setattr(phrase, "_QUERIES_PER_GRAPH", 1e9 if request.param is None else 0)
    monkeypatch.setattr(phrase, "_common_size", lambda count: request.param or 0)
    monkeypatch.setattr(phrase, "_dense_size", lambda count: 4)


@pytest.mark.parametrize(("seed", "words", "longest"), [(0, 3, 12), (1, 5, 4), (2, 12, 8), (3, 300, 8)])
def test_scores_follow_the_definition(seed, words, longest):
    documents = random_documents(seed, 22, words, longest)
    held, weighting = documents[:16], WEIGHTINGS[seed]
    corpus = phrase_corpus(held, weighting=weighting)
    expected = np.array(phrase_textbook.scores(documents, held, weighting))
    scores, matrix = np.array(every_score(corpus)), corpus.matrix()
    np.testing.assert_allclose(scores, expected[:16], rtol=0, atol=1e-12)
    np.testing.assert_allclose(matrix, scores, rtol=0, atol=1.01e-12)
    np.testing.assert_allclose(corpus.matrix(np.float32), scores, rtol=0, atol=1e-7)
    found = corpus.search(list(map(as_html, documents)), threshold=0).to_sparse().toarray()
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)
    assert (scores == scores.T).all() and (matrix == matrix.T).all()
    equal = np.array([[bool(a) and a == b for b in held] for a in held])
    assert (scores[equal] == 1).all() and (matrix[equal] == 1).all()


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.compiled) for n in range(1, 9))])
def test_searches_equal_brute_force(seed, route):
    rng = random.Random(seed)
    count = rng.choice([30, 70]) if seed else 14
    documents = random_documents(seed, count + 10, rng.choice([4, 30, 10**6]), rng.choice([2, 8]))
    corpus = phrase_corpus(documents[:count], weighting=WEIGHTINGS[seed % 4])
    scores, queries = every_score(corpus), list(map(as_html, documents[-15:]))
    query_scores = corpus.search(queries, threshold=0).to_sparse().toarray().tolist()
    on_a_score = rng.choices([score for row in scores + query_scores for score in row if score], k=4)
    for threshold in [None, 0, 0.2, 0.5, 0.8, 1, *on_a_score]:
        k = rng.choice([1, 2, 5, 1000])
        assert list(corpus.pairs(threshold)) == textbook.select(scores, threshold, None, "later")
        assert list(corpus.pairs(threshold, k)) == textbook.select(scores, threshold, k, "others")
        assert list(corpus.search(queries, k, threshold)) == textbook.select(query_scores, threshold, k)


@pytest.mark.compiled
@pytest.mark.parametrize("kind", ["few words", "many words", "ties"])
def test_the_best_among_thousands_equal_brute_force(kind):
    """Several tiles and batches. Few words make loose bounds, and ties overflow a query's candidates."""
    rng = random.Random(kind)
    words = {"few words": 6, "many words": 50_000, "ties": 1}[kind]
    texts = [
        " ".join(f"w{int(words ** rng.random())}" for _ in range(rng.randint(2, 16) if words > 1 else 3))
        for _ in range(4500)
    ]
    corpus = Corpus(texts, measure="phrase")
    queries = [f"{text} w2" for text in texts[::64]]
    scores = corpus.search(queries, threshold=0).to_sparse().toarray()
    for k, threshold in (1, None), (10, None), (30, 0.1):
        best = np.argsort(-scores, axis=1, kind="stable")[:, :k]
        expected = [
            (query, other, scores[query, other])
            for query, row in enumerate(best.tolist())
            for other in row
            if scores[query, other] >= (threshold or 1e-12)
        ]
        assert list(corpus.search(queries, k, threshold)) == expected


@pytest.mark.parametrize("short_run", [3, 512])
def test_groups_follow_the_rule(short_run, route, monkeypatch):
    monkeypatch.setattr(_clustering, "_SHORT_RUN", short_run)
    documents = random_documents(5, 24, 6, 3)
    corpus = phrase_corpus(documents)
    scores = every_score(corpus)
    for threshold in (0, 0.3, 0.6, 1):
        assert corpus.groups(threshold) == textbook.groups(scores, threshold, documents)


def test_adding_and_removing_equals_a_fresh_corpus(monkeypatch):
    monkeypatch.setattr(phrase, "_QUERIES_PER_GRAPH", 1)
    monkeypatch.setattr(phrase, "_common_size", lambda count: 5)
    rng, texts = random.Random(0), list(map(as_html, random_documents(0, 40, 60)))
    corpus, held = Corpus(measure="phrase"), {}
    for id, text in enumerate(texts):
        corpus.add_content(id, text)
        held[id] = text
        if rng.random() < 0.1:
            corpus.remove(gone := rng.choice(list(held)))
            del held[gone]
        fresh = Corpus(list(held.values()), list(held), measure="phrase")
        query, limit = rng.choice(texts), rng.choice([{"k": 3}, {"threshold": 0.4}])
        assert list(corpus.search(query, **limit)) == list(fresh.search(query, **limit))


def sentences_of(texts):
    firsts, data, offsets = kernels.phrase.split_sentences(as_column(texts))
    sentences = kernels.column.from_utf8(data, offsets).to_list()
    return [sentences[start:stop] for start, stop in pairwise(firsts)]


@pytest.mark.parametrize(
    "marked",
    [
        "One.| Two!|\nThree?|\u00a0Four.",
        "3.5 a.m e.g.,x what?! no".replace("! ", "!| "),
        "line\nwrap\r\nagain\rstill",
        "one\n|\ntwo\r\n| \t\r\nthree\r|\rfour",
        "一。|二！|三？|四．|五｡|、六",
        "caf\u00e9.| \ud800.| \U0001f600",
    ],
)
def test_where_sentences_end(marked):
    assert sentences_of([None, marked.replace("|", ""), ""]) == [[], marked.split("|"), []]


def test_sentences_are_the_same_in_every_kind_of_storage():
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab.!? \n\r\t\u00e9\u3000。！、", k=rng.randrange(30))) for _ in range(500)]
    ends = re.compile(r"([.!?](?=\s)|[。！]|(?:\n|\r(?!\n))(?=[ \t\u3000]*[\r\n]))")
    expected = [[part for part in ends.sub(r"\1|", text).split("|") if part] for text in texts]
    assert sentences_of(texts) == sentences_of(pa.array(texts)) == expected


def test_html_blocks_end_sentences_and_headings_weigh_double():
    def score(a, b):
        return document_similarity(a, b, measure="phrase")

    assert score("<p>red</p><p>kite</p>", "red kite") == 0.3
    assert score("<title>red kite</title><p>é boat</p>", "red kite") == pytest.approx(
        0.7 * 6 / 8 + 0.3 * 0.5**0.5
    )
    assert score("<p>é 船</p><h1>red kite</h1>", "red kite") == score("<h1>red kite</h1>é 船", "red kite")


def test_character_ngrams_make_phrases_too():
    grams = Tokenizer(char_ngrams=3)
    scores = [
        document_similarity("red kite. boat", b, grams, measure="phrase")
        for b in ("boat. red kite", "red kyte")
    ]
    assert 1 == scores[0] > scores[1] > 0.3


def test_one_sentence_many_times():
    corpus = Corpus(
        ["big red kite. " * 10_000, "big red kite", "la " * 30_000, "la " * 15_000], measure="phrase"
    )
    half = round(0.7 * (2 * 0.5**0.2 + 1) / 3 + 0.3, 10)
    assert [(a, b, round(score, 10)) for a, b, score in corpus.pairs(0.1)] == [(0, 1, 1), (2, 3, half)]


@pytest.mark.compiled
def test_boilerplate_and_copies_in_every_document():
    notice = "This message holds private data meant only to reach its named reader."
    texts = [f"{notice} Item{number} ships crate{number} via dock{number}." for number in range(20_000)]
    corpus = Corpus([*texts, texts[7]], measure="phrase")
    assert list(corpus.pairs(0.6)) == [(7, 20_000, 1)]
    assert corpus.groups(0.6) == [[7, 20_000]]
    assert corpus.pairs(k=3).right.reshape(-1, 3)[[0, 7, -2]].tolist() == [
        [7, 20_000, 1],
        [20_000, 0, 1],
        [7, 20_000, 0],
    ]
    copies = Corpus([notice] * 20_000, measure="phrase")
    assert copies.groups(0.9) == [copies.ids]
    assert set(copies.search([notice] * 5000, k=2).right) == {0, 1}


@pytest.mark.compiled
@pytest.mark.parametrize("k", [1, 3])
def test_the_best_among_many_copies_equal_brute_force(k):
    rng = random.Random(k)
    bodies = list(map(as_html, random_documents(k, 2, 8)))
    texts = [
        rng.choice(bodies) + rng.choice(["", "", "", f" own{n}", f" own{n} own{n}", f" few{n % 50}"])
        for n in range(900)
    ]
    corpus = Corpus(texts, measure="phrase")
    scores = every_score(corpus)
    assert list(corpus.pairs(k=k)) == textbook.select(scores, None, k, "others")
    assert list(corpus.search(texts[:300], k)) == textbook.select(scores[:300], None, k)


@pytest.mark.compiled
@pytest.mark.parametrize("weighting", ["tfidf", "binary"])
def test_outranked_form_letters_are_left_out_and_no_answer_changes(weighting, monkeypatch):
    rng = random.Random(1)
    forms = ["Dear {} parcel left {} today", "Dear {} left parcel {} today", "Dear {}. Parcel {} left today"]
    texts = [rng.choice(forms).format(*(f"name{rng.randrange(300)}" for _ in "ab")) for _ in range(400)]
    corpus = Corpus(texts, measure="phrase", weighting=weighting)
    searched, plan = [], phrase.PhraseScorer._plan
    monkeypatch.setattr(ties, "_FEWEST_TIES", 32)
    monkeypatch.setattr(ties, "_TIES_PER_RARE_PAIR", 0)
    monkeypatch.setattr(
        phrase.PhraseScorer, "_plan", lambda *args: searched.append(len(args[2])) or plan(*args)
    )
    scores = every_score(corpus)
    for threshold, k in [(None, 1), (None, 9), (0.4, 3)]:
        assert list(corpus.pairs(threshold, k)) == textbook.select(scores, threshold, k, "others")
    assert max(searched) < len(texts) / 2


@pytest.mark.compiled
def test_real_articles_equal_brute_force(data_dir):
    import gzip
    import json

    with gzip.open(data_dir / "reuters21578.jsonl.gz", "rt") as lines:
        corpus = Corpus([json.loads(next(lines))["text"] for _ in range(1500)], measure="phrase")
    matrix = corpus.matrix()
    np.fill_diagonal(matrix, 0)
    for threshold in (0.1, 0.35, 0.5, 0.8):
        assert (corpus.pairs(threshold).to_sparse().toarray() > 0).tolist() == np.triu(
            matrix >= threshold
        ).tolist()
    best = corpus.pairs(k=5).to_sparse().toarray()
    np.testing.assert_allclose(np.sort(best)[:, -5:], np.sort(matrix)[:, -5:], rtol=0, atol=2e-12)


@pytest.mark.compiled
@pytest.mark.parametrize("joint", [" ", ". "])
def test_boilerplate_among_varied_text_equals_brute_force(joint):
    rng = random.Random(0)
    notices = ["private data meant named reader", "delete every copy", "tell office"]
    words = [f"w{number}" for number in range(300)]
    texts = [
        joint.join([*notices[: rng.randint(1, 3)], " ".join(rng.choices(words, k=rng.choice([0, 2, 5, 30])))])
        for _ in range(900)
    ]
    corpus = Corpus(texts, measure="phrase")
    scores = corpus.matrix(ids=corpus.ids)
    for threshold in (0.45, 0.7, 0.9):
        np.testing.assert_array_equal(
            corpus.pairs(threshold).to_sparse().toarray(), np.triu(scores * (scores >= threshold), 1)
        )
    np.fill_diagonal(scores, 0)
    assert (corpus.pairs(k=4).right.reshape(-1, 4) == np.argsort(-scores, kind="stable")[:, :4]).all()


@pytest.mark.compiled
def test_kernels_refuse_rows_that_are_out_of_range():
    scorer = Corpus(["red kite", "red boat"], measure="phrase")._snapshot().scorer
    searcher = kernels.phrase.PhraseSearcher(scorer.documents, phrase.SHARES)
    with pytest.raises(IndexError):
        scorer.scores(np.array([0]), np.array([2]))
    with pytest.raises(IndexError):
        searcher.search(scorer.documents, MatchLimits(0, 1, 0, "all"), 0, 3)


def test_a_text_past_the_limit_is_refused_when_it_is_added(monkeypatch):
    monkeypatch.setattr("textsim.documents.term_counts.MOST_PHRASE_TERMS", 50_000)
    corpus = Corpus(["kites " * 50_000, "red kites"], measure="phrase")
    with pytest.raises(ValueError, match="50,001 terms, and the phrase measure takes at most 50,000"):
        corpus.add_content("long", "kites " * 50_001)
    assert corpus.ids == [0, 1]
