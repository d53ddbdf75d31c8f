"""Records as TF-IDF vectors of words and parts of words, in the index that finds their neighbours."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.linkage.model.census import UNSEEN_ROWS, Items
from textsim.linkage.model.hashes import Hashes, hash_texts, mixed
from textsim.linkage.model.records import WEAK_SHARE, Records
from textsim.linkage.model.vocabulary import Vocabulary
from textsim.text.fsm import window_machine
from textsim.text.ragged import Sequences, offsets_of, stack_rows

_MOST_FEATURES = 2**23  # the kernel packs a feature and its weight into 32 bits
_WEIGHT_UNITS = 12
_SHORT_CELL = 12  # words; a longer cell weighs less, so that a description does not drown a name
_RANGES = (12, 60)  # in steps: the widths of the ranges that near dates or amounts share
_MANY_RECORDS, _MANY_FIELDS = 20_000, 4
_AFFIX_LETTERS, _AFFIX_BITS = 4, 17
_COARSE_SCALE = 1.6  # makes a word with two affixes about as long a vector as one with all its 3-grams
_WORD_PRIORITY = 8  # a word's list is read before that of a part of a word, unless it is this much longer
_LONGEST_PART_LIST = 4  # in budgets
NO_LIST = 2**16 - 1


class Features(NamedTuple):
    by_word: Sequences
    frequency: NDArray[np.float64]  # in the whole tables
    is_part: NDArray[np.bool_]  # of a word
    items: Callable[[], Items]

    def costs(self, budget: int) -> NDArray[np.uint16]:
        """The order in which a search reads the features' lists. NO_LIST is never read."""
        frequency, is_part = self.frequency, self.is_part
        costs = np.minimum(np.where(is_part, frequency, frequency / _WORD_PRIORITY), NO_LIST - 1)
        return np.where(is_part & (frequency > _LONGEST_PART_LIST * budget), NO_LIST, costs).astype(np.uint16)


class _Kind(NamedTuple):
    """The features of one kind, numbered from 0."""

    by_word: Sequences
    hashes: Callable[[], Hashes]


def _is_coarse(records: Records) -> bool:
    """Where many rows have several fields, whole words find the neighbours, and 3-grams only cost time."""
    return records.census.count > _MANY_RECORDS and len(records.fields) >= _MANY_FIELDS


def find_features(records: Records) -> Features:
    (offsets, words), vocabulary = records.value_words, records.vocabulary
    whole = _Kind(Sequences.singletons(vocabulary.meaning), lambda: records.meaning_hashes)
    kinds = [whole, _ranges(records), (_affixes if _is_coarse(records) else _trigrams)(vocabulary)]
    by_word, counts = _side_by_side([kind.by_word for kind in kinds])
    uses = np.bincount(words, np.repeat(records.value_counts, np.diff(offsets)), len(vocabulary.words))
    frequency = np.bincount(by_word.terms, np.repeat(uses, np.diff(by_word.offsets)), sum(counts))

    @cache
    def items() -> Items:
        hashes = [mixed(kind.hashes()[: counts[at]], -1 - at) for at, kind in enumerate(kinds)]
        return Items(np.concatenate(hashes), records.value_words.substituted(by_word))

    is_part = np.arange(len(frequency)) >= sum(counts[:2])
    return Features(by_word, records.census.totals(frequency, items), is_part, items)


def index_records(records: Records, budget: int) -> "kernels.linkage.NeighbourIndex":
    (offsets, words), found = records.value_words, find_features(records)
    value_sizes, features, count = np.diff(offsets), found.by_word, records.census.count
    weights = np.log1p((count + UNSEEN_ROWS) / np.maximum(found.frequency, 1), dtype=np.float32)

    shares = np.where(records.is_weak, np.float32(2 * WEAK_SHARE), np.float32(1))
    squares = np.add.reduceat((weights**2)[features.terms], features.offsets[:-1])[words] * shares**2
    norms = np.sqrt(np.add.reduceat(squares, offsets[1:-1]))
    lengths = np.minimum(
        norms * (_COARSE_SCALE if _is_coarse(records) else 1), 2 * np.log(count + UNSEEN_ROWS)
    )
    lengths *= np.sqrt(np.minimum(1, _SHORT_CELL / value_sizes[1:]))
    scales = np.repeat((lengths / norms * _WEIGHT_UNITS).astype(np.float32), value_sizes[1:]) * shares

    costs = found.costs(budget)
    order = np.argsort(costs, kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order)) % _MOST_FEATURES
    listed = min(int(np.count_nonzero(costs < NO_LIST)), _MOST_FEATURES)

    row_offsets, entries = records.by_record(Sequences(offsets, np.arange(len(words), dtype=np.int32)))
    by_row = row_offsets, words[entries], scales[entries]
    by_word = features.offsets, ranks[features.terms]
    return kernels.linkage.NeighbourIndex(
        *by_row, *by_word, weights[order[:_MOST_FEATURES]], records.side, listed
    )


def _side_by_side(parts: list[Sequences]) -> tuple[Sequences, list[int]]:
    """Each row's items from all the parts, numbered on from part to part. And how many each has."""
    counts = [int(part.terms.max(initial=-1)) + 1 for part in parts]
    shifted = [(part.offsets, part.terms + np.int32(sum(counts[:at]))) for at, part in enumerate(parts)]
    rows = len(parts[0].offsets) - 1
    offsets, items = Sequences(*stack_rows(shifted)).take(
        np.arange(len(parts) * rows).reshape(-1, rows).T.ravel()
    )
    return Sequences(offsets[:: len(parts)].copy(), items), counts


def _ranges(records: Records) -> _Kind:
    """For a date or an amount: two grids of each width, half a range apart, so that near values share one."""
    measured = np.flatnonzero(~np.isnan(records.positions))
    position = np.full(len(records.vocabulary.words), np.nan)
    position[records.value_words.terms[records.value_words.offsets[measured]]] = records.positions[measured]
    is_measured = ~np.isnan(position)
    grids = [np.floor(position[is_measured] / width + shift) for width in _RANGES for shift in (0, 0.5)]
    keys = np.stack(grids, axis=1) * len(grids) + np.arange(len(grids))
    distinct, ranges = np.unique(keys.ravel(), return_inverse=True)
    by_word = Sequences(offsets_of(is_measured * len(grids)), ranges.astype(np.int32))
    return _Kind(by_word, lambda: distinct.astype(np.int64))


def _trigrams(vocabulary: Vocabulary) -> _Kind:
    machine, spelt = window_machine(3), map(vocabulary.words.__getitem__, vocabulary.meaning.tolist())
    ends = np.cumsum(np.diff(vocabulary.letters.offsets)[vocabulary.meaning] + 2)
    offsets, numbers, trigrams = machine.intern_words(machine.code_points(f" {'  '.join(spelt)} "), ends)
    return _Kind(
        Sequences(offsets, numbers), lambda: hash_texts(cast("list[str]", trigrams.to_list()), salt=0)
    )


def _affixes(vocabulary: Vocabulary) -> _Kind:
    """Hashes of each word's start and end, of which a typing error leaves one whole."""
    offsets, letters = vocabulary.letters
    starts, ends = offsets[:-1][vocabulary.meaning], offsets[1:][vocabulary.meaning]
    sizes = np.minimum((ends - starts + 1) // 2, _AFFIX_LETTERS)
    hashes: NDArray[np.uint32] = np.tile(np.array([1, 2], np.uint32), (len(sizes), 1))
    for at in range(_AFFIX_LETTERS):
        step = np.minimum(at, sizes - 1)
        hashes += letters[np.stack([starts + step, ends - 1 - step], axis=1)].view(np.uint32)
        hashes *= np.uint32(0x9E3779B1)
    by_word = Sequences(np.arange(len(sizes) + 1) * 2, (hashes.ravel() >> 32 - _AFFIX_BITS).astype(np.int32))
    return _Kind(by_word, lambda: np.arange(2**_AFFIX_BITS))
