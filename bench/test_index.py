"""StringIndex beside RapidFuzz's Matcher.

Our time includes building the index, except for one query at a time. The peer's Matcher is ready made, and
of a large job it does an even share. In the small jobs, both sides start from lists.
"""

import random
import signal
import subprocess
import sys
import time

import datasets
import numpy as np
import pytest
from rapidfuzz.distance import OSA, Indel, JaroWinkler, Levenshtein
from rapidfuzz.process import Matcher, extractOne

from textsim import StringIndex

SCORERS = {"levenshtein": Levenshtein, "osa": OSA, "indel": Indel, "jaro_winkler": JaroWinkler}
LISTS = {"names": "place names", "nonlatin": "non-Latin names", "companies": "company names"}
# The peer scores in float32, and drops some matches that are exactly on the threshold.
ROUNDING = 1e-6
# The least share of a join that the peer gets. With a few hundred queries its lanes would be half empty.
PEER_QUERIES, PEER_CHOICES = 5000, 8000


def some(items, count):
    """A seeded sample, in its old order."""
    return [items[at] for at in sorted(random.Random(1).sample(range(len(items)), min(count, len(items))))]


def typos(names, count):
    return datasets.misspelt(random.Random(2).choices(names, k=count))


def texts(dataset, count):
    rng = random.Random(1)
    return [text[: rng.randrange(65, 500)] for text in some(dataset("documents"), count)]


def matcher(choices, measure="levenshtein"):
    return Matcher(choices, SCORERS[measure].normalized_similarity)


def same_pairs(threshold, query_step, choice_step, later_only=False):
    def clear_of_threshold(left, right, score):
        kept = (left % query_step == 0) & (right % choice_step == 0) & (score > threshold + ROUNDING)
        return np.sort((left << 32 | right)[kept & (right > left) if later_only else kept])

    def agree(ours, theirs):
        left = np.repeat(np.arange(len(theirs.indptr) - 1), np.diff(theirs.indptr)) * query_step
        right = theirs.indices.astype(np.int64) * choice_step
        np.testing.assert_array_equal(
            clear_of_threshold(*ours.positions), clear_of_threshold(left, right, theirs.scores)
        )

    return agree


def assert_same_scores(ours, theirs):
    np.testing.assert_allclose(ours, theirs.scores[theirs.scores > 0], atol=ROUNDING)


@pytest.fixture
def join(race):
    """Race a search by threshold or, with no queries, a self-join."""

    def run(job, queries, choices, threshold, target, measure="levenshtein"):
        def ours():
            index = StringIndex(choices, measure=measure, workers=1)
            return index.search(queries, threshold=threshold) if queries else index.pairs(threshold)

        asked = queries or choices
        query_step, choice_step = max(len(asked) // PEER_QUERIES, 1), max(len(choices) // PEER_CHOICES, 1)
        sample, peer = asked[::query_step], matcher(choices[::choice_step], measure)
        share = len(sample) / len(asked) * len(peer) / len(choices)
        race(
            job,
            ours,
            {"RapidFuzz within": lambda: peer.within(sample, score_cutoff=threshold)},
            target=target,
            agree=same_pairs(threshold, query_step, choice_step, later_only=not queries),
            rounds=2,
            peer_share=share if queries else 2 * share,  # in a self-join it too scores each pair once
        )

    return run


@pytest.fixture
def best_match(race):
    """The peer gets all the choices here, since good ones speed it up."""

    def run(job, queries, choices, target, sampled):
        step = max(len(queries) // sampled, 1)
        sample, peer = queries[::step], matcher(choices)
        race(
            job,
            lambda: StringIndex(choices, workers=1).search(queries, k=1),
            {"RapidFuzz topk": lambda: peer.topk(sample)},
            target=target,
            agree=lambda ours, theirs: assert_same_scores(ours.score[ours.left % step == 0], theirs),
            rounds=2,
            peer_share=len(sample) / len(queries),
        )

    return run


@pytest.mark.parametrize(("threshold", "target"), [(0.9, 60), (0.8, 25), (0.7, 6)])
@pytest.mark.parametrize("kind", LISTS)
def test_join(join, dataset, kind, threshold, target):
    choices = dataset(kind)
    queries = typos(choices, 100_000 if kind == "names" else 20_000)
    job = f"Join {len(queries):,} to {len(choices):,} {LISTS[kind]} at {threshold}"
    join(job, queries, choices, threshold, target)


def test_join_of_fewer_companies(join, dataset):
    choices = some(dataset("companies"), 30_000)
    job = f"Join {len(choices):,} to {len(choices):,} company names at 0.8"
    join(job, datasets.misspelt(choices), choices, 0.8, 15)


@pytest.mark.parametrize("measure", ["osa", "indel", "jaro_winkler"])
def test_join_by_other_measures(join, dataset, measure):
    choices = dataset("names")
    job = f"Join 20,000 to {len(choices):,} place names at 0.9 by {measure}"
    join(job, typos(choices, 20_000), choices, 0.9, 5, measure)


def test_best_match_of_many_names(best_match, dataset):
    choices = dataset("names")
    job = f"Best match of 20,000 misspelt names among {len(choices):,}"
    best_match(job, typos(choices, 20_000), choices, 10, sampled=1000)


def test_best_match_of_many_words(best_match, dataset):
    rows = [line.split(",") for line in dataset("misspellings")[1:]]
    queries, choices = [row[0] for row in rows], sorted({row[1].strip('"') for row in rows})
    job = f"Best match of {len(queries):,} misspellings among {len(choices):,} words"
    best_match(job, queries, choices, 10, sampled=4000)


@pytest.mark.parametrize("k", [1, 10])
def test_one_query_at_a_time(race, dataset, k):
    choices = dataset("names")
    queries, index, peer = typos(choices, 20), StringIndex(choices, workers=1), matcher(choices)
    index.search(choices[:1000], 1)  # enough to make it build its tables

    def agree(ours, theirs):
        for found, best in zip(ours, theirs, strict=True):
            assert_same_scores(found.score, best)

    race(
        f"Best {'match' if k == 1 else k} of one name among {len(choices):,}, 20 calls",
        lambda: [index.search(query, k) for query in queries],
        {"RapidFuzz topk": lambda: [peer.topk([query], k) for query in queries]},
        target=20,
        agree=agree,
        rounds=3,
    )


@pytest.mark.parametrize("threshold", [0.5, 0.3])
def test_shared_words_at_a_low_threshold(join, dataset, threshold):
    choices = some(dataset("companies"), 10_000)
    job = f"Join 2,000 to {len(choices):,} company names at {threshold}"
    join(job, typos(choices, 2000), choices, threshold, 1)


@pytest.mark.parametrize("threshold", [0.8, 0.4])
def test_long_strings(join, dataset, threshold):
    choices = texts(dataset, 2000)
    job = f"Join 200 to {len(choices):,} texts of up to 500 characters at {threshold}"
    join(job, typos(choices, 200), choices, threshold, 1)


def test_few_choices(best_match, dataset):
    queries = dataset("names")[:100_000]
    best_match(f"Best match of {len(queries):,} names among 50", queries, some(queries, 50), 1, len(queries))


@pytest.fixture(scope="module")
def million_names():
    names = (name for city in datasets.cities() for name in (city["name"], *city["alternatenames"]))
    return some(list(dict.fromkeys(filter(None, names))), 1_000_000)


@pytest.mark.parametrize("count", [10, 10_000, 1_000_000])
def test_one_look_up_in_a_new_index(race, million_names, count):
    choices, calls = some(million_names, count), max(20_000 // count, 1)
    queries, scorer = typos(choices, calls), Levenshtein.normalized_similarity
    race(
        f"Best match of one name in a list of {count:,}, index included" + f", {calls:,} calls" * (calls > 1),
        lambda: [StringIndex(choices).search(query, 1) for query in queries],
        {"RapidFuzz extractOne": lambda: [extractOne(query, choices, scorer=scorer) for query in queries]},
        target=1,
        agree=lambda ours, theirs: np.testing.assert_allclose(
            [found.score.max(initial=0) for found in ours], [best[1] for best in theirs], atol=ROUNDING
        ),
        rounds=3,
    )


@pytest.mark.parametrize(
    ("kind", "query_count", "count", "measure", "threshold"),
    [
        ("names", 10, 10, "levenshtein", 0.8),
        ("names", 10, 10_000, "levenshtein", 0.8),
        ("names", 5000, 10, "levenshtein", 0.8),
        ("names", 1_000_000, 10, "levenshtein", 0.8),
        ("companies", 1, 10_000, "jaro_winkler", 0.7),
        ("companies", 3, 10_000, "indel", 0.5),
        ("texts", 1, 1000, "indel", 0.5),
        ("companies", 100, 100, "levenshtein", 0.8),
        ("companies", 100, 100, "indel", 0.8),
        ("companies", 100, 100, "indel", 0.5),
        ("companies", 5000, 10, "indel", 0.8),
        ("texts", 100, 100, "levenshtein", 0.8),
        ("texts", 100, 100, "levenshtein", 0.5),
    ],
)
def test_small_join(race, dataset, kind, query_count, count, measure, threshold):
    pool = texts(dataset, count) if kind == "texts" else dataset(kind)
    choices = some(pool, count)
    queries = typos(choices if query_count <= count else pool, query_count)
    what = LISTS.get(kind, "texts of up to 500 characters")
    race(
        f"Join {query_count:,} to {count:,} {what} at {threshold} by {measure}",
        lambda: StringIndex(choices, measure=measure, workers=1).search(queries, threshold=threshold),
        {"RapidFuzz within": lambda: matcher(choices, measure).within(queries, score_cutoff=threshold)},
        target=1,
        agree=same_pairs(threshold, 1, 1),
        rounds=2 if query_count > 5000 else 20,
    )


@pytest.mark.parametrize("count", [10, 2000])
def test_groups(race, dataset, count):
    names = some(dataset("names"), count // 2)
    names += typos(names, count // 2)
    threshold = 0.777  # which no score is within the peer's rounding of

    def by_leaders():
        leaders, groups = [], []
        for position, name in enumerate(names):
            best = extractOne(name, leaders, scorer=Levenshtein.normalized_similarity, score_cutoff=threshold)
            if best:
                groups[best[2]].append(position)
            else:
                leaders.append(name)
                groups.append([position])
        return [group for group in groups if len(group) > 1]

    race(
        f"Groups of {count:,} place names",
        lambda: StringIndex(names, workers=1).groups(threshold),
        {"a loop of RapidFuzz extractOne": by_leaders},
        target=1,
        agree=lambda ours, theirs: ours == theirs,
    )


@pytest.mark.parametrize("job", ["All pairs of 1,000,000 names at 0.9", "Best 10 of 20,000 misspelt names"])
def test_two_threads(race, dataset, million_names, job):
    names = dataset("names")
    queries = typos(names, 20_000)

    def run(workers):
        if job.startswith("All"):
            return StringIndex(million_names, workers=workers).pairs(0.9)
        return StringIndex(names, workers=workers).search(queries, k=10)

    race(
        f"{job}, two threads",
        lambda: run(2),
        {"one thread": lambda: run(1)},
        target=1.7,
        agree=lambda ours, theirs: np.array_equal(ours.right, theirs.right),
        rounds=2,
    )


@pytest.mark.parametrize(("count", "target"), [(10_000, 2), (100_000, 60), (1_000_000, 60)])
def test_self_join(join, million_names, count, target):
    names = some(million_names, count)
    join(f"All pairs of {len(names):,} names at 0.9", None, names, 0.9, target)


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
def test_ctrl_c_reaches_the_ordering_of_one_query(million_names, capsys):
    index, seen = StringIndex(million_names * 8), [time.perf_counter()]
    before = signal.signal(signal.SIGALRM, lambda *_: seen.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        found = index.search("Edinborough", threshold=0)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    delay = np.diff([*seen, time.perf_counter()]).max()
    with capsys.disabled():
        print(f"\nLongest delay of a signal while one query finds {len(found):,} matches: {delay:.2f} s")
    assert delay < 0.2


SELF_JOIN = """
import sys, textsim
textsim.StringIndex(sys.stdin.buffer.read().decode().split("\\n"), workers=2).pairs(0.9)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_of_a_self_join(million_names, capsys):
    names = "\n".join(million_names).encode()
    start = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", SELF_JOIN], input=names)) * 1024
    with capsys.disabled():
        print(
            f"\nA process that pairs {len(million_names):,} names at 0.9 on two threads: "
            f"{time.perf_counter() - start:.1f} s, {peak / 1e6:.0f} MB at its peak"
        )
    assert peak < 1e9
