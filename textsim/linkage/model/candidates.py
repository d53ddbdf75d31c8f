"""Finds the pairs of records that are worth comparing: each one's nearest by TF-IDF cosine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.threads import map_blocks
from textsim.linkage.model.records import UNSEEN_ROWS, WEAK_SHARE, Floats, Records, Rows
from textsim.linkage.model.vocabulary import offsets_of
from textsim.text.fsm import window_machine
from textsim.text.ragged import Sequences, stack_rows

P = dict(wboost=1.0, wkey=8, work=3e7, least=600, win=4, resc=2, amt=1.0, floor=0, ratio=0, k=20)
_ROW_BITS, _COSINE_BITS = 26, 12  # a pair and its cosine are sorted as one number
MOST_RECORDS = 2**_ROW_BITS
_MOST_FEATURES = 2**23  # the kernel packs a feature and its weight into 32 bits
_WEIGHT_UNITS = 12
_SHORT_CELL = 12  # words; a longer cell weighs less, so that a description does not drown a name
_RANGES = (12, 60)  # in steps: the widths of the ranges that near dates or amounts share


class Limits(NamedTuple):
    budget: int  # the postings that a record may read
    window: int  # the most from one list
    rescored: int  # the records whose exact cosine it computes


class Candidates(NamedTuple):
    """Pairs of records, in order. Within one table, `left` is the earlier."""

    left: Rows
    right: Rows
    cosine: Floats

    def take(self, pairs: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Candidates":
        return Candidates(*(np.ascontiguousarray(array[pairs]) for array in self))


class Neighbourhoods(NamedTuple):
    pairs: Candidates
    best: Floats  # by record: its highest cosine
    crowd: Floats  # by record: how near its look-alikes are, as the cosine of a neighbour further down


def find_candidates(records: Records, workers: int | None, label: str | None) -> Neighbourhoods:
    # A thing has few rows in another table, and may have many in its own.
    k, crowd_rank = (6, 2) if records.is_link else (P["k"], P["k"] - 1)
    index = _index(records)
    budget = int(np.clip(P["work"] / records.count, P["least"], 4000))
    limits = Limits(budget, budget // P["win"], max(20, int(P["resc"] * k)))
    ends = offsets_of(np.bincount(records.block))
    best, crowd = np.empty((2, records.count), np.float32)

    def search(start: int, stop: int) -> NDArray[np.uint64]:
        block = records.block[start:stop]
        ranges = np.stack([ends[block], ends[block + 1]], axis=1) * (block > 0)[:, None]
        others, cosines = np.zeros((stop - start, k), np.int32), np.zeros((stop - start, k), np.float32)
        index.search(start, ranges, limits, others, cosines)
        best[start:stop], crowd[start:stop] = cosines[:, 0], cosines[:, crowd_rank]
        is_kept = cosines > 0
        if not records.is_link:
            is_kept &= (cosines > np.minimum(P["ratio"] * cosines[:, -1:], 0.5)) & (cosines > P["floor"])
        own, other = start + is_kept.nonzero()[0], others[is_kept]
        is_swapped = records.side[own] > 0 if records.is_link else own > other
        keys = np.where(is_swapped, other, own) << _ROW_BITS | np.where(is_swapped, own, other)
        scaled = (cosines[is_kept] * (2**_COSINE_BITS - 1)).astype(np.uint64)
        return keys.astype(np.uint64) << np.uint64(_COSINE_BITS) | scaled

    keys = np.concatenate(map_blocks(search, records.count, 1024, workers, label))
    del index
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]

    def bits(start: int, count: int) -> Rows:
        return (keys >> np.uint64(start) & np.uint64(2**count - 1)).astype(np.int32)

    left, right = bits(_COSINE_BITS + _ROW_BITS, _ROW_BITS), bits(_COSINE_BITS, _ROW_BITS)
    cosine = bits(0, _COSINE_BITS).astype(np.float32) / (2**_COSINE_BITS - 1)
    return Neighbourhoods(Candidates(left, right, cosine), best, crowd)


def _index(records: Records) -> "kernels.linkage.NeighbourIndex":
    offsets, words = records.value_words
    value_sizes = np.diff(offsets)
    features, is_whole = _features(records)
    feature_counts = np.diff(features.offsets)
    uses = np.bincount(words, np.repeat(records.value_counts, value_sizes), len(feature_counts))
    frequency = np.bincount(features.terms, np.repeat(uses, feature_counts), len(is_whole))
    weights = np.log1p((records.count + UNSEEN_ROWS) / np.maximum(frequency, 1))
    weights[is_whole] *= P["wboost"]

    shares = np.where(records.is_weak, 2 * WEAK_SHARE, 1)
    squares = np.add.reduceat(weights[features.terms] ** 2, features.offsets[:-1])[words] * shares**2
    norms = np.sqrt(np.add.reduceat(squares, offsets[1:-1]))
    lengths = np.minimum(norms, 2 * np.log(records.count + UNSEEN_ROWS))
    lengths *= np.sqrt(np.minimum(1, _SHORT_CELL / value_sizes[1:]))
    lengths[~np.isnan(records.positions[1:])] *= P["amt"]
    scales = (np.repeat(lengths / norms * _WEIGHT_UNITS, value_sizes[1:]) * shares).astype(np.float32)

    # A whole word says more than one of its 3-grams, so its list is read sooner.
    order = np.argsort(np.where(is_whole, frequency / P["wkey"], frequency), kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order)) % _MOST_FEATURES
    rows = Sequences(np.arange(records.count + 1) * len(records.fields), records.cells.ravel())
    row_offsets, entries = rows.substituted(Sequences(offsets, np.arange(len(words), dtype=np.int32)))
    return kernels.linkage.NeighbourIndex(
        row_offsets,
        words[entries],
        scales[entries],
        features.offsets,
        ranks[features.terms],
        weights[order[:_MOST_FEATURES]].astype(np.float32),
        records.side,
    )


def _features(records: Records) -> tuple[Sequences, NDArray[np.bool_]]:
    """Each word's features: its meaning, its 3-grams, and the ranges that hold it. And which are no 3-grams."""
    vocabulary, count = records.vocabulary, len(records.vocabulary.words)
    measured = np.flatnonzero(~np.isnan(records.positions))
    position = np.full(count, np.nan)
    position[records.value_words.terms[records.value_words.offsets[measured]]] = records.positions[measured]
    has_ranges = ~np.isnan(position)

    machine = window_machine(3)
    spelt = [vocabulary.words[at] for at in vocabulary.meaning.tolist()]
    sizes = np.diff(vocabulary.letters.offsets)[vocabulary.meaning]
    offsets, grams, distinct = machine.intern_words(
        machine.code_points(f" {'  '.join(spelt)} "), np.cumsum(sizes + 2)
    )
    # Two grids for each width, half a range apart, so that near values share a range in at least one.
    grids = [np.floor(position[has_ranges] / width + shift) for width in _RANGES for shift in (0, 0.5)]
    names, ranges = np.unique(
        np.stack(grids, axis=1) * len(grids) + np.arange(len(grids)), return_inverse=True
    )

    parts = stack_rows(
        [
            (np.arange(count + 1), vocabulary.meaning),
            (offsets_of(has_ranges * len(grids)), (ranges.ravel() + count).astype(np.int32)),
            (offsets, grams + np.int32(count + len(names))),
        ]
    )
    picks = Sequences(np.arange(count + 1) * 3, np.arange(3 * count, dtype=np.int32).reshape(3, -1).T.ravel())
    return picks.substituted(Sequences(*parts)), np.arange(count + len(names) + len(distinct)) < count + len(
        names
    )
