"""Cuts a side into blocks that fit in a task's memory.

Items are hashed to blocks, so a count that is out of date makes blocks too large, never a result wrong.
"""

import math

from pyspark.sql import Column
from pyspark.sql import functions as F

from textsim._util.validation import check_count

BLOCK_BYTES = 128 << 20
# The other side is shuffled once for each block, so more blocks than this are made only to bound memory.
_BLOCKS_WANTED = 8


def check_block_rows(block_rows: object) -> int | None:
    return None if block_rows is None else check_count("block_rows", block_rows)


def default_block_rows(rows: int, least: int, most: int) -> int:
    return min(max(math.ceil(rows / _BLOCKS_WANTED), least), most)


def count_blocks(rows: int, size: float, block_rows: int) -> int:
    """For items of `size` bytes in all."""
    return max(math.ceil(max(rows / block_rows, min(size / BLOCK_BYTES, rows))), 1)


def hashed_block(item: str, blocks: range) -> Column:
    """Each row's block, from the column that tells its item."""
    return (F.pmod(F.xxhash64(item), F.lit(len(blocks))) + blocks.start).cast("int")
