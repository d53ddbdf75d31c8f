"""Sends Python objects through a shuffle, each in a few binary rows, since the JVM's cost is for each row.

A task sends at most one parcel to each destination.
"""

import io
import pickle
from typing import Any

import pyarrow as pa

from textsim.spark.block_pairs import RecordBatches

PARCELS = "to int, sender int, rows int, part int, data binary"

_PART_BYTES = 1 << 20  # the JVM holds several copies of a row, and cannot spill part of one


def send(contents: object, sender: int, to: int, rows: int = 0) -> RecordBatches:
    """Batches of `PARCELS`. The first tells the JVM how many `rows` the contents stand for."""
    data = pickle.dumps(contents, pickle.HIGHEST_PROTOCOL)
    for part, start in enumerate(range(0, len(data), _PART_BYTES)):
        numbers = {"to": to, "sender": sender, "rows": 0 if part else rows, "part": part}
        columns = {name: pa.array([number], pa.int32()) for name, number in numbers.items()}
        yield pa.RecordBatch.from_pydict({**columns, "data": [data[start : start + _PART_BYTES]]})


def receive(parcels: pa.Table) -> dict[int, Any]:
    """The contents from each sender, in the order of their numbers."""
    senders, parts = parcels["sender"].to_pylist(), parcels["part"].to_pylist()
    ordered = sorted(zip(senders, parts, parcels["data"], strict=True))
    stream = io.BytesIO(b"".join(data.as_buffer() for *_, data in ordered))
    return {sender: pickle.load(stream) for sender in sorted(set(senders))}
