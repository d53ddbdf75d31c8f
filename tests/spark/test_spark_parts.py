"""The planning and the executors' code, at sizes that would be slow to reach through a session."""

import math
import pickle
import random
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pytest

import textsim
from textsim.linkage.keys import JoinRules
from textsim.matches import MatchArrays
from textsim.strings.metrics import METRICS

pytestmark = pytest.mark.usefixtures("spark")


def random_ranges(rng, first_block=0):
    from textsim.spark.partitioning import LengthBin, cut_ranges

    histogram = [LengthBin(length, int(3000 ** rng.random()), 0) for length in rng.sample(range(1, 30), 12)]
    return histogram, cut_ranges(histogram, 1000, first_block)


def test_ranges_cover_every_length_and_no_block_is_overfull():
    for seed in range(50):
        histogram, ranges = random_ranges(random.Random(seed))
        assert ranges[0].shortest == 0 and ranges[-1].longest > 2**31
        assert all(
            a.longest + 1 == b.shortest and a.blocks.stop == b.blocks.start for a, b in pairwise(ranges)
        )
        for lengths in ranges:
            rows = sum(
                entry.rows for entry in histogram if lengths.shortest <= entry.length <= lengths.longest
            )
            assert len(lengths.blocks) == math.ceil(rows / 1000)


def test_long_items_make_more_blocks():
    from textsim.spark.partitioning import BLOCK_BYTES, LengthBin, cut_ranges

    assert len(cut_ranges([LengthBin(0, 50, 10 * BLOCK_BYTES)], 1000)[0].blocks) == 10


@pytest.mark.parametrize("measure", ["levenshtein", "osa", "indel", "jaro_winkler"])
def test_blocks_that_never_meet_hold_no_match(measure):
    from textsim.spark.partitioning import pairs_to_match

    rng = random.Random(0)
    texts = ["".join(rng.choices("ab", [9, 1], k=length)) for length in range(1, 40) for _ in range(3)]
    scores = textsim.similarity_matrix(texts, measure=measure)
    left = random_ranges(rng)[1]
    right = random_ranges(rng, left[-1].blocks.stop)[1]

    def blocks(ranges, text):
        return next(lengths.blocks for lengths in ranges if len(text) <= lengths.longest)

    for threshold in (0.8, 0.9, 1):
        block_pairs = list(
            pairs_to_match(left, right, JoinRules.checked(threshold, 1, "left", measure, None))
        )
        assert len(set(block_pairs)) == len(block_pairs)
        for a, b in np.argwhere(scores >= threshold):
            assert set(product(blocks(left, texts[a]), blocks(right, texts[b]))) <= set(block_pairs)
    assert len(block_pairs) < math.prod(
        sum(len(lengths.blocks) for lengths in ranges) for ranges in (left, right)
    )


@pytest.mark.parametrize("measure", ["levenshtein", "jaro_winkler"])
def test_every_pair_of_blocks_meets_under_a_metric_with_no_length_bound(monkeypatch, measure):
    from textsim.spark.partitioning import pairs_to_match

    monkeypatch.setitem(METRICS, measure, METRICS[measure]._replace(length_bound=False))
    left = random_ranges(random.Random(0))[1]
    right = random_ranges(random.Random(1), left[-1].blocks.stop)[1]
    found = pairs_to_match(left, right, JoinRules.checked(1, 1, "left", measure, None))
    assert sorted(found) == list(
        product(range(left[-1].blocks.stop), range(right[0].blocks[0], right[-1].blocks.stop))
    )


def test_too_many_tasks_are_refused():
    from textsim.spark.block_pairs import list_block_pairs

    with pytest.raises(ValueError, match="pass a larger block_rows"):
        list_block_pairs(product(range(10**5), repeat=2))


@pytest.mark.parametrize("each", [0, 1, 3000])
def test_slices_cover_the_queries_and_stay_small(each):
    from textsim.spark.block_pairs import search_in_slices

    sizes = []

    def search(start, stop):
        sizes.append(stop - start)
        left = np.arange(stop - start).repeat(each)
        return MatchArrays(left, left + start, np.ones(len(left)))

    found = MatchArrays.joined(list(search_in_slices(search, 2000, 10**6)))
    assert sum(sizes) == 2000 and len(sizes) < 8 and max(sizes) * each <= 2_000_000
    assert np.array_equal(found.left, np.arange(2000).repeat(each)) and np.array_equal(
        found.left, found.right
    )


def test_groups_that_share_a_task_are_kept_apart():
    from textsim.spark.block_pairs import _each_group

    table = pa.table({"block_pair": [0, 0, 0, 2, 5, 5, 5, 5], "item": range(8)})
    groups = _each_group(
        "block_pair", lambda block_pair, rows: [(block_pair, rows["item"].to_pylist())], table.to_batches(2)
    )
    assert list(groups) == [(0, [0, 1, 2]), (2, [3]), (5, [4, 5, 6, 7])]


def test_each_run_of_right_keys_keeps_its_best(monkeypatch):
    from textsim.spark import join_tasks

    monkeypatch.setattr(join_tasks, "_HELD_BYTES", 30)
    runs = [[b"anne", b"zed"], [b"anna", b"anna"], [b"bob", b"annie"]]
    batches = (pa.RecordBatch.from_pydict({"right": run}) for run in runs)
    rules = JoinRules.checked(0.5, 1, "left", "levenshtein", None)
    kept = [
        batch["right"].to_pylist() for batch in join_tasks.candidate_keys(pa.array([b"ann"]), rules, batches)
    ]
    assert kept == [[b"anna"], [b"annie"]]


def test_a_process_indexes_a_small_side_once(monkeypatch):
    from textsim.spark import join_tasks

    built, build = [], join_tasks.KeyIndex
    monkeypatch.setattr(
        join_tasks, "KeyIndex", lambda *args, **named: built.append(1) or build(*args, **named)
    )
    rules = JoinRules.checked(0.5, 1, "left", "levenshtein", None)
    sent = {key: pickle.dumps(join_tasks.BroadcastKeys(pa.array([key]), rules)) for key in (b"anna", b"anne")}
    for key in [*sent] * 3:  # each task unpickles its own copy
        assert pickle.loads(sent[key])(pa.array([b"ann"]))[0][0]["right"].as_py() == key
    assert len(built) == 2
