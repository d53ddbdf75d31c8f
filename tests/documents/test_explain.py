from collections import Counter

import phrase_textbook
import pytest
import textbook
from phrase_textbook import as_html, random_documents

from textsim import Corpus, Tokenizer


def passages(a, b, **options):
    corpus = Corpus([a, b], keep_text=True, **options)
    found = corpus.explain(0, 1).phrases
    for passage in found:
        assert corpus.text(0)[slice(*passage.left_span)] == passage.left
        assert corpus.text(1)[slice(*passage.right_span)] == passage.right
    return [passage[:2] for passage in found]


@pytest.mark.parametrize("measure", textbook.MEASURES)
def test_terms_share_the_score_by_their_products(measure):
    corpus = Corpus(
        ["red red kite boat", "red kite sky"], weighting="tf", measure=measure, tokenizer=Tokenizer()
    )
    assert corpus.explain(0, 1) == (corpus.similarity(0, 1), [("red", 2 / 3), ("kite", 1 / 3)], None)


def test_under_the_phrase_measure_a_share_includes_the_terms_earnings():
    documents = random_documents(1, 12)
    corpus = Corpus(list(map(as_html, documents)), measure="phrase", weighting="tf")
    pairs = corpus.pairs(0.01)
    assert len(pairs) > 20
    for (left, right, score), explanation in zip(pairs, corpus.explain_each(pairs), strict=True):
        a, b = (
            list(phrase_textbook.earnings(documents[x], documents[y]))
            for x, y in [(left, right), (right, left)]
        )
        in_a, in_b = (Counter(term for term, _, _ in side) for side in (a, b))
        norms = (sum(n * n for n in in_a.values()) * sum(n * n for n in in_b.values())) ** 0.5
        expected = Counter({term: 0.3 * in_a[term] * in_b[term] / norms / score for term in in_a})
        for term, _, earned in a + b:
            expected[term] += 0.7 * earned / sum(weight for _, weight, _ in a + b) / score
        assert dict(explanation.terms) == pytest.approx(+expected, abs=1e-9)
        assert explanation == corpus.explain(left, right)


def test_passages_are_quoted_as_each_document_writes_them():
    a = "Nobody came. We saw the Red  Kite of Wales, 2 times! Thanks."
    b = "<html><title>THANKS</title><p>A red <b>kite</b> in Wales flew."
    assert passages(a, b) == [("Red  Kite", "red kite"), ("Thanks", "THANKS")]


@pytest.mark.parametrize(
    ("a", "b", "options", "expected"),
    [
        ("😀 Cre\u0300me ﬁne™ x", "y crème fine", {}, [("Cre\u0300me ﬁne", "crème fine")]),
        ("今天天气很好", "他说今天天气不好", {}, [("今天天气", "今天天气")]),
        ("kites flying", "kite flies fly", {"tokenizer": Tokenizer(stem="english")}, []),
        (
            "Pay 100 EUR now",
            "Pay 9,900 EUR now",
            {"tokenizer": Tokenizer(keep_numbers=False)},
            [("EUR now",) * 2],
        ),
        ("tenant shall pay before noon", "tenant shall not pay after noon", {}, [("tenant shall",) * 2]),
        ("10² cells", "102 cells", {}, []),
        ("net -5 EUR", "net 5 EUR", {}, []),
        ("net sum (100) due now", "net sum 100 due now", {}, [("net sum",) * 2, ("due now",) * 2]),
        ("so x = y holds", "so x != y holds", {}, [("so x",) * 2, ("y holds",) * 2]),
        ("Ann’s “red” kite", 'Ann\'s "red" kite', {}, [("Ann’s “red” kite", 'Ann\'s "red" kite')]),
        ("Red kite", "red kite", {"tokenizer": Tokenizer(lowercase=False)}, []),
        ("top of the hill", "end of the road", {"measure": "phrase"}, []),
        ("big red kite", "red kite", {"tokenizer": Tokenizer(char_ngrams=3)}, [("red kite", "red kite")]),
        ("red. kite sky", "red kite. sky", {}, []),
        ("", None, {"measure": "phrase"}, []),
    ],
)
def test_passages_with_every_tokenizer(a, b, options, expected):
    assert passages(a, b, **options) == expected


def test_passages_cover_just_the_terms_that_earn():
    documents = random_documents(2, 14, 4, 10)
    corpus = Corpus(list(map(as_html, documents)), keep_text=True)
    pairs = corpus.pairs()
    for (left, right, _), explanation in zip(pairs, corpus.explain_each(pairs), strict=True):
        spans, text = [passage.left_span for passage in explanation.phrases], corpus.text(left)
        starts = [at for at, letter in enumerate(text) if letter == "w"]
        earners = [earned > 0 for _, _, earned in phrase_textbook.earnings(documents[left], documents[right])]
        assert [any(start <= at < end for start, end in spans) for at in starts] == earners
        assert all(passage.left == passage.right for passage in explanation.phrases)


def test_repetitive_text_has_few_passages():
    assert len(passages("la " * 20_000, "la " * 5_000)) == 4


def test_the_matches_of_a_search_are_explained_too():
    corpus = Corpus(["blue boat", "red kite flies"], ["boat", "kite"], keep_text=True, measure="phrase")
    queries = ["nothing", "<p>Novel: a Red Kite</p>"]
    found = corpus.search(queries)
    (explanation,) = corpus.explain_each(found, queries)
    assert explanation.score == found.score[0]
    assert explanation.terms == [("kite", 0.5), ("red", 0.5)]
    assert explanation.phrases == [("Red Kite", "red kite", (9, 17), (0, 8))]
    assert list(corpus.explain_each([])) == list(corpus.explain_each([], queries)) == []


def test_what_is_missing_is_named():
    with pytest.raises(KeyError, match="7"):
        Corpus(["kite"]).explain(0, 7)
    with pytest.raises(ValueError, match="keep_text=True"):
        Corpus(["kite"]).text(0)
