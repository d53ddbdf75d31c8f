"""Cuts a side into blocks that fit in a task's memory.

A histogram of the items' lengths is cut into ranges, and each range's items are hashed to its blocks.

Invariant: every item has exactly one block, whatever the histogram says. One that is out of date makes
blocks uneven, never a result wrong.
"""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from textsim._util.validation import check_count

BLOCK_BYTES = 128 << 20
# The other side is shuffled once for each block, so more blocks than this are made only to bound memory.
_BLOCKS_WANTED = 8


class LengthBin(NamedTuple):
    """The items of one length."""

    length: int
    rows: int
    size: float  # of all of them, in bytes


LengthHistogram = list[LengthBin]


class LengthRange(NamedTuple):
    """A range of lengths, whose items are hashed to `blocks`."""

    shortest: int
    longest: int
    blocks: range


def check_block_rows(block_rows: object) -> int | None:
    return None if block_rows is None else check_count("block_rows", block_rows)


def default_block_rows(rows: int, least: int, most: int) -> int:
    return min(max(math.ceil(rows / _BLOCKS_WANTED), least), most)


def cut_ranges(histogram: LengthHistogram, block_rows: int, first_block: int = 0) -> list[LengthRange]:
    """Ranges that cover all lengths. Rare lengths share a block, and a common one gets several."""
    starts, loads = [0], [0.0]  # of each range: its shortest length, and how many blocks its items fill
    for length, rows, size in sorted(histogram):
        load = max(rows / block_rows, min(size / BLOCK_BYTES, rows))
        if loads[-1] and loads[-1] + load > max(math.ceil(loads[-1]), math.ceil(load)):
            starts.append(length)
            loads.append(0.0)
        loads[-1] += load
    ranges = []
    for start, stop, load in zip(starts, [*starts[1:], sys.maxsize], loads, strict=True):
        ranges.append(LengthRange(start, stop - 1, range(first_block, first_block + max(math.ceil(load), 1))))
        first_block = ranges[-1].blocks.stop
    return ranges


def block_of(ranges: Sequence[LengthRange], item: str, length: str = "0") -> Column:
    """Each row's block, from the columns that tell its item and its length."""
    *shorter, last = (f"{each.blocks.start} + pmod(xxhash64({item}), {len(each.blocks)})" for each in ranges)
    cases = [f"WHEN {length} <= {ranges[at].longest} THEN {block}" for at, block in enumerate(shorter)]
    return F.expr(f"CASE {' '.join(cases)} ELSE {last} END" if cases else last).cast("int")


def count_blocks(rows: int, size: float, block_rows: int) -> int:
    """For items of `size` bytes in all."""
    return max(math.ceil(max(rows / block_rows, min(size / BLOCK_BYTES, rows))), 1)


def hashed_block(item: str, blocks: range) -> Column:
    """Each row's block, from the column that tells its item."""
    return (F.pmod(F.xxhash64(item), F.lit(len(blocks))) + blocks.start).cast("int")
