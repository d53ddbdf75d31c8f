"""Spans, as rows of a start and an end."""

import numpy as np
from numpy.typing import NDArray

Spans = NDArray[np.int64]


def merged(spans: Spans) -> Spans:
    """The union of some spans, in order."""
    starts, ends = np.sort(spans, axis=0).T
    is_apart = np.ones(len(starts) + 1, bool)
    is_apart[1:-1] = starts[1:] > ends[:-1]
    return np.column_stack([starts[is_apart[:-1]], ends[is_apart[1:]]])


def outside(positions: NDArray[np.int64], gaps: Spans) -> NDArray[np.int64]:
    """Positions as they would be if the `gaps`, which are apart and in order, were cut out."""
    if not len(gaps):
        return positions
    cut = np.append(0, np.cumsum(gaps[:, 1] - gaps[:, 0]))
    begun = gaps[:, 0].searchsorted(positions)
    result: NDArray[np.int64] = np.maximum(positions, np.append(0, gaps[:, 1])[begun]) - cut[begun]
    return result


def covered(spans: Spans, groups: NDArray[np.int64], group_count: int) -> NDArray[np.float64]:
    """The length of the union of each group's spans."""
    stride = spans.max(initial=0) + 1
    starts, ends = merged(spans + groups[:, None] * stride).T
    return np.bincount(starts // stride, ends - starts, group_count).astype(np.float64)
