"""The kernels of the search for near-duplicates, with no filter: a text is compared with every member.

Rows cross as two arrays: row i is values[offsets[i]:offsets[i + 1]]. Hashes differ between the back ends.
"""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from textsim._fallback.column import Column
from textsim._fallback.tokenizer import split_chunks

Positions = NDArray[np.int64]
Hashes = NDArray[np.uint64]
Prefixes = list[tuple[int, frozenset[int]]]


def _hash(values: Iterable[int]) -> int:
    return int.from_bytes(blake2b(np.fromiter(values, np.uint64).tobytes(), digest_size=8).digest()) | 1


def hash_chunks(column: Column) -> tuple[Positions, Hashes, str]:
    """A row of items for each text, and the chunks that are left to the tokenizer's rules, a line each.

    An even item is twice such a chunk's number. An odd one is the hash of a chunk that is plainly one word.
    """
    offsets, numbers, lines = split_chunks(column)
    return offsets, (2 * numbers).astype(np.uint64), str(lines.data, "utf-8", "replace")


def hash_words(codes: NDArray[np.uint32], spans: Positions) -> Hashes:
    """The hash of each word, which lies in `codes` from the start to the end in its row of `spans`."""
    return np.array([_hash(codes[start:end]) for start, end in spans.tolist()], np.uint64)


def to_shingles(
    offsets: Positions, items: Hashes, word_offsets: Positions, words: Hashes, width: int
) -> tuple[Positions, Hashes, Hashes]:
    """A row of distinct shingles for each row of items, and its digest, which is 0 if it has none.

    Each chunk has a row of `words`. Fewer words than `width` make one shingle.
    """
    words_of = [words[start:stop].tolist() for start, stop in pairwise(word_offsets.tolist())]
    rows = []
    for start, stop in pairwise(offsets.tolist()):
        text = [word for item in items[start:stop].tolist() for word in words_of[item // 2]]
        starts = range(max(len(text) - width + 1, 1) if text else 0)
        rows.append({_hash(text[at : at + width]) for at in starts})
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    digests = np.array([_hash(sorted(row)) if row else 0 for row in rows], np.uint64)
    return ends, np.fromiter(chain.from_iterable(rows), np.uint64), digests


def first_equal(digests: Hashes) -> NDArray[np.int32]:
    """For each digest, the position of the first that equals it. A 0 equals only itself."""
    firsts: dict[int, int] = {}
    found = [firsts.setdefault(digest, at) if digest else at for at, digest in enumerate(digests.tolist())]
    return np.array(found, np.int32)


def mark_rows(
    cells: Hashes, offsets: Positions, shingles: Hashes, rows: Positions, part: int, parts: int
) -> None:
    """Mark the shingles of some `rows`, none empty, in one of so many `parts` of a repeat filter."""


def screen_rows(
    cells: Hashes, offsets: Positions, shingles: Hashes, rows: Positions, threshold: float
) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """How many keys the prefix of each marked row has, and a bit for each shingle known to be lone.

    A row gets 0 only if it can match no other.
    """
    return np.diff(offsets)[rows].astype(np.int32), np.zeros(len(shingles) // 8 + 1, np.uint8)


class Index:
    """The texts that later ones may match.

    `common` shingles and their `tokens` change only the time. There will be at most so many `members`, with
    prefixes of at most `room` keys in all. `read(position, out)` fills a buffer with stored shingles.
    """

    def __init__(
        self,
        threshold: float,
        common: Hashes,
        tokens: Positions,
        members: int,
        room: int,
        read: Callable[[int, memoryview], None],
    ) -> None:
        self._threshold = threshold
        self._members: dict[int, frozenset[int]] = {}

    def prefixes(
        self,
        offsets: Positions,
        shingles: Hashes,
        rows: Positions,
        lengths: NDArray[np.int32],
        lone_bits: NDArray[np.uint8],
    ) -> Prefixes:
        """Prepare a block's survivors, in order, for `join`. Several threads may do so at once."""
        return [(row, frozenset(shingles[offsets[row] : offsets[row + 1]].tolist())) for row in rows.tolist()]

    def join(
        self, block: Prefixes, first: int, stored_at: int, searches: bool, adds: bool
    ) -> tuple[Positions, NDArray[np.float64]]:
        """For each survivor, the position of the first member that it matches and the score, or -1 and 0.

        None matches unless it `searches`. If it `adds`, each that matches none becomes a member at once.
        `first` is the position of the block's first text. `read` has the block's shingles from `stored_at`
        on; if that is -1, the index holds on to them.
        """
        matches, scores = np.full(len(block), -1, np.int64), np.zeros(len(block))
        for at, (row, own) in enumerate(block):
            for position, other in self._members.items() if searches else ():
                shared = len(own & other)
                if (score := shared / (len(own) + len(other) - shared)) >= self._threshold:
                    matches[at], scores[at] = position, score
                    break
            if adds and matches[at] < 0:
                self._members[first + row] = own
        return matches, scores
