"""The join in shards, with its shuffles done here, so that many cases take no session's time."""

import random
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest
from spark_samples import local_join, name_tables, rows

import textsim
from textsim._columns import as_column
from textsim.linkage.keys import JoinRules
from textsim.strings.metrics import METRICS

pytestmark = pytest.mark.usefixtures("spark")

SEGMENTED = ["levenshtein", "osa", "indel", "damerau", "hamming", "token_sort"]


def rules_of(threshold, measure="levenshtein", k=1, how="left", ignore=None):
    return JoinRules.checked(threshold, k, how, measure, ignore)


def edited(rng, text, edits):
    for _ in range(edits):
        at = rng.randrange(len(text) + 1)
        a, b, c, new = (
            text[at : at + 1],
            text[at + 1 : at + 2],
            text[at + 2 : at + 3],
            chr(rng.randrange(98, 900)),
        )
        choices = [new + a + b + c, b + c, new + b + c, b + a + c, c + a, b + new + a + c]
        text = text[:at] + rng.choice(choices) + text[at + 3 :]
    return text or "a"


@pytest.mark.parametrize("measure", SEGMENTED)
@pytest.mark.parametrize("threshold", [0.8, 5 / 6, 0.9, 1])
def test_keys_that_match_share_a_signature_and_few_others_do(measure, threshold):
    from textsim.spark.join.segments import Segmenter

    rng, letters = random.Random(0), [*map(chr, range(0x400, 0x500)), "🍵", "\udce9", *" " * 9]
    lengths = [*range(1, 32)] * 50 + [*range(32, 140)]
    ones = ["".join(rng.choices(letters, k=length)) for length in lengths]
    others = [edited(rng, text, round(len(text) * (1 - threshold) * rng.uniform(0.5, 1.2))) for text in ones]
    left, right = ones + others, others + ones
    segmenter = Segmenter.of(rules_of(threshold, measure))
    signed = [defaultdict(set), defaultdict(set)]
    for own, keys in zip(signed, (left, right), strict=True):
        for row, signature in zip(
            *map(list, segmenter.signatures(as_column(keys), keys is left)), strict=True
        ):
            own[row].add(signature)
    matched = np.flatnonzero(textsim.similarities(left, right, measure=measure) >= threshold)
    assert len(matched) > 500
    assert [(left[row], right[row]) for row in matched if not signed[0][row] & signed[1][row]] == []
    assert sum(bool(signed[0][row] & signed[1][row + 31]) for row in range(1500)) < 600


def sample_of(keys, weight=1):
    from textsim.spark.join.routing import KeySample

    return KeySample(pa.array(keys).cast(pa.binary()).unique(), weight)


@pytest.mark.parametrize("threshold", [0.8, 0.9])
def test_the_shuffle_is_linear_and_a_frequent_segment_is_split(threshold):
    from textsim.spark.join.routing import plan_routes

    rng = random.Random(0)
    keys = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=20)) for _ in range(10_000)]
    keys[:500] = ["saint-" + key[6:] for key in keys[:500]]
    sample, sent = sample_of(keys), []
    for block_rows in (500, 100):  # as if the sides had grown five times
        router = plan_routes(sample, sample, rules_of(threshold), block_rows, 8)
        shards = [router.route(sample.keys, np.arange(len(keys)), is_left)[0] for is_left in (True, False)]
        loads = np.bincount(np.concatenate(shards))
        assert len(loads) <= router.shard_count and loads.max() < 4 * block_rows
        sent.append(loads.sum())
    assert sent[1] < 1.4 * sent[0]


@pytest.mark.parametrize(
    ("lefts", "rights", "grid"),
    [(10**6, 10**6, [3, 3]), (10**7, 10**5, [10, 1]), (10**7, 2 * 10**7, [10, 20])],
)
def test_keys_without_segments_meet_in_a_grid(lefts, rights, grid):
    from textsim.spark.join.routing import plan_routes

    samples = sample_of(["a"], lefts), sample_of(["b"], rights)
    assert plan_routes(*samples, rules_of(0.9, "jaro"), 10**6, 8).grids[:, 1:].tolist() == [grid]


def shuffle(batches):
    table = pa.Table.from_batches(batches)
    shards = table["shard"].to_numpy()
    return {shard: table.filter(shards == shard) for shard in set(shards.tolist())}


def join_in_shards(left, right, rules, sampled):
    """The rows of the join, and whether it went by segments."""
    from textsim.spark.join.routing import plan_routes
    from textsim.spark.join.shard_tasks import ShardTasks

    def hashes(table):
        return pa.array([sum(map(ord, key or "")) - 999 for key in table["name"].to_pylist()], pa.int32())

    samples = (
        sample_of(side["name"].combine_chunks()[:sampled], len(side) / sampled) for side in (left, right)
    )
    tasks = ShardTasks(rules, plan_routes(*samples, rules, 30, 2), "right1")
    keys = pa.table({"left": left["name"].cast(pa.binary()), "hash": hashes(left)}).drop_null()
    rights = right.rename_columns(["right0", "right1", "right2"])
    sent = (
        tasks.send_left(keys.to_batches(50)),
        tasks.send_right(rights.append_column("hash", hashes(right)).to_batches(50)),
    )
    packs = shuffle(
        pa.RecordBatch.from_arrays([*batch.columns, [side]], ["shard", "pack", "side"])
        for side, batches in enumerate(sent)
        for batch in batches
    )
    (matches,) = shuffle(batch for each in packs.items() for batch in tasks.match_rows(1, *each)).values()
    lefts = left.rename_columns(["left0", "left1"])
    both = pa.concat_tables([matches, lefts, rights[:0]], promote_options="default")
    columns = [*lefts.column_names, *rights.column_names, "score"]
    joined = tasks.assemble("left1", columns, iter(both.combine_chunks().to_batches(50)))
    return sum((rows(pa.table(batch)) for batch in joined), Counter()), tasks.router.segmenter is not None


@pytest.mark.parametrize("measure", METRICS)
def test_every_measure_gives_the_local_rows_whatever_the_sample(measure, monkeypatch):
    monkeypatch.setattr("textsim.spark.join.packing._HELD_ROWS", 100)
    left, right = name_tables()
    right = right.drop_null()
    for sampled, options in [
        (200, {"threshold": 0.9, "k": 3, "ignore": "case,spacing"}),
        (5, {"threshold": 0.8, "how": "inner", "ignore": lambda key: key[1:] or None}),
    ]:
        found, by_segments = join_in_shards(left, right, rules_of(measure=measure, **options), sampled)
        assert found == rows(local_join(left, right, measure=measure, **options))
        assert by_segments == (measure in SEGMENTED) or sampled == 5
