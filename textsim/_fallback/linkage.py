"""Record linkage's loops: a record's nearest neighbours, the comparison of two, and clustering."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.record_comparison import compare_rows as compare_rows

_MOST_WEIGHT = 255
_MOST_WALKED = 65535 - 509  # the kernel adds gains up in 16 bits
_MOST_EXPECTED, _CROWDED, _FREQUENT, _MOST_MASS = 10, 20, 10, 50


class NeighbourIndex:
    """Rows of words as vectors of features, which are numbered from the rarest.

    A word's entry in a row has a scale. Each of the word's features adds that times its own weight, cut to a
    whole number, plus 1, up to 255 in all. Only the features below `listed` have posting lists. If any row is
    on `side` 1, neighbours come from the other side.
    """

    def __init__(
        self,
        row_offsets: NDArray[np.int64],
        row_words: NDArray[np.int32],
        scales: NDArray[np.float32],
        word_offsets: NDArray[np.int64],
        word_features: NDArray[np.int32],
        weights: NDArray[np.float32],
        side: NDArray[np.uint8],
        listed: int,
    ) -> None:
        self._listed = listed
        self._vectors: list[Counter[int]] = []
        self._postings: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._searched: list[int] = (side.max() - side).tolist()
        for row, (start, stop) in enumerate(pairwise(row_offsets.tolist())):
            vector: Counter[int] = Counter()
            for word, scale in zip(row_words[start:stop], scales[start:stop], strict=True):
                features = word_features[word_offsets[word] : word_offsets[word + 1]]
                for feature, weight in zip(
                    features.tolist(), (scale * weights[features]).tolist(), strict=True
                ):
                    vector[feature] = min(vector[feature] + int(weight) + 1, _MOST_WEIGHT)
            self._vectors.append(vector)
            for feature in vector:
                self._postings[feature, int(side[row])].append(row)
        self._scales = [1 / math.sqrt(sum(x * x for x in vector.values()) or 1) for vector in self._vectors]

    def search(
        self,
        first: int,
        blocks: NDArray[np.int64],
        limits: Any,
        neighbours: NDArray[np.int32],
        cosines: NDArray[np.float32],
    ) -> None:
        """For each row from `first` on, write its best others among the rows that `blocks` gives it.

        It reads its features' lists, rarest first, until `limits.budget` postings are spent, and of each list
        at most `limits.window` around its own number. Of the rows that share `limits.least_share` of what it
        has read, the best `limits.rescored` get their exact cosine.
        """
        for at, (start, stop) in enumerate(blocks.tolist()):
            row, vector = first + at, self._vectors[first + at]
            sums: Counter[int] = Counter()
            spent = walked = 0
            for feature in sorted(vector):
                if feature >= self._listed or spent >= limits.budget or walked > _MOST_WALKED:
                    break
                listed = self._postings.get((feature, self._searched[row]), [])
                low, high = bisect_left(listed, start), bisect_left(listed, stop)
                low = max(low, min(bisect_left(listed, row) - limits.window // 2, high - limits.window))
                gain = vector[feature] ** 2 // 128 + 1
                walked += gain
                for other in listed[low : min(high, low + limits.window)]:
                    sums[other] += gain
                    spent += 1
            del sums[row]
            least = int(limits.least_share * walked)
            promising = sorted((-total, other) for other, total in sums.items() if total >= least)
            best = sorted((-self._cosine(row, other), other) for _, other in promising[: limits.rescored])
            for place, (cosine, other) in enumerate(best[: neighbours.shape[1]]):
                neighbours[at, place], cosines[at, place] = other, -cosine

    def _cosine(self, row: int, other: int) -> float:
        a, b = self._vectors[row], self._vectors[other]
        return sum(a[feature] * b[feature] for feature in a.keys() & b.keys()) * (
            self._scales[row] * self._scales[other]
        )


def average_link(
    copies: NDArray[np.int64],
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    weights: NDArray[np.float32],
    order: NDArray[np.int64],
    least: float,
) -> NDArray[np.int32]:
    """For each row, the head of its group.

    Each pair in `order` merges its rows' groups if the pairs between them weigh over `least` on average. Each
    row of the smaller group should have a pair with ten of the larger, or with all; a missing one weighs 0.
    With a group of over 20, fifty pairs will do. A pair with a row of ten `copies` or more counts as that
    many pairs, up to 50, and then so does each negative pair.
    """
    count, mass = len(copies), np.where(copies >= _FREQUENT, np.minimum(copies, _MOST_MASS), 1).tolist()
    pairs: list[list[tuple[int, float]]] = [[] for _ in range(count)]
    for a, b, weight in zip(left.tolist(), right.tolist(), weights.tolist(), strict=True):
        pairs[a].append((b, weight))
        pairs[b].append((a, weight))
    head, members = list(range(count)), [[row] for row in range(count)]
    for a, b in zip(left[order].tolist(), right[order].tolist(), strict=True):
        large, small = sorted((head[a], head[b]), key=lambda each: -len(members[each]))
        if large == small:
            continue
        between = [(row, *pair) for row in members[small] for pair in pairs[row] if head[pair[0]] == large]
        masses = [max(mass[row], mass[other]) for row, other, _ in between]
        support = sum(max(weight, 0) * each for (_, _, weight), each in zip(between, masses, strict=True))
        objections = sum(min(weight, 0) for _, _, weight in between)
        expected = min(len(members[large]), _MOST_EXPECTED) * len(members[small])
        expected = min(expected, _MOST_MASS) if len(members[large]) > _CROWDED else expected
        if support + objections * max(masses) > least * max(sum(masses), expected):
            for row in members[small]:
                head[row] = large
            members[large] += members[small]
    return np.array(head, np.int32)
