"""Signatures of keys, of which any two keys that match have one in common.

A right key that may be d edits from a match has d + 1 segments, taken in turn from its front and its back.
One of the two ends has more segments than edits. There some segment i is whole with exactly i edits before
it, so the left key holds it within i places of its own (Pass-Join: Li, Deng, Wang and Feng 2011). Counting
from both ends makes the places few, and the same for keys of near lengths. If a metric may swap neighbours,
a character is left out between segments, so that no swap can break two.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._columns import Column
from textsim.linkage.keys import JoinRules
from textsim.strings.metrics import Metric
from textsim.strings.sorted_words import scored_column, scored_metric

Signatures = tuple[NDArray[np.int64], NDArray[np.uint64]]  # the row of each, and its hash

_LEAST_THRESHOLD = 0.8
_MOST_EDITS = 10  # a left key's signatures grow with their square
_SLACK = 1e-6  # so that rounding can only add an edit
_BASE = np.uint64(0x9E3779B97F4A7C15)
_WITHOUT_SWAPS = ("levenshtein", "indel", "hamming")


class _Segment(NamedTuple):
    label: int  # hashed with its characters
    start: int
    size: int


@dataclass(frozen=True)
class Segmenter:
    metric: Metric
    threshold: float

    @staticmethod
    def of(rules: JoinRules) -> "Segmenter | None":
        """None if keys can match under these rules and have little in common."""
        if rules.metric and scored_metric(rules.metric).pass_join and rules.threshold:
            return Segmenter(rules.metric, rules.threshold) if rules.threshold >= _LEAST_THRESHOLD else None
        return None

    def signatures(self, keys: Column, is_left: bool) -> Signatures:
        """For keys that are cleaned already."""
        keys = scored_column(self.metric, keys)
        lengths = keys.lengths()
        order = lengths.argsort(kind="stable")
        edges = [*np.flatnonzero(np.diff(lengths[order], prepend=-1)).tolist(), len(order)]
        rows, hashes = [np.empty(0, np.int64)], [np.empty(0, np.uint64)]
        for start, stop in pairwise(edges):
            some, length = order[start:stop], int(lengths[order[start]])
            text = "".join(keys.take(some).to_list())  # type: ignore[arg-type]
            points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").reshape(len(some), -1)
            for segment in (_left_segments if is_left else _right_segments)(self, length):
                rows.append(some)
                hashes.append(_hash(points[:, segment.start : segment.start + segment.size], segment.label))
        return np.concatenate(rows), np.concatenate(hashes)

    @property
    def _sums_lengths(self) -> bool:
        return scored_metric(self.metric).span == "sum"

    @property
    def gap(self) -> int:
        return int(scored_metric(self.metric).name not in _WITHOUT_SWAPS)

    def edits(self, m: int, n: int) -> int:
        """The most that a match of these lengths can have."""
        return int((1 - self.threshold) * (m + n if self._sums_lengths else max(m, n)) + _SLACK)

    def partners(self, length: int) -> range:
        """The lengths that may match this one."""
        ratio = self.threshold / (2 - self.threshold) if self._sums_lengths else self.threshold
        return range(math.ceil(length * ratio - _SLACK), int(length / ratio + _SLACK) + 1)

    def most_edits(self, length: int) -> int:
        return self.edits(length, self.partners(length)[-1])

    def segment_size(self, length: int) -> int:
        """For a right key; 0 if it has no segments. It is the same for all lengths with as many edits."""
        edits = self.most_edits(length)
        if not edits or edits > _MOST_EDITS:
            return 0 if edits else length
        while self.most_edits(length - 1) == edits:
            length -= 1
        return max((length + self.gap) // (edits + 1) - self.gap, 0)

    def segment(self, number: int, size: int, length: int, shift: int = 0) -> _Segment:
        """Even numbers are at the front, and odd ones at the back."""
        inset = number // 2 * (size + self.gap) + shift
        return _Segment(
            size * (_MOST_EDITS + 1) + number, length - inset - size if number % 2 else inset, size
        )


def _length_class(length: int) -> _Segment:
    """The only signature of a key that has no segments."""
    return _Segment(-1 - length.bit_length(), 0, 0)


@lru_cache(4096)
def _right_segments(cuts: Segmenter, n: int) -> list[_Segment]:
    if size := cuts.segment_size(n):
        return [cuts.segment(number, size, n) for number in range(cuts.most_edits(n) + 1)]
    return [_length_class(n)]


@lru_cache(4096)
def _left_segments(cuts: Segmenter, m: int) -> set[_Segment]:
    found, partners = set(), cuts.partners(m)
    if cuts.most_edits(partners[0]) > _MOST_EDITS:
        return {_length_class(partners[0]), _length_class(partners[-1]), _length_class(m)}
    for n in partners:
        if not (size := cuts.segment_size(n)):
            found.add(_length_class(n))
            continue
        edits = cuts.edits(m, n)
        for number in range(edits + 1):
            before, after = number // 2, edits - number // 2
            for shift in range(max(-before, m - n - after), min(before, m - n + after) + 1):
                found.add(cuts.segment(number, size, m, shift))
    return {segment for segment in found if 0 <= segment.start <= m - segment.size}


def _hash(points: NDArray[np.uint32], label: int) -> NDArray[np.uint64]:
    powers = np.cumprod(np.full(points.shape[1], _BASE))
    hashes: NDArray[np.uint64] = (points @ powers + np.uint64(label % 2**64)) * _BASE
    return (hashes ^ hashes >> np.uint64(32)) * _BASE >> np.uint64(16)
