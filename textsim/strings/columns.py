"""Scores for two columns of strings, row by row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, Source, as_column, as_source, read_part, sample
from textsim._parallel import worker_count
from textsim.strings.blocks import BLOCK_SECONDS, Check, inline_check, run_blocks
from textsim.strings.ignore import Ignore, check_ignore, cleaner_for
from textsim.strings.measures import Measure, find_measure

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from textsim._fallback.cleanup import Cleaner

_PAIR_SECONDS = 2e-8  # what a row costs beyond its scoring
_FEW_ROWS = 4096  # are read at once
_BATCHED_ROWS = 20_000  # fill the kernel's batches, even if their lengths vary
_SAMPLES = 32
_MISSING_DISTANCE = np.iinfo(np.int32).max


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
    chosen = find_measure(measure, distance=True)
    result, any_missing = _score_rows(left, right, chosen, ignore, np.int32, workers, progress)
    if any_missing:
        return np.ma.MaskedArray(result, result == _MISSING_DISTANCE, fill_value=_MISSING_DISTANCE)
    return result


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
    return _score_rows(left, right, find_measure(measure), ignore, np.float64, workers, progress)[0]


def _score_rows(
    left: object,
    right: object,
    measure: Measure,
    ignore: Ignore,
    dtype: type[np.number[Any]],
    workers: int | None,
    progress: bool,
) -> tuple[NDArray[Any], bool]:
    cleaner = None if ignore is None else cleaner_for(check_ignore(ignore))
    one_left, one_right = isinstance(left, str), isinstance(right, str)
    lefts = left if type(left) is list else (left,) if one_left else as_source(left, "left")
    rights = right if type(right) is list else (right,) if one_right else as_source(right, "right")
    total = len(rights if one_left else lefts)
    if total != len(rights) and not one_right:
        raise ValueError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    result = np.empty(total, dtype)
    if total <= _FEW_ROWS:
        lefts, rights = as_column(lefts, "left"), as_column(rights, "right")
        if cleaner is not None:
            lefts, rights, cleaner = cleaner.clean(lefts), cleaner.clean(rights), None
        if kernels.rows.pair_cost(lefts, rights) * total < BLOCK_SECONDS:
            missing = kernels.rows.score_pairs(measure.code, lefts, rights, result, inline_check(workers))
            return result, missing > 0
    return result, _fill(result, lefts, rights, measure, cleaner, workers, progress)


def _fill(
    result: NDArray[Any],
    lefts: Source,
    rights: Source,
    measure: Measure,
    cleaner: Cleaner | None,
    workers: int | None,
    progress: bool,
) -> bool:
    """Score block by block, and tell whether any value was missing. A side of one row stands for all."""
    total = len(result)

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
        return kernels.rows.score_pairs(measure.code, a, b, result[start:stop], check)

    cost = _PAIR_SECONDS + kernels.rows.pair_cost(sample(lefts, _SAMPLES), sample(rights, _SAMPLES))
    longer = min(_BATCHED_ROWS, 25 * BLOCK_SECONDS / cost, total / (2 * worker_count(workers) - 1) + 1)
    return any(run_blocks(score, total, int(max(BLOCK_SECONDS / cost, longer)), workers, progress))
