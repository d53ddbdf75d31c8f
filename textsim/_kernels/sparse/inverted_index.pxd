"""The inverted index of a set of documents, with their weights scaled to unit length.

A term that many documents have is a dense column; any other is a list of postings.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from textsim._kernels.common.arena cimport Arena, allocate, allocate_mapped
from textsim._kernels.common.interrupt cimport ENTRIES, allow_interrupt
from textsim._kernels.sparse.csr cimport Vectors, unit_scale, weight

cdef enum:
    DENSE_SHARE = 24  # a term that one in this many documents has is a column


cdef struct Posting:
    int32_t document
    float weight


cdef struct Postings:
    Py_ssize_t tile, column_count
    int32_t* column_of  # by term; -1 for a term with a list
    int64_t* starts  # by term; a list runs from the last document to the first, and ends in -1
    Posting* lists
    uint32_t* columns  # by tile, then column


cdef inline int fill_postings(Postings* index, const Vectors* rows) except -1 nogil:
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
        allow_interrupt(row)
        scale, lane = unit_scale(rows, row), row % index.tile
        words = index.columns + (row - lane) // 2 * index.column_count + lane // 16 * 8 + lane % 8
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            term, unit = rows.terms[entry], <float>(weight(rows, entry) * scale)
            if index.column_of[term] < 0:
                index.starts[term] -= 1
                index.lists[index.starts[term]] = Posting(<int32_t>row, unit)
            else:
                memcpy(&bits, &unit, 4)
                bits = (bits + 0xFFFF) >> 16  # rounded up, so that a sum stays an upper bound
                words[index.column_of[term] * (index.tile // 2)] |= bits << (16 if lane & 8 else 0)
    return 0


cdef inline double invert(Postings* index, Arena* arena, const Vectors* rows) except -1 nogil:
    """Build the index, and return an estimate of a query's nanoseconds."""
    cdef int64_t dense_size = max(rows.count // DENSE_SHARE, 16), end = 0, entry, size
    cdef double listed = 0, in_columns = 0
    cdef Py_ssize_t term
    index.column_of = <int32_t*>allocate(arena, rows.term_count * sizeof(int32_t))
    index.starts = <int64_t*>allocate(arena, rows.term_count * sizeof(int64_t))
    for entry in range(rows.offsets[rows.count]):
        allow_interrupt(entry, ENTRIES)
        index.starts[rows.terms[entry]] += 1
    for term in range(rows.term_count):
        size, index.starts[term], index.column_of[term] = index.starts[term], 0, -1
        if size > dense_size:
            index.column_of[term] = index.column_count
            index.column_count += 1
            in_columns += size
        elif size:  # empty lists share the first end mark
            listed += <double>size * size
            end += size + 1
            index.starts[term] = end
    index.tile = min(2048 if index.column_count else 32768, (rows.count + 64) // 64 * 64)
    cdef Py_ssize_t padded = (rows.count + index.tile - 1) // index.tile * index.tile
    index.columns = <uint32_t*>allocate(arena, padded * index.column_count * 2)
    index.lists = <Posting*>allocate_mapped(arena, (end + 1) * sizeof(Posting))
    fill_postings(index, rows)
    return 200 + rows.count / 8.0 + in_columns / 20 + 2 * listed / max(rows.count, 1)
