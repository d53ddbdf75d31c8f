"""What has a limit rather than a peer: small calls, memory, the delay after Ctrl-C, and importing."""

import _thread
import itertools
import pickle
import signal
import sys
import threading
import time
import timeit
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from datasets import load
from input_files import write_bundle
from samples import many_texts, million_names, some, typos
from whole_commands import python

import textsim
from textsim import Corpus, StringIndex, Tokenizer

# Runs a command from a small process, since a child starts with its parent's record of memory.
PEAK_KILOBYTES = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux reports it")


def slowest(calls, measure):
    """The largest measurement. Prints them all, which pytest shows on a miss or with -s."""
    measured = {name: measure(call) for name, call in calls.items()}
    print(*(f"{name}: {value:.3g} s" for name, value in measured.items()), sep="\n")
    return max(measured.values())


def seconds_a_call(call):
    return min(timeit.repeat(call, number=100, repeat=7)) / 100


def test_small_calls(limit):
    names = some(load("names"), 10)
    slips = typos(names, 10)
    arrays = [np.array(side, dtype=object) for side in (names, slips)]
    calls = {
        "edits": lambda: textsim.edits(names[0], names[1]),
        "distances": lambda: textsim.distances(names, slips),
        "distances from NumPy": lambda: textsim.distances(*arrays),
        "distances ignoring case": lambda: textsim.distances(names, slips, ignore="case"),
        "distance_matrix": lambda: textsim.distance_matrix(names, slips),
        "similarity_matrix": lambda: textsim.similarity_matrix(names, slips, measure="jaro_winkler"),
        "best match": lambda: StringIndex(names).search(slips[0], k=1),
        "join": lambda: StringIndex(names).search(slips, threshold=0.8),
        "groups": lambda: StringIndex(names[:5] + slips[:5]).groups(0.8),
        "find": lambda: textsim.find(slips[0], " ".join(names), max_distance=2, ignore="case"),
        "complete": partial(StringIndex(names).complete, slips[0][:5]),
        "Tokenizer": partial(Tokenizer(), " ".join(names)),
    }
    job = f"A call on ten short strings or fewer, the slowest of {len(calls)} kinds"
    limit(job, slowest(calls, seconds_a_call), 50e-6, "s")


def test_small_calls_on_documents(limit):
    texts = [" ".join(text.split()[:12]) for text in some(load("documents"), 10)]
    calls = {
        "Corpus.search": partial(Corpus(texts).search, texts[0]),
        "document_similarity": partial(textsim.document_similarity, texts[0], texts[1]),
    }
    job = "`Corpus.search` or `document_similarity` on texts of twelve words, the slower"
    limit(job, slowest(calls, seconds_a_call), 50e-6, "s")


def test_small_calls_with_data_frames(limit):
    names, calls = some(load("names"), 10), {}
    for library, make in (("pandas", pd.DataFrame), ("polars", pl.DataFrame), ("Arrow", pa.table)):
        left, right = make({"name": typos(names, 10), "order": range(10)}), make({"name": names})
        calls[f"distances from {library}"] = partial(textsim.distances, left["name"], right["name"])
        calls[f"fuzzy_join of {library}"] = partial(textsim.fuzzy_join, left, right, "name", threshold=0.8)
    job = f"A call on data frames of ten rows, the slowest of {len(calls)} kinds"
    limit(job, slowest(calls, seconds_a_call), 1e-3, "s")


def test_small_calls_of_the_model(limit):
    names = some(load("names"), 10)
    left, right = (pd.DataFrame({"name": side}) for side in (typos(names, 10), names))
    calls = {"link": partial(textsim.link, left, right), "dedupe": partial(textsim.dedupe, left)}
    limit("`link` or `dedupe` on ten rows, the slower", slowest(calls, seconds_a_call), 1e-3, "s")


def peak_bytes(*arguments, input=None):
    return int(python("-c", PEAK_KILOBYTES, *arguments, input=input)) * 1024


def peak_bytes_of_call(call, strings):
    code = f"import pickle, sys, textsim; strings = pickle.load(sys.stdin.buffer); textsim.{call}"
    return peak_bytes("-c", code, input=pickle.dumps(strings))


@on_linux
def test_memory_of_a_self_join(limit):
    peak = peak_bytes_of_call("StringIndex(strings, workers=2).pairs(0.9)", million_names())
    limit("Memory for all pairs of a million names at 0.9", peak, 1e9, "bytes")


@on_linux
def test_memory_of_neighbours(limit):
    peak = peak_bytes_of_call("Corpus(strings, workers=2).pairs(k=10)", many_texts(200_000))
    limit("Memory for 10 neighbours of each of 200,000 documents", peak, 1e9, "bytes")


@on_linux
def test_memory_and_growth_of_deleting_pages(limit, tmp_path):
    bundle, seconds = tmp_path / "bundle.pdf", {}
    options = ["--delete", tmp_path / "clean.pdf", "--force", "--workers", 2]
    for count in (10, 1200, 12_000):  # the first fills the cache of bytecode
        write_bundle(bundle, count, one_page_often=True)
        start = time.perf_counter()
        largest = peak_bytes("-m", "textsim", "pages", bundle, *options)
        seconds[count] = time.perf_counter() - start
    assert seconds[12_000] < 12 * seconds[1200]
    limit(
        "Memory for deleting the duplicates of 12,000 pages, as three times the largest process",
        3 * largest,
        1e9,
        "bytes",
    )


def delay_after_ctrl_c(call, wait):
    """Zero if the call ends before `wait` seconds."""
    timer = threading.Timer(wait, _thread.interrupt_main)
    start = time.perf_counter()
    try:
        timer.start()
        call()
        timer.cancel()
        timer.join()
    except KeyboardInterrupt:
        return time.perf_counter() - start - wait
    return 0


def test_ctrl_c(limit):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start by ignoring it
    texts, names = many_texts(200_000), list(itertools.islice(itertools.cycle(load("names")), 1_000_000))
    book, other = " ".join(texts[:1000]), " ".join(texts[1000:2000])
    corpus, index = Corpus(texts), StringIndex(names)
    calls = {
        "Corpus": partial(Corpus, texts),
        "Corpus of one text": partial(Corpus, [" ".join(texts)]),
        "Corpus of n-grams": partial(Corpus, names, tokenizer=Tokenizer(char_ngrams=3)),
        "document neighbours": partial(corpus.pairs, k=10),
        "document pairs": partial(corpus.pairs, 0.7),
        "document groups": partial(corpus.groups, 0.7),
        "document matrix": Corpus(texts[:20_000]).matrix,
        "phrase pairs": partial(Corpus(texts[:50_000], measure="phrase").pairs, 0.5),
        "find_copies": partial(textsim.find_copies, texts[:50_000]),
        "near_duplicates": partial(textsim.near_duplicates, texts),
        "StringIndex": partial(StringIndex, names, ignore=["case", "order"]),
        "string pairs": partial(index.pairs, 0.7, 3),
        "string groups": partial(index.groups, 0.8),
        "one query's 8,000,000 matches": partial(
            StringIndex(million_names() * 8).search, "Edinborough", threshold=0
        ),
        "string matrix": partial(textsim.distance_matrix, texts[:3000]),
        "distances": partial(textsim.distances, texts, texts[::-1]),
        "levenshtein": partial(textsim.levenshtein, book, other),
        "jaro_winkler": partial(textsim.jaro_winkler, book, other),
        "edits": partial(textsim.edits, book, other),
        "dedupe": partial(textsim.dedupe, pd.DataFrame({"name": million_names()})),
    }
    worst = slowest(
        calls, lambda call: max(delay_after_ctrl_c(call, wait) for wait in (0.03, 0.15, 0.4, 0.8))
    )
    limit(f"The delay after Ctrl-C, the longest of {len(calls)} kinds of long call", worst, 1, "s")


def test_import_time(limit):
    code = (
        "import time, numpy; start = time.perf_counter(); import textsim; print(time.perf_counter() - start)"
    )
    limit("`import textsim`, after NumPy", min(float(python("-c", code)) for _ in range(7)), 0.03, "s")
