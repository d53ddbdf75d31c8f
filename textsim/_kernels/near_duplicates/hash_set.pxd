"""A set of some hashes in an array, as a table of their positions with linear probing.

Positions before `first` count as empty slots. So moving on to the array's next row empties the set.
"""

from libc.stdint cimport uint32_t, uint64_t

from ..common.memory cimport Buffer, ensure_zeroed

cdef enum:
    ROOMY_SLOTS = 1 << 13  # a small set gets this many, which fit the cache and hardly ever collide

cdef struct HashSet:
    Buffer memory  # the owner frees it; a zeroed struct has none
    const uint64_t* hashes  # fewer than 2**32
    uint32_t* slots  # a position plus one
    uint32_t first
    uint64_t last_slot


cdef inline int start_row(HashSet* row, Py_ssize_t first, Py_ssize_t most) except -1 nogil:
    """Become empty, with room for `most` hashes from position `first` on, which is past all added so far."""
    cdef Py_ssize_t size = ROOMY_SLOTS
    while size < 2 * most:
        size *= 2
    row.slots = <uint32_t*>ensure_zeroed(&row.memory, size * sizeof(uint32_t))
    row.first, row.last_slot = first, size - 1
    return 0


cdef inline uint32_t* slot_of(const HashSet* row, uint64_t hashed) noexcept nogil:
    """The slot that holds a hash, or else the empty one where it belongs."""
    cdef uint64_t at = hashed & row.last_slot
    while row.slots[at] > row.first and row.hashes[row.slots[at] - 1] != hashed:
        at = (at + 1) & row.last_slot
    return row.slots + at


cdef inline int fill_set(HashSet* row, Py_ssize_t first, Py_ssize_t stop) except -1 nogil:
    cdef Py_ssize_t at
    start_row(row, first, stop - first)
    for at in range(first, stop):
        slot_of(row, row.hashes[at])[0] = at + 1
    return 0
