"""Records as TF-IDF vectors of words and parts of words, in the index that finds their neighbours."""

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.linkage.model.records import UNSEEN_ROWS, WEAK_SHARE, Records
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
_NO_LIST = 2**16 - 1


def index_records(records: Records, budget: int) -> "kernels.linkage.NeighbourIndex":
    offsets, words = records.value_words
    value_sizes, vocabulary = np.diff(offsets), records.vocabulary
    # Where many rows have several fields, whole words find the neighbours, and 3-grams only cost time.
    is_coarse = records.count > _MANY_RECORDS and len(records.fields) >= _MANY_FIELDS
    whole = Sequences(np.arange(len(vocabulary.words) + 1), vocabulary.meaning)
    features, counts = _side_by_side(
        [whole, _ranges(records), (_affixes if is_coarse else _trigrams)(vocabulary)]
    )
    uses = np.bincount(words, np.repeat(records.value_counts, value_sizes), len(vocabulary.words))
    frequency = np.bincount(features.terms, np.repeat(uses, np.diff(features.offsets)), sum(counts))
    weights = np.log1p((records.count + UNSEEN_ROWS) / np.maximum(frequency, 1), dtype=np.float32)

    shares = np.where(records.is_weak, np.float32(2 * WEAK_SHARE), np.float32(1))
    squares = np.add.reduceat((weights**2)[features.terms], features.offsets[:-1])[words] * shares**2
    norms = np.sqrt(np.add.reduceat(squares, offsets[1:-1]))
    lengths = np.minimum(norms * (_COARSE_SCALE if is_coarse else 1), 2 * np.log(records.count + UNSEEN_ROWS))
    lengths *= np.sqrt(np.minimum(1, _SHORT_CELL / value_sizes[1:]))
    scales = np.repeat((lengths / norms * _WEIGHT_UNITS).astype(np.float32), value_sizes[1:]) * shares

    is_part = np.arange(len(frequency)) >= sum(counts[:2])
    costs = np.minimum(np.where(is_part, frequency, frequency / _WORD_PRIORITY), _NO_LIST - 1).astype(
        np.uint16
    )
    costs[is_part & (frequency > _LONGEST_PART_LIST * budget)] = _NO_LIST
    order = np.argsort(costs, kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order)) % _MOST_FEATURES
    listed = min(int(np.count_nonzero(costs < _NO_LIST)), _MOST_FEATURES)

    rows = Sequences(np.arange(records.count + 1) * len(records.fields), records.cells.ravel())
    row_offsets, entries = rows.substituted(Sequences(offsets, np.arange(len(words), dtype=np.int32)))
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


def _ranges(records: Records) -> Sequences:
    """For a date or an amount: two grids of each width, half a range apart, so that near values share one."""
    measured = np.flatnonzero(~np.isnan(records.positions))
    position = np.full(len(records.vocabulary.words), np.nan)
    position[records.value_words.terms[records.value_words.offsets[measured]]] = records.positions[measured]
    is_measured = ~np.isnan(position)
    grids = [np.floor(position[is_measured] / width + shift) for width in _RANGES for shift in (0, 0.5)]
    keys = np.stack(grids, axis=1) * len(grids) + np.arange(len(grids))
    ranges = np.unique(keys.ravel(), return_inverse=True)[1]
    return Sequences(offsets_of(is_measured * len(grids)), ranges.astype(np.int32))


def _trigrams(vocabulary: Vocabulary) -> Sequences:
    machine, spelt = window_machine(3), map(vocabulary.words.__getitem__, vocabulary.meaning.tolist())
    ends = np.cumsum(np.diff(vocabulary.letters.offsets)[vocabulary.meaning] + 2)
    return Sequences(*machine.intern_words(machine.code_points(f" {'  '.join(spelt)} "), ends)[:2])


def _affixes(vocabulary: Vocabulary) -> Sequences:
    """Hashes of each word's start and end, of which a typing error leaves one whole."""
    offsets, letters = vocabulary.letters
    starts, ends = offsets[:-1][vocabulary.meaning], offsets[1:][vocabulary.meaning]
    sizes = np.minimum((ends - starts + 1) // 2, _AFFIX_LETTERS)
    hashes: NDArray[np.uint32] = np.tile(np.array([1, 2], np.uint32), (len(sizes), 1))
    for at in range(_AFFIX_LETTERS):
        step = np.minimum(at, sizes - 1)
        hashes += letters[np.stack([starts + step, ends - 1 - step], axis=1)].view(np.uint32)
        hashes *= np.uint32(0x9E3779B1)
    return Sequences(np.arange(len(sizes) + 1) * 2, (hashes.ravel() >> 32 - _AFFIX_BITS).astype(np.int32))
