"""Scores for columns of strings: row by row, or every row of one against every row of the other."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textsim._backend import kernels
from textsim._checks import check_result_size
from textsim._columns import Column, as_column
from textsim._parallel import map_blocks
from textsim.strings.ignore import Ignore, apply_ignore, check_ignore
from textsim.strings.measures import Measure, find_measure

_BLOCK_SECONDS = 0.002
_PAIR_SECONDS = 2e-8  # what a row of a column call costs beyond its scoring
_GROUP_ROWS = 64  # the matrix kernel scores this many rows at once
_BLOCK_COLUMNS = 1024
_MISSING_DISTANCE = np.iinfo(np.int32).max

Check = Callable[[], None]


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
    return _masked(result, result == _MISSING_DISTANCE, _MISSING_DISTANCE) if any_missing else result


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
    return _score_matrix(left, right, chosen, False, ignore, np.dtype(dtype), workers, progress)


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
    return _score_matrix(left, right, find_measure(measure), True, ignore, np.dtype(dtype), workers, progress)


def _read(values: object, name: str, rules: tuple[str, ...]) -> Column:
    column = as_column((values,) if isinstance(values, str) else values, name)
    return apply_ignore(column, rules) if rules else column


def _masked(values: NDArray[Any], mask: NDArray[np.bool_], hidden: float) -> NDArray[Any]:
    return np.ma.MaskedArray(values, mask, fill_value=hidden)


def _run(
    task: Callable[[int, int, Check], int], total: int, block: int, workers: int | None, progress: bool
) -> list[int]:
    """Like `map_blocks`, but since one pair can take minutes, a failure also stops the blocks under way."""
    stopped = False

    def check() -> None:
        if stopped:
            raise CancelledError

    def run_block(start: int, stop: int) -> int:
        nonlocal stopped
        try:
            return task(start, stop, check)
        except CancelledError:
            return 0
        except BaseException:
            stopped = True
            raise

    try:
        return map_blocks(run_block, total, block, workers, "scoring" if progress else None)
    finally:
        stopped = True


def _score_rows(
    left: object,
    right: object,
    measure: Measure,
    ignore: Ignore,
    dtype: type[np.number[Any]],
    workers: int | None,
    progress: bool,
) -> tuple[NDArray[Any], bool]:
    rules = check_ignore(ignore)
    lefts, rights = _read(left, "left", rules), _read(right, "right", rules)
    total = len(rights if isinstance(left, str) else lefts)
    if total != len(rights) and not isinstance(right, str):
        raise ValueError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    result = np.empty(total, dtype)

    def score(start: int, stop: int, check: Check) -> int:
        return kernels.rows.score_pairs(measure.code, lefts, rights, start, stop, result, check)

    block = int(_BLOCK_SECONDS / (_PAIR_SECONDS + kernels.rows.pair_cost(lefts, rights)))
    return result, any(_run(score, total, block, workers, progress))


def _largest_exact(dtype: np.dtype[Any], similarity: bool) -> int:
    """The largest distance that `dtype` holds. Refuses a type that is no use for the result."""
    if dtype in (np.float32, np.float64):
        return 2 << np.finfo(dtype).nmant
    if similarity:
        raise ValueError(f"similarities run from 0 to 1, so dtype must be float64 or float32, not {dtype}")
    if dtype.kind not in "iu" or not dtype.isnative:
        raise ValueError(f"dtype must be an integer type, float32 or float64, not {dtype}")
    return (1 << 8 * dtype.itemsize - (dtype.kind == "i")) - 1


def _score_matrix(
    left: object,
    right: object,
    measure: Measure,
    similarity: bool,
    ignore: Ignore,
    dtype: np.dtype[Any],
    workers: int | None,
    progress: bool,
) -> NDArray[Any]:
    largest = _largest_exact(dtype, similarity)
    rules = check_ignore(ignore)
    lefts = _read(left, "left", rules)
    rights = lefts if right is None else _read(right, "right", rules)
    no_left, no_right = lefts.missing(), rights.missing()
    any_missing = bool(np.count_nonzero(no_left) or np.count_nonzero(no_right))
    check_result_size(len(lefts) * len(rights), dtype.itemsize + (any_missing and not similarity))
    result = np.empty((len(lefts), len(rights)), dtype)

    # NumPy sorts 16-bit keys in linear time.
    rows = np.minimum(lefts.lengths(), 0xFFFF).astype(np.uint16).argsort(kind="stable").astype(np.int64)
    if any_missing:
        rows = rows[~no_left[rows]]
    cells = _BLOCK_SECONDS / kernels.rows.pair_cost(lefts, rights)
    width = max(1, min(len(rights), max(int(cells / max(len(rows), 1)), _BLOCK_COLUMNS), int(cells)))
    height = (int(cells / width) // _GROUP_ROWS + 1) * _GROUP_ROWS
    across = -(-len(rights) // width)

    def score(block: int, _: int, check: Check) -> int:
        top, start = block // across * height, block % across * width
        stop = min(start + width, len(rights))
        found = kernels.rows.score_matrix(
            measure.code, similarity, lefts, rows[top : top + height], rights, start, stop, result, check
        )
        if found > largest:
            raise ValueError(f"a distance of {found:,} does not fit in {dtype}; pass a wider dtype")
        return 0

    _run(score, -(-len(rows) // height) * across, 1, workers, progress)
    if not any_missing:
        return result
    hidden = np.nan if similarity else np.finfo(dtype).max if dtype.kind == "f" else largest
    result[no_left] = result[:, no_right] = hidden
    return result if similarity else _masked(result, no_left[:, None] | no_right, hidden)
