"""A growing list of spans of the text."""

from libc.stdlib cimport qsort

from ..common.memory cimport reserve

# In place of a window's least distance:
cdef enum:
    UNSEARCHED = -1
    NOT_SIMPLE = -2  # it holds a character that is not simple

cdef struct Span:
    Py_ssize_t start, end, distance

cdef struct Spans:
    Span* items
    Py_ssize_t count, capacity


cdef inline int append(Spans* spans, Span span) except -1 nogil:
    reserve(&spans.items, &spans.capacity, spans.count + 1, sizeof(Span))
    spans.items[spans.count] = span
    spans.count += 1
    return 0


cdef inline int merge_or_append(Spans* spans, Py_ssize_t first, Span span) except -1 nogil:
    """Join a span to the last if they overlap and that is not before `first`. Their starts are in order."""
    if spans.count == first or spans.items[spans.count - 1].end <= span.start:
        return append(spans, span)
    cdef Span* last = spans.items + spans.count - 1
    last.end, last.distance = max(last.end, span.end), min(last.distance, span.distance)
    return 0


cdef inline int by_start(const void* a, const void* b) noexcept nogil:
    cdef Py_ssize_t lead = (<const Span*>a).start - (<const Span*>b).start
    return (lead > 0) - (lead < 0)


cdef inline void sort_from(Spans* spans, Py_ssize_t first) noexcept nogil:
    if spans.count - first > 1:
        qsort(spans.items + first, spans.count - first, sizeof(Span), by_start)
