"""The string calls under Ctrl-C and threads, and the references that they hold."""

import random
import signal
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from string_samples import ALPHABETS, DISTANCES, random_pair, random_text

import textsim
from textsim import distance_matrix, distances, edits, levenshtein, similarity_matrix

pytestmark = pytest.mark.compiled


@pytest.fixture(scope="module")
def huge():
    rng = random.Random(1)
    return [random_text(rng, "abcdefgh", 10_007) * 300 for _ in range(2)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a timer signal")
@pytest.mark.parametrize(
    "call",
    [
        levenshtein,
        textsim.osa,
        textsim.indel,
        edits,
        lambda a, b: distances(a.replace("a", " ") * 30, "", ignore="order"),
        lambda a, b: distances([a, a, a], b, workers=2),
        lambda a, b: similarity_matrix([a, b, a[1:]], workers=2),
        lambda a, b: distance_matrix([a[:1000]] * 2000, [b[:30_000]] * 2000, workers=2),
        lambda a, b: textsim.find(a[:100_000], b * 10, max_distance=90_000),
    ],
)
def test_ctrl_c_stops_one_huge_pair(call, huge):
    """The timer counts this process's own time, so a busy machine does not matter."""
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    start = time.thread_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 0.1)
            call(*huge)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    assert time.thread_time() - start < 5  # each would take minutes
    assert levenshtein("kitten" * 50, "sitting" * 50) == 150


def test_a_very_long_text_against_a_short_one_and_a_near_copy(huge):
    long = huge[0][:300_000].replace("h", "я") + "xyz"
    short = huge[1][:200] + "xz"
    steps = edits(short, long)
    assert len(steps) == DISTANCES["levenshtein"](short, long)
    assert steps[-1] == ("insert", len(short) - 1, len(long) - 2)
    assert distances(pa.array([long]), long[:-2] + "z").tolist() == [1]
    assert textsim.jaro_winkler("." + long, long) == pytest.approx(1 - 1 / (3 * len(long) + 3), abs=1e-12)


def scored(seed):
    rng = random.Random(seed)
    left, right = zip(*(random_pair(rng, [5, 20, 70, 1200], ALPHABETS) for _ in range(40)), strict=True)
    expected = list(map(DISTANCES["levenshtein"], left, right))
    return (
        list(map(levenshtein, left, right))
        == [len(steps) for steps in map(edits, left, right)]
        == distances(left * 50, right * 50, workers=2).tolist()[-40:]
        == distance_matrix(left, right, workers=2).diagonal().tolist()
        == expected
    )


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(scored, range(8)))


def test_repeated_calls_keep_nothing():
    name = "".join(["Zür", "ich"] * 60)

    def use():
        edits(name, name[::-1])
        distances([name, None] * 3000, pa.array([name] * 6000))
        distance_matrix([name] * 70, ["a", None, "b"])
        with pytest.raises(TypeError):
            distances([name, 7], name)

    use()
    references, arrow_bytes = sys.getrefcount(name), pa.total_allocated_bytes()
    tracemalloc.start()
    try:
        for _ in range(30):
            use()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert (sys.getrefcount(name), pa.total_allocated_bytes()) == (references, arrow_bytes)
    assert held < 100_000
