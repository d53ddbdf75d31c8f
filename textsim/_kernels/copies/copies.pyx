"""Entry points of the search for copied passages. `textsim._fallback.copies` specifies them."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity, free_buffers
from ..common.repeat_filter cimport HASHES_PER_CELL, cell_of, is_repeated, mark
from ..common.simd cimport prefetch
from .extend cimport Found, Growth, Side, extend_hits
from .seeds cimport SEEDS_AT_ONCE, next_seeds
from .stems cimport hash_word, is_listed, mixed

import numpy as np


def hash_stems(
    const uint32_t[::1] codes,
    const int64_t[:, ::1] spans,
    const uint64_t[::1] spellings,
    Py_ssize_t stem_length,
    const uint64_t[::1] stop_words,
):
    cdef Py_ssize_t i, size
    cdef uint64_t word, stem
    stems_array = np.empty(spans.shape[0], np.uint64)
    cdef uint64_t[::1] stems = stems_array
    with nogil:
        for i in range(spans.shape[0]):
            size = spans[i, 1] - spans[i, 0]
            word = hash_word(&codes[spans[i, 0]], size, &spellings[0], stem_length, &stem)
            stems[i] = 0 if is_listed(&stop_words[0], stop_words.shape[0] - 1, word) else stem
    return stems_array


def repeated_seeds(const int64_t[::1] offsets, const uint64_t[::1] terms, int place_bits):
    cdef Py_ssize_t row, i, count, kept = 0, size = 3 * terms.shape[0] // HASHES_PER_CELL + 1
    cdef int64_t at
    cdef int is_asking
    cdef uint64_t keys[SEEDS_AT_ONCE]
    cdef uint64_t hashes[SEEDS_AT_ONCE]
    cdef WorkCounter work = WorkCounter(0, NULL)
    found_array = np.empty(3 * terms.shape[0] + 1, np.uint64)
    cdef uint64_t[::1] found = found_array, cells = np.zeros(size, np.uint64)
    with nogil:
        for is_asking in range(2):
            for row in range(offsets.shape[0] - 1):
                at = offsets[row]
                while at + 2 < offsets[row + 1]:
                    count = next_seeds(&terms[0], &at, offsets[row + 1], place_bits, keys)
                    poll_interrupt(&work, 4 * count)
                    for i in range(count):
                        hashes[i] = mixed(keys[i] >> place_bits)
                        prefetch(&cells[cell_of(hashes[i], size)])
                    for i in range(count):
                        if is_asking:
                            found[kept] = keys[i]
                            kept += is_repeated(&cells[0], size, hashes[i])
                        else:
                            mark(&cells[0], size, hashes[i])
    return found_array[:kept]


def vote(
    const int64_t[::1] offsets,
    const int64_t[:, ::1] ballots,
    const int32_t[::1] postings,
    int64_t needed,
    Py_ssize_t start,
    Py_ssize_t stop,
):
    cdef Py_ssize_t left, i, j, count = 0
    cdef int64_t weight
    cdef int64_t* pair
    cdef int32_t right
    cdef Buffer pairs = Buffer(NULL, 0)
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef int64_t[:, ::1] tallies = np.zeros((offsets.shape[0], 2), np.int64)  # for which left text; its votes
    try:
        with nogil:
            for left in range(start, stop):
                for i in range(offsets[left], offsets[left + 1]):
                    weight = ballots[i, 2]
                    poll_interrupt(&work, 1 + ballots[i, 1] - ballots[i, 0])
                    for j in range(ballots[i, 0], ballots[i, 1]):
                        right = postings[j]
                        tallies[right, 1] = weight + (tallies[right, 1] if tallies[right, 0] == left else 0)
                        tallies[right, 0] = left
                        if 0 <= tallies[right, 1] - needed < weight:
                            pair = <int64_t*>ensure_capacity(&pairs, 16 * (count + 1)) + 2 * count
                            pair[0], pair[1], count = left, right, count + 1
        return as_rows(pairs, count, 2)
    finally:
        free_buffers(&pairs, 1)


cdef as_rows(Buffer buffer, Py_ssize_t count, Py_ssize_t width):
    array = np.empty((count, width), np.int64)
    cdef int64_t[:, ::1] rows = array
    if count:
        memcpy(&rows[0, 0], buffer.data, count * width * sizeof(int64_t))
    return array


cdef inline Py_ssize_t seek(
    const int64_t[:, ::1] seeds, Py_ssize_t at, Py_ssize_t stop, int64_t seed
) noexcept nogil:
    """The first row from `at` whose seed is no lower. It gallops, since one text may be far the longer."""
    cdef Py_ssize_t step = 1
    while at + step <= stop and seeds[at + step - 1, 0] < seed:
        at, step = at + step, 2 * step
    while step > 1:
        step //= 2
        at += step * (at + step <= stop and seeds[at + step - 1, 0] < seed)
    return at


def align(
    const int64_t[:, ::1] pairs,
    const int64_t[::1] offsets,
    const int64_t[:, ::1] seeds,
    const int64_t[::1] places,
    const int64_t[::1] term_offsets,
    const uint64_t[::1] terms,
    const int64_t[::1] sizes,
    rules,
):
    cdef Py_ssize_t row, i, j, k, a, b, count, added
    cdef int64_t in_left, in_right, most_hits = rules.most_hits
    cdef uint64_t* hits
    cdef bint is_crossed
    cdef Found pair
    cdef Side sides[2]
    cdef Growth growth
    memset(&pair, 0, sizeof(pair))
    memset(&growth, 0, sizeof(growth))
    growth.rules = rules._asdict()
    try:
        with nogil:
            for row in range(pairs.shape[0]):
                pair.left, pair.right = pairs[row, 0], pairs[row, 1]
                i, j, count = offsets[pair.left], offsets[pair.right], 0
                poll_interrupt(&growth.work, min(offsets[pair.left + 1] - i, offsets[pair.right + 1] - j))
                while i < offsets[pair.left + 1] and j < offsets[pair.right + 1]:
                    if seeds[i, 0] < seeds[j, 0]:
                        i = seek(seeds, i + 1, offsets[pair.left + 1], seeds[j, 0])
                        continue
                    if seeds[j, 0] < seeds[i, 0]:
                        j = seek(seeds, j + 1, offsets[pair.right + 1], seeds[i, 0])
                        continue
                    in_left, in_right = seeds[i, 2], seeds[j, 2]
                    is_crossed = in_left * in_right <= most_hits
                    added = in_left * in_right if is_crossed else max(in_left, in_right)
                    hits = <uint64_t*>ensure_capacity(&growth.hits, 8 * (count + added)) + count
                    a = b = 0
                    for k in range(added):
                        hits[k] = <uint64_t>(places[seeds[i, 1] + a] - 4 * term_offsets[pair.left]) << 32
                        hits[k] |= places[seeds[j, 1] + b] - 4 * term_offsets[pair.right]
                        b = b + 1 if b + 1 < in_right else 0
                        a += b == 0 or not is_crossed
                        a = a if a < in_left else 0
                    i, j, count = i + 1, j + 1, count + added
                for k in range(2):
                    i, j = term_offsets[pairs[row, k]], term_offsets[pairs[row, k] + 1]
                    sides[k] = Side(&terms[i], &sizes[i], j - i)
                extend_hits(&growth, count, pair, sides)
        return as_rows(growth.found, growth.found_count, sizeof(Found) // sizeof(int64_t))
    finally:
        free_buffers(&growth.hits, 4)
