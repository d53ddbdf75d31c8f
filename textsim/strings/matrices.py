"""Scores for every row of one column of strings against every row of another."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._checks import check_result_size
from textsim._columns import Column, as_source, missing_check
from textsim.strings.blocks import BLOCK_SECONDS, Check, run_blocks
from textsim.strings.ignore import Ignore
from textsim.strings.measures import MEASURES
from textsim.strings.options import Options, read_options

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# The kernel scores up to this many rows at once, against this many columns.
_GROUP_ROWS = 256
_TILE_COLUMNS = 1024
_FEW = 32  # rows or columns
_LONG_PAIR_SECONDS = 1e-7
_CHECK_LEFT, _CHECK_RIGHT = missing_check("left"), missing_check("right")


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
    return score_matrix(left, right, read_options(False, dtype, measure, ignore, workers), progress)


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
    return score_matrix(left, right, read_options(True, dtype, measure, ignore, workers), progress)


def score_matrix(left: object, right: object, options: Options, progress: bool) -> NDArray[Any]:
    cleaner, dtype, similarity = options.cleaner, options.dtype, options.similarity
    source = left if type(left) is list else (left,) if isinstance(left, str) else as_source(left, "left")
    lefts = rights = kernels.column.from_objects(source, _CHECK_LEFT)
    if right is not None:
        source = (
            right
            if type(right) is list
            else (right,)
            if isinstance(right, str)
            else as_source(right, "right")
        )
        rights = kernels.column.from_objects(source, _CHECK_RIGHT)
    any_missing = lefts.has_missing() or rights.has_missing()
    height, width = len(lefts), len(rights)
    if height * width > _TILE_COLUMNS:
        check_result_size(height * width, dtype.itemsize + (any_missing and not similarity))
    if cleaner is not None:
        lefts = cleaner.clean(lefts)
        rights = lefts if right is None else cleaner.clean(rights)

    result = np.empty((height, width), dtype)
    if (height > _FEW or width > _FEW) and _is_better_turned(lefts, rights, options):
        found = _fill(result.T, rights, lefts, options, progress)
    else:
        found = _fill(result, lefts, rights, options, progress)
    if found > options.largest:
        raise ValueError(f"a distance of {found:,} does not fit in {dtype}; pass a wider dtype")

    if not any_missing:
        return result
    no_left, no_right = lefts.missing(), rights.missing()
    hidden = np.nan if similarity else np.finfo(dtype).max if dtype.kind == "f" else options.largest
    result[no_left] = result[:, no_right] = hidden
    return result if similarity else np.ma.MaskedArray(result, no_left[:, None] | no_right, fill_value=hidden)


def _is_better_turned(lefts: Column, rights: Column, options: Options) -> bool:
    """Which side of a thin matrix should be its rows, which lie in the kernel's lanes.

    A row costs more to prepare than a column, so as a rule the few strings. But they leave lanes idle, which
    costs yet more if they are long, or for Jaro-Winkler unless they are scored pair by pair.
    """
    is_wide = len(lefts) < len(rights)
    few = lefts if is_wide else rights
    if len(few) >= _FEW:
        return False
    is_jaro = options.measure == MEASURES["jaro_winkler"].code
    if kernels.rows.pair_cost(few, few) > _LONG_PAIR_SECONDS or (is_jaro and len(few) > 2):
        return is_wide
    return not is_wide


def _fill(result: NDArray[Any], lefts: Column, rights: Column, options: Options, progress: bool) -> int:
    """Write all but the cells of missing values. Returns the largest distance if that did not fit."""
    cells = BLOCK_SECONDS / kernels.rows.pair_cost(lefts, rights)  # in a block
    if result.size <= cells:
        return kernels.rows.score_matrix(
            options.measure, options.similarity, lefts, None, rights, 0, len(rights), result, None
        )
    return _fill_in_blocks(result, lefts, rights, options, cells, progress)


def _fill_in_blocks(
    result: NDArray[Any], lefts: Column, rights: Column, options: Options, cells: float, progress: bool
) -> int:
    columns = len(rights)
    # Against few columns, rows from all over memory would cost more than the scoring.
    rows = kernels.rows.rows_by_length(lefts, _GROUP_ROWS * (8 + columns // 8))
    if not len(rows):
        return 0
    height, width = _block_shape(len(rows), columns, cells)
    across = -(-columns // width)

    def score(block: int, _: int, check: Check) -> int:
        top, start = block // across * height, block % across * width
        some, stop = rows[top : top + height], min(start + width, columns)
        return kernels.rows.score_matrix(
            options.measure, options.similarity, lefts, some, rights, start, stop, result, check
        )

    return max(run_blocks(score, -(-len(rows) // height) * across, 1, options.workers, progress))


def _block_shape(rows: int, columns: int, cells: float) -> tuple[int, int]:
    """Whole groups of rows by whole tiles of columns, unless the strings are so long that these take ages."""
    if cells < 64:  # strings too long for the lanes
        return 1, min(columns, 16)
    tiles = max(int(cells / rows) // _TILE_COLUMNS, 1)
    width = min(columns, tiles * _TILE_COLUMNS, max(int(cells) // 256, 4) * 16)
    return (int(cells / width) // _GROUP_ROWS + 1) * _GROUP_ROWS, width
