"""The distinct strings of a column, shortest first, each with the positions of its copies.

Searches work on these items, so a string that is repeated is compared once.

Invariant: among items of one length, the repeated ones come first, and either kind is in the order of its
last position. Every item's text has a fixed width.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from ..common.arena cimport Arena, allocate
from ..common.memory cimport resize, zeroed
from ..common.simd cimport prefetch
from ..text.column cimport Column
from ..text.string_view cimport (
    LATIN1, MISSING, UCS4, UTF8, Text, are_identical, code_points, is_ascii, make_text, stored_bytes,
    text_length,
)

cdef enum:
    NO_ITEM = -1
    HASHED_AT_ONCE = 64
    SORT_DIGIT_BITS = 11
    # A slot of the hash table holds a number from 1 below this bit, and a part of the hash above it.
    SLOT_HASH_AT = 40

cdef struct DistinctStrings:
    Py_ssize_t rows, count  # positions, and items
    Py_ssize_t characters  # of all items
    Text* texts  # shape (count,)
    int64_t* item_at  # shape (rows,); NO_ITEM for a missing value
    int64_t* starts  # shape (count + 1,): item i is at positions[starts[i]:starts[i + 1]], ascending
    int64_t* positions
    Arena arena  # which the owner releases


cdef inline int64_t first_position(const DistinctStrings* strings, Py_ssize_t item) noexcept nogil:
    return strings.positions[strings.starts[item]]


cdef inline int64_t last_position(const DistinctStrings* strings, Py_ssize_t item) noexcept nogil:
    return strings.positions[strings.starts[item + 1] - 1]


cdef inline Py_ssize_t copies_before(
    const DistinctStrings* strings, Py_ssize_t item, int64_t position
) noexcept nogil:
    cdef Py_ssize_t middle, low = strings.starts[item], high = strings.starts[item + 1]
    while low < high:
        middle = (low + high) // 2
        if strings.positions[middle] < position:
            low = middle + 1
        else:
            high = middle
    return low - strings.starts[item]


cdef inline uint64_t stir(uint64_t state, uint64_t word) noexcept nogil:
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    state = (state ^ state >> 32) * 0xD6E8FEB86659FD93ULL
    return state ^ state >> 29


cdef inline uint64_t hash_text(Text text, uint64_t seed) noexcept nogil:
    cdef const uint8_t* data = <const uint8_t*>text.data
    cdef Py_ssize_t i, size = stored_bytes(text)
    cdef uint64_t state = seed + size * 0xA0761D6478BD642FULL, word = 0
    cdef uint32_t head, tail
    if size >= 8:
        for i in range((size - 1) >> 3):
            memcpy(&word, data + 8 * i, 8)
            state = stir(state, word)
        memcpy(&word, data + size - 8, 8)
    elif size >= 4:
        memcpy(&head, data, 4)
        memcpy(&tail, data + size - 4, 4)
        word = <uint64_t>head << 32 | tail
    elif size:
        word = data[0] << 16 | data[size >> 1] << 8 | data[size - 1]
    return stir(state, word)


# A distinct string, while they are still in the order in which they were met.
cdef struct DistinctEntry:
    Text text
    int64_t copies, last  # its number of positions, and the last of them


cdef inline void hash_rows(
    DistinctStrings* strings, Column column, DistinctEntry* entries,
    uint64_t* slots, uint64_t mask, uint64_t seed,
) noexcept nogil:
    """Fill `entries` and note each row's in `item_at`, by linear probing in `mask + 1` zeroed slots."""
    cdef Text[HASHED_AT_ONCE] texts
    cdef uint64_t[HASHED_AT_ONCE] hashes
    cdef uint64_t tag, at
    cdef Py_ssize_t i, size, entry, row = 0
    while row < column.count:
        size = min(HASHED_AT_ONCE, column.count - row)
        column.texts(row, size, texts)
        for i in range(size):
            hashes[i] = hash_text(texts[i], seed)
            prefetch(slots + (hashes[i] & mask))
        for i in range(size):
            if texts[i].kind == MISSING:
                strings.item_at[row + i] = NO_ITEM
                continue
            tag = hashes[i] >> SLOT_HASH_AT << SLOT_HASH_AT
            at = hashes[i] & mask
            while slots[at]:
                entry = (slots[at] ^ tag) - 1
                if <uint64_t>entry < <uint64_t>strings.count and are_identical(entries[entry].text, texts[i]):
                    break
                at = (at + 1) & mask
            else:
                entry = strings.count
                strings.count += 1
                slots[at] = tag | strings.count
                entries[entry].text = texts[i]
                entries[entry].copies = 0
            entries[entry].copies += 1
            entries[entry].last = row + i
            strings.item_at[row + i] = entry
        row += size


cdef inline Py_ssize_t decoded_length(Text* text) noexcept nogil:
    """Return how many code points `decode_text` will write. ASCII needs none: it becomes LATIN1 here."""
    if text.kind != UTF8:
        return 0
    if is_ascii(<const uint8_t*>text.data, text.size):
        text.kind = LATIN1
        return 0
    return text_length(text[0])


cdef inline uint32_t* decode_text(Text* text, uint32_t* points) noexcept nogil:
    """Give a text a fixed width, and return where the next one may go."""
    if text.kind != UTF8:
        return points
    text[0] = make_text(points, code_points(text[0], points), UCS4)
    return points + text.size


cdef inline int give_fixed_widths(DistinctStrings* strings, DistinctEntry* entries) except -1 nogil:
    cdef Py_ssize_t i, points = 0
    for i in range(strings.count):
        points += decoded_length(&entries[i].text)
    if points:
        decoded = <uint32_t*>allocate(&strings.arena, points * sizeof(uint32_t))
        for i in range(strings.count):
            decoded = decode_text(&entries[i].text, decoded)
    return 0


cdef inline int64_t sort_key(const DistinctEntry* entry) noexcept nogil:
    return 2 * entry.text.size + (entry.copies == 1)


cdef inline int64_t* sort_entries(
    const DistinctStrings* strings, const DistinctEntry* entries, int64_t* order, int64_t* spare
) noexcept nogil:
    """A radix sort of the entries' numbers. Return whichever of the two arrays ends up with them."""
    cdef int64_t[(1 << SORT_DIGIT_BITS) + 1] places
    cdef int64_t entry, digit, digits, top = 0, mask = (1 << SORT_DIGIT_BITS) - 1
    cdef Py_ssize_t i, count = 0
    cdef int shift = 0
    for i in range(strings.rows):
        entry = strings.item_at[i]
        if entry != NO_ITEM and entries[entry].last == i:
            order[count] = entry
            count += 1
            top = max(top, sort_key(entries + entry))
    while top >> shift:
        digits = min(top >> shift, mask) + 1
        memset(places, 0, (digits + 1) * sizeof(int64_t))
        for i in range(count):
            places[(sort_key(entries + i) >> shift & mask) + 1] += 1
        for digit in range(digits):
            places[digit + 1] += places[digit]
        for i in range(count):
            digit = sort_key(entries + order[i]) >> shift & mask
            spare[places[digit]] = order[i]
            places[digit] += 1
        order, spare = spare, order
        shift += SORT_DIGIT_BITS
    return order


cdef inline void list_items(DistinctStrings* strings, DistinctEntry* entries) noexcept nogil:
    """Turn the entries into sorted items, and list the positions of each."""
    # `starts` and `positions` are free to sort in; each place of `order` is read before it is written.
    cdef int64_t* order = sort_entries(strings, entries, strings.starts + 1, strings.positions)
    cdef int64_t item, start = 0
    cdef Py_ssize_t row
    cdef DistinctEntry* entry
    for item in range(strings.count):
        entry = entries + order[item]
        strings.texts[item] = entry.text
        strings.characters += entry.text.size
        strings.starts[item + 1] = start  # grows to the item's end below
        start += entry.copies
        entry.last = item  # from here on, the entry's item
    for row in range(strings.rows):
        if strings.item_at[row] != NO_ITEM:
            item = strings.item_at[row] = entries[strings.item_at[row]].last
            strings.positions[strings.starts[item + 1]] = row
            strings.starts[item + 1] += 1


cdef inline int find_distinct(DistinctStrings* strings, Column column, uint64_t seed) except -1 nogil:
    """Fill a zeroed struct, which is valid for as long as the column lives."""
    cdef DistinctEntry* entries = NULL
    cdef uint64_t* slots = NULL
    cdef uint64_t mask = 1
    while mask < <uint64_t>(column.count + column.count // 2):
        mask = 2 * mask + 1
    strings.rows = column.count
    strings.item_at = <int64_t*>allocate(&strings.arena, column.count * sizeof(int64_t))
    strings.positions = <int64_t*>allocate(&strings.arena, column.count * sizeof(int64_t))
    resize(&entries, column.count * sizeof(DistinctEntry))
    try:
        slots = <uint64_t*>zeroed(mask + 1, sizeof(uint64_t))
        hash_rows(strings, column, entries, slots, mask, seed)
        free(slots)
        slots = NULL
        give_fixed_widths(strings, entries)
        strings.texts = <Text*>allocate(&strings.arena, strings.count * sizeof(Text))
        strings.starts = <int64_t*>allocate(&strings.arena, (strings.count + 1) * sizeof(int64_t))
        list_items(strings, entries)
    finally:
        free(slots)
        free(entries)
    return 0
