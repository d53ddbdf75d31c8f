"""Checks of the arguments of the edit distances, which both back ends share."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set

import numpy as np

from textsim._util.validation import check_count
from textsim.errors import UsageError

Weights = tuple[int, int, int]  # insert, delete, replace

HEAVIEST = 1_000_000_000  # so that a distance fits in 64 bits


def check_weights(weights: object) -> Weights:
    is_ordered = isinstance(weights, Iterable) and not isinstance(weights, str | bytes | Mapping | Set)
    listed = list(weights) if is_ordered else []  # type: ignore[call-overload]
    if len(listed) != 3:
        raise UsageError(f"weights must be three whole numbers, (insert, delete, replace), not {weights!r}")
    names = ("the weight of an insertion", "the weight of a deletion", "the weight of a replacement")
    insert, delete, replace = map(check_count, names, listed, (0, 0, 0))
    if max(insert, delete, replace) > HEAVIEST:
        raise UsageError(f"a weight may be at most {HEAVIEST:,}, not {max(insert, delete, replace):,}")
    return insert, delete, replace


def check_sequences(a: object, b: object) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
    """Two sequences of items. A string beside a list, or bytes, are far more often a slip than meant."""
    first, second = (x.tolist() if isinstance(x, np.ndarray) and x.ndim == 1 else x for x in (a, b))
    for items in (first, second):
        if not isinstance(items, Sequence) or isinstance(items, str | bytes | bytearray | memoryview):
            raise TypeError(
                f"expected two strings or two lists, not {type(a).__name__} and {type(b).__name__}"
            )
    return first, second  # type: ignore[return-value]


def too_many_items(count: int) -> UsageError:
    """The error for more items than there are characters to stand for them."""
    return UsageError(f"the shorter list may hold {sys.maxunicode:,} distinct items, not {count:,}")
