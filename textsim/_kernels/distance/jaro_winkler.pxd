"""Jaro-Winkler similarity (Jaro 1989, Winkler 1990).

Each character of one string takes the first equal and untaken character of the other that lies within half
the longer length. Short strings do that in one word. Long ones keep a queue of positions for each character,
which takes linear time because the window only moves forward.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity
from ..text.string_view cimport Text, part_of
from .affix cimport common_prefix
from .alphabet cimport alphabet_size, symbols_of
from .metrics cimport winkler_score
from .myers cimport WORD_ROWS, clear_masks, first_rows, match_mask, set_masks
from .myers_avx2 cimport are_short, jaro_short_avx2
from .workspace cimport A_SYMBOLS, B_SYMBOLS, FIRST_SPARE, SECOND_SPARE, MatchMasks, Workspace


cdef struct JaroMatches:
    Py_ssize_t count, out_of_order


cdef inline JaroMatches match_in_word(MatchMasks* masks, Text a, Text b, Py_ssize_t reach) noexcept nogil:
    """A match lies at most `reach` positions away. `a` has up to 64 characters."""
    cdef uint64_t equal_at_match[WORD_ROWS + 1]
    cdef uint64_t window = first_rows(reach + 1), untaken = ~<uint64_t>0, taken, equal, candidates
    cdef Py_ssize_t j, count = 0, out_of_order = 0
    set_masks(masks, a)
    for j in range(b.size):
        equal = match_mask(masks, b, j)
        candidates = equal & window & untaken
        untaken ^= candidates & -candidates
        equal_at_match[count] = equal
        count += candidates != 0
        window = window + window + (j < reach)
    clear_masks(masks, a)
    taken = ~untaken
    for j in range(count):
        out_of_order += not equal_at_match[j] & taken & -taken
        taken &= taken - 1
    return JaroMatches(count, out_of_order)


cdef inline int match_by_queues(
    Workspace* workspace, Text a, Text b, Py_ssize_t reach, JaroMatches* matched
) except -1 nogil:
    cdef uint32_t* a_symbols = symbols_of(workspace, a, &workspace.buffers[A_SYMBOLS])
    cdef uint32_t* b_symbols = symbols_of(workspace, b, &workspace.buffers[B_SYMBOLS])
    cdef Py_ssize_t* following = <Py_ssize_t*>ensure_capacity(
        &workspace.buffers[FIRST_SPARE], sizeof(Py_ssize_t) * (a.size + 1 + alphabet_size(workspace))
    )
    cdef Py_ssize_t* first = following + a.size + 1
    cdef uint8_t* taken = <uint8_t*>ensure_capacity(&workspace.buffers[SECOND_SPARE], a.size + 1)
    cdef Py_ssize_t i, j, count = 0, out_of_order = 0
    cdef uint32_t symbol
    cdef bint found
    memset(taken, 0, a.size + 1)
    # Every queue ends at the position after the last.
    following[a.size] = a.size
    if alphabet_size(workspace) <= 2 * (a.size + b.size):
        for i in range(alphabet_size(workspace)):
            first[i] = a.size
    else:
        for i in range(a.size):
            first[a_symbols[i]] = a.size
        for j in range(b.size):
            first[b_symbols[j]] = a.size
    for i in range(a.size - 1, -1, -1):
        following[i] = first[a_symbols[i]]
        first[a_symbols[i]] = i
    for j in range(min(b.size, a.size + reach)):
        symbol = b_symbols[j]
        i = first[symbol]
        while i < j - reach:
            i = following[i]
        found = i < min(j + reach + 1, a.size)
        taken[i] = found
        first[symbol] = i + ((following[i] - i) & -<Py_ssize_t>found)
        b_symbols[count] = symbol
        count += found
    j = 0
    for i in range(a.size):
        out_of_order += taken[i] & (a_symbols[i] != b_symbols[j])
        j += taken[i]
    matched[0] = JaroMatches(count, out_of_order)
    return poll_interrupt(&workspace.work, 2 * (a.size + b.size))


cdef inline double short_jaro_winkler(Text a, Text b, int bonus_prefix) noexcept nogil:
    """Score two texts that `are_short`."""
    cdef Py_ssize_t counts = jaro_short_avx2(a, b)
    cdef Py_ssize_t prefix = counts >> 16 if a.kind == b.kind else common_prefix(&a, &b)
    return winkler_score(a.size, b.size, counts & 0xFF, (counts >> 8 & 0xFF) >> 1, min(prefix, bonus_prefix))


cdef inline double jaro_winkler(Workspace* workspace, Text a, Text b, int bonus_prefix) except -1 nogil:
    """Score two texts of fixed width. With a `bonus_prefix` of 0 this is Jaro's own score."""
    if are_short(a, b):
        return short_jaro_winkler(a, b, bonus_prefix)
    if a.size < b.size:
        a, b = b, a
    cdef Py_ssize_t reach = max(a.size // 2 - 1, 0)
    cdef Py_ssize_t prefix = common_prefix(&a, &b)  # these characters take each other
    cdef Text a_rest = part_of(a, prefix, a.size), b_rest = part_of(b, prefix, b.size)
    cdef JaroMatches matched
    if a_rest.size <= WORD_ROWS:
        matched = match_in_word(workspace.masks, a_rest, b_rest, min(reach, WORD_ROWS - 1))
    else:
        match_by_queues(workspace, a_rest, b_rest, reach, &matched)
    cdef Py_ssize_t swaps = matched.out_of_order >> 1
    return winkler_score(a.size, b.size, prefix + matched.count, swaps, min(prefix, bonus_prefix))
