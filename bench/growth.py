"""Runs the public calls at a usual size and at ten times that, on input of four shapes.

    python bench/growth.py [WORD...]

It prints how the processor time grew, and fails if that is more than the job explains. With words, it runs
only the calls whose names hold one.
"""

import multiprocessing
import random
import sys
import tempfile
import time
import warnings
from pathlib import Path

import polars as pl
from datasets import load, misspelt

import textsim
from textsim import Corpus, StringIndex
from textsim.cli import main
from textsim.linkage import fuzzy_group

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
    }


def table(names):
    return pl.DataFrame({"name": names})


def command(name, items, *options):
    with tempfile.TemporaryDirectory() as folder:
        pl.DataFrame({"text": items, "other": items}).write_ndjson(source := Path(folder, "in.jsonl"))
        output = str(Path(folder, "out.jsonl"))
        assert main([*name.split(), str(source), "-o", output, *options]) == 0


def saved_and_loaded(texts):
    with tempfile.TemporaryDirectory() as folder:
        Corpus(texts, keep_text=True).save(path := Path(folder, "saved"))
        Corpus.load(path).search(texts[0])


def explained(texts):
    corpus = Corpus(texts, keep_text=True)
    list(corpus.explain_each([(row, row + 1, 0.5) for row in range(0, len(texts) - 1, 10)]))


# Name: the call, and the growth that its job allows.
NAME_CALLS = {
    "distances": (lambda names: textsim.distances(names, names[1:] + names[:1]), QUADRATIC),
    "ignore": (lambda names: StringIndex(names, ignore="case,accents,punctuation,order"), LINEAR),
    "StringIndex.search": (lambda names: StringIndex(names).search(names, k=1, threshold=0.9), LINEAR),
    "StringIndex.pairs": (lambda names: StringIndex(names).pairs(0.9, k=3), LINEAR),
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
    "textsim score": (lambda names: command("score", names, "--columns", "text", "other"), LINEAR),
    "textsim match": (lambda names: command("match", names), LINEAR),
}
TEXT_CALLS = {
    "Corpus.vectors": (lambda texts: Corpus(texts).vectors(), LINEAR),
    "Corpus.search": (lambda texts: Corpus(texts).search(texts[:100]), LINEAR),
    "Corpus.pairs": (lambda texts: Corpus(texts).pairs(0.9, k=3), LINEAR),
    "Corpus.groups": (lambda texts: Corpus(texts).groups(0.9), LINEAR),
    "Corpus.groups by phrase": (lambda texts: Corpus(texts, measure="phrase").groups(0.9), LINEAR),
    "Corpus.explain_each": (explained, LINEAR),
    "Corpus.save": (saved_and_loaded, LINEAR),
    "near_duplicates": (textsim.near_duplicates, LINEAR),
    "find_copies": (textsim.find_copies, LINEAR),
    "textsim uniq": (lambda texts: command("uniq", texts, "--text-column", "text"), LINEAR),
}


def seconds(call, items):
    """Processor time, in a fork that is ended if it takes too long. A refusal counts as an answer."""
    context = multiprocessing.get_context("fork")
    spent = context.Value("d", TIMEOUT_SECONDS)

    def run():
        warnings.simplefilter("ignore")
        sys.stderr = tempfile.TemporaryFile("w")  # noqa: SIM115
        call(items[-10:])  # imports
        start = time.process_time()
        try:
            call(items)
        except Exception as error:
            print(f"  {error!r:.100}", flush=True)
        spent.value = time.process_time() - start

    process = context.Process(target=run)
    process.start()
    process.join(TIMEOUT_SECONDS)
    process.kill()
    return spent.value


def report(words):
    too_fast = []
    for calls, kind, count in [(NAME_CALLS, "companies", 5000), (TEXT_CALLS, "documents", 1000)]:
        small, large = shapes(load(kind), count), shapes(load(kind), FACTOR * count)
        for name, (call, allowed) in calls.items():
            for shape in small if not words or any(word in name for word in words) else []:
                before, after = seconds(call, small[shape]), seconds(call, large[shape])
                growth = after / max(before, SHORTEST_SECONDS)
                failed = growth > allowed or after == TIMEOUT_SECONDS
                print(
                    f"{name:28} {shape:9} {before:7.3f} s {after:7.3f} s {growth:5.0f}×{' !' * failed}",
                    flush=True,
                )
                too_fast += [name] * failed
    return len(too_fast)


if __name__ == "__main__":
    sys.exit(report(sys.argv[1:]) > 0)
