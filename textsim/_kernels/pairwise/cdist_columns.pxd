"""A tile: up to 1,024 columns of a matrix, decoded once for all the rows that are scored against them.

They are taken in order of length, so that the processor predicts where each loop ends.
"""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from ..common.memory cimport Buffer, ensure_capacity
from ..text.string_view cimport MISSING, Text
from ..text.transcode cimport POINTS_MARGIN, points_before
from .lanes cimport FINISH_MARGIN, LONGEST_IN_LANES, TILE_COLUMNS, ColumnText

cdef enum:
    SORTED_COLUMNS = 255  # longer ones come last, in any order

cdef struct ColumnTile:
    Py_ssize_t start  # in the matrix
    int count
    Text texts[TILE_COLUMNS]
    bint is_decoded  # whether what follows is set
    int longest, left_out_count
    Buffer buffer
    const uint32_t* points[TILE_COLUMNS]
    uint16_t lengths[TILE_COLUMNS + FINISH_MARGIN]
    uint16_t by_length[TILE_COLUMNS]
    uint16_t left_out[TILE_COLUMNS]  # missing or too long; the lanes take them as empty


cdef inline bint fits_no_lane(const Text* text) noexcept nogil:
    return text.kind == MISSING or text.size > LONGEST_IN_LANES


cdef inline int decode_tile(ColumnTile* tile) except -1 nogil:
    cdef int firsts[SORTED_COLUMNS + 2]
    cdef Py_ssize_t size = POINTS_MARGIN
    cdef int j, length, longest = 0
    for j in range(tile.count):
        size += 0 if fits_no_lane(&tile.texts[j]) else tile.texts[j].size
    cdef uint32_t* end = <uint32_t*>ensure_capacity(&tile.buffer, 4 * size) + size
    memset(firsts, 0, sizeof(firsts))
    tile.left_out_count = 0
    for j in range(tile.count):
        length = 0
        if fits_no_lane(&tile.texts[j]):
            tile.left_out[tile.left_out_count] = j
            tile.left_out_count += 1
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


cdef inline ColumnText column_in(const ColumnTile* tile, int j, const uint16_t* slot_of) noexcept nogil:
    return ColumnText(tile.points[j], slot_of, tile.lengths[j])
