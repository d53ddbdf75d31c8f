"""Runs a task on each shard of some frames, and keeps the frames that are read more than once."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from textsim.spark.block_pairs import RecordBatches, map_groups
from textsim.spark.udf import shipped

_ROWS_SENT = 10_000


def in_shards(frame: DataFrame, hashed: Column | str, count: int) -> DataFrame:
    """With the column `shard`, from a column of hashes."""
    return frame.withColumn("shard", F.pmod(hashed, F.lit(count)).cast("int"))


def joined(one: DataFrame, other: DataFrame, key: str, how: str = "inner") -> DataFrame:
    """Spark misjudges the size of what a task makes, and might gather it on the driver to broadcast it."""
    return one.join(other.hint("merge"), key, how)


def shard_count(rows: int, block_rows: int) -> int:
    return max(-(-rows // block_rows), 1)


def map_shards(
    frames: Sequence[DataFrame], count: int, task: Callable[..., pa.Table | None], schema: str | StructType
) -> DataFrame:
    """`task(shard, *tables)` for each shard, with its rows of each frame."""
    parts = (frame.withColumn("part", F.lit(at)) for at, frame in enumerate(frames))
    rows = reduce(partial(type(frames[0]).unionByName, allowMissingColumns=True), parts)
    return map_groups(rows, "shard", count, partial(_run, task, [frame.columns for frame in frames]), schema)


def _run(
    task: Callable[..., pa.Table | None], columns: list[list[str]], shard: int, rows: pa.Table
) -> RecordBatches:
    tables = (select_rows(rows.select(own), rows["part"].to_numpy() == at) for at, own in enumerate(columns))
    if (result := task(shard, *tables)) is not None:
        yield from result.to_batches(_ROWS_SENT)


def select_rows(table: pa.Table, is_wanted: NDArray[np.bool_]) -> pa.Table:
    return table if is_wanted.all() else table.filter(is_wanted)


def as_lists(offsets: NDArray[Any], items: NDArray[Any]) -> pa.Array:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), items)


def collect_table(frame: DataFrame) -> pa.Table:
    """A small frame on the driver. Spark has no public way to do this with Arrow before version 4."""

    def serialize(batches: RecordBatches) -> RecordBatches:
        for batch in batches:
            with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as stream:
                stream.write(batch)
            yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})

    parts = [
        pa.ipc.open_stream(row[0]).read_all()
        for row in frame.mapInArrow(shipped(serialize), "batch binary").collect()
    ]
    return pa.concat_tables(parts) if parts else pa.table({name: [] for name in frame.columns})


class Cache:
    """The cached frames of one call. Leaving its `with` block frees all but those that were kept.

    Hold few: each doubles the text that Spark writes of every later plan.
    """

    def __init__(self, session: Any) -> None:
        self._session = session
        self._views: list[str] = []

    def __enter__(self) -> "Cache":
        return self

    def __exit__(self, *_: object) -> None:
        for view in reversed(self._views):
            self._session.catalog.dropTempView(view)

    def hold(self, frame: DataFrame) -> DataFrame:
        """By way of a view, or Spark Connect would send its whole plan for each use of it."""
        self._views.append(view := f"textsim_{uuid.uuid4().hex}")
        frame.createTempView(view)
        held: DataFrame = self._session.table(view).persist()
        return held

    def keep(self, frame: DataFrame) -> DataFrame:
        """The frame, computed now and cached for the user."""
        kept = self.hold(frame)
        kept.count()
        self._views.pop()
        return kept
