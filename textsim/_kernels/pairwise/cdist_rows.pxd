"""Counts the edits of a group of rows against every column of a tile, with the rows in vector lanes.

The masks of a group are small in any script, as only its own characters get a slot.
Invariant: between groups every slot is 0, whose masks are empty.
"""

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_aligned, ensure_capacity, zeroed
from ..distance.edit_distance cimport distance
from ..distance.metrics cimport is_edit_distance
from ..distance.myers cimport WORD_ROWS, first_rows
from ..distance.workspace cimport A_POINTS, B_POINTS
from ..text.string_view cimport CODE_POINTS, Text
from ..text.transcode cimport POINTS_MARGIN, fix_width, points_before
from .cdist_columns cimport ColumnTile, column_in, decode_tile, fits_no_lane
from .cdist_plan cimport (
    IN_BITS, IN_U16, IN_U64, LONGEST_NARROW_ROW, PAIR_BY_PAIR, ROW_COUNTS, ROW_MASKS, ROW_POINTS, RowWindow,
    plan_group,
)
from .lanes cimport (
    EDGE_PLANES, LANE_ROWS, TRANSPOSED_LANES, U16_LANES, U64_LANES, WORDS_AT_ONCE, BitGroup, BitLanes,
    ColumnText, PairwiseJob, U16Group, U16Lanes, U64Group, U64Lanes, find_rows_in_use, lanes_in, score_bits,
    score_lanes, score_words, words_for,
)

cdef enum:
    MOST_MASKS = 1 << 16  # slots by words, in lanes of 1 or 16 bits
    MOST_WORD_MASKS = 1 << 19  # in lanes of 64
    ALIKE_CHARACTERS = 32  # texts with an edit in no more than one of so many are alike

# Where a group left its counts: those of 16 lanes lie together.
cdef struct GroupCounts:
    const uint16_t* first
    int to_next_lanes, to_next_column  # in counts
    int planes  # counts for each pair: 1 for a distance, 2 for Jaro's matching


cdef inline int assign_slots(RowWindow* rows) except -1 nogil:
    """Number the group's characters from 1. It gives up past 16 bits, which is far past MOST_MASKS."""
    cdef Py_ssize_t size = POINTS_MARGIN
    cdef int lane, slots = 1
    if rows.slot_of == NULL:
        rows.slot_of = <uint16_t*>zeroed(CODE_POINTS, 2)
    for lane in range(rows.count):
        size += rows.texts[lane].size
    cdef uint32_t* point_of = <uint32_t*>ensure_capacity(&rows.buffers[ROW_POINTS], 4 * (2 * size + 1))
    cdef uint32_t* end = point_of + 2 * size + 1
    cdef uint32_t* at = end
    cdef uint16_t* slot_of = rows.slot_of
    for lane in range(rows.count):
        at -= points_before(&rows.texts[lane], at)
        rows.row_slots[lane] = at
    while at < end and slots <= 0xFFFF:
        if not slot_of[at[0]]:
            slot_of[at[0]], point_of[slots] = slots, at[0]
            slots += 1
        at[0] = slot_of[at[0]]
        at += 1
    rows.slots = slots
    return 0


cdef inline void clear_slots(RowWindow* rows) noexcept nogil:
    cdef int slot
    for slot in range(1, rows.slots):
        rows.slot_of[(<uint32_t*>rows.buffers[ROW_POINTS].data)[slot]] = 0


cdef inline int count_in_u64(
    const PairwiseJob* job, ColumnTile* tile, RowWindow* rows, GroupCounts* counted
) except -1 nogil:
    cdef bint stacked = rows.longest > WORD_ROWS
    cdef int vectors = (rows.longest - 1) // WORD_ROWS + 1 if stacked else (rows.count - 1) // U64_LANES + 1
    cdef int lane, top, height, i, vector, shorter, longer
    cdef int whole = vectors + WORDS_AT_ONCE - 1 & -WORDS_AT_ONCE
    cdef Py_ssize_t size = whole * (rows.slots + 1)
    cdef U64Lanes* masks = <U64Lanes*>ensure_aligned(
        &rows.buffers[ROW_MASKS], sizeof(U64Lanes) * (size + 3 * tile.longest)
    )
    cdef U64Lanes* in_use = masks + whole * rows.slots
    cdef uint16_t* counts = <uint16_t*>ensure_capacity(
        &rows.buffers[ROW_COUNTS], 2 * TRANSPOSED_LANES * (tile.count + 8)
    )
    cdef U64Group group = U64Group(
        stacked, vectors, rows.slots, &rows.lengths[0], masks, in_use, masks + size
    )
    cdef const uint32_t* slots
    cdef uint64_t* of_word
    cdef uint64_t bit
    cdef ColumnText two[2]
    cdef uint16_t* distances[2]
    memset(masks, 0, sizeof(U64Lanes) * size)
    for lane in range(rows.count):
        vector, top = lane // U64_LANES, 0
        while top < rows.lengths[lane]:
            height, slots, bit = min(rows.lengths[lane] - top, WORD_ROWS), rows.row_slots[lane] + top, 1
            i = vector % WORDS_AT_ONCE
            of_word = &masks[(vector - i) * rows.slots + i].of[lane % U64_LANES]
            for i in range(height):
                of_word[slots[i] * WORDS_AT_ONCE * U64_LANES] |= bit
                bit += bit
            in_use[vector].of[lane % U64_LANES] = first_rows(height)
            vector, top = vector + 1, top + WORD_ROWS
    for i in range(0, tile.count, 2):
        shorter, longer = tile.by_length[i], tile.by_length[min(i + 1, tile.count - 1)]
        if tile.lengths[shorter] > tile.lengths[longer]:
            shorter, longer = longer, shorter
        two[0], two[1] = column_in(tile, shorter, rows.slot_of), column_in(tile, longer, rows.slot_of)
        distances[0], distances[1] = counts + shorter * TRANSPOSED_LANES, counts + longer * TRANSPOSED_LANES
        score_words(job.code, &group, two, distances)
        poll_interrupt(&job.workspace.work, 2 * vectors * (two[1].length + 4))
    counted[0] = GroupCounts(counts, 0, TRANSPOSED_LANES, 1)
    return 0


cdef inline int count_in_u16(
    const PairwiseJob* job, ColumnTile* tile, RowWindow* rows, GroupCounts* counted
) except -1 nogil:
    cdef int lane, words = max(words_for(rows.longest), 1), slots = rows.slots, j
    cdef int planes = 1 + (not job.metric.has_distance)
    cdef size_t i
    cdef const uint32_t* row
    cdef U16Lanes* counts = lanes_in(&rows.buffers[ROW_COUNTS], planes * (tile.count + 8))
    cdef ColumnText columns
    cdef U16Group group
    group.count, group.words, group.slots = rows.count, words, slots
    group.masks = lanes_in(&rows.buffers[ROW_MASKS], words * (slots + 2) + 3 * tile.longest)
    group.in_use = group.masks + words * slots
    group.spare, group.weights = group.in_use + words, &job.metric.weights
    memcpy(&group.lengths, rows.lengths, sizeof(U16Lanes))
    memset(group.masks, 0, sizeof(U16Lanes) * words * slots)
    for lane in range(rows.count):
        row = rows.row_slots[lane]
        for i in range(rows.lengths[lane]):
            group.masks[i // LANE_ROWS * slots + row[i]].of[lane] |= 1 << i % LANE_ROWS
    find_rows_in_use(&group)
    for j in tile.by_length[:tile.count]:
        columns = column_in(tile, j, rows.slot_of)
        score_lanes(job.code, &group, &columns, counts + j * planes)
        poll_interrupt(&job.workspace.work, 4 * (words * columns.length + LANE_ROWS))
    counted[0] = GroupCounts(<uint16_t*>counts, TRANSPOSED_LANES, U16_LANES * planes, planes)
    return 0


cdef inline int count_in_bits(
    const PairwiseJob* job, ColumnTile* tile, RowWindow* rows, GroupCounts* counted
) except -1 nogil:
    cdef int lane, i, j, height = rows.longest, edge_rows = height + 3 & -4
    cdef Py_ssize_t size = sizeof(BitLanes) * (rows.slots * height + (EDGE_PLANES + 1) * edge_rows)
    cdef BitLanes* masks = <BitLanes*>ensure_aligned(&rows.buffers[ROW_MASKS], size)
    cdef BitLanes* in_use = masks + rows.slots * height
    cdef int step = (tile.count + 15 & -16) + 2
    cdef BitLanes* counts = <BitLanes*>ensure_aligned(&rows.buffers[ROW_COUNTS], sizeof(BitLanes) * 16 * step)
    cdef BitGroup group = BitGroup(
        height, height, <BitLanes*>&rows.lengths[0], masks, in_use, in_use + edge_rows
    )
    cdef const uint32_t* row
    cdef ColumnText columns
    memset(masks, 0, size)
    for i in range(height):
        memset(group.edge + EDGE_PLANES * i, 0xFF, sizeof(BitLanes))
    for lane in range(rows.count):
        row, group.shortest = rows.row_slots[lane], min(group.shortest, rows.lengths[lane])
        for i in range(rows.lengths[lane]):
            masks[row[i] * height + i].of[lane & 15] |= 1 << (lane >> 4)
            in_use[i].of[lane & 15] |= 1 << (lane >> 4)
    for j in tile.by_length[:tile.count]:
        columns = column_in(tile, j, rows.slot_of)
        score_bits(job.code, &group, &columns, counts + j, step)
        poll_interrupt(&job.workspace.work, (height + 16) * (columns.length + 4))
    counted[0] = GroupCounts(<uint16_t*>counts, 16 * step, 16, 1)
    return 0


cdef inline bint masks_fit(const RowWindow* rows, int layout) noexcept nogil:
    """Tell whether the group has few enough distinct characters."""
    if layout == IN_U64:
        return rows.slots * (rows.longest // WORD_ROWS) <= MOST_WORD_MASKS
    return rows.slots * (rows.longest if layout == IN_BITS else words_for(rows.longest)) <= MOST_MASKS


cdef inline bint look_alike(const PairwiseJob* job, ColumnTile* tile, const RowWindow* rows) except -1 nogil:
    """Try two pairs: long texts that differ little are scored far faster one by one."""
    cdef Text row = rows.texts[rows.count - 1], column
    fix_width(&row, &job.workspace.buffers[A_POINTS])
    cdef Py_ssize_t j, limit = row.size // ALIKE_CHARACTERS
    for j in range(1, 3):
        column = tile.texts[j * tile.count // 3]
        if fits_no_lane(&column):
            return False
        fix_width(&column, &job.workspace.buffers[B_POINTS])
        if distance(job.workspace, job.code, row, column, limit) > limit:
            return False
    return True


cdef inline bint count_group(
    const PairwiseJob* job, ColumnTile* tile, RowWindow* rows, GroupCounts* counted
) except -1 nogil:
    """Choose the next group and count its edits. Return False if its rows are better scored one by one."""
    cdef int layout = plan_group(rows, job.code)
    if layout == IN_U64 and rows.longest > LONGEST_NARROW_ROW and look_alike(job, tile, rows):
        return False
    while layout != PAIR_BY_PAIR:
        if not tile.is_decoded:
            decode_tile(tile)
        assign_slots(rows)
        if not masks_fit(rows, layout):
            clear_slots(rows)
            rows.last_layout = layout - 1
            if layout == IN_U64 or not is_edit_distance(job.code):  # there are no wider lanes
                return False
            layout = plan_group(rows, job.code)
            continue
        if layout == IN_U64:
            count_in_u64(job, tile, rows, counted)
        elif layout == IN_U16:
            count_in_u16(job, tile, rows, counted)
        else:
            count_in_bits(job, tile, rows, counted)
        clear_slots(rows)
        return True
    return False
