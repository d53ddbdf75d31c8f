"""A tile: up to 1,024 columns of a matrix, decoded once for all the rows that are scored against them.

They are taken in order of length, so that loops end where the processor expects.
"""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from textsim._kernels.common.memory cimport Buffer, ensure_capacity
from textsim._kernels.pairwise.lanes cimport FINISH_MARGIN, LONGEST_IN_LANES, Columns
from textsim._kernels.text.string_view cimport MISSING, Text
from textsim._kernels.text.transcode cimport POINTS_MARGIN, points_before

cdef enum:
    TILE = 1024
    SORTED_COLUMNS = 255  # longer ones come last, in any order

cdef struct Tile:
    Py_ssize_t start  # in the matrix
    int count
    Text texts[TILE]
    bint is_decoded  # whether what follows is set
    int longest, lone_count
    Buffer buffer
    const uint32_t* points[TILE]
    uint16_t lengths[TILE + FINISH_MARGIN]
    uint16_t by_length[TILE]
    uint16_t lone[TILE]  # columns that lanes cannot score, and take as empty


cdef inline bint is_lone(const Text* text) noexcept nogil:
    return text.kind == MISSING or text.size > LONGEST_IN_LANES


cdef inline int decode_tile(Tile* tile) except -1 nogil:
    cdef int firsts[SORTED_COLUMNS + 2]
    cdef Py_ssize_t size = POINTS_MARGIN
    cdef int j, length, longest = 0
    for j in range(tile.count):
        size += 0 if is_lone(&tile.texts[j]) else tile.texts[j].size
    cdef uint32_t* end = <uint32_t*>ensure_capacity(&tile.buffer, 4 * size) + size
    memset(firsts, 0, sizeof(firsts))
    tile.lone_count = 0
    for j in range(tile.count):
        length = 0
        if is_lone(&tile.texts[j]):
            tile.lone[tile.lone_count] = j
            tile.lone_count += 1
        else:
            length = points_before(&tile.texts[j], end)
        end -= length
        tile.points[j], tile.lengths[j] = end, length
        longest = max(longest, length)
        firsts[min(length, SORTED_COLUMNS) + 1] += 1
    for j in range(min(longest, SORTED_COLUMNS)):
        firsts[j + 1] += firsts[j]
    for j in range(tile.count):
        length = min(tile.lengths[j], SORTED_COLUMNS)
        tile.by_length[firsts[length]] = j
        firsts[length] += 1
    tile.longest, tile.is_decoded = longest, True
    return 0


cdef inline Columns column_in(const Tile* tile, int j, const uint16_t* slot_of) noexcept nogil:
    return Columns(tile.points[j], slot_of, tile.lengths[j])
