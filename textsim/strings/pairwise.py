"""Scores for two columns of strings: row i against row i, or every row against every row."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from textsim._columns import Column, Source, as_column, as_source
from textsim._frames import in_kind
from textsim._util.validation import check_count, check_result_size
from textsim.errors import UsageError
from textsim.strings.metrics import Metric, find_metric
from textsim.strings.scheduling import ScoringOptions, fill_matrix, fill_paired
from textsim.strings.sorted_words import scored_column, scored_metric
from textsim.text.normalize import Ignore, IgnoreRules, apply_ignore, check_ignore, remembering

# Characters. One string that is longer is scored as a matrix of one row, which prepares it only once.
_LONGEST_REPEATED = 64


def distances(
    left: object,
    right: object,
    *,
    measure: str = "levenshtein",
    weights: Sequence[int] | None = None,
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> Any:
    """Count the edits between two columns of strings, row by row.

    Args:
        left, right, weights, ignore, workers, progress: As in `similarities`.
        measure: "levenshtein", "osa", "damerau", "indel" or "hamming".

    Returns:
        An int32 distance for each row. If either column is a polars Series or an Arrow array, so is the
        result, with a null where a value is missing. Otherwise it is a NumPy array, which is a masked array
        if any value is missing. The mask hides the largest int32, so that a missing value never passes for a
        close match.

    Raises:
        TypeError: A value is neither a string nor missing.
        ValueError: The columns differ in length, the measure is not an edit distance, or a weighted distance
            does not fit in 32 bits.

    Example:
        >>> textsim.distances("Berne", ["Bern", "Bonn"])
        array([1, 3], dtype=int32)
        >>> found = textsim.distances(["Bern", None], ["Berne", "Basel"])
        >>> found.tolist()
        [1, None]
        >>> found.filled() <= 2
        array([ True, False])
    """
    options = _check_options(measure, weights, np.int32, workers, progress, similarity=False)
    return in_kind(_paired(left, right, check_ignore(ignore), options), "distance", left, right)


def similarities(
    left: object,
    right: object,
    *,
    measure: str = "levenshtein",
    weights: Sequence[int] | None = None,
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> Any:
    """Score two columns of strings row by row, from 0 to 1.

    Rows are paired by position, whatever a pandas index says. None, NaN, `pd.NA` and Arrow nulls are missing
    values. Arrow data is read in place, and each byte of it that is not valid UTF-8 counts as one U+FFFD.

    Args:
        left, right: Columns of equal length: lists, tuples, iterators, NumPy arrays, pandas or polars Series,
            or Arrow arrays. Either may be one string, which is compared with every row of the other.
        measure, weights: As in `similarity`.
        ignore: As in `similarity`. A function is called once for each distinct string, and may return None
            to make the value missing.
        workers: The most threads to use. The default is every core. A small job runs on the calling thread.
        progress: Show a progress bar on standard error.

    Returns:
        A float64 score for each row. If either column is a polars Series or an Arrow array, so is the result,
        with a null where a value is missing. Otherwise it is a NumPy array, with NaN there.

    Raises:
        TypeError: A value is neither a string nor missing. The message gives its position.
        ValueError: The columns differ in length, or an option is wrong.

    Example:
        >>> textsim.similarities(["Bern", "GENEVA", None], ["Berne", "Geneva", "Basel"], ignore="case")
        array([0.8, 1. , nan])
    """
    options = _check_options(measure, weights, np.float64, workers, progress, similarity=True)
    return in_kind(_paired(left, right, check_ignore(ignore), options), "similarity", left, right)


def distance_matrix(
    left: object,
    right: object = None,
    dtype: DTypeLike = np.int32,
    *,
    measure: str = "levenshtein",
    weights: Sequence[int] | None = None,
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> NDArray[Any]:
    """Count the edits between every string of `left` and every string of `right`.

    Args:
        left: A column, as in `similarities`.
        right: Another column. By default, `left` is compared with itself.
        dtype: Any integer type, float32 or float64.
        measure, weights, ignore, workers, progress: As in `distances`.

    Returns:
        A NumPy array of shape `(len(left), len(right))`. If any value is missing, it is a masked array. The
        mask covers that value's row or column, and hides the largest number of `dtype`.

    Raises:
        TypeError: A value is neither a string nor missing.
        ValueError: A distance does not fit in `dtype`, or an option is wrong.
        MemoryError: The matrix would not fit in memory. This is checked before any pair is scored.

    Example:
        >>> textsim.distance_matrix(["Bern", "Berne", "Bonn"], dtype="uint8")
        array([[0, 1, 2],
               [1, 0, 3],
               [2, 3, 0]], dtype=uint8)
    """
    options = _check_options(measure, weights, dtype, workers, progress, similarity=False)
    return _matrix(left, right, check_ignore(ignore), options)


def similarity_matrix(
    left: object,
    right: object = None,
    dtype: DTypeLike = np.float64,
    *,
    measure: str = "levenshtein",
    weights: Sequence[int] | None = None,
    ignore: Ignore = None,
    workers: int | None = None,
    progress: bool = False,
) -> NDArray[Any]:
    """Score every string of `left` against every string of `right`, from 0 to 1.

    If you need only the close pairs, `StringIndex` finds them with less time and memory.

    Args:
        left: A column, as in `similarities`.
        right: Another column. By default, `left` is compared with itself.
        dtype: float64 or float32.
        measure, weights, ignore, workers, progress: As in `similarities`.

    Returns:
        A NumPy array of shape `(len(left), len(right))`. The row or column of a missing value is NaN.

    Raises:
        TypeError: A value is neither a string nor missing.
        ValueError: An option is wrong.
        MemoryError: The matrix would not fit in memory. This is checked before any pair is scored.

    Example:
        >>> textsim.similarity_matrix(["Bern"], ["Berne", "Bonn"])
        array([[0.8, 0.5]])
    """
    options = _check_options(measure, weights, dtype, workers, progress, similarity=True)
    return _matrix(left, right, check_ignore(ignore), options)


def similarity_block(metric: Metric, lefts: Column, rights: Column) -> NDArray[np.float64]:
    """`similarity_matrix` of two columns that are read and normalised already, on the calling thread."""
    return _score_matrix(lefts, rights, ScoringOptions(metric, True, np.dtype(np.float64), 1, False))


def _check_options(
    measure: str, weights: object, dtype: DTypeLike, workers: int | None, progress: bool, similarity: bool
) -> ScoringOptions:
    metric, dtype = find_metric(measure, distance=not similarity, weights=weights), np.dtype(dtype)
    is_float = dtype in (np.float64, np.float32)
    if similarity and not is_float:
        raise UsageError(f"similarities run from 0 to 1, so dtype must be float64 or float32, not {dtype}")
    if not (is_float or (dtype.kind in "iu" and dtype.isnative)):
        raise UsageError(f"dtype must be an integer type, float32 or float64, not {dtype}")
    workers = None if workers is None else check_count("workers", workers)
    return ScoringOptions(metric, similarity, dtype, workers, progress)


def _paired(left: object, right: object, ignore: IgnoreRules, options: ScoringOptions) -> NDArray[Any]:
    one_left, one_right = isinstance(left, str), isinstance(right, str)
    if any(isinstance(side, str) and len(side) > _LONGEST_REPEATED for side in (left, right)):
        return _matrix(left, _as_rows(right, "right"), ignore, options).ravel()
    lefts, rights = _as_rows(left, "left"), _as_rows(right, "right")
    total = len(rights if one_left else lefts)
    if total != len(rights) and not one_right:
        raise UsageError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    if any(map(callable, ignore)):  # a function runs on this thread, and once for each distinct string
        read, ignore = _reader(ignore), ()
        lefts, rights = read(lefts, "left"), read(rights, "right")
    result = np.empty(total, options.dtype)
    missing = fill_paired(result, lefts, rights, ignore, options)
    if missing and not options.similarity:
        hidden = np.iinfo(result.dtype).max
        return np.ma.MaskedArray(result, result == hidden, fill_value=hidden)
    return result


def _as_rows(values: object, name: str) -> Source:
    return (values,) if isinstance(values, str) else as_source(values, name)


def _reader(ignore: IgnoreRules) -> Callable[[object, str], Column]:
    """Reads and normalises the named sides of one call."""
    rules = remembering(ignore)
    return lambda values, name: apply_ignore(as_column(_as_rows(values, name), name), rules)


def _matrix(left: object, right: object, ignore: IgnoreRules, options: ScoringOptions) -> NDArray[Any]:
    read = _reader(ignore)
    lefts = read(left, "left")
    return _score_matrix(lefts, lefts if right is None else read(right, "right"), options)


def _score_matrix(lefts: Column, rights: Column, options: ScoringOptions) -> NDArray[Any]:
    is_square, lefts = rights is lefts, scored_column(options.metric, lefts)
    rights = lefts if is_square else scored_column(options.metric, rights)
    options = options._replace(metric=scored_metric(options.metric))
    dtype, any_missing = options.dtype, lefts.has_missing() or rights.has_missing()
    is_masked = any_missing and not options.similarity
    check_result_size(len(lefts) * len(rights), dtype.itemsize + is_masked)
    result = np.empty((len(lefts), len(rights)), dtype)
    largest = fill_matrix(result, lefts, rights, options)
    if largest and largest > _largest_whole_number(dtype):
        raise UsageError(f"a distance of {largest:,} does not fit in {dtype}; pass a wider dtype")
    if not any_missing:
        return result
    no_left, no_right = lefts.missing(), rights.missing()
    hidden = (np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)).max if is_masked else np.nan
    result[no_left] = result[:, no_right] = hidden
    return np.ma.MaskedArray(result, no_left[:, None] | no_right, fill_value=hidden) if is_masked else result


def _largest_whole_number(dtype: np.dtype[Any]) -> int:
    """The type holds every whole number up to this one exactly."""
    return 2 << np.finfo(dtype).nmant if dtype.kind == "f" else int(np.iinfo(dtype).max)
