"""An inverted index of the seeds that two texts or more have."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsim._backend import kernels
from textsim.copies.terms import Terms
from textsim.text.ragged import offsets_of

Numbers = NDArray[np.int64]
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class SeedIndex(NamedTuple):
    """A posting is one seed in one text. Postings are in order of seed, and then of text."""

    places: Numbers  # of each posting in turn
    starts: Numbers  # by posting: its first place, and then the number of places
    texts: NDArray[np.int32]  # by posting
    seeds: Numbers  # by posting: its seed's number
    firsts: Numbers  # by seed: its first posting, and then the number of postings

    def by_place(self, values: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Values by posting, repeated for each of its places."""
        return values.repeat(self.starts[1:] - self.starts[:-1])

    def texts_before(self, text: int) -> Numbers:
        """By seed, how many of its texts come before that one."""
        return np.bincount(self.seeds[self.texts < text], minlength=len(self.firsts) - 1)


def index_seeds(terms: Terms) -> SeedIndex:
    return _index_keys(terms, kernels.copies.repeated_seeds(terms.offsets, terms.hashes, _place_bits(terms)))


def index_runs(terms: Terms, firsts: Numbers, length: int) -> SeedIndex:
    """The index of the exact runs of `length` terms that start at some of the terms."""
    firsts = firsts[firsts + length <= terms.offsets[terms.offsets.searchsorted(firsts, "right")]]
    hashes = np.zeros(len(firsts), np.uint64)
    for step in range(length):
        hashes = (hashes + terms.hashes[firsts + step]) * _MIXER
    return index_hashes(terms, hashes, firsts)


def index_hashes(terms: Terms, hashes: NDArray[np.uint64], firsts: Numbers) -> SeedIndex:
    """The index of any hashes, which stand at the terms `firsts`."""
    bits = np.uint64(_place_bits(terms))
    return _index_keys(terms, np.left_shift(hashes >> bits, bits) | (4 * firsts).astype(np.uint64))


def _place_bits(terms: Terms) -> int:
    return (4 * len(terms.hashes)).bit_length()


def _index_keys(terms: Terms, keys: NDArray[np.uint64]) -> SeedIndex:
    """Index keys that have a hash in their high bits and a place in the low. Those of only one text go."""
    keys.sort()
    bits = np.uint64(_place_bits(terms))
    hashes = keys >> bits
    places = (keys - (hashes << bits)).view(np.int64)
    owners = np.arange(len(terms.texts), dtype=np.int32).repeat(terms.offsets[1:] - terms.offsets[:-1])
    texts = owners.take(places >> 2)
    is_new_seed = _is_new(hashes)
    (firsts,) = is_new_seed.nonzero()
    is_shared = (texts[firsts[:-1]] != texts[firsts[1:] - 1]).repeat(firsts[1:] - firsts[:-1])
    places, texts, is_new_seed = (
        places[is_shared],
        texts[is_shared],
        np.append(is_new_seed[:-1][is_shared], True),
    )
    (starts,) = (is_new_seed | _is_new(texts)).nonzero()
    is_first = is_new_seed[starts]
    return SeedIndex(places, starts, texts[starts[:-1]], is_first[:-1].cumsum() - 1, is_first.nonzero()[0])


def _is_new(values: NDArray[np.generic]) -> NDArray[np.bool_]:
    """Which values differ from the one before, with a last true for the end."""
    is_new = np.ones(len(values) + 1, bool)
    is_new[1:-1] = values[1:] != values[:-1]
    return is_new


def pair_edges(pairs: Numbers) -> Numbers:
    """The first row of each pair of texts, in rows sorted by pair, and then the number of rows."""
    return (_is_new(pairs[:, 0]) | _is_new(pairs[:, 1])).nonzero()[0]


def by_text(texts: NDArray[np.int32], text_count: int, *columns: Numbers) -> tuple[Numbers, Numbers]:
    """Where each text's rows start, and the rows of some columns in order of their `texts`."""
    order = np.lexsort((texts.astype(np.uint16), (texts >> 16).astype(np.uint16)))  # a radix sort
    rows = np.empty((len(texts), len(columns)), np.int64)
    for at, column in enumerate(columns):
        rows[:, at] = column
    return offsets_of(np.bincount(texts, minlength=text_count)), rows.take(order, axis=0)
