"""Scores for every row of one column of strings against every row of another."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._checks import check_result_size
from textsim._columns import Column, as_column
from textsim.strings.blocks import BLOCK_SECONDS, Check, inline_check, run_blocks
from textsim.strings.ignore import Ignore, check_ignore, cleaner_for
from textsim.strings.measures import Measure, find_measure

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# The kernel scores up to this many rows at once, against this many columns.
_GROUP_ROWS = 256
_TILE_COLUMNS = 1024


def distance_matrix(
    left: object,
    right: object = None,
    dtype: DTypeLike = np.int32,
    *,
    measure: str = "levenshtein",
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> NDArray[Any]:
    """The edit distance of every row of `left` to every row of `right`, or of `left` itself.

    A distance that `dtype` cannot hold is a ValueError. If a value is missing the result is a masked array,
    which hides the largest value of `dtype` in its row or column.
    """
    chosen = find_measure(measure, distance=True)
    return _score_matrix(left, right, chosen, False, ignore, dtype, workers, progress)


def similarity_matrix(
    left: object,
    right: object = None,
    dtype: DTypeLike = np.float64,
    *,
    measure: str = "levenshtein",
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> NDArray[Any]:
    """The similarity, from 0 to 1, of every row of `left` to every row of `right`, or of `left` itself.

    A missing value has NaN in its row or column. `dtype` is float64 or float32.
    """
    return _score_matrix(left, right, find_measure(measure), True, ignore, dtype, workers, progress)


@cache
def _result_type(wanted: DTypeLike, similarity: bool) -> tuple[np.dtype[Any], int]:
    """The type, and the largest distance that it holds exactly. Refuses one that is no use for the result."""
    dtype: np.dtype[Any] = np.dtype(wanted)
    if dtype in (np.float32, np.float64):
        return dtype, 2 << np.finfo(dtype).nmant
    if similarity:
        raise ValueError(f"similarities run from 0 to 1, so dtype must be float64 or float32, not {dtype}")
    if dtype.kind not in "iu" or not dtype.isnative:
        raise ValueError(f"dtype must be an integer type, float32 or float64, not {dtype}")
    return dtype, int(np.iinfo(dtype).max)


def _score_matrix(
    left: object,
    right: object,
    measure: Measure,
    similarity: bool,
    ignore: Ignore,
    wanted: DTypeLike,
    workers: int | None,
    progress: bool,
) -> NDArray[Any]:
    dtype, largest = _result_type(wanted, similarity)  # type: ignore[arg-type]
    cleaner = None if ignore is None else cleaner_for(check_ignore(ignore))
    lefts = as_column((left,) if isinstance(left, str) else left, "left")
    rights = lefts if right is None else as_column((right,) if isinstance(right, str) else right, "right")
    if cleaner is not None:
        lefts = cleaner.clean(lefts)
        rights = lefts if right is None else cleaner.clean(rights)
    any_missing = lefts.has_missing() or rights.has_missing()
    height, width = len(lefts), len(rights)
    if height * width > _TILE_COLUMNS:
        check_result_size(height * width, dtype.itemsize + (any_missing and not similarity))

    # The kernel's lanes hold rows, so a few rows against many columns are scored the other way round.
    turned = 3 <= height < 16 and width > _TILE_COLUMNS
    down, across = (rights, lefts) if turned else (lefts, rights)
    result = np.empty((width, height) if turned else (height, width), dtype)
    found = _fill(result, down, across, measure.code, similarity, workers, progress)
    if found > largest:
        raise ValueError(f"a distance of {found:,} does not fit in {dtype}; pass a wider dtype")
    if turned:
        result = np.ascontiguousarray(result.T)

    if not any_missing:
        return result
    no_left, no_right = lefts.missing(), rights.missing()
    hidden = np.nan if similarity else np.finfo(dtype).max if dtype.kind == "f" else largest
    result[no_left] = result[:, no_right] = hidden
    return result if similarity else np.ma.MaskedArray(result, no_left[:, None] | no_right, fill_value=hidden)


def _fill(
    result: NDArray[Any],
    lefts: Column,
    rights: Column,
    measure: int,
    similarity: bool,
    workers: int | None,
    progress: bool,
) -> int:
    """Write all but the cells of missing values. Returns the largest distance if that did not fit."""
    score_matrix = kernels.rows.score_matrix
    columns = len(rights)
    # Against few columns, rows from all over memory would cost more than the scoring.
    rows = kernels.rows.rows_by_length(lefts, _GROUP_ROWS * (8 + columns // 8))
    cells = BLOCK_SECONDS / kernels.rows.pair_cost(lefts, rights)  # in a block
    if len(rows) * columns <= cells:
        return score_matrix(
            measure, similarity, lefts, rows, rights, 0, columns, result, inline_check(workers)
        )

    height, width = _block_shape(len(rows), columns, cells)
    across = -(-columns // width)

    def score(block: int, _: int, check: Check) -> int:
        top, start = block // across * height, block % across * width
        some, stop = rows[top : top + height], min(start + width, columns)
        return score_matrix(measure, similarity, lefts, some, rights, start, stop, result, check)

    return max(run_blocks(score, -(-len(rows) // height) * across, 1, workers, progress))


def _block_shape(rows: int, columns: int, cells: float) -> tuple[int, int]:
    """Whole groups of rows by whole tiles of columns, unless the strings are so long that these take ages."""
    if cells < 64:  # strings too long for the lanes
        return 1, min(columns, 16)
    tiles = max(int(cells / rows) // _TILE_COLUMNS, 1)
    width = min(columns, tiles * _TILE_COLUMNS, max(int(cells) // 256, 4) * 16)
    return (int(cells / width) // _GROUP_ROWS + 1) * _GROUP_ROWS, width
