"""Scores for two columns of strings, row by row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._backend import kernels
from textsim._columns import Column, Source, as_source, read_part, sample
from textsim._parallel import worker_count
from textsim.strings.blocks import BLOCK_SECONDS, Check, inline_check, read_strings, run_blocks
from textsim.strings.ignore import Ignore, check_ignore
from textsim.strings.measures import Measure, find_measure

if TYPE_CHECKING:
    from numpy.typing import NDArray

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
    rules = () if ignore is None else check_ignore(ignore)
    one_left, one_right = isinstance(left, str), isinstance(right, str)
    lefts = left if type(left) is list else as_source((left,) if one_left else left, "left")
    rights = right if type(right) is list else as_source((right,) if one_right else right, "right")
    total = len(rights if one_left else lefts)
    if total != len(rights) and not one_right:
        raise ValueError(f"left has {total:,} rows and right has {len(rights):,}; they must have as many")
    result = np.empty(total, dtype)
    if total <= _FEW_ROWS:
        a, b = read_strings(lefts, "left", rules), read_strings(rights, "right", rules)
        if kernels.rows.pair_cost(a, b) * total < BLOCK_SECONDS:
            return result, kernels.rows.score_pairs(measure.code, a, b, result, inline_check(workers)) > 0
    return result, _fill(result, lefts, rights, measure, rules, workers, progress)


def _fill(
    result: NDArray[Any],
    lefts: Source,
    rights: Source,
    measure: Measure,
    rules: tuple[str, ...],
    workers: int | None,
    progress: bool,
) -> bool:
    """Score block by block, and tell whether any value was missing. A side of one row stands for all."""
    total = len(result)
    shared = len(lefts) < total, len(rights) < total

    def part(source: Source, is_shared: bool, name: str, start: int, stop: int) -> Column:
        return read_strings(source if is_shared else read_part(source, name, start, stop), name, rules)

    def score(start: int, stop: int, check: Check) -> int:
        a, b = part(lefts, shared[0], "left", start, stop), part(rights, shared[1], "right", start, stop)
        return kernels.rows.score_pairs(measure.code, a, b, result[start:stop], check)

    cost = _PAIR_SECONDS + kernels.rows.pair_cost(sample(lefts, _SAMPLES), sample(rights, _SAMPLES))
    longer = min(_BATCHED_ROWS, 25 * BLOCK_SECONDS / cost, total / (2 * worker_count(workers) - 1) + 1)
    return any(run_blocks(score, total, int(max(BLOCK_SECONDS / cost, longer)), workers, progress))
