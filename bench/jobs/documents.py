"""Documents: few, many, long, short, repeated, and in other scripts."""

import itertools
import random
import string
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from datasets import load
from samples import many_texts

from jobs import job, new_folder
from textsim import Corpus, Tokenizer, document_similarity

CYRILLIC = "абцдефгхийклмнопярстувшжыз"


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
    "all documents": lambda texts: texts,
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


@job("From text to 10 neighbours, {}, workers={}", *((kind, 1) for kind in KINDS), ("all documents", 2))
def neighbours(kind, workers):
    texts = KINDS[kind](load("documents"))
    return lambda: Corpus(texts, workers=workers).pairs(k=10)


@job(
    "From text to all pairs, {} by {} at {}",
    ("all documents", "cosine", 0.8),
    ("all documents", "jaccard", 0.5),
    ("all documents", "phrase", 0.5),
    ("800 texts of 40 documents each", "cosine", 0.1),
)
def pairs(kind, measure, threshold):
    texts = KINDS[kind](load("documents"))
    return lambda: Corpus(texts, measure=measure, workers=1).pairs(threshold)


@job("Matrix of 2,000 documents")
def matrix():
    return lambda: Corpus(load("documents")[:2000], workers=1).matrix()


@job("200 single queries by {}", ("cosine",), ("phrase",))
def single_queries(measure):
    texts = load("documents")
    corpus = Corpus(texts, measure=measure, workers=1)
    return lambda: [corpus.search(query) for query in texts[:200]]


@job(
    "A million texts of eight words to vectors, from {}",
    ("a list", list),
    ("pandas", pd.Series),
    ("polars", pl.Series),
)
def short_texts(_, container):
    texts = container(snippets(load("documents"), 1_000_000))
    return lambda: Corpus(texts, workers=1).vectors(normalize=True)


@job("10,000 texts to vectors of stems")
def stemming():
    texts, tokenizer = load("documents")[:10_000], Tokenizer(stem="english")
    return lambda: Corpus(texts, tokenizer=tokenizer, workers=1).vectors(normalize=True)


@job("2,000 calls of a Tokenizer on documents")
def tokenizer_calls():
    tokenizer, texts = Tokenizer(), load("documents")[:2000]
    return lambda: list(map(tokenizer, texts))


@job("200 calls of document_similarity")
def two_documents():
    texts = load("documents")
    return lambda: list(map(document_similarity, texts[:200], texts[200:400]))


@job("Load a saved corpus by {}, keep_text={}", ("cosine", False), ("phrase", False), ("phrase", True))
def load_saved(measure, keep_text):
    Corpus(load("documents"), measure=measure, keep_text=keep_text).save(path := new_folder() / "saved")
    return partial(Corpus.load, path, workers=1)


@job("Add one document to 100,000 and search by {}", ("cosine",), ("phrase",))
def add_and_search(measure):
    texts, ids = load("documents"), itertools.count(100_000)
    corpus = Corpus(many_texts(100_000), measure=measure, workers=1)
    corpus.search(texts[:20])

    def call():
        corpus.add_content(next(ids), texts[0])
        return corpus.search(texts[1])

    return call


@job("Add 2,000 documents one at a time")
def add_one_at_a_time():
    def call():
        corpus = Corpus(workers=1)
        for id, text in enumerate(load("documents")[:2000]):
            corpus.add_content(id, text)
        return corpus.search("oil prices")

    return call
