"""Sorts distinct byte strings by their bytes, which for UTF-8 is the order of Python's strings.

A most-significant-digit radix sort. Each item carries its string's next bytes in two keys, so that few
strings are read a second time, from anywhere in memory.
"""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity

cdef enum:
    CACHED_BYTES = 7
    FEW_ITEMS = 32  # are sorted by insertion


cdef struct SortItem:
    uint64_t key  # CACHED_BYTES of the string, the first on top; and below, how many of them it has
    uint64_t next_key
    int64_t number


# Items whose strings are equal before byte `depth`, where their keys start.
cdef struct Range:
    SortItem* items
    Py_ssize_t count, depth


cdef struct Ranges:
    Buffer stack
    Py_ssize_t count


cdef inline void push(Ranges* waiting, Range items) noexcept nogil:
    """There must be room for it."""
    (<Range*>waiting.stack.data)[waiting.count] = items
    waiting.count += items.count > 1


cdef inline uint64_t key_of(const uint8_t* string, Py_ssize_t size) noexcept nogil:
    cdef uint64_t key = <uint64_t>string[0] << 56 | <uint64_t>string[1] << 48 | <uint64_t>string[2] << 40
    key |= <uint64_t>string[3] << 32 | <uint64_t>string[4] << 24 | string[5] << 16 | string[6] << 8
    size = max(0, min(size, <Py_ssize_t>CACHED_BYTES))
    return key & ~(~<uint64_t>0 >> 8 * size) | size


cdef inline void read_keys(const uint8_t* data, const int64_t* offsets, Range part) noexcept nogil:
    """Make the keys start at the range's depth."""
    cdef Py_ssize_t i, start, size
    cdef SortItem* item
    for i in range(part.count):
        item = part.items + i
        if part.depth % (2 * CACHED_BYTES):
            item.key = item.next_key
            continue
        start = offsets[item.number] + part.depth
        size = offsets[item.number + 1] - start
        item.key = key_of(data + start, size)
        item.next_key = key_of(data + start + CACHED_BYTES, size - CACHED_BYTES)


cdef inline void sort_few(Range part, Ranges* waiting) noexcept nogil:
    cdef Py_ssize_t i, j, first = 0
    cdef SortItem item
    for i in range(1, part.count):
        item, j = part.items[i], i
        while j and part.items[j - 1].key > item.key:
            part.items[j] = part.items[j - 1]
            j -= 1
        part.items[j] = item
    for i in range(1, part.count + 1):
        if i == part.count or part.items[i].key != part.items[first].key:
            push(waiting, Range(part.items + first, i - first, part.depth))
            first = i


cdef inline void distribute(Range part, int shift, SortItem* spare, Ranges* waiting) noexcept nogil:
    """Sort by the keys' byte at `shift`."""
    cdef Py_ssize_t[256] places
    cdef Py_ssize_t i, byte, size, at = 0, least = 255, most = 0
    memset(places, 0, sizeof(places))
    for i in range(part.count):
        byte = part.items[i].key >> shift & 255
        places[byte] += 1
        least, most = min(least, byte), max(most, byte)
    for byte in range(least, most + 1):
        size, places[byte] = places[byte], at
        push(waiting, Range(part.items + at, size, part.depth))
        at += size
    for i in range(part.count):
        byte = part.items[i].key >> shift & 255
        spare[places[byte]] = part.items[i]
        places[byte] += 1
    memcpy(part.items, spare, part.count * sizeof(SortItem))


cdef inline int sort_strings(
    const uint8_t* data, const int64_t* offsets, Py_ssize_t count, SortItem* items
) except -1 nogil:
    """Sort into the first half of 2 * count `items`. Two keys must be readable past the strings."""
    cdef Ranges waiting = Ranges(Buffer(NULL, 0), 0)
    cdef Range part = Range(items, count, 0)
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef Py_ssize_t i
    cdef uint64_t differing
    cdef int shift
    for i in range(count):
        items[i].number = i
    read_keys(data, offsets, part)
    try:
        ensure_capacity(&waiting.stack, sizeof(Range))
        push(&waiting, part)
        while waiting.count:
            ensure_capacity(&waiting.stack, (waiting.count + 256) * sizeof(Range))
            waiting.count -= 1
            part, differing, shift = (<Range*>waiting.stack.data)[waiting.count], 0, 56
            poll_interrupt(&work, 4 * part.count)
            for i in range(1, part.count):
                differing |= part.items[i].key ^ part.items[0].key
            if not differing:  # the strings are distinct, so they all go on
                part.depth += CACHED_BYTES
                read_keys(data, offsets, part)
                push(&waiting, part)
            elif part.count <= FEW_ITEMS:
                sort_few(part, &waiting)
            else:
                while not differing >> shift:
                    shift -= 8
                distribute(part, shift, items + count, &waiting)
    finally:
        free(waiting.stack.data)
    return 0
