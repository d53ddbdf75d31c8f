"""Scores for two columns of strings, row by row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, Source, as_source, missing_check, read_part, sample
from textsim._parallel import worker_count
from textsim.strings.blocks import BLOCK_SECONDS, Check, run_blocks
from textsim.strings.ignore import Ignore
from textsim.strings.matrices import score_matrix
from textsim.strings.options import Options, read_options

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PAIR_SECONDS = 2e-8  # what a row costs beyond its scoring
_FEW_ROWS = 4096  # are read at once
_BATCHED_ROWS = 20_000  # fill the kernel's batches, even if their lengths vary
_SAMPLES = 32
_FEWEST_IN_A_MATRIX = 48
_LONG_STRING = 64
_CHECK_LEFT, _CHECK_RIGHT = missing_check("left"), missing_check("right")


def distances(
    left: object,
    right: object,
    *,
    measure: str = "levenshtein",
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> NDArray[np.int32]:
    """The edit distance of each row of two columns. Either side may be one string, used for every row.

    If a value is missing the result is a masked array, which hides the largest int32 in those rows.
    """
    return _score_rows(left, right, read_options(False, np.int32, measure, ignore, workers), progress)


def similarities(
    left: object,
    right: object,
    *,
    measure: str = "levenshtein",
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> NDArray[np.float64]:
    """The similarity, from 0 to 1, of each row of two columns; NaN where a value is missing.

    Either side may be one string, used for every row.
    """
    return _score_rows(left, right, read_options(True, np.float64, measure, ignore, workers), progress)


def _score_rows(left: object, right: object, options: Options, progress: bool) -> NDArray[Any]:
    one_left, one_right = isinstance(left, str), isinstance(right, str)
    lefts = left if type(left) is list else (left,) if one_left else as_source(left, "left")
    rights = right if type(right) is list else (right,) if one_right else as_source(right, "right")
    total = len(rights if one_left else lefts)
    if total != len(rights) and not one_right:
        raise ValueError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    if one_left != one_right and _suits_a_matrix(left if one_left else right, total):
        return score_matrix(lefts, rights, options, progress).ravel()
    result = np.empty(total, options.dtype)
    cleaner, seconds = options.cleaner, BLOCK_SECONDS
    if total <= _FEW_ROWS:
        lefts = a = kernels.column.from_objects(lefts, _CHECK_LEFT)
        rights = b = kernels.column.from_objects(rights, _CHECK_RIGHT)
        seconds = kernels.rows.pair_cost(a, b) * total
    if seconds >= BLOCK_SECONDS:
        missing = _score_in_blocks(result, lefts, rights, options, progress)
    elif cleaner is None:
        missing = kernels.rows.score_pairs(options.measure, a, b, result, None)
    else:
        missing = kernels.rows.score_pairs(options.measure, cleaner.clean(a), cleaner.clean(b), result, None)
    if missing and not options.similarity:
        return np.ma.MaskedArray(result, result == options.largest, fill_value=options.largest)
    return result


def _suits_a_matrix(one: Any, total: int) -> bool:
    """A matrix prepares the one string only once, which beats all but full batches of short pairs."""
    return total >= _FEWEST_IN_A_MATRIX and (total <= _FEW_ROWS or len(one) > _LONG_STRING)


def _score_in_blocks(
    result: NDArray[Any], lefts: Source, rights: Source, options: Options, progress: bool
) -> int:
    """Returns the number of rows with a missing value. A side of one row stands for all."""
    total, cleaner, workers = len(result), options.cleaner, options.workers

    def reader(source: Source, name: str) -> Callable[[int, int, Check], Column]:
        def read(start: int, stop: int, check: Check | None) -> Column:
            column = read_part(source, name, start, stop)
            return column if cleaner is None else cleaner.clean(column, check)

        if len(source) == total:
            return read
        only = read(0, 1, None)
        return lambda start, stop, check: only

    read_left, read_right = reader(lefts, "left"), reader(rights, "right")

    def score(start: int, stop: int, check: Check) -> int:
        a, b = read_left(start, stop, check), read_right(start, stop, check)
        return kernels.rows.score_pairs(options.measure, a, b, result[start:stop], check)

    cost = _PAIR_SECONDS + kernels.rows.pair_cost(sample(lefts, _SAMPLES), sample(rights, _SAMPLES))
    longer = min(_BATCHED_ROWS, 25 * BLOCK_SECONDS / cost, total / (2 * worker_count(workers) - 1) + 1)
    return sum(run_blocks(score, total, int(max(BLOCK_SECONDS / cost, longer)), workers, progress))
