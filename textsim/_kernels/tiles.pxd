"""Scores a matrix a tile of columns at a time, with 64 or 256 rows of about one length in the lanes.

The masks of a group of rows are small in any script, as only their own characters get a slot. Columns
are taken in order of length, so that loops end where the processor expects. Invariant: between groups of rows
every slot is 0, whose masks are empty.
"""

from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint16_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from textsim._kernels.column cimport Column
from textsim._kernels.lanes cimport (
    BIT_LANES,
    FINISH_MARGIN,
    LANE_ROWS,
    LANES,
    LANES_TURNED,
    LONGEST_IN_LANES,
    BitGroup,
    Bits,
    Columns,
    Counts,
    Group,
    Job,
    Lanes,
    find_rows_in_use,
    finish,
    is_short,
    lanes_in,
    lanes_pay,
    score_alone,
    score_bits,
    score_lanes,
    score_short,
    turn_lanes,
    words_for,
)
from textsim._kernels.measures cimport JARO_WINKLER
from textsim._kernels.scratch cimport Buffer, aligned_room, room, spend, zeroed_room
from textsim._kernels.text cimport MISSING, Text, code_points, text_length

cdef enum:
    TILE = 1024
    ROW_STRIDE = TILE + 32  # off a power of two, so that turned rows do not share cache sets
    LONGEST_ROW = 1024  # beyond this the band of one pair is as fast
    LONGEST_JARO_ROW = 256  # and so is linear-time matching
    MOST_MASKS = 1 << 17
    FEWEST_COLUMNS = 3  # that repay a row's masks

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
    bint is_read  # whether `read_columns` has run
    uint32_t point_bound  # the code point just below is in no column, and stands for all higher ones
    Text texts[TILE]
    Py_ssize_t starts[TILE]  # in COLUMN_POINTS
    uint16_t lengths[ROW_STRIDE]
    uint16_t by_length[TILE]
    uint16_t lone[TILE]  # columns that lanes cannot score, and take as empty
    uint16_t turned[2][LANES_TURNED * ROW_STRIDE]
    double row[ROW_STRIDE]  # or 32-bit distances

# Rows that are scored together.
cdef struct Rows:
    const int64_t* places
    int count, longest, slots, size
    uint32_t* points  # `size` of them, for one row after another
    uint16_t* slot_of
    Text texts[BIT_LANES]
    uint16_t lengths[BIT_LANES]

# Where a group left its counts: those of 16 lanes lie together.
cdef struct Counted:
    const uint16_t* first
    int to_next_lanes, to_next_column, planes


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
    tile.is_read = True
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
    tile.point_bound = bound + 2
    for j in range(min(tile.longest, 255)):
        firsts[j + 1] += firsts[j]
    for j in range(tile.count):
        tile.by_length[firsts[min(tile.lengths[j], 255)]] = j
        firsts[min(tile.lengths[j], 255)] += 1
    return 0


cdef inline void* place_of(const Tile* tile, Py_ssize_t row) noexcept nogil:
    return tile.matrix.data + (row * tile.matrix.width + tile.start) * tile.matrix.item_size


cdef inline bint needs_no_cast(const Tile* tile) noexcept nogil:
    return tile.matrix.floats == tile.job.similarity and tile.matrix.item_size == 4 + 4 * tile.job.similarity


cdef inline void write_row(Tile* tile, Py_ssize_t row) noexcept nogil:
    cdef Matrix* matrix = &tile.matrix
    cdef void* out = place_of(tile, row)
    cdef const int32_t* distances = <const int32_t*>tile.row
    cdef int j, count = tile.count
    cdef int32_t largest = matrix.largest
    if needs_no_cast(tile):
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


cdef inline int score_cell(Tile* tile, const Text* text, int j) except -1 nogil:
    """Leave 0 for a missing column, which fits any matrix."""
    if tile.texts[j].kind != MISSING:
        return score_alone(&tile.job, text, &tile.texts[j], 0, tile.row, j)
    if tile.job.similarity:
        tile.row[j] = 0
    else:
        (<int32_t*>tile.row)[j] = 0
    return 0


cdef inline int give_slots(Tile* tile, Rows* rows) except -1 nogil:
    cdef int lane, i, slots = 1
    if not tile.is_read:
        read_columns(tile)
    cdef uint16_t* slot_of = <uint16_t*>zeroed_room(&tile.buffers[SLOTS], 2 * tile.point_bound)
    cdef uint32_t* points = <uint32_t*>room(&tile.buffers[ROW_POINTS], 4 * rows.count * rows.longest)
    rows.size = 0
    memset(rows.lengths, 0, sizeof(rows.lengths))
    for lane in range(rows.count):
        rows.lengths[lane] = code_points(rows.texts[lane], points + rows.size)
        rows.size += rows.lengths[lane]
    for i in range(rows.size):
        points[i] = min(points[i], tile.point_bound - 1)
        if not slot_of[points[i]]:
            slot_of[points[i]] = slots
            slots += 1
    rows.points, rows.slot_of, rows.slots = points, slot_of, slots
    return 0


cdef inline Columns column_in(const Tile* tile, const Rows* rows, int j) noexcept nogil:
    cdef const uint32_t* points = <uint32_t*>tile.buffers[COLUMN_POINTS].data
    return Columns(points + tile.starts[j], rows.slot_of, tile.lengths[j])


cdef inline int count_in_lanes(Tile* tile, const Rows* rows, Counted* counted) except -1 nogil:
    cdef int lane, words = max(words_for(rows.longest), 1), slots = rows.slots, j
    cdef int planes = 1 + (tile.job.measure == JARO_WINKLER)
    cdef size_t i
    cdef const uint32_t* row = rows.points
    cdef Lanes* counts = lanes_in(&tile.buffers[COUNTED], planes * (tile.count + 8))
    cdef Columns columns
    cdef Group group
    group.words, group.slots = words, slots
    group.masks = lanes_in(&tile.buffers[MASKS], words * (slots + 2) + 3 * tile.longest)
    group.in_use = group.masks + words * slots
    group.spare = group.in_use + words
    memcpy(&group.lengths, rows.lengths, sizeof(Lanes))
    memset(group.masks, 0, sizeof(Lanes) * words * slots)
    for lane in range(rows.count):
        for i in range(rows.lengths[lane]):
            group.masks[i // LANE_ROWS * slots + rows.slot_of[row[i]]].of[lane] |= 1 << i % LANE_ROWS
        row += rows.lengths[lane]
    find_rows_in_use(tile.job.level, &group)
    for j in tile.by_length[:tile.count]:
        columns = column_in(tile, rows, j)
        score_lanes(tile.job.level, tile.job.measure, &group, &columns, counts + j * planes)
        spend(tile.job.scratch, 4 * (words * columns.length + LANE_ROWS))
    counted[0] = Counted(<uint16_t*>counts, LANES_TURNED, LANES * planes, planes)
    return 0


cdef inline int count_in_bits(Tile* tile, const Rows* rows, Counted* counted) except -1 nogil:
    cdef int lane, i, j, height = rows.longest, even_height = height + 3 & -4
    cdef Py_ssize_t size = sizeof(Bits) * (rows.slots * height + 4 * even_height)
    cdef Bits* masks = <Bits*>aligned_room(&tile.buffers[MASKS], size)
    cdef Bits* in_use = masks + rows.slots * height
    cdef int step = (tile.count + 15 & -16) + 2
    cdef Bits* counts = <Bits*>aligned_room(&tile.buffers[COUNTED], sizeof(Bits) * 16 * step)
    cdef BitGroup group = BitGroup(height, <Bits*>&rows.lengths[0], masks, in_use, in_use + even_height)
    cdef const uint32_t* row = rows.points
    cdef Columns columns
    memset(masks, 0, size)
    for i in range(height):
        memset(group.edge + 3 * i, 0xFF, sizeof(Bits))
    for lane in range(rows.count):
        for i in range(rows.lengths[lane]):
            masks[rows.slot_of[row[i]] * height + i].of[lane & 15] |= 1 << (lane >> 4)
            in_use[i].of[lane & 15] |= 1 << (lane >> 4)
        row += rows.lengths[lane]
    for j in tile.by_length[:tile.count]:
        columns = column_in(tile, rows, j)
        score_bits(tile.job.level, tile.job.measure, &group, &columns, counts + j, step)
        spend(tile.job.scratch, (height + 16) * (columns.length + 4))
    counted[0] = Counted(<uint16_t*>counts, 16 * step, 16, 1)
    return 0


cdef inline int write_rows(Tile* tile, const Rows* rows, Counted counted) except -1 nogil:
    cdef int lane, plane, i
    cdef uint16_t own_length[FINISH_MARGIN]
    cdef Counts counts = Counts(NULL, NULL, &own_length[0], &tile.lengths[0], 0, tile.count)
    cdef bint in_place = needs_no_cast(tile) and not tile.lone_count and tile.count % FINISH_MARGIN == 0
    for lane in range(rows.count):
        if lane % LANES_TURNED == 0:
            for plane in range(counted.planes):
                turn_lanes(
                    tile.job.level, counted.first + plane * LANES, counted.to_next_column, tile.count,
                    tile.turned[plane], ROW_STRIDE
                )
            counted.first += counted.to_next_lanes
        for i in range(FINISH_MARGIN):
            own_length[i] = rows.lengths[lane]
        counts.first = &tile.turned[0][lane % LANES_TURNED * ROW_STRIDE]
        counts.second = &tile.turned[1][lane % LANES_TURNED * ROW_STRIDE]
        if in_place:
            finish(&tile.job, &counts, place_of(tile, rows.places[lane]))
            continue
        finish(&tile.job, &counts, tile.row)
        for i in range(tile.lone_count):
            score_cell(tile, &rows.texts[lane], tile.lone[i])
        write_row(tile, rows.places[lane])
    return 0


cdef inline bint score_group(Tile* tile, Rows* rows, bint in_bits) except -1 nogil:
    """Score the rows against every column, unless they have too many distinct characters."""
    cdef Counted counted
    cdef int i
    give_slots(tile, rows)
    cdef int masks_each = rows.longest if in_bits else words_for(rows.longest)
    cdef bint fits = rows.slots <= 0xFFFF and rows.slots * masks_each <= MOST_MASKS
    if fits and in_bits:
        count_in_bits(tile, rows, &counted)
    elif fits:
        count_in_lanes(tile, rows, &counted)
    for i in range(rows.size):
        rows.slot_of[rows.points[i]] = 0
    if fits:
        write_rows(tile, rows, counted)
    return fits


cdef inline void gather(Rows* rows, Column left, Py_ssize_t most, Py_ssize_t longest) noexcept nogil:
    """Take rows until one is too long, or so much longer than the first that it would slow the others."""
    cdef Py_ssize_t length
    rows.count = rows.longest = 0
    while rows.count < most:
        rows.texts[rows.count] = left.text(rows.places[rows.count])
        length = text_length(rows.texts[rows.count])
        if length > longest:
            return
        if not rows.count:
            longest = min(longest, LANE_ROWS * (2 * max(words_for(length), 1) + 1))
        rows.longest = max(rows.longest, length)
        rows.count += 1


cdef inline bint bits_pay(const Rows* rows) noexcept nogil:
    """Tell whether bits cost less than lanes would, if the rows come shortest first."""
    cdef int lane = rows.count - 1, words = 0
    while lane >= 0:
        words += words_for(text_length(rows.texts[lane]))
        lane -= LANES
    return rows.count > LANES and rows.longest + 8 < 7 * words


cdef inline int score_tile(
    Tile* tile, Column left, const int64_t* places, Py_ssize_t row_count
) except -1 nogil:
    """Score the rows, fastest when they come shortest first, against the tile's texts."""
    cdef bint is_jaro = tile.job.measure == JARO_WINKLER, is_done
    cdef bint has_lanes = tile.job.level and tile.count >= FEWEST_COLUMNS
    cdef Rows rows
    cdef int lane, j, longest = LONGEST_JARO_ROW if is_jaro else LONGEST_ROW
    tile.is_read = False
    rows.places = places
    while row_count:
        is_done = False
        if has_lanes and not is_jaro and row_count > LANES and tile.count >= LANES:
            gather(&rows, left, min(row_count, <Py_ssize_t>BIT_LANES), longest)
            is_done = bits_pay(&rows) and score_group(tile, &rows, True)
        if not is_done:
            gather(&rows, left, min(row_count, <Py_ssize_t>LANES), longest)
            if has_lanes and lanes_pay(rows.count, max(words_for(rows.longest), 1)):
                is_done = score_group(tile, &rows, False)
        if not is_done:
            rows.count = max(rows.count, 1)
            for lane in range(rows.count):
                for j in range(tile.count):
                    if is_short(&rows.texts[lane], &tile.texts[j]):
                        score_short(&tile.job, &rows.texts[lane], &tile.texts[j], tile.row, j)
                    else:
                        score_cell(tile, &rows.texts[lane], j)
                spend(tile.job.scratch, 16 * tile.count)
                write_row(tile, rows.places[lane])
        rows.places += rows.count
        row_count -= rows.count
    return 0
