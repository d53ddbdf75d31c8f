"""Lists the windows of a text that may hold an occurrence.

Where the pattern is within the limit, so is every prefix of it. A filter looks only at one that is seldom
that close by chance, so its cost does not grow with the pattern. The pigeonhole filter is the faster, while
its pieces are rare. The other costs the same on any text.
"""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity
from ..common.simd cimport lowest_bit
from ..text.string_view cimport LATIN1, UCS2, Text, part_of, point_at
from ..text.utf8 cimport CodeUnit
from .characters cimport IS_SIMPLE_AT, CharacterTable, entry_of
from .spans cimport NOT_SIMPLE, UNSEARCHED, Span, Spans, append, merge_or_append, sort_from


cdef extern from "find/filters.h" nogil:
    enum:
        WIDEST_BYTES

    ctypedef struct PrefixFilter:
        const uint8_t* prefix
        int64_t length, limit, overlap
        void* carries
        uintptr_t ahead
        int kind

    int64_t narrow "WIDEST(narrow)"(
        const void* units, int kind, int64_t size, bint only_ascii, uint8_t* bytes
    )
    int64_t flag_by_pieces "WIDEST(flag_by_pieces)"(
        const PrefixFilter* filter, const uint8_t* bytes, int64_t size, uint8_t* flags
    )
    void flag_by_distance "WIDEST(flag_by_distance)"(
        const PrefixFilter* filter, const uint8_t* bytes, int64_t size, uint8_t* flags
    )

cdef enum:
    BLOCK = 1 << 14  # characters at a time, so that their bytes stay in the nearest cache
    MOST_PIECES = 8
    SHORTEST_PIECE = 3
    LONGEST_PIECE = 8
    BEFORE_BLOCK = 128  # bytes, for what the filters read
    AFTER_BLOCK = 17 * WIDEST_BYTES
    MOST_OVERLAP = 1024  # beyond this, lanes would mostly repeat each other
    SPARE_PREFIX = 8  # characters beyond twice the limit
    LOOKUPS_AT_ONCE = 128
    # Costs in steps of Myers', which tell when pieces are too common.
    STEPS_TO_CHECK = 6  # for a place where a piece may be
    FILTERED_IN_A_STEP = 16  # characters, by the other filter
    GRACE = 8192  # for a start that may be unlucky

cdef struct Scan:
    Text pattern, text
    Py_ssize_t limit
    CharacterTable table
    Buffer scratch
    Spans windows
    Spans not_simple  # the windows around the characters that are not
    WorkCounter* work


cdef inline uint32_t look_up(
    const CodeUnit* units, Py_ssize_t size, const uint32_t* entries, uint8_t* out
) noexcept nogil:
    """Write the low byte of each entry, and return the bits that all of them have."""
    cdef uint32_t entry, common = ~<uint32_t>0
    cdef Py_ssize_t i
    for i in range(size):
        entry = entries[units[i]]
        out[i] = <uint8_t>entry
        common &= entry
    return common


cdef inline Span window_of(const Scan* scan, Py_ssize_t start, Py_ssize_t end, int state) noexcept nogil:
    """With room for the edits, and for a character on either side that tells the edge of a word."""
    return Span(max(start - scan.limit - 1, 0), min(end + scan.limit + 1, scan.text.size), state)


cdef inline int fold_bytes(Scan* scan, Py_ssize_t start, Py_ssize_t stop, uint8_t* out) except -1 nogil:
    """Write the low byte of each character after the rules, and note those that are not simple."""
    cdef Text text = part_of(scan.text, start, stop)
    cdef uint32_t entry
    cdef Py_ssize_t i, reach = scan.pattern.size + 1  # an accent changes the character before it
    if text.kind == LATIN1:
        entry = look_up(<const uint8_t*>text.data, text.size, scan.table.entries, out)
    elif text.kind == UCS2:
        entry = look_up(<const uint16_t*>text.data, text.size, scan.table.entries, out)
    else:
        entry = look_up(<const uint32_t*>text.data, text.size, scan.table.entries, out)
    if not entry >> IS_SIMPLE_AT:
        for i in range(start, stop):
            entry = entry_of(scan.table, point_at(scan.text, i))
            out[i - start] = <uint8_t>entry
            if not entry >> IS_SIMPLE_AT:
                merge_or_append(&scan.not_simple, 0, window_of(scan, i - reach, i + reach, NOT_SIMPLE))
    return 0


cdef inline int low_bytes(Scan* scan, Py_ssize_t start, Py_ssize_t end, uint8_t* out) except -1 nogil:
    """Like `fold_bytes`, with or without rules. ASCII may keep its case, which the filters ignore."""
    cdef Py_ssize_t i, stop, at = start
    cdef Text text = scan.text
    cdef bint folds = scan.table.entries != NULL
    while at < end:
        at += narrow(part_of(text, at, end).data, text.kind, end - at, folds, out + (at - start))
        stop = min(at + LOOKUPS_AT_ONCE, end)
        if folds:
            fold_bytes(scan, at, stop, out + (at - start))
        else:
            for i in range(at, stop):
                out[i - start] = <uint8_t>point_at(text, i)
        at = stop
    return 0


cdef inline Py_ssize_t add_flagged(
    Scan* scan, const uint8_t* flags, Py_ssize_t skipped, Py_ssize_t size, Py_ssize_t origin
) except -1 nogil:
    """Add a window for each flag, and sum their lengths. Flag 0 is for 8 starts from `origin`."""
    cdef Py_ssize_t i, at, count = 0
    cdef uint64_t found
    for i in range(skipped // 8, (size + 7) // 8, 8):
        memcpy(&found, flags + i, 8)
        while found:
            at = 8 * i + lowest_bit(found)
            found &= found - 1
            if at < size:
                at += origin
                merge_or_append(&scan.windows, 0, window_of(scan, at, at + 7 + scan.pattern.size, UNSEARCHED))
                count += 1
    return count * (scan.pattern.size + 2 * scan.limit + 9)


cdef inline bint filter_text(Scan* scan, bint by_pieces) except -1 nogil:
    """List the windows anew. Return False, and give up, if the pieces prove common."""
    cdef Py_ssize_t limit = scan.limit, total = scan.text.size
    cdef Py_ssize_t length = min(
        scan.pattern.size, (limit + 1) * LONGEST_PIECE if by_pieces else 2 * limit + SPARE_PREFIX
    )
    cdef Py_ssize_t i, size, ends, steps = 0, start = 0
    cdef Py_ssize_t unsure = 8 * by_pieces  # a piece is checked against up to 7 characters after the prefix
    cdef Py_ssize_t overlap = unsure + ((length + limit + 7) & -8)
    cdef Py_ssize_t most = (min(total, <Py_ssize_t>BLOCK) + AFTER_BLOCK + 7) & -8
    cdef bint filters = overlap <= MOST_OVERLAP and (by_pieces or overlap < total)
    scan.windows.count = scan.not_simple.count = 0
    if not filters:
        length = overlap = 0
        append(&scan.windows, Span(0, total, UNSEARCHED))
    ensure_capacity(&scan.scratch, BEFORE_BLOCK + most + most // 8 + length + (4 * length + 1) * WIDEST_BYTES)
    cdef uint8_t* block = <uint8_t*>memset(scan.scratch.data, 0, BEFORE_BLOCK) + BEFORE_BLOCK
    cdef uint8_t* flags = block + most
    cdef uint8_t* prefix = flags + most // 8
    cdef PrefixFilter filter = PrefixFilter(
        prefix, length, limit, overlap, prefix + length, 0, scan.text.kind
    )
    for i in range(length):
        prefix[i] = <uint8_t>point_at(scan.pattern, i)
    while True:
        ends = size = min(<Py_ssize_t>BLOCK, total - start)
        low_bytes(scan, start, start + size, block)
        if filters:
            filter.ahead = <uintptr_t>part_of(scan.text, start + size, total).data
            memset(block + size, 0, AFTER_BLOCK)
            memset(flags, 0, most // 8)
            if by_pieces:
                # But for its deletions, a prefix at the text's end would end later.
                ends += limit if start + size == total else -unsure
                steps += STEPS_TO_CHECK * flag_by_pieces(&filter, block, ends, flags)
            else:
                flag_by_distance(&filter, block, size, flags)
            # The block before has flagged the overlap.
            steps += add_flagged(scan, flags, overlap - unsure if start else 0, ends, start + 1 - length)
        poll_interrupt(scan.work, size * (1 + length // 64))
        if start + size == total:
            return True
        start += size - overlap
        if by_pieces and steps > start // FILTERED_IN_A_STEP + GRACE:
            return False


cdef inline int list_windows(Scan* scan) except -1 nogil:
    """Fill `scan.windows`, from left to right."""
    cdef Py_ssize_t i, count, pieces = scan.limit + 1
    cdef bint has_pieces = pieces <= MOST_PIECES and scan.pattern.size >= pieces * SHORTEST_PIECE
    if not (has_pieces and filter_text(scan, True)):
        filter_text(scan, False)
    if scan.not_simple.count:
        for i in range(scan.not_simple.count):
            append(&scan.windows, scan.not_simple.items[i])
        sort_from(&scan.windows, 0)
        count, scan.windows.count = scan.windows.count, 0
        for i in range(count):
            merge_or_append(&scan.windows, 0, scan.windows.items[i])
    return 0
