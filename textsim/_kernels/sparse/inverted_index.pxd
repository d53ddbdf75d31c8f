"""The inverted index of a set of documents, with their weights scaled to unit length.

A term that many documents have is a dense column of bfloat16 weights; any other has a posting list.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from ..common.arena cimport Arena, allocate
from .csr cimport CsrRows, unit_scale, weight

cdef enum:
    COLUMN_ONE_IN = 24  # a term that one in this many documents has is a column


cdef struct Posting:
    int32_t document
    float weight


cdef struct InvertedIndex:
    Py_ssize_t tile_size  # documents whose sums stay in the cache together; a multiple of 64
    Py_ssize_t column_count
    int32_t* column_of  # by term; -1 for a term with a list
    int64_t* starts  # by term; a list runs from the last document to the first, and ends in document -1
    Posting* lists
    uint32_t* columns  # shape (tiles, column_count, tile_size / 2); term_at_a_time_simd.h has the order
    double column_entries, list_pairs  # for the cost model: entries in columns; sum of squared list lengths


cdef inline void fill_postings(InvertedIndex* index, const CsrRows* rows) noexcept nogil:
    """Fill the lists backwards: `starts` holds each one's end, and comes to hold its start."""
    cdef Py_ssize_t row, lane, term
    cdef int64_t entry
    cdef uint32_t* words
    cdef uint32_t bits
    cdef double scale
    cdef float unit
    for term in range(rows.term_count):
        index.lists[index.starts[term]].document = -1
    for row in range(rows.count):
        scale, lane = unit_scale(rows, row), row % index.tile_size
        words = index.columns + (row - lane) // 2 * index.column_count + lane // 16 * 8 + lane % 8
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term, unit = rows.terms[entry], <float>(weight(rows, entry) * scale)
            if index.column_of[term] < 0:
                index.starts[term] -= 1
                index.lists[index.starts[term]] = Posting(<int32_t>row, unit)
            else:
                memcpy(&bits, &unit, 4)
                bits = (bits + 0xFFFF) >> 16  # rounded up, so that a sum stays an upper bound
                words[index.column_of[term] * (index.tile_size // 2)] |= bits << (16 if lane & 8 else 0)


cdef inline int build_inverted_index(InvertedIndex* index, Arena* arena, const CsrRows* rows) except -1 nogil:
    cdef int64_t dense_size = max(rows.count // COLUMN_ONE_IN, 16), end = 0, entry, size
    cdef Py_ssize_t term
    index.column_of = <int32_t*>allocate(arena, rows.term_count * sizeof(int32_t))
    index.starts = <int64_t*>allocate(arena, rows.term_count * sizeof(int64_t))
    for entry in range(rows.offsets[rows.count]):
        index.starts[rows.terms[entry]] += 1
    for term in range(rows.term_count):
        size, index.starts[term], index.column_of[term] = index.starts[term], 0, -1
        if size > dense_size:
            index.column_of[term] = index.column_count
            index.column_count += 1
            index.column_entries += size
        elif size:  # empty lists share the first end mark
            index.list_pairs += <double>size * size
            end += size + 1
            index.starts[term] = end
    index.tile_size = min(2048 if index.column_count else 32768, (rows.count + 64) // 64 * 64)
    cdef Py_ssize_t padded = (rows.count + index.tile_size - 1) // index.tile_size * index.tile_size
    index.columns = <uint32_t*>allocate(arena, padded * index.column_count * 2)
    index.lists = <Posting*>allocate(arena, (end + 1) * sizeof(Posting))
    fill_postings(index, rows)
    return 0
