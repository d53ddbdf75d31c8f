"""What has a limit rather than a peer: memory, the delay after Ctrl-C, and the time to import."""

import _thread
import itertools
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest

import textsim
from textsim import Corpus, StringIndex, Tokenizer

NEIGHBOURS = """
import pickle, sys, time, textsim
texts = pickle.load(sys.stdin.buffer)
start = time.perf_counter()
textsim.Corpus(texts, workers=2).pairs(k=10)
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - start, int(peak) * 1024)
"""


@pytest.fixture(scope="module")
def many_texts(dataset):
    """200,000 of the usual size, each made of halves of two, so that few are copies."""
    texts, rng = dataset("documents"), random.Random(1)
    pairs = (rng.choices(texts, k=2) for _ in range(200_000))
    return [f"{first[: len(first) // 2]} {second[len(second) // 2 :]}" for first, second in pairs]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_for_neighbours(many_texts, capsys):
    output = subprocess.check_output([sys.executable, "-c", NEIGHBOURS], input=pickle.dumps(many_texts))
    seconds, peak = map(float, output.split())
    with capsys.disabled():
        print(
            f"\n10 neighbours of each of 200,000 documents: {seconds:.1f} s, {peak / 1e6:.0f} MB at the peak"
        )
    assert peak < 1e9


def delay_after_ctrl_c(call, wait):
    """None if the call ends before `wait` seconds."""
    timer = threading.Timer(wait, _thread.interrupt_main)
    start = time.perf_counter()
    try:
        timer.start()
        call()
        timer.cancel()
        timer.join()
    except KeyboardInterrupt:
        return time.perf_counter() - start - wait
    return None


def test_ctrl_c(many_texts, dataset, capsys):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start by ignoring it
    names = list(itertools.islice(itertools.cycle(dataset("names")), 1_000_000))
    book, other = " ".join(many_texts[:1000]), " ".join(many_texts[1000:2000])
    corpus, index = Corpus(many_texts), StringIndex(names)
    calls = {
        "Corpus": partial(Corpus, many_texts),
        "Corpus of one text": partial(Corpus, [" ".join(many_texts)]),
        "Corpus of n-grams": partial(Corpus, names, tokenizer=Tokenizer(char_ngrams=3)),
        "document neighbours": partial(corpus.pairs, k=10),
        "document pairs": partial(corpus.pairs, 0.7),
        "document groups": partial(corpus.groups, 0.7),
        "document matrix": Corpus(many_texts[:20_000]).matrix,
        "phrase pairs": partial(Corpus(many_texts[:50_000], measure="phrase").pairs, 0.5),
        "StringIndex": partial(StringIndex, names, ignore=["case", "order"]),
        "string pairs": partial(index.pairs, 0.7, 3),
        "string groups": partial(index.groups, 0.8),
        "string matrix": partial(textsim.distance_matrix, many_texts[:3000]),
        "distances": partial(textsim.distances, many_texts, many_texts[::-1]),
        "levenshtein": partial(textsim.levenshtein, book, other),
        "jaro_winkler": partial(textsim.jaro_winkler, book, other),
        "edits": partial(textsim.edits, book, other),
    }
    worst = {
        name: max(delay_after_ctrl_c(call, wait) or 0 for wait in (0.03, 0.15, 0.4, 0.8))
        for name, call in calls.items()
    }
    with capsys.disabled():
        print("\nLongest delay after Ctrl-C:", ", ".join(f"{name} {worst[name]:.2f} s" for name in worst))
    assert max(worst.values()) < 0.2


def test_import_time(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    code = (
        "import time, numpy; start = time.perf_counter(); import textsim; print(time.perf_counter() - start)"
    )
    least = min(float(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)) for _ in range(7))
    with capsys.disabled():
        print(f"\nimport textsim adds {least * 1e3:.0f} ms to NumPy's")
    assert least < 0.03
