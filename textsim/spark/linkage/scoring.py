"""Scores every candidate with the model that the sample gives.

A scored pair has `left`, `right`, `probability`, `strength` and `decided`: a reviewer's verdict, or null.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from textsim.errors import Note
from textsim.linkage.model.candidates import Candidates
from textsim.linkage.model.competition import Drawn, Repeats, as_odds, message
from textsim.linkage.model.duplicates import DuplicateModel, without_relatives
from textsim.linkage.model.evidence import Evidence
from textsim.linkage.model.features import Describer, FieldWeights
from textsim.linkage.model.learning import CERTAIN, Fit, changed_log_odds, gather_pairs, learn, softened
from textsim.linkage.model.records import Floats
from textsim.linkage.model.relatives import true_shares
from textsim.linkage.scoring import choose_repeats
from textsim.spark.linkage.candidates import Found, ends_of, read_candidates
from textsim.spark.linkage.census import Reader
from textsim.spark.linkage.sample import Sample
from textsim.spark.linkage.shards import in_shards, joined, map_shards, shard_count

_SWEEPS = 4
_LEAST_ODDS = 1e-4  # a pair that would have less even without rivals is dropped
_ENDS = ["left", "right"]

# From some candidates to columns of the result, among which `left` and `right` number the records.
Judge = Callable[[Describer, Candidates], dict[str, Any]]


class ScoredPairs(NamedTuple):
    pairs: DataFrame
    weights: FieldWeights
    evidence: Evidence  # as `explain` reports it


def score_duplicates(
    found: Found, sample: Sample, reader: Reader, decided: DataFrame | None, block_rows: int
) -> ScoredPairs:
    model, describer = DuplicateModel(sample.guess), sample.guess.describer
    seen = model.score(describer, sample.pairs, 1, None)
    judge = partial(_judge_duplicates, model, true_shares(seen.identity, seen.probability / sample.share))
    pairs = _judged(found, reader, describer.weights, judge, "probability float, strength float", block_rows)
    return ScoredPairs(_obeying(_with_verdicts(pairs, decided)), describer.weights, model.evidence)


def _judge_duplicates(
    model: DuplicateModel, shares: Floats, describer: Describer, pairs: Candidates
) -> dict[str, Any]:
    probability, strength = without_relatives(model.score(describer, pairs, 1, None), shares)
    scores = {"probability": probability.astype(np.float32), "strength": strength.astype(np.float32)}
    return {"left": pairs.left, "right": pairs.right, **scores}


def score_links(
    found: Found,
    sample: Sample,
    reader: Reader,
    decided: DataFrame | None,
    block_rows: int,
    relationship: str,
    notes: list[Note],
) -> ScoredPairs:
    weights, drawn = sample.guess.describer.weights, Drawn(sample.drawn, sample.share)
    seen = gather_pairs(Describer(sample.records, sample.crowd, weights), sample.pairs, 1, None)
    repeats = choose_repeats(sample.records, seen, relationship, notes, drawn)
    fit = learn(sample.records, seen, repeats, np.zeros(0, bool), drawn)[1]
    columns = "odds double, left_repeats double, right_repeats double, share float"
    pairs = _judged(found, reader, weights, partial(_judge_links, fit, repeats), columns, block_rows)
    pairs = _with_verdicts(pairs, decided).fillna(
        {"left_repeats": repeats.left, "right_repeats": repeats.right}
    )
    pairs = pairs.withColumn("odds", F.coalesce(F.col("decided").cast("int") * CERTAIN, "odds"))
    return ScoredPairs(
        _obeying(_competed(pairs, fit.gains, reader.whole.smallness)), weights, weights.evidence
    )


def _judge_links(fit: Fit, repeats: Repeats, describer: Describer, candidates: Candidates) -> dict[str, Any]:
    pairs = gather_pairs(describer, candidates, 1, None)
    odds = as_odds(changed_log_odds(pairs, fit.change))
    by_pair = repeats.by_pair(pairs.is_near, pairs.is_same, describer.records.census)
    columns: dict[str, Any] = {"left": pairs.left, "right": pairs.right, "odds": odds}
    columns |= {"left_repeats": by_pair[0], "right_repeats": by_pair[1], "share": fit.shares[pairs.identity]}
    return {name: values[odds * np.prod(fit.gains) > _LEAST_ODDS] for name, values in columns.items()}


def _competed(pairs: DataFrame, gains: list[float], smallness: float) -> DataFrame:
    """The sweeps of `Contest`, in which `offer` is a pair's odds times the message from its other end."""
    pairs = pairs.withColumn("offer", F.col("odds") * gains[1])
    for turn in range(2 * _SWEEPS):
        own, other = _ENDS[turn % 2], _ENDS[1 - turn % 2]
        # In a fixed order, or the sum's last bits would depend on the partitioning.
        whole = (
            Window.partitionBy(own)
            .orderBy(other)
            .rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
        )
        pairs = pairs.withColumn(
            "rivals", F.greatest(F.sum("offer").over(whole) - F.col("offer"), F.lit(0.0))
        )
        sent = message(F.col("rivals"), gains[turn % 2], F.col(f"{own}_repeats"))
        pairs = pairs.withColumn("offer", F.col("offer" if turn == 2 * _SWEEPS - 1 else "odds") * sent)
    pairs = pairs.withColumn("probability", F.col("offer") / (1 + F.col("offer")) * F.col("share"))
    probability = softened(F.col("probability"), smallness).cast("float")
    return pairs.withColumns({"probability": probability, "strength": probability})


def _judged(
    found: Found, reader: Reader, weights: FieldWeights, judge: Judge, columns: str, block_rows: int
) -> DataFrame:
    """Each pair goes to the shard of its left record, and so does a copy of its right one."""
    shards = shard_count(min(reader.whole.count, found.pair_count) + found.pair_count, block_rows)
    pairs = in_shards(found.pairs, F.xxhash64("left"), shards)
    records = joined(ends_of(pairs, "shard"), found.records, "id")
    schema = f"`left` long, `right` long, {columns}"
    return map_shards([records, pairs], shards, partial(_judge_shard, reader, weights, judge), schema)


def _judge_shard(
    reader: Reader, weights: FieldWeights, judge: Judge, _: int, records: pa.Table, pairs: pa.Table
) -> pa.Table:
    shard = reader.read(records)
    columns = judge(
        Describer(shard.records, shard.by_record("crowd"), weights), read_candidates(shard, pairs)
    )
    return pa.table(columns | shard.pair_ids(columns["left"], columns["right"]))


def _with_verdicts(pairs: DataFrame, decided: DataFrame | None) -> DataFrame:
    if decided is None:
        return pairs.withColumn("decided", F.lit(None).cast("boolean"))
    return pairs.join(decided, _ENDS, "outer")


def _obeying(pairs: DataFrame) -> DataFrame:
    scores = (
        F.coalesce(F.col("decided").cast("float"), name).alias(name) for name in ("probability", "strength")
    )
    return pairs.select(*_ENDS, *scores, "decided")
