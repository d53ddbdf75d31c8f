"""Fills a matrix of scores, a tile of columns by a group of rows at a time."""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint16_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport free_buffers
from textsim._kernels.pairwise.cdist_columns cimport TILE, Tile
from textsim._kernels.pairwise.cdist_plan cimport IN_BITS, IN_SHORTS, ROW_BUFFERS, Rows, read_on
from textsim._kernels.pairwise.cdist_rows cimport Counted, count_group
from textsim._kernels.pairwise.lanes cimport (
    FINISH_MARGIN,
    LANES,
    LANES_TURNED,
    Counts,
    Job,
    finish,
    is_short,
    score_alone,
    score_short,
    turn_lanes,
)
from textsim._kernels.text.column cimport Column
from textsim._kernels.text.string_view cimport MISSING, Text

cdef enum:
    ROW_STRIDE = TILE + 32  # off a power of two, so that turned rows do not share cache sets
    FEWEST_COLUMNS = 3  # that repay a row's masks
    LONG_COLUMN = 100  # repays them by itself

# Where the results go: signed or unsigned integers, or floats.
cdef struct Results:
    char* data
    Py_ssize_t to_next_row, to_next_column, item_size  # in bytes
    bint floats
    int32_t largest  # distance written, if items are narrower than that

cdef struct Matrix:
    Job job
    Results results
    Tile tile
    Rows rows
    uint16_t turned[2][LANES_TURNED * ROW_STRIDE]
    double row[ROW_STRIDE]  # or 32-bit distances


cdef inline void free_matrix(Matrix* matrix) noexcept nogil:
    if matrix != NULL:
        free(matrix.tile.buffer.data)
        free(matrix.rows.slot_of)
        free_buffers(matrix.rows.buffers, ROW_BUFFERS)
    free(matrix)


cdef inline char* place_of(const Matrix* matrix, Py_ssize_t row) noexcept nogil:
    cdef const Results* results = &matrix.results
    return results.data + row * results.to_next_row + matrix.tile.start * results.to_next_column


cdef inline bint needs_no_cast(const Matrix* matrix) noexcept nogil:
    """Tell whether a row of the results has the form of `matrix.row`."""
    cdef const Results* results = &matrix.results
    cdef bint similarity = matrix.job.similarity
    return results.floats == similarity and results.item_size == results.to_next_column == 4 + 4 * similarity


cdef inline void write_row(Matrix* matrix, Py_ssize_t row) noexcept nogil:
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


cdef inline int score_cell(Matrix* matrix, const Text* text, int j) except -1 nogil:
    """Leave 0 for a missing column, which fits any matrix."""
    cdef const Text* column = &matrix.tile.texts[j]
    if column.kind != MISSING:
        score_alone(&matrix.job, text, column, 0, matrix.row, j)
    elif matrix.job.similarity:
        matrix.row[j] = 0
    else:
        (<int32_t*>matrix.row)[j] = 0
    return 0


cdef inline int write_group(Matrix* matrix, const int64_t* places, Counted counted) except -1 nogil:
    cdef const Tile* tile = &matrix.tile
    cdef const Rows* rows = &matrix.rows
    cdef int lane, plane, i
    cdef uint16_t own_length[FINISH_MARGIN]
    cdef Counts counts = Counts(NULL, NULL, &own_length[0], &tile.lengths[0], 0, tile.count)
    cdef bint in_place = needs_no_cast(matrix) and not tile.lone_count and tile.count % FINISH_MARGIN == 0
    for lane in range(rows.count):
        if lane % LANES_TURNED == 0:
            for plane in range(counted.planes):
                turn_lanes(
                    matrix.job.level, counted.first + plane * LANES, counted.to_next_column, tile.count,
                    matrix.turned[plane], ROW_STRIDE
                )
            counted.first += counted.to_next_lanes
        for i in range(FINISH_MARGIN):
            own_length[i] = rows.lengths[lane]
        counts.first = &matrix.turned[0][lane % LANES_TURNED * ROW_STRIDE]
        counts.second = &matrix.turned[1][lane % LANES_TURNED * ROW_STRIDE]
        if in_place:
            finish(&matrix.job, &counts, place_of(matrix, places[lane]))
            continue
        finish(&matrix.job, &counts, matrix.row)
        for i in range(tile.lone_count):
            score_cell(matrix, &rows.texts[lane], tile.lone[i])
        write_row(matrix, places[lane])
    return 0


cdef inline int score_one_by_one(Matrix* matrix, const int64_t* places) except -1 nogil:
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
    Matrix* matrix, Column left, const int64_t* places, Py_ssize_t count
) except -1 nogil:
    cdef bint masks_pay = matrix.tile.count >= FEWEST_COLUMNS or matrix.tile.texts[0].size >= LONG_COLUMN
    cdef bint has_lanes = matrix.job.level and masks_pay
    cdef Rows* rows = &matrix.rows
    cdef Counted counted
    rows.known = rows.count = 0
    rows.last_way = IN_BITS if matrix.tile.count >= LANES else IN_SHORTS  # few columns do not repay the bits
    while count:
        read_on(rows, left, places, count)
        if has_lanes and count_group(&matrix.job, &matrix.tile, rows, &counted):
            write_group(matrix, places, counted)
        else:
            score_one_by_one(matrix, places)
        places += rows.count
        count -= rows.count
    return 0


cdef inline int fill_matrix(
    Matrix* matrix, Column left, const int64_t* rows, Py_ssize_t count, Column right, Py_ssize_t start,
    Py_ssize_t stop
) except -1 nogil:
    """Score these rows, fastest when they come shortest first, against a range of columns."""
    cdef Tile* tile = &matrix.tile
    while start < stop:
        tile.start, tile.count = start, min(stop - start, <Py_ssize_t>TILE)
        right.texts(start, tile.count, tile.texts)
        tile.is_decoded = False
        score_tile(matrix, left, rows, count)
        start += tile.count
    return 0
