"""The index: a catalog's items in tiles of 256, with two bit-sliced tables for bitsliced.h to read.

A shelf holds the items of one length, or of a few near lengths that together fit in one tile.
A *tally* is a bitmap of the items that have at least n characters of one class. A tile's *columns* tell
which of its items have each class at each position.

Invariant: threads may fill different tiles at once. Then nothing changes, and any number may search.
"""

from cpython.pythread cimport WAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock, PyThread_type_lock
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free
from libc.string cimport memset

from textsim._kernels.common.interrupt cimport poll_interrupt
from textsim._kernels.common.memory cimport reserve, zeroed
from textsim._kernels.common.simd cimport prefetch
from textsim._kernels.distance.workspace cimport Workspace
from textsim._kernels.string_index.bitsliced cimport (
    COLUMN_ROWS,
    HALF_ROWS,
    LONGEST_SLICED,
    TILE,
    TILE_WORDS,
    Lanes,
)
from textsim._kernels.string_index.char_classes cimport ABSENT, CLASSES, Classes, add_character, start_classes
from textsim._kernels.string_index.distinct cimport ROW_STEPS, Catalog, first_position, last_position
from textsim._kernels.string_index.signature cimport Unit
from textsim._kernels.text.string_view cimport LATIN1, UCS2, Text

cdef enum:
    MOST_TALLIED = 16  # further characters of a class are not counted
    FEWEST_SLICED = 16  # so few items are quicker to score one by one
    CACHE_LINE = 64
    PAGE = 4096

cdef struct Tile:
    Lanes* columns  # NULL unless its shelf is sliced
    int64_t latest  # the last position of any of its items
    int64_t earliest  # the first position of any item from here to the end of the shelf

cdef struct Shelf:
    Py_ssize_t shortest, longest
    Py_ssize_t first_item, items
    Py_ssize_t first_tile, tiles
    bint is_sliced

cdef struct Tallies:
    Lanes* of[CLASSES * MOST_TALLIED]  # NULL where no item has that many
    const Lanes* everyone
    void* blocks[CLASSES * MOST_TALLIED + 1]
    Py_ssize_t block_count

cdef struct Shelves:
    Shelf* shelves
    Py_ssize_t count
    Tile* tiles
    Py_ssize_t tile_count
    Classes classes
    Tallies* tallies  # NULL if no shelf is sliced
    void* column_block
    PyThread_type_lock lock  # the owner's; held to add a class or a tally

# What one thread knows while it fills tiles.
cdef struct Filler:
    Lanes* tallies[CLASSES * MOST_TALLIED]  # those that it has met
    int64_t seen[CLASSES]  # counts from a base that rises with the slot, to save clearing


cdef inline void free_shelves(Shelves* index) noexcept nogil:
    cdef Py_ssize_t i
    if index.tallies != NULL:
        for i in range(index.tallies.block_count):
            free(index.tallies.blocks[i])
    free(index.tallies)
    free(index.shelves)
    free(index.tiles)
    free(index.classes.class_of)
    free(index.column_block)


cdef inline Lanes* aligned(void* block) noexcept nogil:
    return <Lanes*>(<char*>block + (-<uintptr_t>block & (CACHE_LINE - 1)))


cdef inline Lanes* new_tally(Shelves* index) except NULL nogil:
    cdef Tallies* tallies = index.tallies
    cdef Py_ssize_t size = index.tile_count * sizeof(Lanes)
    # Large blocks all start a page, and would be read through the same few lines of the cache.
    cdef Py_ssize_t stagger = tallies.block_count * CACHE_LINE % PAGE if size > PAGE else 0
    cdef char* block = <char*>zeroed(size + stagger + CACHE_LINE, 1)
    tallies.blocks[tallies.block_count] = block
    tallies.block_count += 1
    return aligned(block + stagger)


cdef inline int divide_into_shelves(Shelves* index, const Catalog* catalog) except -1 nogil:
    cdef Py_ssize_t length, start = 0, stop = 0, capacity = 0
    cdef Shelf* shelf = NULL
    while start < catalog.count:
        length = catalog.texts[start].size
        while stop < catalog.count and catalog.texts[stop].size == length:
            stop += 1
        if shelf == NULL or stop - shelf.first_item > TILE or length > shelf.shortest * 5 // 4 + 2:
            reserve(&index.shelves, &capacity, index.count + 1, sizeof(Shelf))
            shelf = index.shelves + index.count
            index.count += 1
            shelf.shortest = length
            shelf.first_item = start
            shelf.first_tile = index.tile_count
        shelf.longest = length
        shelf.items = stop - shelf.first_item
        shelf.tiles = (shelf.items + TILE - 1) // TILE
        shelf.is_sliced = shelf.items >= FEWEST_SLICED and length <= LONGEST_SLICED
        index.tile_count = shelf.first_tile + shelf.tiles
        start = stop
    return 0


cdef inline void note_positions(Shelves* index, const Catalog* catalog, const Shelf* shelf) noexcept nogil:
    cdef int64_t earliest = catalog.rows
    cdef Py_ssize_t place
    cdef Tile* tile
    for place in reversed(range(shelf.items)):
        tile = index.tiles + shelf.first_tile + place // TILE
        tile.earliest = earliest = min(earliest, first_position(catalog, shelf.first_item + place))
        tile.latest = max(tile.latest, last_position(catalog, shelf.first_item + place))


cdef inline size_t shared_class(Shelves* index, uint32_t point) noexcept nogil:
    PyThread_acquire_lock(index.lock, WAIT_LOCK)
    cdef size_t kind = index.classes.class_of[point] or add_character(&index.classes, point)
    PyThread_release_lock(index.lock)
    return kind


cdef inline Lanes* shared_tally(Shelves* index, Py_ssize_t number) except NULL nogil:
    PyThread_acquire_lock(index.lock, WAIT_LOCK)
    try:
        if index.tallies.of[number] == NULL:
            index.tallies.of[number] = new_tally(index)
    finally:
        PyThread_release_lock(index.lock)
    return index.tallies.of[number]


cdef inline int enter_item(
    Shelves* index, Filler* filler, const Unit* units, Py_ssize_t length, Py_ssize_t slot
) except -1 nogil:
    cdef int64_t before, base = <int64_t>slot * LONGEST_SLICED
    cdef uint64_t bit = 1ULL << (slot & 63)
    cdef uint64_t* column = <uint64_t*>index.tiles[slot // TILE].columns + slot % TILE // 64
    cdef const uint8_t* class_of = index.classes.class_of
    cdef Py_ssize_t i, tally
    cdef size_t kind
    for i in range(length):
        kind = class_of[units[i]]
        if kind == ABSENT:
            kind = shared_class(index, units[i])
        column[kind % HALF_ROWS * TILE_WORDS] |= bit
        column[(HALF_ROWS + kind // HALF_ROWS) * TILE_WORDS] |= bit
        column += COLUMN_ROWS * TILE_WORDS
        before = max(filler.seen[kind] - base, 0)
        filler.seen[kind] = base + before + 1
        if before < MOST_TALLIED:
            tally = before * CLASSES + kind
            if filler.tallies[tally] == NULL:
                filler.tallies[tally] = shared_tally(index, tally)
            (<uint64_t*>filler.tallies[tally])[slot >> 6] |= bit
    return 0


cdef inline int fill_tiles(
    Shelves* index, const Catalog* catalog, Py_ssize_t start, Py_ssize_t stop, Workspace* workspace
) except -1 nogil:
    cdef Filler filler
    cdef const Shelf* shelf
    cdef const Text* texts
    cdef Py_ssize_t i, place, first, last, slot
    memset(&filler, 0, sizeof(filler))
    for i in range(index.count):
        shelf = index.shelves + i
        texts = catalog.texts + shelf.first_item
        first = max(start - shelf.first_tile, 0) * TILE
        last = min((stop - shelf.first_tile) * TILE, shelf.items) if shelf.is_sliced else 0
        for place in range(first, last):
            prefetch(texts[min(place + 8, last - 1)].data)
            slot = shelf.first_tile * TILE + place
            if texts[place].kind == LATIN1:
                enter_item(index, &filler, <const uint8_t*>texts[place].data, texts[place].size, slot)
            elif texts[place].kind == UCS2:
                enter_item(index, &filler, <const uint16_t*>texts[place].data, texts[place].size, slot)
            else:
                enter_item(index, &filler, <const uint32_t*>texts[place].data, texts[place].size, slot)
            poll_interrupt(&workspace.work, ROW_STEPS + 2 * shelf.longest)
    return 0


cdef inline int lay_out_shelves(Shelves* index, const Catalog* catalog, Workspace* workspace) except -1 nogil:
    """Prepare zeroed shelves for `fill_tiles`."""
    cdef Py_ssize_t i, tile, columns = 0
    cdef Shelf* shelf
    divide_into_shelves(index, catalog)
    index.tiles = <Tile*>zeroed(index.tile_count, sizeof(Tile))
    for i in range(index.count):
        shelf = index.shelves + i
        note_positions(index, catalog, shelf)
        poll_interrupt(&workspace.work, shelf.items)
        if shelf.is_sliced:
            columns += shelf.tiles * shelf.longest
    if not columns:
        return 0

    start_classes(&index.classes, catalog)
    index.tallies = <Tallies*>zeroed(1, sizeof(Tallies))
    index.tallies.everyone = <Lanes*>memset(new_tally(index), 0xFF, index.tile_count * sizeof(Lanes))
    index.column_block = zeroed(columns * COLUMN_ROWS * sizeof(Lanes) + CACHE_LINE, 1)
    cdef Lanes* next_columns = aligned(index.column_block)
    for i in range(index.count):
        shelf = index.shelves + i
        if shelf.is_sliced:
            for tile in range(shelf.first_tile, shelf.first_tile + shelf.tiles):
                index.tiles[tile].columns = next_columns
                next_columns += shelf.longest * COLUMN_ROWS
    return 0
