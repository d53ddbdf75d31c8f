"""Packs many rows into one value for the shuffle, since the JVM's cost is for each row that it moves."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from textsim.spark.block_pairs import RecordBatches

PACKS = "shard int, pack binary"

_PACK_ROWS = 20_000
_HELD_ROWS = 250_000
_HELD_BYTES = 16 << 20


def in_runs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The rows in tables that are large enough to fill packs for many shards."""
    held, rows, size = [], 0, 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= _HELD_ROWS or size >= _HELD_BYTES:
            yield pa.Table.from_batches(held).combine_chunks()
            held, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(held).combine_chunks()


def pack(table: pa.Table, shards: NDArray[np.integer], rows: NDArray[np.integer]) -> RecordBatches:
    """Batches of `PACKS` that bring each of `rows` to its one of `shards`, which ascend."""
    edges = [*np.flatnonzero(np.diff(shards, prepend=-1)).tolist(), len(shards)]
    for start, stop in pairwise(edges):
        for first in range(start, stop, _PACK_ROWS):
            with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as stream:
                stream.write(table.take(rows[first : min(first + _PACK_ROWS, stop)]))
            shard = pa.array([shards[start]], pa.int32())
            yield pa.RecordBatch.from_pydict({"shard": shard, "pack": [sink.getvalue().to_pybytes()]})


def unpack(packs: Iterable[pa.BinaryScalar]) -> pa.Table:
    """The rows of one or more packs."""
    return pa.concat_tables(
        pa.ipc.open_stream(each.as_buffer()).read_all() for each in packs
    ).combine_chunks()
