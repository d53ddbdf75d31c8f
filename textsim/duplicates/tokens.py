"""Learns from a sample of texts which shingles are common, and which of those go together."""

import numpy as np
from numpy.typing import NDArray

from textsim.duplicates.shingles import Hashes

# A shingle that the sample misses makes a list of a few times the inverse of its share.
_SHARES = (1 / 64, 1 / 16)
_AMPLE_SHINGLES = 1 << 21


def sample_share(shingle_count: int) -> float:
    """The share of the texts to sample, if they have so many shingles in all."""
    return float(np.clip(_AMPLE_SHINGLES / max(shingle_count, 1), *_SHARES))


def common_tokens(shingles: Hashes, sizes: NDArray[np.int64]) -> tuple[Hashes, NDArray[np.int64]]:
    """The shingles that several of the sampled texts have, and the token of each, numbered from the rarest.

    The texts' shingles come end to end, and `sizes` has their counts.
    """
    order = np.argsort(shingles)
    shingles = shingles[order]
    starts = np.flatnonzero(np.append(True, shingles[1:] != shingles[:-1]))[: len(shingles)]
    # One sum holds the number of texts that have a shingle and, below that, a checksum of which they are.
    labels = np.random.default_rng(0).integers(2**40, 2**40 + 2**28, len(sizes), np.uint64)
    sums = np.add.reduceat(np.repeat(labels, sizes)[order], starts)
    is_common = sums >= 2**41
    return shingles[starts[is_common]], np.unique(sums[is_common], return_inverse=True)[1]
