"""The distinct rows of one or two tables, in the arrays that the kernels read."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._util.threads import map_blocks
from textsim.linkage.fields import lexicon
from textsim.linkage.fields.cells import distinct_rows
from textsim.linkage.fields.field import Field
from textsim.linkage.model.census import UNSEEN_ROWS, Census, Items
from textsim.linkage.model.hashes import Hashes, hash_texts, mixed
from textsim.linkage.model.vocabulary import number_words
from textsim.text.ragged import Sequences, offsets_of

Rows = NDArray[np.int32]
Floats = NDArray[np.float32]

ONE_EDIT, EQUAL = 8, 9  # levels; 0 is missing
WHOLE = 255  # a share of 1
PAIRS_IN_BLOCK = 16384

WEAK_SHARE = 0.1  # of its weight, that a legal form or an article keeps
_WEIGHT_UNITS = 16  # in a nat
_LEAST_COMMON = 8  # rows; a word that has so many is no typing error

# The structs of _kernels/linkage/.
_WORD = np.dtype("i4, u4, u2, u2, u1, u1")
_WORD.names = "meaning", "letter_set", "start", "kind", "size", "weight"
_VALUE = np.dtype([("first_word", "i8"), ("first_letter", "i8"), ("position", "f8")])


class Flag:
    CLASH, STRAY, CONFLICT, FEW, EXTRA, SHARED_CODE, SAME_START, DOUBT = (1 << bit for bit in range(8))


class Comparisons(NamedTuple):
    """How pairs of records agree, by field and pair. `_fallback/record_comparison.py` defines each."""

    level: NDArray[np.uint8]
    left: NDArray[np.uint8]
    right: NDArray[np.uint8]
    shared: NDArray[np.uint8]
    flags: NDArray[np.uint8]


class Records:
    """Rows that are equal after cleaning are one record. Records are sorted by block, then by text."""

    def __init__(
        self, fields: list[Field], counts: Sequence[int], blocks: Rows, census: Census | None = None
    ) -> None:
        """`counts` has each table's number of rows. Rows match only within a block, and never in block 0.

        With a `census`, these are some rows of the tables that it describes.
        """
        self.fields, self.is_link = fields, len(counts) == 2
        side = np.repeat(np.arange(len(counts), dtype=np.uint8), counts)
        first, self.of_row = distinct_rows([blocks, *(field.cells.rows for field in fields), side])
        self.side, self.block, self.count = side[first], blocks[first], len(first)
        self.copies = np.bincount(self.of_row)

        # Value 0 is missing in every field, and the others are numbered on from field to field.
        starts = offsets_of(np.array([len(field.cells.texts) - 1 for field in fields]))
        self.cells = np.stack([field.cells.rows[first] for field in fields], axis=1)
        self.cells += (self.cells > 0) * starts[:-1].astype(np.int32)
        self.value_spans = [slice(start + 1, stop + 1) for start, stop in pairwise(starts.tolist())]
        self.sizes = np.bincount(self.side, minlength=len(counts)).tolist()  # of each table, in records
        self.filled = np.count_nonzero(self.cells, axis=0)
        self.census = census or Census(self.sizes, self.filled)
        # By value: the records here that have it, and those of the whole tables.
        self.value_counts = np.bincount(self.cells.ravel(), minlength=starts[-1] + 1)
        self.value_totals = self.census.totals(self.value_counts, self._value_items)
        self.positions = np.concatenate([[np.nan], *(field.positions[1:] for field in fields)])
        self.value_words, self.vocabulary = number_words(
            ["", *(text for field in fields for text in field.cells.texts[1:])]
        )
        self._pack_words()

    @cached_property
    def meaning_hashes(self) -> Hashes:
        return self.vocabulary.meaning_hashes()

    def _value_items(self) -> Items:
        hashes = (hash_texts(field.cells.texts[1:], at) for at, field in enumerate(self.fields))
        numbers = np.arange(len(self.value_counts), dtype=np.int32)
        return Items(np.concatenate([[0], *hashes]), Sequences.singletons(numbers))

    def _word_items(self, field: int, own: slice) -> Items:
        offsets, words = self.value_words
        by_value = Sequences(
            offsets.clip(own.start, own.stop) - own.start, self.vocabulary.meaning[words[own]]
        )
        return Items(mixed(self.meaning_hashes, field), by_value)

    def _pack_words(self) -> None:
        vocabulary, (offsets, words) = self.vocabulary, self.value_words
        value_sizes = np.diff(offsets)
        packed = np.empty(len(words), _WORD)
        packed["meaning"], packed["letter_set"] = vocabulary.meaning[words], vocabulary.letter_set[words]
        packed["size"] = sizes = np.diff(vocabulary.letters.offsets)[words]
        letter_offsets, self._letters = self.value_words.substituted(vocabulary.letters)
        packed["start"] = np.cumsum(sizes) - sizes - np.repeat(letter_offsets[:-1], value_sizes)

        # Legal forms are also names and words, such as Sal or Spa, but then they tend to come first.
        is_legal_form = vocabulary.is_legal_form[words] & (
            (packed["start"] > 0) | (self._letters[np.cumsum(sizes) - 1] > 127)
        )
        kind = vocabulary.kind[words] | (is_legal_form * np.uint16(lexicon.WEAK))
        self.is_weak = kind & lexicon.WEAK > 0
        counts = np.repeat(self.value_counts, value_sizes)
        weight = np.empty(len(words))
        for field, (span, filled) in enumerate(zip(self.value_spans, self.census.filled, strict=True)):
            own = slice(offsets[span.start], offsets[span.stop])
            meanings = packed["meaning"][own]
            items = partial(self._word_items, field, own)
            frequency = self.census.totals(np.bincount(meanings, counts[own]), items)[meanings]
            weight[own] = np.log((filled + UNSEEN_ROWS) / frequency)
            kind[own] |= (frequency >= _LEAST_COMMON) * np.uint16(lexicon.COMMON)
        weight[self.is_weak] *= WEAK_SHARE
        weight[kind & lexicon.LETTER > 0] /= 2
        packed["kind"], packed["weight"] = kind, np.clip(np.rint(weight * _WEIGHT_UNITS), 1, 255)
        self.words, self._values = packed, np.zeros(len(offsets), _VALUE)
        self._values["first_word"], self._values["first_letter"] = offsets, letter_offsets
        self._values["position"][:-1] = self.positions

    def compare(self, left: Rows, right: Rows, workers: int | None = 1) -> Comparisons:
        """Fastest if `left` is sorted."""
        out = np.empty((len(Comparisons._fields), len(self.fields), len(left)), np.uint8)
        arrays = self.cells, self._values, self.words, self._letters

        def task(start: int, stop: int) -> None:
            kernels.linkage.compare_rows(*arrays, left[start:stop], right[start:stop], out[:, :, start:stop])

        map_blocks(task, len(left), PAIRS_IN_BLOCK, workers)
        return Comparisons(*out)

    def by_record(self, by_value: Sequences) -> Sequences:
        """The items of each record's values."""
        return Sequences(np.arange(self.count + 1) * len(self.fields), self.cells.ravel()).substituted(
            by_value
        )

    def lengths(self) -> NDArray[np.int64]:
        """By record: its number of letters."""
        return np.diff(self._values["first_letter"])[self.cells].sum(axis=1)  # type: ignore[no-any-return]

    def text(self, record: int) -> str:
        """What a record holds after cleaning. Saved decisions know it by this."""
        values = self.cells[record].tolist()
        texts = (
            field.cells.texts[value and value - span.start + 1]
            for field, span, value in zip(self.fields, self.value_spans, values, strict=True)
        )
        return " | ".join(texts)
