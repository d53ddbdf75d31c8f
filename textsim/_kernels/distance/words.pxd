"""Splits a text into words as `str.split` does, sorts them, and finds those that two texts share."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from ..common.arena cimport Arena, allocate
from ..common.interrupt cimport poll_interrupt
from ..common.memory cimport ensure_capacity
from ..text.padded cimport PADDING
from ..text.string_view cimport LATIN1, UCS2, Text, part_of, point_at, text_after
from ..text.token_sort cimport sort_words
from ..text.utf8 cimport CodeUnit, decode, encode_units
from .workspace cimport FIRST_SPARE, WORD_SCRATCH, Workspace


cdef extern from "Python.h" nogil:
    bint is_space "Py_UNICODE_ISSPACE"(uint32_t point)  # only reads a table

cdef enum:
    LARGEST_CHUNK = 1 << 20  # bytes that `split_texts` allocates at once, unless one text needs more

# How much of a `SplitText` to fill. A form that is left out is the text itself.
cdef enum Forms:
    ONLY_TEXT
    UP_TO_ORDERED
    ALL_FORMS

cdef struct Word:
    Py_ssize_t start, stop  # in `distinct`
    uint64_t bit  # one bit, chosen by a hash of the word

cdef struct SplitText:
    Text text
    Text ordered  # the sorted words, with a space between each two
    Text distinct  # the same without repeats
    const Word* words  # shape (count,): those of `distinct`
    Py_ssize_t count
    uint64_t signature  # the words' bits. Texts with no bit in common share no word
    bint fits_lanes  # no character is above U+FFFE

cdef struct SharedWord:
    const Word* in_text[2]


cdef inline Py_ssize_t split_size(Text text) noexcept nogil:
    """The most bytes that `split_text` uses: a multiple of 8."""
    return (text.size + 2) // 2 * sizeof(Word) + (2 * text.size * text.kind + 32 & -8)


cdef inline Py_ssize_t single_spaced(const CodeUnit* units, Py_ssize_t size, CodeUnit* out) noexcept nogil:
    """Write the words with a space between each two, and return their size."""
    cdef Py_ssize_t i, used = 0
    cdef bint is_word, was_word = False
    for i in range(size):
        is_word = not is_space(units[i])
        out[used] = units[i] if is_word else 32
        used += is_word | was_word
        was_word = is_word
    return used - (used > 0 and not was_word)


cdef inline int put_in_order(Workspace* workspace, CodeUnit* units, Py_ssize_t size) except -1 nogil:
    """Sort single-spaced words in place. Wide characters go through UTF-8, which keeps their order."""
    cdef Py_ssize_t i, at = 0
    cdef uint8_t* encoded
    for i in range(size):
        if units[i] == 32:
            break
    else:
        return 0
    if CodeUnit is uint8_t:
        return sort_words(units, size, &workspace.buffers[FIRST_SPARE], &workspace.work)
    else:
        encoded = <uint8_t*>ensure_capacity(&workspace.buffers[WORD_SCRATCH], 4 * size + 64)
        stored = encode_units(units, size, encoded)
        sort_words(encoded, stored, &workspace.buffers[FIRST_SPARE], &workspace.work)
        for i in range(size):
            units[i] = decode(encoded, stored, &at)
        return 0


cdef inline int compare_words(Text a, const Word* a_word, Text b, const Word* b_word) noexcept nogil:
    """Below 0 if the first word sorts before the second, and 0 if they are equal."""
    cdef Py_ssize_t i, m = a_word.stop - a_word.start, n = b_word.stop - b_word.start
    cdef int difference
    for i in range(min(m, n)):
        difference = <int>point_at(a, a_word.start + i) - <int>point_at(b, b_word.start + i)
        if difference:
            return difference
    return (m > n) - (m < n)


cdef inline char* split_units(
    Workspace* workspace, const CodeUnit* units, Forms forms, SplitText* split, char* memory
) except NULL nogil:
    cdef int kind = sizeof(CodeUnit)
    cdef CodeUnit* ordered = <CodeUnit*>memory
    cdef Py_ssize_t at = 0, used = 0, size = single_spaced(units, split.text.size, ordered)
    put_in_order(workspace, ordered, size)
    cdef CodeUnit* distinct = ordered + size + 1
    cdef Word* word = <Word*>(memory + (2 * (size + 1) * kind + 7 & -8))
    cdef uint64_t state
    split.ordered, split.words = text_after(PADDING, ordered, size, kind), word
    if forms == UP_TO_ORDERED:
        return <char*>word
    split.distinct = text_after(PADDING, distinct, 0, kind)
    ordered[size] = 32
    while at < size:
        word.start, state = used, 0
        while ordered[at] != 32:
            distinct[used] = ordered[at]
            state = state * 31 + ordered[at]
            at, used = at + 1, used + 1
        word.stop, word.bit, distinct[used] = used, 1ULL << (state * 0x9E3779B97F4A7C15ULL >> 58), 32
        at, used = at + 1, used + 1
        if split.signature & word.bit and not compare_words(split.distinct, word - 1, split.distinct, word):
            used = word.start
        else:
            split.signature |= word.bit
            word += 1
    split.distinct.size, split.count = max(used - 1, 0), word - split.words
    return <char*>word


cdef inline char* split_text(
    Workspace* workspace, Text text, Forms forms, SplitText* split, char* memory
) except NULL nogil:
    """Fill `split` for a text of fixed width, and return where the next one's memory may start.

    `memory` is aligned to 8 bytes, follows PADDING readable ones, and has `split_size(text)`.
    """
    cdef Py_ssize_t i
    split.text = split.ordered = split.distinct = text
    split.count, split.signature, split.fits_lanes = 0, 0, True
    for i in range(text.size if text.kind != LATIN1 else 0):
        split.fits_lanes &= point_at(text, i) < 0xFFFF
    if forms == ONLY_TEXT:
        return memory
    if text.kind == LATIN1:
        return split_units(workspace, <const uint8_t*>text.data, forms, split, memory)
    if text.kind == UCS2:
        return split_units(workspace, <const uint16_t*>text.data, forms, split, memory)
    return split_units(workspace, <const uint32_t*>text.data, forms, split, memory)


cdef inline SplitText* split_texts(
    Workspace* workspace, const Text* texts, Py_ssize_t count, Forms forms, Arena* arena
) except NULL nogil:
    """Split texts of fixed width, into memory of the arena."""
    cdef SplitText* splits = <SplitText*>allocate(arena, count * sizeof(SplitText))
    cdef char* memory = <char*>splits
    cdef char* end = memory
    cdef Py_ssize_t i, size
    for i in range(count):
        size = split_size(texts[i])
        if forms != ONLY_TEXT and size > end - memory:
            size = max(size, min(size * (count - i), <Py_ssize_t>LARGEST_CHUNK))
            memory = <char*>allocate(arena, PADDING + size) + PADDING
            end = memory + size
        memory = split_text(workspace, texts[i], forms, splits + i, memory)
        poll_interrupt(&workspace.work, texts[i].size)
    return splits


cdef inline Py_ssize_t find_shared(
    const SplitText* a, const SplitText* b, SharedWord* shared, Py_ssize_t most
) noexcept nogil:
    """List up to `most` words that both texts have, in order, and return their number."""
    cdef uint64_t both = a.signature & b.signature
    cdef Py_ssize_t i = 0, j = 0, count = 0
    cdef int order
    while both and i < a.count and j < b.count and count < most:
        if a.words[i].bit & both and b.words[j].bit & both:
            order = compare_words(a.distinct, a.words + i, b.distinct, b.words + j)
            shared[count].in_text[0], shared[count].in_text[1] = a.words + i, b.words + j
            count += order == 0
            i, j = i + (order <= 0), j + (order >= 0)
        else:
            i, j = i + (not a.words[i].bit & both), j + (not b.words[j].bit & both)
    return count


cdef inline Text unshared_words(
    Text distinct, int side, const SharedWord* shared, Py_ssize_t count, char* out
) noexcept nogil:
    """Copy to `out`, which follows PADDING readable bytes, the one or more words that are not shared."""
    cdef Py_ssize_t i, stop, start = 0, size = 0
    for i in range(count + 1):
        stop = shared[i].in_text[side].start if i < count else distinct.size + 1  # with the last word's space
        run = part_of(distinct, start, stop)
        memcpy(out + size * run.kind, run.data, run.size * run.kind)
        size += run.size
        if i < count:
            start = shared[i].in_text[side].stop + 1
    return text_after(PADDING, out, size - 1, distinct.kind)
