"""Ragged rows in flat arrays, as in a CSR matrix: row i lies from offsets[i] to offsets[i + 1]."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels


class Sequences(NamedTuple):
    """Each text's terms, as numbers, in reading order."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.int32]

    @staticmethod
    def singletons(terms: NDArray[np.int32]) -> Sequences:
        """A row for each term."""
        return Sequences(np.arange(len(terms) + 1, dtype=np.int64), terms)

    def take(self, rows: NDArray[np.int64]) -> Sequences:
        return Sequences(*kernels.tokenizer.take_rows(*self, np.ascontiguousarray(rows, np.int64)))

    def substituted(self, parts: Sequences) -> Sequences:
        """With each number replaced by its row of `parts`, in which -1 stands for nothing."""
        return Sequences(*kernels.tokenizer.substitute(*self, *parts))

    def renumbered(self, numbers: NDArray[np.int32]) -> Sequences:
        """With each number replaced by its entry in `numbers`, or left out where that is -1."""
        return self.substituted(Sequences.singletons(numbers))

    def counted(self, term_count: int) -> Counts:
        return Counts(*kernels.tokenizer.count_items(self.offsets, self.terms, term_count))


class Counts(NamedTuple):
    """Each text's distinct terms, in no particular order, and how often each occurs."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.int32]
    counts: NDArray[np.int32]

    def take(self, rows: NDArray[np.int64]) -> Counts:
        terms, counts = Sequences(self.offsets, self.terms), Sequences(self.offsets, self.counts)
        return Counts(*terms.take(rows), counts.take(rows).terms)

    def renumbered(self, numbers: NDArray[np.int32]) -> Counts:
        """With each term replaced by its entry in `numbers`, or left out for -1. Equal ones are added up."""
        return Counts(*kernels.tokenizer.renumber_counts(*self, numbers))


def offsets_of(sizes: NDArray[np.integer]) -> NDArray[np.int64]:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def stack_rows(parts: Sequence[tuple[NDArray[Any], ...]]) -> tuple[NDArray[Any], ...]:
    """Join (offsets, entries...) tuples end to end."""
    if len(parts) == 1:
        return parts[0]
    offsets, *entries = zip(*parts, strict=True)
    sizes = np.concatenate([np.diff(each) for each in offsets])
    return offsets_of(sizes), *map(np.concatenate, entries)
