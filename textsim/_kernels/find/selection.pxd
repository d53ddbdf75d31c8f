"""Chooses among the occurrences that overlap, by the rule in `textsim._fallback.find`.

A window's closest occurrences are taken from left to right. Each gap between them is then a window of its
own, whose least distance is greater. So a character is visited a few times for each distance at most.
"""

from ..common.interrupt cimport poll_interrupt
from ..distance.workspace cimport MatchMasks
from .characters cimport folded_at
from .sellers cimport NO_MORE, Walk, next_distance, start_walk
from .spans cimport Span, Spans, append, merge_or_append, sort_from


cdef extern from "Python.h":
    # This only reads constant tables, so it needs no GIL.
    bint Py_UNICODE_ISALNUM(Py_UCS4 point) noexcept nogil

cdef struct Search:
    Py_ssize_t length, limit  # the pattern's
    MatchMasks* forwards  # shape (walk.word_count,)
    MatchMasks* backwards  # the same, for the reversed pattern
    Walk walk
    Spans windows, found  # the first is a stack


cdef inline bint is_in_word(const Walk* walk, Py_ssize_t i) noexcept nogil:
    return 0 <= i < walk.text.size and Py_UNICODE_ISALNUM(folded_at(walk.entries, walk.text, i))


cdef inline Py_ssize_t far_edge(
    Walk* walk, const MatchMasks* masks, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t distance
) except -1 nogil:
    """Of the substrings from `start` at this distance, the end of the longest that ends a word, or else of
    the longest."""
    cdef Py_ssize_t edge = start, inside = -1 if start < stop else 0
    cdef bint ends_word, has_word_end = False
    start_walk(walk, masks, start, stop, distance, False)
    while next_distance(walk) != NO_MORE:
        ends_word = is_in_word(walk, walk.at + inside) and not is_in_word(walk, walk.at - 1 - inside)
        if ends_word or not has_word_end:
            edge, has_word_end = walk.at, ends_word
    return edge


cdef inline int narrow_window(Search* search, Py_ssize_t start, Py_ssize_t end) except -1 nogil:
    """Add the parts of a window that do hold occurrences, each with its least distance."""
    cdef Walk* walk = &search.walk
    cdef Py_ssize_t distance, first = search.windows.count, longest = search.length + search.limit
    if end - start < search.length - search.limit:
        return 0
    start_walk(walk, search.forwards, start, end, search.limit, True)
    while (distance := next_distance(walk)) != NO_MORE:
        merge_or_append(&search.windows, first, Span(max(walk.at - longest, start), walk.at, distance))
        poll_interrupt(&walk.work, 1)
    return 0


cdef inline int take_closest(Search* search, Span window) except -1 nogil:
    cdef Walk* walk = &search.walk
    cdef Py_ssize_t start, end, done = window.start, distance = window.distance
    cdef Py_ssize_t longest = search.length + distance
    while window.end - done >= search.length - distance:
        start_walk(walk, search.forwards, done, window.end, distance, True)
        if next_distance(walk) == NO_MORE:
            break
        start, end = walk.at - search.length, walk.at
        if distance:
            start = far_edge(walk, search.backwards, end, max(end - longest, done), distance)
            end = far_edge(walk, search.forwards, start, min(start + longest, window.end), distance)
        append(&search.found, Span(start, end, distance))
        poll_interrupt(&walk.work, 1)
        if distance < search.limit:
            narrow_window(search, done, start)
        done = end
    return narrow_window(search, done, window.end) if distance < search.limit else 0


cdef inline int select_occurrences(Search* search, Span window) except -1 nogil:
    """Add a window's occurrences to `search.found`, from left to right."""
    cdef Py_ssize_t first = search.found.count
    narrow_window(search, window.start, window.end)
    while search.windows.count:
        search.windows.count -= 1
        take_closest(search, search.windows.items[search.windows.count])
    sort_from(&search.found, first)
    return 0
