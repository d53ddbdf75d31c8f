"""Pairs the words of two cells, and gives each word a credit in tenths for how well it is explained.

The rules run from the surest to the loosest, and each sees only the words that are still unexplained.
`textsim._fallback.record_comparison` states them.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from ..common.simd cimport lowest_bit
from ..distance.edit_distance cimport distance
from ..distance.metrics cimport OSA
from ..distance.workspace cimport Workspace
from ..text.string_view cimport UCS4, make_text

cdef enum:
    MOST_WORDS = 64
    MOST_PAIRINGS = 400  # of unexplained words; among more, a likeness is mostly chance

# Credits
cdef enum:
    FULL = 10
    ELSEWHERE = 9
    TYPO = 8
    PREFIX = 7
    INITIAL = 5
    LOOSE = 4  # may as well be another word

# The bits of a word's kind, as in linkage/fields/lexicon.py.
cdef enum:
    HAS_DIGIT = 1
    WEAK = 2
    COMMON = 4
    NUMBER = 8
    LETTER = 16
    MARKERS = 0xFFF8

cdef packed struct Word:
    int32_t meaning
    uint32_t letter_set  # bit (code point % 32) for each of its letters
    uint16_t start  # in its cell's letters
    uint16_t kind
    uint8_t size, weight

cdef struct Cell:
    const Word* words
    const int32_t* letters  # of all its words, with nothing between them
    int count, size
    uint64_t open  # a bit for each word that has no credit yet
    uint8_t credit[MOST_WORDS]


cdef inline void reset(Cell* cell) noexcept nogil:
    cell.open = ~<uint64_t>0 >> (MOST_WORDS - cell.count)
    memset(cell.credit, 0, MOST_WORDS)


cdef inline void explain(Cell* cell, int word, int credit) noexcept nogil:
    cell.credit[word] = max(cell.credit[word], credit)
    cell.open &= ~(<uint64_t>1 << word)


cdef inline bint is_open(const Cell* cell, int word) noexcept nogil:
    return cell.open >> word & 1


cdef inline int count_open(const Cell* cell) noexcept nogil:
    cdef uint64_t left = cell.open
    cdef int count = 0
    while left:
        left, count = left & (left - 1), count + 1
    return count


cdef inline bint is_digit(int32_t letter) noexcept nogil:
    return c"0" <= letter <= c"9"


cdef inline bint are_same(const int32_t* a, const int32_t* b, int size) noexcept nogil:
    cdef int at
    for at in range(size):
        if a[at] != b[at]:
            return False
    return True


cdef inline bint differ_in_few(uint32_t a, uint32_t b, int edits) noexcept nogil:
    """An edit removes at most one bit from a set of letters, and adds at most one."""
    cdef uint32_t lost = a & ~b, gained = b & ~a
    for _ in range(edits):
        lost &= lost - 1
        gained &= gained - 1
    return not lost | gained


cdef inline Py_ssize_t edits_between(
    Workspace* workspace, const int32_t* a, int a_size, const int32_t* b, int b_size, int limit
) except -1 nogil:
    return distance(workspace, OSA, make_text(a, a_size, UCS4), make_text(b, b_size, UCS4), limit)


cdef inline void pair_equal(Cell* a, Cell* b) noexcept nogil:
    cdef int i, j
    for i in range(a.count):
        for j in range(b.count):
            if a.words[i].meaning == b.words[j].meaning and is_open(b, j):
                explain(a, i, FULL)
                explain(b, j, FULL)
                break


cdef inline void pair_joined(Cell* a, Cell* b) noexcept nogil:
    """Runs of words with the same letters, as in "wal mart" and "walmart"."""
    cdef uint64_t firsts = a.open, others
    cdef int i, j, x, y, a_size, b_size
    while firsts:
        i, firsts = lowest_bit(firsts), firsts & (firsts - 1)
        others = b.open
        while others and is_open(a, i):
            j, others = lowest_bit(others), others & (others - 1)
            if a.letters[a.words[i].start] != b.letters[b.words[j].start]:
                continue
            x, y, a_size, b_size = i + 1, j + 1, a.words[i].size, b.words[j].size
            while a_size != b_size:
                if a_size < b_size and x < a.count:
                    a_size, x = a_size + a.words[x].size, x + 1
                elif b_size < a_size and y < b.count:
                    b_size, y = b_size + b.words[y].size, y + 1
                else:
                    break
            if a_size == b_size and are_same(
                a.letters + a.words[i].start, b.letters + b.words[j].start, a_size
            ):
                for x in range(i, x):
                    explain(a, x, FULL)
                for y in range(j, y):
                    explain(b, y, FULL)


cdef inline bint holds(const int32_t* whole, int size, const int32_t* part, int part_size) noexcept nogil:
    """Whether `part` occurs without cutting a number. A long number may lack its start, an area code."""
    cdef int at, end
    for at in range(size - part_size + 1):
        end = at + part_size
        if are_same(whole + at, part, part_size):
            if end < size and is_digit(whole[end - 1]) and (is_digit(whole[end]) or whole[end] == c"."):
                continue
            if not (at and part_size < 7 and is_digit(part[0])) or not (
                is_digit(whole[at - 1]) or whole[at - 1] == c"." or whole[at - 1] == c"-"
            ):
                return True
    return False


cdef inline bint is_contraction(
    const int32_t* whole, int size, const int32_t* part, int part_size
) noexcept nogil:
    """Whether `part` is the start of `whole` and then some of its consonants, as "dept" or "mfg"."""
    cdef int at, start = 0
    while start < part_size and whole[start] == part[start]:
        start += 1
    cdef int found = start
    for at in range(start, size):
        if found < part_size and whole[at] == part[found]:
            if part[found] in (c"a", c"e", c"i", c"o", c"u") or part[found] > c"z":
                return False
            found += 1
    return found == part_size


cdef inline bint is_slip(
    const Word* longer, const int32_t* whole, const Word* shorter, const int32_t* part
) noexcept nogil:
    """Whether one edit is likelier a typing error than another word, as Iraq, Maria or Erica is."""
    cdef int last = longer.size - 1
    if longer.letter_set == shorter.letter_set and part[shorter.size - 1] in (whole[last], whole[last - 1]):
        return True
    if last < 8 and are_same(whole, part, last):
        if whole[last] == c"a" or (shorter.size > last and part[last] == c"a"):
            return False
    return longer.size > shorter.size or longer.size >= (5 if whole[0] == part[0] else 8)


cdef inline int likeness(
    Workspace* workspace, const Word* longer, const int32_t* whole, const Word* shorter, const int32_t* part
) except -1 nogil:
    """The credit that two different words earn each other."""
    cdef int kinds = longer.kind | shorter.kind, limit = 1 + (longer.size >= 7), edits
    cdef bint is_within = not shorter.letter_set & ~longer.letter_set
    if kinds & HAS_DIGIT:
        if is_within and (shorter.size >= 4 or shorter.kind & HAS_DIGIT):
            return PREFIX * holds(whole, longer.size, part, shorter.size)
        return 0
    if longer.kind & NUMBER or (longer.kind & shorter.kind & MARKERS and shorter.size > 1):
        return 0
    if longer.size >= 4 and longer.size - shorter.size <= limit:
        if differ_in_few(longer.letter_set, shorter.letter_set, limit):
            edits = <int>edits_between(workspace, whole, longer.size, part, shorter.size, limit)
            if edits <= limit:
                if edits > 1 or longer.kind & shorter.kind & COMMON:
                    return LOOSE
                return TYPO if is_slip(longer, whole, shorter, part) else LOOSE
    if not is_within:
        return 0
    if whole[0] == part[0]:
        if are_same(whole, part, shorter.size):
            return PREFIX if shorter.size >= 3 else INITIAL * (shorter.size == 1 or longer.size > 3)
        if is_contraction(whole, longer.size, part, shorter.size):
            return PREFIX
    return LOOSE * (shorter.size >= 4 and holds(whole, longer.size, part, shorter.size))


cdef inline int pair_alike(Workspace* workspace, Cell* a, Cell* b) except -1 nogil:
    """Each word of `a` takes the likest of `b` that is left."""
    cdef uint64_t firsts = a.open, others
    cdef int i, j, credit, best, partner = 0
    cdef const Word* x
    cdef const Word* y
    while firsts:
        i, firsts = lowest_bit(firsts), firsts & (firsts - 1)
        others, x, best = b.open, a.words + i, 0
        while others:
            j, others = lowest_bit(others), others & (others - 1)
            y = b.words + j
            if x.size >= y.size:
                credit = likeness(workspace, x, a.letters + x.start, y, b.letters + y.start)
            else:
                credit = likeness(workspace, y, b.letters + y.start, x, a.letters + x.start)
            if credit > best:
                best, partner = credit, j
        if best:
            explain(a, i, best)
            explain(b, partner, best)
    return 0


cdef inline void pair_initials(Cell* a, Cell* b) noexcept nogil:
    """A word of `a` that is the initials of a run of words in `b`, as "jrr" or "ibm"."""
    cdef uint64_t firsts = a.open
    cdef int i, j, at, size
    while firsts:
        i, firsts = lowest_bit(firsts), firsts & (firsts - 1)
        size = a.words[i].size
        if size < 2 or a.words[i].kind & HAS_DIGIT:
            continue
        for j in range(b.count - size + 1):
            at = 0
            while at < size and b.letters[b.words[j + at].start] == a.letters[a.words[i].start + at]:
                at += 1
            if at == size and is_open(b, j):
                explain(a, i, INITIAL)
                for at in range(size):
                    explain(b, j + at, INITIAL)
                break


cdef inline int align(Workspace* workspace, Cell* a, Cell* b) except -1 nogil:
    reset(a)
    reset(b)
    pair_equal(a, b)
    if 0 < count_open(a) * count_open(b) <= MOST_PAIRINGS:
        if a.count + b.count > 2:
            pair_joined(a, b)
        pair_alike(workspace, a, b)
        pair_initials(a, b)
        pair_initials(b, a)
    return 0
