"""The inverted index of a set of documents, with their weights scaled to unit length.

A term that many documents have is a dense column; any other is a list of postings. For a search with a
threshold, each document leaves its commonest terms out while their norm stays under a limit (after L2AP,
Anastasiu and Karypis 2014): by Cauchy-Schwarz they add at most that norm times the query's on the same terms.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from textsim._kernels.vectors cimport Vectors, weight

cdef enum:
    RARITIES = 64  # terms fall into this many classes, the commonest first


cdef struct Posting:
    int32_t document
    float weight


cdef struct Entry:
    float left_out  # the norm of its terms whose rarity is below `cut`, which are not in the index
    int32_t cut
    int32_t copies  # earlier documents known to be the same


cdef struct Postings:
    Py_ssize_t tile, column_count
    double limit  # no document leaves out more
    const uint8_t* rarity  # by term
    int32_t* column_of  # by term; -1 for a term with a list
    int64_t* starts  # by term; a list runs from the last document to the first, and ends in -1
    Posting* lists
    uint32_t* columns  # by tile, then column
    Entry* entries  # by document


cdef inline int allow_interrupt(Py_ssize_t row) except -1 nogil:
    if row % 8192 == 8191:
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline double unit_scale(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    return 1 / sqrt(max(rows.squares[row], 1.0))


cdef inline void squares_by_rarity(
    const Vectors* rows, Py_ssize_t row, const uint8_t* rarity, double* squares
) noexcept nogil:
    cdef int64_t entry
    memset(squares, 0, RARITIES * sizeof(double))
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        squares[rarity[rows.terms[entry]]] += weight(rows, entry) * weight(rows, entry)


cdef inline int choose_cuts(Postings* index, const Vectors* rows, int64_t* sizes) except -1 nogil:
    """Settle what each document leaves out, and count by term what stays."""
    cdef double squares[RARITIES]
    cdef double left_out, allowed
    cdef Py_ssize_t row
    cdef int64_t entry
    cdef int cut = 0
    for row in range(rows.count):
        allow_interrupt(row)
        if index.limit > 0:
            squares_by_rarity(rows, row, index.rarity, squares)
            cut, left_out, allowed = 0, 0, index.limit * index.limit * rows.squares[row]
            while cut < RARITIES - 1 and left_out + squares[cut] < allowed:
                left_out += squares[cut]
                cut += 1
            index.entries[row].left_out = <float>(sqrt(left_out) * unit_scale(rows, row))
            index.entries[row].cut = cut
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            sizes[rows.terms[entry]] += index.rarity[rows.terms[entry]] >= cut
    return 0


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
            term = rows.terms[entry]
            if index.rarity[term] < index.entries[row].cut:
                continue
            unit = <float>(weight(rows, entry) * scale)
            if index.column_of[term] < 0:
                index.starts[term] -= 1
                index.lists[index.starts[term]] = Posting(<int32_t>row, unit)
            else:
                memcpy(&bits, &unit, 4)
                bits = (bits + 0xFFFF) >> 16  # rounded up, so that a sum stays an upper bound
                words[index.column_of[term] * (index.tile // 2)] |= bits << (16 if lane & 8 else 0)
    return 0


cdef inline uint64_t fingerprint(const Vectors* rows, Py_ssize_t row) noexcept nogil:
    cdef uint64_t mixed = 0
    cdef int64_t entry
    for entry in range(rows.offsets[row], rows.offsets[row + 1]):
        mixed = mixed * 33 + ((<uint64_t>rows.terms[entry]) << 20) + rows.counts[entry]
    return mixed


cdef inline bint same_row(const Vectors* rows, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef int64_t first = rows.offsets[a], second = rows.offsets[b], size = rows.offsets[a + 1] - first
    return (
        size == rows.offsets[b + 1] - second
        and memcmp(rows.terms + first, rows.terms + second, 4 * size) == 0
        and memcmp(rows.counts + first, rows.counts + second, 4 * size) == 0
    )
