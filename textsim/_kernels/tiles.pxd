"""Scores a matrix a tile of columns at a time, with 64 rows of about one length in the lanes.

The masks of 64 rows fit in the first cache in any script, as only their own characters get a slot. Columns
are taken in order of length, so that loops end where the processor expects. Invariant: between groups of rows
every slot is 0, whose masks are empty.
"""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from textsim._kernels.column cimport Column
from textsim._kernels.lanes cimport (
    FINISH_MARGIN,
    LANE_ROWS,
    LANES,
    LANES_TURNED,
    LONGEST_IN_LANES,
    Columns,
    Counts,
    Group,
    Job,
    Lanes,
    find_rows_in_use,
    finish,
    lanes_in,
    lanes_pay,
    score_alone,
    score_lanes,
    turn_lanes,
    words_for,
)
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.scratch cimport Buffer, room, spend, zeroed_room
from textsim._kernels.text cimport MISSING, Text, code_points, text_length

cdef enum:
    TILE = 1024
    ROW_STRIDE = TILE + 32  # off a power of two, so that turned rows do not share cache sets
    LONGEST_ROW = 1024  # beyond this the band of one pair is as fast
    LONGEST_JARO_ROW = 256  # and so is linear-time matching
    MOST_MASKS = 1 << 17

cdef enum:
    COLUMN_POINTS
    ROW_POINTS
    SLOTS
    MASKS
    COUNTED
    TILE_BUFFERS

# Where the results go: a C-ordered matrix of signed or unsigned integers, or floats.
cdef struct Matrix:
    char* data
    Py_ssize_t width, item_size
    bint floats
    int32_t largest  # distance written, if items are narrower than that

cdef struct Tile:
    Job job
    Matrix matrix
    Buffer buffers[TILE_BUFFERS]
    Py_ssize_t start
    int count, longest, lone_count
    uint32_t point_bound
    Text texts[TILE]
    Py_ssize_t starts[TILE]  # in COLUMN_POINTS
    uint16_t lengths[ROW_STRIDE]
    uint16_t by_length[TILE]
    uint16_t lone[TILE]  # columns that lanes cannot score, and take as empty
    uint16_t turned[2][LANES_TURNED * ROW_STRIDE]
    double row[ROW_STRIDE]  # or 32-bit distances


cdef inline void free_tile(Tile* tile) noexcept nogil:
    cdef int i
    for i in range(TILE_BUFFERS):
        free(tile.buffers[i].data)
    free(tile)


cdef inline int read_columns(Tile* tile) except -1 nogil:
    """Decode and order the tile's texts."""
    cdef int firsts[257]
    cdef Py_ssize_t i, size = 0
    cdef int j
    cdef uint32_t bound = 0
    cdef Text text
    cdef uint32_t* points
    memset(firsts, 0, sizeof(firsts))
    tile.longest = tile.lone_count = 0
    for j in range(tile.count):
        text = tile.texts[j]
        tile.starts[j] = size
        tile.lengths[j] = 0
        if text.kind == MISSING or text.size > LONGEST_IN_LANES:
            tile.lone[tile.lone_count] = j
            tile.lone_count += 1
        else:
            points = <uint32_t*>room(&tile.buffers[COLUMN_POINTS], 4 * (size + text.size))
            tile.lengths[j] = code_points(text, points + size)
            size += tile.lengths[j]
        tile.longest = max(tile.longest, tile.lengths[j])
        firsts[min(tile.lengths[j], 255) + 1] += 1
    points = <uint32_t*>room(&tile.buffers[COLUMN_POINTS], 4 * size)
    for i in range(size):
        bound = max(bound, points[i])
    tile.point_bound = bound + 1
    for j in range(min(tile.longest, 255)):
        firsts[j + 1] += firsts[j]
    for j in range(tile.count):
        tile.by_length[firsts[min(tile.lengths[j], 255)]] = j
        firsts[min(tile.lengths[j], 255)] += 1
    return 0


cdef inline void write_row(Tile* tile, Py_ssize_t row) noexcept nogil:
    cdef Matrix* matrix = &tile.matrix
    cdef void* out = matrix.data + (row * matrix.width + tile.start) * matrix.item_size
    cdef const int32_t* distances = <const int32_t*>tile.row
    cdef int j, count = tile.count
    cdef int32_t largest = matrix.largest
    if matrix.item_size == (8 if tile.job.similarity else 4) and matrix.floats == tile.job.similarity:
        memcpy(out, tile.row, count * matrix.item_size)
    elif tile.job.similarity:
        for j in range(count):
            (<float*>out)[j] = <float>tile.row[j]
    elif matrix.item_size == 1:
        for j in range(count):
            (<int8_t*>out)[j] = <int8_t>distances[j]
            largest = max(largest, distances[j])
    elif matrix.item_size == 2:
        for j in range(count):
            (<int16_t*>out)[j] = <int16_t>distances[j]
            largest = max(largest, distances[j])
    elif matrix.item_size == 4:
        for j in range(count):
            (<float*>out)[j] = distances[j]
            largest = max(largest, distances[j])
    elif matrix.floats:
        for j in range(count):
            (<double*>out)[j] = distances[j]
    else:
        for j in range(count):
            (<int64_t*>out)[j] = distances[j]
    matrix.largest = largest


cdef inline int score_cell(Tile* tile, Text text, int j) except -1 nogil:
    """Leave 0 for a missing column, which fits any matrix."""
    if tile.texts[j].kind != MISSING:
        return score_alone(&tile.job, text, tile.texts[j], 0, tile.row, j)
    if tile.job.similarity:
        tile.row[j] = 0
    else:
        (<int32_t*>tile.row)[j] = 0
    return 0


cdef inline bint count_group(
    Tile* tile, Group* group, const Text* texts, int count, Lanes* counted
) except -1 nogil:
    """Score the rows against every column, unless they have too many distinct characters."""
    cdef uint16_t* slot_of = <uint16_t*>zeroed_room(&tile.buffers[SLOTS], 2 * tile.point_bound)
    cdef uint32_t* points = <uint32_t*>room(&tile.buffers[ROW_POINTS], 4 * LANES * LANE_ROWS * group.words)
    cdef const uint32_t* row = points
    cdef int lane, i, j, size = 0, slots = 1, step = 1 + (tile.job.measure == JARO_WINKLER)
    cdef Columns columns
    memset(&group.lengths, 0, sizeof(Lanes))
    for lane in range(count):
        group.lengths.of[lane] = code_points(texts[lane], points + size)
        size += group.lengths.of[lane]
    for i in range(size):
        if points[i] < tile.point_bound and not slot_of[points[i]]:
            slot_of[points[i]] = slots
            slots += 1
    cdef bint fits = slots * group.words <= MOST_MASKS
    if fits:
        group.slots = slots
        group.masks = lanes_in(&tile.buffers[MASKS], group.words * (slots + 2) + 3 * tile.longest)
        group.in_use = group.masks + group.words * slots
        group.spare = group.in_use + group.words
        memset(group.masks, 0, sizeof(Lanes) * group.words * slots)
        for lane in range(count):
            for i in range(group.lengths.of[lane]):
                if row[i] < tile.point_bound:
                    group.masks[i // LANE_ROWS * slots + slot_of[row[i]]].of[lane] |= 1 << i % LANE_ROWS
            row += group.lengths.of[lane]
        find_rows_in_use(tile.job.level, group)
        columns.slot_of = slot_of
        for i in range(tile.count):
            j = tile.by_length[i]
            columns.points = <uint32_t*>tile.buffers[COLUMN_POINTS].data + tile.starts[j]
            columns.length = tile.lengths[j]
            score_lanes(tile.job.level, tile.job.measure, group, &columns, counted + j * step)
            spend(tile.job.scratch, 4 * (group.words * columns.length + LANE_ROWS))
    for i in range(size):
        if points[i] < tile.point_bound:
            slot_of[points[i]] = 0
    return fits


cdef inline bint score_group(
    Tile* tile, const Text* texts, const int64_t* rows, int count, int words
) except -1 nogil:
    cdef int lane, plane, i, step = 1 + (tile.job.measure == JARO_WINKLER)
    cdef Lanes* counted = lanes_in(&tile.buffers[COUNTED], step * (tile.count + 8))
    cdef uint16_t own_length[FINISH_MARGIN]
    cdef Group group
    cdef Counts counts
    group.words = words
    if not count_group(tile, &group, texts, count, counted):
        return False
    for lane in range(count):
        if lane % LANES_TURNED == 0:
            for plane in range(step):
                turn_lanes(
                    tile.job.level, counted + plane, step, tile.count, lane, tile.turned[plane], ROW_STRIDE
                )
        for i in range(FINISH_MARGIN):
            own_length[i] = group.lengths.of[lane]
        i = lane % LANES_TURNED * ROW_STRIDE
        counts = Counts(
            &tile.turned[0][i], &tile.turned[1][i], &own_length[0], &tile.lengths[0], 0, tile.count
        )
        finish(&tile.job, &counts, tile.row)
        for i in range(tile.lone_count):
            score_cell(tile, texts[lane], tile.lone[i])
        write_row(tile, rows[lane])
    return True


cdef inline int score_tile(
    Tile* tile, Column left, const int64_t* rows, Py_ssize_t row_count
) except -1 nogil:
    """Score the rows, fastest when they come shortest first, against the tile's texts."""
    cdef Text texts[LANES]
    cdef Py_ssize_t length, longest = LONGEST_JARO_ROW if tile.job.measure == JARO_WINKLER else LONGEST_ROW
    cdef int count, words, first_words = 0, lane, j
    cdef bint in_lanes
    read_columns(tile)
    while row_count:
        count = words = 0
        while count < min(row_count, LANES):
            texts[count] = left.text(rows[count])
            length = text_length(texts[count])
            # One long row would slow all the others.
            if length > longest or count and words_for(length) > 2 * first_words + 1:
                break
            words = max(words, words_for(length), 1)
            first_words = first_words if count else words
            count += 1
        in_lanes = count > 0 and tile.job.level > 0 and lanes_pay(count, words)
        if not (in_lanes and score_group(tile, texts, rows, count, words)):
            count = max(count, 1)
            for lane in range(count):
                for j in range(tile.count):
                    score_cell(tile, texts[lane], j)
                write_row(tile, rows[lane])
        rows += count
        row_count -= count
    return 0
