"""Cuts a large column or matrix of scores into blocks of a few milliseconds, and runs them on threads."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, Source, read_part, sample
from textsim._util.threads import map_blocks, worker_count
from textsim.strings.options import Options

if TYPE_CHECKING:
    from numpy.typing import NDArray

BLOCK_SECONDS = 0.002

_ROW_SECONDS = 2e-8  # what a row of a column costs beyond its scoring
_BATCHED_ROWS = 20_000  # fill the kernel's batches, even if their lengths vary
_SAMPLES = 32
# The kernel scores up to this many rows of a matrix at once, against this many columns.
_GROUP_ROWS = 256
_TILE_COLUMNS = 1024


def fill_column(result: NDArray[Any], lefts: Source, rights: Source, options: Options, progress: bool) -> int:
    """Returns the number of rows with a missing value. A side of one row stands for all."""
    total, normalizer = len(result), options.normalizer

    def reader(source: Source, name: str) -> Callable[[int, int], Column]:
        def read(start: int, stop: int) -> Column:
            column = read_part(source, name, start, stop)
            return column if normalizer is None else normalizer.normalize(column)

        if len(source) == total:
            return read
        only = read(0, 1)
        return lambda start, stop: only

    read_left, read_right = reader(lefts, "left"), reader(rights, "right")

    def score(start: int, stop: int) -> int:
        a, b = read_left(start, stop), read_right(start, stop)
        return kernels.pairwise.score_pairs(options.measure, a, b, result[start:stop])

    cost = _ROW_SECONDS + kernels.pairwise.pair_cost(sample(lefts, _SAMPLES), sample(rights, _SAMPLES))
    longer = min(
        _BATCHED_ROWS, 25 * BLOCK_SECONDS / cost, total / (2 * worker_count(options.workers) - 1) + 1
    )
    return sum(_run(score, total, int(max(BLOCK_SECONDS / cost, longer)), options, progress))


def fill_matrix(
    result: NDArray[Any], lefts: Column, rights: Column, cost: float, options: Options, progress: bool
) -> int:
    """Write all but the cells of missing values, each of which takes about `cost` seconds.

    Returns the largest distance if that did not fit.
    """
    columns = len(rights)
    # Against few columns, rows from all over memory would cost more than the scoring.
    rows = kernels.pairwise.rows_by_length(lefts, _GROUP_ROWS * (8 + columns // 8))
    height, width = _block_shape(len(rows) or 1, columns, BLOCK_SECONDS / cost, worker_count(options.workers))
    across = -(-columns // width)

    def score(block: int, _: int) -> int:
        top, start = block // across * height, block % across * width
        some, stop = rows[top : top + height], min(start + width, columns)
        return kernels.pairwise.score_matrix(
            options.measure, options.similarity, lefts, some, rights, start, stop, result
        )

    return max(_run(score, -(-len(rows) // height) * across, 1, options, progress), default=0)


def fill_by_symmetry(
    result: NDArray[Any], column: Column, cost: float, options: Options, progress: bool
) -> int:
    """The same for a column against itself. A block is scored once and copied twice, for dear pairs."""
    order = kernels.pairwise.rows_by_length(column, len(column))
    cells = BLOCK_SECONDS / cost
    height = min(_group_height(cells), _GROUP_ROWS if len(order) >= 2 * _GROUP_ROWS else 16)
    width = max(int(cells) // 16, 16)
    corners = [
        (top, start) for top in range(0, len(order), height) for start in range(top, len(order), width)
    ]

    def score(block: int, _: int) -> int:
        top, start = corners[block]
        down, across = order[top : top + height], order[start : start + width]
        scores = np.empty((len(down), len(across)), result.dtype)
        found = kernels.pairwise.score_matrix(
            options.measure,
            options.similarity,
            column.take(down),
            None,
            column.take(across),
            0,
            len(across),
            scores,
        )
        result[down[:, None], across] = result[across, down[:, None]] = scores
        return found

    return max(_run(score, len(corners), 1, options, progress), default=0)


def _group_height(cells: float) -> int:
    """The rows that the kernel scores together, given a block's cells: fewer of longer strings."""
    return _GROUP_ROWS if cells > 500 else 4 if cells > 0.7 else 1


def _block_shape(rows: int, columns: int, cells: float, workers: int) -> tuple[int, int]:
    """Whole groups of rows by whole tiles of columns, unless these take ages or leave a worker idle."""
    group = _group_height(cells)
    tiles = max(int(cells / rows) // _TILE_COLUMNS, 1)
    width = min(columns, tiles * _TILE_COLUMNS, max(int(cells) // 256, 4) * 16)
    height = (int(cells / width) // group + 1) * group
    shares = -(-workers // -(-rows // height))
    return height, min(width, -(-columns // shares))


def _run(
    task: Callable[[int, int], int], total: int, block: int, options: Options, progress: bool
) -> list[int]:
    return map_blocks(task, total, block, options.workers, "scoring" if progress else None)
