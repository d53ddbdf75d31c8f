"""The planning and the executors' code, at sizes that would be slow to reach through a session."""

import pickle
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from textsim.linkage.keys import JoinRules
from textsim.matches import MatchArrays

pytestmark = pytest.mark.usefixtures("spark")


def test_long_items_make_more_blocks():
    from textsim.spark.partitioning import BLOCK_BYTES, count_blocks

    assert [count_blocks(rows, 10 * BLOCK_BYTES, 1000) for rows in (0, 3, 50, 20_001)] == [1, 3, 10, 21]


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
    from textsim.spark.join import broadcast_tasks

    monkeypatch.setattr(broadcast_tasks, "_HELD_BYTES", 30)
    runs = [[b"anne", b"zed"], [b"anna", b"anna"], [b"bob", b"annie"]]
    batches = (pa.RecordBatch.from_pydict({"right": run}) for run in runs)
    rules = JoinRules.checked(0.5, 1, "left", "levenshtein", None)
    kept = [
        batch["right"].to_pylist()
        for batch in broadcast_tasks.candidate_keys(pa.array([b"ann"]), rules, batches)
    ]
    assert kept == [[b"anna"], [b"annie"]]


def test_a_process_indexes_a_small_side_once(monkeypatch):
    from textsim.spark.join import broadcast_tasks

    built, build = [], broadcast_tasks.KeyIndex
    monkeypatch.setattr(
        broadcast_tasks, "KeyIndex", lambda *args, **named: built.append(1) or build(*args, **named)
    )
    rules = JoinRules.checked(0.5, 1, "left", "levenshtein", None)
    sent = {
        key: pickle.dumps(broadcast_tasks.BroadcastKeys(pa.array([key]), rules)) for key in (b"anna", b"anne")
    }
    for key in [*sent] * 3:  # each task unpickles its own copy
        assert pickle.loads(sent[key])(pa.array([b"ann"]))[0][0]["right"].as_py() == key
    assert len(built) == 2


def test_packs_do_not_depend_on_the_order_of_a_tasks_input():
    """Spark fails a job if a task that is run again writes other rows."""
    from textsim.spark.join.routing import KeySample, plan_routes
    from textsim.spark.join.shard_tasks import ShardTasks

    keys = pa.array([f"harbour {number}" for number in range(40)], pa.binary())
    rules = JoinRules.checked(0.8, 2, "left", "levenshtein", None)
    tasks = ShardTasks(rules, plan_routes(KeySample(keys, 1), KeySample(keys, 1), rules, 100, 1), "right")

    def matched(step):
        packs = []
        for side, (name, send) in enumerate([("left", tasks.send_left), ("right", tasks.send_right)]):
            for half in (keys[:20], keys[20:]):
                batch = pa.record_batch({name: half[::step], "hash": np.zeros(20, np.int32)})
                packs += [each.append_column("side", [side]) for each in send([batch])]
        return [each.to_pylist() for each in tasks.match_rows(2, 0, pa.Table.from_batches(packs[::step]))]

    assert matched(1) == matched(-1) != []
