"""Entry points of the search for near-duplicates. `textsim._fallback.near_duplicates` specifies each."""

from cpython.object cimport PyObject
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from ..common.arena cimport Arena, allocate, release
from ..common.interrupt cimport WorkCounter, poll_interrupt
from ..common.memory cimport Buffer, ensure_capacity, ensure_zeroed, reserve, zeroed
from ..common.simd cimport prefetch
from ..text.column cimport Column
from ..text.string_view cimport Text, copy_as_utf8, utf8_capacity
from ..text.utf8 cimport encode_units
from ..tokenizer.interner cimport Interner, Seeds, close_interner, lines_of, open_interner, random_seeds
from .hash_set cimport HashSet, fill_set, slot_of, start_row
from .prefix_index cimport Member, PostingList, PrefixIndex, Query, add_member, find_first
from .prefixes cimport Prefix, describe, sort_first
from .screening cimport ROUNDED_DOWN, count_lone, least_shared, mark_run
from .shingles cimport add_shingles, count_words, spell_out
from .word_hashes cimport HASHED_BYTES, hash_chunks_of, hash_word

import numpy as np

from textsim.errors import UsageError

# Random, so that no text can be prepared to collide.
cdef Seeds SEEDS = random_seeds()
cdef uint64_t SEED = SEEDS.words[0] | 1

cdef enum:
    LEAST_IN_SIGNATURE = 5  # shingles of a token; the many smaller tokens would set every bit
    STEPS_PER_CACHE_MISS = 20


def hash_chunks(Column column not None):
    cdef Py_ssize_t i, size, most = 0
    cdef Buffer encoded = Buffer(NULL, 0)
    cdef uint8_t* utf8
    cdef Interner others
    cdef Text text
    with nogil:
        for i in range(column.count):
            most += (column.text(i).size + 1) // 2  # chunks have something between them
    offsets_array, items_array = np.zeros(column.count + 1, np.int64), np.empty(most + 1, np.uint64)
    cdef int64_t[::1] offsets = offsets_array
    cdef uint64_t[::1] items = items_array
    try:
        with nogil:
            open_interner(&others, SEEDS)
            for i in range(column.count):
                text = column.text(i)
                offsets[i + 1] = offsets[i]
                if text.size:
                    utf8 = <uint8_t*>ensure_capacity(&encoded, utf8_capacity(text))
                    size = copy_as_utf8(text, utf8)
                    offsets[i + 1] += hash_chunks_of(utf8, size, SEED, &others, &items[offsets[i]])
        lines = str(lines_of(&others), "utf-8", "replace")
    finally:
        free(encoded.data)
        close_interner(&others)
    return offsets_array, items_array[: offsets[column.count]], lines


def hash_words(const uint32_t[::1] codes, const int64_t[:, ::1] spans):
    hashes_array = np.empty(spans.shape[0], np.uint64)
    cdef uint64_t[::1] hashes = hashes_array
    cdef Buffer encoded = Buffer(NULL, 0)
    cdef uint8_t* utf8
    cdef Py_ssize_t i, length
    try:
        with nogil:
            for i in range(spans.shape[0]):
                length = spans[i, 1] - spans[i, 0]
                utf8 = <uint8_t*>ensure_zeroed(&encoded, 4 * length + HASHED_BYTES)
                hashes[i] = hash_word(utf8, encode_units(&codes[spans[i, 0]], length, utf8), SEED)
    finally:
        free(encoded.data)
    return hashes_array


def to_shingles(
    const int64_t[::1] offsets,
    const uint64_t[::1] items,
    const int64_t[::1] word_offsets,
    const uint64_t[::1] words,
    Py_ssize_t width,
):
    cdef Py_ssize_t row, count, most = items.shape[0], rows = offsets.shape[0] - 1
    cdef const uint64_t* chunk_words = &words[0] if words.shape[0] else NULL
    cdef Buffer spelt = Buffer(NULL, 0)
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef HashSet seen
    if word_offsets.shape[0] > 1:
        with nogil:
            most = count_words(&items[0], most, &word_offsets[0])
    if most > INT32_MAX:
        raise UsageError(f"a text has more than {INT32_MAX:,} words; split it")
    arrays = np.zeros(rows + 1, np.int64), np.empty(most + 1, np.uint64), np.zeros(rows, np.uint64)
    cdef int64_t[::1] ends = arrays[0]
    cdef uint64_t[::1] shingles = arrays[1], digests = arrays[2]
    cdef uint64_t* row_words
    memset(&seen, 0, sizeof(seen))
    seen.hashes = &shingles[0]
    try:
        with nogil:
            row_words = <uint64_t*>ensure_capacity(&spelt, most * sizeof(uint64_t))  # mostly never touched
            for row in range(rows):
                ends[row + 1], count = ends[row], offsets[row + 1] - offsets[row]
                if count:
                    count = spell_out(&items[offsets[row]], count, &word_offsets[0], chunk_words, row_words)
                if count:
                    start_row(&seen, ends[row], count)
                    ends[row + 1] = add_shingles(row_words, count, width, seen, &digests[row])
                    poll_interrupt(&work, count)
    finally:
        free(spelt.data)
        free(seen.memory.data)
    return arrays[0], arrays[1][: ends[rows]], arrays[2]


def first_equal(const uint64_t[::1] digests):
    cdef Py_ssize_t i, count = digests.shape[0]
    firsts_array = np.arange(count, dtype=np.int32)
    cdef int32_t[::1] firsts = firsts_array
    cdef WorkCounter work = WorkCounter(0, NULL)
    cdef uint32_t* slot
    cdef HashSet seen
    memset(&seen, 0, sizeof(seen))
    seen.hashes = &digests[0] if count else NULL
    try:
        with nogil:
            start_row(&seen, 0, count)
            for i in range(count):
                prefetch(seen.slots + (digests[min(i + 16, count - 1)] & seen.last_slot))
                slot = slot_of(&seen, digests[i])
                if slot[0]:
                    firsts[i] = slot[0] - 1
                elif digests[i]:
                    slot[0] = i + 1
                poll_interrupt(&work, STEPS_PER_CACHE_MISS)
    finally:
        free(seen.memory.data)
    return firsts_array


def mark_rows(
    uint64_t[::1] cells,
    const int64_t[::1] offsets,
    const uint64_t[::1] shingles,
    const int64_t[::1] rows,
    Py_ssize_t part,
    Py_ssize_t parts,
):
    cdef Py_ssize_t i = 0, start, size = cells.shape[0], count = rows.shape[0]
    cdef Py_ssize_t first = size * part // parts, stop = size * (part + 1) // parts
    with nogil:
        while i < count:
            start = offsets[rows[i]]
            while i + 1 < count and rows[i + 1] == rows[i] + 1:
                i += 1
            mark_run(&cells[0], size, first, stop, &shingles[start], offsets[rows[i] + 1] - start)
            i += 1


def screen_rows(
    const uint64_t[::1] cells,
    const int64_t[::1] offsets,
    const uint64_t[::1] shingles,
    const int64_t[::1] rows,
    double threshold,
):
    arrays = np.empty(rows.shape[0], np.int32), np.zeros(shingles.shape[0] // 8 + 1, np.uint8)
    cdef int32_t[::1] lengths = arrays[0]
    cdef uint8_t[::1] lone_bits = arrays[1]
    cdef Py_ssize_t i, start, stop, most, lone
    with nogil:
        for i in range(rows.shape[0]):
            start, stop = offsets[rows[i]], offsets[rows[i] + 1]
            most = stop - start - least_shared(stop - start, threshold)
            lone = count_lone(&cells[0], cells.shape[0], &shingles[0], start, stop, most, &lone_bits[0])
            lengths[i] = max(most + 1 - lone, 0)
    return arrays


cdef class Prefixes:
    cdef const int64_t[::1] offsets
    cdef const uint64_t[::1] shingles
    cdef Prefix* rows
    cdef uint64_t* keys
    cdef Py_ssize_t count, capacity  # of the rows, and for the keys

    def __dealloc__(self):
        free(self.rows)
        free(self.keys)


cdef class Index:
    cdef PrefixIndex index
    cdef Arena arena
    cdef HashSet common
    cdef uint32_t[::1] common_keys
    cdef Py_ssize_t token_count
    cdef list held  # what the pointers reach

    def __init__(self, double threshold, const uint64_t[::1] common, tokens, members, Py_ssize_t room, read):
        sizes = np.bincount(tokens)
        self.common_keys = np.append(2 * tokens + (sizes >= LEAST_IN_SIGNATURE)[tokens], 0).astype(np.uint32)
        self.held = [common, read]
        self.index.threshold, self.index.share = threshold, threshold / (1 + threshold) * ROUNDED_DOWN
        self.index.read = <PyObject*>read
        self.index.lists = <PostingList*>allocate(&self.arena, 2 * len(sizes) * sizeof(PostingList))
        self.token_count = len(sizes)
        self.index.rare_size = room + room // 2 + 1
        self.index.rare = <uint32_t*>allocate(&self.arena, self.index.rare_size * sizeof(uint32_t))
        self.index.slots_per_hash = self.index.rare_size / 2.0**53 * ROUNDED_DOWN
        self.index.member_bits = (1 << members.bit_length()) - 1
        self.common.hashes = &common[0] if common.shape[0] else NULL
        with nogil:
            fill_set(&self.common, 0, common.shape[0])

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(2 * self.token_count):
            free(self.index.lists[i].postings)
        free(self.index.members)
        free(self.index.sketches)
        free(self.index.fetched.data)
        free(self.common.memory.data)
        release(&self.arena)

    def prefixes(
        self,
        const int64_t[::1] offsets,
        const uint64_t[::1] shingles,
        const int64_t[::1] rows,
        const int32_t[::1] lengths,
        const uint8_t[::1] lone_bits,
    ):
        cdef Prefixes found = Prefixes()
        cdef Py_ssize_t i, first, end = 0
        cdef Prefix* prefix
        cdef uint64_t* keys
        found.offsets, found.shingles, found.count = offsets, shingles, rows.shape[0]
        with nogil:
            found.rows = <Prefix*>zeroed(found.count, sizeof(Prefix))
            for i in range(found.count):
                prefix, first = found.rows + i, offsets[rows[i]]
                prefix.row, prefix.size = rows[i], offsets[rows[i] + 1] - first
                reserve(&found.keys, &found.capacity, end + prefix.size, sizeof(uint64_t))
                keys = found.keys + end
                describe(prefix, &shingles[0], first, &lone_bits[0], &self.common, &self.common_keys[0], keys)
                sort_first(keys, prefix.repeated, lengths[i])
                prefix.start, prefix.stop = end, end + lengths[i]
                end = prefix.stop
        return found

    def join(self, Prefixes block not None, int64_t first, int64_t stored_at, bint searches, bint adds):
        arrays = np.full(block.count, -1, np.int64), np.zeros(block.count)
        cdef int64_t[::1] matches = arrays[0]
        cdef double[::1] scores = arrays[1]
        cdef const Prefix* prefix
        cdef Member member
        cdef Query query
        cdef Py_ssize_t i
        memset(&query, 0, sizeof(query))
        query.own.hashes = &block.shingles[0] if block.count else NULL
        if adds and stored_at < 0:
            self.held.append(block.shingles)
        try:
            with nogil:
                for i in range(block.count):
                    query.prefix = prefix = block.rows + i
                    query.position, query.first = first + prefix.row, block.offsets[prefix.row]
                    if searches:
                        find_first(&self.index, &query, block.keys + prefix.start)
                        if query.found < self.index.count:
                            matches[i], scores[i] = self.index.members[query.found].position, query.score
                    if adds and matches[i] < 0:
                        member.shingles = query.own.hashes + query.first if stored_at < 0 else NULL
                        member.stored_at, member.position = stored_at + query.first, query.position
                        member.size, member.repeated = prefix.size, prefix.repeated
                        member.signature, member.compared_with = prefix.signature, -1
                        add_member(&self.index, member, prefix, block.keys + prefix.start)
        finally:
            free(query.own.memory.data)
        return arrays
