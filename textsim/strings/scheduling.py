"""Cuts a column or a matrix of scores into blocks of a few milliseconds, and runs them on threads.

Nothing here changes an answer. Times are estimates for one core, from the mean lengths of a sample.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column, Source, read_part, sample
from textsim._util.threads import map_blocks, worker_count
from textsim.strings.metrics import Metric
from textsim.text.normalize import IgnoreRules, apply_ignore

# The cost model, which bench/fit_pairwise.py measures.
PAIR_SECONDS = 1e-9  # for each pair of strings in a matrix
CELL_SECONDS = 1e-9 / 150  # and for each cell of that pair's edit matrix
PAIRED_ROW_SECONDS = 2e-8  # to read and batch one row of two columns

_WITHOUT_LANES = 10  # a pair of a metric that is not bit-parallel takes about so many times as long
_BLOCK_SECONDS = 0.002  # repays a thread's start, and a call into the kernel
_LONGEST_BLOCK_SECONDS = 0.05
_LONG_PAIR_SECONDS = 1e-7  # two strings of about 120 characters
# Mean lengths up to which two lists are scored as they are read, holding the GIL: by one worker, and by more.
_LISTED_LENGTH, _LISTED_LENGTH_FOR_THREADS = 64, 16
_SAMPLE_ROWS = 32
_BATCHED_ROWS = 20_000  # fill the batches of paired.pxd, even if their lengths vary

# The shapes that cdist.pxd works in. A group of rows is scored at once, against a tile of columns.
_GROUP_ROWS = 256
_LONG_GROUP_ROWS = 4  # a group of strings of over about 1,000 characters
_TILE_COLUMNS = 1024
_LANE_SET = 16  # rows or columns that are transposed together
_FEWEST_COLUMNS = 64  # repay building a group's match masks
# Pairs in a block, down to which the groups have each of those heights.
_FEWEST_PAIRS_FOR_GROUPS = 500
_FEWEST_PAIRS_FOR_LONG_GROUPS = 0.7

_THIN_SIDE = 32  # strings; fewer leave most lanes idle
_LOPSIDED_COSTS = 16  # the ratio of two sides' costs when the strings of one are four times as long


class ScoringOptions(NamedTuple):
    """The checked options of one call."""

    metric: Metric
    similarity: bool  # or else distances
    dtype: np.dtype[Any]
    workers: int | None
    progress: bool


def fill_paired(
    result: NDArray[Any], lefts: Source, rights: Source, ignore: IgnoreRules, options: ScoringOptions
) -> int:
    """Score row i against row i; a side of one row stands for all. Returns how many rows lack a value."""
    total = len(result)

    def reader(source: Source, name: str) -> Callable[[int, int], Column]:
        # A block at a time, so that the strings are still in the cache when they are scored.
        def read(start: int, stop: int) -> Column:
            return apply_ignore(read_part(source, name, start, stop), ignore)

        if len(source) == total:
            return read
        only = read(0, 1)
        return lambda start, stop: only

    read_left, read_right = reader(lefts, "left"), reader(rights, "right")

    def score(start: int, stop: int) -> int:
        missing = 0
        if holds_gil and not (isinstance(lefts, Column) or isinstance(rights, Column)):
            done, missing = kernels.pairwise.score_listed_pairs(
                options.metric, lefts, rights, start, result[start:stop]
            )
            if (start := start + done) == stop:
                return missing
        a, b = read_left(start, stop), read_right(start, stop)
        return missing + kernels.pairwise.score_pairs(options.metric, a, b, result[start:stop])

    lengths, workers = (_mean_length(lefts), _mean_length(rights)), worker_count(options.workers)
    seconds = PAIRED_ROW_SECONDS + _pair_seconds(*lengths)
    are_short = max(lengths) <= (_LISTED_LENGTH if workers == 1 else _LISTED_LENGTH_FOR_THREADS)
    holds_gil = are_short and not ignore and len(lefts) == len(rights)
    # Longer blocks fill their batches better, but each worker should get about two.
    share = total / (2 * workers - 1) + 1
    longer = min(_BATCHED_ROWS, _LONGEST_BLOCK_SECONDS / seconds, share)
    return sum(_run(score, total, int(max(_BLOCK_SECONDS / seconds, longer)), options))


def fill_matrix(result: NDArray[Any], lefts: Column, rights: Column, options: ScoringOptions) -> int:
    """Write all but the cells of missing values. If a distance does not fit, returns the largest."""
    if not result.size:
        return 0
    left_length, right_length = _mean_length(lefts), _mean_length(rights)
    seconds = _pair_seconds(left_length, right_length) * (
        1 if options.metric.bit_parallel else _WITHOUT_LANES
    )
    block_pairs = _BLOCK_SECONDS / seconds
    reverse = options.metric.reversed()
    can_mirror = lefts is rights and reverse == options.metric
    if can_mirror and seconds > _LONG_PAIR_SECONDS and result.size > block_pairs / 4:
        return _fill_triangle(result, lefts, block_pairs, options)
    if _is_better_transposed(options.metric, len(lefts), len(rights), left_length, right_length):
        result, lefts, rights, options = result.T, rights, lefts, options._replace(metric=reverse)
    return _fill_rectangle(result, lefts, rights, block_pairs, options)


def _mean_length(source: Source) -> float:
    lengths = sample(source, _SAMPLE_ROWS).lengths().tolist()
    return sum(lengths) / len(lengths) if lengths else 0.0


def _pair_seconds(left_length: float, right_length: float) -> float:
    return PAIR_SECONDS + CELL_SECONDS * left_length * right_length


def _is_better_transposed(
    metric: Metric, height: int, width: int, left_length: float, right_length: float
) -> bool:
    """Whether the right side should be the rows, which lie in vector lanes and cost more to prepare.

    The rows should be the side of far shorter strings, or else a thin side. But a thin side leaves lanes
    idle, which costs yet more for long strings, and for Jaro's matching, whose only lanes are 64 abreast.
    """
    if not metric.bit_parallel:
        return False
    left_cost, right_cost = _pair_seconds(left_length, left_length), _pair_seconds(right_length, right_length)
    if max(left_cost, right_cost) > max(_LONG_PAIR_SECONDS, _LOPSIDED_COSTS * min(left_cost, right_cost)):
        return left_cost > right_cost
    few, many = sorted((height, width))
    if few >= _THIN_SIDE or many < 2 * few:
        return False
    left_is_thin = height < width
    is_long = (left_cost if left_is_thin else right_cost) > _LONG_PAIR_SECONDS
    # Jaro's matching scores one row or two pair by pair, so no lane is idle.
    idle_lanes_cost_more = is_long or (not metric.has_distance and few > 2)
    return left_is_thin if idle_lanes_cost_more else not left_is_thin


def _fill_rectangle(
    result: NDArray[Any], lefts: Column, rights: Column, block_pairs: float, options: ScoringOptions
) -> int:
    columns = len(rights)
    # Rows of one length suit the lanes. But against few columns, fetching rows from all over memory would
    # cost more than scoring them, so they are sorted in shorter runs.
    rows = _rows_by_length(lefts, _GROUP_ROWS * (8 + columns // 8))
    height, width = _block_shape(len(rows) or 1, columns, block_pairs, options.workers)
    across = -(-columns // width)

    def score(block: int, _: int) -> int:
        top, start = block // across * height, block % across * width
        some, stop = rows[top : top + height], min(start + width, columns)
        return kernels.pairwise.score_matrix(
            options.metric, options.similarity, lefts, some, rights, start, stop, result
        )

    return max(_run(score, -(-len(rows) // height) * across, 1, options), default=0)


def _fill_triangle(result: NDArray[Any], column: Column, block_pairs: float, options: ScoringOptions) -> int:
    """Score the upper triangle of a column against itself, and mirror it. This pays when pairs are costly."""
    order = _rows_by_length(column, len(column))
    # A block on the diagonal scores its pairs twice, so a small matrix gets low blocks.
    height = min(_group_height(block_pairs), _GROUP_ROWS if len(order) >= 2 * _GROUP_ROWS else _LANE_SET)
    width = max(int(block_pairs) // _LANE_SET, _LANE_SET)
    corners = [
        (top, start) for top in range(0, len(order), height) for start in range(top, len(order), width)
    ]

    def score(block: int, _: int) -> int:
        top, start = corners[block]
        down, across = order[top : top + height], order[start : start + width]
        scores, rows = np.empty((len(down), len(across)), result.dtype), np.arange(len(down), dtype=np.int64)
        lefts, rights = column.take(down), column.take(across)
        largest = kernels.pairwise.score_matrix(
            options.metric, options.similarity, lefts, rows, rights, 0, len(across), scores
        )
        result[down[:, None], across] = result[across, down[:, None]] = scores
        return largest

    return max(_run(score, len(corners), 1, options), default=0)


def _rows_by_length(column: Column, run: int) -> NDArray[np.int64]:
    """The rows that are not missing, shortest first within each `run` of them."""
    keys = np.minimum(column.lengths(), 2**16 - 1).astype(np.uint16)  # NumPy sorts these by radix
    runs = [start + keys[start : start + run].argsort(kind="stable") for start in range(0, len(keys), run)]
    rows = np.concatenate(runs, dtype=np.int64)
    return rows[~column.missing()[rows]] if column.has_missing() else rows


def _group_height(block_pairs: float) -> int:
    """The rows that the kernel scores together: fewer of longer strings, of which a block has fewer pairs."""
    if block_pairs > _FEWEST_PAIRS_FOR_GROUPS:
        return _GROUP_ROWS
    return _LONG_GROUP_ROWS if block_pairs > _FEWEST_PAIRS_FOR_LONG_GROUPS else 1


def _block_shape(rows: int, columns: int, block_pairs: float, workers: int | None) -> tuple[int, int]:
    """Whole groups of rows by whole tiles of columns, unless these take too long or leave a worker idle."""
    if rows * columns <= block_pairs:
        return rows, columns
    group = _group_height(block_pairs)
    tiles = max(int(block_pairs / rows) // _TILE_COLUMNS, 1)
    affordable = max(int(block_pairs) // _GROUP_ROWS * _LANE_SET, _FEWEST_COLUMNS)
    width = min(columns, tiles * _TILE_COLUMNS, affordable)
    height = (int(block_pairs / width) // group + 1) * group
    shares = -(-worker_count(workers) // -(-rows // height))
    return height, min(width, -(-columns // shares))


def _run(task: Callable[[int, int], int], total: int, block: int, options: ScoringOptions) -> list[int]:
    return map_blocks(task, total, block, options.workers, "scoring" if options.progress else None)
