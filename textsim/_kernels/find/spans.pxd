"""A growing list of spans of the text."""

from ..common.memory cimport reserve

cdef enum:
    UNSEARCHED = -1  # in place of a window's least distance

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
    """Join a span to the last if they overlap and that is not before `first`. Starts and ends only grow."""
    if spans.count == first or spans.items[spans.count - 1].end <= span.start:
        return append(spans, span)
    cdef Span* last = spans.items + spans.count - 1
    last.end, last.distance = span.end, min(last.distance, span.distance)
    return 0
