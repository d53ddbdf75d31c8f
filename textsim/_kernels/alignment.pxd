"""A shortest list of edits, in linear memory: find where it crosses the middle row, and halve.

Invariant: of all shortest paths through the matrix this is the one furthest to the upper right, which inserts
first and deletes last, so the answer does not depend on where the halving stops. Hirschberg (1975).
"""

from libc.stdint cimport uint32_t, uint64_t

from textsim._kernels.alphabet cimport symbols_of
from textsim._kernels.band cimport Band, rise, sweep
from textsim._kernels.measures cimport LEVENSHTEIN
from textsim._kernels.scratch cimport (
    A_POINTS,
    A_SYMBOLS,
    B_POINTS,
    B_SYMBOLS,
    FIRST_SPARE,
    Buffer,
    Scratch,
    room,
)
from textsim._kernels.text cimport Text, part_of, point_at
from textsim._kernels.word cimport WORD_ROWS, Rows, clear_masks, equal_rows, set_masks, start, step_from_top

cdef enum:
    INSERT
    DELETE
    REPLACE

cdef struct Edit:
    int kind
    Py_ssize_t source, target

cdef struct Alignment:
    Text a, b
    const uint32_t* a_forward
    const uint32_t* b_forward
    const uint32_t* a_backward
    const uint32_t* b_backward

# A part of the matrix whose corners lie on the path.
cdef struct Box:
    Py_ssize_t top, bottom, left, right, distance


cdef inline int trace(Scratch* scratch, const Alignment* texts, Box box, Edit* edits) except -1 nogil:
    """Walk back through a box of at most 64 rows, or of no columns, keeping every column."""
    cdef Text a = part_of(texts.a, box.top, box.bottom), b = part_of(texts.b, box.left, box.right)
    cdef uint64_t* rises = <uint64_t*>room(&scratch.buffers[FIRST_SPARE], 16 * (b.size + 1))
    cdef uint64_t* falls = rises + b.size + 1
    cdef Py_ssize_t i = a.size, j, left = box.distance
    cdef Rows rows
    cdef int kind
    if b.size:
        set_masks(scratch, a)
        start(&rows, ~<uint64_t>0)
        for j in range(b.size):
            falls[j] = rows.falls  # of the column before
            step_from_top(LEVENSHTEIN, &rows, equal_rows(scratch, b, j))
            rises[j] = rows.rises
        clear_masks(scratch, a)
    j = b.size
    while left:
        if i == 0:
            kind = INSERT
        elif j == 0 or rises[j - 1] >> (i - 1) & 1:
            kind = DELETE
        elif point_at(a, i - 1) == point_at(b, j - 1):
            i -= 1
            j -= 1
            continue
        else:
            kind = INSERT if falls[j - 1] >> (i - 1) & 1 else REPLACE
        i -= kind != INSERT
        j -= kind != DELETE
        left -= 1
        edits[left] = Edit(kind, box.top + i, box.left + j)
    return 0


cdef inline int halve(Scratch* scratch, const Alignment* texts, Box box, Box* upper) except -1 nogil:
    cdef Py_ssize_t middle = (box.top + box.bottom) // 2, width = box.right - box.left, j, value, first, last
    cdef Band band
    band.column_count = width
    band.target = width - (box.bottom - box.top)
    band.limit = box.distance

    band.columns = texts.b_forward + box.left
    sweep(scratch, LEVENSHTEIN, &band, texts.a_forward + box.top, middle - box.top)
    cdef Py_ssize_t* above = <Py_ssize_t*>room(
        &scratch.buffers[FIRST_SPARE], sizeof(Py_ssize_t) * (width + 1)
    )
    first, last = band.start, band.stop
    above[first] = band.value
    for j in range(first, last):
        above[j + 1] = above[j] + rise(band.edges, j)

    band.columns = texts.b_backward + (texts.b.size - box.right)
    sweep(scratch, LEVENSHTEIN, &band, texts.a_backward + (texts.a.size - box.bottom), box.bottom - middle)
    j, value = width - band.start, band.value
    while j > last or above[j] + value != box.distance:
        value += rise(band.edges, width - j)
        j -= 1
    upper[0] = Box(box.top, middle, box.left, box.left + j, above[j])
    return 0


cdef inline int align_box(Scratch* scratch, const Alignment* texts, Box box, Edit* edits) except -1 nogil:
    cdef Box upper
    while box.distance:
        if box.bottom - box.top <= WORD_ROWS or box.left == box.right:
            return trace(scratch, texts, box, edits)
        halve(scratch, texts, box, &upper)
        align_box(scratch, texts, upper, edits)
        edits += upper.distance
        box = Box(upper.bottom, box.bottom, upper.right, box.right, box.distance - upper.distance)
    return 0


cdef inline const uint32_t* backward_symbols(Scratch* scratch, Text text, Buffer* buffer) except NULL nogil:
    cdef uint32_t* symbols = symbols_of(scratch, text, buffer)
    cdef Py_ssize_t i
    for i in range(text.size // 2):
        symbols[i], symbols[text.size - 1 - i] = symbols[text.size - 1 - i], symbols[i]
    return symbols


cdef inline int align(Scratch* scratch, Text a, Text b, Py_ssize_t distance, Edit* edits) except -1 nogil:
    """Write the `distance` edits that turn `a` into `b`, in order."""
    cdef Alignment texts
    texts.a, texts.b = a, b
    if a.size > WORD_ROWS:
        texts.a_forward = symbols_of(scratch, a, &scratch.buffers[A_SYMBOLS])
        texts.b_forward = symbols_of(scratch, b, &scratch.buffers[B_SYMBOLS])
        texts.a_backward = backward_symbols(scratch, a, &scratch.buffers[A_POINTS])
        texts.b_backward = backward_symbols(scratch, b, &scratch.buffers[B_POINTS])
    return align_box(scratch, &texts, Box(0, a.size, 0, b.size, distance), edits)
