"""The inverted index of one tile of the blocked product, which is small enough to stay in the cache.

A rare term has a posting list. A common one has a column of bytes, scaled to its highest weight in the tile,
or else a fine column of 16-bit weights.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t

from ..common.arena cimport Arena, allocate
from .quantize cimport QuantizedCsr, first_rare


cdef extern from "sparse/blocked_matmul_simd.h" nogil:
    enum:
        STRIP_DOCUMENTS
        LARGEST_TILE
        LIST_OVERREAD

    ctypedef struct TilePosting:
        uint16_t place, weight


cdef struct TileIndex:
    Py_ssize_t first  # document
    int size, padded_size  # the second in whole strips
    int64_t strip_size  # bytes
    uint8_t* columns  # shape (strips, common terms, STRIP_DOCUMENTS); blocked_matmul_simd.h has the order
    uint16_t* units  # by common term: the steps of weight that 1 in its column stands for; 0 if it is empty
    uint32_t* starts  # by rare term, and one more
    TilePosting* lists


cdef inline int fill_columns(
    TileIndex* tile, Arena* arena, const QuantizedCsr* rows, Py_ssize_t common_count
) except -1 nogil:
    cdef uint16_t* units = <uint16_t*>allocate(arena, common_count * sizeof(uint16_t))
    cdef const int64_t* offsets = rows.offsets + tile.first
    cdef const int32_t* terms = rows.terms
    cdef const uint16_t* weights = rows.weights
    cdef Py_ssize_t lane
    cdef int64_t entry
    cdef uint8_t* own
    tile.units, tile.strip_size = units, common_count * STRIP_DOCUMENTS
    tile.columns = <uint8_t*>allocate(arena, common_count * tile.padded_size)
    for lane in range(tile.size):
        for entry in range(offsets[lane], offsets[lane] + rows.sizes[tile.first + lane].common):
            units[terms[entry]] = max(units[terms[entry]], (weights[entry] >> 8) + 1)
    for lane in range(tile.size):
        own = tile.columns + lane // STRIP_DOCUMENTS * tile.strip_size + lane % STRIP_DOCUMENTS // 64 * 64
        own += lane % 32 * 2 + lane % 64 // 32
        for entry in range(offsets[lane], offsets[lane] + rows.sizes[tile.first + lane].common):
            own[terms[entry] * STRIP_DOCUMENTS] = <uint8_t>(weights[entry] // units[terms[entry]])
    return 0


cdef inline int fill_fine_columns(
    TileIndex* tile, Arena* arena, const QuantizedCsr* rows, Py_ssize_t common_count
) except -1 nogil:
    cdef const int64_t* offsets = rows.offsets + tile.first
    cdef Py_ssize_t lane
    cdef int64_t entry
    cdef uint16_t* own
    tile.strip_size = 2 * common_count * STRIP_DOCUMENTS
    tile.columns = <uint8_t*>allocate(arena, 2 * common_count * tile.padded_size)
    for lane in range(tile.size):
        own = <uint16_t*>(tile.columns + lane // STRIP_DOCUMENTS * tile.strip_size) + lane % STRIP_DOCUMENTS
        for entry in range(offsets[lane], offsets[lane] + rows.sizes[tile.first + lane].common):
            own[rows.terms[entry] * STRIP_DOCUMENTS] = rows.weights[entry]
    return 0


cdef inline int fill_lists(
    TileIndex* tile, Arena* arena, const QuantizedCsr* rows, Py_ssize_t rare_count
) except -1 nogil:
    cdef uint32_t* starts = <uint32_t*>allocate(arena, (rare_count + 2) * sizeof(uint32_t))
    cdef const int32_t* terms = rows.terms
    cdef Py_ssize_t row, term
    cdef int64_t entry
    cdef uint32_t end = 0
    cdef uint16_t place
    for row in range(tile.first, tile.first + tile.size):
        for entry in range(first_rare(rows, row), rows.offsets[row + 1]):
            starts[terms[entry]] += 1
    for term in range(rare_count + 2):
        end += starts[term]
        starts[term] = end
    tile.starts = starts
    tile.lists = <TilePosting*>allocate(arena, (<int64_t>end + LIST_OVERREAD) * sizeof(TilePosting))
    for row in range(tile.first, tile.first + tile.size):
        place = <uint16_t>(row - tile.first + 1)
        for entry in range(first_rare(rows, row), rows.offsets[row + 1]):
            starts[terms[entry]] -= 1
            tile.lists[starts[terms[entry]]] = TilePosting(place, rows.weights[entry])
    return 0
