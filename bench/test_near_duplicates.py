"""`near_duplicates` beside MinHash, and the memory of `textsim uniq`."""

import os
import timeit

import duplicate_sets
import numpy as np
import pytest
from test_limits import on_linux, peak_bytes

from textsim import near_duplicates

os.environ["RAYON_NUM_THREADS"] = "1"  # read when rensa first runs

COUNT = 100_000


def shingles(text):
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], words[3:], words[4:], strict=False))) or [text]


def flagged_by_rensa(texts):
    """Its quickest way: it keeps punctuation, flags every text that shares a band, and checks none."""
    from rensa import RMinHash, RMinHashLSH

    digests = RMinHash.digest_matrix_from_token_sets(map(shingles, texts), 128, 1)
    return np.array(RMinHashLSH(0.8, 128, 8).query_duplicate_flags_matrix_one_shot(digests))


def flags_most_dropped(ours, flags):
    return bool(ours.keep.sum() > len(flags) - 10 or flags[~ours.keep].mean() > 0.7)


@pytest.mark.parametrize(
    ("make", "kind", "target"),
    [
        (duplicate_sets.prose, "documents", 4),
        (duplicate_sets.many_copies, "documents, of which 40% are copies", 2),
        (duplicate_sets.shared_paragraphs, "documents made of the same 200 paragraphs", 1),
    ],
    ids=["prose", "copies", "paragraphs"],
)
def test_beside_minhash(race, make, kind, target):
    texts = make(COUNT)
    race(
        f"Near-duplicates among {COUNT:,} {kind}",
        lambda: near_duplicates(texts, workers=1),
        {"rensa, with its shingling": lambda: flagged_by_rensa(texts)},
        target=target,
        agree=flags_most_dropped,
        in_readme=make is duplicate_sets.prose,
        rounds=3,
    )


def test_two_cores(race):
    texts = duplicate_sets.prose(COUNT)
    race(
        f"Near-duplicates among {COUNT:,} documents, on two cores",
        lambda: near_duplicates(texts, workers=2),
        {"textsim on one": lambda: near_duplicates(texts, workers=1)},
        target=1.7,
        agree=np.array_equal,
        rounds=9,
    )


def seconds(texts):
    return min(timeit.repeat(lambda: near_duplicates(texts, workers=1), number=1, repeat=3))


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (duplicate_sets.copies_of_one, "copies of one text, each with a word changed"),
        (duplicate_sets.form_letters, "form letters that just miss the threshold"),
    ],
    ids=["copies", "letters"],
)
def test_linear_time(limit, make, kind):
    texts = make(COUNT)
    most = 6 * seconds(texts[: COUNT // 4])
    limit(f"Near-duplicates among {COUNT:,} {kind}", seconds(texts), most, "s")


def test_one_word_a_million_times(limit):
    limit("Near-duplicates of one word repeated a million times", seconds(["word " * 10**6] * 2), 0.1, "s")


@on_linux
def test_memory_of_a_large_file(limit, tmp_path):
    path = tmp_path / "large.jsonl"
    try:
        duplicate_sets.write_pairs(path, 2 * 10**9)
        peak = peak_bytes("-m", "textsim", "uniq", path, "-o", tmp_path / "kept.jsonl", "--workers", 2)
    finally:
        for each in tmp_path.iterdir():
            each.unlink()
    limit("Memory for `textsim uniq` on 2 GB of JSON Lines, of which half are copies", peak, 1.5e9, "bytes")
