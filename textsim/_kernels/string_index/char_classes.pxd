"""Gives each character of the choices a class of one byte, so that every script costs the same.

The commonest characters get a class each, and the rest share a few. Taking two characters of one class for
equal can only make strings look closer, so it gives a safe bound; and it is exact for a query none of
whose characters shares.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, qsort

from ..common.memory cimport zeroed
from ..text.string_view cimport LATIN1, UCS2, Text, point_at
from .distinct cimport DistinctStrings

cdef enum:
    CLASSES = 256
    ABSENT = 0  # the class of a character that no choice has
    FIRST_SHARED = 192
    SAMPLED_CHARACTERS = 30000

cdef struct CharClasses:
    uint8_t* class_of  # shape (size,), by code point
    uint32_t size
    Py_ssize_t characters  # that have a class
    uint8_t[CLASSES] is_shared


cdef inline uint8_t class_in(const CharClasses* classes, uint32_t point) noexcept nogil:
    return classes.class_of[point] if point < classes.size else ABSENT


cdef inline uint8_t add_character(CharClasses* classes, uint32_t point) noexcept nogil:
    classes.characters += 1
    cdef Py_ssize_t given = classes.characters
    if given >= CLASSES:
        given = FIRST_SHARED + given % (CLASSES - FIRST_SHARED)
        classes.is_shared[given] = True
    classes.class_of[point] = given
    return given


cdef inline int descending(const void* a, const void* b) noexcept nogil:
    cdef uint64_t first = (<const uint64_t*>a)[0], second = (<const uint64_t*>b)[0]
    return (first < second) - (first > second)


cdef inline int add_sample(CharClasses* classes, const DistinctStrings* strings) except -1 nogil:
    """Add the characters of a sample, commonest first. The others are left to `add_character`."""
    cdef Py_ssize_t i, item, found = 0, step = strings.characters // SAMPLED_CHARACTERS + 1
    cdef int widest = LATIN1
    cdef uint32_t point
    cdef Text text
    for item in range(strings.count):
        widest = max(widest, strings.texts[item].kind)
    classes.size = 0x100 if widest == LATIN1 else 0x10000 if widest == UCS2 else 0x110000
    classes.class_of = <uint8_t*>zeroed(classes.size, 1)
    if widest == LATIN1 or strings.characters < CLASSES:
        return 0  # hardly any can have to share

    # A count in the high half, a code point in the low. Meanwhile class_of holds the count, up to 255.
    cdef Py_ssize_t capacity = min(strings.characters, 2 * SAMPLED_CHARACTERS)
    cdef uint64_t* ranked = <uint64_t*>zeroed(capacity, sizeof(uint64_t))
    item = 0
    while item < strings.count:
        text = strings.texts[item]
        for i in range(min(text.size, capacity - found)):
            point = point_at(text, i)
            if not classes.class_of[point]:
                ranked[found] = point
                found += 1
            classes.class_of[point] += classes.class_of[point] < 255
        item += step
    for i in range(found):
        ranked[i] |= <uint64_t>classes.class_of[ranked[i]] << 32
    qsort(ranked, found, sizeof(uint64_t), descending)
    for i in range(found):
        add_character(classes, <uint32_t>ranked[i])
    free(ranked)
    return 0
