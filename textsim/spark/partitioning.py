"""Cuts a side into blocks that fit in a task's memory.

Invariant: every item has exactly one block, whatever the census said. A census that is out of date makes
blocks uneven, never a result wrong.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from textsim._util.validation import check_count

BLOCK_BYTES = 128 << 20
# Each block more sends the other side once more, so more than this are made only to bound memory.
_BLOCKS_WANTED = 8


class Census(NamedTuple):
    """The items of one length."""

    length: int
    rows: int
    size: float  # in bytes


class Band(NamedTuple):
    """A range of lengths, whose items are dealt to `blocks` by their hash."""

    shortest: int
    longest: int
    blocks: range


def check_block_rows(block_rows: object) -> int | None:
    return None if block_rows is None else check_count("block_rows", block_rows)


def default_block_rows(rows: int, least: int, most: int) -> int:
    return min(max(math.ceil(rows / _BLOCKS_WANTED), least), most)


def cut_bands(census: Sequence[Census], block_rows: int, first_block: int = 0) -> list[Band]:
    """Bands that cover all lengths. Rare lengths share a block, and a common one gets several."""
    starts, loads = [0], [0.0]
    for length, rows, size in sorted(census):
        load = max(rows / block_rows, min(size / BLOCK_BYTES, rows))
        if loads[-1] and loads[-1] + load > max(math.ceil(loads[-1]), math.ceil(load)):
            starts.append(length)
            loads.append(0.0)
        loads[-1] += load
    bands = []
    for start, stop, load in zip(starts, [*starts[1:], sys.maxsize], loads, strict=True):
        bands.append(Band(start, stop - 1, range(first_block, first_block + max(math.ceil(load), 1))))
        first_block = bands[-1].blocks.stop
    return bands


def block_of(bands: Sequence[Band], item: str, length: str = "0") -> Column:
    """Each row's block, from the columns that tell its item and its length."""
    *shorter, last = (f"{band.blocks.start} + pmod(xxhash64({item}), {len(band.blocks)})" for band in bands)
    cases = [
        f"WHEN {length} <= {band.longest} THEN {block}" for band, block in zip(bands, shorter, strict=False)
    ]
    return F.expr(f"CASE {' '.join(cases)} ELSE {last} END" if cases else last).cast("int")


def nearest_lengths(left: Sequence[Band], right: Sequence[Band]) -> Iterator[tuple[Band, Band, int, int]]:
    """Each pair of bands, with the length of each that is closest to the other band."""
    for one in left:
        for other in right:
            length = min(max(other.shortest, one.shortest), one.longest)
            yield one, other, length, min(max(length, other.shortest), other.longest)
