"""Documents unlike those of the targets: few, many, long, short, repeated, and in other scripts."""

import random
import string
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import Stemmer
from document_peers import keeping_numbers, same_neighbours, same_pairs, same_vectors, vectorizer
from sklearn.feature_extraction.text import TfidfVectorizer
from sp_matmul_rs import sp_matmul_topn

from textsim import Corpus, Tokenizer

CYRILLIC = "абцдефгхийклмнопярстувшжыз"
LETTERS = str.maketrans(dict.fromkeys(string.punctuation, " "))


def han(count):
    """Characters by Zipf's law, in clauses of twelve."""
    rng, characters = random.Random(1), [chr(0x4E00 + rank) for rank in range(3000)]
    weights = np.cumsum(1 / np.arange(5, 3005)).tolist()
    return [
        " ".join("".join(rng.choices(characters, cum_weights=weights, k=12)) for _ in range(25))
        for _ in range(count)
    ]


def snippets(texts, count):
    rng, words = random.Random(1), " ".join(texts).split()
    return [" ".join(words[at : at + 8]) for at in rng.choices(range(len(words)), k=count)]


KINDS = {
    "10 documents": lambda texts: texts[:10],
    "100 documents": lambda texts: texts[:100],
    "10,000 documents in Cyrillic letters": lambda texts: [
        text.lower().translate(str.maketrans(string.ascii_lowercase, CYRILLIC)) for text in texts[:10_000]
    ],
    "10,000 documents with accents and emoji": lambda texts: [
        text.replace("ed ", "é ").replace(" in ", " 🍵 ") for text in texts[:10_000]
    ],
    "3,000 documents of random Han": lambda _: han(3000),
    "250 copies of 40 documents": lambda texts: texts[:40] * 250,
    "800 texts of 40 documents each": lambda texts: [
        " ".join(texts[at : at + 40]) for at in range(0, 16_000, 20)
    ],
    "80 texts of 400 documents each": lambda texts: [
        " ".join(texts[at : at + 400]) for at in range(0, 16_000, 200)
    ],
    "10,000 texts of eight words": lambda texts: snippets(texts, 10_000),
}


@pytest.fixture(scope="module")
def texts(dataset):
    """Without punctuation, so that scikit-learn's own pattern finds the same words as we do."""
    return [text.translate(LETTERS) for text in dataset("documents")]


@pytest.mark.parametrize("kind", KINDS)
def test_texts_to_neighbours(race, texts, kind):
    texts = KINDS[kind](texts)

    def peer():
        model = TfidfVectorizer(token_pattern=r"(?=(\w\w))") if "Han" in kind else vectorizer()
        rows = model.fit_transform(texts)
        return sp_matmul_topn(rows, rows.T.tocsr(), 11, sort=True)

    race(
        f"from text to 10 neighbours, {kind}",
        lambda: keeping_numbers(texts).pairs(k=10),
        {"scikit-learn and sp_matmul_rs": peer},
        target=1,
        agree=same_neighbours,
        rounds=20 if len(texts) <= 100 and "each" not in kind else 2,
    )


def test_long_texts_that_all_match(race, texts):
    texts = KINDS["800 texts of 40 documents each"](texts)
    rows = Corpus(texts).vectors(normalize=True)
    rows.sort_indices()

    race(
        "all pairs at 0.1 of 800 texts of 40 documents each",
        lambda corpus: corpus.pairs(0.1),
        {"sp_matmul_rs": partial(sp_matmul_topn, rows, rows.T.tocsr(), 800, threshold=0.1, sort=True)},
        target=1,
        agree=same_pairs,
        fresh=lambda: Corpus(texts, workers=1),
        rounds=3,
    )


@pytest.mark.parametrize(
    ("source", "holder"), [("a list", list), ("pandas", pd.Series), ("polars", pl.Series)]
)
def test_a_million_short_texts(race, texts, source, holder):
    many = holder(snippets(texts, 1_000_000))
    race(
        f"a million texts of eight words to TF-IDF vectors, from {source}",
        lambda: keeping_numbers(many).vectors(normalize=True),
        {"scikit-learn": lambda: vectorizer().fit_transform(many)},
        target=1,
        agree=same_vectors,
        rounds=1,
    )


def test_stemming(race, texts):
    words, stemmer = vectorizer().build_analyzer(), Stemmer.Stemmer("english")
    model = TfidfVectorizer(analyzer=lambda text: stemmer.stemWords(words(text)))
    race(
        "10,000 texts to TF-IDF vectors of stems",
        lambda: keeping_numbers(texts[:10_000], stem="english").vectors(normalize=True),
        {"scikit-learn and PyStemmer": lambda: model.fit_transform(texts[:10_000])},
        target=1,
        agree=same_vectors,
        rounds=3,
    )


@pytest.mark.parametrize("kind", ["documents", "texts of eight words"])
def test_one_text_at_a_time(race, texts, kind):
    texts = texts[:2000] if kind == "documents" else snippets(texts, 2000)
    ours, theirs = Tokenizer(keep_numbers=True), vectorizer().build_analyzer()
    race(
        f"2,000 calls of a Tokenizer on {kind}",
        lambda: list(map(ours, texts)),
        {"scikit-learn": lambda: list(map(theirs, texts))},
        target=1,
        agree=lambda ours, theirs: ours == theirs,
    )
