"""The semantic measure, with made-up models, against its formula."""

import pickle
import random
import subprocess
import sys
import zlib

import numpy as np
import pytest

from textsim import Corpus, document_similarity
from textsim.cli import main
from textsim.documents import serialization
from textsim.documents.scorers import dense, semantic
from textsim.errors import InputError, UsageError

WORDS = [f"w{number}" for number in range(40)]
TABLE = np.random.default_rng(0).normal(size=(8, 12))


def topics(texts):
    """Words fall into eight topics. One that starts with x is unknown."""
    known = ([word for word in text.split() if word[0] != "x"] for text in texts)
    return np.array([TABLE[[zlib.crc32(word.encode()) % 8 for word in words]].sum(axis=0) for words in known])


def other_topics(texts):
    return topics(texts)[:, ::-1]


class Recorder:
    def __init__(self, embed=topics):
        self.embed, self.texts = embed, []

    def __call__(self, texts):
        self.texts += texts
        return self.embed(texts)


def semantic_corpus(texts=(), embed=topics, **options):
    return Corpus(texts, measure="semantic", embed=embed, **options)


def random_texts(seed, count):
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(1, 5))) for _ in range(count)]
    texts += [*texts[:3], *[texts[0]] * 5, "", None, "x1 x2", "x1", "x2 x1", "x1 w1", "the", "and"]
    rng.shuffle(texts)
    return texts


def formula(texts, queries):
    """The words' cosines come from the cosine measure, which is tested apart."""
    words, found = np.zeros((len(queries), len(texts))), Corpus(texts).search(queries, threshold=0)
    words[found.left, found.right] = found.score
    return blended(texts, queries, words, 1 / 2)


def blended(texts, queries, words, weight):
    a, b = (topics([text or "" for text in side]) for side in (queries, texts))
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=1))
    cosines = np.maximum(a @ b.T, 0) / np.where(lengths, lengths, 1)
    return np.where(lengths, weight * cosines + (1 - weight) * words, words)


def best_of(scores, threshold, k, allowed=lambda left, right: True):
    least = max(threshold or 0, 1e-12 if k else 0)
    for left, row in enumerate(scores.tolist()):
        found = [(left, right, score) for right, score in enumerate(row) if score >= least]
        yield from sorted((each for each in found if allowed(*each[:2])), key=lambda each: -each[2])[:k]


@pytest.fixture(params=[1, 2])
def corpus_and_texts(request, monkeypatch):
    """Blocks and lists so short that every step of a search has work to do."""
    monkeypatch.setattr(semantic, "_FEWEST_BY_WORDS", 2 * request.param)
    monkeypatch.setattr(dense, "_MOST_ROWS", 7**request.param)
    monkeypatch.setattr(dense, "_ROWS_IN_CACHE", 11**request.param)
    texts = random_texts(request.param, 30)
    return semantic_corpus(texts, workers=request.param), texts


LIMITS = [
    (0, None),
    (0.2, None),
    (0.5, None),
    (0.7, None),
    (1, None),
    (None, 1),
    (None, 3),
    (0.6, 2),
    (0, 99),
]


@pytest.mark.parametrize("template", ["w1 x{}", "x0 x{}", "w{}"])
def test_ties_are_not_scored_one_by_one(template, monkeypatch):
    """With equal vectors, with none, and with a few different ones and no shared word."""
    corpus = semantic_corpus([template.format(number) for number in range(1, 161)])
    matrix, scored, pair_scores = corpus.matrix(), [], semantic._pair_scores
    monkeypatch.setattr(semantic, "_FEWEST_BY_WORDS", 4)
    monkeypatch.setattr(
        semantic, "_pair_scores", lambda *given: scored.extend(given[2]) or pair_scores(*given)
    )
    assert list(corpus.pairs(k=2)) == list(best_of(matrix, None, 2, int.__ne__))
    assert len(scored) <= 6 * len(corpus)


def test_every_call_gives_the_same_score(corpus_and_texts):
    corpus, texts = corpus_and_texts
    matrix = corpus.matrix()
    assert matrix == pytest.approx(formula(texts, texts), abs=1e-6)
    assert matrix.diagonal().tolist() == [float(bool(text)) for text in texts]
    assert (matrix >= 0).all() and (matrix <= 1).all()
    assert np.array_equal(corpus.matrix(ids=[5, 2, 9]), matrix[np.ix_([5, 2, 9], [5, 2, 9])])
    assert np.array_equal(corpus.matrix(np.float32), matrix.astype(np.float32))
    assert [corpus.similarity(7, id) for id in corpus.ids] == matrix[7].tolist()
    for threshold, k in LIMITS:
        allowed = int.__ne__ if k else int.__lt__
        assert list(corpus.pairs(threshold, k)) == list(best_of(matrix, threshold, k, allowed))
        found = corpus.search([text or "" for text in texts], k, threshold)
        assert list(found) == list(best_of(matrix, threshold, k))


def test_new_queries(corpus_and_texts):
    corpus, texts = corpus_and_texts
    queries = ["w1 new newer", "unheard", "x9", "x1 x7", "", "w3 w4 w5"]
    scores, found = np.zeros((len(queries), len(texts))), corpus.search(queries, threshold=0)
    scores[found.left, found.right] = found.score
    assert scores == pytest.approx(formula(texts, queries), abs=1e-6)
    for threshold, k in LIMITS:
        assert list(corpus.search(queries, k, threshold)) == list(best_of(scores, threshold, k))


def test_hybrid_search(corpus_and_texts):
    corpus, texts = corpus_and_texts
    queries = ["w1 new", "unheard", "x9", "x1 x7", "", "w3 w4 w5", *filter(None, texts[:4])]
    bm25, scores = np.zeros((2, len(queries), len(texts)))
    for out, each in ((bm25, Corpus(texts)), (scores, corpus)):
        found = each.search(queries, threshold=0, rank="bm25", k1=2)
        out[found.left, found.right] = found.score
    shares = bm25 / np.maximum(bm25.max(axis=1, keepdims=True), 1e-9)
    assert scores == pytest.approx(blended(texts, queries, shares, 2 / 3), abs=1e-6)
    for threshold, k in LIMITS:
        found = corpus.search(queries, k, threshold, rank="bm25", k1=2)
        assert list(found) == list(best_of(scores, threshold or 1e-12, k))
    with pytest.raises(UsageError, match="threshold"):
        corpus.search("w1", threshold=2, rank="bm25")


@pytest.mark.parametrize("threshold", [0.3, 0.7])
def test_groups(corpus_and_texts, threshold):
    corpus, texts = corpus_and_texts
    matrix, groups, group_of = corpus.matrix(), {}, {}
    for row, text in enumerate(texts):
        best = max(groups, key=matrix[row].__getitem__, default=row)
        leader = group_of.get(text, best if matrix[row, best] >= threshold else row) if text else row
        groups.setdefault(group_of.setdefault(text or row, leader), []).append(row)
    assert corpus.groups(threshold) == [group for group in groups.values() if len(group) > 1]


def test_vectors_too_near_for_float32_are_ranked_exactly():
    rng = np.random.default_rng(1)
    vectors = rng.normal(size=300) + rng.normal(size=(60, 300)) * 3e-4
    corpus = semantic_corpus(map(str, range(60)), lambda texts: vectors[list(map(int, texts))])
    every = corpus.search(corpus.terms, threshold=0, rank="bm25")
    assert list(corpus.pairs(k=2)) == list(best_of(corpus.matrix(), None, 2, int.__ne__))
    assert list(corpus.search(corpus.terms, 2, rank="bm25")) == [
        match for query in range(60) for match in every[every.left == query][:2]
    ]


def test_equal_texts_score_1_though_the_model_is_noisy():
    rng = np.random.default_rng(2)
    corpus = semantic_corpus(["w1 w2", "w1  w2\n"], lambda texts: topics(texts) + rng.normal(size=12))
    corpus.add_content(2, "w1 w2")
    assert corpus.search("w1 w2").score.tolist() == [1, 1, 1]


def test_explanations_leave_the_embeddings_their_share():
    corpus = semantic_corpus(["w1 w2", "w1 w3", "x1 x2", "x1 w1", "w9"], weighting="tf", keep_text=True)
    score, terms, _ = corpus.explain(0, 1)
    assert terms == [("w1", pytest.approx(0.25 / score))]
    assert corpus.explain(2, 3)[:2] == (0.5, [("x1", 1)])
    assert corpus.explain(0, 4).terms == []
    assert list(corpus.explain_each([(0, 1, score)], ["w1 w2"])) == [corpus.explain(0, 1)]


def test_a_changed_corpus_is_as_a_fresh_one_and_embeds_each_text_once(tmp_path):
    texts, model = random_texts(3, 12), Recorder()
    corpus = semantic_corpus(["", None], model, ids=["blank", "missing"])
    assert not corpus.search("w0 w0 w0 w0 w0 w0")
    corpus.add_many(texts[:9], range(9))
    corpus.remove("blank")
    corpus.pairs()
    for id, text in list(enumerate(texts))[9:]:
        list(corpus.explain_each(corpus.search([text]), [text]))
        corpus.add_content(id, text)
    corpus.remove("missing")
    assert sorted(model.texts[1:]) == sorted(set(filter(None, texts)))
    corpus.save(tmp_path / "saved")
    again = Recorder()
    for each in (corpus, pickle.loads(pickle.dumps(corpus)), Corpus.load(tmp_path / "saved", embed=again)):
        each.add_content("new", "w1 w7")
        each.remove(0)
        assert np.array_equal(each.matrix(), semantic_corpus([*texts[1:], "w1 w7"]).matrix())
    assert len(again.texts) == 2  # the probe and the new text


@pytest.mark.parametrize("texts", [[], ["", None]])
def test_a_corpus_with_no_vector_yet(texts, tmp_path):
    semantic_corpus(texts).save(tmp_path / "saved")
    corpus = Corpus.load(tmp_path / "saved", embed=topics)
    assert not corpus.pairs(k=1) and not corpus.search("w1") and not corpus.matrix().any()
    assert not corpus.search("w1", rank="bm25")
    corpus.add_content("new", "w1")
    assert list(corpus.search(["", "w1"])) == [(1, "new", 1)]


@pytest.mark.parametrize(
    "text", ["w1 w22 " * 900, "猫" * 2000, "a" * 1001, "é" * 499 + " b" * 9, "a" * 999 + " b"]
)
def test_a_long_text_goes_to_the_model_whole_but_in_pieces(text):
    semantic_corpus([text], model := Recorder())
    assert "".join(model.texts).replace(" ", "") == text.replace(" ", "")
    assert all(0 < len(piece.encode()) <= 1000 for piece in model.texts)


def test_the_end_of_a_long_text_counts():
    def first_words(texts):
        return [[text[:50].count("kite"), text[:50].count("soup") + text.count("broth")] for text in texts]

    score = document_similarity("kite " * 400 + "soup " * 400, "broth", measure="semantic", embed=first_words)
    assert score == pytest.approx(0.5**0.5 / 2, abs=0.15)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (np.ones(12), r"shape \(2, dimensions\), not \(12,\)"),
        (np.ones((3, 12)), r"not \(3, 12\)"),
        (np.ones((2, 0)), r"not \(2, 0\)"),
        (np.ones((2, 5)), "vectors of 5 numbers, after some of 12"),
        ([[1.0] * 12, [np.nan] * 12], "NaN or infinity for the text 'w4'"),
        ([[np.inf] * 12] * 2, "NaN or infinity"),
        ([[1], [1, 2]], "a row for each text"),
        (None, "real numbers, not a NoneType"),
        ([["1"], ["2"]], "real numbers"),
    ],
)
def test_a_bad_result_of_the_model_changes_nothing(result, message):
    corpus = semantic_corpus(["w1", "w2"], model := Recorder())
    model.embed = lambda texts: result
    for call in (corpus.add_many, corpus.search):
        with pytest.raises(UsageError, match=message):
            call(["w3", "w4"])
    model.embed = topics
    corpus.add_many(["w5"])
    assert (corpus.ids, corpus.terms) == ([0, 1, 2], ["w1", "w2", "w5"])
    assert np.array_equal(corpus.matrix(), semantic_corpus(["w1", "w2", "w5"]).matrix())


def test_embed_must_be_a_function_and_needs_the_measure():
    with pytest.raises(UsageError, match="uses no model; set measure='semantic'"):
        Corpus(embed=topics)
    with pytest.raises(TypeError, match="embed must be"):
        semantic_corpus(embed=3)


def test_a_saved_corpus_refuses_another_model(tmp_path):
    path = tmp_path / "saved"
    semantic_corpus(["w1 w2"], Recorder()).save(path)
    for embed in (None, Recorder(other_topics), lambda texts: topics(texts)[:, :5]):
        with pytest.raises(UsageError, match=r"was saved with the model Recorder.*pass the same model"):
            Corpus.load(path, embed=embed)
    assert Corpus.load(path, embed=lambda texts: topics(texts) + 1e-3).ids == [0]
    for measure, message in (("semantic", "the default model"), ("cosine", "no model")):
        Corpus(measure=measure).save(path)
        with pytest.raises(UsageError, match=f"was saved with {message}; leave out embed="):
            Corpus.load(path, embed=topics)


@pytest.mark.parametrize("section", [-1, -2, -3])
@pytest.mark.parametrize("damage", [lambda numbers: numbers[1:], lambda numbers: numbers.astype(int) + 999])
def test_damaged_vectors(section, damage, tmp_path):
    semantic_corpus(["w1", "w2"]).save(path := tmp_path / "saved")
    sections = list(serialization._sections(serialization._read_body(path)))
    sections[section] = damage(sections[section])
    serialization.write(path, sections)
    with pytest.raises(InputError, match="damaged"):
        Corpus.load(path, embed=topics)


def test_commands_that_need_only_the_documents_need_no_model(tmp_path, capsys):
    semantic_corpus([" ".join(WORDS)] * 2, keep_text=True).save(saved := str(tmp_path / "saved"))
    assert main(["compare", saved]) == 2
    assert "pass the same model again, with --embed" in capsys.readouterr().err
    assert main(["copies", saved]) == 0


def test_a_missing_extra(tmp_path):
    (tmp_path / "a.csv").write_text("text\nred kite\nleek soup\n")
    program = "import sys; sys.modules['fastembed'] = None; from textsim.cli import main; sys.exit(main())"
    arguments = ["compare", tmp_path / "a.csv", "--measure", "semantic", "--save", tmp_path / "saved"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode and "[semantic] extra" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "saved").exists()
