"""Runs the public calls at a usual size and at ten times that, on input of five shapes.

    python bench/growth.py [WORD...]

It prints how the processor time grew, and fails if that is more than the job explains. With words, it runs
only the calls whose names hold one.
"""

import hashlib
import multiprocessing
import random
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from datasets import load, misspelt

import textsim
from textsim import Corpus, StringIndex, Tokenizer
from textsim.cli import main
from textsim.errors import InputError, UsageError
from textsim.linkage import fuzzy_group
from textsim.sklearn import Vectorizer

FACTOR = 10
LINEAR, QUADRATIC = 3 * FACTOR, 2 * FACTOR**2  # the growth allowed; caches make large jobs slower
SHORTEST_SECONDS = 0.005  # less is too noisy to divide by
TIMEOUT_SECONDS = 60


def shapes(items, count):
    """`count` items' worth of text, in each shape."""
    plain = random.Random(1).sample(items, count)
    start = " ".join(items[:4])[: 4 * len(items[0]) + 40]
    return {
        "plain": plain,
        "copies": [items[0]] * (count // 2) + misspelt([items[0]] * (count // 2)),
        "prefixes": [f"{start} {item[: len(item) // 3 + 6]}" for item in plain],
        "giant": ["e\u0301 " + " ".join(plain), " ".join(misspelt(plain[:5]) + plain[5:]), *items[:10]],
        "numbered": [f"{items[0][:200]} {number:07}" for number in range(count)],
    }


def table(names):
    return pl.DataFrame({"name": names})


def command(start, items, *options):
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame({"text": items, "other": items}).write_ndjson(source := Path(folder, "in.jsonl"))
        output = str(Path(folder, "out.jsonl"))
        assert main([*start, str(source), "-o", output, *options]) == 0


def saved_and_loaded(texts):
    with tempfile.TemporaryDirectory() as folder:
        Corpus(texts, keep_text=True).save(path := Path(folder, "saved"))
        Corpus.load(path).search(texts[0])


def explained(texts):
    corpus = Corpus(texts, keep_text=True)
    list(corpus.explain_each([(row, row + 1, 0.5) for row in range(0, len(texts) - 1, 10)]))


def searched(measure, **limits):
    return lambda names: StringIndex(names, measure=measure).search(names, k=1, **limits)


def completed(names):
    index = StringIndex(names)
    for name in names[::5]:
        index.complete(name[:8])


def changed_by_turns(names):
    index = StringIndex([])
    for name in names:
        index.best(name, 0.9)
        if (position := index.add(name)) % 3 == 0:
            index.remove(position // 3)


def grown_by_turns(texts, rank=None):
    corpus = Corpus()
    for row, text in enumerate(texts):
        corpus.add_content(row, text)
        if row % 10 == 0:
            corpus.search(text[:200], k=3, rank=rank)


def found(texts):
    for text in texts:
        textsim.find(texts[0][5:35], text, max_distance=3, ignore="case,accents")


def embed(texts):
    """Stands for a model: equal starts give equal vectors."""
    return [np.frombuffer(hashlib.sha256(text[:500].encode()).digest(), np.int8) / 128 for text in texts]


# Name: the call, and the growth that its job allows.
NAME_CALLS = {
    "distances": (lambda names: textsim.distances(names, names[1:] + names[:1]), QUADRATIC),
    "ignore": (lambda names: StringIndex(names, ignore="case,accents,punctuation,order"), LINEAR),
    "StringIndex.search": (lambda names: StringIndex(names).search(names, k=1, threshold=0.9), LINEAR),
    "StringIndex.pairs": (lambda names: StringIndex(names).pairs(0.9, k=3), LINEAR),
    "StringIndex.pairs by edits": (lambda names: StringIndex(names).pairs(max_distance=1, k=3), LINEAR),
    **{
        f"StringIndex.search by {measure}": (searched(measure, threshold=0.9), LINEAR)
        for measure in ["damerau", "hamming", "jaro", "token_sort"]
    },
    "StringIndex.complete": (completed, LINEAR),
    "StringIndex.add": (changed_by_turns, LINEAR),
    "StringIndex.groups": (lambda names: StringIndex(names).groups(0.9), LINEAR),
    "fuzzy_join": (
        lambda names: textsim.fuzzy_join(table(names), table(names), "name", threshold=0.9),
        LINEAR,
    ),
    "fuzzy_join by ngram": (
        lambda names: textsim.fuzzy_join(table(names), table(names), "name", measure="ngram"),
        LINEAR,
    ),
    "fuzzy_group": (lambda names: fuzzy_group(table(names), "name", threshold=0.9), LINEAR),
    "link": (lambda names: textsim.link(table(names), table(misspelt(names))), LINEAR),
    "dedupe": (lambda names: textsim.dedupe(table(names)), LINEAR),
    "textsim score": (lambda names: command(["score"], names, "--columns", "text", "other"), LINEAR),
    "textsim match": (lambda names: command(["match"], names), LINEAR),
}
# These ratios have no index: a query bounds every choice, since a choice of any length may score 1.
RATIO_CALLS = {
    f"StringIndex.search by {measure}": (searched(measure, threshold=0.9), QUADRATIC)
    for measure in ["partial", "token_set", "weighted_ratio"]
}
TEXT_CALLS = {
    "Corpus.vectors": (lambda texts: Corpus(texts).vectors(), LINEAR),
    "Corpus.search": (lambda texts: Corpus(texts).search(texts[:100]), LINEAR),
    "Corpus.pairs": (lambda texts: Corpus(texts).pairs(0.9, k=3), LINEAR),
    "Corpus.groups": (lambda texts: Corpus(texts).groups(0.9), LINEAR),
    "Corpus.groups by phrase": (lambda texts: Corpus(texts, measure="phrase").groups(0.9), LINEAR),
    "Corpus.pairs by phrase": (lambda texts: Corpus(texts, measure="phrase").pairs(0.9, k=3), LINEAR),
    "Corpus.search by bm25": (lambda texts: Corpus(texts).search(texts[:100], rank="bm25"), LINEAR),
    "Corpus.add_content": (grown_by_turns, LINEAR),
    "Corpus.add_content by bm25": (lambda texts: grown_by_turns(texts, "bm25"), LINEAR),
    "Corpus.search by semantic": (
        lambda texts: Corpus(texts, measure="semantic", embed=embed).search(texts[:100]),
        LINEAR,
    ),
    "word_ngrams": (lambda texts: Corpus(texts, tokenizer=Tokenizer(word_ngrams=(1, 3))).vectors(), LINEAR),
    "Vectorizer": (lambda texts: Vectorizer().fit(texts).transform(texts), LINEAR),
    "textsim.find": (found, LINEAR),
    "textsim grep": (lambda texts: command(["grep", texts[0][5:35]], texts, "-k", "3"), LINEAR),
    "textsim search": (
        lambda texts: command(["search", texts[0][:60].replace('"', "")], texts, "--text-column", "text"),
        LINEAR,
    ),
    "Corpus.explain_each": (explained, LINEAR),
    "Corpus.save": (saved_and_loaded, LINEAR),
    "near_duplicates": (textsim.near_duplicates, LINEAR),
    "find_copies": (textsim.find_copies, LINEAR),
    "textsim uniq": (lambda texts: command(["uniq"], texts, "--text-column", "text"), LINEAR),
}
SIZES = [(NAME_CALLS, "companies", 5000), (RATIO_CALLS, "companies", 200), (TEXT_CALLS, "documents", 1000)]
# The growth allowed on one shape, where that is more.
EXCEPTIONS = {
    # Most pairs pass the threshold, so these are exact searches for the nearest strings at any distance.
    ("StringIndex.pairs", "prefixes"): QUADRATIC,
    ("StringIndex.add", "prefixes"): QUADRATIC,
    # A limit of Pass-Join: the digits are cut in two, and the root of all keys shares each half.
    ("StringIndex.pairs", "numbered"): 2 * FACTOR**1.5,
    ("StringIndex.pairs by edits", "numbered"): 2 * FACTOR**1.5,
    # Every document ties, and a single search scores each tie.
    ("Corpus.add_content", "numbered"): QUADRATIC,
    # A limit of the phrase bounds, which cannot tell texts apart that are nearly all the same.
    ("Corpus.pairs by phrase", "copies"): QUADRATIC,
    ("Corpus.pairs by phrase", "prefixes"): QUADRATIC,
}


def seconds(call, items):
    """Processor time, in a fork that is ended if it takes too long. A refusal counts, but no crash."""
    context = multiprocessing.get_context("fork")
    spent = context.Value("d", TIMEOUT_SECONDS)

    def run():
        warnings.simplefilter("ignore")
        sys.stderr = tempfile.TemporaryFile("w")  # noqa: SIM115
        call(items[-10:])  # imports
        start = time.process_time()
        try:
            call(items)
        except (UsageError, InputError, MemoryError) as error:
            print(f"  {error!r:.100}", flush=True)
        spent.value = time.process_time() - start

    process = context.Process(target=run)
    process.start()
    process.join(TIMEOUT_SECONDS)
    process.kill()
    return spent.value


def report(words):
    too_fast = []
    for calls, kind, count in SIZES:
        calls = {name: row for name, row in calls.items() if not words or any(word in name for word in words)}
        if not calls:
            continue
        small, large = shapes(load(kind), count), shapes(load(kind), FACTOR * count)
        for name, (call, allowed) in calls.items():
            for shape in small:
                before, after = seconds(call, small[shape]), seconds(call, large[shape])
                growth = after / max(before, SHORTEST_SECONDS)
                failed = growth > EXCEPTIONS.get((name, shape), allowed) or after == TIMEOUT_SECONDS
                print(
                    f"{name:36} {shape:9} {before:7.3f} s {after:7.3f} s {growth:5.0f}×{' !' * failed}",
                    flush=True,
                )
                too_fast += [name] * failed
    return len(too_fast)


if __name__ == "__main__":
    sys.exit(report(sys.argv[1:]) > 0)
