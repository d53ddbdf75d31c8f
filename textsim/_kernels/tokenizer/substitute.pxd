"""Replaces each item of some rows with a row of parts, and leaves out the parts that are -1."""

from libc.stdint cimport int32_t, int64_t, uint8_t

cdef enum:
    NONE = -1
    SEVERAL = -2
    LOOSE_PARTS = 4  # room for this many for each item saves counting them; unwritten pages cost nothing


# Rows of items, and what each item is replaced with.
cdef struct Substitution:
    const int32_t* items
    const int64_t* part_offsets
    const int32_t* parts
    const int32_t* only  # an item's one part, or NONE or SEVERAL


cdef inline object start_substitution(
    Substitution* table, const int32_t[::1] items, const int64_t[::1] part_offsets, const int32_t[::1] parts
):
    """Return the array that `only` points into."""
    import numpy as np
    cdef int32_t[::1] only = np.empty(part_offsets.shape[0], np.int32)
    cdef Py_ssize_t i, size
    table[0] = Substitution(NULL, &part_offsets[0], NULL, &only[0])
    if items.shape[0]:
        table.items = &items[0]
    if parts.shape[0]:
        table.parts = &parts[0]
    with nogil:
        for i in range(part_offsets.shape[0] - 1):
            size = part_offsets[i + 1] - part_offsets[i]
            only[i] = NONE if size == 0 else parts[part_offsets[i]] if size == 1 else SEVERAL
    return only


cdef inline object room_for_parts(const int32_t[::1] items, part_offsets):
    import numpy as np
    sizes = np.diff(part_offsets)
    cdef Py_ssize_t i, longest = sizes.max(initial=0), total = LOOSE_PARTS * items.shape[0]
    if longest <= LOOSE_PARTS:
        return np.empty(longest * items.shape[0] + 1, np.int32)
    cdef const int64_t[::1] size_of = sizes
    cdef const uint8_t[::1] is_long = (sizes > LOOSE_PARTS).view(np.uint8)  # fits in the cache
    with nogil:
        for i in range(items.shape[0]):
            if is_long[items[i]]:
                total += size_of[items[i]]
    return np.empty(total + 1, np.int32)


cdef inline Py_ssize_t write_parts(
    Substitution table, Py_ssize_t start, Py_ssize_t stop, int32_t* out, Py_ssize_t count
) noexcept nogil:
    """Write the parts of items[start:stop] from out[count] on, and return where they end."""
    cdef Py_ssize_t i, j
    cdef int32_t part, item
    for i in range(start, stop):  # most items have one part or none, which takes no branch
        item = table.items[i]
        out[count] = part = table.only[item]
        count += part >= 0
        if part == SEVERAL:
            for j in range(table.part_offsets[item], table.part_offsets[item + 1]):
                out[count] = table.parts[j]
                count += table.parts[j] >= 0
    return count
