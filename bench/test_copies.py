"""Copied passages. No peer is on a package index, so these are limits."""

import timeit

from datasets import load
from samples import some

from textsim import find_copies


def test_a_whole_collection(limit):
    texts = load("documents")
    seconds = min(timeit.repeat(lambda: find_copies(texts, workers=1), number=1, repeat=3))
    limit(f"`find_copies` among {len(texts):,} documents, on one core", seconds, 3, "s")


def test_one_pair(limit):
    text = " ".join(some(load("documents"), 3000))
    pieces = [text[start : start + 10_000] for start in range(0, 1_000_000, 10_000)]
    pairs = [([piece[:7000]], [piece[6300:] + piece[:500][::-1]]) for piece in pieces]
    seconds = min(
        timeit.repeat(lambda: [find_copies(*pair, workers=1) for pair in pairs], number=1, repeat=7)
    )
    limit("`find_copies` on one pair, of 7,000 and 4,200 characters", seconds / len(pairs), 0.3e-3, "s")
