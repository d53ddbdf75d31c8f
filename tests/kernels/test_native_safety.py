"""The kernels under fork, spawn, threads, Ctrl-C, scarce memory and repetition."""

import _thread
import ctypes
import gc
import multiprocessing
import os
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import textsim
from textsim import Corpus, StringIndex, Tokenizer

pytestmark = pytest.mark.compiled
on_glibc = pytest.mark.skipif(
    sys.platform != "linux" or os.environ.get("TEXTSIM_SANITIZE") == "1",
    reason="needs Linux's own allocator",
)


def sample(count, words, seed=0):
    rng = random.Random(seed)
    vocabulary = ["".join(rng.choices("abcdefgé", k=rng.randint(3, 7))) for _ in range(400)]
    return [" ".join(rng.choices(vocabulary, k=words)) for _ in range(count)]


def scores(matches):
    return matches.score


JOBS = {
    "neighbours": lambda size: scores(Corpus(sample(size, 12), workers=2).pairs(k=3)),
    "threshold": lambda size: scores(Corpus(sample(size, 3), workers=2).pairs(0.6)),
    "queries": lambda size: scores(Corpus(sample(size, 12), workers=2).search(sample(20, 5))),
    "document matrix": lambda size: Corpus(sample(size // 4, 12), workers=2).matrix(),
    "phrases": lambda size: scores(Corpus(sample(size, 6), measure="phrase", workers=2).pairs(k=1)),
    "n-grams": lambda size: Corpus(sample(size, 4), tokenizer=Tokenizer(char_ngrams=3)).vectors().data,
    "rows": lambda size: textsim.distances(pa.array(sample(size, 3)), sample(size, 9, 1), ignore=["case"]),
    "string matrix": lambda size: textsim.similarity_matrix(sample(size // 4, 2), workers=2),
    "index": lambda size: scores(StringIndex(sample(size, 2), ignore=["accents"], workers=2).pairs(0.7)),
    "dedupe": lambda size: textsim.dedupe(pa.table({"name": sample(size, 2)}), workers=2)["group"],
    "long pair": lambda size: len(textsim.edits(*sample(2, size // 2))),
}


def run_all():
    return [float(np.asarray(job(1200)).sum()) for job in JOBS.values()]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_child_process_gets_the_same_answers(method):
    expected = run_all()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(run_all).get(300) == expected


def test_threads_share_a_corpus_and_an_index():
    texts = sample(1500, 4)

    def ask(searched, _):
        return [
            list(each.pairs(0.6)) + list(each.pairs(k=2)) + list(each.search(texts[:9])) for each in searched
        ]

    def fresh():
        return Corpus(texts), Corpus(texts, measure="phrase"), StringIndex(texts)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(partial(ask, fresh()), range(4))) == [ask(fresh(), 0)] * 4


LONG_CALLS = {
    "phrases": lambda: partial(Corpus(sample(50_000, 12), measure="phrase", workers=2).pairs, k=10),
    "neighbours": lambda: partial(Corpus(sample(1000, 30) * 200, workers=2).pairs, k=10),
    "threshold": lambda: partial(Corpus(sample(200_000, 6), workers=2).pairs, 0.6, 2),
    "string matrix": lambda: partial(textsim.distance_matrix, sample(2000, 200), workers=2),
    "one pair": lambda: partial(textsim.levenshtein, *sample(2, 300_000)),
    "one row": lambda: partial(textsim.distances, sample(2, 300_000), sample(2, 300_000, 1), workers=2),
    "edits": lambda: partial(textsim.edits, *sample(2, 300_000)),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_long_call(name):
    call, threads = LONG_CALLS[name](), threading.active_count()
    timer = threading.Timer(0.2, _thread.interrupt_main)
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        call()
    timer.join()
    # Unstopped, each needs many times this. The benchmarks measure the delay itself.
    assert time.process_time() - start < 3
    assert threading.active_count() == threads


class HeapUse(ctypes.Structure):
    _fields_ = [(f"field{number}", ctypes.c_size_t) for number in range(10)]


def bytes_in_use():
    report = getattr(ctypes.CDLL(None), "mallinfo2", None) or pytest.skip("needs glibc 2.33")
    report.restype = HeapUse
    gc.collect()
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    use = report()
    return use.field4 + use.field7, sys.getallocatedblocks()


@on_glibc
@pytest.mark.parametrize("name", JOBS)
def test_repeated_calls_leak_nothing(name):
    readings = []
    for _ in range(4):
        for _ in range(5):
            JOBS[name](1100)
        readings.append(bytes_in_use())
    # A leak shows in every round, where a cache fills once.
    least_growth = np.diff(readings, axis=0).min(axis=0)
    assert least_growth[0] < 2000 and least_growth[1] < 5


def run_with_less_and_less_memory():
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    texts, names, pair = sample(5000, 12), sample(20_000, 2), sample(2, 8000)
    calls = [
        lambda: len(Corpus(texts, workers=1).pairs(k=3)),
        lambda: len(Corpus(texts, workers=1).pairs(0.6)),
        lambda: len(Corpus(texts, measure="phrase", workers=1).search(texts[:50])),
        lambda: Corpus(texts[:700], workers=1).matrix().sum(),
        lambda: len(StringIndex(names, ignore=["accents"], workers=1).pairs(0.9)),
        lambda: textsim.distance_matrix(names[:20], names, workers=1).sum(),
        lambda: len(textsim.edits(*pair)),
    ]
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    for call in calls:
        expected, spare, failures = call(), 100_000, 0
        while True:
            size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + spare, hard))
            try:
                assert call() == expected
                break
            except MemoryError:
                spare, failures = spare * 3 // 2, failures + 1
            finally:
                resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
        print(failures)


@on_glibc
def test_running_out_of_memory_is_a_memory_error():
    # The threshold makes malloc give freed arrays back, so that the limit binds at once.
    environment = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "16384"}
    done = subprocess.run([sys.executable, __file__], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == 7 and "0" not in done.stdout.split()


if __name__ == "__main__":
    run_with_less_and_less_memory()


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_product_is_freed_when_it_is_part_of_a_cycle(monkeypatch):
    """The collector clears an object's Python attributes before its memory is freed."""
    from textsim.documents.scorers import sparse

    made, multiply = [], sparse.multiply
    monkeypatch.setattr(sparse, "multiply", lambda *given: multiply(*given) or made.append(given[0]))
    Corpus(sample(3000, 12), workers=1).pairs(k=3)
    assert made
    cycle = [made.pop()]
    cycle.append(cycle)
    del cycle
    gc.collect()
