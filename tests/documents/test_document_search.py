"""Every pruned search returns what scoring every pair does."""

import random

import numpy as np
import pytest
import textbook
from textbook import MEASURES, WEIGHTINGS, random_texts

from textsim import Corpus, _clustering
from textsim.documents.scorers import blocked_matmul, costs, prefix_filter, sparse, ties


def every_score(corpus):
    """By the path that scores one pair, with no index."""
    return corpus.matrix(ids=corpus.ids)


def best(rows, threshold, k):
    order = np.argsort(-rows, axis=1, kind="stable")[:, :k]
    left, place = np.nonzero(np.take_along_axis(rows, order, 1) >= (threshold or 1e-12))
    return left, order[left, place], rows[left, order[left, place]]


def assert_best(corpus, texts, scores, threshold, k):
    others = scores - np.diag(np.diag(scores)) if k else np.triu(scores, 1)
    np.testing.assert_array_equal(corpus.pairs(threshold, k).positions, best(others, threshold, k))
    found = corpus.search(texts[:300], k, threshold).positions
    np.testing.assert_array_equal(found, best(scores[:300], threshold, k))


INDEXED_ROUTES = ["inverted index", "prefix filter", "blocked product"]


@pytest.fixture(params=["scan", *(pytest.param(name, marks=pytest.mark.compiled) for name in INDEXED_ROUTES)])
def route(request, monkeypatch):
    name = request.param
    monkeypatch.setattr(sparse, "_QUERIES_PER_INDEX", 1e9 if name == "scan" else 0)
    monkeypatch.setattr(sparse, "_QUERIES_PER_PREFIX_FILTER", 0 if name == "prefix filter" else 1e9)

    monkeypatch.setattr(prefix_filter, "_FEWEST_ENTRIES_PER_THREAD", 50)

    def plan(scorer, queries, documents, limits):
        common_terms = np.flatnonzero(scorer.frequencies * 8 > len(scorer.documents))
        work = dict.fromkeys(costs.NANOSECONDS["blocked_matmul"], 0)
        forced = blocked_matmul.MatmulPlan(common_terms, name == "fine product", 256, work)
        return forced if name.endswith("product") else None

    monkeypatch.setattr(sparse.SparseScorer, "_plan_matmul", plan)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("measure", MEASURES)
def test_scores_follow_their_definitions(weighting, measure):
    texts, queries = random_texts(1, 40), random_texts(2, 8, words=200)
    corpus = Corpus(texts, weighting=weighting, measure=measure)
    vectors = textbook.vectors(texts + queries, texts, weighting)
    expected = np.array([[textbook.score(a, b, measure) for b in vectors[:40]] for a in vectors])
    matrix = corpus.matrix()
    np.testing.assert_allclose(every_score(corpus), expected[:40], rtol=0, atol=1e-12)
    np.testing.assert_allclose(matrix, every_score(corpus), rtol=0, atol=1e-12)
    np.testing.assert_allclose(corpus.matrix(np.float32), matrix, rtol=0, atol=1e-7)
    found = corpus.search(queries, threshold=0).to_sparse().toarray()
    np.testing.assert_allclose(found, expected[40:], rtol=0, atol=1e-12)
    assert (matrix == matrix.T).all()
    equal = np.array([[bool(a) and a == b for b in vectors[:40]] for a in vectors[:40]])
    assert (matrix[equal] == 1).all() and (every_score(corpus)[equal] == 1).all()
    assert matrix.min() >= 0 and matrix.max() <= 1


@pytest.mark.parametrize("seed", range(10))
def test_searches_equal_brute_force(seed, route):
    rng = random.Random(seed)
    texts = random_texts(seed, rng.choice([30, 64, 130]), rng.choice([8, 60, 3000]), rng.choice([4, 25]))
    corpus = Corpus(texts, weighting=WEIGHTINGS[seed % 4], measure=MEASURES[seed % 5])
    scores = every_score(corpus).tolist()
    on_a_score = rng.choices([score for row in scores for score in row if score], k=3)
    for threshold in [None, 0, 0.5, 1, *on_a_score]:
        k = rng.choice([1, 2, 5, 1000])
        assert list(corpus.pairs(threshold)) == textbook.select(scores, threshold, None, "later")
        assert list(corpus.pairs(threshold, k)) == textbook.select(scores, threshold, k, "others")
        assert list(corpus.search(texts[:20], k, threshold)) == textbook.select(scores[:20], threshold, k)


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("count", "words", "longest"), [(9000, 5000, 40), (40_000, 10**7, 3), (300, 3000, 4000)]
)
@pytest.mark.parametrize("measure", ["cosine", "jaccard"])
def test_many_tiles_and_long_documents(count, words, longest, measure):
    corpus = Corpus(random_texts(3, count, words, longest), measure=measure, workers=3)
    sample = [0, count - 1, *random.Random(0).sample(range(count), 6)]
    for threshold, k in [(0.6, None), (None, 7), (0.4, 2)]:
        found = corpus.pairs(threshold, k).positions
        for row in sample:
            scores = corpus._snapshot().scorer.scores(np.full(count, row), np.arange(count))
            scores[row if k else 0 : row + 1] = 0
            expected = textbook.select([scores.tolist()], threshold, k)
            assert list(zip(*found.take(found.left == row)[1:], strict=True)) == [
                pair[1:] for pair in expected
            ]


@pytest.mark.parametrize("count", [1, 31, 32, 33, 150])
@pytest.mark.parametrize("measure", ["cosine", "euclidean"])
@pytest.mark.parametrize("shared", [True, False])
def test_matrix_of_several_panels(count, measure, shared, monkeypatch):
    monkeypatch.setattr(sparse, "_BLOCK_NANOSECONDS", 5e4)
    texts = random_texts(count, count, 400, 60)
    if not shared:
        rng = random.Random(count)
        texts = [" ".join(f"w{rng.randrange(600)}" for _ in range(rng.randrange(8))) for _ in texts]
        texts[1:8] = [" ".join(rng.choices("pqrstuvwxyz", k=20)) for _ in texts[1:8]]
    texts[-1] = texts[0]
    corpus = Corpus(texts, measure=measure, workers=3)
    matrix = corpus.matrix()
    np.testing.assert_allclose(matrix, every_score(corpus), rtol=0, atol=1e-12)
    np.testing.assert_array_equal(matrix, matrix.T)
    np.testing.assert_array_equal(corpus.matrix(np.float32), matrix.astype(np.float32))


def test_long_documents_that_all_match_score_to_the_last_bit(route):
    texts = random_texts(5, 70, 500, 900)
    corpus = Corpus(texts, weighting="log_tfidf")
    scores = every_score(corpus).tolist()
    assert list(corpus.pairs(0.05)) == textbook.select(scores, 0.05, None, "later")
    assert list(corpus.search(texts[:37], k=40)) == textbook.select(scores[:37], None, 40)


@pytest.mark.compiled
@pytest.mark.parametrize("route", INDEXED_ROUTES[1:], indirect=True)
@pytest.mark.parametrize("measure", ["cosine", "modified_cosine"])
def test_routes_agree_on_ties_copies_and_tiny_scores(route, measure):
    texts = [
        *random_texts(4, 500, 2000, 30),
        *(f"tied only{number}" for number in range(450)),
        *["the same story"] * 120,
        *(f"faint {f'loud{number} ' * 1000}" for number in range(20)),
    ]
    random.Random(0).shuffle(texts)
    corpus = Corpus(texts, measure=measure, workers=3)
    scores = every_score(corpus)
    assert 0 < scores[scores > 0].min() < 1e-6

    for threshold, k in [(None, 3), (None, 40), (0.31, None), (0.7, 2), (1e-9, None)]:
        assert_best(corpus, texts, scores, threshold, k)


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(5))
def test_outranked_copies_are_left_out_and_no_answer_changes(seed, monkeypatch):
    rng = random.Random(seed)
    texts = [
        *random_texts(seed, 60, 300, 12),
        *(" ".join(rng.sample(["thanks", "message", "reply"], 3)) for _ in range(150)),
        *(f"thanks message ticket{rng.randrange(400)} {'agent' * rng.randrange(2)}" for _ in range(450)),
        *(f"ticket{number}" for number in range(40)),
    ]
    rng.shuffle(texts)
    corpus = Corpus(texts, weighting=WEIGHTINGS[seed % 4], measure=MEASURES[seed])
    searched, plan = [], sparse.SparseScorer._plan
    monkeypatch.setattr(sparse, "_PAIRS_PER_TIED_SEARCH", 0)
    monkeypatch.setattr(ties, "_FEWEST_TIES", 32)
    monkeypatch.setattr(ties, "_TIES_PER_RARE_PAIR", 0)
    monkeypatch.setattr(
        sparse.SparseScorer, "_plan", lambda *args: searched.append(len(args[2])) or plan(*args)
    )
    scores = every_score(corpus)
    for threshold, k in [(None, 1), (None, 6), (0.2, 3)]:
        assert_best(corpus, texts, scores, threshold, k)
    assert max(searched) < len(texts) / 2


@pytest.mark.compiled
@pytest.mark.parametrize(("template_words", "is_tied"), [(1, False), (300, True)])
def test_documents_are_left_out_only_if_queries_meet_ties(template_words, is_tied):
    template = " ".join(f"word{number}" for number in range(template_words))
    scorer = (
        Corpus([f"{template} ticket{number // 8}" for number in range(400)], weighting="tf")
        ._snapshot()
        .scorer
    )
    documents, limits = scorer.documents, scorer._limits(None, 3, "others")
    search = ties.TiedSearch(documents, documents, scorer.frequencies, limits, scorer.weigh, scorer._find)
    assert len(search.outranked()) == (396 if is_tied else 0)


@pytest.mark.compiled
@pytest.mark.parametrize("route", [*INDEXED_ROUTES, "fine product"], indirect=True)
def test_giant_documents(route):
    texts = random_texts(6, 280, 3000, 25)
    padding = " ".join(f"filler{number}" for number in range(9000))
    texts[5] = texts[270] = f"{' '.join(texts)} {padding}"
    texts[100] = " ".join(texts[101:250])
    corpus = Corpus(texts, workers=2)
    scores = every_score(corpus)
    for threshold, k in [(None, 2), (None, 30), (0.02, None), (0.9, None)]:
        assert_best(corpus, texts, scores, threshold, k)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("short_run", [1, 7, 512])
def test_groups_follow_the_rule(seed, short_run, monkeypatch):
    monkeypatch.setattr(_clustering, "_SHORT_RUN", short_run)
    texts = random_texts(seed, 70, 12, 6)
    corpus = Corpus(texts, weighting="binary", measure=MEASURES[seed])
    contents = [set(corpus.tokenizer(text)) for text in texts]
    scores = every_score(corpus).tolist()
    for threshold in (0, 0.3, 0.5, 0.8, 1):
        assert corpus.groups(threshold) == textbook.groups(scores, threshold, contents)


def test_groups_do_not_chain():
    assert Corpus(["p q", "q r", "r s"], weighting="tf").groups(0.5) == [[0, 1]]


@pytest.mark.compiled
def test_many_copies_form_one_group():
    assert Corpus(["same old story"] * 100_000).groups(0.9) == [list(range(100_000))]


def test_real_articles_agree_with_scikit_learn(data_dir):
    import gzip
    import json

    from sklearn.feature_extraction.text import TfidfVectorizer

    with gzip.open(data_dir / "reuters21578.jsonl.gz", "rt") as lines:
        texts = [json.loads(next(lines))["text"] for _ in range(300)]
    corpus = Corpus(texts)
    theirs = TfidfVectorizer(analyzer=corpus.tokenizer).fit_transform(texts)
    expected = (theirs @ theirs.T).toarray()
    np.testing.assert_allclose(corpus.matrix(), expected, rtol=0, atol=1e-12)
    assert len(corpus.pairs(0.3)) == np.triu(expected >= 0.3, 1).sum()
