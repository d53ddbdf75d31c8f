"""The tables of the choices: their items in length buckets and tiles, bit-sliced for bitsliced.h to read.

A bucket holds the items of one length, or of a few near lengths that together fit in one tile. A count bitmap
marks the items that have at least n characters of one class. A tile's columns tell which of its items have
each class at each position.

Invariant: threads may fill different tiles at once. After that nothing changes, and any number may search.
"""

from cpython.pythread cimport WAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock, PyThread_type_lock
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.arena cimport ALIGNMENT, Arena, allocate, release
from ..common.memory cimport reserve
from ..common.simd cimport prefetch
from ..text.string_view cimport LATIN1, UCS2, Text
from ..text.utf8 cimport CodeUnit
from .bitsliced cimport COLUMN_ROWS, LONGEST_SLICED, NIBBLE_ROWS, TILE_ITEMS, TileBits
from .char_classes cimport ABSENT, CLASSES, CharClasses, add_character, add_sample
from .distinct cimport DistinctStrings, first_position, last_position

cdef enum:
    MOST_COUNTED = 16  # further characters of a class are not counted
    FEWEST_SLICED = 16  # so few items are quicker to score one by one
    PAGE_BYTES = 4096

cdef struct BucketTile:
    TileBits* columns  # shape (bucket.longest, COLUMN_ROWS); NULL if not sliced, or not needed
    int64_t latest  # the last position of any of its items
    int64_t earliest  # the first position of any item from here to the end of the bucket

cdef struct LengthBucket:
    Py_ssize_t shortest, longest
    Py_ssize_t first_item, items
    Py_ssize_t first_tile, tiles
    bint is_sliced  # whether its items are in the columns and count bitmaps

cdef struct BucketIndex:
    LengthBucket* buckets  # shape (count,), shortest first
    Py_ssize_t count
    BucketTile* tiles  # shape (tile_count,)
    Py_ssize_t tile_count
    CharClasses classes
    # Shape (MOST_COUNTED, CLASSES), or NULL if no bucket is sliced. Each bitmap has shape (tile_count,), or
    # is NULL where no item has that many.
    TileBits** count_bitmaps
    Py_ssize_t bitmaps_made
    const TileBits* all_items  # a bitmap of ones
    Arena arena
    PyThread_type_lock lock  # the owner's; held to add a class or a bitmap

# What one thread knows while it fills tiles.
cdef struct TileFiller:
    TileBits* count_bitmaps[MOST_COUNTED * CLASSES]  # those that it has met
    int64_t seen[CLASSES]  # counts from a base that rises with the lane, to save clearing


cdef inline void free_index(BucketIndex* index) noexcept nogil:
    release(&index.arena)
    free(index.buckets)
    free(index.classes.class_of)


cdef inline TileBits* new_bitmap(BucketIndex* index) except NULL nogil:
    cdef Py_ssize_t size = index.tile_count * sizeof(TileBits)
    # Large blocks all start a page, and would be read through the same few lines of the cache.
    cdef Py_ssize_t stagger = index.bitmaps_made * ALIGNMENT % PAGE_BYTES if size > PAGE_BYTES else 0
    index.bitmaps_made += 1
    return <TileBits*>(<char*>allocate(&index.arena, size + stagger) + stagger)


cdef inline int divide_into_buckets(BucketIndex* index, const DistinctStrings* strings) except -1 nogil:
    cdef Py_ssize_t length, start = 0, stop = 0, capacity = 0
    cdef LengthBucket* bucket = NULL
    while start < strings.count:
        length = strings.texts[start].size
        while stop < strings.count and strings.texts[stop].size == length:
            stop += 1
        # Near lengths share a bucket until it fills a tile, or they differ by a quarter.
        if bucket == NULL or stop - bucket.first_item > TILE_ITEMS or length > bucket.shortest * 5 // 4 + 2:
            reserve(&index.buckets, &capacity, index.count + 1, sizeof(LengthBucket))
            bucket = index.buckets + index.count
            index.count += 1
            bucket.shortest = length
            bucket.first_item = start
            bucket.first_tile = index.tile_count
        bucket.longest = length
        bucket.items = stop - bucket.first_item
        bucket.tiles = (bucket.items + TILE_ITEMS - 1) // TILE_ITEMS
        bucket.is_sliced = bucket.items >= FEWEST_SLICED and length <= LONGEST_SLICED
        index.tile_count = bucket.first_tile + bucket.tiles
        start = stop
    return 0


cdef inline void note_positions(
    BucketIndex* index, const DistinctStrings* strings, const LengthBucket* bucket
) noexcept nogil:
    cdef int64_t earliest = strings.rows
    cdef Py_ssize_t place
    cdef BucketTile* tile
    for place in reversed(range(bucket.items)):
        tile = index.tiles + bucket.first_tile + place // TILE_ITEMS
        tile.earliest = earliest = min(earliest, first_position(strings, bucket.first_item + place))
        tile.latest = max(tile.latest, last_position(strings, bucket.first_item + place))


cdef inline size_t class_under_lock(BucketIndex* index, uint32_t point) noexcept nogil:
    PyThread_acquire_lock(index.lock, WAIT_LOCK)
    cdef size_t char_class = index.classes.class_of[point] or add_character(&index.classes, point)
    PyThread_release_lock(index.lock)
    return char_class


cdef inline TileBits* bitmap_under_lock(BucketIndex* index, Py_ssize_t number) except NULL nogil:
    PyThread_acquire_lock(index.lock, WAIT_LOCK)
    try:
        if index.count_bitmaps[number] == NULL:
            index.count_bitmaps[number] = new_bitmap(index)
    finally:
        PyThread_release_lock(index.lock)
    return index.count_bitmaps[number]


cdef inline int enter_item(
    BucketIndex* index, TileFiller* filler, const CodeUnit* units, Py_ssize_t length, Py_ssize_t lane
) except -1 nogil:
    """Set an item's bit, which is number `lane` over all tiles, in its columns and count bitmaps."""
    cdef int64_t before, base = <int64_t>lane * LONGEST_SLICED
    cdef uint64_t bit = 1ULL << (lane & 63)
    cdef TileBits* column = index.tiles[lane // TILE_ITEMS].columns
    cdef size_t word = lane % TILE_ITEMS // 64
    cdef const uint8_t* class_of = index.classes.class_of
    cdef Py_ssize_t i, bitmap
    cdef size_t char_class
    for i in range(length):
        char_class = class_of[units[i]]
        if char_class == ABSENT:
            char_class = class_under_lock(index, units[i])
        if column != NULL:
            column[char_class % NIBBLE_ROWS].word[word] |= bit
            column[NIBBLE_ROWS + char_class // NIBBLE_ROWS].word[word] |= bit
            column += COLUMN_ROWS
        before = max(filler.seen[char_class] - base, 0)
        filler.seen[char_class] = base + before + 1
        if before < MOST_COUNTED:
            bitmap = before * CLASSES + char_class
            if filler.count_bitmaps[bitmap] == NULL:
                filler.count_bitmaps[bitmap] = bitmap_under_lock(index, bitmap)
            (<uint64_t*>filler.count_bitmaps[bitmap])[lane >> 6] |= bit
    return 0


cdef inline int fill_tiles(
    BucketIndex* index, const DistinctStrings* strings, Py_ssize_t start, Py_ssize_t stop
) except -1 nogil:
    cdef TileFiller filler
    cdef const LengthBucket* bucket
    cdef const Text* texts
    cdef Py_ssize_t i, place, first, last, lane
    memset(&filler, 0, sizeof(filler))
    for i in range(index.count):
        bucket = index.buckets + i
        texts = strings.texts + bucket.first_item
        first = max(start - bucket.first_tile, 0) * TILE_ITEMS
        last = min((stop - bucket.first_tile) * TILE_ITEMS, bucket.items) if bucket.is_sliced else 0
        for place in range(first, last):
            prefetch(texts[min(place + 8, last - 1)].data)
            lane = bucket.first_tile * TILE_ITEMS + place
            if texts[place].kind == LATIN1:
                enter_item(index, &filler, <const uint8_t*>texts[place].data, texts[place].size, lane)
            elif texts[place].kind == UCS2:
                enter_item(index, &filler, <const uint16_t*>texts[place].data, texts[place].size, lane)
            else:
                enter_item(index, &filler, <const uint32_t*>texts[place].data, texts[place].size, lane)
    return 0


cdef inline int lay_out_buckets(
    BucketIndex* index, const DistinctStrings* strings, bint has_columns
) except -1 nogil:
    """Prepare a zeroed index for `fill_tiles`."""
    cdef Py_ssize_t i, tile, columns = 0
    cdef LengthBucket* bucket
    divide_into_buckets(index, strings)
    index.tiles = <BucketTile*>allocate(&index.arena, index.tile_count * sizeof(BucketTile))
    for i in range(index.count):
        bucket = index.buckets + i
        note_positions(index, strings, bucket)
        if bucket.is_sliced:
            columns += bucket.tiles * bucket.longest
    if not columns:
        return 0

    add_sample(&index.classes, strings)
    index.count_bitmaps = <TileBits**>allocate(&index.arena, MOST_COUNTED * CLASSES * sizeof(TileBits*))
    index.all_items = <TileBits*>memset(new_bitmap(index), 0xFF, index.tile_count * sizeof(TileBits))
    if not has_columns:
        return 0
    cdef TileBits* next_columns = <TileBits*>allocate(&index.arena, columns * COLUMN_ROWS * sizeof(TileBits))
    for i in range(index.count):
        bucket = index.buckets + i
        if bucket.is_sliced:
            for tile in range(bucket.first_tile, bucket.first_tile + bucket.tiles):
                index.tiles[tile].columns = next_columns
                next_columns += bucket.longest * COLUMN_ROWS
    return 0
