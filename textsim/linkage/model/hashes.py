"""Hashes of 64 bits, by which the parts of a table know each other's records, values and words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textsim.text.ragged import offsets_of

Hashes = NDArray[np.int64]

_POINT_BITS = 21


def mixed(numbers: NDArray[Any], salt: Hashes | int = 0) -> Hashes:
    """SplitMix64's finaliser. Each `salt` gives another function."""
    bits = numbers.astype(np.uint64) + np.add([1], salt).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ bits >> 31).view(np.int64)


def hash_texts(texts: Sequence[str], salt: int) -> Hashes:
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.int32)
    offsets = offsets_of(sizes)
    places = np.arange(len(points)) - np.repeat(offsets[:-1], sizes)
    return mixed(np.diff(offsets_of(mixed(places << _POINT_BITS | points))[offsets]), salt)
