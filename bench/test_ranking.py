"""BM25 beside bm25s with numba, on one thread, and searches of a corpus that grows between them."""

import gc
import random
import time
from functools import cache, partial
from itertools import islice, pairwise

import bm25s
import numpy as np
import pytest
from corpora import CORPORA, corpus

from textsim import Corpus, Tokenizer
from textsim.text.inputs import read_texts
from textsim.text.tokenizer import to_sequences

DOCUMENTS, QUERIES, SINGLES, TURNS = 100_000, 1000, 400, 1000
SHARE = 0.1  # of the documents, which the peer indexes where that is timed


def run_of(words, most, rng):
    start = rng.randrange(max(len(words) - most, 0) + 1)
    return words[start : start + most]


def peer_terms(queries):
    """It needs no stop list here, since it skips the words that its index lacks."""
    return bm25s.tokenize(queries, stopwords=None, return_ids=False, show_progress=False)


@cache
def collection(name):
    """Documents that each join passages of two of a corpus's texts, and queries of 3 to 12 words in a row."""
    rng, texts = random.Random(1), [words for text in corpus(name) if (words := text.split())]
    documents = []
    for number in range(DOCUMENTS):
        other = rng.choice(texts)
        added = run_of(other, min(len(other) // 3 + 1, 50), rng)
        documents.append(" ".join(run_of(texts[number % len(texts)], 150, rng) + added))
    tokenizer = Tokenizer(stop_words="russian" if name == "Cyrillic" else "english")
    runs = (run_of(rng.choice(texts), rng.randint(3, 12), rng) for _ in range(5 * QUERIES))
    queries = (" ".join(word for word in run if word.isalpha() and len(word) > 1) for run in runs)
    alike = (
        query
        for query in queries
        if tokenizer(query) and [Tokenizer(stop_words=None)(query)] == peer_terms(query)
    )
    gc.freeze()
    return documents, list(islice(alike, QUERIES)), tokenizer


def own_index(name):
    documents, _, tokenizer = collection(name)
    indexed = Corpus(documents, tokenizer=tokenizer, workers=1)
    indexed.search("", rank="bm25")
    return indexed


def peer_index(tokenized):
    index = bm25s.BM25(k1=1.2, b=0.75, backend="numba")
    index.index(tokenized, show_progress=False)
    return index


@cache
def both_indexes(name):
    """The peer gets our terms, so that the scores can be compared."""
    documents, _, tokenizer = collection(name)
    (offsets, terms), names = to_sequences(tokenizer, read_texts(documents, "documents", None).plain)
    rows = [terms[start:stop].tolist() for start, stop in pairwise(offsets.tolist())]
    return own_index(name), peer_index((rows, {term: number for number, term in enumerate(names)}))


def test_index(race):
    def case(name):
        documents, _, tokenizer = collection(name)
        share, stop_words = documents[:: round(1 / SHARE)], sorted(tokenizer.stop_words.lists[0])

        def agree(ours, theirs):
            words = set(filter(str.isalpha, theirs.vocab_dict))  # the two cut identifiers differently
            return len(words & set(ours.terms)) > 0.85 * len(words)

        def peer():
            return peer_index(bm25s.tokenize(share, stopwords=stop_words, show_progress=False))

        return {
            "ours": partial(own_index, name),
            "peers": {"bm25s": peer},
            "agree": agree,
            "peer_share": SHARE,
        }

    cases = {name: case(name) for name in CORPORA}
    race.worst(f"BM25: index {DOCUMENTS:,} documents", cases, target=8, rounds=1)


def search_case(name, batches_of):
    (ours, theirs), batches = both_indexes(name), batches_of(collection(name)[1])

    def peer():
        return [theirs.retrieve(peer_terms(each), k=10, n_threads=1, show_progress=False) for each in batches]

    def agree(found, retrieved):
        scores = np.concatenate([result.scores.ravel() for result in retrieved])
        np.testing.assert_allclose(
            np.concatenate([each.score for each in found]), scores[scores > 0], rtol=1e-4
        )

    return {
        "ours": lambda: [ours.search(each, rank="bm25") for each in batches],
        "peers": {"bm25s": peer},
        "agree": agree,
    }


def test_batch(race):
    cases = {name: search_case(name, lambda queries: [queries]) for name in CORPORA}
    race.worst(f"BM25: best 10 for a batch of {QUERIES:,} short queries", cases, target=3, rounds=5)


def test_single_queries(race):
    cases = {name: search_case(name, lambda queries: queries[:SINGLES]) for name in CORPORA}
    race.worst(f"BM25: best 10 for {SINGLES} short queries, one at a time", cases, target=2, rounds=5)
    both_indexes.cache_clear()


@pytest.mark.parametrize("rank", [None, "bm25"])
def test_adding_and_searching_by_turns(limit, rank):
    documents, _, tokenizer = collection("news")
    growing = Corpus(documents[:-TURNS], tokenizer=tokenizer, workers=1)
    start = time.perf_counter()
    for number, text in enumerate(documents[-TURNS:], len(growing)):
        growing.add_content(number, text)
        assert number in growing.search(text, rank=rank).right
    job = f"Add to {DOCUMENTS:,} documents and search by {'BM25' if rank else 'cosine'}, {TURNS:,} times"
    limit(job, time.perf_counter() - start, 2, "s")
