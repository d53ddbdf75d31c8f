"""Picks the algorithm for an edit distance of two texts of fixed width: see `distance`, at the end.

It first drops the common prefix and suffix. With m >= n characters left, the algorithm is:

    n <= 64                      Myers' step on one word              myers_avx2.h, or myers.pxd without AVX2
    n > 64, and few edits apart  diagonal transition, tried first     diagonal_transition.pxd
    m <= 256, with AVX2          Myers' step on up to four words      myers_avx2.h (Latin-1 indel: 448)
    n <= 128                     Myers' step on two words             myers.pxd
    longer                       Myers' step inside Ukkonen's band    banded.pxd
"""

from libc.math cimport sqrt

from ..text.string_view cimport LATIN1, Text, part_of
from .affix cimport remove_common_affix
from .banded cimport banded_distance
from .diagonal_transition cimport diagonal_transition, has_quick_rounds
from .metrics cimport DAMERAU, INDEL, LEVENSHTEIN
from .myers cimport WORD_ROWS, myers_one_word, myers_two_words
from .myers_avx2 cimport (
    FEWEST_TABLED_COLUMNS, LONGEST_PATTERN, LONGEST_TABLED_INDEL, are_short, can_use_avx2, myers_avx2,
    myers_short_avx2, myers_table_avx2,
)
from .workspace cimport Workspace

cdef enum:
    FEW_EDITS = 10  # up to this limit, diagonal transition beats Myers' step at any length


cdef inline Py_ssize_t myers_distance(
    Workspace* workspace, int measure, const Text* a, const Text* b, Py_ssize_t limit
) except -1 nogil:
    """Pick the form of Myers' step that suits the lengths. `a` is the longer."""
    cdef bint has_avx2 = can_use_avx2(a[0], b[0])
    cdef Py_ssize_t longest_tabled = LONGEST_TABLED_INDEL if measure == INDEL else LONGEST_PATTERN
    if has_avx2 and 2 * WORD_ROWS < a.size <= longest_tabled and b.size >= FEWEST_TABLED_COLUMNS:
        if a.kind | b.kind == LATIN1:
            return myers_table_avx2(measure, a.data, a.size, b.data, b.size)
    if a.size > (LONGEST_PATTERN if has_avx2 else 2 * WORD_ROWS):
        if b.size > 2 * WORD_ROWS:
            return banded_distance(workspace, measure, a[0], b[0], limit)
        a, b = b, a
    if has_avx2:
        return myers_avx2(measure, a[0], b[0])
    if a.size <= WORD_ROWS:
        return myers_one_word(workspace.masks, measure, a[0], b[0])
    return myers_two_words(workspace.masks, measure, a[0], b[0])


cdef inline bint prefixes_exceed_limit(
    Workspace* workspace, int measure, const Text* a, const Text* b, Py_ssize_t limit
) except -1 nogil:
    """Reject unrelated texts by their first rows: no cell of a diagonal exceeds the last one."""
    cdef Py_ssize_t gap = a.size - b.size
    cdef Py_ssize_t rows = (limit + gap if measure == INDEL else limit + limit // 3) + 8
    if rows > LONGEST_PATTERN or 3 * rows > 2 * a.size:
        return False
    cdef Text a_start = part_of(a[0], 0, rows), b_start = part_of(b[0], 0, rows - gap)
    return myers_distance(workspace, measure, &a_start, &b_start, limit) > limit


cdef inline Py_ssize_t long_distance(
    Workspace* workspace, int measure, const Text* a, const Text* b, Py_ssize_t limit
) except -1 nogil:
    """Try diagonal transition while it is the cheaper, then Myers' step. `a` is the longer."""
    cdef bint is_quick = measure == LEVENSHTEIN and has_quick_rounds(measure, a[0], b[0])
    cdef double edits_per_root = 3 if is_quick and a.size > LONGEST_PATTERN else 1.5
    # Diagonal transition costs d² for d edits, so at `few` it has cost as much as the narrowest band.
    cdef Py_ssize_t few = min(<Py_ssize_t>(edits_per_root * sqrt(<double>a.size)), limit), found
    if limit <= FEW_EDITS or few == limit > LONGEST_PATTERN:
        return diagonal_transition(workspace, measure, a[0], b[0], limit, limit)
    if a.size - b.size <= few // 2:
        found = diagonal_transition(workspace, measure, a[0], b[0], few, few // 8)
        if found <= few:
            return found
    if prefixes_exceed_limit(workspace, measure, a, b, limit):
        return limit + 1
    if few == limit:
        return diagonal_transition(workspace, measure, a[0], b[0], limit, limit)
    return myers_distance(workspace, measure, a, b, limit)


cdef inline Py_ssize_t trimmed_distance(
    Workspace* workspace, int measure, Text* a, Text* b, Py_ssize_t limit
) except -1 nogil:
    """Return the distance, or anything above the limit. Drops the texts' common affixes."""
    remove_common_affix(a, b)
    if a.size < b.size:
        a, b = b, a
    if b.size == 0 or a.size - b.size > limit:
        return a.size - b.size
    if b.size <= WORD_ROWS:
        return myers_distance(workspace, measure, a, b, limit)
    limit = min(limit, a.size + b.size if measure == INDEL else a.size)
    if measure == DAMERAU:  # diagonal transition does not know its swaps
        if prefixes_exceed_limit(workspace, measure, a, b, limit):
            return limit + 1
        return myers_distance(workspace, measure, a, b, limit)
    return long_distance(workspace, measure, a, b, limit)


cdef inline Py_ssize_t distance(
    Workspace* workspace, int measure, Text a, Text b, Py_ssize_t limit
) except -1 nogil:
    """Return an edit distance, or limit + 1 if it is larger than that."""
    cdef Py_ssize_t found
    if are_short(a, b):
        found = myers_short_avx2(measure, a, b)
    else:
        found = trimmed_distance(workspace, measure, &a, &b, limit)
    return found if found <= limit else limit + 1
