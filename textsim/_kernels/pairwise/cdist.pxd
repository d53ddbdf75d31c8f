"""Fills a matrix of scores, a tile of columns by a group of rows at a time."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint16_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport free_buffers
from ..text.column cimport Column
from ..text.string_view cimport MISSING, Text
from .cdist_columns cimport ColumnTile
from .cdist_plan cimport IN_BITS, IN_U16, ROW_BUFFERS, RowWindow, advance_window
from .cdist_rows cimport GroupCounts, count_group
from .lanes cimport (
    FINISH_MARGIN, ROW_STRIDE, TILE_COLUMNS, TRANSPOSED_LANES, U16_LANES, LaneCounts, PairwiseJob, finish,
    is_short, score_short, score_single, transpose_lanes,
)

cdef enum:
    FEWEST_COLUMNS = 3  # fewer do not repay building a row's match masks
    LONG_COLUMN = 100  # characters; such a column repays them by itself

# Where the results go: signed or unsigned integers, or floats.
cdef struct OutputMatrix:
    char* data
    Py_ssize_t to_next_row, to_next_column, item_size  # in bytes
    bint floats
    int32_t largest  # of the distances written, if the items may be too narrow for them

cdef struct CdistState:
    PairwiseJob job
    OutputMatrix results
    ColumnTile tile
    RowWindow rows
    uint16_t transposed[2][TRANSPOSED_LANES * ROW_STRIDE]
    double row[ROW_STRIDE]  # one row of the tile: similarities, or 32-bit distances


cdef inline void free_matrix(CdistState* matrix) noexcept nogil:
    if matrix != NULL:
        free(matrix.tile.buffer.data)
        free(matrix.rows.slot_of)
        free_buffers(matrix.rows.buffers, ROW_BUFFERS)
    free(matrix)


cdef inline char* place_of(const CdistState* matrix, Py_ssize_t row) noexcept nogil:
    cdef const OutputMatrix* results = &matrix.results
    return results.data + row * results.to_next_row + matrix.tile.start * results.to_next_column


cdef inline bint needs_no_cast(const CdistState* matrix) noexcept nogil:
    """Tell whether a row of the results has the form of `matrix.row`."""
    cdef const OutputMatrix* results = &matrix.results
    cdef bint similarity = matrix.job.similarity
    return results.floats == similarity and results.item_size == results.to_next_column == 4 + 4 * similarity


cdef inline void write_row(CdistState* matrix, Py_ssize_t row) noexcept nogil:
    cdef char* out = place_of(matrix, row)
    cdef const int32_t* distances = <const int32_t*>matrix.row
    cdef Py_ssize_t j, count = matrix.tile.count
    cdef Py_ssize_t size = matrix.results.item_size, step = matrix.results.to_next_column
    cdef int32_t largest = matrix.results.largest
    if needs_no_cast(matrix):
        memcpy(out, matrix.row, count * size)
    elif matrix.job.similarity and size == 4:
        for j in range(count):
            (<float*>(out + j * step))[0] = <float>matrix.row[j]
    elif matrix.job.similarity:
        for j in range(count):
            (<double*>(out + j * step))[0] = matrix.row[j]
    elif matrix.results.floats and size == 4:
        for j in range(count):
            (<float*>(out + j * step))[0] = distances[j]
            largest = max(largest, distances[j])
    elif matrix.results.floats:
        for j in range(count):
            (<double*>(out + j * step))[0] = distances[j]
    elif size == 1:
        for j in range(count):
            (<int8_t*>(out + j * step))[0] = <int8_t>distances[j]
            largest = max(largest, distances[j])
    elif size == 2:
        for j in range(count):
            (<int16_t*>(out + j * step))[0] = <int16_t>distances[j]
            largest = max(largest, distances[j])
    elif size == 4:
        for j in range(count):
            (<int32_t*>(out + j * step))[0] = distances[j]
    else:
        for j in range(count):
            (<int64_t*>(out + j * step))[0] = distances[j]
    matrix.results.largest = largest


cdef inline int score_cell(CdistState* matrix, const Text* text, int j) except -1 nogil:
    """Leave 0 for a missing column, which fits any matrix."""
    cdef const Text* column = &matrix.tile.texts[j]
    if column.kind != MISSING:
        score_single(&matrix.job, text, column, 0, matrix.row, j)
    elif matrix.job.similarity:
        matrix.row[j] = 0
    else:
        (<int32_t*>matrix.row)[j] = 0
    return 0


cdef inline int write_group(CdistState* matrix, const int64_t* places, GroupCounts counted) except -1 nogil:
    cdef const ColumnTile* tile = &matrix.tile
    cdef const RowWindow* rows = &matrix.rows
    cdef int lane, plane, i
    cdef uint16_t own_length[FINISH_MARGIN]
    cdef LaneCounts counts = LaneCounts(NULL, NULL, &own_length[0], &tile.lengths[0], 0, tile.count)
    cdef bint in_place = needs_no_cast(matrix) and not tile.left_out_count and tile.count >= FINISH_MARGIN
    for lane in range(rows.count):
        if lane % TRANSPOSED_LANES == 0:
            for plane in range(counted.planes):
                transpose_lanes(
                    counted.first + plane * U16_LANES, counted.to_next_column, tile.count,
                    matrix.transposed[plane]
                )
            counted.first += counted.to_next_lanes
        for i in range(FINISH_MARGIN):
            own_length[i] = rows.lengths[lane]
        counts.first = &matrix.transposed[0][lane % TRANSPOSED_LANES * ROW_STRIDE]
        counts.second = &matrix.transposed[1][lane % TRANSPOSED_LANES * ROW_STRIDE]
        if in_place:
            finish(&matrix.job, &counts, place_of(matrix, places[lane]))
            continue
        finish(&matrix.job, &counts, matrix.row)
        for i in range(tile.left_out_count):
            score_cell(matrix, &rows.texts[lane], tile.left_out[i])
        write_row(matrix, places[lane])
    return 0


cdef inline int score_one_by_one(CdistState* matrix, const int64_t* places) except -1 nogil:
    cdef int lane, j
    for lane in range(matrix.rows.count):
        for j in range(matrix.tile.count):
            if is_short(&matrix.job, &matrix.rows.texts[lane], &matrix.tile.texts[j]):
                score_short(&matrix.job, &matrix.rows.texts[lane], &matrix.tile.texts[j], matrix.row, j)
            else:
                score_cell(matrix, &matrix.rows.texts[lane], j)
        poll_interrupt(&matrix.job.workspace.work, 16 * matrix.tile.count)
        write_row(matrix, places[lane])
    return 0


cdef inline int score_tile(
    CdistState* matrix, Column left, const int64_t* places, Py_ssize_t count
) except -1 nogil:
    cdef bint masks_pay = matrix.tile.count >= FEWEST_COLUMNS or matrix.tile.texts[0].size >= LONG_COLUMN
    cdef bint has_lanes = matrix.job.uses_lanes and masks_pay
    cdef RowWindow* rows = &matrix.rows
    cdef GroupCounts counted
    rows.known = rows.count = 0
    rows.last_layout = IN_BITS if matrix.tile.count >= U16_LANES else IN_U16  # bit lanes need many columns
    while count:
        advance_window(rows, left, places, count)
        if has_lanes and count_group(&matrix.job, &matrix.tile, rows, &counted):
            write_group(matrix, places, counted)
        else:
            score_one_by_one(matrix, places)
        places += rows.count
        count -= rows.count
    return 0


cdef inline int fill_matrix(
    CdistState* matrix, Column left, const int64_t* rows, Py_ssize_t count, Column right, Py_ssize_t start,
    Py_ssize_t stop
) except -1 nogil:
    """Score these rows, fastest when they come shortest first, against a range of columns."""
    cdef ColumnTile* tile = &matrix.tile
    while start < stop:
        tile.start, tile.count = start, min(stop - start, <Py_ssize_t>TILE_COLUMNS)
        right.texts(start, tile.count, tile.texts)
        tile.is_decoded = False
        score_tile(matrix, left, rows, count)
        start += tile.count
    return 0
