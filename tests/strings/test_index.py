"""StringIndex as users call it."""

import _thread
import pickle
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from textsim import StringIndex
from textsim._util import validation

NAMES = ["Stephen", "Steven", None, "Stefan", "Steven", "", "雪山", "Bob"]


def rows(matches):
    return [tuple(match) for match in matches]


def random_words(count, length, seed=1):
    letters = np.random.default_rng(seed).integers(ord("a"), ord("z"), (count, length), dtype=np.uint32)
    return letters.view(f"U{length}").ravel().tolist()


def test_search_orders_by_score_then_position():
    index = StringIndex(NAMES)
    assert rows(index.search("Steven")) == [(0, 1, 1.0), (0, 4, 1.0), (0, 0, 5 / 7), (0, 3, 4 / 6)]
    assert rows(index.search(["火山", None, "Steve", ""], k=1)) == [(0, 6, 0.5), (2, 1, 5 / 6), (3, 5, 1.0)]
    assert index.search(["a", "b"]).shape == (2, len(NAMES))


def test_k_is_ten_only_without_other_limits():
    index = StringIndex([f"name {number:02}" for number in range(30)])
    assert len(index.search("name")) == 10
    assert len(index.search("name", threshold=0.1)) == len(index.search("name", max_distance=3)) == 30


def test_zero_scores_are_listed_except_under_k():
    index = StringIndex(["a", "b", None, "a"])
    assert rows(index.pairs()) == [(0, 3, 1.0), (0, 1, 0.0), (1, 3, 0.0)]
    assert rows(index.pairs(max_distance=1)) == rows(index.pairs())
    assert rows(index.pairs(k=2)) == [(0, 3, 1.0), (3, 0, 1.0)]


def test_groups_do_not_chain():
    index = StringIndex(["aaaaa", "aaaab", "aaabb", None, "aabbb", None, "zzzzz"])
    assert index.groups(0.8) == [[0, 1], [2, 4]]
    leader, score = index.leaders(0.8)
    assert leader.tolist() == [0, 0, 2, 3, 2, 5, 6]
    assert score.tolist() == [1, 0.8, 1, 1, 0.8, 1, 1]


def test_shared_cases_are_found_at_exactly_their_similarity(cases):
    for case in cases("strings"):
        longest = max(len(case["a"]), len(case["b"]), 1)
        score = (longest - case["distance"]) / longest
        for a, b in ((case["a"], case["b"]), (case["b"], case["a"])):
            assert rows(StringIndex([b]).search(a, threshold=score)) == [(0, 0, score)]
            assert rows(StringIndex([a, b]).pairs(max_distance=case["distance"])) == [(0, 1, score)]


@pytest.mark.parametrize("kind", [tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_every_kind_of_column(kind):
    names = [*NAMES, *(f"Åsa {number} 🍵" for number in range(20))]
    expected = rows(StringIndex(names).search(names))
    assert rows(StringIndex(kind(names)).search(names)) == expected
    assert rows(StringIndex(names).search(kind(names))) == expected


@pytest.mark.parametrize("nothing", [[], [None, float("nan")]])
def test_an_empty_side(nothing):
    index = StringIndex(nothing)
    assert rows(index.search(NAMES)) == rows(index.pairs()) == rows(index.pairs(k=1)) == index.groups(0) == []
    assert (
        rows(StringIndex(NAMES).search(nothing, threshold=0)) == rows(StringIndex(NAMES).search(None)) == []
    )


def test_ignore_applies_to_both_sides_and_survives_pickling():
    index = StringIndex(
        pa.array(["SMITH, José", None]), measure="osa", ignore="case,accents,punctuation,order"
    )
    for copy in (index, pickle.loads(pickle.dumps(index))):
        assert rows(copy.search("Jóse Smiht")) == [(0, 0, 0.9)]
        assert (len(copy), copy.measure) == (2, "osa")


def test_later_changes_to_the_list_do_not_reach_the_index():
    names = random_words(50, 6)
    index, last = StringIndex(names), names[-1]
    names.clear()
    assert rows(index.search(last, k=1)) == [(0, 49, 1.0)]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: StringIndex("abc"), TypeError, "not a single str"),
        (lambda: StringIndex(["a", 1]), TypeError, "choices .* position 1"),
        (lambda: StringIndex(NAMES).search(["a", b"b"]), TypeError, "queries .* position 1"),
        (lambda: StringIndex(NAMES, measure="soundex"), ValueError, "choose from levenshtein"),
        (lambda: StringIndex(NAMES, workers=0), ValueError, "workers must be at least 1"),
        (lambda: StringIndex(NAMES).pairs(threshold=80), ValueError, "did you mean 0.8"),
        (lambda: StringIndex(NAMES).groups(float("nan")), ValueError, "from 0 to 1"),
        (lambda: StringIndex(NAMES).search("a", k=0), ValueError, "k must be at least 1"),
        (lambda: StringIndex(NAMES).search("a", 0.8), TypeError, "k must be a whole number"),
        (lambda: StringIndex(NAMES).search("a", max_distance=-1), ValueError, "at least 0"),
        (
            lambda: StringIndex([], measure="jaro_winkler").pairs(max_distance=1),
            ValueError,
            "only a similarity",
        ),
    ],
)
def test_wrong_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_many_copies_cost_linear_time():
    copies = ["Acme Ltd"] * 100_000
    index = StringIndex(copies)
    assert index.groups(0.9) == [list(range(100_000))]
    assert index.search(copies, k=1).right.tolist() == [0] * 100_000
    assert index.pairs(k=1).right.tolist() == [1] + [0] * 99_999


def test_very_many_queries_keep_their_positions():
    found = StringIndex(["kite", "soup"]).search(["soap", None, "zzzz"] * 12_000, threshold=0.5)
    assert rows(found) == [(position, 1, 0.75) for position in range(0, 36_000, 3)]


def test_the_earliest_equal_strings_win_in_a_long_column():
    words = random_words(3000, 6)
    words[2000] = words[2500] = words[2900] = words[5]
    assert StringIndex(words).search(words[5], k=3).right.tolist() == [5, 2000, 2500]


def test_a_later_copy_stays_with_the_first_though_a_better_group_has_begun():
    names = ["aaaaaa", "aaaabb", "aaabbb", "aaaabb"] + [None] * 600 + ["aaaabb"]
    assert StringIndex(names).groups(0.6) == [[0, 1, 3, 604]]


def test_a_result_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(validation, "memory_limit", lambda: 100_000)
    copies, words = StringIndex(["a"] * 200_000), random_words(100, 3)
    for call in (
        copies.pairs,
        lambda: copies.pairs(0.9),
        lambda: StringIndex(words).search(words, threshold=0),
    ):
        with pytest.raises(MemoryError, match="threshold= or k="):
            call()
    assert len(copies.search("a")) == 10


@pytest.mark.compiled
def test_a_result_is_refused_while_it_grows(monkeypatch):
    sizes = []

    def refuse_over_2000(count):
        sizes.append(count)
        if count > 2000:
            raise MemoryError

    monkeypatch.setattr("textsim.strings.index._check_size", refuse_over_2000)
    words = random_words(100_000, 8)
    with pytest.raises(MemoryError):
        StringIndex(words).search(words[:60], threshold=0)
    assert max(sizes) < 3_000_000  # of six million


@pytest.mark.compiled
def test_several_threads_may_search_at_once():
    words = random_words(5000, 7)
    index = StringIndex(words, ignore="case")
    batches = [random.Random(seed).sample(words, 200) for seed in range(16)]
    expected = [rows(StringIndex(words).search(batch)) for batch in batches]
    with ThreadPoolExecutor(4) as pool:  # the first few all want the tables built
        assert list(map(rows, pool.map(index.search, batches))) == expected


@pytest.mark.compiled
def test_answers_stay_right_when_repeated_searches_move_to_the_tables():
    words = random_words(20_000, 9)
    index = StringIndex(words)
    index._routes_taken = set()
    for position in range(200):
        assert rows(index.search(words[position], k=1)) == [(0, position, 1.0)]
    assert index._routes_taken >= {"linear_scan", "count_filter"}


@pytest.mark.compiled
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("count", "length"), [(50_000, 100), (4, 1_500_000)])
def test_ctrl_c_stops_a_search_and_its_threads(count, length, workers):
    index = StringIndex(random_words(count, length), workers=workers)
    threads = threading.active_count()
    started = time.monotonic()
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        index.pairs(k=1)
    while threading.active_count() > threads and time.monotonic() - started < 10:
        time.sleep(0.01)
    assert time.monotonic() - started < 10  # the whole search takes minutes
