"""Lists the windows of a text that may hold an occurrence.

Where the pattern is within the limit, so is every prefix of it. One of about twice the limit's length is
seldom that close by chance, so the filter's cost does not grow with the pattern.
"""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity
from ..common.simd cimport lowest_bit
from ..text.string_view cimport LATIN1, UCS2, Text, part_of, point_at
from ..text.utf8 cimport CodeUnit
from .characters cimport IS_SIMPLE_AT, CharacterTable, entry_of
from .spans cimport UNSEARCHED, Span, Spans, append, merge_or_append


cdef extern from "find/prefix_filter.h" nogil:
    enum:
        WIDEST_BYTES

    ctypedef struct PrefixFilter:
        const uint8_t* prefix
        int64_t length, limit, overlap
        void* carries

    int64_t narrow "WIDEST(narrow)"(
        const void* units, int kind, int64_t size, bint only_ascii, uint8_t* bytes
    )
    void flag_ends "WIDEST(flag_ends)"(
        const PrefixFilter* filter, const uint8_t* bytes, int64_t size, uint8_t* flags
    )

cdef enum:
    BLOCK = 1 << 15  # characters at a time, so that their bytes stay in the nearest caches
    MARGIN = 1024  # after a block, for what `flag_ends` reads and flags past its end
    MOST_OVERLAP = 2048  # beyond this, lanes would mostly repeat each other
    SPARE_PREFIX = 8  # characters beyond twice the limit
    LOOKUPS_AT_ONCE = 128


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


cdef inline bint fold_bytes(Text text, CharacterTable table, uint8_t* out) except -1 nogil:
    """Write the low byte of each character after the rules. Return whether all are simple."""
    cdef uint32_t common
    cdef Py_ssize_t i
    if text.kind == LATIN1:
        common = look_up(<const uint8_t*>text.data, text.size, table.entries, out)
    elif text.kind == UCS2:
        common = look_up(<const uint16_t*>text.data, text.size, table.entries, out)
    else:
        common = look_up(<const uint32_t*>text.data, text.size, table.entries, out)
    if not common >> IS_SIMPLE_AT:
        for i in range(text.size):
            common = entry_of(table, point_at(text, i))
            if not common >> IS_SIMPLE_AT:
                return False
            out[i] = <uint8_t>common
    return True


cdef inline bint low_bytes(Text text, CharacterTable table, uint8_t* out) except -1 nogil:
    """Like `fold_bytes`, with or without rules. ASCII may keep its case, which the filter ignores."""
    cdef Py_ssize_t i, stop, at = 0
    while at < text.size:
        at += narrow(part_of(text, at, at).data, text.kind, text.size - at, table.entries != NULL, out + at)
        stop = min(at + LOOKUPS_AT_ONCE, text.size)
        if table.entries == NULL:
            for i in range(at, stop):
                out[i] = <uint8_t>point_at(text, i)
        elif not fold_bytes(part_of(text, at, stop), table, out + at):
            return False
        at = stop
    return True


cdef inline bint list_windows(
    Text pattern, Text text, Py_ssize_t limit, CharacterTable table, Buffer* scratch, Spans* windows,
    WorkCounter* work,
) except -1 nogil:
    """Add the windows, in order. Return False, and give up, at a character that is not simple."""
    cdef Py_ssize_t i, size, end, start = 0, length = min(pattern.size, 2 * limit + SPARE_PREFIX)
    cdef Py_ssize_t overlap = (length + limit + 7) & -8, most = (min(text.size, BLOCK) + MARGIN) & -8
    cdef Py_ssize_t rest = pattern.size - length + (limit if length < pattern.size else 0)
    cdef bint filters = overlap <= MOST_OVERLAP and overlap < text.size
    if not filters:
        length = overlap = 0
        append(windows, Span(0, text.size, UNSEARCHED))
    cdef uint8_t* block = <uint8_t*>ensure_capacity(
        scratch, most + most // 8 + length + (2 * length + 1) * WIDEST_BYTES
    )
    cdef uint8_t* flags = block + most
    cdef uint8_t* prefix = flags + most // 8
    cdef PrefixFilter filter = PrefixFilter(prefix, length, limit, overlap, prefix + length)
    cdef uint64_t found
    for i in range(length):
        prefix[i] = <uint8_t>point_at(pattern, i)
    while start + overlap < text.size:
        size = min(<Py_ssize_t>BLOCK, text.size - start)
        if not low_bytes(part_of(text, start, start + size), table, block):
            return False
        if filters:
            memset(block + size, 0, most - size if size + MARGIN > most else MARGIN)
            memset(flags, 0, most // 8)
            flag_ends(&filter, block, size, flags)
            # The block before has flagged the overlap.
            for i in range(overlap // 8 if start else 0, (size + 7) // 8, 8):
                memcpy(&found, flags + i, 8)
                while found:
                    end = 8 * i + lowest_bit(found)
                    found &= found - 1
                    if end < size:
                        end += start + 1  # the first of eight
                        merge_or_append(
                            windows, 0,
                            Span(max(end - length - limit, 0), min(end + 7 + rest, text.size), UNSEARCHED),
                        )
        poll_interrupt(work, size * (1 + length // 64))
        start += size - overlap
    return True
