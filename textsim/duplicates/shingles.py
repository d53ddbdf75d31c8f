"""Turns texts into sets of shingles: the hashes of their runs of words."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim._columns import Column
from textsim.text.fsm import word_machine
from textsim.text.ragged import stack_rows
from textsim.text.words import normalise_lines, runs_of_lines

Hashes = NDArray[np.uint64]


class ShingleSets(NamedTuple):
    """Text i has the distinct shingles from offsets[i] to offsets[i + 1]."""

    offsets: NDArray[np.int64]
    shingles: Hashes
    digests: Hashes  # equal for equal sets, and 0 for a missing or blank text


def to_shingles(texts: Column, width: int) -> ShingleSets:
    """A text without words has no shingles, and the digest of its characters."""
    offsets, items, chunks = kernels.near_duplicates.hash_chunks(texts)
    words = stack_rows(list(map(_hash_words, list(runs_of_lines(chunks)) or [""])))
    sets = ShingleSets(*kernels.near_duplicates.to_shingles(offsets, items, words[0], words[1], width))
    for row in np.flatnonzero(sets.digests == 0).tolist():
        if text := (texts[row] or "").strip():
            digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
            sets.digests[row] = int.from_bytes(digest)
    return sets


def _hash_words(lines: str) -> tuple[NDArray[np.int64], Hashes]:
    """A row of hashed words for each line."""
    machine = word_machine(keep_numbers=True, keep_signs=False, pair_unspaced=True)
    lines = normalise_lines(lines, lowercase=True, keep_signs=False)
    codes, spans = machine.code_points(lines), machine.find_words(lines)
    ends = np.searchsorted(spans[:, 0], np.flatnonzero(codes == ord("\n")))
    return np.append(0, ends), kernels.near_duplicates.hash_words(codes, spans)
