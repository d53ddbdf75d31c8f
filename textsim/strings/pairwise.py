"""Scores for two columns of strings, row by row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import as_source, missing_check
from textsim.errors import UsageError
from textsim.strings.matrices import score_matrix
from textsim.strings.options import Options, read_options
from textsim.strings.scheduling import BLOCK_SECONDS, fill_column
from textsim.text.normalize import Ignore

if TYPE_CHECKING:
    from numpy.typing import NDArray

_FEW_ROWS = 4096  # are read at once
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
        raise UsageError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    if one_left != one_right and _suits_a_matrix(left if one_left else right, total):
        return score_matrix(lefts, rights, options, progress).ravel()
    result = np.empty(total, options.dtype)
    normalizer, seconds = options.normalizer, BLOCK_SECONDS
    if total <= _FEW_ROWS:
        lefts = a = kernels.column.from_objects(lefts, _CHECK_LEFT)
        rights = b = kernels.column.from_objects(rights, _CHECK_RIGHT)
        seconds = kernels.pairwise.pair_cost(a, b) * total
    if seconds >= BLOCK_SECONDS:
        missing = fill_column(result, lefts, rights, options, progress)
    elif normalizer is None:
        missing = kernels.pairwise.score_pairs(options.measure, a, b, result)
    else:
        missing = kernels.pairwise.score_pairs(
            options.measure, normalizer.normalize(a), normalizer.normalize(b), result
        )
    if missing and not options.similarity:
        return np.ma.MaskedArray(result, result == options.largest, fill_value=options.largest)
    return result


def _suits_a_matrix(one: Any, total: int) -> bool:
    """A matrix prepares the one string only once, which beats all but full batches of short pairs."""
    return total >= _FEWEST_IN_A_MATRIX and (total <= _FEW_ROWS or len(one) > _LONG_STRING)
