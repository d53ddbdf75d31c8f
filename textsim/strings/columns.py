"""Scores for columns of strings: row by row, or every row of one against every row of the other."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textsim._backend import kernels
from textsim._checks import check_result_size
from textsim._columns import Column, Source, as_column, as_source, read_part, sample
from textsim._parallel import map_blocks, worker_count
from textsim.strings.ignore import Ignore, apply_ignore, check_ignore
from textsim.strings.measures import Measure, find_measure

_BLOCK_SECONDS = 0.001
_PAIR_SECONDS = 2e-8  # what a row of a column call costs beyond its scoring
_FEW_ROWS = 512
_SAMPLES = 128
# The matrix kernel scores up to this many rows at once, against this many columns.
_GROUP_ROWS = 256
_TILE_COLUMNS = 1024
_MISSING_DISTANCE = np.iinfo(np.int32).max

Check = Callable[[], None]


class _Stopped(Exception):
    """Ends a block because another one failed."""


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


def _go_on() -> None:
    """The check of a job that runs in one block."""


def _masked(values: NDArray[Any], mask: NDArray[np.bool_], hidden: float) -> NDArray[Any]:
    return np.ma.MaskedArray(values, mask, fill_value=hidden)


def _run(
    task: Callable[[int, int, Check], int], total: int, block: int, workers: int | None, progress: bool
) -> list[int]:
    """Like `map_blocks`, but since one pair can take minutes, a failure also stops the blocks under way."""
    stopped = False

    def check() -> None:
        if stopped:
            raise _Stopped

    def run_block(start: int, stop: int) -> int:
        nonlocal stopped
        try:
            return task(start, stop, check)
        except _Stopped:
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
    lefts = (left,) if isinstance(left, str) else as_source(left, "left")
    rights = (right,) if isinstance(right, str) else as_source(right, "right")
    total = len(rights if isinstance(left, str) else lefts)
    if total != len(rights) and not isinstance(right, str):
        raise ValueError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    result = np.empty(total, dtype)
    if total <= _FEW_ROWS:
        lefts, rights, rules = _read(lefts, "left", rules), _read(rights, "right", rules), ()
        cost = kernels.rows.pair_cost(lefts, rights)
        if cost * total < _BLOCK_SECONDS:
            _check_workers(workers)
            return result, bool(kernels.rows.score_pairs(measure.code, lefts, rights, result, _go_on))
    else:
        cost = kernels.rows.pair_cost(sample(lefts, _SAMPLES), sample(rights, _SAMPLES))

    def part(source: Source, name: str, start: int, stop: int) -> Column:
        return _read(source if is_single[name] else read_part(source, name, start, stop), name, rules)

    def score(start: int, stop: int, check: Check) -> int:
        parts = part(lefts, "left", start, stop), part(rights, "right", start, stop)
        return kernels.rows.score_pairs(measure.code, *parts, result[start:stop], check)

    is_single = {"left": isinstance(left, str), "right": isinstance(right, str)}
    block = int(_BLOCK_SECONDS / (_PAIR_SECONDS + cost))
    # A block of long strings takes longer, so that it still fills the kernel's batches.
    block = max(block, min(int(50 * _BLOCK_SECONDS / cost), 20_000, -(-total // (4 * worker_count(workers)))))
    return result, any(_run(score, total, block, workers, progress))


def _check_workers(workers: int | None) -> None:
    if workers is not None and (type(workers) is not int or workers < 1):
        worker_count(workers)


@cache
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
    any_missing = lefts.has_missing() or rights.has_missing()
    height, width = len(lefts), len(rights)
    check_result_size(height * width, dtype.itemsize + (any_missing and not similarity))
    # The kernel's lanes hold rows, so a few rows against many columns are scored the other way round.
    if 3 <= height < 32 and width > 1000:
        turned = _fill_matrix(rights, lefts, measure, similarity, dtype, workers, progress)
        result = np.ascontiguousarray(turned.T)
    else:
        result = _fill_matrix(lefts, rights, measure, similarity, dtype, workers, progress)
    if not any_missing:
        return result
    no_left, no_right = lefts.missing(), rights.missing()
    hidden = np.nan if similarity else np.finfo(dtype).max if dtype.kind == "f" else largest
    result[no_left] = result[:, no_right] = hidden
    return result if similarity else _masked(result, no_left[:, None] | no_right, hidden)


def _fill_matrix(
    lefts: Column,
    rights: Column,
    measure: Measure,
    similarity: bool,
    dtype: np.dtype[Any],
    workers: int | None,
    progress: bool,
) -> NDArray[Any]:
    """The matrix, with anything in the rows and columns of missing values."""
    columns = len(rights)
    result = np.empty((len(lefts), columns), dtype)
    rows = kernels.rows.rows_by_length(lefts)

    def score(rows: NDArray[np.int64], start: int, stop: int, check: Check) -> int:
        found = kernels.rows.score_matrix(
            measure.code, similarity, lefts, rows, rights, start, stop, result, check
        )
        if found > _largest_exact(dtype, similarity):
            raise ValueError(f"a distance of {found:,} does not fit in {dtype}; pass a wider dtype")
        return 0

    cells = 2 * _BLOCK_SECONDS / kernels.rows.pair_cost(lefts, rights)  # in a block
    if len(rows) * columns <= cells:
        _check_workers(workers)
        score(rows, 0, columns, _go_on)
        return result

    tiles = int(cells / len(rows)) // _TILE_COLUMNS
    width = min(columns, max(tiles, 1) * _TILE_COLUMNS, int(cells / 16) + 1)
    if width > 16 and width < columns:
        width -= width % 16
    height = (int(cells / width) // _GROUP_ROWS + 1) * _GROUP_ROWS if cells > 16 else 1
    across = -(-columns // width)

    def score_block(block: int, _: int, check: Check) -> int:
        top, start = block // across * height, block % across * width
        return score(rows[top : top + height], start, min(start + width, columns), check)

    _run(score_block, -(-len(rows) // height) * across, 1, workers, progress)
    return result
