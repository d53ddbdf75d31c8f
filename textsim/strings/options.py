"""The options of a column or matrix call, checked once for each way that they are given."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim._util.threads import worker_count
from textsim.errors import UsageError
from textsim.strings.metrics import find_metric
from textsim.text.normalize import Ignore, check_ignore, normalizer_for

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from textsim._fallback.normalize import Normalizer


class Options:
    def __init__(
        self, similarity: bool, dtype: DTypeLike, measure: str, ignore: Ignore, workers: int | None
    ) -> None:
        self.similarity = similarity
        self.measure = find_metric(measure, distance=not similarity).code
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.largest = _largest_distance(self.dtype, similarity)
        self.normalizer: Normalizer | None = normalizer_for(check_ignore(ignore))
        self.workers = None if workers is None else worker_count(workers)


@lru_cache(maxsize=256)
def _known(workers_type: type, *options: Any) -> Options:
    """The type keeps `workers=True` from passing for 1, at less cost than a typed cache."""
    return Options(*options)


def read_options(similarity: bool, dtype: Any, measure: str, ignore: Any, workers: int | None) -> Options:
    if ignore is not None and type(ignore) is not str:
        ignore = tuple(ignore) if type(ignore) is list else check_ignore(ignore)
    workers_type: type = type(workers)
    try:
        return _known(workers_type, similarity, dtype, measure, ignore, workers)
    except TypeError:  # perhaps only from hashing an option, which hides what is wrong with it
        pass
    return Options(similarity, dtype, measure, ignore, workers)


def _largest_distance(dtype: np.dtype[Any], similarity: bool) -> int:
    """The largest that the type holds exactly. Refuses a type that is no use for the result."""
    if dtype in (np.float32, np.float64):
        return 2 << np.finfo(dtype).nmant
    if similarity:
        raise UsageError(f"similarities run from 0 to 1, so dtype must be float64 or float32, not {dtype}")
    if dtype.kind not in "iu" or not dtype.isnative:
        raise UsageError(f"dtype must be an integer type, float32 or float64, not {dtype}")
    return int(np.iinfo(dtype).max)
