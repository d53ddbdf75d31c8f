"""Compares two rows field by field. `textsim._fallback.record_comparison` defines each number."""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from ..common.simd cimport prefetch
from ..distance.workspace cimport Workspace
from .alignment cimport (
    ELSEWHERE, FULL, HAS_DIGIT, LETTER, LOOSE, MARKERS, NUMBER, WEAK, Cell, Word, align, are_same,
    edits_between, explain, is_digit, is_open,
)

cdef enum:
    ONE_EDIT = 8
    EQUAL = 9
    WHOLE = 255  # a share of 1
    SHORT_CELL = 30  # letters; in a longer cell, edits say less than words do
    DATE_SIZE = 8  # YYYYMMDD
    SHARE_PER_LEVEL = 28  # of two measurements
    FILTER_SLOTS = 4096

# The flags of a comparison.
cdef enum:
    CLASH = 1
    STRAY = 2
    CONFLICT = 4
    FEW = 8
    EXTRA = 16
    SHARED_CODE = 32
    SAME_START = 64
    DOUBT = 128

cdef struct Agreement:
    uint8_t level, left, right, shared, flags

cdef packed struct Value:
    int64_t first_word, first_letter
    double position  # of a date or an amount, in steps; otherwise NaN

cdef struct Records:
    Py_ssize_t fields
    const int32_t* cells  # shape (rows, fields): values
    const Value* values  # with one more at the end, to close the last
    const Word* words
    const int32_t* letters

# One row, with a filter that tells quickly that it lacks a word.
cdef struct Row:
    const int32_t* cells
    uint32_t stamp
    uint32_t slots[FILTER_SLOTS]  # by meaning: `stamp` if the row may have it

cdef struct Coverage:
    int total, explained  # weights, in tenths
    int words, initials, markers  # of the unexplained: two counts, and the kinds among them
    bint has_code, has_stray, has_doubt


cdef inline void load_row(
    const Records* records, Row* row, const int32_t* numbers, Py_ssize_t count
) noexcept nogil:
    """Load the first of `count` rows. Cells lead to values, and those to words: prefetch the next rows'."""
    cdef Py_ssize_t field, at
    cdef const Value* value
    row.cells = records.cells + numbers[0] * records.fields
    row.stamp += 1
    for field in range(records.fields):
        if count > 3:
            prefetch(records.cells + numbers[3] * records.fields + field)
            prefetch(records.values + records.cells[numbers[2] * records.fields + field])
            value = records.values + records.cells[numbers[1] * records.fields + field]
            prefetch(records.words + value.first_word)
            prefetch(records.letters + value.first_letter)
        value = records.values + row.cells[field]
        for at in range(value[0].first_word, value[1].first_word):
            row.slots[records.words[at].meaning % <uint32_t>FILTER_SLOTS] = row.stamp


cdef inline void load_cell(const Records* records, Cell* cell, int32_t number) noexcept nogil:
    cdef const Value* value = records.values + number
    cell.words, cell.count = records.words + value.first_word, <int>(value[1].first_word - value.first_word)
    cell.letters = records.letters + value.first_letter
    cell.size = <int>(value[1].first_letter - value.first_letter)


cdef inline bint has_word(const Records* records, const Row* row, int32_t meaning) noexcept nogil:
    cdef Py_ssize_t field, at
    cdef const Value* value
    if row.slots[meaning % <uint32_t>FILTER_SLOTS] != row.stamp:
        return False
    for field in range(records.fields):
        value = records.values + row.cells[field]
        for at in range(value[0].first_word, value[1].first_word):
            if records.words[at].meaning == meaning:
                return True
    return False


cdef inline bint is_code(const Word* word, const int32_t* letters) noexcept nogil:
    """A model number or the like, and no quantity such as 128gb."""
    return word.kind & HAS_DIGIT != 0 and word.size >= (7 if is_digit(letters[word.start]) else 5)


cdef inline Coverage cover(const Records* records, Cell* cell, const Row* other) noexcept nogil:
    cdef Coverage coverage = Coverage(0, 0, 0, 0, 0, False, False, False)
    cdef const Word* word
    cdef int at
    for at in range(cell.count):
        word = cell.words + at
        if cell.credit[at] < ELSEWHERE and word.size >= 3 and has_word(records, other, word.meaning):
            explain(cell, at, ELSEWHERE)
        coverage.total += FULL * word.weight
        coverage.explained += cell.credit[at] * word.weight
        coverage.has_doubt |= cell.credit[at] == LOOSE
        if is_open(cell, at):
            coverage.markers |= word.kind & MARKERS
            if word.kind & LETTER and not (at == cell.count - 1 and word.kind & NUMBER):
                coverage.initials += 1
            elif not word.kind & WEAK:
                coverage.words += 1
                # A long number, such as a postcode or a year, is often left out.
                if word.size < 4 or not word.kind & HAS_DIGIT:
                    coverage.has_stray |= word.kind & MARKERS != 0
        elif is_code(word, cell.letters):
            coverage.has_code = True
    return coverage


cdef inline int level_of_distance(double steps) noexcept nogil:
    cdef int level = 7
    cdef double reach = 1
    while level > 1 and steps > reach:
        level, reach = level - 1, reach * 3
    return level


cdef inline bint swaps_day_and_month(const Cell* a, const Cell* b) noexcept nogil:
    return (
        a.size == b.size == DATE_SIZE and are_same(a.letters, b.letters, 4)
        and are_same(a.letters + 4, b.letters + 6, 2) and are_same(a.letters + 6, b.letters + 4, 2)
    )


cdef inline int compare_cells(
    const Records* records, Workspace* workspace, const Row* left, const Row* right, int field, Agreement* out
) except -1 nogil:
    cdef int32_t u = left.cells[field], v = right.cells[field]
    cdef Cell a, b
    cdef int at, shared = 0
    out[0] = Agreement(0, 0, 0, 0, 0)
    if not u or not v:
        return 0
    load_cell(records, &a, u)
    if u == v:
        out[0] = Agreement(EQUAL, WHOLE, WHOLE, 0, SAME_START)
        for at in range(a.count):
            shared += a.words[at].weight
            out.flags |= SHARED_CODE * is_code(a.words + at, a.letters)
        out.shared = min(shared // 4, WHOLE)
        return 0
    load_cell(records, &b, v)
    cdef double steps = fabs(records.values[u].position - records.values[v].position)
    cdef int longer = max(a.size, b.size), edits = longer
    if longer <= SHORT_CELL and 2 * min(a.size, b.size) > longer:
        edits = <int>edits_between(workspace, a.letters, a.size, b.letters, b.size, longer)
    cdef bint one_edit = edits <= 1 and longer >= 5
    if steps == steps:
        out.level = level_of_distance(steps)
        out.left = out.right = SHARE_PER_LEVEL * (out.level - 1)
        if steps > 1 and longer >= DATE_SIZE and (one_edit or swaps_day_and_month(&a, &b)):
            out.level = ONE_EDIT
        out.flags = CLASH | CONFLICT
        return 0

    align(workspace, &a, &b)
    cdef Coverage x = cover(records, &a, right), y = cover(records, &b, left)
    out.left = <uint8_t>(<int64_t>WHOLE * x.explained // x.total)
    out.right = <uint8_t>(<int64_t>WHOLE * y.explained // y.total)
    out.shared = min(min(x.explained, y.explained) // (4 * FULL), WHOLE)
    cdef int percent = max(50 * (out.left + out.right) // WHOLE, 90 - 200 * edits // longer)
    if out.left == out.right == WHOLE:
        out.level = EQUAL
    else:
        out.level = ONE_EDIT if one_edit else min((percent + 25) // 15, 7)
    if x.markers & y.markers:
        out.flags = CLASH
    elif x.has_stray or y.has_stray:
        out.flags = STRAY
    if x.markers & y.markers or (x.words + x.initials and y.words + y.initials):
        out.flags |= CONFLICT
    elif x.words or y.words:
        out.flags |= EXTRA
    out.flags |= FEW * (x.words + x.initials <= 1 and y.words + y.initials <= 1)
    out.flags |= SHARED_CODE * (x.has_code and y.has_code) | DOUBT * (x.has_doubt or y.has_doubt)
    out.flags |= SAME_START * (a.credit[0] == b.credit[0] > 0 and a.letters[0] == b.letters[0])
    return 0
