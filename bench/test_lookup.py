"""StringIndex as a look-up service, beside the fastest SymSpell on PyPI, and at ten million names."""

import json
import random
import sys
import time
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest
from datasets import load
from samples import million_names, some, typos
from whole_commands import python

from textsim import StringIndex, similarities

DICTIONARY = str(files("symspellpy") / "frequency_dictionary_en_82_765.txt")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads memory as Linux reports it")


@cache
def word_counts():
    lines = Path(DICTIONARY).read_text(encoding="utf-8-sig").splitlines()
    return {word: int(count) for word, count in map(str.split, lines)}


@cache
def misspellings():
    """The peer counts bytes, and offers words that have no letter in common with a query of two."""
    words = (row.split(",")[0].lower() for row in load("misspellings")[1:])
    return some([word for word in words if word.isascii() and len(word) > 2], 20_000)


def our_corrector():
    counts = word_counts()
    return StringIndex(list(counts), measure="osa", counts=list(counts.values()), workers=1)


def symspell():
    return pytest.importorskip("SymSpellCppPy", reason="its build needs git and GitHub, so no extra has it")


def their_corrector():
    peer = symspell().SymSpell()
    peer.load_dictionary(DICTIONARY, 0, 1, " ")
    return peer


def their_corrections(peer, queries):
    top = symspell().Verbosity.TOP
    return [peer.lookup(query, top, 2) for query in queries]


@pytest.mark.parametrize("how", ["one at a time", "in one call"])
def test_spelling(race, how):
    queries, index, peer, counts = misspellings(), our_corrector(), their_corrector(), word_counts()

    def agree(ours, theirs):
        if how == "in one call":
            words, by_query = list(counts), dict(zip(ours.left.tolist(), ours.right.tolist(), strict=True))
            ours = [(words[by_query[at]],) if at in by_query else None for at in range(len(queries))]
        # Words of equal count tie. The peer's file reader also keeps a byte order mark on its first word.
        pairs = zip(ours, theirs, strict=True)
        same = [(one and counts[one[0]]) == (other[0].count if other else None) for one, other in pairs]
        return sum(same) > 0.999 * len(same)

    calls = {
        "one at a time": lambda: [index.best(query, max_distance=2) for query in queries],
        "in one call": lambda: index.search(queries, k=1, max_distance=2),
    }
    race(
        f"Correcting {len(queries):,} misspellings within 2 edits among {len(counts):,} words, {how}",
        calls[how],
        {"SymSpellCppPy": lambda: their_corrections(peer, queries)},
        target=2,
        agree=agree,
        rounds=3,
    )


def memory(field):
    (line,) = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def in_new_process(function, *arguments):
    """What a function of this file returns there."""
    folder, name = str(Path(__file__).parent), function.__name__
    code = f"import json, sys; sys.path.insert(0, {folder!r}); from {Path(__file__).stem} import {name}; "
    return json.loads(python("-c", f"{code}print(json.dumps({name}(*{arguments!r})))"))


def memory_of_corrector(is_ours, queries):
    """With its words, which either reads from the file."""
    before = memory("VmRSS")
    if is_ours:
        corrector = our_corrector()
        word_counts.cache_clear()
        corrector.search(queries, k=1, max_distance=2)
    else:
        corrector = their_corrector()
    return memory("VmRSS") - before


@on_linux
def test_memory_of_spelling(limit):
    symspell()
    ours, theirs = (in_new_process(memory_of_corrector, side, misspellings()[::10]) for side in (True, False))
    limit("Memory of a spelling corrector of 82,834 words", ours, theirs / 5, "bytes")


def test_adding_between_searches(limit):
    """The time in `add`, which includes every merge of the index's parts."""
    worst = 0
    for size in (100, 1_000_000):
        names = million_names()[:size]
        index, spent = StringIndex(names, workers=1), 0
        added = typos(million_names(), size // 7 + 5000)  # enough that all the parts are merged
        for number, name in enumerate(added):
            start = time.perf_counter()
            index.add(name)
            spent += time.perf_counter() - start
            if number < 5000 or number % 50 == 0:
                assert index.best(name, max_distance=0).choice == name
        worst = max(worst, spent / len(added))
    limit("Adding a name between searches to 100 or a million, on average", worst, 20e-6, "s")


def test_completing(limit):
    names, rng = million_names(), random.Random(1)
    index = StringIndex(names, ignore="case", counts=[rng.random() for _ in names], workers=1)
    prefixes = [name[: rng.randint(1, 10)] for name in typos(names, 5000)]
    index.complete("")
    start = time.perf_counter()
    for prefix in prefixes:
        index.complete(prefix)
    seconds = (time.perf_counter() - start) / len(prefixes)
    limit("Ten completions of a misspelt prefix among a million names, on average", seconds, 1e-3, "s")


def join_ten_million_names():
    """As people's names: one of 5,000 first words, and any second."""
    words = sorted({word for name in load("names") for word in name.split() if len(word) > 3})
    rng, count = random.Random(1), 10_000_000
    firsts, seconds = rng.choices(rng.sample(words, 5000), k=count), rng.choices(words, k=count)
    names = list(map("{} {}".format, firsts, seconds))
    del firsts, seconds
    start = time.perf_counter()
    pairs = StringIndex(names, workers=2).pairs(0.9)
    elapsed = time.perf_counter() - start
    for position in pairs.left[:: len(pairs) // 3].tolist():
        scores = similarities(names[position + 1 :], names[position])
        assert sorted(pairs.right[pairs.left == position]) == list(
            (scores >= 0.9).nonzero()[0] + position + 1
        )
    return {"s": elapsed, "bytes": memory("VmHWM")}


@cache
def ten_million_names():
    return in_new_process(join_ten_million_names)


@on_linux
@pytest.mark.parametrize(("what", "most", "unit"), [("Time", 60, "s"), ("Memory", 4e9, "bytes")])
def test_self_join_of_ten_million_names(limit, what, most, unit):
    job = f"{what} for all pairs of ten million names at 0.9, on two cores"
    limit(job, ten_million_names()[unit], most, unit)
