"""Scores for every row of one column of strings against every row of another."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, as_source, missing_check
from textsim._util.validation import check_result_size
from textsim.errors import UsageError
from textsim.strings.metrics import METRICS
from textsim.strings.options import Options, read_options
from textsim.strings.scheduling import BLOCK_SECONDS, fill_by_symmetry, fill_matrix
from textsim.text.normalize import Ignore

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_FEW = 32  # rows or columns
_FEW_CELLS = 1024  # fit in any memory
_BRIEF_SECONDS = 3e-6  # too little to gain from a choice of orientation
_LONG_PAIR_SECONDS = 1e-7  # of two strings of about 120 characters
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
    if type(left) is not list:
        left = (left,) if isinstance(left, str) else as_source(left, "left")
    if right is not None and type(right) is not list:
        right = (right,) if isinstance(right, str) else as_source(right, "right")
    lefts = kernels.column.from_objects(left, _CHECK_LEFT)
    rights = lefts if right is None else kernels.column.from_objects(right, _CHECK_RIGHT)
    any_missing = lefts.has_missing() or rights.has_missing()
    normalizer, dtype, similarity = options.normalizer, options.dtype, options.similarity
    height, width = len(lefts), len(rights)
    if height * width > _FEW_CELLS:
        check_result_size(height * width, dtype.itemsize + (any_missing and not similarity))
    if normalizer is not None:
        lefts = normalizer.normalize(lefts)
        rights = lefts if right is None else normalizer.normalize(rights)

    result = np.empty((height, width), dtype)
    found = _fill(result, lefts, rights, options, progress)
    if found > options.largest:
        raise UsageError(f"a distance of {found:,} does not fit in {dtype}; pass a wider dtype")

    if not any_missing:
        return result
    no_left, no_right = lefts.missing(), rights.missing()
    hidden = np.nan if similarity else np.finfo(dtype).max if dtype.kind == "f" else options.largest
    result[no_left] = result[:, no_right] = hidden
    return result if similarity else np.ma.MaskedArray(result, no_left[:, None] | no_right, fill_value=hidden)


def _fill(result: NDArray[Any], lefts: Column, rights: Column, options: Options, progress: bool) -> int:
    """Write all but the cells of missing values. Returns the largest distance if that did not fit."""
    cost = kernels.pairwise.pair_cost(lefts, rights)
    seconds = cost * result.size
    if lefts is rights:
        if cost > _LONG_PAIR_SECONDS and seconds > BLOCK_SECONDS / 4:
            return fill_by_symmetry(result, lefts, cost, options, progress)
    elif (seconds > _BRIEF_SECONDS or len(lefts) > _FEW) and _is_better_turned(lefts, rights, options):
        result, lefts, rights = result.T, rights, lefts
    if seconds > BLOCK_SECONDS:
        return fill_matrix(result, lefts, rights, cost, options, progress)
    return kernels.pairwise.score_matrix(
        options.measure, options.similarity, lefts, None, rights, 0, len(rights), result
    )


def _is_better_turned(lefts: Column, rights: Column, options: Options) -> bool:
    """Which side should be the rows, which lie in the kernel's lanes and cost more to prepare than columns.

    That is the side of far shorter strings, or else of few strings. But those leave lanes idle, which costs
    yet more if they are long, or for Jaro-Winkler unless they are scored pair by pair.
    """
    left_cost, right_cost = (
        kernels.pairwise.pair_cost(lefts, lefts),
        kernels.pairwise.pair_cost(rights, rights),
    )
    if max(left_cost, right_cost) > max(_LONG_PAIR_SECONDS, 16 * min(left_cost, right_cost)):
        return left_cost > right_cost
    is_wide = len(lefts) < len(rights)
    few, many = sorted((len(lefts), len(rights)))
    if few >= _FEW or many < 2 * few:
        return False
    is_jaro = options.measure == METRICS["jaro_winkler"].code
    if (left_cost if is_wide else right_cost) > _LONG_PAIR_SECONDS or (is_jaro and few > 2):
        return is_wide
    return not is_wide
