"""Finds the pairs of records that a reviewer's decisions name."""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from textsim.errors import Note
from textsim.linkage.decisions import Decisions, find_decided, named_records
from textsim.spark.linkage.records import read_shard
from textsim.spark.linkage.shards import collect_table, map_shards, select_rows
from textsim.spark.linkage.tables import Layout


def decided_pairs(
    records: DataFrame, shards: int, layout: Layout, decisions: Decisions, notes: list[Note]
) -> DataFrame | None:
    """With `left`, `right` and `decided`. Only the records that a decision may name reach the driver."""
    if not decisions:
        return None
    named = map_shards([records], shards, partial(_named, layout, decisions), records.schema)
    shard = read_shard(layout, collect_table(named), None)
    left, right, is_accepted = find_decided(decisions, shard.records, notes)
    pairs = zip(
        *(ids.tolist() for ids in shard.pair_ids(left, right).values()), is_accepted.tolist(), strict=True
    )
    return records.sparkSession.createDataFrame(list(pairs), "`left` long, `right` long, decided boolean")


def _named(layout: Layout, decisions: Decisions, _: int, table: pa.Table) -> pa.Table:
    shard = read_shard(layout, table, None)
    # Record 0 comes too, so that the driver has some even if all decisions have lapsed.
    wanted = [0, *(record for found in named_records(decisions, shard.records).values() for record in found)]
    return select_rows(shard.table, np.isin(shard.records.of_row, wanted))
