"""The planning and the executors' code, at sizes that would be slow to reach through a session."""

import math
import pickle
import random
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pytest

import textsim
from textsim.linkage import JoinRules
from textsim.matches import MatchArrays

pytestmark = pytest.mark.usefixtures("spark")


def random_bands(rng, first_block=0):
    from textsim.spark.partitioning import Census, cut_bands

    census = [Census(length, int(3000 ** rng.random()), 0) for length in rng.sample(range(1, 30), 12)]
    return census, cut_bands(census, 1000, first_block)


def test_bands_cover_every_length_and_no_block_is_overfull():
    for seed in range(50):
        census, bands = random_bands(random.Random(seed))
        assert bands[0].shortest == 0 and bands[-1].longest > 2**31
        assert all(
            a.longest + 1 == b.shortest and a.blocks.stop == b.blocks.start for a, b in pairwise(bands)
        )
        for band in bands:
            rows = sum(entry.rows for entry in census if band.shortest <= entry.length <= band.longest)
            assert len(band.blocks) == math.ceil(rows / 1000)


def test_long_items_make_more_blocks():
    from textsim.spark.partitioning import BLOCK_BYTES, Census, cut_bands

    assert len(cut_bands([Census(0, 50, 10 * BLOCK_BYTES)], 1000)[0].blocks) == 10


@pytest.mark.parametrize("measure", ["levenshtein", "osa", "indel", "jaro_winkler"])
def test_blocks_that_never_meet_hold_no_match(measure):
    from textsim.spark.join import _reachable_tiles

    rng = random.Random(0)
    texts = ["".join(rng.choices("ab", [9, 1], k=length)) for length in range(1, 40) for _ in range(3)]
    scores = textsim.similarity_matrix(texts, measure=measure)
    left = random_bands(rng)[1]
    right = random_bands(rng, left[-1].blocks.stop)[1]

    def blocks(bands, text):
        return next(band.blocks for band in bands if len(text) <= band.longest)

    for threshold in (0.8, 0.9, 1):
        tiles = list(_reachable_tiles(left, right, JoinRules.checked(threshold, 1, "left", measure, None)))
        assert len(set(tiles)) == len(tiles)
        for a, b in np.argwhere(scores >= threshold):
            assert set(product(blocks(left, texts[a]), blocks(right, texts[b]))) <= set(tiles)
    assert len(tiles) < math.prod(sum(len(band.blocks) for band in bands) for bands in (left, right))


def test_too_many_tiles_are_refused():
    from textsim.spark.block_pairs import list_tiles

    with pytest.raises(ValueError, match="pass a larger block_rows"):
        list_tiles(product(range(10**5), repeat=2))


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

    table = pa.table({"tile": [0, 0, 0, 2, 5, 5, 5, 5], "item": range(8)})
    groups = _each_group("tile", lambda tile, rows: [(tile, rows["item"].to_pylist())], table.to_batches(2))
    assert list(groups) == [(0, [0, 1, 2]), (2, [3]), (5, [4, 5, 6, 7])]


def test_each_run_of_right_keys_keeps_its_best(monkeypatch):
    from textsim.spark import join_tasks

    monkeypatch.setattr(join_tasks, "_HELD_BYTES", 30)
    runs = [[b"anne", b"zed"], [b"anna", b"anna"], [b"bob", b"annie"]]
    batches = (pa.RecordBatch.from_pydict({"right": run}) for run in runs)
    rules = JoinRules.checked(0.5, 1, "left", "levenshtein", None)
    kept = [
        batch["right"].to_pylist() for batch in join_tasks.keys_in_reach(pa.array([b"ann"]), rules, batches)
    ]
    assert kept == [[b"anna"], [b"annie"]]


def test_a_process_indexes_a_small_side_once(monkeypatch):
    from textsim.spark import join_tasks

    built, build = [], join_tasks.KeyIndex
    monkeypatch.setattr(
        join_tasks, "KeyIndex", lambda *args, **named: built.append(1) or build(*args, **named)
    )
    rules = JoinRules.checked(0.5, 1, "left", "levenshtein", None)
    sent = {key: pickle.dumps(join_tasks.SmallSide(pa.array([key]), rules)) for key in (b"anna", b"anne")}
    for key in [*sent] * 3:  # each task unpickles its own copy
        assert pickle.loads(sent[key])(pa.array([b"ann"]))[0][0]["right"].as_py() == key
    assert len(built) == 2
