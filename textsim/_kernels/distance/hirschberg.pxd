"""Hirschberg's method (1975): a shortest list of edits, in linear memory.

It finds where the path crosses the middle row, and halves until a box is small enough to trace back.
Invariant: of all shortest paths through the matrix this is the one furthest to the upper right, which inserts
first and deletes last, so the answer does not depend on where the halving stops.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity
from ..text.string_view cimport Text, part_of, point_at
from .alphabet cimport symbols_of
from .banded cimport UkkonenBand, horizontal_delta, sweep_band
from .metrics cimport LEVENSHTEIN
from .myers cimport WORD_ROWS, Carry, ColumnBits, clear_masks, match_mask, myers_start, myers_step, set_masks
from .workspace cimport A_POINTS, A_SYMBOLS, B_POINTS, B_SYMBOLS, FIRST_SPARE, Workspace

cdef enum:
    INSERT
    DELETE
    REPLACE

cdef enum:
    MOST_KEPT_COLUMNS = 1 << 15  # columns of a word: half a megabyte

cdef struct EditOp:
    int kind
    Py_ssize_t source, target

cdef struct Alignment:
    Text a, b
    const uint32_t* a_forward  # symbols; these four are set only if the matrix is halved
    const uint32_t* b_forward
    const uint32_t* a_backward
    const uint32_t* b_backward

# A part of the matrix whose corners lie on the path.
cdef struct Box:
    Py_ssize_t top, bottom, left, right, distance

cdef struct KeptColumn:
    uint64_t vp, vn

# The words of a box's band. Each has `stride` entries, for the columns from its `first_column`.
cdef struct TracebackBand:
    KeptColumn* columns
    Py_ssize_t words, stride
    Py_ssize_t low, high  # diagonals


cdef inline TracebackBand band_of(Box box) noexcept nogil:
    cdef Py_ssize_t height = box.bottom - box.top, width = box.right - box.left, target = width - height
    cdef Py_ssize_t slack = (box.distance - max(target, -target)) // 2
    cdef Py_ssize_t low = min(target, 0) - slack, high = max(target, 0) + slack
    cdef Py_ssize_t words = (height + WORD_ROWS - 1) // WORD_ROWS
    return TracebackBand(NULL, words, min(width, WORD_ROWS + high - low) + 1, low, high)


cdef inline Py_ssize_t first_column(const TracebackBand* kept, Py_ssize_t word) noexcept nogil:
    return max(WORD_ROWS * word + kept.low, 0)


cdef inline int keep_columns(Workspace* workspace, Text a, Text b, TracebackBand* kept) except -1 nogil:
    cdef Py_ssize_t word, j, count = kept.words * kept.stride
    cdef Py_ssize_t size = sizeof(KeptColumn) * count + b.size
    kept.columns = <KeptColumn*>ensure_capacity(&workspace.buffers[FIRST_SPARE], size)
    cdef uint8_t* edges = <uint8_t*>(kept.columns + count)
    cdef KeptColumn* column
    cdef Text pattern
    cdef ColumnBits rows
    cdef Carry carry
    memset(edges, 0, b.size)
    for word in range(kept.words):
        pattern = part_of(a, WORD_ROWS * word, min(WORD_ROWS * (word + 1), a.size))
        set_masks(workspace.masks, pattern)
        myers_start(&rows, ~<uint64_t>0)
        column = kept.columns + word * kept.stride
        column[0] = KeptColumn(rows.vp, rows.vn)
        for j in range(first_column(kept, word), min(WORD_ROWS * (word + 1) + kept.high, b.size)):
            carry = Carry(edges[j] >> 1, edges[j] & 1, 0)
            myers_step(LEVENSHTEIN, &rows, match_mask(workspace.masks, b, j), &carry)
            edges[j] = <uint8_t>(2 * carry.not_hp + carry.hn)
            column += 1
            column[0] = KeptColumn(rows.vp, rows.vn)
        clear_masks(workspace.masks, pattern)
    return poll_interrupt(&workspace.work, count)


cdef inline int trace(Workspace* workspace, const Alignment* texts, Box box, EditOp* edits) except -1 nogil:
    """Walk back through a box, keeping every column of its band."""
    cdef Text a = part_of(texts.a, box.top, box.bottom), b = part_of(texts.b, box.left, box.right)
    cdef Py_ssize_t i = a.size, j = b.size, left = box.distance, word
    cdef TracebackBand kept = band_of(box)
    cdef const KeptColumn* column
    cdef int kind
    keep_columns(workspace, a, b, &kept)
    while left:
        kind = INSERT
        if i:
            word = (i - 1) >> 6
            column = kept.columns + word * kept.stride + (j - first_column(&kept, word))
            if column.vp >> ((i - 1) & 63) & 1:
                kind = DELETE
            elif point_at(a, i - 1) == point_at(b, j - 1):
                i -= 1
                j -= 1
                continue
            elif not (column - 1).vn >> ((i - 1) & 63) & 1:
                kind = REPLACE
        i -= kind != INSERT
        j -= kind != DELETE
        left -= 1
        edits[left] = EditOp(kind, box.top + i, box.left + j)
    return 0


cdef inline bint can_trace(Box box) noexcept nogil:
    """Tell whether the box's band is small, or no larger than a row or a column."""
    cdef TracebackBand kept = band_of(box)
    return kept.words <= 1 or kept.stride == 1 or kept.words <= MOST_KEPT_COLUMNS // kept.stride


cdef inline int halve(Workspace* workspace, const Alignment* texts, Box box, Box* upper) except -1 nogil:
    """Find the part of the box above its middle row, by sweeping to that row from both ends."""
    cdef Py_ssize_t middle = (box.top + box.bottom) // 2, width = box.right - box.left, j, value, first, last
    cdef UkkonenBand band
    band.column_count = width
    band.target = width - (box.bottom - box.top)
    band.limit = box.distance

    band.columns = texts.b_forward + box.left
    sweep_band(workspace, LEVENSHTEIN, &band, texts.a_forward + box.top, middle - box.top)
    cdef Py_ssize_t* above = <Py_ssize_t*>ensure_capacity(
        &workspace.buffers[FIRST_SPARE], sizeof(Py_ssize_t) * (width + 1)
    )
    first, last = band.start, band.stop
    above[first] = band.value
    for j in range(first, last):
        above[j + 1] = above[j] + horizontal_delta(band.edges, j)

    band.columns = texts.b_backward + (texts.b.size - box.right)
    cdef const uint32_t* from_bottom = texts.a_backward + (texts.a.size - box.bottom)
    sweep_band(workspace, LEVENSHTEIN, &band, from_bottom, box.bottom - middle)
    j, value = width - band.start, band.value
    while j > last or above[j] + value != box.distance:
        value += horizontal_delta(band.edges, width - j)
        j -= 1
    upper[0] = Box(box.top, middle, box.left, box.left + j, above[j])
    return 0


cdef inline int align_box(
    Workspace* workspace, const Alignment* texts, Box box, EditOp* edits
) except -1 nogil:
    cdef Box upper
    while box.distance:
        if can_trace(box):
            return trace(workspace, texts, box, edits)
        halve(workspace, texts, box, &upper)
        align_box(workspace, texts, upper, edits)
        edits += upper.distance
        box = Box(upper.bottom, box.bottom, upper.right, box.right, box.distance - upper.distance)
    return 0


cdef inline uint32_t* backward_symbols(Workspace* workspace, Text text, Buffer* buffer) except NULL nogil:
    cdef uint32_t* symbols = symbols_of(workspace, text, buffer)
    cdef Py_ssize_t i
    for i in range(text.size // 2):
        symbols[i], symbols[text.size - 1 - i] = symbols[text.size - 1 - i], symbols[i]
    return symbols


cdef inline int align(Workspace* workspace, Text a, Text b, Py_ssize_t count, EditOp* edits) except -1 nogil:
    """Write the `count` edits that turn `a` into `b`, in order."""
    cdef Alignment texts
    texts.a, texts.b = a, b
    cdef Box box = Box(0, a.size, 0, b.size, count)
    if not can_trace(box):
        texts.a_forward = symbols_of(workspace, a, &workspace.buffers[A_SYMBOLS])
        texts.b_forward = symbols_of(workspace, b, &workspace.buffers[B_SYMBOLS])
        texts.a_backward = backward_symbols(workspace, a, &workspace.buffers[A_POINTS])
        texts.b_backward = backward_symbols(workspace, b, &workspace.buffers[B_POINTS])
    return align_box(workspace, &texts, box, edits)
