"""The numbers behind the compare report's heat map and histogram."""

from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim.documents.corpus import Corpus
from textsim.matches import MatchArrays, format_score

MAX_MAP_SIDE = 50  # more would leave no room for their names
_BINS = 100


class HeatMap(NamedTuple):
    """The documents down and across, by the page's numbers, and their scores."""

    rows: list[int]
    columns: list[int]
    cells: list[list[float]]


def corpus_heat_map(corpus: Corpus, best: MatchArrays) -> HeatMap:
    """The documents of the best pairs, or all if they are few, and every score among them."""
    ids = corpus.ids
    matched = np.stack([best.left, best.right], axis=1).ravel()
    shown = _first_distinct(np.concatenate([matched, np.arange(len(ids) if len(ids) <= MAX_MAP_SIDE else 0)]))
    cells = corpus.matrix(ids=[ids[number] for number in shown])
    places = dict(zip(shown, count()))
    _put_pairs(cells, best, places, places)
    order = _grouped_order(cells)
    shown = [shown[place] for place in order]
    return HeatMap(shown, shown, _rounded(cells[np.ix_(order, order)]))


def search_heat_map(best: MatchArrays) -> HeatMap:
    """Queries down and documents across, with a score only where the pair is among the best."""
    lefts, rights = _first_distinct(best.left), _first_distinct(best.right)
    numbers = lefts + rights
    cells = np.zeros((len(numbers), len(numbers)))
    _put_pairs(cells, best, dict(zip(lefts, count())), dict(zip(rights, count(len(lefts)))))
    order = np.array(_grouped_order(cells), int)
    down, across = order[order < len(lefts)], order[order >= len(lefts)]
    rows, columns = [numbers[at] for at in down], [numbers[at] for at in across]
    return HeatMap(rows, columns, _rounded(cells[np.ix_(down, across)]))


def _first_distinct(numbers: NDArray[np.int64]) -> list[int]:
    return list(dict.fromkeys(numbers.tolist()))[:MAX_MAP_SIDE]


def _put_pairs(
    cells: NDArray[np.float64], pairs: MatchArrays, lefts: dict[int, int], rights: dict[int, int]
) -> None:
    """Write the listed scores, on both sides of the diagonal. `lefts` and `rights` give the places."""
    for left, right, score in zip(*pairs, strict=True):
        if left in lefts and right in rights:
            cells[lefts[left], rights[right]] = cells[rights[right], lefts[left]] = score


def _rounded(cells: NDArray[np.float64]) -> list[list[float]]:
    return [[float(format_score(score)) for score in row] for row in cells.tolist()]


def _grouped_order(scores: NDArray[np.float64]) -> list[int]:
    """The order of Prim's algorithm: each is the closest to any before it, so clusters stay together."""
    order, nearest = [], np.zeros(len(scores))
    for _ in scores:
        order.append(int(nearest.argmax()))
        nearest = np.maximum(nearest, scores[order[-1]])
        nearest[order] = -1
    return order


def histogram(scores: NDArray[np.float64]) -> list[int]:
    """How many scores reach each hundredth and not the next. The last bin has those of exactly 1."""
    bins = (np.arange(_BINS + 1) / _BINS).searchsorted(scores, "right") - 1
    return list(np.bincount(bins, minlength=_BINS + 1).tolist())
