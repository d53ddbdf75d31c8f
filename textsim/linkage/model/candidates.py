"""Finds the pairs of records that are worth comparing: each one's nearest by TF-IDF cosine."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._util.threads import map_blocks
from textsim.linkage.model.census import Census
from textsim.linkage.model.records import Floats, Records, Rows
from textsim.linkage.model.vectors import index_records
from textsim.text.ragged import offsets_of

_ROW_BITS, _COSINE_BITS = 26, 12  # a pair and its cosine are sorted as one number
_COSINE_UNITS = 2**_COSINE_BITS - 1
MOST_RECORDS = 2**_ROW_BITS

# The neighbours that a record keeps, and which of them shows its crowd. A thing has few rows in another
# table, and may have many in its own.
_LINK_RANKS, _DEDUPE_RANKS = (6, 3), (16, 16)
_POSTINGS, _BUDGETS = 20_000_000, (200, 4000)  # to share among the records; the least and the most for one
_RESCORED = 20
_LEAST_SHARE = 0.15
_THIN_CROWD = 0.15  # a cosine; the search may miss neighbours below it
# Within one table, a candidate's cosine must be above a floor, and either high or well above the crowd's.
_FLOORS = (50_000, 200_000), (0.2, 0.3)  # records, and cosines
_ABOVE_CROWD, _ALWAYS_KEPT = 1.3, 0.5


class Limits(NamedTuple):
    budget: int  # the postings that a record may read
    window: int  # the most from one list
    rescored: int  # the records whose exact cosine it computes
    least_share: float  # of the features that it has read, by weight, which such a record must share


class Candidates(NamedTuple):
    """Pairs of records, in order. Within one table, `left` is the earlier."""

    left: Rows
    right: Rows
    cosine: Floats

    def take(self, pairs: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Candidates":
        return Candidates._make(np.ascontiguousarray(array[pairs]) for array in self)


class Neighbourhoods(NamedTuple):
    pairs: Candidates
    best: Floats  # by record: its highest cosine
    crowd: Floats  # by record: how near its look-alikes are, as the cosine of a neighbour further down


def postings_budget(census: Census) -> int:
    return int(np.clip(_POSTINGS // census.count, *_BUDGETS))


def neighbour_count(census: Census) -> int:
    return (_LINK_RANKS if census.is_link else _DEDUPE_RANKS)[0]


def neighbour_search(records: Records) -> Callable[[int, int], tuple[Rows, Floats]]:
    """A function that gives the nearest others of a run of records, and their cosines, best first."""
    census = records.census
    k, budget = neighbour_count(census), postings_budget(census)
    least_share = 0 if census.is_link else _LEAST_SHARE * (1 - census.smallness)
    limits = Limits(budget, budget // 4, _RESCORED, least_share)
    index, ends = index_records(records, budget), offsets_of(np.bincount(records.block))

    def search(start: int, stop: int) -> tuple[Rows, Floats]:
        block = records.block[start:stop]
        ranges = np.stack([ends[block], ends[block + 1]], axis=1) * (block > 0)[:, None]
        others, cosines = np.zeros((stop - start, k), np.int32), np.zeros((stop - start, k), np.float32)
        index.search(start, ranges, limits, others, cosines)
        return others, cosines

    return search


def judge_neighbours(cosines: Floats, census: Census) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each record's `Neighbourhoods.best` and `crowd`, and which of its neighbours are candidates."""
    crowd_rank = (_LINK_RANKS if census.is_link else _DEDUPE_RANKS)[1]
    # The more records there are, the more alike two must be to have a chance.
    floor = np.interp(census.count, *_FLOORS)
    # Two tables learn from their near misses. In one, those would only take time.
    least = np.clip(_ABOVE_CROWD * cosines[:, -1:], floor, _ALWAYS_KEPT) * (1 - census.smallness)
    is_kept = cosines > (0 if census.is_link else least)
    return cosines[:, 0], np.maximum(cosines[:, crowd_rank - 1], _THIN_CROWD), is_kept


def find_candidates(records: Records, workers: int | None, label: str | None) -> Neighbourhoods:
    nearest = neighbour_search(records)
    best, crowd = np.empty((2, records.count), np.float32)

    def search(start: int, stop: int) -> NDArray[np.uint64]:
        others, cosines = nearest(start, stop)
        best[start:stop], crowd[start:stop], is_kept = judge_neighbours(cosines, records.census)
        own, other = start + is_kept.nonzero()[0], others[is_kept]
        is_swapped = records.side[own] > 0 if records.is_link else own > other
        pairs = np.where(is_swapped, other, own).astype(np.uint64) << _ROW_BITS
        pairs |= np.where(is_swapped, own, other).astype(np.uint64)
        keys: NDArray[np.uint64] = pairs << _COSINE_BITS | (cosines[is_kept] * _COSINE_UNITS).astype(
            np.uint64
        )
        return keys

    keys = np.concatenate(map_blocks(search, records.count, 1024, workers, label))
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]

    def bits(start: int, count: int) -> Rows:
        return np.asarray(keys >> start & 2**count - 1, np.int32)

    left, right = bits(_COSINE_BITS + _ROW_BITS, _ROW_BITS), bits(_COSINE_BITS, _ROW_BITS)
    cosine = bits(0, _COSINE_BITS).astype(np.float32) / _COSINE_UNITS
    return Neighbourhoods(Candidates(left, right, cosine), best, crowd)
